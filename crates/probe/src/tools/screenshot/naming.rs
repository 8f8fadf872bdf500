//! Which nodes deserve a label, and what it says.

use stage_model::Result;
use stage_model::children::Children;
use stage_model::frame::Frame;
use stage_model::node::{Family, NodeId, Role, Space};
use stage_model::perspective::{Scope, Vantage};
use stage_model::rank::{Candidate, FEW, Labels, rank};
use stage_model::state::Physical;
use stage_wire::shot::{Ink, Name};

/// More than any picture has room for.
pub const MOST_LABELS: usize = 120;

pub fn ink(frame: &Frame, id: NodeId) -> Ink {
    let kind = frame.kind(id);
    match kind.family {
        Family::Character => Ink::Character,
        Family::RigidBody => Ink::Rigid,
        Family::Area => Ink::Area,
        Family::StaticBody | Family::Map => Ink::Solid,
        Family::Camera => Ink::Camera,
        Family::Widget => Ink::Control,
        _ if kind.space == Space::Ui => Ink::Control,
        _ => Ink::Visual,
    }
}

pub fn moves_or_senses(frame: &Frame, id: NodeId) -> bool {
    frame.kind(id).family.moves_or_senses()
}

/// A body's label speaks for its hit boxes, weapons and sprites.
pub fn stands_alone(frame: &Frame, id: NodeId) -> bool {
    let family = frame.kind(id).family;
    let belongs = || frame.lineage(id).skip(1).take(8).any(|above| moves_or_senses(frame, above));
    family.has_velocity() || family == Family::Widget || !belongs()
}

/// In a snapshot's order, with `focal` first.
pub fn by_importance(frame: &Frame, ids: impl Iterator<Item = NodeId>, focal: Option<NodeId>) -> Result<Vec<NodeId>> {
    let everywhere = Scope { radius: Some(f32::INFINITY), include_offscreen: Some(true), ..Scope::default() };
    let (labels, mut vantage) = (Labels::new(frame), Vantage::new(frame, &everywhere)?);
    vantage.focal = focal;
    let mut candidates: Vec<_> = ids.map(|id| Candidate::new(frame, &labels, &mut vantage, id)).collect();
    rank(&mut candidates, &labels, &vantage);
    Ok(candidates.into_iter().map(|candidate| candidate.id).collect())
}

/// Without a script, a group or anything to collide with.
pub fn is_scenery(frame: &Frame, id: NodeId) -> bool {
    frame.kind(id).family == Family::Visual && frame.kind(id).script.is_none() && frame.node(id).groups.is_empty()
}

pub fn names(frame: &Frame, ids: &[NodeId]) -> Vec<Name> {
    let mut seen = vec![0; frame.kinds.len()];
    let name = |(key, &id): (String, &NodeId)| {
        let (node, kind) = (frame.node(id), frame.kind(id));
        seen[node.kind as usize] += 1;
        let takes_input = kind.family == Family::Widget && !kind.is_a("Label");
        let minor = id != ids[0] && (is_scenery(frame, id) || (seen[node.kind as usize] > FEW && !takes_input));
        Name { key, serial: node.serial, minor }
    };
    frame.keys(ids).into_iter().zip(ids).map(name).collect()
}

pub fn has_size(frame: &Frame, id: NodeId) -> bool {
    let sized = |physical: &Physical| physical.bounds[0] != physical.bounds[1];
    frame.states.get(id).is_some_and(|state| sized(&state.physical))
}

/// The node, and what lies below it and gives it a size.
pub fn parts(frame: &Frame, top: NodeId) -> Vec<NodeId> {
    let (children, mut ids) = (Children::new(frame), vec![top]);
    // A thing's bounds take in its own sprites and meshes; a control's rectangle is all of it.
    let is_thing = |id: NodeId| {
        moves_or_senses(frame, id)
            || (ink(frame, id) == Ink::Control && (id == top || frame.kind(id).family == Family::Widget))
    };
    let mut next = 0;
    while let Some(&id) = ids.get(next) {
        if !is_thing(id) {
            ids.extend(children.of(id));
        }
        next += 1;
    }
    let is_tracked = |id: NodeId| frame.node(id).role == Role::Tracked;
    let counts = |id: NodeId| match frame.kind(id).family {
        Family::Light | Family::Camera => false,
        Family::Visual => is_tracked(id) || !is_tracked(frame.node(id).parent),
        _ => is_tracked(id) || frame.kind(id).space == Space::Ui,
    };
    ids.retain(|&id| id == top || counts(id));
    ids
}
