//! What a reader has been told: a frame, but for the news that it has not had.

use super::news::News;
use crate::children::Children;
use crate::filter::Filter;
use crate::frame::Frame;
use crate::node::{Kind, NodeId, Role};
use crate::state::State;
use crate::table::Table;
use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Baseline {
    pub frame: Frame,
    /// The states as the reader last heard of them.
    pub(super) told: Table<Arc<State>>,
    /// The nodes that the reader knows otherwise than the frame has them, or not at all.
    pub(super) misknown: FxHashMap<NodeId, Option<Known>>,
    /// The nodes that the reader takes to be still there, oldest news first.
    pub(super) gone: Vec<Arc<Gone>>,
}

#[derive(Clone)]
pub(super) struct Known {
    pub kind: Arc<Kind>,
    /// Set where the frame gives another.
    pub path: Option<Arc<str>>,
}

pub(super) struct Gone {
    pub path: Arc<str>,
    serial: u64,
    kind: Arc<Kind>,
    groups: Vec<CompactString>,
}

impl Baseline {
    pub fn new(frame: Frame) -> Self {
        Self { told: frame.states.clone(), frame, ..Self::default() }
    }

    /// The same knowledge, against a later frame. Parts count only where they are asked for.
    pub(super) fn carried_to(&self, frame: &Frame, filter: &Filter, asked_for: &dyn Fn(NodeId) -> bool) -> Self {
        let (before, mut next, mut renamed) = (&self.frame, Self { frame: frame.clone(), ..self.clone() }, Vec::new());
        let counts = |id| frame.tag(id).role != Role::Plain || asked_for(id);
        let as_before = |id| Some(Known { kind: before.kinds[before.tag(id).kind as usize].clone(), path: None });
        for id in before.nodes.differing(&frame.nodes, |old, new| old == new) {
            match (before.nodes.get(id), frame.nodes.get(id)) {
                (Some(old), Some(new)) if old.serial == new.serial => {
                    renamed.extend((old.name != new.name).then_some(id));
                    // A thing that has become a part is still missed when it goes.
                    if old.kind != new.kind || (old.role != new.role && new.role == Role::Plain) {
                        next.misknown.entry(id).or_insert_with(|| as_before(id));
                    }
                }
                (old, new) => {
                    let known = next.misknown.remove(&id);
                    next.told.set(id, None);
                    if let Some(old) =
                        old.filter(|old| old.role != Role::Plain || known.is_some() || filter.asks_for(before, old))
                        && let Some(Known { kind, path }) = known.unwrap_or_else(|| as_before(id))
                    {
                        let path = path.unwrap_or_else(|| before.path(id).into());
                        next.gone.push(Arc::new(Gone { path, serial: old.serial, kind, groups: old.groups.clone() }));
                    }
                    if new.is_some() && counts(id) {
                        next.misknown.insert(id, None);
                    }
                }
            }
        }
        for id in with_all_below(frame, renamed) {
            if counts(id)
                && before.holds(id, frame.tag(id).serial)
                && let Some(known) = next.misknown.entry(id).or_insert_with(|| as_before(id))
            {
                known.path.get_or_insert_with(|| before.path(id).into());
            }
        }
        next
    }

    /// The nodes of the frame that may have news.
    pub(super) fn outdated(&self) -> impl Iterator<Item = NodeId> {
        let changed = self.told.differing(&self.frame.states, Arc::ptr_eq);
        changed.filter(|id| !self.misknown.contains_key(id)).chain(self.misknown.keys().copied())
    }

    /// Places in the list of departures.
    pub(super) fn gone_by_importance(&self, filter: &Filter) -> Vec<usize> {
        let kind = |place: usize| &self.gone[place].kind;
        let mut places: Vec<usize> =
            (0..self.gone.len()).filter(|&place| filter.accepts(kind(place), &self.gone[place].groups)).collect();
        places.sort_by_key(|&place| (kind(place).family, self.gone[place].serial));
        places
    }

    pub(super) fn gone_count(&self) -> usize {
        self.gone.len()
    }

    /// Whether anything about a node of a later frame has happened since this one.
    pub(super) fn differs_from(&self, later: &Frame, id: NodeId) -> bool {
        let state = |frame: &Frame| frame.states.get(id).map(Arc::as_ptr);
        state(&self.frame) != state(later)
            || !self.frame.holds(id, later.tag(id).serial)
            || (self.frame.tree_version != later.tree_version && self.frame.path(id) != later.path(id))
    }

    /// Whether a node of a later frame was there already, and no reply had room to tell of its coming.
    pub(super) fn awaits(&self, later: &Frame, id: NodeId) -> bool {
        let tag = later.tag(id);
        tag.role != Role::Logic && matches!(self.misknown.get(&id), Some(None)) && self.frame.holds(id, tag.serial)
    }

    /// The reader knows the node as it is.
    pub(super) fn catch_up(&mut self, id: NodeId) {
        self.told.set(id, self.frame.states.get(id).cloned());
        self.misknown.remove(&id);
    }

    pub(super) fn after(&self, reported: &[News]) -> Self {
        let (mut next, mut taken, mut removed) = (self.clone(), FxHashSet::default(), FxHashSet::default());
        for news in reported {
            match *news {
                News::Gone(place) => drop(removed.insert(self.gone[place].serial)),
                News::Present(id) => {
                    if self
                        .misknown
                        .get(&id)
                        .is_some_and(|known| known.as_ref().is_none_or(|known| known.path.is_some()))
                    {
                        taken.insert(self.frame.path(id));
                    }
                    next.catch_up(id);
                }
            }
        }
        // A node whose path has gone to another is thereby unknown; a later removal would hit the wrong one.
        next.gone.retain(|gone| !removed.contains(&gone.serial) && !taken.contains(&*gone.path));
        for known in next.misknown.values_mut().filter(|_| !taken.is_empty()) {
            known.take_if(|known| known.path.as_deref().is_some_and(|path| taken.contains(path)));
        }
        next
    }
}

fn with_all_below(frame: &Frame, tops: Vec<NodeId>) -> FxHashSet<NodeId> {
    let mut all = FxHashSet::default();
    if !tops.is_empty() {
        let children = Children::new(frame);
        for top in tops {
            if !all.contains(&top) {
                all.extend(children.walk(top));
            }
        }
    }
    all
}
