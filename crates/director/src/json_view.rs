//! A file's values as JSON that `scene_edit` takes back.

use serde_json::{Map, Value as Json, json};
use stage_value::{Type, Value};

use crate::files::Files;
use crate::node_path;
use crate::project::Layers;
use crate::scene::Scene;
use crate::text::SectionId;
use crate::text::scan::{LinkKind, decode, shorten};
use crate::transform::{Spatial, numbers, tidy};

const DEEPEST_RESOURCE: usize = 3;
const MOST_RESOURCE_VALUES: usize = 12;
/// The longest values shown whole: of a resource or setting read by itself, of the top node, and of any other node.
pub const LONGEST_ALONE: usize = 4000;
pub const LONGEST_AT_TOP: usize = 2000;
pub const LONGEST_BELOW: usize = 240;
/// The key that counts the values left out of a resource.
pub const MORE: &str = "…";

/// Whether it is the start and the size of a long value.
pub fn is_shortened(given: &Json) -> bool {
    let size = given.as_str().and_then(|text| text.strip_suffix(" bytes)")?.rsplit_once("… ("));
    size.is_some_and(|(_, size)| size.parse::<usize>().is_ok())
}

/// How one reading shows values.
pub struct JsonView<'a> {
    pub files: &'a Files,
    /// The file that is being read.
    pub path: &'a str,
    /// A longer value is shown by its start and its size.
    pub longest: usize,
}

/// A value to show, and whether the outermost file sets it.
pub struct Entry {
    pub key: String,
    pub value: Json,
    pub is_own: bool,
}

fn number(number: f64) -> Json {
    match number {
        _ if !number.is_finite() => Value::Float(number).to_string().into(),
        _ if number.fract() == 0.0 && number.abs() < 1e15 => (number as i64).into(),
        // A single-precision value that the file spells with double's digits.
        _ if f64::from(number as f32) == number && tidy(number) != 0.0 => tidy(number).into(),
        _ => number.into(),
    }
}

