//! The order in which nodes deserve room in a reply.

use crate::frame::{Frame, Place};
use crate::node::{Family, Kind, NodeId, Space};
use crate::perspective::{Sight, Sighting, Vantage};
use crate::state::flag;
use rustc_hash::FxHashMap;

/// How many of a kind are listed before any kind gets more.
pub const FEW: u32 = 4;
/// Over a world, all controls together count as this many kinds, so that a panel of options does not hide the game.
const KINDS_OF_CONTROL: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    Plays,
    Scenery,
    Hidden,
}

/// Nodes with one script or, having none, of one class.
pub struct Labels {
    pub names: Vec<String>,
    by_kind: Vec<Traits>,
}

/// What ranking needs of a kind.
#[derive(Clone, Copy)]
struct Traits {
    label: u32,
    family: Family,
    plays: bool,
    is_control: bool,
}

impl Traits {
    fn new(kind: &Kind, label: u32) -> Self {
        // Touch buttons only repeat input actions, and most screens do not show them.
        let takes_part = kind.family.moves_or_senses() || (kind.family == Family::Widget && kind.space == Space::Ui);
        let only_holds_code = kind.family == Family::Other && kind.variables.is_empty();
        let plays = takes_part || (kind.script.is_some() && !only_holds_code);
        Self { label, family: kind.family, plays, is_control: kind.space == Space::Ui }
    }
}

impl Labels {
    pub fn new(frame: &Frame) -> Self {
        let mut indices: FxHashMap<&str, u32> = FxHashMap::default();
        let mut labels: Vec<(&str, &str)> = Vec::new();
        let by_kind = (frame.kinds.iter())
            .map(|kind| {
                let script = kind.script.as_deref().filter(|path| !path.is_empty());
                let identity = script.unwrap_or(&kind.class);
                let label = *indices.entry(identity).or_insert_with(|| {
                    let file = script.and_then(|path| path.rsplit('/').next());
                    labels.push((kind.class_name.as_deref().or(file).unwrap_or(identity), identity));
                    labels.len() as u32 - 1
                });
                Traits::new(kind, label)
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
    is_control: bool,
    /// Lower is nearer; controls go in the order that they entered the tree.
    nearness: u64,
    /// How many of its kind come before it.
    place_in_kind: u32,
}

impl Candidate {
    #[inline]
    pub fn new(frame: &Frame, labels: &Labels, vantage: &mut Vantage, id: NodeId) -> Self {
        let (tag, place) = (frame.tag(id), frame.place(id));
        let Traits { label, family, plays, is_control } = labels.by_kind[tag.kind as usize];
        let sighting = vantage.sight(id, place);
        let hidden = place.is_some_and(|Place { physical, .. }| !physical.has(flag::VISIBLE));
        let is_part_of_a_body = || family == Family::Visual && frame.kind(tag.parent).family != Family::Other;
        let interest = match () {
            _ if hidden && !family.moves_or_senses() => Interest::Hidden,
            _ if plays || (tag.is_grouped && !is_part_of_a_body()) => Interest::Plays,
            _ if vantage.is_camera(id) || vantage.carries_camera(id) => Interest::Plays,
            _ => Interest::Scenery,
        };
        let by_distance = sighting.shares_focus_world || !is_control;
        // A position that has become NaN is news, so it goes first.
        let distance = if sighting.distance.is_nan() { 0 } else { u64::from(sighting.distance.to_bits()) };
        let nearness = if by_distance { distance << 32 } else { 0 } | tag.serial & u64::from(u32::MAX);
        Self { id, label, interest, family, sighting, is_control, nearness, place_in_kind: 0 }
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
    share_places_among_controls(candidates);
    candidates.sort_by_cached_key(|candidate| {
        let Candidate { id, label, interest, family, sighting, place_in_kind, nearness, .. } = *candidate;
        let after_focal = Some(id) != vantage.focal;
        if vantage.focal.is_some() && sighting.shares_focus_world {
            return (after_focal, 0, nearness);
        }
        let precedence = match family {
            _ if vantage.carries_camera(id) => 0,
            // After what it looks at.
            Family::Camera => 2 * Family::Area as u64 + 2,
            _ => 2 * family as u64 + 1,
        };
        let bits = |value: bool| u64::from(value);
        let order = bits(sighting.sight != Sight::In) << 50
            | bits(interest == Interest::Hidden) << 49
            | bits(place_in_kind >= FEW) << 48
            | (interest as u64) << 44
            | u64::from(place_in_kind) << 8
            | precedence << 1
            // The one of its kind is likelier the player than one of several.
            | bits(seen[label as usize * 2 + 1] > 1);
        (after_focal, order + 1, nearness)
    });
}

fn share_places_among_controls(candidates: &mut [Candidate]) {
    let shows = |candidate: &Candidate| candidate.sighting.sight == Sight::In && candidate.interest != Interest::Hidden;
    if !candidates.iter().any(|candidate| shows(candidate) && !candidate.is_control) {
        return;
    }
    let mut controls: Vec<&mut Candidate> =
        candidates.iter_mut().filter(|candidate| candidate.is_control && shows(candidate)).collect();
    controls.sort_by_key(|control| (control.interest, control.place_in_kind));
    for (control, place) in controls.into_iter().zip(0..) {
        control.place_in_kind = control.place_in_kind.max(place / KINDS_OF_CONTROL);
    }
}
