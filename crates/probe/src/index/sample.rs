//! Reading the state of followed nodes into the frame.

use super::followed::{Depth, Followed, Part};
use super::{Index, direct};
use crate::engine::geometry::{Corners, flat, from_2d, transformed};
use crate::index::bounds::{EVERYWHERE, ShapeSizes};
use glam::{Affine3A, Vec3};
use godot::classes::Control;
use rustc_hash::{FxHashMap, FxHashSet};
use stage_model::event::NEVER_STILL;
use stage_model::frame::{Change, Frame};
use stage_model::node::{NodeId, Space};
use stage_model::perspective::Spot;
use stage_model::recording::STILL_AFTER_TICKS;

/// Of the nodes that have been still, each tick reads this many in turn.
const STILL_PER_TICK: usize = 2000;
/// Bounds and layers change rarely, so each tick reads them for only so many nodes.
const MEASURED_PER_TICK: usize = 4;

/// What the nodes that are read together have in common.
#[derive(Default)]
struct Pass {
    /// By control, the box that it and its ancestors clip their children to.
    clips: FxHashMap<NodeId, Corners>,
    sizes: ShapeSizes,
}

impl Index {
    pub(super) fn follow(&mut self, id: NodeId) {
        if self.slot(id).followed.is_none() {
            self.slot_mut(id).followed = Some(self.followed.len() as u32);
            self.followed.push(Followed::new(self, id));
            self.still_from.push(u64::MAX);
            self.measured_at = None;
        }
    }

    /// Whether it was followed.
    pub(super) fn unfollow(&mut self, id: NodeId) -> bool {
        let Some(place) = self.slot_mut(id).followed.take() else { return false };
        self.followed.swap_remove(place as usize);
        self.still_from.swap_remove(place as usize);
        if let Some(moved) = self.followed.get(place as usize).map(|moved| moved.id) {
            self.slot_mut(moved).followed = Some(place);
        }
        true
    }

    fn followed_mut(&mut self, id: NodeId) -> Option<&mut Followed> {
        let place = self.slots[id as usize].as_ref()?.followed?;
        Some(&mut self.followed[place as usize])
    }

    pub(super) fn join_owner(&mut self, id: NodeId, owner: Option<NodeId>) {
        if self.slot(id).part_of == owner {
            return;
        }
        self.leave_owner(id);
        let Some((owner, part)) = owner.and_then(|owner| Some((owner, Part::new(self, id)?))) else { return };
        let family = self.frame.kind(id).family;
        if let Some(followed) = self.followed_mut(owner) {
            followed.add_part(part, family);
            self.slot_mut(id).part_of = Some(owner);
        }
    }

    pub(super) fn leave_owner(&mut self, id: NodeId) {
        if let Some(owner) = self.slot_mut(id).part_of.take().and_then(|owner| self.followed_mut(owner)) {
            owner.stale_parts = true;
        }
    }

    fn sample(&mut self, place: usize, depth: Depth, pass: &mut Pass) {
        let followed = &mut self.followed[place];
        let id = followed.id;
        if followed.stale_parts {
            let mut seen = FxHashSet::default();
            followed.stale_parts = false;
            followed.retain_parts(|part| {
                let owned = self.slots[part.id as usize].as_ref().is_some_and(|slot| slot.part_of == Some(id));
                owned && self.frame.holds(part.id, part.serial) && seen.insert(part.id)
            });
        }
        let clip =
            (depth != Depth::Motion && followed.facts.kind.space == Space::Ui).then(|| self.clip_above(id, pass));
        let Some(state) = self.followed[place].read(depth, clip, self.epoch, &mut pass.sizes) else { return };
        self.still_from[place] = if self.slot(id).pinned { u64::MAX } else { self.frame.tick + STILL_AFTER_TICKS };
        self.frame.states.set(id, Some(state.clone()));
        self.journal.states.push((id, state));
    }

    fn sample_all(&mut self, places: impl IntoIterator<Item = usize>, depth: Depth) {
        let mut pass = Pass::default();
        places.into_iter().for_each(|place| self.sample(place, depth, &mut pass));
    }

    /// Reads what a tick's recording holds, and gives how many ticks old a still node's state may be.
    pub fn sample_tick(&mut self) -> u32 {
        self.read_views();
        let (tick, count) = (self.frame.tick, self.followed.len());
        let turns = count.div_ceil(STILL_PER_TICK).max(1);
        let in_turn = tick as usize % turns * STILL_PER_TICK..(tick as usize % turns + 1) * STILL_PER_TICK;
        let due: Vec<usize> =
            (0..count).filter(|place| in_turn.contains(place) || tick < self.still_from[*place]).collect();
        self.sample_all(due, Depth::Motion);
        let measured = (0..MEASURED_PER_TICK.min(count)).map(|turn| (tick as usize * MEASURED_PER_TICK + turn) % count);
        let measured: Vec<usize> = measured.filter(|&place| self.followed[place].is_quick_to_measure()).collect();
        self.sample_all(measured, Depth::Whole);
        turns as u32 - 1
    }

