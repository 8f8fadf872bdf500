//! Where a node is and what it holds: the facts that change from tick to tick.

use crate::show;
use bytemuck::{Pod, Zeroable};
use compact_str::CompactString;
use glam::{Affine3A, EulerRot, Mat3, Vec3};
use serde_json::Value;
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub physical: Physical,
    /// One for each of its kind's value names.
    pub values: Arc<[Scalar]>,
}

pub mod flag {
    pub const VISIBLE: u32 = 1;
    pub const ON_FLOOR: u32 = 1 << 1;
    pub const ON_WALL: u32 = 1 << 2;
    /// It has a collision layer and mask.
    pub const COLLIDES: u32 = 1 << 3;
    /// It has no bounds to be outside of, as the sun has none.
    pub const UNBOUNDED: u32 = 1 << 4;
    /// A control that a clipping ancestor cuts away whole.
    pub const CLIPPED: u32 = 1 << 5;
    /// It is set visible, and an ancestor hides it.
    pub const HIDDEN_ABOVE: u32 = 1 << 6;
    /// A rigid body with `contact_monitor` off, of whose contacts the engine tells nobody.
    pub const UNMONITORED: u32 = 1 << 7;
    /// Beside [`UNBOUNDED`]: it has bounds, and the engine does not know them.
    pub const UNMEASURED: u32 = 1 << 8;
}

/// 2D nodes lie in the plane z = 0.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Physical {
    pub position: Vec3,
    pub velocity: Vec3,
    pub flags: u32,
    /// The global axes.
    pub basis: [Vec3; 3],
    /// The corners of a box around it and its parts, in its own space.
    pub bounds: [Vec3; 2],
    pub collision_layer: u32,
    pub collision_mask: u32,
}

pub const PHYSICAL_WORDS: usize = size_of::<Physical>() / 4;

impl Default for Physical {
    fn default() -> Self {
        Self { basis: Vec3::AXES, flags: flag::VISIBLE, ..Self::zeroed() }
    }
}

/// By bits, so that a NaN that stays NaN is no change.
impl PartialEq for Physical {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.words() == other.words()
    }
}

impl Physical {
    pub fn words(&self) -> &[u32; PHYSICAL_WORDS] {
        bytemuck::cast_ref(self)
    }

    pub(crate) fn words_mut(&mut self) -> &mut [u32; PHYSICAL_WORDS] {
        bytemuck::cast_mut(self)
    }

    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub fn set(&mut self, flag: u32, on: bool) {
        self.flags = if on { self.flags | flag } else { self.flags & !flag };
    }

    #[inline]
    pub fn transform(&self) -> Affine3A {
        Affine3A::from_cols(self.basis[0].into(), self.basis[1].into(), self.basis[2].into(), self.position.into())
    }

    #[inline]
    pub fn set_transform(&mut self, transform: Affine3A) {
        let axes = transform.matrix3;
        self.basis = [axes.x_axis.into(), axes.y_axis.into(), axes.z_axis.into()];
        self.position = transform.translation.into();
    }

    /// A control's x, y, width and height.
    pub fn rect(&self) -> [f32; 4] {
        let size = self.bounds[1] * self.scale(2);
        [self.position.x, self.position.y, size.x, size.y]
    }

    /// The centre and the three half axes of its bounds, in world space.
    pub fn world_box(&self) -> (Vec3, [Vec3; 3]) {
        let [low, high] = self.bounds;
        let (middle, half) = ((low + high) / 2.0, (high - low) / 2.0);
        let [x, y, z] = self.basis;
        (self.position + x * middle.x + y * middle.y + z * middle.z, [x * half.x, y * half.y, z * half.z])
    }

    /// Whether all of it is further than `radius` from `point`; quick where that is plain from its size.
    #[inline]
    pub fn is_beyond(&self, point: Vec3, radius: f32) -> bool {
        let distance = point.distance(self.position);
        let extent = self.bounds[0].abs().max(self.bounds[1].abs());
        let size = (self.basis[0].abs() * extent.x + self.basis[1].abs() * extent.y + self.basis[2].abs() * extent.z)
            .element_sum();
        distance > radius && !self.has(flag::UNBOUNDED) && (distance - size > radius || self.reach_from(point) > radius)
    }

