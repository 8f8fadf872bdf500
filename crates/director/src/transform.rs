//! Position, rotation and scale, to and from the matrices that files store.

use glam::{DAffine2, DAffine3, DMat3, DQuat, DVec2, DVec3, EulerRot};
use stage_value::{Kind, Value};

use crate::project::Layers;
use crate::text::scan::decode;

/// The properties of a Node3D that are views of its `transform`.
pub const PARTS_3D: [&str; 6] = ["position", "basis", "quaternion", "rotation", "rotation_degrees", "scale"];

/// Godot's `EulerOrder`, with the axes in the order in which they apply.
const ORDERS: [(EulerRot, [usize; 3]); 6] = [
    (EulerRot::XYZ, [0, 1, 2]),
    (EulerRot::XZY, [0, 2, 1]),
    (EulerRot::YXZ, [1, 0, 2]),
    (EulerRot::YZX, [1, 2, 0]),
    (EulerRot::ZXY, [2, 0, 1]),
    (EulerRot::ZYX, [2, 1, 0]),
];

pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Math(_, numbers) => numbers.clone(),
        other => other.as_f64().into_iter().collect(),
    }
}

/// A number from the files, or `default`.
pub fn number(layers: &Layers, key: &str, default: f64) -> f64 {
    layers.get(key).and_then(|(_, raw)| raw.parse().ok()).unwrap_or(default)
}

/// Drops what the arithmetic added beyond the engine's single precision.
pub fn tidy(number: f64) -> f64 {
    if number.abs() < 1e-7 { 0.0 } else { (number as f32).to_string().parse().unwrap_or(number) }
}

#[derive(Clone, Copy)]
pub struct Spatial {
    pub affine: DAffine3,
    order: usize,
}

impl Spatial {
    /// Files written by hand may set the parts instead of `transform`.
    pub fn of(layers: &Layers) -> Spatial {
        let order = (number(layers, "rotation_order", 2.0) as usize).min(ORDERS.len() - 1);
        let mut spatial = Spatial { affine: DAffine3::IDENTITY, order };
        for (_, key, raw) in layers.values() {
            if key == "transform" || PARTS_3D.contains(&&*key) {
                spatial.set(&key, &decode(raw).map(|value| numbers(&value)).unwrap_or_default());
            }
        }
        spatial
    }

    /// As in Godot, a mirrored basis has a negative scale on every axis.
    fn scale(&self) -> DVec3 {
        let basis = self.affine.matrix3;
        let sign = if basis.determinant() < 0.0 { -1.0 } else { 1.0 };
        DVec3::new(basis.x_axis.length(), basis.y_axis.length(), basis.z_axis.length()) * sign
    }

    fn rotation(&self) -> DMat3 {
        let rotation = self.affine.matrix3 * DMat3::from_diagonal(self.scale().recip());
        if rotation.is_finite() { rotation } else { DMat3::IDENTITY }
    }

    pub fn is_sheared(&self) -> bool {
        !(self.rotation() * self.rotation().transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-3)
    }

    pub fn get(&self, key: &str) -> Value {
        let rows = self.affine.matrix3.transpose().to_cols_array();
        let (order, axes) = ORDERS[self.order];
        let quaternion = || DQuat::from_mat3(&self.rotation()).normalize();
        let (kind, numbers) = match key {
            "position" => (Kind::Vector3, self.affine.translation.to_array().to_vec()),
            "scale" => (Kind::Vector3, self.scale().to_array().to_vec()),
            "quaternion" => (Kind::Quaternion, quaternion().to_array().to_vec()),
            "basis" => (Kind::Basis, rows.to_vec()),
            "transform" => (Kind::Transform3D, [&rows[..], &self.affine.translation.to_array()].concat()),
            _ => {
                let (turns, mut angles): ([f64; 3], _) = (quaternion().to_euler(order).into(), vec![0.0; 3]);
                for (axis, turn) in axes.into_iter().zip(turns) {
                    angles[axis] = if key == "rotation" { turn } else { turn.to_degrees() };
                }
                (Kind::Vector3, angles)
            }
        };
        Value::Math(kind, numbers)
    }

    pub fn set(&mut self, key: &str, numbers: &[f64]) {
        let (order, [a, b, c]) = ORDERS[self.order];
        let rotation = match (key, numbers.len()) {
            ("position", 3) => return self.affine.translation = DVec3::from_slice(numbers),
            ("transform", 12) | ("basis", 9) => {
                self.affine.matrix3 = DMat3::from_cols_slice(numbers).transpose();
                return self.set("position", &numbers[9..]);
            }
            ("scale", 3) => {
                return self.affine.matrix3 = self.rotation() * DMat3::from_diagonal(DVec3::from_slice(numbers));
            }
            ("quaternion", 4) => DMat3::from_quat(DQuat::from_slice(numbers).normalize()),
            ("rotation", 3) => DMat3::from_euler(order, numbers[a], numbers[b], numbers[c]),
            ("rotation_degrees", 3) => {
                return self.set("rotation", &numbers.iter().map(|n| n.to_radians()).collect::<Vec<_>>());
            }
            _ => return,
        };
        self.affine.matrix3 = rotation * DMat3::from_diagonal(self.scale());
    }
}

/// A Node2D's local transform.
pub fn planar(layers: &Layers) -> DAffine2 {
    let vector = |key, default| match layers.get(key).map(|(_, raw)| decode(raw)) {
        Some(Ok(Value::Math(Kind::Vector2, numbers))) => DVec2::from_slice(&numbers),
        _ => default,
    };
    let rotation = number(layers, "rotation", number(layers, "rotation_degrees", 0.0).to_radians());
    let (scale, skew) = (vector("scale", DVec2::ONE), number(layers, "skew", 0.0));
    let (x_axis, y_axis) = (DVec2::from_angle(rotation), DVec2::from_angle(rotation + skew).perp());
    DAffine2::from_cols(x_axis * scale.x, y_axis * scale.y, vector("position", DVec2::ZERO))
}

/// The properties that a Node2D stores for a transform.
pub fn planar_parts(affine: DAffine2) -> [(&'static str, Value); 4] {
    let (x_axis, sign) = (affine.x_axis, if affine.matrix2.determinant() < 0.0 { -1.0 } else { 1.0 });
    let vector = |x, y| Value::Math(Kind::Vector2, vec![tidy(x), tidy(y)]);
    let skew = if affine.matrix2.determinant() == 0.0 { 0.0 } else { x_axis.perp().angle_to(affine.y_axis * sign) };
    [
        ("position", vector(affine.translation.x, affine.translation.y)),
        ("rotation", Value::Float(tidy(x_axis.to_angle()))),
        ("scale", vector(x_axis.length(), affine.y_axis.length() * sign)),
        ("skew", Value::Float(tidy(skew))),
    ]
}
