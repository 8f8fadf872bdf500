//! `nearest`, `radius` and `area`.

use super::end::{Ends, world_of};
use crate::engine::geometry::{Corners, transformed};
use crate::index::Index;
use crate::physics::overlaps;
use crate::runtime::Game;
use glam::Vec3;
use stage_model::draft::Draft;
use stage_model::entry::{Detail, entry};
use stage_model::estimate::cheapest;
use stage_model::frame::Frame;
use stage_model::node::{Family, NodeId, Role};
use stage_model::state::{Physical, flag};
use stage_model::{Result, fail, fields, refuse};
use stage_wire::tools::examining::{QueryType, SpatialQuery};

const DEFAULT_K: usize = 5;
const NAMED_UNKNOWN: usize = 3;

enum Region {
    Everywhere,
    Sphere(f32),
    Box(Corners),
    /// As the physics engine has them.
    Overlaps(rustc_hash::FxHashSet<NodeId>),
}

pub struct Surroundings {
    frame: Frame,
    ends: Ends,
    region: Region,
    /// `None` is all things.
    candidates: Option<Vec<NodeId>>,
    note: Option<(String, serde_json::Value)>,
}

pub fn gather(game: &mut Game, query: &SpatialQuery) -> Result<Surroundings> {
    let (note, index) = (game.overlaps_note(), &mut game.index);
    query.filter.check(&game.shared.vocabulary())?;
    let ends = Ends::new(index, query)?;
    let frame = index.frame();
    let region = match (query.radius, ends.to, ends.from.node) {
        (Some(radius), ..) => Region::Sphere(radius),
        _ if query.query_type == QueryType::Nearest => Region::Everywhere,
        (_, Some(to), _) => Region::Box([to.position.min(ends.from.position), to.position.max(ends.from.position)]),
        (_, _, Some(id)) if frame.kind(id).family == Family::Area => match overlaps(index, id) {
            Some(ids) => Region::Overlaps(ids.into_iter().collect()),
            None => {
                fail!("{} is not monitoring, so it overlaps nothing. Give `radius`, or `to` for a box.", frame.path(id))
            }
        },
        (_, _, id) => {
            let frame = index.capture_only(id.as_slice());
            match id.and_then(|id| frame.place(id)).filter(|place| place.physical.bounds != [Vec3::ZERO; 2]) {
                Some(place) => Region::Box(world_box(place.physical)),
                None => {
                    refuse!("\"area\" needs `to` (the box's other corner), `radius`, or a `from` node that has a size.")
                }
            }
        }
    };
    // Bounds cost several times as much as a position, so `nearest` chooses without them.
    let candidates = match &region {
        Region::Everywhere => Some(nearest(index, query, &ends)),
        Region::Overlaps(ids) => Some(wanted(index.frame(), query, &ends, |id| ids.contains(&id))),
        Region::Sphere(_) | Region::Box(_) if !query.filter.is_empty() => {
            Some(wanted(index.frame(), query, &ends, |_| true))
        }
        Region::Sphere(_) | Region::Box(_) => None,
    };
    let frame = match &candidates {
        Some(ids) => index.capture_only(ids),
        None => index.capture(&[]),
    };
    let note = note.filter(|_| matches!(region, Region::Overlaps(_)));
    Ok(Surroundings { frame, ends, region, candidates, note })
}

/// The nodes in the world of `from` that the query could list, and that pass the test.
fn wanted(frame: &Frame, query: &SpatialQuery, ends: &Ends, mut test: impl FnMut(NodeId) -> bool) -> Vec<NodeId> {
    let (matches, takes_parts, mut ids) = (query.filter.matcher(frame), !query.filter.is_empty(), Vec::new());
    frame.tags.iter().filter(|(_, tag)| takes_parts || tag.role == Role::Tracked).for_each(|(id, _)| {
        let in_world = || frame.anchor(id).is_some_and(|anchor| world_of(frame, anchor) == Some(ends.world));
        if Some(id) != ends.from.node && matches(id) && in_world() && test(id) {
            ids.push(id);
        }
    });
    ids
}

