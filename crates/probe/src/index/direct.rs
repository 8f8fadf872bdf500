//! The few getters that run for every node, called without asking the engine each time whether the node still exists.
//!
//! That question takes a lock and costs more than the getter. An indexed node exists unless one has left the tree
//! since the index last looked, and in that case the checked call is made.

#![allow(unsafe_code, reason = "calls into the engine by pointer")]

use godot::classes::{CanvasItem, CharacterBody2D, CharacterBody3D, VisualInstance3D};
use godot::prelude::*;
use godot::sys;
use std::mem::MaybeUninit;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub(super) static NODE_LEFT: AtomicBool = AtomicBool::new(false);

fn method_bind(class: &str, method: &str, hash: i64) -> usize {
    let (class, method) = (StringName::from(class), StringName::from(method));
    // SAFETY: both names live through the call, which gives null for a method that it does not have.
    unsafe { sys::interface_fn!(classdb_get_method_bind)(class.string_sys(), method.string_sys(), hash) as usize }
}

/// The hash is that of the method's signature in Godot 4.5, which later versions keep serving.
macro_rules! getter {
    ($name:ident, $class:ident, $method:ident, $hash:literal, $result:ty) => {
        /// The node must be in the index.
        #[inline]
        pub fn $name<T: Inherits<$class>>(node: &Gd<T>) -> $result {
            static BIND: LazyLock<usize> =
                LazyLock::new(|| method_bind(stringify!($class), stringify!($method), $hash));
            if *BIND == 0 || NODE_LEFT.load(Ordering::Relaxed) {
                return node.clone().upcast::<$class>().$method() as $result;
            }
            let mut result = MaybeUninit::<$result>::zeroed();
            // SAFETY: the node exists and is of this class; the method takes nothing, and writes this plain type.
            unsafe {
                sys::interface_fn!(object_method_bind_ptrcall)(
                    *BIND as _,
                    node.obj_sys(),
                    std::ptr::null(),
                    result.as_mut_ptr().cast(),
                );
                result.assume_init()
            }
        }
    };
}

getter!(transform_3d, Node3D, get_global_transform, 3229777777, Transform3D);
getter!(visible_3d, Node3D, is_visible_in_tree, 36873697, bool);
getter!(transform_2d, CanvasItem, get_global_transform, 3814499831, Transform2D);
getter!(visible_2d, CanvasItem, is_visible_in_tree, 36873697, bool);
getter!(aabb, VisualInstance3D, get_aabb, 1068685055, Aabb);
getter!(velocity_3d, CharacterBody3D, get_velocity, 3360562783, Vector3);
getter!(on_floor_3d, CharacterBody3D, is_on_floor, 36873697, bool);
getter!(on_wall_3d, CharacterBody3D, is_on_wall, 36873697, bool);
getter!(slides_3d, CharacterBody3D, get_slide_collision_count, 3905245786, i64);
getter!(velocity_2d, CharacterBody2D, get_velocity, 3341600327, Vector2);
getter!(on_floor_2d, CharacterBody2D, is_on_floor, 36873697, bool);
getter!(on_wall_2d, CharacterBody2D, is_on_wall, 36873697, bool);
getter!(slides_2d, CharacterBody2D, get_slide_collision_count, 3905245786, i64);
