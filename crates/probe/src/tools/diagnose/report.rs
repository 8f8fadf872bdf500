//! Causes, and how they read in a reply.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use stage_model::draft::Draft;
use stage_model::estimate::cheapest;
use stage_model::fields;
use stage_model::frame::Frame;
use stage_model::node::NodeId;
use std::borrow::Cow;

/// How many more nodes a folded cause names.
const ALSO: usize = 2;

type Text = Cow<'static, str>;

pub struct Cause {
    pub check: &'static str,
    pub node: NodeId,
    pub property: &'static str,
    pub value: Value,
    pub why: Text,
    pub fix: Text,
}

pub fn cause(
    node: NodeId,
    property: &'static str,
    value: impl Into<Value>,
    why: impl Into<Text>,
    fix: impl Into<Text>,
) -> Cause {
    Cause { check: "", node, property, value: value.into(), why: why.into(), fix: fix.into() }
}

pub struct Report {
    pub causes: Vec<Cause>,
    /// What is true and worth knowing, but no fault.
    pub notes: Vec<String>,
    frame: Frame,
    is_sweep: bool,
}

impl Report {
    pub fn new(frame: Frame, is_sweep: bool) -> Self {
        Self { causes: Vec::new(), notes: Vec::new(), frame, is_sweep }
    }

    /// One group for the same fault in nodes of one kind, such as every coin.
    fn folded(&self) -> Vec<(&Cause, Vec<NodeId>)> {
        let (mut groups, mut places, mut seen) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
        for cause in self.causes.iter().filter(|cause| seen.insert((cause.node, cause.property, &cause.value))) {
            let node = self.frame.node(cause.node);
            let parent_kind = self.frame.kind(cause.node).script.is_none().then(|| self.frame.node(node.parent).kind);
            let likeness = (cause.check, cause.property, &cause.why, node.kind, parent_kind);
            let place = *places.entry(likeness).or_insert_with(|| {
                groups.push((cause, Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(cause.node);
        }
        groups
    }

    pub fn draft(&self, offset: usize, budget: usize) -> Draft {
        let groups = self.folded();
        let rest = groups.get(offset..).unwrap_or_default();
        let shown = &rest[..rest.len().min(budget / cheapest::DIAGNOSED_CAUSE + 1)];
        let named: Vec<NodeId> = shown.iter().flat_map(|(_, nodes)| nodes.iter().take(1 + ALSO).copied()).collect();
        let mut keys = if named.is_empty() { Vec::new() } else { self.frame.keys(&named) }.into_iter();
        let mut draft = Draft::new(fields! { "causes": [] });
        for (cause, nodes) in shown {
            let mut entry = if self.is_sweep {
                fields! { "kind": cause.check }
            } else {
                fields! {}
            };
            entry.extend(fields! {
                "node": keys.next(), "property": cause.property, "value": cause.value, "why": cause.why, "fix": cause.fix,
            });
            if nodes.len() > 1 {
                let also: Vec<String> = keys.by_ref().take(ALSO.min(nodes.len() - 1)).collect();
                entry.extend(fields! { "count": nodes.len(), "also": also });
            }
            draft.push("causes", entry);
        }
        draft.leave_out("causes", rest.len() - shown.len());
        self.notes.iter().for_each(|note| draft.push("notes", note.as_str()));
        draft.offset = Some(offset).filter(|_| rest.len() > 1);
        draft
    }
}
