//! `scene_tree`.

use super::snapshot::await_vocabulary;
use crate::index::Index;
use crate::index::readouts;
use crate::objects::property_path;
use crate::objects::values;
use crate::runtime::Game;
use crate::tools::Session;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use stage_model::children::Children;
use stage_model::estimate::allowance;
use stage_model::node::{Family, KindId, NodeId, Space};
use stage_model::show::Fields;
use stage_model::tree::{Details, FindBy, Include, Survey, TreeAnswer, TreeQuery};
use stage_model::{Failure, Result, fail, field, suggest};
use stage_probe_core::cursors::{KEPT_DETAILS, KeptList};
use stage_wire::message::Answer;
use stage_wire::tools::looking::At;
use std::sync::Arc;

pub fn tree(session: &mut Session, at: At<TreeQuery>) -> Result<Answer> {
    let At { query, cursor, at_frame, .. } = at;
    query.check()?;
    if at_frame.is_some() {
        let (frame, _) = session.while_busy(|_| session.shared.recorder.recording().frame_at(at_frame))?;
        session.frame = Some(frame.tick);
        return Ok(Answer::Tree(stage_model::history::tree(
            &frame,
            &session.shared.vocabulary(),
            &query,
            session.budget,
        )?));
    }
    let kept = cursor.as_ref().map(|cursor| session.shared.cursors.lock().list(cursor)).transpose()?;
    if kept.as_ref().is_some_and(|kept| kept.query != identity(&query)) {
        fail!("That cursor belongs to another query. Repeat its parameters, and change only `offset`.");
    }
    if matches!(query.find_by, Some(FindBy::Group | FindBy::Script)) {
        await_vocabulary(session, query.find_value.as_slice());
    }
    let (budget, kept_tick) = (session.budget, kept.as_ref().map(|kept| kept.frame.tick));
    let asked = query.clone();
    let (mut answer, new_list) = match session.on_main(move |game| source(game, kept, &asked, budget))? {
        Source::Answered(answered) => *answered,
        Source::Kept(kept, children) => {
            let (is_new, vocabulary) = (children.is_some(), session.shared.vocabulary());
            let children = children.unwrap_or_else(|| Arc::new(Children::new(&kept.frame)));
            let (frame, details) = (&kept.frame, &mut &*kept);
            let mut survey = Survey { frame, children: &children, vocabulary: &vocabulary, query: &query, details };
            let listed = if is_new { survey.listed()? } else { Some(kept.ids.clone()) };
            let answer = survey.answer(listed.as_deref(), budget)?;
            (answer, listed.filter(|_| is_new).map(|ids| KeptList { ids, ..(*kept).clone() }))
        }
    };
    session.frame = kept_tick.or(session.frame);
    if let Some(cursor) = cursor.or_else(|| new_list.map(|list| session.shared.cursors.lock().keep_list(list))) {
        answer.continue_with(&cursor);
    }
    Ok(Answer::Tree(answer))
}

fn identity(query: &TreeQuery) -> String {
    format!("{:?}", TreeQuery { offset: 0, as_text: false, ..query.clone() })
}

enum Source {
    Answered(Box<(TreeAnswer, Option<KeptList>)>),
    /// A cursor's list; or, with its children, a frame that holds all that is asked. The game need not wait for either.
    Kept(Arc<KeptList>, Option<Arc<Children>>),
}

fn source(game: &mut Game, kept: Option<Arc<KeptList>>, query: &TreeQuery, budget: usize) -> Result<Source> {
    let index = &mut game.index;
    if let Some(kept) = kept.filter(|kept| kept.epoch != index.epoch()) {
        return Ok(Source::Kept(kept, None));
    }
    let children = index.children();
    let kept =
        KeptList { frame: index.frame().clone(), epoch: index.epoch(), query: identity(query), ..KeptList::default() };
    if query.needs_details() || query.find_by == Some(FindBy::Text) {
        return Ok(Source::Answered(Box::new(live(index, &children, kept, query, budget)?)));
    }
    Ok(Source::Kept(Arc::new(kept), Some(children)))
}

fn live(
    index: &Index,
    children: &Children,
    mut kept: KeptList,
    query: &TreeQuery,
    budget: usize,
) -> Result<(TreeAnswer, Option<KeptList>)> {
    let vocabulary = index.vocabulary();
    let mut details = LiveDetails::new(index, query)?;
    let mut survey = Survey { frame: index.frame(), children, vocabulary: &vocabulary, query, details: &mut details };
    let listed = survey.listed()?;
    let answer = survey.answer(listed.as_deref(), budget)?;
    let Some(ids) = listed else { return Ok((answer, None)) };
    kept.ids = ids;
    for &id in kept.ids.iter().skip(query.offset).take(KEPT_DETAILS) {
        if query.needs_details() {
            kept.details.insert(id, details.read(id)?);
        }
        if query.find_by == Some(FindBy::Text) {
            kept.texts.insert(id, details.texts(id));
        }
    }
    Ok((answer, Some(kept)))
}

