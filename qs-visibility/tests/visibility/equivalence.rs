//! On random trees the packed walks and cached rows give what the plain reading gives, and on
//! random damage they give an error or an answer.

use std::collections::BTreeSet;

use glam::Vec3;
use proptest::array::uniform3;
use proptest::collection::{btree_set, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use qs_visibility::{Child, Eye, Leaf, LeafId, Node, PhsPolicy, Plane, Row, TouchedLeaves};

use crate::map::{Map, SOLID};

/// Multiples of 4, so that shapes often lie exactly on a plane or 8 units from it.
fn coordinate() -> impl Strategy<Value = f32> {
    (-8..=8).prop_map(|step| step as f32 * 4.0)
}

fn point() -> impl Strategy<Value = Vec3> {
    uniform3(coordinate()).prop_map(Vec3::from)
}

fn plane() -> impl Strategy<Value = Plane> {
    let slanted = [Vec3::NEG_X, Vec3::new(0.6, -0.8, 0.0), Vec3::new(-0.48, 0.6, 0.64)];
    (select([Vec3::AXES, slanted].concat()), coordinate())
        .prop_map(|(normal, dist)| Plane { normal, dist })
}

/// Grows a tree by splitting one of its leaves at a time.
fn map() -> impl Strategy<Value = Map> {
    let row = option::weighted(0.97, btree_set(0..140u32, 0..6));
    vec((any::<Index>(), plane(), prop::bool::weighted(0.1), row), 1..140).prop_map(|splits| {
        let mut map = Map::new();
        let count = splits.len() as u32;
        map.visible_leaves = count;
        for (number, (place, plane, solid, row)) in (0..).zip(splits) {
            match row {
                Some(row) => map.add_leaf(solid, row.into_iter().filter(|&it| it < count)),
                None => map.leaves.push(Leaf { solid, row: None }),
            }
            let mut open = map
                .nodes
                .iter_mut()
                .flat_map(|node| &mut node.children)
                .filter(|it| matches!(it, Child::Leaf(_)));
            let split = open.nth(place.index(number as usize + 1));
            let old = split.map_or(SOLID, |child| std::mem::replace(child, Child::Node(number)));
            map.planes.push(plane);
            map.nodes
                .push(Node { plane: number, children: [Child::Leaf(LeafId(number + 1)), old] });
        }
        map
    })
}

fn set_of(row: Row<'_>) -> BTreeSet<u32> {
    row.clusters().map(|cluster| cluster.0).collect()
}

fn any_point() -> impl Strategy<Value = Vec3> {
    uniform3(prop::num::f32::ANY).prop_map(Vec3::from)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1996),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_eye_that_moves_sees_what_a_new_one_would(
        map in map(),
        mut place in point(),
        steps in vec((point(), select(&[0.0, 1e-7, 0.003, 0.0625, 0.25][..])), 60),
    ) {
        let (mut loaded, mut eye) = (map.load().unwrap(), Eye::default());
        for (step, scale) in steps {
            place += step * scale;
            let seen = loaded.fat_pvs_of(&mut eye, place);
            prop_assert_eq!(seen.words(), loaded.fat_pvs(place).words());
        }
    }

    #[test]
    fn an_occluder_meets_only_lines_that_the_map_stops_by_then(
        map in map(),
        within in vec(point(), 16),
        lines in vec((point(), point()), 16),
    ) {
        let loaded = map.load().unwrap();
        for within in within.into_iter().map(|point| point + Vec3::new(1.3, 1.1, 1.7)) {
            let Some(occluder) = loaded.occluder_at(within) else { continue };
            prop_assert_eq!(loaded.cluster_of(loaded.leaf_at(within)), None);
            for &(start, end) in &lines {
                let Some(met) = occluder.meets(start, end) else { continue };
                prop_assert_eq!(loaded.cluster_of(loaded.leaf_at(met)), None);
                let stop = loaded.line_of_sight(start, end);
                prop_assert!(start.distance(stop) <= start.distance(met));
            }
        }
    }

    #[test]
    fn points_find_the_plain_leaf_and_rows(map in map(), points in vec(point(), 4)) {
        let mut loaded = map.load().unwrap();
        loaded.apply_phs_policy(PhsPolicy::Always, false);
        for point in points {
            let leaf = loaded.leaf_at(point);
            prop_assert_eq!(leaf.0, map.plain_leaf_at(point));
            prop_assert_eq!(set_of(loaded.phs(leaf)), map.plain_phs(leaf.0));
            prop_assert_eq!(set_of(loaded.pvs(leaf)), map.plain_pvs(leaf.0));
            prop_assert_eq!(set_of(loaded.fat_pvs(point)), map.plain_fat_pvs(point));
        }
    }

    #[test]
    fn boxes_touch_the_plain_leaves(map in map(), corners in vec((point(), point()), 16)) {
        let loaded = map.load().unwrap();
        let (mut touched, mut plain) = (TouchedLeaves::default(), Vec::new());
        for (a, b) in corners {
            loaded.link(a.min(b), a.max(b), &mut touched);
            map.plain_link(a.min(b), a.max(b), &mut plain);
            let mut found = touched.clusters().map(<[u32]>::to_vec);
            found.iter_mut().chain([&mut plain]).for_each(|clusters| clusters.sort());
            prop_assert_eq!(found.as_ref(), (plain.len() <= 32).then_some(&plain));
        }
    }

    #[test]
    fn a_box_within_its_leeway_touches_the_same_leaves(
        map in map(),
        (a, b) in (point(), point()),
        moves in vec((point(), point(), select(&[0.0, 0.002, 0.0625, 0.25][..])), 32),
    ) {
        let loaded = map.load().unwrap();
        let [mut before, mut after] = Default::default();
        let (mut min, mut max) = (a.min(b) - 1.0, a.max(b) + 1.0);
        for (low, high, scale) in moves {
            let leeway = loaded.link_with_leeway(min, max, &mut before);
            (min, max) = (min + low * scale, max + high * scale);
            loaded.link(min, max, &mut after);
            prop_assert!(!leeway.holds(min, max) || before == after);
        }
    }

    #[test]
    fn a_damaged_map_is_refused_or_answers_within_its_own_bounds(
        mut map in map(),
        damage in vec((0..6, any::<Index>(), 0..160u32), 1..3),
        (a, b) in (any_point(), any_point()),
    ) {
        for (kind, place, value) in damage {
            match kind {
                0 => place.get_mut(&mut map.nodes).children[0] = Child::from_index(value as i32 - 80),
                1 => place.get_mut(&mut map.planes).normal = a,
                2 => *place.get_mut(&mut map.leaves) = Leaf { solid: false, row: Some(value) },
                3 => map.bytes.truncate(map.bytes.len().saturating_sub(value as usize % 4)),
                4 => map.bytes.insert(place.index(map.bytes.len() + 1), value as u8 / 2),
                _ => map.visible_leaves = value,
            }
        }
        if let Ok(mut loaded) = map.load() {
            loaded.apply_phs_policy(PhsPolicy::Always, false);
            let mut touched = TouchedLeaves::default();
            loaded.link(a, b, &mut touched);
            let mut named = set_of(loaded.fat_pvs(a));
            named.extend(touched.clusters().unwrap_or_default());
            for leaf in (0..=map.leaves.len() as u32).step_by(7).map(LeafId).chain([loaded.leaf_at(b)]) {
                named.extend(loaded.phs(leaf).clusters().last().map(|cluster| cluster.0));
            }
            prop_assert!(named.iter().all(|&cluster| (cluster as usize) < loaded.cluster_count()));
        }
    }
}

#[test]
fn an_occluder_fills_its_leaf() {
    let mut map = Map::new();
    map.visible_leaves = 1;
    map.add_leaf(false, []);
    map.planes.push(Plane { normal: Vec3::new(0.6, 0.8, 0.0), dist: 0.0 });
    map.nodes.push(Node { plane: 0, children: [Child::Leaf(LeafId(1)), SOLID] });
    let (loaded, open) = (map.load().unwrap(), Vec3::splat(50.0));
    let wall = loaded.occluder_at(-Vec3::ONE).unwrap();
    let meets = |end| wall.meets(open, end).is_some();
    assert_eq!(
        [Vec3::new(-300.0, 50.0, 50.0), Vec3::new(-60.0, 50.0, 0.0)].map(meets),
        [true, false]
    );
    assert!(loaded.occluder_at(open).is_none());
    assert_eq!(qs_visibility::Occluder::default().meets(-open, open), None);
}
