//! Memory and stack stay bounded however large or deep the map.

use glam::Vec3;
use qs_visibility::{Child, Leaf, LeafId, Node, PhsPolicy, Plane, TouchedLeaves};

use crate::map::{CELL, Map, SOLID};

#[test]
fn a_map_of_100_000_leaves_takes_little_memory_and_its_queries_allocate_nothing() {
    let (width, map) = (320, Map::grid(320, 320, 1));
    let mut loaded = None;
    let loading = allocation_counter::measure(|| {
        loaded.insert(map.load().unwrap()).apply_phs_policy(PhsPolicy::Always, false);
    });
    // Every row unpacked would take 1.3 GB.
    assert!(loading.bytes_max < 40 << 20, "{} bytes", loading.bytes_max);

    let (mut loaded, mut touched) = (loaded.unwrap(), TouchedLeaves::default());
    let querying = allocation_counter::measure(|| {
        // More rows than the caches hold, twice, so that each is evicted and unpacked again.
        for (x, y) in (0..2).flat_map(|_| (10..13).flat_map(|y| (10..310).map(move |x| (x, y)))) {
            let point = (Vec3::new(x as f32, y as f32, 0.0) + 0.5) * CELL;
            let leaf = loaded.leaf_at(point);
            assert_eq!(leaf, LeafId(1 + y * width + x));
            let count = |words: &[u64]| words.iter().map(|word| word.count_ones()).sum::<u32>();
            assert_eq!(count(loaded.phs(leaf).words()), 25);
            loaded.link(point, point, &mut touched);
            let seen = loaded.fat_pvs(point);
            assert_eq!((count(seen.words()), seen.reaches(&touched)), (9, true));
        }
    });
    assert_eq!(querying.count_total, 0);
}

#[test]
fn a_tree_of_any_depth_is_walked_on_another_thread_with_a_small_stack() {
    // A spine of 50,000 nodes, each with a twig on one side or the other, and one open leaf at its end.
    let mut map = Map::new();
    map.visible_leaves = 1;
    map.add_leaf(false, [0]);
    map.planes.push(Plane { normal: Vec3::X, dist: 0.0 });
    for spine in (0..50_000).map(|it| it * 2) {
        let mut children = [Child::Node(spine + 1), Child::Node(spine + 2)];
        children.rotate_left(spine as usize / 2 % 2);
        map.nodes.extend([children, [SOLID; 2]].map(|children| Node { plane: 0, children }));
    }
    map.nodes.push(Node { plane: 0, children: [SOLID, Child::Leaf(LeafId(1))] });

    let mut loaded = map.load().unwrap();
    let walk = move || {
        let mut touched = TouchedLeaves::default();
        loaded.link(Vec3::NEG_ONE, Vec3::ONE, &mut touched);
        assert_eq!(touched.clusters(), Some(&[0][..]));
        assert_eq!(loaded.fat_pvs(Vec3::ZERO).words(), [1]);
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(walk).unwrap().join().unwrap();
}

#[test]
fn a_fat_pvs_of_more_than_128_mib_of_rows_is_everything_and_a_phs_counts_them_as_stored() {
    // A row is 8 KiB, so 16,384 may be joined. The first `near` leaves lie at the origin.
    let seen_and_heard = |near: u32| {
        let mut map = Map::new();
        map.visible_leaves = 1 << 16;
        map.add_leaf(false, 0..near);
        map.add_leaf(false, []);
        map.leaves.resize(1 + (1 << 16), Leaf { solid: false, row: map.leaves[2].row });
        map.planes.push(Plane::new(Vec3::X, 0.0));
        map.nodes.extend((1..=near).map(|next| {
            let rest = if next < near { Child::Node(next) } else { SOLID };
            Node { plane: 0, children: [Child::Leaf(LeafId(next)), rest] }
        }));
        let mut map = map.load().unwrap();
        map.apply_phs_policy(PhsPolicy::Always, false);
        [map.fat_pvs(Vec3::ZERO).clusters().count(), map.phs(LeafId(1)).clusters().count()]
    };
    assert_eq!([16_384, 16_385].map(seen_and_heard), [[16_384; 2], [65_536, 16_385]]);
}

#[test]
fn a_phs_of_more_than_128_mib_of_stored_rows_is_everything() {
    // All leaves but the first share a row of 256 KiB, with no zero byte to pack.
    let heard = |seen: u32| {
        let mut map = Map::new();
        map.visible_leaves = 1 << 21;
        map.add_leaf(false, 0..seen);
        map.add_leaf(false, (0..1 << 21).step_by(8));
        map.leaves.resize(1 + (1 << 21), map.leaves[2]);
        map.planes.push(Plane::new(Vec3::X, 0.0));
        map.nodes.push(Node { plane: 0, children: [Child::Leaf(LeafId(1)), SOLID] });
        let mut map = map.load().unwrap();
        map.apply_phs_policy(PhsPolicy::Always, false);
        map.phs(LeafId(1)).words().iter().map(|word| word.count_ones()).sum::<u32>()
    };
    assert_eq!([8, 600].map(heard), [(1 << 18) + 7, 1 << 21]);
}
