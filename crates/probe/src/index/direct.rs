//! The few getters that run for every node, called without asking the engine each time whether the node still exists.
//!
//! That question takes a lock and costs more than the getter. An indexed node exists unless one has left the tree
//! since the index last looked, and in that case the checked call is made.

#![allow(unsafe_code, reason = "calls into the engine by pointer")]

use super::Index;
use crate::engine::unsupported::method_bind;
use godot::classes::*;
use godot::obj::{Bounds, bounds::DeclEngine};
use godot::prelude::*;
use godot::sys;
use stage_model::node::{NodeId, Space};
use std::mem::MaybeUninit;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub(super) static NODE_LEFT: AtomicBool = AtomicBool::new(false);

/// # Safety
/// The node exists and has the method, which takes these arguments and gives a `T`, for which all zeroes are a value.
#[inline]
unsafe fn call<T>(method: usize, node: sys::GDExtensionObjectPtr, arguments: &[sys::GDExtensionConstTypePtr]) -> T {
    let mut result = MaybeUninit::<T>::zeroed();
    // SAFETY: as the caller promises.
    unsafe {
        sys::interface_fn!(object_method_bind_ptrcall)(
            method as _,
            node,
            arguments.as_ptr(),
            result.as_mut_ptr().cast(),
        );
        result.assume_init()
    }
}

/// The hash is that of the method's signature in Godot 4.5, which later versions keep serving.
macro_rules! getter {
    ($name:ident, $class:ident, $method:ident, $hash:literal, $result:ty) => {
        getter!($name(), $class, $method, $hash, $result, |node| node.$method() as $result);
    };
    ($name:ident($($argument:ident: $type:ty),*), $class:ident, $method:ident, $hash:literal, $result:ty, $checked:expr) => {
        /// The node must be in the index.
        #[inline]
        pub fn $name<T: Inherits<$class>>(node: &Gd<T>, $($argument: &$type),*) -> $result {
            static BIND: LazyLock<usize> =
                LazyLock::new(|| method_bind(stringify!($class), stringify!($method), $hash).map_or(0, |bind| bind as usize));
            if *BIND == 0 || NODE_LEFT.load(Ordering::Relaxed) {
                let checked: &dyn Fn(&mut $class) -> $result = &$checked;
                return checked(&mut node.clone().upcast::<$class>());
            }
            // SAFETY: the node exists and is of this class, and the hash stands for these types.
            unsafe { call(*BIND, node.obj_sys(), &[$(std::ptr::from_ref($argument).cast()),*]) }
        }
    };
}

getter!(property(name: StringName), Object, get, 2760726917, Variant, |node| node.get(name));
getter!(script(), Object, get_script, 1214101251, Variant, |node| node.get_script().to_variant());
getter!(place(with_internal: bool), Node, get_index, 894402480, i64, |node| {
    node.get_index_ex().include_internal(*with_internal).done().into()
});
getter!(transform_3d, Node3D, get_global_transform, 3229777777, Transform3D);
getter!(visible_3d, Node3D, is_visible_in_tree, 36873697, bool);
getter!(transform_2d, CanvasItem, get_global_transform, 3814499831, Transform2D);
getter!(visible_2d, CanvasItem, is_visible_in_tree, 36873697, bool);
getter!(set_visible_2d, CanvasItem, is_visible, 36873697, bool);
getter!(aabb, VisualInstance3D, get_aabb, 1068685055, Aabb);
getter!(sprite_rect, Sprite2D, get_rect, 1639390495, Rect2);
getter!(layer_3d, CollisionObject3D, get_collision_layer, 3905245786, i64);
getter!(mask_3d, CollisionObject3D, get_collision_mask, 3905245786, i64);
getter!(layer_2d, CollisionObject2D, get_collision_layer, 3905245786, i64);
getter!(mask_2d, CollisionObject2D, get_collision_mask, 3905245786, i64);
getter!(shape_owners_3d, CollisionObject3D, get_shape_owners, 969006518, PackedInt32Array);
getter!(shape_owners_2d, CollisionObject2D, get_shape_owners, 969006518, PackedInt32Array);
getter!(velocity_3d, CharacterBody3D, get_velocity, 3360562783, Vector3);
getter!(on_floor_3d, CharacterBody3D, is_on_floor, 36873697, bool);
getter!(on_wall_3d, CharacterBody3D, is_on_wall, 36873697, bool);
getter!(slides_3d, CharacterBody3D, get_slide_collision_count, 3905245786, i64);
getter!(velocity_2d, CharacterBody2D, get_velocity, 3341600327, Vector2);
getter!(on_floor_2d, CharacterBody2D, is_on_floor, 36873697, bool);
getter!(on_wall_2d, CharacterBody2D, is_on_wall, 36873697, bool);
getter!(slides_2d, CharacterBody2D, get_slide_collision_count, 3905245786, i64);
getter!(rigid_velocity_3d, RigidBody3D, get_linear_velocity, 3360562783, Vector3);
getter!(rigid_velocity_2d, RigidBody2D, get_linear_velocity, 3341600327, Vector2);
getter!(monitors_3d, RigidBody3D, is_contact_monitor_enabled, 36873697, bool);
getter!(monitors_2d, RigidBody2D, is_contact_monitor_enabled, 36873697, bool);
getter!(size, Control, get_size, 3341600327, Vector2);
getter!(clips, Control, is_clipping_contents, 2240911060, bool);
getter!(label_text, Label, get_text, 201670096, GString);
getter!(label_text_3d, Label3D, get_text, 201670096, GString);
getter!(button_text, Button, get_text, 201670096, GString);
getter!(toggles, BaseButton, is_toggle_mode, 36873697, bool);
getter!(pressed, BaseButton, is_pressed, 36873697, bool);
getter!(disabled, BaseButton, is_disabled, 36873697, bool);
getter!(range_value, Range, get_value, 1740695150, f64);

impl Index {
    /// A node as one of its classes, without the engine's own cast, which costs more than most reads.
    pub fn cast<T: Inherits<Node> + Bounds<Declarer = DeclEngine>>(&self, id: NodeId) -> Option<&Gd<T>> {
        let (kind, wanted) = (self.frame.kind(id), T::class_id().to_cow_str());
        let is_one = kind.lineage.iter().skip_while(|name| **name != kind.class).any(|name| *name == wanted);
        // SAFETY: the node is of this class, and a `Gd` of any engine class has one layout, as the bindings' upcasts rely on.
        is_one.then(|| unsafe { &*std::ptr::from_ref(self.node(id)).cast() })
    }

    pub fn is_visible(&self, id: NodeId) -> bool {
        match self.frame.kind(id).space {
            Space::World3D => self.cast::<Node3D>(id).is_some_and(visible_3d),
            _ => self.cast::<CanvasItem>(id).is_some_and(visible_2d),
        }
    }
}
