//! `raycast` and `relationship`.

use super::end::{End, Ends};
use crate::engine::declarations::engine_property;
use crate::index::Index;
use crate::physics::{ALL_LAYERS, Hit, Ray, point_in, rid_of};
use glam::Vec3;
use godot::classes::Control;
use stage_model::node::NodeId;
use stage_model::show::{self, Fields};
use stage_model::{Result, fields};
use stage_wire::tools::examining::SpatialQuery;

/// How many of its own bodies, such as bones or a shield, a ray passes before one counts.
const OWN_BODIES: usize = 64;

struct Sight {
    from: Vec3,
    to: Vec3,
    hit: Option<Hit>,
    /// Nothing is in the way but the target itself.
    clear: bool,
    starts_inside: Option<String>,
}

fn is_under(index: &Index, id: NodeId, ancestor: NodeId) -> bool {
    index.frame().lineage(id).any(|above| above == ancestor)
}

fn look(index: &Index, ends: &Ends, query: &SpatialQuery) -> Result<Sight> {
    let (source, target, mut rays) = (ends.from.node, ends.to()?, ends.rays(index)?);
    let (from, to) = (ends.from.middle(index), target.middle(index));
    let ray = Ray { from, to, mask: query.collision_mask.unwrap_or(ALL_LAYERS), exclude: &[], hit_from_inside: false };
    let is_target = |hit: &Hit| {
        hit.node.zip(target.node).is_some_and(|(id, target)| {
            let carries_it = index.frame().kind(id).family.has_velocity() && is_under(index, target, id);
            carries_it
                || id == target
                || (is_under(index, id, target) && ends.from.node.is_none_or(|source| !is_under(index, source, target)))
        })
    };
    let source_body = source.and_then(|id| Some((id, rid_of(index.node(id))?)));
    let is_own = |hit: &Hit| {
        let is_carried =
            |(id, (source, _))| index.frame().kind(source).family.has_velocity() && is_under(index, id, source);
        hit.node.zip(source_body).is_some_and(is_carried) && !is_target(hit)
    };
    let mut exclude: Vec<_> = source_body.iter().map(|(_, rid)| *rid).collect();
    let mut hit = rays.cast(index, Ray { exclude: &exclude, ..ray });
    while let Some(own) = hit.take_if(|hit| exclude.len() < OWN_BODIES && is_own(hit)) {
        exclude.push(own.rid);
        hit = rays.cast(index, Ray { exclude: &exclude, ..ray });
    }
    let holds_source = |hit: &Hit| hit.node.zip(source).is_some_and(|(id, source)| is_under(index, source, id));
    let around = rays.cast(index, Ray { exclude: &exclude, hit_from_inside: true, ..ray });
    let around = around.filter(|hit| hit.normal == Vec3::ZERO && !is_own(hit) && !holds_source(hit));
    let clear = hit.as_ref().is_none_or(is_target);
    Ok(Sight { from, to, clear, hit, starts_inside: around.map(|hit| hit.name(index)) })
}

impl Sight {
    fn shown_hit(&self, index: &Index, ends: &Ends) -> Option<Fields> {
        let hit = self.hit.as_ref()?;
        let mut fields = hit.describe(index, ends.space());
        fields.insert("distance".into(), ends.show_length(hit.position.distance(self.from)));
        Some(fields)
    }
}

pub fn raycast(index: &Index, ends: &Ends, query: &SpatialQuery) -> Result<Fields> {
    let sight = look(index, ends, query)?;
    let mut reply = fields! {
        "from": ends.show_point(sight.from),
        "to": ends.show_point(sight.to),
        "clear": sight.clear,
        "hit": sight.shown_hit(index, ends),
    };
    reply.extend(sight.starts_inside.map(|name| ("starts_inside".into(), name.into())));
    Ok(reply)
}

pub fn relationship(index: &Index, ends: &Ends, query: &SpatialQuery) -> Result<Fields> {
    let (from, to) = (ends.from, ends.to()?);
    let offset = to.position - from.position;
    let mut reply = fields! { "distance": ends.show_length(offset.length()), "offset": ends.show_point(offset) };
    let control = |end: End| index.node(end.node?).clone().try_cast::<Control>().ok();
    if let (Some(from), Some(to)) = (control(from), control(to)) {
        let (own, other) = (from.get_global_rect().abs(), to.get_global_rect().abs());
        let gap = (other.position - own.end()).coord_max(own.position - other.end()).coord_max(Default::default());
        reply.insert("gap".into(), ends.show_length(gap.length()));
        reply.insert("overlaps".into(), own.intersects_exclude_borders(other).into());
        return Ok(reply);
    }
    if offset != Vec3::ZERO {
        let axes = from.node.map(|id| index.transform(id).matrix3).unwrap_or_default();
        let [x, y, z] = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| offset.dot(axis.normalize_or_zero().into()));
        let degrees = |across: f32, along: f32| show::rounded(across.atan2(along + 0.0).to_degrees(), 1);
        if ends.world.dimensions == 3 {
            reply.insert("bearing_deg".into(), degrees(x, -z));
            reply.insert("elevation_deg".into(), degrees(y, x.hypot(z)));
        } else {
            reply.insert("bearing_deg".into(), degrees(y, x));
        }
    }
    let read = |end: End, name: &str| end.node.map(|id| engine_property(&index.node(id).clone().upcast(), name));
    let velocity = |end| ["velocity", "linear_velocity"].into_iter().find_map(|name| point_in(&read(end, name)?));
    if velocity(from).or(velocity(to)).is_some() {
        let approach = velocity(from).unwrap_or_default() - velocity(to).unwrap_or_default();
        reply.insert("closing_speed".into(), ends.show_length(approach.dot(offset.normalize_or_zero())));
    }
    let bits = |end, name| read(end, name)?.try_to::<u32>().ok();
    for (name, scanner, scanned) in [("from_mask_has_to", from, to), ("to_mask_has_from", to, from)] {
        let both = bits(scanner, "collision_mask").zip(bits(scanned, "collision_layer"));
        reply.extend(both.map(|(mask, layer)| (name.into(), (mask & layer != 0).into())));
    }
    let sight = look(index, ends, query)?;
    reply.insert("line_of_sight".into(), sight.clear.into());
    reply.extend(sight.shown_hit(index, ends).filter(|_| !sight.clear).map(|hit| ("blocked_by".into(), hit.into())));
    reply.extend(sight.starts_inside.map(|name| ("starts_inside".into(), name.into())));
    Ok(reply)
}