    /// Makes one followed node's state current.
    pub fn sample_now(&mut self, id: NodeId) {
        if let Some(place) = self.slot(id).followed {
            let depth = if self.facts(id).readouts.is_empty() { Depth::Motion } else { Depth::Whole };
            self.sample(place as usize, depth, &mut Pass::default());
        }
    }

    /// Reads a node, and what gives it its position, on every tick for as long as they live.
    pub fn pin(&mut self, id: NodeId) {
        for id in [Some(id), self.frame.anchor(id)].into_iter().flatten() {
            if !std::mem::replace(&mut self.slot_mut(id).pinned, true) {
                self.change(Change::Watched { id, property: NEVER_STILL.into(), value: Some("true".into()) });
            }
            self.follow(id);
            if let Some(place) = self.slot(id).followed {
                self.still_from[place as usize] = u64::MAX;
            }
            self.sample_now(id);
        }
    }

    /// Where any node is now.
    pub fn spot(&mut self, id: NodeId) -> Option<Spot> {
        self.read_views();
        let anchor = self.frame.anchor(id)?;
        let position = self.position(anchor);
        Some(Spot {
            world: self.frame.view(self.frame.node(anchor).surface)?.world(self.frame.kind(anchor).space),
            position,
        })
    }

    fn clip_above(&self, id: NodeId, Pass { clips, .. }: &mut Pass) -> Corners {
        let controls = self.frame.lineage(id).skip(1).take_while(|&above| self.frame.kind(above).space == Space::Ui);
        let unknown: Vec<NodeId> = controls.take_while(|above| !clips.contains_key(above)).collect();
        let above = self.frame.tag(unknown.last().copied().unwrap_or(id)).parent;
        let mut clip = clips.get(&above).copied().unwrap_or(EVERYWHERE);
        for &above in unknown.iter().rev() {
            if let Some(control) = self.cast::<Control>(above).filter(|control| direct::clips(control)) {
                let corners = [Vec3::ZERO, flat(direct::size(control))];
                let [low, high] = transformed(corners, from_2d(direct::transform_2d(control)));
                clip = [clip[0].max(low), clip[1].min(high)];
            }
            clips.insert(above, clip);
        }
        clip
    }

    /// Whether all that a captured body collides with is known, and `is_far` holds for each box with its transform.
    pub fn has_only_far_shapes(
        &self,
        id: NodeId,
        sizes: &mut ShapeSizes,
        is_far: impl Fn(Corners, Affine3A) -> bool,
    ) -> bool {
        self.slot(id).followed.is_some_and(|place| self.followed[place as usize].has_only_far_shapes(sizes, is_far))
    }

    /// The game as it is now, with the states of `untracked` nodes too.
    pub fn capture(&mut self, untracked: &[NodeId]) -> Frame {
        if self.measured_at != Some(self.epoch) {
            self.measure_all(Depth::Bounds);
        }
        self.frame_with(untracked)
    }

    /// Reads all that [`Self::capture`] does, and collision layers too, which few calls need.
    pub fn read_layers(&mut self) {
        self.measure_all(Depth::Whole);
    }

    fn measure_all(&mut self, depth: Depth) {
        self.read_views();
        self.sample_all(0..self.followed.len(), depth);
        self.measured_at = Some(self.epoch);
    }

    /// A frame in which only these nodes' places are sure to be current.
    pub fn capture_only(&mut self, ids: &[NodeId]) -> Frame {
        if self.measured_at != Some(self.epoch) {
            let places = ids.iter().filter_map(|&id| Some(self.slot(self.frame.anchor(id)?).followed? as usize));
            self.sample_all(places.collect::<Vec<_>>(), Depth::Bounds);
        }
        self.frame_with(ids)
    }

    /// Where a node is now, without reading anything else; the identity if it is nowhere.
    pub fn transform(&self, id: NodeId) -> Affine3A {
        let slot = self.slot(id);
        match slot.followed {
            Some(place) => self.followed[place as usize].handle.transform(),
            None => (self.facts(id).handle)(slot.node.clone()).transform(),
        }
    }

    pub fn position(&self, id: NodeId) -> Vec3 {
        self.transform(id).translation.into()
    }

    fn frame_with(&self, untracked: &[NodeId]) -> Frame {
        let (mut frame, mut pass) = (self.frame.clone(), Pass::default());
        for anchor in untracked.iter().filter_map(|&id| self.frame.anchor(id)) {
            if frame.states.get(anchor).is_none() {
                let clip = (self.frame.kind(anchor).space == Space::Ui).then(|| self.clip_above(anchor, &mut pass));
                frame
                    .states
                    .set(anchor, Followed::new(self, anchor).read(Depth::Whole, clip, self.epoch, &mut pass.sizes));
            }
        }
        frame
    }
}
