//! Builds a row of five rooms, each of which sees the next, and walks a listener past a barrel.

use glam::Vec3;
use qs_visibility::{
    Child, Error, Leaf, LeafId, LeafRows, Node, PhsPolicy, Plane, TouchedLeaves, Visibility,
};

const ROOMS: u32 = 5;
const WIDTH: f32 = 256.0;

/// Room `n` is leaf `n + 1`. Each node cuts the first room off those that remain.
fn rooms() -> Result<Visibility, Error> {
    let room = |number| Child::Leaf(LeafId(number + 1));
    let (mut planes, mut nodes) = (Vec::new(), Vec::new());
    for wall in 1..ROOMS {
        let rest = if wall + 1 < ROOMS { Child::Node(wall) } else { room(wall) };
        nodes.push(Node { plane: wall - 1, children: [rest, room(wall - 1)] });
        planes.push(Plane { normal: Vec3::X, dist: wall as f32 * WIDTH });
    }
    let mut leaves = vec![Leaf { solid: true, row: None }];
    leaves.extend((0..ROOMS).map(|number| Leaf { solid: false, row: Some(number) }));
    let bytes = [0b00011, 0b00111, 0b01110, 0b11100, 0b11000];
    Visibility::from_leaves(
        &planes,
        &nodes,
        &leaves,
        LeafRows { visible_leaves: ROOMS, bytes: &bytes },
    )
}

fn main() -> Result<(), Error> {
    let mut map = rooms()?;
    map.apply_phs_policy(PhsPolicy::Always, true);

    let (barrel, mut touched) = (Vec3::X * 128.0, TouchedLeaves::default());
    map.link(barrel - 16.0, barrel + 16.0, &mut touched);

    for x in [128.0, 384.0, 520.0, 521.0, 900.0] {
        let eye = Vec3::X * x;
        let seen = map.fat_pvs(eye).reaches(&touched);
        let heard = map.can_hear(eye, barrel);
        println!("x = {x}, leaf {}: seen {seen}, heard {heard}", map.leaf_at(eye).0);
    }
    Ok(())
}
