//! The recorded tree: writing its changes, and reading back only the nodes that a question is about.

use super::stored::{self, Part, TreeEntry, each, take};
use crate::frame::{Change, Frame};
use crate::node::{Kind, KindId, NodeId, ROOT, Role};
use std::sync::Arc;

const MAX_NODES: NodeId = 1 << 22;
const MAX_KINDS: KindId = 1 << 20;

/// Hands over the entry for a change, unless that is not the tree's.
pub fn with_entry(change: &Change, write: impl FnOnce(&TreeEntry)) {
    match change {
        Change::Kind(id, kind) => {
            let json = serde_json::to_string(&stored::Kind::from((**kind).clone())).expect("a kind is plain data");
            write(&TreeEntry::Kind(*id, &json));
        }
        Change::Node(id, node) => write(&TreeEntry::Node(*id, node.into())),
        Change::Gone(id) => write(&TreeEntry::Gone(*id)),
        Change::Unfollowed(id) => write(&TreeEntry::Unfollowed(*id)),
        Change::Scene(scene) => write(&TreeEntry::Scene(*scene)),
        Change::Views(_) | Change::Watched { .. } => {}
    }
}

/// The entries that lead from nothing to this frame's tree.
pub fn whole(frame: &Frame) -> Part {
    let mut part = Part::default();
    for (kind, id) in frame.kinds.iter().zip(0..) {
        with_entry(&Change::Kind(id, kind.clone()), |entry| part.push(entry));
    }
    let mut nodes: Vec<_> = frame.nodes.iter().collect();
    nodes.sort_unstable_by_key(|(_, node)| node.serial);
    nodes.into_iter().for_each(|(id, node)| part.push(&TreeEntry::Node(id, node.into())));
    part.push(&TreeEntry::Scene(frame.scene));
    part
}

/// What a question can tell of a node before it is read.
pub struct Sought<'a> {
    pub name: &'a str,
    pub kind: &'a Kind,
    pub groups: &'a [&'a str],
    pub role: Role,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    #[default]
    Nothing,
    /// Only that it is there. The ancestors of a needed node always are.
    Presence,
    State,
}

/// A node from its coming to its going. They are numbered in order of coming.
struct Life {
    serial: u64,
    slot: NodeId,
    parent: u32,
    children: u32,
    need: Need,
}

/// Checks that entries only ever build a real tree, which the rest of the model relies on.
#[derive(Default)]
pub struct Skeleton {
    lives: Vec<Life>,
    /// By slot.
    living: Vec<Option<u32>>,
    kind_count: KindId,
    scene: Option<NodeId>,
}

impl Skeleton {
    #[inline]
    fn life_in(&self, slot: NodeId) -> Option<usize> {
        Some((*self.living.get(slot as usize)?)? as usize)
    }

    #[inline]
    pub fn apply(&mut self, entry: &TreeEntry) -> Option<()> {
        match entry {
            TreeEntry::Kind(id, _) => {
                (*id <= self.kind_count && *id < MAX_KINDS).then_some(())?;
                self.kind_count = self.kind_count.max(id + 1);
            }
            TreeEntry::Node(id, node) => {
                (node.kind < self.kind_count && *id < MAX_NODES && (*id != ROOT || node.parent == ROOT))
                    .then_some(())?;
                if let Some(known) = self.life_in(*id).map(|life| &self.lives[life]) {
                    let parent = self.lives[known.parent as usize].slot;
                    return (known.serial == node.serial && parent == node.parent).then_some(());
                }
                let life = self.lives.len();
                let parent = if *id == ROOT { life } else { self.life_in(node.parent)? };
                if let Some(parent) = self.lives.get_mut(parent) {
                    parent.children += (parent.serial < node.serial).then_some(1)?;
                }
                self.lives.push(Life {
                    serial: node.serial,
                    slot: *id,
                    parent: parent as u32,
                    children: 0,
                    need: Need::Nothing,
                });
                self.living.resize(self.living.len().max(*id as usize + 1), None);
                self.living[*id as usize] = Some(life as u32);
            }
            TreeEntry::Gone(id) => {
                let life = self.life_in(*id).filter(|life| self.lives[*life].children == 0)?;
                let parent = self.lives[life].parent as usize;
                self.lives[parent].children -= u32::from(parent != life);
                self.living[*id as usize] = None;
            }
            TreeEntry::Scene(scene) => self.scene = *scene,
            TreeEntry::Unfollowed(_) => {}
        }
        Some(())
    }

    /// As it must be after each update.
    pub fn is_whole(&self) -> bool {
        [Some(ROOT), self.scene].into_iter().flatten().all(|id| self.life_in(id).is_some())
    }

