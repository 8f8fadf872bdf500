//! Setting what a visibility notifier's `is_on_screen()` gives, for which the engine has no setter.

use super::{IS_ALLOWED, require};
use godot::classes::{VisibleOnScreenNotifier2D, VisibleOnScreenNotifier3D};
use godot::prelude::*;
use std::sync::LazyLock;

/// A box that can be recognised in memory.
const MARK: [f32; 6] = [101.25, 202.5, 303.75, 404.125, 505.375, 606.625];
/// The search gives up after so many.
const MAX_FLOATS: usize = 1024;

/// In a 2D notifier, and in a 3D one.
static OFFSETS: LazyLock<Option<[usize; 2]>> = LazyLock::new(|| {
    let offsets = IS_ALLOWED.then(find_offsets).flatten();
    require(offsets.is_some(), "a visibility notifier's is_on_screen() stays false while nothing is drawn");
    offsets
});

/// Finds out at once whether the engine allows it.
pub fn start() {
    LazyLock::force(&OFFSETS);
}

pub fn set_2d(notifier: &Gd<VisibleOnScreenNotifier2D>, on_screen: bool) {
    if let Some([offset, _]) = OFFSETS.filter(|_| notifier.is_instance_valid()) {
        // SAFETY: the node is alive, and on another object of its class this byte proved to be the flag.
        unsafe { notifier.obj_sys().cast::<bool>().add(offset).write(on_screen) };
    }
}

pub fn set_3d(notifier: &Gd<VisibleOnScreenNotifier3D>, on_screen: bool) {
    if let Some([_, offset]) = OFFSETS.filter(|_| notifier.is_instance_valid()) {
        // SAFETY: as above.
        unsafe { notifier.obj_sys().cast::<bool>().add(offset).write(on_screen) };
    }
}

fn find_offsets() -> Option<[usize; 2]> {
    let [a, b, c, d, e, f] = MARK;
    let (mut flat, mut solid) = (VisibleOnScreenNotifier2D::new_alloc(), VisibleOnScreenNotifier3D::new_alloc());
    flat.set_rect(Rect2::from_components(a, b, c, d));
    solid.set_aabb(Aabb::new(Vector3::new(a, b, c), Vector3::new(d, e, f)));
    // SAFETY: nothing else knows the nodes, and each holds its mark.
    let offsets = unsafe { [find_flag(flat.upcast(), &MARK[..4]), find_flag(solid.upcast(), &MARK)] };
    Some([offsets[0]?, offsets[1]?])
}

/// The flag follows the notifier's box, so the two bytes after that are tried until `is_on_screen()` agrees.
///
/// # Safety
/// The decoy holds the mark, and may be freed.
unsafe fn find_flag(mut decoy: Gd<Node>, mark: &[f32]) -> Option<usize> {
    let (floats, bytes) = (decoy.obj_sys().cast::<f32>(), decoy.obj_sys().cast::<u8>());
    // SAFETY: the search stops inside the object, and the flag is the member that follows.
    let offset = unsafe {
        let start = (0..MAX_FLOATS).find(|start| {
            mark.iter().enumerate().all(|(place, number)| floats.add(start + place).read_volatile() == *number)
        });
        start.into_iter().flat_map(|start| [0, 1].map(|byte| (start + mark.len()) * 4 + byte)).find(|offset| {
            let before = bytes.add(*offset).replace(1);
            let found = decoy.call("is_on_screen", &[]).booleanize();
            bytes.add(*offset).write(before);
            found
        })
    };
    decoy.free();
    offset
}