impl JsonView<'_> {
    /// Whether any reading of the file at `path` shows the value `raw` of `scene` as `given`.
    pub fn matches(files: &Files, path: &str, scene: &Scene, raw: &str, base: Option<&str>, given: &Json) -> bool {
        let deepest = if raw.contains(LinkKind::Sub.name()) { DEEPEST_RESOURCE } else { 0 };
        let mut readings =
            [LONGEST_ALONE, LONGEST_AT_TOP, LONGEST_BELOW].into_iter().map(|longest| JsonView { files, path, longest });
        readings.any(|view| (0..=deepest).any(|depth| view.raw(scene, raw, base, depth) == *given))
    }

    /// All that the files set on a node at `path`, or on a resource.
    pub fn entries(&self, layers: &Layers, path: &str, limit: usize) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (scene, key, raw) in layers.values().into_iter().filter(|(_, key, _)| key != "script").take(limit) {
            let is_own = std::ptr::eq(scene, layers.0[0].scene);
            let spatial =
                (key == "transform" && raw.starts_with("Transform3D") && !path.is_empty()).then(|| Spatial::of(layers));
            if let Some(spatial) = spatial.filter(|spatial| !spatial.is_sheared()) {
                for (part, usual) in [("position", 0.0), ("rotation_degrees", 0.0), ("scale", 1.0)] {
                    let round = |n: f64| match part {
                        "position" => n,
                        "scale" if n.abs() < 0.01 => tidy(n),
                        _ => (n * 1e4).round() / 1e4,
                    };
                    let shown: Vec<f64> = numbers(&spatial.get(part)).into_iter().map(round).collect();
                    if shown.iter().any(|n| *n != usual) || part == "position" && layers.0.len() > 1 && is_own {
                        entries.push(Entry {
                            key: part.into(),
                            value: shown.into_iter().map(number).collect(),
                            is_own,
                        });
                    }
                }
                continue;
            }
            let base = Some(path).filter(|_| layers.holds_nodes(&key));
            entries.push(Entry { key: key.into(), value: self.raw(scene, raw, base, 0), is_own });
        }
        entries
    }

    pub fn script(&self, layers: &Layers) -> Option<String> {
        let (scene, raw) = layers.get("script")?;
        let built_in = || Some(format!("{}::{}", scene.path, scene.doc[scene.built_in(raw)?].field("id")?));
        scene.file_in(self.files, raw).or_else(built_in)
    }

    /// `base` is the node that NodePaths start from, where they stand for nodes.
    pub fn raw(&self, scene: &Scene, raw: &str, base: Option<&str>, depth: usize) -> Json {
        match (raw.len() <= self.longest).then(|| decode(raw)) {
            Some(Ok(value)) => self.value(scene, &value, base, depth),
            _ => shorten(&raw.replace("\r\n", "\n"), self.longest / 4).trim_start_matches('"').into(),
        }
    }

    fn value(&self, scene: &Scene, value: &Value, base: Option<&str>, depth: usize) -> Json {
        let inner = |value| self.value(scene, value, base, depth);
        // With no declared type to read it by, a member must say its own.
        let member = |declared: &Type, value| match (declared, value) {
            (Type::Any, &Value::Float(float)) if float.is_finite() => float.into(),
            (Type::Any, Value::NodePath(_)) if base.is_some() => inner(value),
            (Type::Any, Value::Math(..) | Value::Packed(..) | Value::NodePath(_) | Value::StringName(_)) => {
                format!("{value:#}").into()
            }
            (Type::Any, Value::Call(..)) => match scene.file_in(self.files, &value.to_string()) {
                Some(file) => format!("Resource({})", stage_value::quote(&file)).into(),
                None => inner(value),
            },
            _ => inner(value),
        };
        match value {
            Value::Nil => Json::Null,
            Value::Bool(flag) => (*flag).into(),
            Value::Int(whole) => (*whole).into(),
            Value::Float(float) => number(*float),
            Value::NodePath(path) => {
                base.and_then(|base| node_path::resolve_plain(base, path)).unwrap_or(path.clone()).into()
            }
            Value::String(text) | Value::StringName(text) => text.as_str().into(),
            Value::Math(_, numbers) => numbers.iter().copied().map(number).collect(),
            Value::Packed(_, items) => items.iter().map(inner).collect(),
            Value::Array { element, items } => items.iter().map(|item| member(element, item)).collect(),
            Value::Dictionary { types, entries } => {
                if types.0 == Type::Any && value.is_plain() && entries.iter().any(|(key, _)| key.as_str().is_none()) {
                    return format!("{value:#}").into();
                }
                let key = |key: &Value| key.as_str().map_or_else(|| format!("{key:#}"), str::to_owned);
                entries.iter().map(|(name, value)| (key(name), member(&types.1, value))).collect()
            }
            Value::Object { object: stage_value::Object::Path(path), .. } => path.as_str().into(),
            Value::Object { object: stage_value::Object::Inline { class, properties }, .. } => {
                // An input event spells out every property, nearly all of them zero.
                let says_something =
                    |value: &Json| !matches!(value.to_string().as_str(), "false" | "0" | "0.0" | "\"\"" | "null");
                let set = properties
                    .iter()
                    .filter(|(key, value)| says_something(value) || matches!(key.as_str(), "axis" | "button_index"));
                [("type".to_owned(), json!(class))]
                    .into_iter()
                    .chain(set.map(|(key, value)| (key.clone(), value.clone())))
                    .collect()
            }
            other => {
                let text = format!("{other:#}");
                match scene.built_in(&text) {
                    Some(id) => self.resource(scene, id, depth + 1),
                    None => scene.file_in(self.files, &text).unwrap_or(text).into(),
                }
            }
        }
    }

    fn resource(&self, scene: &Scene, id: SectionId, depth: usize) -> Json {
        let section = &scene.doc[id];
        // Another file's id may stand for something else in this one.
        let name = section.field("id").unwrap_or_default();
        let name = if scene.path == self.path { name.into() } else { format!("{}::{name}", scene.path) };
        let mut fields = Map::from_iter([("type".into(), json!(scene.resource_class(id))), ("id".into(), json!(name))]);
        let is_bulky = section.text().len() > 4 * self.longest;
        let room = if depth > DEEPEST_RESOURCE {
            0
        } else if is_bulky {
            3
        } else {
            MOST_RESOURCE_VALUES
        };
        for (key, raw) in section.properties().take(room) {
            let nested = crate::text::scan::links(raw).filter(|link| link.kind == LinkKind::Sub).count();
            fields.insert(key.into(), self.raw(scene, raw, None, if nested > 2 { DEEPEST_RESOURCE } else { depth }));
        }
        let more = section.properties().count().saturating_sub(room);
        fields.extend((more > 0).then(|| (MORE.into(), json!(format!("{more} more")))));
        fields.into()
    }
}
