//! The order in which nodes deserve room in a reply.

use crate::frame::{Frame, Place};
use crate::node::{Family, NodeId, Space};
use crate::perspective::{Sight, Sighting, Vantage};
use crate::state::flag;
use rustc_hash::FxHashMap;

/// How many of a kind are listed before any kind gets more.
pub const FEW: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    Plays,
    Scenery,
    Hidden,
}

/// Nodes with one script or, having none, of one class.
pub struct Labels {
    pub names: Vec<String>,
    by_kind: Vec<u32>,
}

impl Labels {
    pub fn new(frame: &Frame) -> Self {
        let mut indices: FxHashMap<&str, u32> = FxHashMap::default();
        let mut labels: Vec<(&str, &str)> = Vec::new();
        let by_kind = (frame.kinds.iter())
            .map(|kind| {
                let script = kind.script.as_deref().filter(|path| !path.is_empty());
                let identity = script.unwrap_or(&kind.class);
                *indices.entry(identity).or_insert_with(|| {
                    let file = script.and_then(|path| path.rsplit('/').next());
                    labels.push((kind.class_name.as_deref().or(file).unwrap_or(identity), identity));
                    labels.len() as u32 - 1
                })
            })
            .collect();
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        labels.iter().for_each(|(short, _)| *uses.entry(short).or_default() += 1);
        let names = labels.iter().map(|(short, identity)| if uses[short] == 1 { short } else { identity }.to_string());
        Self { names: names.collect(), by_kind }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub id: NodeId,
    pub label: u32,
    pub interest: Interest,
    pub family: Family,
    pub sighting: Sighting,
    /// Lower is nearer; controls go in the order that they entered the tree.
    nearness: u64,
    /// How many of its kind are nearer.
    place_in_kind: u32,
}

impl Candidate {
    pub fn new(frame: &Frame, labels: &Labels, vantage: &mut Vantage, id: NodeId) -> Self {
        let (node, kind, place) = (frame.node(id), frame.kind(id), frame.place(id));
        let sighting = vantage.sight(id, place);
        let hidden = place.is_some_and(|Place { physical, .. }| !physical.has(flag::VISIBLE));
        let plays = match kind.family {
            Family::Character | Family::RigidBody | Family::Area | Family::Widget => true,
            Family::Camera if vantage.is_camera(id) => true,
            _ => kind.script.is_some() || !node.groups.is_empty(),
        };
        let is_body = matches!(kind.family, Family::Character | Family::RigidBody | Family::Area);
        let interest = match (plays, hidden && !is_body) {
            (_, true) => Interest::Hidden,
            (true, _) => Interest::Plays,
            (false, _) => Interest::Scenery,
        };
        let by_distance = sighting.shares_focus_world || kind.space != Space::Ui;
        // A position that has become NaN is news, so it goes first.
        let distance = if sighting.distance.is_nan() { 0 } else { u64::from(sighting.distance.to_bits()) };
        let nearness = if by_distance { distance << 32 } else { 0 } | node.serial & u64::from(u32::MAX);
        Self {
            id,
            label: labels.by_kind[node.kind as usize],
            interest,
            family: kind.family,
            sighting,
            nearness,
            place_in_kind: 0,
        }
    }
}

pub fn rank(candidates: &mut [Candidate], labels: &Labels, vantage: &Vantage) {
    candidates.sort_unstable_by_key(|candidate| (candidate.interest == Interest::Hidden, candidate.nearness));
    let mut seen = vec![0; labels.names.len() * 2];
    for candidate in candidates.iter_mut() {
        let count = &mut seen[candidate.label as usize * 2 + usize::from(candidate.sighting.sight == Sight::In)];
        candidate.place_in_kind = *count;
        *count += 1;
    }
    candidates.sort_by_cached_key(|candidate| {
        let Candidate { id, interest, family, sighting, place_in_kind, nearness, .. } = *candidate;
        let after_focal = Some(id) != vantage.focal;
        if vantage.focal.is_some() && sighting.shares_focus_world {
            return (after_focal, 0, nearness);
        }
        let bits = |value: bool| u64::from(value);
        let order = bits(sighting.sight != Sight::In) << 50
            | bits(interest == Interest::Hidden) << 49
            | bits(place_in_kind >= FEW) << 48
            | (interest as u64) << 44
            | u64::from(place_in_kind) << 8
            | family as u64;
        (after_focal, order + 1, nearness)
    });
}
