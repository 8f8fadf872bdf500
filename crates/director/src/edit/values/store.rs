//! Puts a checked value into a section, in the place and the form in which the editor would.

use anyhow::Result;
use stage_value::{Kind, Value};

use super::compare::{LARGEST_COMPARED, respell, spells};
use crate::edit::editor::{SceneEditor, Target};
use crate::scene::string_list;
use crate::schema::Schema;
use crate::text::SectionId;
use crate::text::scan::{LinkKind, links};

/// How a value is to be kept.
#[derive(Clone, Copy, Default)]
pub struct StoreOptions<'a> {
    /// What the property is with no line for it, if that is known. Such a value needs no line.
    pub default: Option<&'a str>,
    /// Its NodePaths stand for nodes, which Godot knows only from the header's `node_paths`.
    pub as_nodes: bool,
}

impl<'a> SceneEditor<'a> {
    /// Stores a value of one of the class's own properties.
    pub fn store_plain(&mut self, target: &Target, schema: &Schema<'a>, key: &str, value: &Value) -> Result<()> {
        self.store(target, schema, key, value, StoreOptions { default: schema.default(key), as_nodes: false })
    }

    pub fn store(
        &mut self,
        target: &Target,
        schema: &Schema,
        key: &str,
        value: &Value,
        keep: StoreOptions,
    ) -> Result<()> {
        let mut text = self.scene.doc.spell(value);
        let is_old = |id: &str| self.scene.resource(LinkKind::Sub, id).is_some_and(|id| !self.scene.doc.is_new(id));
        // A new resource that equals the present one changes nothing, but one named by its id is that very resource.
        let by_content = links(&text).any(|link| link.kind != LinkKind::NodePath)
            && !links(&text).any(|link| link.kind == LinkKind::Sub && is_old(&link.target));
        let self_contained = |scene, raw| self.self_contained(scene, raw, &mut LARGEST_COMPARED.clone()).ok();
        let holds = |(scene, raw)| match by_content {
            true => self_contained(scene, raw).is_some_and(|held| Some(held) == self_contained(&self.scene, &text)),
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

    pub fn write(&mut self, id: SectionId, schema: &Schema, key: &str, text: &str) -> Result<()> {
        let is_variable = key != "script" && schema.native(key).is_none();
        let rank = schema.rank(key, is_variable);
        self.scene.doc.set(id, key, text, |other| schema.rank(other, is_variable) <= rank)
    }

    /// Removes this file's line for a property.
    pub fn unstore(&mut self, target: &Target, key: &str) -> Result<()> {
        let Some(id) = self.section(target).filter(|id| self.scene.doc[*id].get(key).is_some()) else { return Ok(()) };
        self.scene.doc.unset(id, key)?;
        self.mark_as_nodes(id, key, false)?;
        self.drop_if_empty(id)
    }

    fn mark_as_nodes(&mut self, id: SectionId, key: &str, as_nodes: bool) -> Result<()> {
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
