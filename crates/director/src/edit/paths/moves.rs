//! What a change of the tree does to the paths of nodes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::node_path;

#[derive(Default)]
pub struct Moves {
    /// New paths by old ones; `None` for a node that is removed. What is under a node goes with it unless it is listed.
    places: FxHashMap<String, Option<String>>,
    /// The old paths of nodes that got another parent and were kept where they were in the world.
    pub kept_in_place: FxHashSet<String>,
    /// The old paths of nodes that `%Name` no longer reaches.
    pub lost_unique_name: FxHashSet<String>,
}

impl Moves {
    pub fn one(old: &str, new: Option<&str>) -> Moves {
        let mut moves = Moves::default();
        moves.add(old, new.map(str::to_owned));
        moves
    }

    /// Ancestors must be added first.
    pub fn add(&mut self, old: &str, new: Option<String>) {
        if self.follow(old) != new {
            self.places.insert(old.into(), new);
        }
    }

    /// Adds what happens inside the instance at `top`.
    pub fn nest(&mut self, top: &str, inner: &Moves) {
        let new_top = self.follow(top);
        for (old, new) in &inner.places {
            let new = new_top.as_ref().zip(new.as_ref()).map(|(top, new)| node_path::join(top, new));
            self.places.insert(node_path::join(top, old), new);
        }
        self.kept_in_place.extend(inner.kept_in_place.iter().map(|old| node_path::join(top, old)));
        self.lost_unique_name.extend(inner.lost_unique_name.iter().map(|old| node_path::join(top, old)));
    }

    /// The new path of the node at `old`, unless it is removed.
    pub fn follow(&self, old: &str) -> Option<String> {
        match node_path::upwards(old).find_map(|top| self.places.get_key_value(top)) {
            Some((top, new)) => Some(node_path::join(new.as_ref()?, node_path::below(old, top)?)),
            None => Some(old.into()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.lost_unique_name.is_empty()
    }

    /// Whether a path from `top` to a node under it may change.
    pub fn changes_below(&self, top: &str) -> bool {
        self.places.keys().chain(&self.lost_unique_name).any(|old| old != top && node_path::within(old, top))
    }
}
