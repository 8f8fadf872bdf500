//! Choosing nodes by class and group.

use crate::frame::Frame;
use crate::node::{Kind, Node, NodeId, Role};
use crate::{Failure, Result, suggest};
use compact_str::CompactString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The names that mean something in a game, whether or not any node has them now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vocabulary {
    pub classes: BTreeSet<String>,
    pub groups: BTreeSet<String>,
    pub scripts: BTreeSet<String>,
}

impl Vocabulary {
    pub fn check_class(&self, class: &str) -> Result<()> {
        check("class", class, &self.classes)
    }

    pub fn check_group(&self, group: &str) -> Result<()> {
        check("group", group, &self.groups)
    }
}

fn check(what: &str, name: &str, known: &BTreeSet<String>) -> Result<()> {
    if known.contains(name) {
        return Ok(());
    }
    Err(Failure::new(suggest::unknown(what, name, known.iter().map(String::as_str))))
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Filter {
    /// With subclasses
    ///
    /// Takes class_name scripts, and brings in parts and containers too
    pub class_filter: Vec<String>,
    /// In any of them
    pub groups: Vec<String>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.class_filter.is_empty() && self.groups.is_empty()
    }

    pub fn check(&self, vocabulary: &Vocabulary) -> Result<()> {
        self.class_filter.iter().try_for_each(|class| vocabulary.check_class(class))?;
        self.groups.iter().try_for_each(|group| vocabulary.check_group(group))
    }

    /// Any of the classes, together with any of the groups.
    pub fn accepts(&self, kind: &Kind, groups: &[CompactString]) -> bool {
        self.accepts_kind(kind) && self.accepts_groups(groups)
    }

    /// [`Self::accepts`], for many nodes.
    pub fn matcher(&self, frame: &Frame) -> impl Fn(NodeId) -> bool {
        let kinds: Vec<bool> = frame.kinds.iter().map(|kind| self.accepts_kind(kind)).collect();
        move |id| {
            let tag = frame.tag(id);
            kinds[tag.kind as usize]
                && (self.groups.is_empty() || (tag.is_grouped && self.accepts_groups(&frame.node(id).groups)))
        }
    }

    /// Whether it names the node, as it must for a part to be listed.
    pub fn asks_for(&self, frame: &Frame, node: &Node) -> bool {
        !self.is_empty() && self.accepts(&frame.kinds[node.kind as usize], &node.groups)
    }

    fn accepts_kind(&self, kind: &Kind) -> bool {
        self.class_filter.is_empty() || self.class_filter.iter().any(|class| kind.is_a(class))
    }

    fn accepts_groups(&self, groups: &[CompactString]) -> bool {
        self.groups.is_empty() || groups.iter().any(|group| self.groups.iter().any(|name| name == group))
    }

    /// The parts and containers that it asks for.
    pub fn untracked(&self, frame: &Frame) -> Vec<NodeId> {
        if self.is_empty() {
            return Vec::new();
        }
        let matches = self.matcher(frame);
        frame.tags.iter().filter(|(id, tag)| tag.role != Role::Tracked && matches(*id)).map(|(id, _)| id).collect()
    }
}
