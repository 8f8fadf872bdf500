//! Lays out Controls, whose files store anchors and offsets.

use anyhow::{Result, bail, ensure};
use serde_json::Value as Json;
use stage_value::{Kind, Type, Value, convert};

use super::store::StoreOptions;
use crate::edit::editor::{SceneEditor, Target};
use crate::node_path;
use crate::project::Layers;
use crate::schema::Schema;
use crate::transform::{number, numbers, tidy};

const SIDES: [&str; 4] = ["left", "top", "right", "bottom"];

/// `Control.LayoutPreset` in order, with each preset's anchors.
const PRESETS: [(&str, [f64; 4]); 16] = [
    ("top_left", [0.0, 0.0, 0.0, 0.0]),
    ("top_right", [1.0, 0.0, 1.0, 0.0]),
    ("bottom_left", [0.0, 1.0, 0.0, 1.0]),
    ("bottom_right", [1.0, 1.0, 1.0, 1.0]),
    ("center_left", [0.0, 0.5, 0.0, 0.5]),
    ("center_top", [0.5, 0.0, 0.5, 0.0]),
    ("center_right", [1.0, 0.5, 1.0, 0.5]),
    ("center_bottom", [0.5, 1.0, 0.5, 1.0]),
    ("center", [0.5, 0.5, 0.5, 0.5]),
    ("left_wide", [0.0, 0.0, 0.0, 1.0]),
    ("top_wide", [0.0, 0.0, 1.0, 0.0]),
    ("right_wide", [1.0, 0.0, 1.0, 1.0]),
    ("bottom_wide", [0.0, 1.0, 1.0, 1.0]),
    ("vcenter_wide", [0.5, 0.0, 0.5, 1.0]),
    ("hcenter_wide", [0.0, 0.5, 1.0, 0.5]),
    ("full_rect", [0.0, 0.0, 1.0, 1.0]),
];

fn sides(layers: &Layers, prefix: &str) -> [f64; 4] {
    SIDES.map(|side| number(layers, &format!("{prefix}_{side}"), 0.0))
}

/// The `position` or `size` that the offsets give.
pub fn rectangle(layers: &Layers, key: &str) -> Value {
    let [left, top, right, bottom] = sides(layers, "offset");
    Value::Math(Kind::Vector2, if key == "size" { vec![right - left, bottom - top] } else { vec![left, top] })
}

impl<'a> SceneEditor<'a> {
    /// False if `key` needs no special care.
    pub fn set_layout(&mut self, path: &str, schema: &Schema<'a>, key: &str, given: &Json) -> Result<bool> {
        let is_edge = key.starts_with("anchor_") || key.starts_with("offset_");
        let places = matches!(key, "position" | "size" | "anchors_preset") || is_edge;
        if !schema.extends("Control")
            || given.is_null()
            || !(places || key == "layout_mode" || key.starts_with("grow_"))
        {
            return Ok(false);
        }
        let Some(property) = schema.native(key) else { return Ok(false) };
        let target = Target::Node(path.into());
        let parent = node_path::split(path).map(|(parent, _)| self.node_schema(parent)).transpose()?;
        let layers = self.layers(&target)?;
        let is_free = layers.get("top_level").is_some_and(|(_, raw)| raw == "true");
        if let Some(parent) = parent.as_ref().filter(|parent| places && !is_free && parent.extends("Container")) {
            if self.is_as_shown(&target, key, given)? {
                return Ok(true);
            }
            bail!("its parent, a {}, lays it out; set custom_minimum_size or size_flags_* instead", parent.class());
        }
        let (anchors, mut offsets) = (sides(&layers, "anchor"), sides(&layers, "offset"));
        match key {
            "anchors_preset" => {
                self.set_preset(&target, schema, parent.is_some_and(|parent| parent.extends("Control")), given)?
            }
            "position" | "size" => {
                let wanted = numbers(&convert(given, &Type::of(Kind::Vector2))?);
                for axis in 0..2 {
                    let (near, far, size) = (anchors[axis], anchors[axis + 2], offsets[axis + 2] - offsets[axis]);
                    ensure!(
                        near == far && (key == "size" || near == 0.0),
                        "with its anchors this depends on the parent's size; set offset_left, offset_top, offset_right and offset_bottom"
                    );
                    // A size grows away from the anchor: both ways from a centred one.
                    offsets[axis] =
                        if key == "size" { offsets[axis] - (wanted[axis] - size) * near } else { wanted[axis] };
                    offsets[axis + 2] = offsets[axis] + if key == "size" { wanted[axis] } else { size };
                }
                self.store_sides(&target, schema, "offset", offsets)?;
            }
            // A preset or the parent gives these another value than the class's default.
            _ if key == "layout_mode"
                || !key.starts_with("offset_") && number(&layers, "anchors_preset", 0.0) > 0.0 =>
            {
                self.store(&target, schema, key, &convert(given, &property.declared())?, StoreOptions::default())?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn store_sides(&mut self, target: &Target, schema: &Schema<'a>, prefix: &str, values: [f64; 4]) -> Result<()> {
        let mut sides = SIDES.iter().zip(values);
        sides.try_for_each(|(side, value)| {
            self.store_plain(target, schema, &format!("{prefix}_{side}"), &Value::Float(tidy(value)))
        })
    }

    /// Writes all that the editor does: by itself, the preset's line has no effect under a Control.
    fn set_preset(&mut self, target: &Target, schema: &Schema<'a>, under_control: bool, given: &Json) -> Result<()> {
        let names = PRESETS.iter().zip(0..).map(|((name, _), number)| (name.to_string(), number));
        let preset = convert(given, &Type::Enum(names.chain([("custom".into(), -1)]).collect()))?;
        let layers = self.layers(target)?;
        let (anchors, offsets) = (sides(&layers, "anchor"), sides(&layers, "offset"));
        let wanted =
            preset.as_f64().filter(|number| *number >= 0.0).map_or(anchors, |number| PRESETS[number as usize].1);
        if wanted == anchors && preset.as_f64() == Some(number(&layers, "anchors_preset", 0.0)) {
            return Ok(());
        }
        if under_control {
            self.store(target, schema, "layout_mode", &Value::Int(1), StoreOptions::default())?;
        }
        self.store(target, schema, "anchors_preset", &preset, StoreOptions::default())?;
        if wanted == anchors {
            return Ok(());
        }
        self.store_sides(target, schema, "anchor", wanted)?;
        let mut placed = [0.0; 4];
        for (axis, grow) in ["grow_horizontal", "grow_vertical"].into_iter().enumerate() {
            let (near, far) = (wanted[axis], wanted[axis + 2]);
            let keeps_size = near == far && anchors[axis] == anchors[axis + 2];
            let size = if keeps_size { offsets[axis + 2] - offsets[axis] } else { 0.0 };
            (placed[axis], placed[axis + 2]) = (-size * near, size * (1.0 - near));
            let direction = if near == 1.0 {
                0
            } else if far == 0.0 {
                1
            } else {
                2
            };
            self.store_plain(target, schema, grow, &Value::Int(direction))?;
        }
        self.store_sides(target, schema, "offset", placed)
    }
}
