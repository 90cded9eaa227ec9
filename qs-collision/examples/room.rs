//! Builds a room from six planes, then shoots a wall and drops a player on the floor.

use glam::{Vec3, vec3};
use qs_collision::{Bounds, Child, ClipNode, Hull, HullError, HullTree, Model};
use qs_collision::{Placement, Plane, Sweep};

/// The places in `room` where the origin of a box of this size can be.
fn hull(room: Bounds, size: Bounds) -> Result<Hull, HullError> {
    let (empty, solid) = (Child::Leaf(-1), Child::Leaf(-2));
    let (low, high) = (room.mins - size.mins, room.maxs - size.maxs);
    let mut nodes = Vec::new();
    for (normal, axis) in Vec3::AXES.into_iter().zip(0..) {
        let next = if axis == 2 { empty } else { Child::Node(axis * 2 + 2) };
        let children = [Child::Node(axis * 2 + 1), solid];
        nodes.push(ClipNode { plane: Plane::new(normal, low.dot(normal)), children });
        let children = [solid, next];
        nodes.push(ClipNode { plane: Plane::new(normal, high.dot(normal)), children });
    }
    HullTree::new(&nodes)?.hull(Child::Node(0), size)
}

fn main() -> Result<(), HullError> {
    let room = Bounds::new(Vec3::ZERO, Vec3::splat(256.0));
    let player = Bounds::new(vec3(-16.0, -16.0, -24.0), vec3(16.0, 16.0, 32.0));
    let boxes = [Some(hull(room, player)?), None, None];
    let model = Model::from_hulls(room, hull(room, Bounds::POINT)?, boxes);

    let middle = Vec3::splat(128.0);
    let shot = Sweep::line(middle, middle + vec3(1000.0, 200.0, 0.0));
    let fall = Sweep::of_box(middle, middle - Vec3::Z * 1000.0, player);
    for (name, sweep) in [("the shot", shot), ("the player", fall)] {
        let trace = model.trace(&sweep, &Placement::IDENTITY);
        println!("{name} stops at {} on a surface that faces {}", trace.end, trace.plane.normal);
    }
    Ok(())
}
