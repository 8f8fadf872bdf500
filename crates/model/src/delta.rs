//! What changed since a baseline, and the baseline that a cut reply leaves behind.

use crate::Result;
use crate::draft::Draft;
use crate::entry::{Detail, changing_fields, entry};
use crate::frame::Frame;
use crate::node::{Kind, Node, NodeId, Role};
use crate::perspective::{Scope, Sight, Vantage};
use crate::rank::{Candidate, Labels, rank};
use crate::show::Fields;
use crate::state::State;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use std::sync::Arc;

/// No removal, and no other change, is cheaper than this.
const TOKENS_PER_REMOVAL: usize = 3;
const TOKENS_PER_CHANGE: usize = 10;

/// What a reader has been told: a frame, but for the nodes whose news it has not had.
#[derive(Clone, Default)]
pub struct Baseline {
    pub frame: Frame,
    /// By serial; `None` is a node that the reader does not know of.
    held_back: FxHashMap<u64, Option<Known>>,
}

/// A node as the reader last heard of it.
#[derive(Clone)]
struct Known {
    /// Set where the baseline's frame would give another path, or none.
    path: Option<Arc<str>>,
    kind: Arc<Kind>,
    groups: Vec<compact_str::CompactString>,
    role: Role,
    state: Option<Arc<State>>,
}

impl Baseline {
    pub fn new(frame: Frame) -> Self {
        Self { frame, held_back: FxHashMap::default() }
    }

    fn in_frame(&self, id: NodeId) -> Known {
        let Node { kind, groups, role, .. } = self.frame.node(id);
        let (kind, state) = (self.frame.kinds[*kind as usize].clone(), self.frame.states.get(id).cloned());
        Known { path: None, kind, groups: groups.clone(), role: *role, state }
    }
}

/// One node's news.
struct News {
    serial: u64,
    /// Where it is now, unless it is gone.
    id: Option<NodeId>,
    before: Option<Known>,
}

pub struct Delta {
    frame: Frame,
    /// Those in the draft, in its order.
    drafted: Vec<News>,
    withheld: Vec<News>,
}