fn nearest(index: &Index, query: &SpatialQuery, ends: &Ends) -> Vec<NodeId> {
    let (frame, k) = (index.frame(), query.k.unwrap_or(DEFAULT_K));
    let distance = |id| Some(index.position(frame.anchor(id)?).distance(ends.from.position));
    let ids = wanted(frame, query, ends, |_| true).into_iter();
    let mut ranked: Vec<_> = ids.filter_map(|id| Some(rank(frame, id, distance(id)?))).collect();
    if k < ranked.len() {
        ranked.select_nth_unstable(k);
    }
    ranked.into_iter().take(k).map(|(.., id)| id).collect()
}

/// Nearer first, then older; NaN last.
fn rank(frame: &Frame, id: NodeId, distance: f32) -> (u32, u64, NodeId) {
    (distance.to_bits(), frame.tag(id).serial, id)
}

fn world_box(physical: &Physical) -> Corners {
    transformed(physical.bounds, physical.transform())
}

impl Region {
    /// Big things count by their bounds. What has none, such as the sun, counts by its origin unless it collides.
    fn holds(&self, physical: &Physical, centre: Vec3) -> bool {
        let mut physical = *physical;
        physical.set(
            flag::UNBOUNDED,
            physical.has(flag::UNBOUNDED) && physical.has(flag::COLLIDES) && !physical.has(flag::UNMEASURED),
        );
        match self {
            Region::Everywhere => physical.position.is_finite(),
            Region::Sphere(radius) => !physical.is_beyond(centre, *radius) && physical.reach_from(centre) <= *radius,
            Region::Overlaps(_) => true,
            Region::Box([low, high]) => {
                let meets = |[own_low, own_high]: Corners| own_low.cmple(*high).all() && own_high.cmpge(*low).all();
                physical.has(flag::UNBOUNDED) || meets(world_box(&physical)) || meets([physical.position; 2])
            }
        }
    }
}

impl Surroundings {
    pub fn draft(&self, query: &SpatialQuery, budget: usize) -> Draft {
        let Self { frame, ends, region, candidates, note } = self;
        let centre = ends.from.position;
        let mut unknown = Vec::new();
        let mut inside = |id: NodeId| {
            frame.place(id).is_some_and(|place| {
                let holds = region.holds(place.physical, centre);
                unknown.extend((!holds && place.physical.has(flag::UNMEASURED)).then_some(id));
                holds
            })
        };
        let found = match candidates {
            Some(ids) => ids.iter().copied().filter(|id| inside(*id)).collect(),
            None => wanted(frame, query, ends, inside),
        };
        let ranked = |id| Some(rank(frame, id, frame.place(id)?.physical.position.distance(centre)));
        let mut found: Vec<_> = found.into_iter().filter_map(ranked).collect();
        found.sort_unstable();
        let mut head = fields! { "from": ends.show_point(centre) };
        let is_nearest = query.query_type == QueryType::Nearest;
        head.extend((!is_nearest).then(|| ("total".into(), found.len().into())));
        head.extend(note.clone());
        if !unknown.is_empty() {
            let nodes: Vec<String> = unknown.iter().take(NAMED_UNKNOWN).map(|id| frame.path(*id)).collect();
            let why = "a headless game does not know where a MultiMesh's instances are";
            head.insert("unknown".into(), fields! { "count": unknown.len(), "nodes": nodes, "why": why }.into());
        }
        head.insert("results".into(), Vec::<u8>::new().into());
        found.truncate(query.k.unwrap_or(if is_nearest { DEFAULT_K } else { usize::MAX }));

        let mut draft = Draft { offset: Some(query.offset), ..Draft::new(head) };
        let rest = found.get(query.offset..).unwrap_or_default();
        for &(distance, _, id) in rest.iter().take(budget / cheapest::NEARBY_NODE + 1) {
            let (distance, mut result) = (f32::from_bits(distance), entry(frame, id, Detail::Summary));
            result.insert("distance".into(), ends.show_length(distance));
            if let Some(place) = frame.place(id) {
                if query.radius.is_some_and(|radius| distance > radius) {
                    result.insert("edge_distance".into(), ends.show_length(place.physical.reach_from(centre)));
                }
                result.extend((!place.physical.has(flag::VISIBLE)).then(|| ("visible".into(), false.into())));
            }
            draft.push("results", result);
        }
        draft.leave_out("results", rest.len() - draft.items.len());
        draft
    }
}
