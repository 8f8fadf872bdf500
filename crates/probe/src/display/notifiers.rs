//! Visibility notifiers and enablers, which the engine serves only while it draws.

use crate::engine::geometry::{aabb_corners, from_2d, from_3d, rect_corners};
use crate::engine::unsupported::notifier_flag;
use crate::index::Index;
use godot::classes::node::ProcessMode;
use godot::classes::{Camera3D, RenderingServer, VisibleOnScreenNotifier2D, VisibleOnScreenNotifier3D};
use godot::prelude::*;
use stage_model::node::{NodeId, Space};
use stage_model::state::Physical;

enum Class {
    Flat(Gd<VisibleOnScreenNotifier2D>),
    Solid(Gd<VisibleOnScreenNotifier3D>),
}

struct Notifier {
    id: NodeId,
    serial: u64,
    class: Class,
    on_screen: bool,
}

#[derive(Default)]
pub struct Notifiers(Vec<Notifier>);

impl Notifiers {
    pub fn notice(&mut self, index: &Index, id: NodeId) {
        let (node, serial) = (index.node(id), index.frame().node(id).serial);
        // A node whose script changes arrives a second time.
        if index.facts(id).is_notifier && self.0.last().is_none_or(|last| last.serial < serial) {
            let class = node.clone().try_cast().map_or_else(|node| Class::Solid(node.cast()), Class::Flat);
            let on_screen = node.clone().call("is_on_screen", &[]).booleanize();
            self.0.push(Notifier { id, serial, class, on_screen });
        }
    }

    /// Whether any of them signalled.
    pub fn update(&mut self, index: &mut Index, headless: bool) -> bool {
        self.0.retain(|notifier| index.frame().holds(notifier.id, notifier.serial));
        if self.0.is_empty() {
            return false;
        }
        index.read_views();
        if !headless {
            self.0.iter().for_each(Notifier::mute_engine);
        }
        // All are judged first, since a handler may free any of them.
        let changed: Vec<&mut Notifier> =
            self.0.iter_mut().filter(|notifier| notifier.is_seen(index) != notifier.on_screen).collect();
        let any = !changed.is_empty();
        changed.into_iter().for_each(Notifier::flip);
        any
    }
}

impl Notifier {
    /// The engine would signal too, but only on the frames that happen to be drawn.
    fn mute_engine(&self) {
        let (mut server, nobody) = (RenderingServer::singleton(), Callable::invalid());
        match &self.class {
            Class::Flat(node) => server.canvas_item_set_visibility_notifier(
                node.get_canvas_item(),
                false,
                Rect2::default(),
                &nobody,
                &nobody,
            ),
            Class::Solid(node) => server.visibility_notifier_set_callbacks(node.get_base(), &nobody, &nobody),
        }
    }

    fn is_seen(&self, index: &Index) -> bool {
        let (space, visible, transform, bounds, layers) = match &self.class {
            Class::Flat(node) => (
                Space::World2D,
                node.is_visible_in_tree(),
                from_2d(node.get_global_transform()),
                rect_corners(node.get_rect()),
                0,
            ),
            Class::Solid(node) => (
                Space::World3D,
                node.is_visible_in_tree(),
                from_3d(node.get_global_transform()),
                aabb_corners(node.get_aabb()),
                node.get_layer_mask(),
            ),
        };
        let mut physical = Physical { bounds, ..Physical::default() };
        physical.set_transform(transform);
        let Some(own) = index.frame().view(index.frame().node(self.id).surface).filter(|_| visible) else {
            return false;
        };
        let sees_layers = |camera: NodeId| index.node(camera).clone().cast::<Camera3D>().get_cull_mask() & layers != 0;
        let mut views = index.frame().views.iter().filter(|view| view.world(space) == own.world(space));
        views.any(|view| {
            view.shows(space, &physical) && (space == Space::World2D || view.camera(space).is_some_and(sees_layers))
        })
    }

    fn flip(&mut self) {
        let mut node = match &self.class {
            Class::Flat(node) if node.is_instance_valid() => node.clone().upcast::<Node>(),
            Class::Solid(node) if node.is_instance_valid() => node.clone().upcast(),
            _ => return,
        };
        if !node.is_inside_tree() {
            return;
        }
        self.on_screen = !self.on_screen;
        self.class.set_on_screen(self.on_screen);
        node.emit_signal(if self.on_screen { "screen_entered" } else { "screen_exited" }, &[]);
        if node.is_instance_valid()
            && (node.is_class("VisibleOnScreenEnabler2D") || node.is_class("VisibleOnScreenEnabler3D"))
        {
            let awake = [ProcessMode::INHERIT, ProcessMode::ALWAYS, ProcessMode::WHEN_PAUSED]
                [node.get("enable_mode").to::<u8>().min(2) as usize];
            if let Some(mut target) = node.get_node_or_null(&node.get("enable_node_path").to::<NodePath>()) {
                target.set_process_mode(if self.on_screen { awake } else { ProcessMode::DISABLED });
            }
        }
    }
}

impl Class {
    fn set_on_screen(&self, on_screen: bool) {
        match self {
            Class::Flat(node) => notifier_flag::set_2d(node, on_screen),
            Class::Solid(node) => notifier_flag::set_3d(node, on_screen),
        }
    }
}