struct LiveDetails<'a> {
    index: &'a Index,
    query: &'a TreeQuery,
    /// Each property's names, of which the first decides whether a node has it.
    paths: Vec<Vec<String>>,
    declared: FxHashMap<KindId, &'a FxHashSet<String>>,
    /// So that a getter runs once.
    read: FxHashMap<NodeId, Fields>,
}

impl<'a> LiveDetails<'a> {
    fn new(index: &'a Index, query: &'a TreeQuery) -> Result<Self> {
        let paths = query.properties.iter().map(|path| field::split(path)).collect();
        let mut details = Self { index, query, paths, declared: FxHashMap::default(), read: FxHashMap::default() };
        if !query.properties.is_empty() {
            for (id, node) in index.frame().nodes.iter() {
                details.declared.entry(node.kind).or_insert_with(|| index.property_names(id));
            }
        }
        for head in details.paths.iter().map(|names| &names[0]) {
            let names =
                || details.declared.values().copied().flatten().map(String::as_str).chain(property_path::ALIASES);
            // Names with a slash, such as metadata and theme overrides, differ from node to node.
            if !head.contains('/') && !names().any(|name| name == *head) {
                return Err(Failure::new(format!(
                    "{} No node in the tree has it.",
                    suggest::unknown("property", head, names())
                )));
            }
        }
        Ok(details)
    }

    /// The nearest ancestor that hides a node which is itself set visible.
    fn hidden_by(&self, id: NodeId) -> Option<NodeId> {
        let is_hidden = |id: NodeId| self.index.node(id).get("visible") == false.to_variant();
        if is_hidden(id) { None } else { self.index.frame().lineage(id).find(|&above| is_hidden(above)) }
    }

    fn is_visible(&self, id: NodeId) -> Option<bool> {
        let (node, facts) = (self.index.node(id).clone(), self.index.facts(id));
        match facts.kind.space {
            Space::World3D => Some(node.cast::<Node3D>().is_visible_in_tree()),
            Space::World2D | Space::Ui => Some(node.cast::<godot::classes::CanvasItem>().is_visible_in_tree()),
            Space::Nowhere if facts.is_surface() => node.get("visible").try_to().ok(),
            Space::Nowhere => None,
        }
    }
}

impl Details for LiveDetails<'_> {
    fn read(&mut self, id: NodeId) -> Result<Fields> {
        if let Some(fields) = self.read.get(&id) {
            return Ok(fields.clone());
        }
        let (node, mut fields) = (self.index.node(id), Fields::new());
        if let Some(visible) = self.query.includes(Include::Visible).then(|| self.is_visible(id)).flatten() {
            fields.insert("visible".into(), visible.into());
            let hider = if visible { None } else { self.hidden_by(id) };
            fields.extend(hider.map(|hider| ("hidden_by".into(), self.index.frame().path(hider).into())));
        }
        if self.query.includes(Include::ProcessMode) {
            fields.insert("process_mode".into(), node.get_process_mode().as_str().to_lowercase().into());
        }
        let (mut values, mut ran_script) = (Fields::new(), false);
        for (path, names) in self.query.properties.iter().zip(&self.paths) {
            let head = names[0].as_str();
            let declared = self.declared[&self.index.frame().node(id).kind].contains(head);
            if !declared && !head.contains('/') && !property_path::ALIASES.contains(&head) {
                continue;
            }
            ran_script |= self.index.frame().kind(id).script.is_some();
            let value = property_path::find(self.index, node, names).ok().map(property_path::Found::named);
            values.extend(value.map(|value| (path.clone(), values::read(self.index, &value, allowance::TREE_VALUE))));
        }
        // Beside the node's own fields, unless a name would clash with one.
        for (name, value) in values {
            let taken = ["name", "path", "class", "groups", "children", "child_count", "similar"]
                .contains(&name.as_str())
                || fields.contains_key(&name);
            fields.insert(if taken { format!("property:{name}") } else { name }, value);
        }
        if ran_script {
            self.read.insert(id, fields.clone());
        }
        Ok(fields)
    }

    fn texts(&mut self, id: NodeId) -> Vec<String> {
        let facts = self.index.facts(id);
        let shows_text = facts.kind.family == Family::Widget || !facts.readouts.is_empty() || facts.is_viewport;
        if shows_text { readouts::texts(self.index.node(id), &facts.readouts) } else { Vec::new() }
    }
}
