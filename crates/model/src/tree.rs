//! Questions about the tree's structure.

mod find;
mod outline;

pub use outline::Outline;

use crate::children::Children;
use crate::draft::Draft;
use crate::estimate::cheapest;
use crate::failure::required;
use crate::filter::Vocabulary;
use crate::frame::Frame;
use crate::node::{NodeId, ROOT};
use crate::show::Fields;
use crate::{Result, fields, refuse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TreeAction {
    Roots,
    Children,
    Subtree,
    Ancestors,
    Find,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindBy {
    Name,
    Class,
    Group,
    Script,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Include {
    Class,
    Groups,
    Script,
    Visible,
    ProcessMode,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TreeQuery {
    pub action: TreeAction,
    /// "/" is the root; narrows find
    pub node: Option<String>,
    /// Default 3
    pub depth: Option<usize>,
    pub find_by: Option<FindBy>,
    /// Takes * and ?. Text: whole matches, else partial ones
    pub find_value: Option<String>,
    /// Facts to show
    pub include: Option<Vec<Include>>,
    /// Values to add to each node that has them
    #[serde(default)]
    pub properties: Vec<String>,
    /// Items to skip
    ///
    /// Continues a cut list
    #[serde(default)]
    pub offset: usize,
    /// More fits where the reply will be text.
    #[serde(default)]
    #[schemars(skip)]
    pub as_text: bool,
}

impl TreeQuery {
    pub fn check(&self) -> Result<()> {
        match self.action {
            TreeAction::Find => required(&self.find_by, "find_by", "find")
                .and(required(&self.find_value, "find_value", "find"))
                .map(drop),
            _ if self.find_by.is_some() || self.find_value.is_some() => {
                refuse!("`find_by` and `find_value` go with action \"find\".")
            }
            TreeAction::Children | TreeAction::Ancestors => required(&self.node, "node", "This action").map(drop),
            TreeAction::Roots | TreeAction::Subtree => Ok(()),
        }
    }

    pub fn includes(&self, what: Include) -> bool {
        self.include.as_ref().map_or(matches!(what, Include::Class | Include::Groups), |list| list.contains(&what))
    }

    /// Whether it asks for anything that a frame's tree does not hold.
    pub fn needs_details(&self) -> bool {
        self.includes(Include::Visible) || self.includes(Include::ProcessMode) || !self.properties.is_empty()
    }
}

/// Facts beyond the tree, from the engine or from a recording.
pub trait Details {
    /// Visibility, process mode and properties, as far as the query asks for them.
    fn read(&mut self, id: NodeId) -> Result<Fields>;
    /// The texts that the node shows.
    fn texts(&mut self, id: NodeId) -> Vec<String>;
}

#[derive(Debug, Serialize, Deserialize)]
pub enum TreeAnswer {
    List(Draft),
    Outline(Outline),
}

pub struct Survey<'a> {
    pub frame: &'a Frame,
    pub children: &'a Children,
    pub vocabulary: &'a Vocabulary,
    pub query: &'a TreeQuery,
    pub details: &'a mut dyn Details,
}

impl Survey<'_> {
    /// The nodes of a flat list, in order; `None` for an outline.
    pub fn listed(&mut self) -> Result<Option<Vec<NodeId>>> {
        self.query.check()?;
        let top = self.top()?;
        Ok(Some(match self.query.action {
            TreeAction::Subtree => return Ok(None),
            TreeAction::Roots => self.children.of(ROOT).to_vec(),
            TreeAction::Children => self.children.of(top).to_vec(),
            TreeAction::Ancestors => self.frame.lineage(top).skip(1).collect(),
            TreeAction::Find => self.find(top)?,
        }))
    }

    pub fn answer(&mut self, listed: Option<&[NodeId]>, budget: usize) -> Result<TreeAnswer> {
        let rows = budget / if self.query.as_text { cheapest::TREE_LINE } else { cheapest::TREE_ROW } + 1;
        let Some(ids) = listed else { return Ok(TreeAnswer::Outline(self.outline(self.top()?, rows)?)) };
        let mut draft = Draft::new(fields! { "node_count": self.frame.nodes.len(), "total": ids.len(), "nodes": [] });
        let offset = self.query.offset.min(ids.len());
        let end = ids.len().min(offset + rows / 2 + 1);
        for &id in &ids[offset..end] {
            let mut row = self.list_row(id)?;
            if self.query.action == TreeAction::Roots && Some(id) == self.frame.scene {
                row.insert("current_scene".into(), true.into());
            }
            draft.push("nodes", row);
        }
        draft.offset = Some(offset);
        draft.leave_out("nodes", ids.len() - end);
        if let (TreeAction::Roots, Some(scene)) = (self.query.action, self.frame.scene) {
            let own = self.children.of(scene);
            for &id in own.iter().take(rows / 2 + 1) {
                draft.push(SCENE_CHILDREN, self.list_row(id)?);
            }
            draft.leave_out(SCENE_CHILDREN, own.len().saturating_sub(rows / 2 + 1));
        }
        Ok(TreeAnswer::List(draft))
    }

    fn top(&self) -> Result<NodeId> {
        self.query.node.as_deref().map_or(Ok(ROOT), |reference| self.frame.resolve(reference))
    }

    fn list_row(&mut self, id: NodeId) -> Result<Fields> {
        let mut row = fields! { "name": self.frame.name(id), "path": self.frame.path(id) };
        row.extend(self.describe(id)?);
        if self.query.find_by == Some(FindBy::Text) {
            row.extend(self.matching_text(id).map(|text| ("text".into(), crate::show::shorten(&text, 80).into())));
        }
        let count = self.children.of(id).len();
        if count > 0 && matches!(self.query.action, TreeAction::Roots | TreeAction::Children) {
            row.insert("child_count".into(), count.into());
        }
        Ok(row)
    }

    fn describe(&mut self, id: NodeId) -> Result<Fields> {
        let (query, node, kind) = (self.query, self.frame.node(id), self.frame.kind(id));
        let mut fields = Fields::new();
        if query.includes(Include::Class) {
            fields.insert("class".into(), kind.class.as_str().into());
        }
        if query.includes(Include::Groups) && (query.include.is_some() || !node.groups.is_empty()) {
            fields.insert("groups".into(), node.groups.iter().map(|group| group.as_str()).collect());
        }
        if let Some(script) = kind.script.as_deref().filter(|_| query.includes(Include::Script)) {
            fields.insert("script".into(), script.into());
        }
        if query.needs_details() {
            fields.extend(self.details.read(id)?);
        }
        Ok(fields)
    }
}

/// The section of a `roots` draft that belongs inside the current scene's entry.
const SCENE_CHILDREN: &str = "children";

impl TreeAnswer {
    pub fn steps(&self) -> usize {
        match self {
            TreeAnswer::List(draft) => draft.items.len(),
            TreeAnswer::Outline(outline) => outline.steps(),
        }
    }

    pub fn render(&self, steps: usize) -> Fields {
        let draft = match self {
            TreeAnswer::List(draft) => draft,
            TreeAnswer::Outline(outline) => return outline.render(steps),
        };
        let mut reply = draft.render(steps);
        if reply.get("omitted").is_some_and(|omitted| omitted.get("nodes").is_none()) {
            reply.shift_remove("next_offset");
        }
        let children = reply.shift_remove(SCENE_CHILDREN);
        let nodes = reply["nodes"].as_array_mut().into_iter().flatten();
        if let Some((scene, children)) =
            nodes.filter_map(|node| node.as_object_mut()).find(|node| node.contains_key("current_scene")).zip(children)
        {
            if children.as_array().map(|list| list.len() as u64) == scene["child_count"].as_u64() {
                scene.shift_remove("child_count");
            }
            scene.insert("children".into(), children);
        }
        reply
    }

    /// Names the cursor that keeps a cut list's frame.
    pub fn continue_with(&mut self, cursor: &str) {
        if let TreeAnswer::List(draft) = self {
            draft.when_cut.insert("cursor".into(), cursor.into());
        }
    }
}
