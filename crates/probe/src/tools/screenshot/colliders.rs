//! Gathers the collision shapes that lie on a sheet.

use super::gathered::Gathered;
use super::sheet::{MapSheet, Placed};
use super::{cells, naming, shapes};
use crate::engine::geometry::transformed;
use crate::engine::shape_owners;
use crate::index::Index;
use crate::index::bounds::ShapeSizes;
use crate::physics::cells::tile_layers;
use glam::{Affine3A, Vec3};
use godot::classes::*;
use godot::prelude::*;
use stage_model::frame::Frame;
use stage_model::node::{Family, Kind, NodeId};
use stage_wire::shot::{Form, Ink};

impl Gathered {
    fn body(&mut self, body: &Gd<Node>, to_sheet: Affine3A, ink: Ink, id: NodeId) {
        for owner in shape_owners::of(body) {
            let ink = match ink {
                _ if owner.is_disabled() => Ink::Disabled,
                Ink::Solid if owner.is_one_way() => Ink::OneWay,
                _ => ink,
            };
            // The engine splits a concave polygon into convex pieces, whose seams mean nothing.
            let whole = (owner.shape_count() > 1).then(|| owner.object()?.try_cast::<CollisionPolygon2D>().ok());
            let known: Vec<usize> = match whole.flatten() {
                Some(whole) => self.learn(shapes::polygon(&whole.get_polygon())).into_iter().collect(),
                None => owner.shapes().filter_map(|shape| self.learn_resource(shape)).collect(),
            };
            let transform = to_sheet * owner.transform();
            known.into_iter().for_each(|known| self.put(known, transform, ink, id));
        }
    }

    fn csg(&mut self, solid: &CsgShape3D, to_sheet: Affine3A, id: NodeId) -> Option<()> {
        (solid.is_root_shape() && solid.is_using_collision()).then_some(())?;
        let mesh = solid.get_meshes().get(1)?.try_to::<Gd<Mesh>>().ok()?;
        let known = self.learn(shapes::spatial(Form::Triangles, &mesh.get_faces()))?;
        self.put(known, to_sheet, Ink::Solid, id);
        Some(())
    }
}

/// The CSG trees, which collide without being bodies, and may be parts that no snapshot lists.
pub fn csg_roots(frame: &Frame) -> Vec<NodeId> {
    let is_csg = |kind: &Kind| kind.is_a("CSGShape3D");
    frame.of_kind(is_csg).filter(|&id| !is_csg(frame.kind(frame.tag(id).parent))).collect()
}

pub fn gather(index: &Index, frame: &Frame, sheet: &MapSheet, csg: &[NodeId]) -> Gathered {
    let mut gathered = Gathered::new(sheet.area, sheet.depths());
    let collides =
        |kind: &Kind| kind.family.moves_or_senses() || matches!(kind.family, Family::StaticBody | Family::Map);
    let mut sizes = ShapeSizes::default();
    // Asking a body for its shapes costs ten times as much as asking where their nodes are.
    let may_show = |&id: &NodeId| {
        sheet.place(frame, id).is_some_and(|Placed { to_sheet, .. }| {
            let is_far = |corners, transform| {
                let [low, high] = transformed(corners, to_sheet * transform).map(Vec3::truncate);
                low.cmpgt(sheet.area[1]).any() || high.cmplt(sheet.area[0]).any()
            };
            !index.has_only_far_shapes(id, &mut sizes, is_far)
        })
    };
    let mut ids: Vec<NodeId> = frame.of_kind(collides).filter(may_show).chain(csg.iter().copied()).collect();
    // If there are too many, what moves is kept.
    ids.sort_by_key(|&id| frame.kind(id).family == Family::Map || naming::ink(frame, id) == Ink::Solid);
    for (id, placed) in ids.into_iter().filter_map(|id| Some((id, sheet.place(frame, id)?))) {
        let (to_sheet, ink) = (placed.to_sheet * placed.physical.transform(), naming::ink(frame, id));
        let ink = if ink == Ink::Solid && placed.physical.collision_layer == 0 { Ink::Disabled } else { ink };
        match_class! { index.node(id).clone(),
            _ @ CollisionObject3D => gathered.body(index.node(id), to_sheet, ink, id),
            _ @ CollisionObject2D => gathered.body(index.node(id), to_sheet, ink, id),
            grid @ GridMap => { cells::grid(&mut gathered, &grid, to_sheet, id); },
            solid @ CsgShape3D => { gathered.csg(&solid, to_sheet, id); },
            map => {
                for layer in tile_layers(&map) {
                    cells::tiles(&mut gathered, &layer, to_sheet, id);
                }
            },
        }
    }
    gathered
}
