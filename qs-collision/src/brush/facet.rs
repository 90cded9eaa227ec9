//! Turns a cell of a patch's grid into thin solids, with the bevels that a box needs.

use glam::Vec3;

use crate::Plane;

const SAME_NORMAL: f64 = 0.00001;
const SAME_DISTANCE: f64 = 0.01;
/// How far a corner may lie off a plane and still be on it.
const ON_PLANE: f64 = 0.1;

/// The direction and the length, rounded as in FTE. No length gives no direction.
pub(super) fn unit(vector: Vec3) -> (Vec3, f32) {
    let length = vector.length();
    (if length == 0.0 { vector } else { vector * (1.0 / length) }, length)
}

/// Gives `add` the planes of each facet of a cell: one if it is flat, or else two triangles.
pub(super) fn of_cell([a, b, c, d]: [Vec3; 4], mut add: impl FnMut(&[Plane])) {
    match planes(&[a, b, c, d]) {
        Some(quad) => add(&quad),
        None => [[a, b, d], [d, b, c]].iter().filter_map(|it| planes(it)).for_each(|it| add(&it)),
    }
}

/// The face, then the sides of its box, then a bevel wherever an edge of a box could meet its own.
fn planes(corners: &[Vec3]) -> Option<Vec<Plane>> {
    let normal = unit((corners[2] - corners[0]).cross(corners[1] - corners[0])).0;
    let face = Plane::new(normal, corners[0].dot(normal));
    let is_off = |&corner: &Vec3| f64::from(face.distance_to(corner)).abs() > ON_PLANE;
    if is_same(face, Plane::default()) || corners[3..].iter().any(is_off) {
        return None;
    }
    let mut planes = Vec::with_capacity(32);
    planes.push(snapped(face));

    let directions = || (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]);
    for (axis, sign) in directions() {
        if planes[0].normal[axis] != sign {
            let dist = corners.iter().map(|corner| corner[axis] * sign).fold(f32::MIN, f32::max);
            planes.push(Plane::new(along(axis, sign), dist));
        }
    }

    for (index, &corner) in corners.iter().enumerate() {
        let (edge, length) = unit(corner - corners[(index + 1) % corners.len()]);
        if length < 0.5 || nearest_axis(edge).is_some() {
            continue;
        }
        for (axis, sign) in directions() {
            let (normal, length) = unit(edge.cross(along(axis, sign)));
            let bevel = Plane::new(normal, corner.dot(normal));
            if length >= 0.5
                && corners.iter().all(|&other| f64::from(bevel.distance_to(other)) <= ON_PLANE)
                && !planes.iter().any(|&plane| is_same(plane, bevel))
            {
                planes.push(bevel);
            }
        }
    }
    planes.iter_mut().for_each(|plane| *plane = snapped(*plane));
    Some(planes)
}

/// A unit vector whose zeros are positive, since a program can see their sign.
fn along(axis: usize, sign: f32) -> Vec3 {
    let mut vector = Vec3::ZERO;
    vector[axis] = sign;
    vector
}

fn is_same(a: Plane, b: Plane) -> bool {
    f64::from((a.normal - b.normal).abs().max_element()) < SAME_NORMAL
        && f64::from((a.dist - b.dist).abs()) < SAME_DISTANCE
}

fn nearest_axis(direction: Vec3) -> Option<Vec3> {
    let axis = (0..3).find(|&n| f64::from((direction[n].abs() - 1.0).abs()) < SAME_NORMAL)?;
    Some(along(axis, direction[axis].signum()))
}

/// Makes a plane that is all but axial, or all but at a whole distance, exactly so.
fn snapped(Plane { normal, dist }: Plane) -> Plane {
    let whole = (dist + 0.5f32.copysign(dist)) as i32 as f32;
    let is_whole = f64::from((dist - whole).abs()) < SAME_DISTANCE;
    Plane::new(nearest_axis(normal).unwrap_or(normal), if is_whole { whole } else { dist })
}
