//! Puts a checked value into a section, in the place and the form in which the editor would.

use anyhow::Result;
use stage_value::{Kind, Value};

use super::{Editor, Target};
use crate::scene::string_list;
use crate::schema::Schema;
use crate::text::Id;
use crate::text::scan::{Pointer, decode, links};

/// Larger values are taken to differ rather than compared.
const LARGEST_COMPARED: usize = 1 << 20;

/// Files hold single-precision properties either at their shortest or widened to double.
fn same_number(a: f64, b: f64) -> bool {
    let widened = |short: f64, long: f64| f64::from(short as f32) == long && crate::transform::tidy(long) == short;
    a == b || widened(a, b) || widened(b, a) || a.is_nan() && b.is_nan()
}

/// A dictionary takes a String and a StringName for one key.
fn same_key(a: &Value, b: &Value) -> bool {
    a.as_str().map_or_else(|| same(a, b), |text| b.as_str() == Some(text))
}

pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => same_number(*a, *b),
        (Value::Math(of_a, a), Value::Math(of_b, b)) => {
            of_a == of_b && a.iter().zip(b).all(|(a, b)| same_number(*a, *b))
        }
        (Value::Array { items: a, .. }, Value::Array { items: b, .. }) | (Value::Packed(_, a), Value::Packed(_, b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Dictionary { entries: a, .. }, Value::Dictionary { entries: b, .. }) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_key(&a.0, &b.0) && same(&a.1, &b.1))
        }
        _ => a == b,
    }
}

pub fn spells(raw: &str, value: &Value) -> bool {
    raw.len() <= LARGEST_COMPARED && decode(raw).is_ok_and(|held| same(&held, value))
}

/// Keeps the old spelling of each number that stays the same, such as `-0`.
fn respell(new: &str, old: &str) -> Option<String> {
    let ((name, new), (_, old)) = (new.strip_suffix(')')?.split_once('(')?, old.strip_suffix(')')?.split_once('(')?);
    let pick = |(new, old): (&str, &str)| {
        let unchanged = same_number(new.parse().ok()?, old.parse().ok()?);
        Some(if unchanged { old } else { new }.to_owned())
    };
    let numbers: Vec<String> = new.split(", ").zip(old.split(", ")).map(pick).collect::<Option<_>>()?;
    (numbers.len() == new.split(", ").count()).then(|| format!("{name}({})", numbers.join(", ")))
}

/// How a value is to be kept.
#[derive(Clone, Copy, Default)]
pub struct Keep<'a> {
    /// What the property is with no line for it, if that is known. Such a value needs no line.
    pub default: Option<&'a str>,
    /// Its NodePaths stand for nodes, which Godot knows only from the header's `node_paths`.
    pub as_nodes: bool,
}

impl<'a> Editor<'a> {
    /// Stores a value of one of the class's own properties.
    pub(super) fn store_plain(&mut self, target: &Target, schema: &Schema<'a>, key: &str, value: &Value) -> Result<()> {
        self.store(target, schema, key, value, Keep { default: schema.default(key), as_nodes: false })
    }

    pub(super) fn store(
        &mut self,
        target: &Target,
        schema: &Schema,
        key: &str,
        value: &Value,
        keep: Keep,
    ) -> Result<()> {
        let mut text = self.scene.doc.spell(value);
        let is_old = |id: &str| self.scene.resource(Pointer::Sub, id).is_some_and(|id| !self.scene.doc.is_new(id));
        // A new resource that equals the present one changes nothing, but one named by its id is that very resource.
        let by_content = links(&text).any(|link| link.kind != Pointer::NodePath)
            && !links(&text).any(|link| link.kind == Pointer::Sub && is_old(&link.target));
        let portable = |scene, raw| self.portable(scene, raw, &mut LARGEST_COMPARED.clone()).ok();
        let holds = |(scene, raw)| match by_content {
            true => portable(scene, raw).is_some_and(|held| Some(held) == portable(&self.scene, &text)),
            false => (std::ptr::eq(scene, &self.scene) || !raw.contains("Resource(")) && spells(raw, value),
        };
        let layers = self.layers(target)?;
        let current = layers.get(key);
        let own = self.section(target).filter(|id| self.scene.doc[*id].get(key).is_some());
        if let Some(id) = own.filter(|_| current.is_some_and(holds)) {
            return self.mark_as_nodes(id, key, keep.as_nodes);
        }
        if layers.inherited().get(key).map_or_else(|| keep.default.is_some_and(|raw| spells(raw, value)), holds) {
            return self.unstore(target, key);
        }
        if let (Value::Math(..), Some((_, old))) = (value, current) {
            text = respell(&text, old).unwrap_or(text);
        }
        let id = self.writable_section(target)?;
        self.write(id, schema, key, &text)?;
        self.mark_as_nodes(id, key, keep.as_nodes)
    }

    pub(super) fn write(&mut self, id: Id, schema: &Schema, key: &str, text: &str) -> Result<()> {
        let is_variable = key != "script" && schema.native(key).is_none();
        let rank = schema.rank(key, is_variable);
        self.scene.doc.set(id, key, text, |other| schema.rank(other, is_variable) <= rank)
    }

    /// Removes this file's line for a property.
    pub(super) fn unstore(&mut self, target: &Target, key: &str) -> Result<()> {
        let Some(id) = self.section(target).filter(|id| self.scene.doc[*id].get(key).is_some()) else { return Ok(()) };
        self.scene.doc.unset(id, key)?;
        self.mark_as_nodes(id, key, false)?;
        self.drop_if_empty(id)
    }

    fn mark_as_nodes(&mut self, id: Id, key: &str, as_nodes: bool) -> Result<()> {
        let section = &self.scene.doc[id];
        let listed = string_list(section, "node_paths");
        if section.tag() != "node" || listed.iter().any(|other| other == key) == as_nodes {
            return Ok(());
        }
        let keys = section.properties().map(|(other, _)| other.into_owned());
        let keys = keys.filter(|other| if other == key { as_nodes } else { listed.contains(other) });
        let keys: Vec<Value> = keys.map(Value::String).collect();
        let raw = (!keys.is_empty()).then(|| Value::Packed(Kind::PackedStringArray, keys).to_string());
        self.scene.doc.set_field(id, "node_paths", raw.as_deref())
    }
}