    /// From `point` to the nearer of its origin and its bounds.
    pub fn reach_from(&self, point: Vec3) -> f32 {
        if self.has(flag::UNBOUNDED) {
            return 0.0;
        }
        let (centre, half_axes) = self.world_box();
        let mut outside = point - centre;
        for axis in half_axes {
            if axis != Vec3::ZERO {
                outside -= axis * (outside.dot(axis) / axis.length_squared()).clamp(-1.0, 1.0);
            }
        }
        outside.length().min(point.distance(self.position))
    }

    /// A mirrored basis flips the axes that Godot flips: all three in 3D, y in 2D.
    pub fn scale(&self, dimensions: usize) -> Vec3 {
        let [x, y, z] = self.basis;
        let sign = if x.cross(y).dot(z) < 0.0 { -1.0 } else { 1.0 };
        let lengths = Vec3::new(x.length(), y.length(), z.length());
        if dimensions == 3 { lengths * sign } else { lengths * Vec3::new(1.0, sign, 1.0) }
    }

    /// Godot's default Euler order in 3D; z alone in 2D.
    pub fn rotation_deg(&self, dimensions: usize) -> Vec3 {
        let [x, y, z] = self.basis;
        if dimensions != 3 {
            return Vec3::new(0.0, 0.0, x.y.atan2(x.x).to_degrees());
        }
        let scale = self.scale(3);
        if scale.abs().min_element() == 0.0 {
            return Vec3::ZERO;
        }
        let (yaw, pitch, roll) = Mat3::from_cols(x / scale.x, y / scale.y, z / scale.z).to_euler(EulerRot::YXZ);
        Vec3::new(pitch, yaw, roll).map(f32::to_degrees)
    }
}

/// Of a longer text only so many characters are kept.
pub const SCALAR_TEXT_CHARS: usize = 2000;

/// A value that is small enough to record on every tick.
#[derive(Clone, Debug, Default)]
pub enum Scalar {
    /// The variable holds something else at the moment.
    #[default]
    Absent,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(CompactString),
    /// The start of a longer one.
    TextHead(CompactString),
    Vector2([f32; 2]),
    Vector3([f32; 3]),
    Vector2i([i32; 2]),
    Vector3i([i32; 3]),
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Scalar::Absent, Scalar::Absent) => true,
            (Scalar::Bool(a), Scalar::Bool(b)) => a == b,
            (Scalar::Int(a), Scalar::Int(b)) => a == b,
            (Scalar::Float(a), Scalar::Float(b)) => a.to_bits() == b.to_bits(),
            (Scalar::Text(a), Scalar::Text(b)) | (Scalar::TextHead(a), Scalar::TextHead(b)) => a == b,
            (Scalar::Vector2(a), Scalar::Vector2(b)) => a.map(f32::to_bits) == b.map(f32::to_bits),
            (Scalar::Vector3(a), Scalar::Vector3(b)) => a.map(f32::to_bits) == b.map(f32::to_bits),
            (Scalar::Vector2i(a), Scalar::Vector2i(b)) => a == b,
            (Scalar::Vector3i(a), Scalar::Vector3i(b)) => a == b,
            _ => false,
        }
    }
}

impl Scalar {
    pub fn shown(&self) -> Option<Value> {
        Some(match self {
            Scalar::Float(value) => show::significant(*value),
            Scalar::Text(text) | Scalar::TextHead(text) => show::shorten(text, 80).into(),
            Scalar::Vector2(parts) => parts.map(|part| show::significant(part.into())).into(),
            Scalar::Vector3(parts) => parts.map(|part| show::significant(part.into())).into(),
            _ => return self.exact(),
        })
    }

    pub fn exact(&self) -> Option<Value> {
        Some(match self {
            Scalar::Absent => return None,
            Scalar::Bool(value) => (*value).into(),
            Scalar::Int(value) => (*value).into(),
            Scalar::Float(value) => show::number(*value),
            Scalar::Text(text) => text.as_str().into(),
            Scalar::TextHead(text) => format!("{text}…").into(),
            Scalar::Vector2(parts) => parts.map(show::single).into(),
            Scalar::Vector3(parts) => parts.map(show::single).into(),
            Scalar::Vector2i(parts) => (*parts).into(),
            Scalar::Vector3i(parts) => (*parts).into(),
        })
    }
}
