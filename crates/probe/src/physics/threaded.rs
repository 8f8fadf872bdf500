//! Reaching a physics space between frames when physics has a thread of its own.
//!
//! The engine then hands out a space's state only during a tick, and starts that thread before any extension of ours
//! could turn it off. But the state lives as long as its space, and is safe to ask once the thread has run dry.

use crate::index::Index;
use godot::classes::*;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::LazyLock;

static THREADED_2D: LazyLock<bool> = LazyLock::new(|| is_threaded("2d"));
static THREADED_3D: LazyLock<bool> = LazyLock::new(|| is_threaded("3d"));

thread_local! {
    /// By world, its space's state as of the last tick.
    static KEPT: RefCell<FxHashMap<InstanceId, InstanceId>> = RefCell::default();
}

fn is_threaded(engine: &str) -> bool {
    let setting = format!("physics/{engine}/run_on_separate_thread");
    ProjectSettings::singleton().get_setting_with_override(&setting).booleanize()
}

/// To be called during each tick.
pub fn keep_spaces(index: &mut Index) {
    if !(*THREADED_2D | *THREADED_3D) {
        return;
    }
    index.sync();
    index.read_views();
    let viewports = index.frame().views.iter().filter_map(|view| index.node(view.surface).clone().try_cast().ok());
    let of_viewport = |viewport: Gd<Viewport>| {
        let flat = viewport.find_world_2d().filter(|_| *THREADED_2D);
        let solid = viewport.find_world_3d().filter(|_| *THREADED_3D);
        [
            flat.and_then(|world| Some((world.instance_id(), world.get_direct_space_state()?.instance_id()))),
            solid.and_then(|world| Some((world.instance_id(), world.get_direct_space_state()?.instance_id()))),
        ]
    };
    KEPT.set(viewports.flat_map(of_viewport).flatten().collect());
}

pub fn space_2d(world: &Gd<World2D>) -> Option<Gd<PhysicsDirectSpaceState2D>> {
    if !*THREADED_2D {
        return world.get_direct_space_state();
    }
    await_thread(|| PhysicsServer2D::singleton().space_is_active(world.get_space()));
    kept(world.instance_id())
}

pub fn space_3d(world: &Gd<World3D>) -> Option<Gd<PhysicsDirectSpaceState3D>> {
    if !*THREADED_3D {
        return world.get_direct_space_state();
    }
    await_thread(|| PhysicsServer3D::singleton().space_is_active(world.get_space()));
    kept(world.instance_id())
}

fn kept<T: GodotClass>(world: InstanceId) -> Option<Gd<T>> {
    Gd::try_from_instance_id(KEPT.with_borrow(|kept| kept.get(&world).copied())?).ok()
}

/// A question to the server waits for all that was queued before it. The engine warns of one on every frame.
fn await_thread(question: impl FnOnce() -> bool) {
    super::quietly(question);
}
