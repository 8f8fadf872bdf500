//! The plan of a world: its colliders, and where things are and are going.

use super::colliders;
use super::gathered::Gathered;
use super::naming::{self, MOST_LABELS};
use super::shapes;
use super::sheet::{MapSheet, Placed};
use super::viewports::{outlets, overlap};
use crate::tools::Session;
use glam::{Affine3A, Mat3, Vec3};
use rustc_hash::FxHashSet;
use stage_model::frame::Frame;
use stage_model::node::{Family, NodeId, Space};
use stage_model::show::{self, Fields};
use stage_model::state::{Scalar, flag};
use stage_model::view::{Camera, View};
use stage_model::{Failure, Result};
use stage_wire::message::Answer;
use stage_wire::shot::{FLAT_AXES, Ink, Mark, Plan, Shot, Side};
use stage_wire::tools::screenshot::ScreenshotQuery;

/// Beyond these, things show by their colliders alone.
const MOST_MARKS: usize = 2000;
const MOST_TRAILS: usize = 40;
const NAMED_UNDRAWN: usize = 3;

pub fn map(session: &mut Session, query: ScreenshotQuery) -> Result<Answer> {
    let labelled = query.wants_labels();
    let (frame, sheet, mut gathered, focal) = session.on_main(move |game| {
        let focal = query.node.as_deref().map(|node| game.index.frame().resolve(node)).transpose()?;
        let parts = focal.map_or(Vec::new(), |focal| naming::parts(game.index.frame(), focal));
        let csg = colliders::csg_roots(game.index.frame());
        game.index.read_layers();
        let frame = game.index.capture(&[&parts[..], &csg].concat());
        let sheet = MapSheet::choose(&frame, &outlets(&game.index, &frame), &query, &parts)?;
        let gathered = colliders::gather(&game.index, &frame, &sheet, &csg);
        Ok((frame, sheet, gathered, focal))
    })?;
    let marks = session.while_busy(|_| {
        let mut marks = marks(&frame, &sheet, &mut gathered, focal, labelled)?;
        add_trails(session, &frame, &sheet, &mut marks);
        Ok::<_, Failure>(marks)
    })?;
    let ranges = sheet.from.map_or(FLAT_AXES, Side::axes).into_iter().zip(0..2).map(|((name, sign), axis)| {
        let [a, b] = sheet.area.map(|corner| corner[axis] * sign);
        (name.into(), show::vector(&[a.min(b), a.max(b)], if sheet.from.is_some() { 2 } else { 1 }))
    });
    let mut head: Fields = ranges.collect();
    let Gathered { shapes, figures, left_out, .. } = gathered;
    if left_out > 0 {
        head.insert("incomplete".into(), format!("{left_out} shapes too many. Give a smaller `radius`.").into());
    }
    let is_undrawn =
        |(id, placed): &(NodeId, Placed)| placed.physical.has(flag::UNMEASURED) || frame.kind(*id).is_a("SoftBody3D");
    let mut undrawn: Vec<String> =
        sheet.things(&frame).filter(is_undrawn).map(|(id, _)| frame.path(id)).take(NAMED_UNDRAWN + 1).collect();
    undrawn.iter_mut().skip(NAMED_UNDRAWN).for_each(|last| *last = "…".into());
    undrawn.extend(session.scan().makes_server_bodies.then(|| "bodies made on a physics server".into()));
    head.extend((!undrawn.is_empty()).then(|| ("shape_unknown".into(), undrawn.into())));
    let sights = sheet.views.iter().filter_map(|view| sight(&sheet, view)).collect();
    let plan =
        Plan { from: sheet.from, area: sheet.area, focus: sheet.focus, shapes, figures, marks, sights, left_out };
    session.while_busy(|_| super::answer(head, Shot::Map(plan)))
}

