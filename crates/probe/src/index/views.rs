//! Reading what each viewport and canvas layer shows.

use super::Index;
use crate::engine::geometry::{affine2, vec2, vec3};
use godot::classes::{CanvasLayer, Viewport};
use stage_model::frame::Change;
use stage_model::node::NodeId;
use stage_model::view::{Camera, View};
use std::sync::Arc;

impl Index {
    pub fn read_views(&mut self) {
        if self.views_read_at.replace(self.epoch) == Some(self.epoch) {
            return;
        }
        let views: Vec<View> = self.surfaces.iter().filter_map(|&surface| self.read_view(surface)).collect();
        if views != *self.frame.views {
            self.change(Change::Views(Arc::new(views)));
        }
    }

    fn read_view(&self, surface: NodeId) -> Option<View> {
        let node = self.node(surface).clone();
        if self.facts(surface).is_canvas_layer {
            let layer = node.cast::<CanvasLayer>();
            let viewport = layer
                .get_custom_viewport()
                .and_then(|node| node.try_cast::<Viewport>().ok())
                .or_else(|| layer.get_viewport())?;
            // A layer that follows the camera is part of the world; any other is a place of its own.
            let world_2d = if layer.is_following_viewport() {
                viewport.find_world_2d()?.instance_id()
            } else {
                layer.instance_id()
            };
            return Some(View {
                surface,
                world_2d: world_2d.to_i64() as u64,
                world_3d: 0,
                size: vec2(viewport.get_visible_rect().size),
                canvas_to_viewport: affine2(layer.get_final_transform()),
                camera_2d: None,
                camera_3d: None,
            });
        }
        let viewport = node.cast::<Viewport>();
        let size = viewport.get_visible_rect().size;
        let camera_3d =
            viewport.get_camera_3d().filter(|camera| camera.is_inside_tree() && size.y > 0.0).and_then(|camera| {
                let planes: Vec<_> =
                    camera.get_frustum().iter_shared().map(|plane| vec3(plane.normal).extend(plane.d)).collect();
                Some(Camera {
                    node: self.id_of(camera.instance_id())?,
                    position: vec3(camera.get_global_position()),
                    frustum: planes.try_into().ok()?,
                })
            });
        Some(View {
            surface,
            world_2d: viewport.find_world_2d().map_or(0, |world| world.instance_id().to_i64() as u64),
            world_3d: viewport.find_world_3d().map_or(0, |world| world.instance_id().to_i64() as u64),
            size: vec2(size),
            canvas_to_viewport: affine2(viewport.get_canvas_transform()),
            camera_2d: viewport.get_camera_2d().and_then(|camera| self.id_of(camera.instance_id())),
            camera_3d,
        })
    }
}