    fn need(&mut self, slot: NodeId, need: Need) {
        let (mut life, mut need) = (self.life_in(slot), need);
        while let Some(known) = life.map(|life| &mut self.lives[life]).filter(|known| known.need < need) {
            (known.need, need, life) = (need, Need::Presence, Some(known.parent as usize));
        }
    }
}

/// Turns entries into changes to a frame that has only the needed nodes.
///
/// Which those are, a first pass over the same entries finds: a node is needed from its coming if a later one below it is.
pub struct PartialTree {
    /// In the order of their entries.
    kinds: std::vec::IntoIter<Arc<Kind>>,
    needs: std::vec::IntoIter<Need>,
    /// By slot, that of the node in it now.
    present: Vec<Option<Need>>,
    /// By slot, whether the state of any node in it is needed.
    has_states: Vec<bool>,
}

impl PartialTree {
    pub fn survey<'a>(
        whole: &Part,
        changes: impl Iterator<Item = &'a Part>,
        need: &dyn Fn(&Sought) -> Need,
    ) -> Option<Self> {
        let (mut skeleton, mut all_kinds, mut kinds) = (Skeleton::default(), Vec::new(), Vec::<Arc<Kind>>::new());
        let mut visit = |skeleton: &mut Skeleton, entry: TreeEntry| {
            skeleton.apply(&entry)?;
            match entry {
                TreeEntry::Kind(id, json) => {
                    let kind = Arc::new(Kind::from(serde_json::from_str::<stored::Kind>(json).ok()?));
                    kinds.splice(id as usize..kinds.len().min(id as usize + 1), [kind.clone()]);
                    all_kinds.push(kind);
                }
                TreeEntry::Node(id, stored::Node { name, kind, groups, role, .. }) => {
                    let asked = need(&Sought { name, kind: &kinds[kind as usize], groups: &groups, role: role.into() });
                    skeleton.need(id, if id == ROOT { asked.max(Need::Presence) } else { asked });
                }
                TreeEntry::Scene(Some(id)) => skeleton.need(id, Need::Presence),
                _ => {}
            }
            Some(())
        };
        each(&whole.unpack()?, |entry| visit(&mut skeleton, entry))?;
        for part in changes {
            let mut last = None;
            each(&part.unpack()?, |(update, entry): (u32, TreeEntry)| {
                let is_sound =
                    last.replace(update).is_none_or(|last| last == update || (last < update && skeleton.is_whole()));
                is_sound.then(|| visit(&mut skeleton, entry))?
            })?;
        }
        let mut has_states = vec![false; skeleton.living.len()];
        skeleton.lives.iter().for_each(|life| has_states[life.slot as usize] |= life.need == Need::State);
        let needs: Vec<Need> = skeleton.lives.iter().map(|life| life.need).collect();
        Some(Self {
            kinds: all_kinds.into_iter(),
            needs: needs.into_iter(),
            present: vec![None; has_states.len()],
            has_states,
        })
    }

    pub fn may_need_state(&self, slot: NodeId) -> bool {
        self.has_states.get(slot as usize) == Some(&true)
    }

    pub fn needs_state_now(&self, slot: NodeId) -> bool {
        self.present.get(slot as usize) == Some(&Some(Need::State))
    }

    /// Entries must come as they did to [`Self::survey`].
    #[inline]
    pub fn change(&mut self, entry: TreeEntry) -> Option<Change> {
        match entry {
            TreeEntry::Kind(id, _) => Some(Change::Kind(id, self.kinds.next()?)),
            TreeEntry::Node(id, node) => {
                let need = *self.present[id as usize].get_or_insert_with(|| self.needs.next().unwrap_or_default());
                (need > Need::Nothing).then(|| Change::Node(id, node.into()))
            }
            TreeEntry::Gone(id) => {
                self.present[id as usize].take().filter(|need| *need > Need::Nothing).map(|_| Change::Gone(id))
            }
            TreeEntry::Unfollowed(id) => Some(Change::Unfollowed(id)),
            TreeEntry::Scene(scene) => Some(Change::Scene(scene)),
        }
    }

    /// Applies the entries of updates before `end`, and leaves the rest in `entries`.
    pub fn advance(&mut self, entries: &mut &[u8], end: u32, mut apply: impl FnMut(Change)) -> Option<()> {
        while !entries.is_empty() && take::<u32>(&mut { *entries })? < end {
            let (_, entry): (u32, TreeEntry) = take(entries)?;
            self.change(entry).map(&mut apply);
        }
        Some(())
    }
}