/// Also gives what has no collider a figure, from its bounds.
fn marks(
    frame: &Frame,
    sheet: &MapSheet,
    gathered: &mut Gathered,
    focal: Option<NodeId>,
    labelled: bool,
) -> Result<Vec<Mark>> {
    let drawn: FxHashSet<NodeId> = gathered.figures.iter().map(|figure| figure.owner).collect();
    let cameras: Vec<NodeId> = frame.cameras().collect();
    let holders: FxHashSet<NodeId> = drawn.iter().flat_map(|&id| frame.lineage(id).skip(1).take(4)).collect();
    // Where colliders give the level its shape, the boxes of its grass and clouds only hide that.
    let has_level = gathered.figures.iter().any(|figure| figure.ink == Ink::Solid);
    let in_depth = |placed: &Placed| gathered.depths.contains(&placed.position().z);
    let shows = |(id, placed): &(NodeId, Placed)| {
        let (kind, physical) = (frame.kind(*id), placed.physical);
        let is_seen = physical.has(flag::VISIBLE) && !physical.has(flag::CLIPPED) && !physical.has(flag::UNBOUNDED);
        let matters = match kind.family {
            Family::Character | Family::RigidBody | Family::Area | Family::StaticBody => true,
            Family::Camera => sheet.from.is_some() && cameras.contains(id),
            Family::Light | Family::Map => false,
            Family::Other if kind.space == Space::Ui || frame.scene == Some(*id) || holders.contains(id) => false,
            _ if has_level && naming::is_scenery(frame, *id) => false,
            _ => is_seen && naming::stands_alone(frame, *id),
        };
        drawn.contains(id) || (matters && overlap(placed.corners(), sheet.area).is_some() && in_depth(placed))
    };
    let asked = focal.filter(|&focal| frame.anchor(focal) == Some(focal) && sheet.place(frame, focal).is_some());
    let present = sheet.things(frame).filter(shows).map(|(id, _)| id).filter(|id| Some(*id) != asked).chain(asked);
    let ids = naming::by_importance(frame, present, focal)?;

    let unit = if sheet.from.is_some() { shapes::cuboid(Vec3::ONE) } else { shapes::rectangle(glam::Vec2::ONE) };
    let unit = gathered.learn(unit).unwrap_or_default();
    let deserves_name = |id: &NodeId| Some(*id) == focal || cameras.contains(id) || naming::stands_alone(frame, *id);
    let named: Vec<NodeId> =
        ids.iter().copied().filter(deserves_name).take(if labelled { MOST_LABELS } else { 0 }).collect();
    let mut names = named.iter().zip(naming::names(frame, &named)).peekable();
    let mut marks = Vec::new();
    for (id, placed) in ids.into_iter().filter_map(|id| Some((id, sheet.place(frame, id)?))) {
        let (ink, [low, high]) = (naming::ink(frame, id), placed.physical.bounds);
        if !drawn.contains(&id) && low != high && !placed.physical.has(flag::COLLIDES) {
            let bounds = Affine3A::from_translation((low + high) / 2.0) * Affine3A::from_scale(high - low);
            let is_widget = frame.kind(id).family == Family::Widget || (ink == Ink::Control && Some(id) == focal);
            let ink = if is_widget { Ink::Control } else { Ink::Visual };
            gathered.put(unit, placed.to_sheet * placed.physical.transform() * bounds, ink, id);
        }
        let name = names.next_if(|(named, _)| **named == id).map(|(_, name)| name);
        if name.is_some() || marks.len() < MOST_MARKS {
            let (position, velocity) = (placed.position(), placed.to_sheet.transform_vector3(placed.physical.velocity));
            marks.push(Mark { owner: id, name, ink, position, velocity, trail: Vec::new(), text: text(frame, id) });
        }
    }
    Ok(marks)
}

fn add_trails(session: &Session, frame: &Frame, sheet: &MapSheet, marks: &mut [Mark]) {
    let leaves_one =
        |mark: &&mut Mark| mark.ink < Ink::Control && (mark.name.is_some() || naming::stands_alone(frame, mark.owner));
    let mut marks: Vec<&mut Mark> = marks.iter_mut().filter(leaves_one).collect();
    marks.sort_by_key(|mark| !frame.kind(mark.owner).family.has_velocity());
    marks.truncate(MOST_TRAILS);
    let nodes: Vec<_> = marks.iter().map(|mark| frame.tag(mark.owner).serial).collect();
    for (mark, trail) in marks.into_iter().zip(session.shared.recorder.trails(&nodes, frame.time_ms)) {
        let to_sheet = sheet.place(frame, mark.owner).map_or(Affine3A::IDENTITY, |placed| placed.to_sheet);
        mark.trail = trail.into_iter().map(|position| to_sheet.transform_point3(position)).collect();
    }
}

/// From the control's readout, which masks a secret.
fn text(frame: &Frame, id: NodeId) -> String {
    let place = frame.kind(id).readouts.iter().position(|name| name == "text");
    match place.and_then(|place| frame.states.get(id)?.values.get(place)) {
        Some(Scalar::Text(text) | Scalar::TextHead(text)) => text.to_string(),
        _ => String::new(),
    }
}

fn sight(sheet: &MapSheet, view: &View) -> Option<Vec<Vec3>> {
    let Some(from) = sheet.from else { return Some(MapSheet::sight(view).map(|corner| corner.extend(0.0)).into()) };
    let Camera { frustum: [near, far, left, top, right, bottom], .. } = view.camera_3d.as_ref()?;
    // Only the first stretch of the frustum, which is enough to show where it points.
    let length = (sheet.area[1] - sheet.area[0]).max_element() / 8.0;
    let edges = [(left, top), (top, right), (right, bottom), (bottom, left)].into_iter().flat_map(|(a, b)| {
        let [start, end] = [near, far].map(|c| {
            Mat3::from_cols(a.truncate(), b.truncate(), c.truncate()).transpose().inverse() * Vec3::new(a.w, b.w, c.w)
        });
        [start, start.move_towards(end, length)]
    });
    Some(edges.map(|corner| from.to_sheet() * corner).collect())
}
