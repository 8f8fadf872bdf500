//! Reading the state of followed nodes into the frame.

use super::handle::Handle;
use super::{Index, KindFacts};
use crate::bounds::{self, EVERYWHERE, Extent};
use crate::geometry::{Corners, from_2d, transformed};
use crate::values::{is_still, scalar};
use glam::Vec3;
use godot::classes::Control;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use stage_model::frame::Frame;
use stage_model::node::{Family, NodeId, Space};
use stage_model::perspective::Spot;
use stage_model::state::{Physical, Scalar, State, flag};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Transform, velocity, flags and values.
    Motion,
    /// Also bounds.
    Bounds,
    /// Also collision layers.
    Whole,
}

pub struct Followed {
    id: NodeId,
    node: Gd<Node>,
    handle: Handle,
    facts: Rc<KindFacts>,
    state: Option<Arc<State>>,
    own: Option<Extent>,
    /// Its bounds are those of what is drawn, or if nothing is, of what collides.
    visuals: Vec<Part>,
    shapes: Vec<Part>,
    /// Some of the parts have left.
    stale_parts: bool,
    /// Costly bounds are kept until then.
    bounds_good_until: Option<Instant>,
    /// The tick in which it last changed.
    changed_at: u64,
    /// The epoch in which its motion was last read.
    read_at: u64,
}

struct Part {
    id: NodeId,
    serial: u64,
    handle: Handle,
    extent: Extent,
}

/// Of the nodes that have been still, each tick reads this many in turn.
const STILL_PER_TICK: usize = 2000;
const STILL_AFTER_TICKS: u64 = 60;
/// Bounds and layers change rarely, so each tick reads them for only so many nodes, and none with very many parts.
const MEASURED_PER_TICK: usize = 4;
const PARTS_MEASURED_IN_A_TICK: usize = 64;

/// By control, the box that it and its ancestors clip their children to.
type Clips = FxHashMap<NodeId, Corners>;

impl Followed {
    fn new(index: &Index, id: NodeId) -> Self {
        let (node, facts) = (index.node(id).clone(), index.facts(id).clone());
        let (handle, own) = ((facts.handle)(node.clone()), facts.extent.map(|extent| extent(node.clone())));
        Self {
            id,
            node,
            handle,
            facts,
            state: None,
            own,
            visuals: Vec::new(),
            shapes: Vec::new(),
            stale_parts: false,
            bounds_good_until: None,
            changed_at: 0,
            read_at: 0,
        }
    }

    fn read_bounds(&mut self, physical: &mut Physical) {
        if self.bounds_good_until.is_some_and(|until| Instant::now() < until) {
            return;
        }
        let started = self.own.as_ref().filter(|own| own.is_costly()).map(|_| Instant::now());
        let transform = physical.transform();
        let own = self.own.as_ref().and_then(Extent::measure);
        let measure = |parts: &[Part]| {
            let parts = parts.iter().filter_map(|part| Some((part.extent.measure()?, part.handle.transform())));
            bounds::combined(transform, own.map(|own| (own, transform)).into_iter().chain(parts))
        };
        let corners = if self.facts.kind.space == Space::Ui {
            own
        } else {
            measure(&self.visuals).or_else(|| measure(&self.shapes))
        };
        let unbounded = corners.is_some_and(|[_, high]| high.x > 1e20);
        physical.set(flag::UNBOUNDED, unbounded);
        physical.bounds = corners.filter(|_| !unbounded).unwrap_or_default();
        self.bounds_good_until = started.map(|started| started + started.elapsed() * 1000);
    }

    /// The values, if any differs from `known`.
    fn read_values(&self, known: &[Scalar], depth: Depth) -> Option<Arc<[Scalar]>> {
        let mut changed: Option<Vec<Scalar>> = None;
        let count = self.facts.readouts.len() + self.facts.variables.len();
        for place in 0..count {
            let value = match self.facts.readouts.get(place) {
                Some(readout) if readout.costly && depth == Depth::Motion => continue,
                Some(readout) => (readout.read)(self.node.clone()),
                None => self.node.get(&self.facts.variables[place - self.facts.readouts.len()]),
            };
            if !known.get(place).is_some_and(|known| is_still(known, &value)) {
                let value = scalar(&value);
                changed.get_or_insert_with(|| {
                    if known.is_empty() { vec![Scalar::Absent; count] } else { known.to_vec() }
                })[place] = value;
            }
        }
        changed.map(Arc::from)
    }

