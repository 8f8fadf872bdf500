//! What no property list can tell is tried on a real object in Godot: properties that depend on others, such as a
//! shader's parameters, and values that a setter may clamp or reject.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use stage_model::show::Fields;
use stage_value::Value;

use crate::edit::editor::{SceneEditor, Target, Trial};
use crate::engine::Property;
use crate::errors::{MayNeedImport, did_you_mean};
use crate::project::{Layer, Layers};
use crate::schema::Schema;
use crate::text::scan::decode;
use crate::transform::{number, numbers};

const HINT_RANGE: i64 = 1;
const LARGEST_TRIAL: usize = 256 << 20;

#[derive(Deserialize)]
pub struct TrialResult {
    /// Why one of the object's resources did not load.
    unloaded: String,
    errors: FxHashMap<String, String>,
    values: FxHashMap<String, String>,
    properties: Vec<Property>,
}

impl TrialResult {
    pub fn find(&self, owner: &impl std::fmt::Display, key: &str) -> Result<&Property> {
        if let Some(property) = self.properties.iter().find(|property| property.name == key) {
            return Ok(property);
        }
        ensure!(self.unloaded.is_empty(), MayNeedImport(format!("`{key}` cannot be checked: {}", self.unloaded)));
        let names = self.properties.iter().map(|property| property.name.as_str());
        bail!("{owner} has no property `{key}`{}", did_you_mean(key, names))
    }

    fn confirm(&self, key: &str, expected: &Value) -> Result<()> {
        self.find(&"it", key)?;
        if let Some(error) = self.errors.get(key).filter(|error| !error.is_empty()) {
            bail!("Godot rejects `{key}` = {expected:#}: {error}");
        }
        let held = self.values.get(key).map_or("null", String::as_str);
        let kept = match (decode(held).unwrap_or(Value::Nil), expected) {
            (_, Value::Array { .. } | Value::Dictionary { .. } | Value::Packed(..) | Value::Nil) => true,
            (held, Value::Call(..)) => held != Value::Nil || !self.unloaded.is_empty(),
            (held, _) if held.as_str().is_some() => held.as_str() == expected.as_str(),
            (held, _) if !numbers(&held).is_empty() => numbers(&held)
                .iter()
                .zip(numbers(expected))
                .all(|(a, b)| *a == b || (a - b).abs() <= 1e-4 * b.abs().max(0.01)),
            (held, _) => held == *expected,
        };
        ensure!(
            kept,
            "Godot would turn `{key}` = {expected:#} into {held}; check its range and the properties that limit it"
        );
        Ok(())
    }
}

/// Whether a value is outside the inspector's range, or depends on other properties.
pub fn is_doubtful(schema: &Schema, property: &Property, value: &Value) -> bool {
    if matches!(value, Value::Array { element: stage_value::Type::Any, .. } | Value::Dictionary { .. }) {
        return true;
    }
    let Some(&first) = numbers(value).first() else { return property.name == "animation" };
    if matches!(property.name.as_str(), "frame" | "value" | "selected" | "current_tab") {
        // The tabs of a container are its children, which a trial does not have.
        return first != 0.0 && !schema.extends("TabContainer");
    }
    if matches!(property.name.as_str(), "size" | "radius" | "height" | "wait_time" | "zoom")
        && numbers(value).iter().any(|n| *n <= 0.0)
    {
        return true;
    }
    let hints: Vec<&str> = property.hint_string.split(',').map(str::trim).collect();
    let bound = |at: usize| hints.get(at).and_then(|bound| bound.parse::<f64>().ok());
    let shown = if hints.contains(&"radians_as_degrees") { first.to_degrees() } else { first };
    property.hint == HINT_RANGE
        && (bound(0).is_some_and(|least| shown < least) && !hints.contains(&"or_less")
            || bound(1).is_some_and(|most| shown > most) && !hints.contains(&"or_greater"))
}

