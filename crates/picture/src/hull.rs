//! Convex hulls, which is how boxes, spheres and the engine's convex shapes get their outlines and faces.

use glam::{DVec3, Vec2, Vec3};
use rustc_hash::FxHashSet;

/// The outline around the points, clockwise on a sheet.
pub fn outline(mut points: Vec<Vec2>) -> Vec<Vec2> {
    points.retain(|point| point.is_finite());
    points.sort_unstable_by(|a, b| (a.x + 0.0).total_cmp(&(b.x + 0.0)).then(a.y.total_cmp(&b.y)));
    let half = |points: &mut dyn Iterator<Item = &Vec2>| {
        let mut chain: Vec<Vec2> = Vec::new();
        for &point in points {
            while matches!(chain[..], [.., a, b] if (b - a).perp_dot(point - a) <= 0.0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        chain
    };
    [half(&mut points.iter()), half(&mut points.iter().rev())].concat()
}

/// The faces around the points, three corners each, clockwise from outside.
pub fn faces(points: &[Vec3]) -> Vec<Vec3> {
    let points: Vec<DVec3> = points.iter().filter(|point| point.is_finite()).map(|point| point.as_dvec3()).collect();
    let Some(&first) = points.first() else { return Vec::new() };
    let farthest = |measure: &dyn Fn(DVec3) -> f64| {
        (0..points.len())
            .max_by(|&a, &b| measure(points[a] - first).total_cmp(&measure(points[b] - first)))
            .unwrap_or(0)
    };
    let second = farthest(&|offset| offset.length_squared());
    let edge = points[second] - first;
    let third = farthest(&|offset| offset.cross(edge).length_squared());
    let across = edge.cross(points[third] - first).normalize_or_zero();
    let fourth = farthest(&|offset| offset.dot(across).abs());
    let face = |corners: [usize; 3]| {
        let [a, b, c] = corners.map(|corner| points[corner]);
        (corners, (c - a).cross(b - a).normalize_or_zero())
    };
    // Two faces back to back, which the fourth point makes a solid. A flat shape gets a sliver of thickness.
    let tolerance = edge.length() * 1e-10;
    let mut faces = vec![face([0, second, third]), face([0, third, second])];
    if (points[fourth] - first).dot(across).abs() <= tolerance {
        let thick = points.iter().flat_map(|point| [*point, point + across * edge.length() * 1e-4]);
        let thick: Vec<Vec3> = thick.map(|point| point.as_vec3()).collect();
        return if thick[0] == thick[1] { Vec::new() } else { self::faces(&thick) };
    }
    for index in [fourth].into_iter().chain(0..points.len()) {
        let facing =
            |(corners, normal): &mut ([usize; 3], DVec3)| normal.dot(points[index] - points[corners[0]]) > tolerance;
        let edges: Vec<_> = faces.extract_if(.., facing).flat_map(|([a, b, c], _)| [(a, b), (b, c), (c, a)]).collect();
        let known: FxHashSet<&(usize, usize)> = edges.iter().collect();
        faces.extend(edges.iter().filter(|(a, b)| !known.contains(&(*b, *a))).map(|&(a, b)| face([a, b, index])));
    }
    faces.into_iter().flat_map(|(corners, _)| corners.map(|corner| points[corner].as_vec3())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hulls_hold_every_point_and_are_closed() {
        let mut random = fastrand::Rng::with_seed(7);
        for round in 0..300 {
            // A coarse lattice, so that many points share a line or a plane, as those of boxes do.
            let depth = if round % 10 == 0 { 0 } else { 3 };
            let mut point =
                || Vec3::new(random.i8(-3..=3).into(), random.i8(-3..=3).into(), random.i8(0..=depth).into());
            let points: Vec<Vec3> = (0..8 + round % 60).map(|_| point()).collect();
            let faces = faces(&points);
            let normals: Vec<Vec3> = faces.chunks(3).map(|face| (face[2] - face[0]).cross(face[1] - face[0])).collect();
            assert!(normals.len() >= 4 && normals.iter().sum::<Vec3>().length() < 1e-3, "{points:?}");
            for (face, normal) in faces.chunks(3).zip(normals) {
                assert!(points.iter().all(|point| normal.dot(point - face[0]) < 1e-3), "{points:?}");
            }
            let outline = outline(points.iter().map(|point| point.truncate()).collect());
            for (a, b) in outline.iter().zip(outline.iter().cycle().skip(1)) {
                assert!(points.iter().all(|point| (b - a).perp_dot(point.truncate() - a) >= 0.0), "{points:?}");
            }
        }
    }
}
