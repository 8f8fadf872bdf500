//! The facts gathered about one node, and the order in which they deserve room.

use crate::engine::declarations;
use crate::index::Index;
use crate::objects::values;
use godot::prelude::*;
use serde_json::Value;
use stage_model::draft::{Draft, Item};
use stage_model::estimate::{self, allowance, cheapest};
use stage_model::fields;
use stage_model::node::{Kind, NodeId, Role};
use stage_model::show::Fields;

/// Each section gets so many facts before any gets more.
const FACTS_PER_ROUND: usize = 12;
/// How far the search for a node's parts goes.
const SEARCHED_FOR_PARTS: usize = 256;

enum Key {
    Name(String),
    Node(NodeId),
}

struct Section {
    name: &'static str,
    facts: Vec<(Key, Value)>,
    unread: usize,
}

pub struct FactSheet<'a> {
    pub index: &'a Index,
    pub id: NodeId,
    budget: usize,
    sections: Vec<Section>,
    parts: std::cell::OnceCell<Vec<NodeId>>,
}

impl<'a> FactSheet<'a> {
    pub fn new(index: &'a Index, id: NodeId, budget: usize) -> Self {
        Self { index, id, budget, sections: Vec::new(), parts: Default::default() }
    }

    pub fn node(&self) -> &'a Gd<Node> {
        self.index.node(self.id)
    }

    pub fn kind(&self) -> &'a Kind {
        self.index.frame().kind(self.id)
    }

    /// What lies below it and belongs to no other thing, nearest first.
    pub fn parts(&self) -> Vec<NodeId> {
        let search = || {
            let (mut found, mut next, mut room) = (vec![self.id], 0, SEARCHED_FOR_PARTS);
            while let Some(&id) = found.get(next) {
                next += 1;
                if id == self.id || self.index.frame().node(id).role != Role::Tracked {
                    let node = self.index.node(id);
                    let count = (node.get_child_count() as usize).min(room);
                    room -= count;
                    found.extend(
                        (0..count).filter_map(|place| self.index.id_of(node.get_child(place as i32)?.instance_id())),
                    );
                }
            }
            found.split_off(1)
        };
        self.parts.get_or_init(search).clone()
    }

    /// An engine property of the node, or nil.
    pub fn get(&self, name: &str) -> Variant {
        self.get_of(self.id, name)
    }

    pub fn get_of(&self, id: NodeId, name: &str) -> Variant {
        declarations::engine_property(&self.index.node(id).clone().upcast(), name)
    }

    pub fn show(&self, value: impl ToGodot) -> Value {
        values::read(self.index, &value.to_variant(), allowance::inspected_value(self.budget))
    }

    /// Engine properties of a node, leaving out those that its class lacks.
    pub fn pick(&self, id: NodeId, names: &[&str]) -> Fields {
        let values = names.iter().map(|name| (name, self.get_of(id, name))).filter(|(_, value)| !value.is_nil());
        values.map(|(name, value)| (name.to_string(), self.show(value))).collect()
    }

    /// The first few of a list, and how many more there are.
    pub fn few<T>(&self, items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> Value) -> Value {
        let mut items = items.into_iter();
        let mut shown: Vec<Value> = items.by_ref().take(estimate::inspected_items(self.budget)).map(show).collect();
        shown.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("… {more} more").into()));
        shown.into()
    }

    pub fn begin(&mut self, name: &'static str) {
        self.sections.push(Section { name, facts: Vec::new(), unread: 0 });
    }

    fn section(&mut self) -> &mut Section {
        self.sections.last_mut().expect("a section was begun")
    }

    pub fn is_blank(&mut self) -> bool {
        self.section().facts.is_empty()
    }

    pub fn put(&mut self, name: impl Into<String>, value: impl Into<Value>) {
        self.section().facts.push((Key::Name(name.into()), value.into()));
    }

    pub fn put_value(&mut self, name: impl Into<String>, value: &Variant) {
        self.put(name, self.show(value.clone()));
    }

    pub fn put_all(&mut self, facts: Fields) {
        facts.into_iter().for_each(|(name, value)| self.put(name, value));
    }

    /// A fact under another node's key.
    pub fn put_for(&mut self, id: NodeId, value: impl Into<Value>) {
        self.section().facts.push((Key::Node(id), value.into()));
    }

    /// Reads no more of a list than could fit, and counts the rest.
    pub fn put_each<T>(&mut self, items: impl IntoIterator<Item = T>, mut put: impl FnMut(&mut Self, T)) {
        let mut items = items.into_iter();
        items.by_ref().take(self.budget / cheapest::INSPECTED_FACT + 1).for_each(|item| put(self, item));
        self.section().unread += items.count();
    }

    /// Whether a section has shown a fact of this name.
    pub fn has_shown(&self, name: &str) -> bool {
        let facts = self.sections.iter().filter(|section| !["state", "properties"].contains(&section.name));
        facts.flat_map(|section| &section.facts).any(|(key, _)| matches!(key, Key::Name(shown) if shown == name))
    }

    pub fn into_draft(self, head: Fields) -> Draft {
        let facts = self.sections.iter().flat_map(|section| &section.facts);
        let nodes: Vec<NodeId> =
            facts.filter_map(|(key, _)| if let Key::Node(id) = key { Some(*id) } else { None }).collect();
        let mut keys = if nodes.is_empty() { Vec::new() } else { self.index.frame().keys(&nodes) }.into_iter();
        let mut draft = Draft::new(head);
        let mut ranked = Vec::new();
        for Section { name, facts, unread } in self.sections {
            draft.leave_out(name, unread);
            for (place, (key, value)) in facts.into_iter().enumerate() {
                let key = if let Key::Name(name) = key { Some(name) } else { keys.next() };
                let round = if name == "properties" { 0 } else { place / FACTS_PER_ROUND };
                ranked.push((round, Item { section: name.into(), key, value, position: ranked.len() as u64 }));
            }
        }
        ranked.sort_by_key(|(round, _)| *round);
        draft.items = ranked.into_iter().map(|(_, item)| item).collect();
        draft.when_cut = fields! { "hint": "narrow with include" };
        draft
    }
}