impl Delta {
    /// Adds `changed`, `added`, `removed` and `variables` items to the draft.
    ///
    /// Unlike a snapshot it culls only on request: what happens off screen is news too, and merely ranks last.
    pub fn new(since: &Baseline, frame: Frame, scope: &Scope, budget: usize, draft: &mut Draft) -> Result<Self> {
        let labels = Labels::new(&frame);
        let mut vantage = Vantage::new(&frame, scope)?;
        let (matches, asks_for_parts) = (scope.filter.matcher(&frame), !scope.filter.is_empty());
        let expected = since.held_back.len();
        let (mut withheld, mut candidates) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        let mut present = FxHashMap::with_capacity_and_hasher(expected, Default::default());
        let renamed = renamed(&since.frame, &frame);
        let mut alive = FxHashSet::with_capacity_and_hasher(expected, Default::default());
        // Most nodes are parts, and can be passed over at once.
        let same_tree = since.frame.tree_version == frame.tree_version;
        let holds_back_parts = !same_tree
            || since.held_back.values().any(|known| known.as_ref().is_none_or(|known| known.role == Role::Plain));
        for (id, node) in frame.nodes.iter() {
            let asked_for =
                vantage.focal == Some(id) || ((node.role != Role::Plain || asks_for_parts) && matches(node));
            if node.role == Role::Plain && !asked_for && !holds_back_parts {
                continue;
            }
            let (now, was_there) = (frame.states.get(id), since.frame.holds(id, node.serial));
            let held = if since.held_back.is_empty() { None } else { since.held_back.get(&node.serial) };
            let mut before = match held {
                Some(known) => {
                    alive.insert(node.serial);
                    known.clone()
                }
                None if node.role == Role::Plain && !asked_for => continue,
                None if !was_there => None,
                None if since.frame.states.get(id).map(Arc::as_ptr) == now.map(Arc::as_ptr)
                    && !renamed.contains(&id) =>
                {
                    continue;
                }
                None => Some(since.in_frame(id)),
            };
            if let Some(before) = before.as_mut().filter(|_| was_there && renamed.contains(&id)) {
                before.path.get_or_insert_with(|| since.frame.path(id).into());
            }
            let news = News { serial: node.serial, id: Some(id), before };
            let candidate = Candidate::new(&frame, &labels, &mut vantage, id);
            let culled = match candidate.sighting.sight {
                Sight::In => false,
                Sight::OutsideRadius if scope.radius.is_some() => true,
                _ => scope.include_offscreen == Some(false),
            };
            if asked_for && !culled {
                candidates.push(candidate);
                present.insert(id, news);
            } else {
                withheld.push(news);
            }
        }
        rank(&mut candidates, &labels, &vantage);

        let mut gone = Vec::new();
        let departed =
            since.frame.nodes.iter().take_while(|_| !same_tree).filter(|(id, node)| !frame.holds(*id, node.serial));
        for (id, node) in departed.filter(|(_, node)| {
            node.role != Role::Plain || asks_for_parts || since.held_back.contains_key(&node.serial)
        }) {
            alive.insert(node.serial);
            let known = since.held_back.get(&node.serial).cloned().unwrap_or_else(|| Some(since.in_frame(id)));
            gone.extend(known.map(|known| {
                (node.serial, Known { path: known.path.clone().or_else(|| Some(since.frame.path(id).into())), ..known })
            }));
        }
        let long_gone = since.held_back.iter().filter(|(serial, _)| !alive.contains(serial));
        gone.extend(
            long_gone
                .filter_map(|(serial, known)| Some((*serial, known.clone().filter(|known| known.path.is_some())?))),
        );
        gone.sort_by_key(|(serial, known)| (known.kind.family, *serial));
        let (gone, unasked): (Vec<_>, Vec<_>) =
            gone.into_iter().partition(|(_, known)| scope.filter.accepts(&known.kind, &known.groups));
        let as_news = |(serial, known)| News { serial, id: None, before: Some(known) };
        withheld.extend(unasked.into_iter().filter(|(_, known)| known.role != Role::Plain).map(as_news));

        // Departures and the rest take turns, so that neither hides the other. A departure leads: its path may be in use again.
        let mut gone = gone.into_iter().map(as_news).peekable();
        let mut present = candidates.iter().filter_map(|candidate| present.remove(&candidate.id)).peekable();
        let (mut drafted, mut least_tokens) = (Vec::new(), 0);
        let mut beyond: FxHashMap<&str, usize> = FxHashMap::default();
        while gone.peek().is_some() || present.peek().is_some() {
            for news in gone.next().into_iter().chain(present.next()) {
                if least_tokens > budget {
                    if news.looks_different(&frame) {
                        *beyond.entry(news.section(&frame)).or_default() += 1;
                    }
                    withheld.push(news);
                } else if news.draft(&frame, draft) {
                    least_tokens += if news.id.is_some() { TOKENS_PER_CHANGE } else { TOKENS_PER_REMOVAL };
                    drafted.push(news);
                }
            }
        }
        for section in ["changed", "added", "removed", "variables"] {
            draft.leave_out(section, beyond.get(section).copied().unwrap_or(0));
        }
        drop((matches, vantage));
        Ok(Self { frame, drafted, withheld })
    }

    /// The baseline once the reader has had the first `reported` of the drafted items.
    pub fn baseline(&self, reported: usize) -> Baseline {
        let (told, untold) = self.drafted.split_at(reported.min(self.drafted.len()));
        let moved_in = told.iter().filter(|news| news.before.as_ref().is_none_or(|known| known.path.is_some()));
        let taken: FxHashSet<String> = moved_in.filter_map(|news| Some(self.frame.path(news.id?))).collect();
        // A node whose path has gone to another is thereby unknown; a later removal would hit the wrong one.
        let still_known = |known: &Known| known.path.as_deref().is_none_or(|path| !taken.contains(path));
        let held_back = untold
            .iter()
            .chain(&self.withheld)
            .map(|news| (news.serial, news.before.clone().filter(still_known)))
            .collect();
        Baseline { frame: self.frame.clone(), held_back }
    }
}