    /// The new state, if it differs from the last one read.
    fn read(&mut self, depth: Depth, clip: Option<Corners>, epoch: u64) -> Option<Arc<State>> {
        let mut physical = self.state.as_ref().map(|state| state.physical).unwrap_or_default();
        let depth = if self.state.is_none() { Depth::Whole } else { depth };
        let moved_on = std::mem::replace(&mut self.read_at, epoch) != epoch || self.state.is_none();
        if moved_on {
            self.handle.read_motion(&mut physical);
        }
        if depth == Depth::Whole {
            self.handle.read_layers(&mut physical);
        }
        if depth != Depth::Motion || self.facts.kind.space == Space::Ui {
            self.read_bounds(&mut physical);
        }
        if let Some([low, high]) = clip {
            let [own_low, own_high] = transformed(physical.bounds, physical.transform());
            physical.set(flag::CLIPPED, own_low.cmpgt(high).any() || own_high.cmplt(low).any());
        }
        let known = self.state.as_deref();
        let read_values = moved_on || (depth != Depth::Motion && !self.facts.readouts.is_empty());
        let values = read_values.then(|| self.read_values(known.map_or(&[], |state| &state.values), depth)).flatten();
        if values.is_none() && known.is_some_and(|state| state.physical == physical) {
            return None;
        }
        let values = values.or_else(|| known.map(|state| state.values.clone())).unwrap_or_default();
        self.state = Some(Arc::new(State { physical, values }));
        self.state.clone()
    }
}

impl Index {
    pub(super) fn follow(&mut self, id: NodeId) {
        if self.slot(id).followed.is_none() {
            self.slot_mut(id).followed = Some(self.followed.len() as u32);
            self.followed.push(Followed::new(self, id));
            self.measured_at = None;
        }
    }

    /// Whether it was followed.
    pub(super) fn unfollow(&mut self, id: NodeId) -> bool {
        let Some(place) = self.slot_mut(id).followed.take() else { return false };
        self.followed.swap_remove(place as usize);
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
        let (node, facts) = (self.node(id).clone(), self.facts(id).clone());
        let (Some(owner), Some(extent)) = (owner, facts.extent) else { return };
        let part =
            Part { id, serial: self.frame.node(id).serial, handle: (facts.handle)(node.clone()), extent: extent(node) };
        if let Some(followed) = self.followed_mut(owner) {
            let parts = if facts.kind.family == Family::Shape { &mut followed.shapes } else { &mut followed.visuals };
            if parts.is_empty() {
                // Most things have one, and there can be very many things.
                parts.reserve_exact(1);
            }
            parts.push(part);
            self.slot_mut(id).part_of = Some(owner);
        }
    }

    pub(super) fn leave_owner(&mut self, id: NodeId) {
        if let Some(owner) = self.slot_mut(id).part_of.take().and_then(|owner| self.followed_mut(owner)) {
            owner.stale_parts = true;
        }
    }

    fn sample(&mut self, place: usize, depth: Depth, clips: &mut Clips) {
        let followed = &mut self.followed[place];
        let id = followed.id;
        if std::mem::take(&mut followed.stale_parts) {
            let mut seen = FxHashSet::default();
            let mut belongs = |part: &Part| {
                let owned = self.slots[part.id as usize].as_ref().is_some_and(|slot| slot.part_of == Some(id));
                owned && self.frame.holds(part.id, part.serial) && seen.insert(part.id)
            };
            followed.visuals.retain(&mut belongs);
            followed.shapes.retain(&mut belongs);
        }
        let clip =
            (depth != Depth::Motion && followed.facts.kind.space == Space::Ui).then(|| self.clip_above(id, clips));
        let Some(state) = self.followed[place].read(depth, clip, self.epoch) else { return };
        self.followed[place].changed_at = self.frame.tick;
        self.frame.states.set(id, Some(state.clone()));
        self.journal.states.push((id, state));
    }

