//! One node whose state is read, with the parts that give it its size.

use super::handle::Handle;
use super::{Index, KindFacts, direct};
use crate::engine::geometry::{Corners, transformed};
use crate::engine::scalars::{is_still, scalar};
use crate::index::bounds::{self, Extent, ShapeSizes};
use crate::index::readouts::Reader;
use glam::Affine3A;
use godot::prelude::*;
use smallvec::SmallVec;
use stage_model::node::{Family, NodeId, Space};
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
    pub id: NodeId,
    pub facts: Rc<KindFacts>,
    pub handle: Handle,
    /// Some of the parts have left.
    pub stale_parts: bool,
    node: Gd<Node>,
    readers: Box<[Reader]>,
    /// As last read. A copy, since a pass over all nodes mostly waits for memory, and these lie in a row.
    state: Option<State>,
    own: Option<Extent>,
    /// Its bounds are those of what is drawn, or if nothing is, of what collides.
    visuals: SmallVec<[Part; 1]>,
    shapes: Vec<Part>,
    /// Costly bounds are kept until then.
    bounds_good_until: Option<Box<Instant>>,
    /// The epoch in which its motion was last read.
    read_at: u64,
}

pub struct Part {
    pub id: NodeId,
    pub serial: u64,
    handle: Handle,
    extent: Extent,
}

/// A tick does not measure what has more parts than this.
const PARTS_MEASURED_IN_A_TICK: usize = 64;

impl Part {
    pub fn new(index: &Index, id: NodeId) -> Option<Self> {
        let (node, facts) = (index.node(id), index.facts(id));
        let extent = facts.extent?(node.clone());
        Some(Self { id, serial: index.frame.tag(id).serial, handle: (facts.handle)(node.clone()), extent })
    }

    /// Its own box, and where that is in the world.
    #[inline]
    fn measure(&self, sizes: &mut ShapeSizes) -> Option<(Corners, Affine3A)> {
        Some((self.extent.measure_with(sizes)?, self.handle.transform()))
    }
}

impl Followed {
    pub fn new(index: &Index, id: NodeId) -> Self {
        let (node, facts) = (index.node(id).clone(), index.facts(id).clone());
        Self {
            id,
            handle: (facts.handle)(node.clone()),
            own: facts.extent.map(|extent| extent(node.clone())),
            readers: facts.readouts.iter().map(|readout| (readout.reader)(node.clone())).collect(),
            node,
            facts,
            state: None,
            visuals: SmallVec::new(),
            shapes: Vec::new(),
            stale_parts: false,
            bounds_good_until: None,
            read_at: 0,
        }
    }

    pub fn add_part(&mut self, part: Part, family: Family) {
        if family != Family::Shape {
            return self.visuals.push(part);
        }
        if self.shapes.is_empty() {
            // Most things have one, and there can be very many things.
            self.shapes.reserve_exact(1);
        }
        self.shapes.push(part);
    }

    pub fn retain_parts(&mut self, mut belongs: impl FnMut(&Part) -> bool) {
        self.visuals.retain(|part| belongs(part));
        self.shapes.retain(belongs);
    }

    pub fn is_quick_to_measure(&self) -> bool {
        self.visuals.len() + self.shapes.len() <= PARTS_MEASURED_IN_A_TICK
            && !self.own.as_ref().is_some_and(Extent::is_costly)
    }

    /// Whether all its collision shapes are nodes, and `is_far` holds for each one's box and transform.
    pub fn has_only_far_shapes(&self, sizes: &mut ShapeSizes, is_far: impl Fn(Corners, Affine3A) -> bool) -> bool {
        let mut shapes = self.shapes.iter().map(|part| part.measure(sizes));
        shapes.all(|shape| shape.is_some_and(|(corners, transform)| is_far(corners, transform)))
            && self.handle.shape_owner_count() == Some(self.shapes.len())
    }

    fn read_bounds(&mut self, physical: &mut Physical, sizes: &mut ShapeSizes) {
        if self.bounds_good_until.as_ref().is_some_and(|until| Instant::now() < **until) {
            return;
        }
        let started = self.own.as_ref().filter(|own| own.is_costly()).map(|_| Instant::now());
        let transform = physical.transform();
        let own = self.own.as_ref().and_then(|own| own.measure_with(sizes));
        let mut measure = |parts: &[Part]| {
            let parts = parts.iter().filter_map(|part| part.measure(sizes));
            bounds::combined(transform, own.map(|own| (own, transform)).into_iter().chain(parts))
        };
        let corners = if self.facts.kind.space == Space::Ui {
            own
        } else {
            measure(&self.visuals).or_else(|| measure(&self.shapes))
        };
        let unbounded = corners.is_some_and(|[_, high]| high.x > 1e20);
        physical.set(flag::UNBOUNDED, unbounded);
        physical.set(flag::UNMEASURED, corners.is_some_and(|[_, high]| high.x > bounds::EVERYWHERE[1].x * 1.5));
        physical.bounds = corners.filter(|_| !unbounded).unwrap_or_default();
        self.bounds_good_until = started.map(|started| Box::new(started + started.elapsed() * 1000));
    }

    /// The values, if any differs from `known`.
    fn read_values(&self, known: &[Scalar], depth: Depth) -> Option<Arc<[Scalar]>> {
        let mut changed: Option<Vec<Scalar>> = None;
        let count = self.facts.readouts.len() + self.facts.variables.len();
        for place in 0..count {
            let value = match self.facts.readouts.get(place) {
                Some(readout)
                    if readout.costly
                        && depth == Depth::Motion
                        && matches!(known.get(place), Some(Scalar::TextHead(_))) =>
                {
                    continue;
                }
                Some(_) => self.readers[place](),
                None => direct::property(&self.node, &self.facts.variables[place - self.readers.len()]),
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
    pub fn read(
        &mut self,
        depth: Depth,
        clip: Option<Corners>,
        epoch: u64,
        sizes: &mut ShapeSizes,
    ) -> Option<Arc<State>> {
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
            self.read_bounds(&mut physical, sizes);
        }
        if let Some([low, high]) = clip {
            let [own_low, own_high] = transformed(physical.bounds, physical.transform());
            physical.set(flag::CLIPPED, own_low.cmpgt(high).any() || own_high.cmplt(low).any());
        }
        let known = self.state.as_ref();
        let read_values =
            moved_on || (depth != Depth::Motion && self.facts.readouts.iter().any(|readout| readout.costly));
        let values = read_values.then(|| self.read_values(known.map_or(&[], |state| &state.values), depth)).flatten();
        if values.is_none() && known.is_some_and(|state| state.physical == physical) {
            return None;
        }
        let values = values.or_else(|| known.map(|state| state.values.clone())).unwrap_or_default();
        Some(Arc::new(self.state.insert(State { physical, values }).clone()))
    }
}