/// The nodes whose path differs between two frames.
fn renamed(before: &Frame, now: &Frame) -> FxHashSet<NodeId> {
    if before.tree_version == now.tree_version {
        return FxHashSet::default();
    }
    let differs = |(id, node): &(NodeId, &Node)| {
        before.nodes.get(*id).is_some_and(|old| old.serial == node.serial && old.name != node.name)
    };
    let tops: Vec<NodeId> = now.nodes.iter().filter(differs).map(|(id, _)| id).collect();
    if tops.is_empty() {
        return FxHashSet::default();
    }
    let children = crate::children::Children::new(now);
    let mut renamed = FxHashSet::default();
    for top in tops {
        if !renamed.contains(&top) {
            renamed.extend(children.walk(top));
        }
    }
    renamed
}

impl News {
    fn section(&self, frame: &Frame) -> &'static str {
        match (self.id, &self.before) {
            (None, _) => "removed",
            (Some(id), _) if frame.node(id).role == Role::Logic => "variables",
            (Some(_), None) => "added",
            (Some(_), Some(_)) => "changed",
        }
    }

    /// Whether a draft would have an item for it; cheap where the node has plainly moved.
    fn looks_different(&self, frame: &Frame) -> bool {
        let states = self
            .id
            .and_then(|id| frame.states.get(id))
            .zip(self.before.as_ref().and_then(|known| known.state.as_ref()));
        let moved = states.is_some_and(|(now, then)| {
            let step = 10f32.powi(-self.id.map_or(0, |id| frame.kind(id).space.decimals()));
            let far = |a: glam::Vec3, b| a.distance(b) > 2.0 * step;
            far(now.physical.position, then.physical.position) || far(now.physical.velocity, then.physical.velocity)
        });
        moved || self.draft(frame, &mut Draft::default())
    }

    /// Adds one item, unless nothing changed by as much as a reply shows.
    fn draft(&self, frame: &Frame, draft: &mut Draft) -> bool {
        let section = self.section(frame);
        let Some(id) = self.id else {
            let path = self.before.as_ref().and_then(|known| known.path.as_deref());
            draft.push(section, path.unwrap_or_default());
            return true;
        };
        if section == "added" {
            let mut fields = entry(frame, id, Detail::Standard);
            fields.shift_remove("path");
            draft.insert(section, frame.path(id), fields);
            return true;
        }
        let fields_of = |kind, state: Option<&Arc<State>>| {
            state.map(|state| changing_fields(kind, state, Detail::Standard)).unwrap_or_default()
        };
        let before = self.before.as_ref().map(|known| fields_of(&known.kind, known.state.as_ref())).unwrap_or_default();
        let mut changed = difference(before, fields_of(frame.kind(id), frame.states.get(id)));
        let path = frame.path(id);
        let old_path = self.before.as_ref().and_then(|known| known.path.as_deref()).filter(|old| *old != path);
        if section == "variables" {
            changed = changed.shift_remove("state").and_then(|state| state.as_object().cloned()).unwrap_or_default();
        } else {
            changed.extend(old_path.map(|old| ("renamed_from".into(), old.into())));
        }
        let any = !changed.is_empty();
        if any {
            draft.insert(section, path, changed);
        }
        any
    }
}

/// The fields that differ, one level into objects; those that are no longer there are null.
fn difference(mut before: Fields, now: Fields) -> Fields {
    let mut changed = Fields::new();
    for (name, value) in now {
        match (before.shift_remove(&name), value) {
            (Some(old), value) if old == value => {}
            (Some(Value::Object(old)), Value::Object(new)) => drop(changed.insert(name, difference(old, new).into())),
            (_, value) => drop(changed.insert(name, value)),
        }
    }
    changed.extend(before.into_iter().map(|(name, _)| (name, Value::Null)));
    changed
}