    /// Reads what a tick's recording holds, and gives how many ticks old a still node's state may be.
    pub fn sample_tick(&mut self) -> u32 {
        self.read_views();
        self.verify_group_sizes();
        let (tick, count, mut clips) = (self.frame.tick, self.followed.len(), Clips::default());
        let turns = count.div_ceil(STILL_PER_TICK);
        for place in 0..count {
            let followed = &self.followed[place];
            if turns <= 1
                || followed.state.is_none()
                || tick - followed.changed_at < STILL_AFTER_TICKS
                || place / STILL_PER_TICK == tick as usize % turns
            {
                self.sample(place, Depth::Motion, &mut clips);
            }
        }
        for _ in 0..MEASURED_PER_TICK.min(count) {
            self.next_to_measure = (self.next_to_measure + 1) % count;
            let followed = &self.followed[self.next_to_measure];
            if followed.visuals.len() + followed.shapes.len() <= PARTS_MEASURED_IN_A_TICK
                && !followed.own.as_ref().is_some_and(Extent::is_costly)
            {
                self.sample(self.next_to_measure, Depth::Whole, &mut clips);
            }
        }
        turns.saturating_sub(1) as u32
    }

    /// Makes one followed node's state current.
    pub fn sample_now(&mut self, id: NodeId) {
        if let Some(place) = self.slot(id).followed {
            let depth = if self.facts(id).readouts.is_empty() { Depth::Motion } else { Depth::Whole };
            self.sample(place as usize, depth, &mut Clips::default());
        }
    }

    /// Follows a node that is not tracked, and what gives it its position, for as long as they live.
    pub fn pin(&mut self, id: NodeId) {
        for id in [Some(id), self.frame.anchor(id)].into_iter().flatten() {
            self.slot_mut(id).pinned = true;
            self.follow(id);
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

    fn clip_above(&self, id: NodeId, clips: &mut Clips) -> Corners {
        let controls = self.frame.lineage(id).skip(1).take_while(|&above| self.frame.kind(above).space == Space::Ui);
        let unknown: Vec<NodeId> = controls.take_while(|above| !clips.contains_key(above)).collect();
        let above = self.frame.node(unknown.last().copied().unwrap_or(id)).parent;
        let mut clip = clips.get(&above).copied().unwrap_or(EVERYWHERE);
        for &above in unknown.iter().rev() {
            let control = self.node(above).clone().cast::<Control>();
            if control.is_clipping_contents() {
                let [low, high] = transformed(
                    [Vec3::ZERO, crate::geometry::flat(control.get_size())],
                    from_2d(control.get_global_transform()),
                );
                clip = [clip[0].max(low), clip[1].min(high)];
            }
            clips.insert(above, clip);
        }
        clip
    }

    /// The game as it is now, with the states of `untracked` nodes too.
    pub fn capture(&mut self, untracked: &[NodeId]) -> Frame {
        if self.measured_at != Some(self.epoch) {
            self.measure_all(Depth::Bounds);
        }
        self.frame_with(untracked, Clips::default())
    }

    /// Reads all that [`Self::capture`] does, and collision layers too, which few calls need.
    pub fn read_layers(&mut self) {
        self.measure_all(Depth::Whole);
    }

    fn measure_all(&mut self, depth: Depth) {
        let mut clips = Clips::default();
        self.read_views();
        (0..self.followed.len()).for_each(|place| self.sample(place, depth, &mut clips));
        self.measured_at = Some(self.epoch);
    }

    /// A frame in which only these nodes' places are sure to be current.
    pub fn capture_only(&mut self, ids: &[NodeId]) -> Frame {
        let mut clips = Clips::default();
        for &id in ids {
            let place = self.frame.anchor(id).and_then(|anchor| self.slot(anchor).followed);
            if let Some(place) = place.filter(|_| self.measured_at != Some(self.epoch)) {
                self.sample(place as usize, Depth::Bounds, &mut clips);
            }
        }
        self.frame_with(ids, clips)
    }

    /// Where a node with a position is now, without reading anything else.
    pub fn position(&self, id: NodeId) -> Vec3 {
        let slot = self.slot(id);
        let transform = match slot.followed {
            Some(place) => self.followed[place as usize].handle.transform(),
            None => (self.facts(id).handle)(slot.node.clone()).transform(),
        };
        transform.translation.into()
    }

    fn frame_with(&self, untracked: &[NodeId], mut clips: Clips) -> Frame {
        let mut frame = self.frame.clone();
        for anchor in untracked.iter().filter_map(|&id| self.frame.anchor(id)) {
            if frame.states.get(anchor).is_none() {
                let clip = (self.frame.kind(anchor).space == Space::Ui).then(|| self.clip_above(anchor, &mut clips));
                frame.states.set(anchor, Followed::new(self, anchor).read(Depth::Whole, clip, self.epoch));
            }
        }
        frame
    }
}