impl SceneEditor<'_> {
    fn trial_request(&self, layers: &Layers, schema: &Schema, asked: Vec<&str>) -> Result<Json> {
        let imported = layers.0.iter().find(|layer| layer.scene.imported);
        let (mut values, mut room) = (Vec::new(), LARGEST_TRIAL);
        for (scene, key, raw) in layers.values().into_iter().filter(|(scene, ..)| !scene.imported) {
            // The user's code runs only where it is what makes the properties.
            if key != "script" || schema.has_dynamic_script() {
                values.push(json!([key, self.self_contained(scene, raw, &mut room)?]));
            }
        }
        let within = imported.map(|layer| [&layer.scene.path, &layer.path]);
        let tile_set = if schema.extends("TileSetSource") { self.tile_set_around(&layers.0[0])? } else { Vec::new() };
        Ok(json!({"class": schema.class(), "within": within, "values": values, "asked": asked, "tile_set": tile_set}))
    }

    /// The layers of the TileSet that a source is in, which decide what properties its tiles have.
    fn tile_set_around(&self, source: &Layer) -> Result<Vec<Json>> {
        let scene = source.scene;
        let mut following =
            scene.doc.iter().skip_while(|(_, section)| !source.section.is_some_and(|own| std::ptr::eq(own, *section)));
        let tile_set =
            following.find(|(id, section)| section.tag() != "node" && scene.resource_class(*id) == "TileSet");
        let layers = tile_set
            .into_iter()
            .flat_map(|(_, section)| section.properties())
            .filter(|(key, _)| !key.starts_with("sources/"));
        layers
            .map(|(key, raw)| Ok(json!([key, self.self_contained(scene, raw, &mut LARGEST_TRIAL.clone())?])))
            .collect()
    }

    /// The properties that an object has with its present values.
    pub fn discover(&self, layers: &Layers, schema: &Schema) -> Result<TrialResult> {
        let request = self.trial_request(layers, schema, Vec::new())?;
        self.project.engine.ask("trial", &[request])?.pop().context("Godot gave no answer")
    }

    /// Pairs of which Godot changes one to fit the other.
    fn clashing(&self, target: &Target, schema: &Schema, written: &Fields) -> Result<Vec<(String, Value)>> {
        let layers = self.layers(target)?;
        let held =
            |key: &str| number(&layers, key, schema.default(key).and_then(|raw| raw.parse().ok()).unwrap_or(f64::NAN));
        let mut clashing = Vec::new();
        for key in written.keys() {
            let clashes = match (key.as_str(), key.strip_suffix("_min").or(key.strip_suffix("_max"))) {
                ("radius" | "height", _) => {
                    schema.class().starts_with("Capsule") && held("radius") * 2.0 > held("height")
                }
                (_, Some(stem)) => {
                    schema.native(key).is_some() && held(&format!("{stem}_min")) > held(&format!("{stem}_max"))
                }
                _ => false,
            };
            clashing.extend(clashes.then(|| (key.clone(), Value::Float(held(key)))));
        }
        Ok(clashing)
    }

    /// Has these values confirmed before the edit is written, with all others in one start of Godot.
    pub fn schedule_trial(
        &mut self,
        target: &Target,
        schema: &Schema,
        written: &Fields,
        mut expected: Vec<(String, Value)>,
    ) -> Result<()> {
        expected.extend(self.clashing(target, schema, written)?);
        if !expected.is_empty() {
            let request = self.trial_request(
                &self.layers(target)?,
                schema,
                expected.iter().map(|(key, _)| key.as_str()).collect(),
            )?;
            self.trials.push(Trial { label: self.label.clone(), request, expected });
        }
        Ok(())
    }

    pub fn run_trials(&mut self) -> Result<()> {
        if self.trials.is_empty() {
            return Ok(());
        }
        let requests: Vec<&Json> = self.trials.iter().map(|trial| &trial.request).collect();
        for (trial, outcome) in self.trials.iter().zip(self.project.engine.ask::<TrialResult>("trial", &requests)?) {
            trial
                .expected
                .iter()
                .try_for_each(|(key, value)| outcome.confirm(key, value))
                .context(trial.label.clone())?;
        }
        Ok(())
    }
}
