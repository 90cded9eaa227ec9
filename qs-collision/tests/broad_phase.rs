//! What the broad phase finds, and in what order.

mod plain;

use glam::{Vec3, vec3};
use proptest::prelude::*;
use qs_collision::{Bounds, BoxId, BroadPhase, Group};

/// Its columns are 128 wide, with edges at the multiples of 128.
const WORLD: Bounds = Bounds::new(Vec3::splat(-4096.0), Vec3::splat(4096.0));

fn cube(x: f32, y: f32, radius: f32) -> Bounds {
    Bounds::POINT.grown(radius).moved(vec3(x, y, 0.0))
}

fn linked(boxes: &[(u32, Bounds)]) -> BroadPhase {
    let mut set = BroadPhase::new(WORLD);
    boxes.iter().for_each(|&(id, bounds)| set.link(BoxId(id), bounds));
    set
}

fn found(set: &BroadPhase, bounds: Bounds) -> Vec<u32> {
    let mut found = vec![BoxId(999)];
    set.query(bounds, &mut found);
    found.iter().map(|id| id.0).collect()
}

#[test]
fn faces_that_meet_touch() {
    let set = linked(&[(1, cube(0.0, 0.0, 8.0))]);
    assert_eq!(found(&set, cube(16.0, 0.0, 8.0)), [1]);
    assert_eq!(found(&set, cube(16.001, 0.0, 8.0)), []);
}

#[test]
fn within_a_column_the_box_linked_longest_ago_leads() {
    let here = cube(64.0, 64.0, 8.0);
    let set = linked(&[(3, here), (1, here.grown(30.0)), (2, here), (3, here)]);
    assert_eq!(found(&set, here), [1, 2, 3]);
}

#[test]
fn large_boxes_lead_and_the_rest_follow_by_x_then_y() {
    let set = linked(&[
        (1, cube(192.0, 64.0, 8.0)),
        (2, cube(64.0, 192.0, 8.0)),
        (3, cube(64.0, 64.0, 8.0)),
        (4, cube(500.0, 500.0, 300.0)),
    ]);
    assert_eq!(found(&set, cube(128.0, 128.0, 100.0)), [4, 3, 2, 1]);
}

#[test]
fn a_filter_leaves_the_order_as_it_was() {
    let here = cube(64.0, 64.0, 8.0);
    let mut found = Vec::new();
    linked(&[(3, here), (2, here), (1, here)]).query_where(
        Group(0)..=Group(0),
        here,
        &mut found,
        |id| id.0 != 2,
    );
    assert_eq!(found, [BoxId(3), BoxId(1)]);
}

#[test]
fn groups_are_searched_apart_and_a_change_of_group_keeps_the_order() {
    let here = cube(64.0, 64.0, 8.0);
    let mut set = linked(&[(3, here), (2, here)]);
    set.link_in(Group(2), BoxId(1), here);
    set.regroup(BoxId(3), Group(1));
    let within = |first, last| {
        let mut found = Vec::new();
        set.query_where(Group(first)..=Group(last), here, &mut found, |_| true);
        found.iter().map(|id| id.0).collect::<Vec<_>>()
    };
    assert_eq!([within(0, 0), within(1, 2), within(3, 9)], [vec![2], vec![3, 1], vec![]]);
    assert_eq!(found(&set, here), [3, 2, 1]);
}

#[test]
fn a_box_is_found_only_where_it_was_last_linked() {
    let (old, new) = (cube(0.0, 0.0, 8.0), cube(1e7, -1e7, 800.0));
    let mut set = linked(&[(5, old), (5, new)]);
    assert_eq!((found(&set, old), found(&set, new)), (vec![], vec![5]));
    assert_eq!(set.bounds(BoxId(5)), Some(new));
    for id in [5, 5, 70_000] {
        set.unlink(BoxId(id));
    }
    assert_eq!((found(&set, new), set.bounds(BoxId(5))), (vec![], None));
}

#[test]
fn moves_and_queries_allocate_nothing_once_there_is_room() {
    let at = |id: u32, step: f32| cube((id % 50) as f32 * 5.0 + step, (id / 50) as f32 * 5.0, 2.0);
    let mut set = linked(&(0..2500).map(|id| (id, at(id, 0.0))).collect::<Vec<_>>());
    let mut found = Vec::with_capacity(16);
    let made = allocation_counter::measure(|| {
        for id in 0..2500 {
            set.link(BoxId(id), at(id, 1000.0));
            set.query(at(id, 1000.0).grown(2.0), &mut found);
            assert!(found.contains(&BoxId(id)));
        }
    });
    assert_eq!(made.count_total, 0);
}

#[test]
fn boxes_are_found_after_the_grid_has_grown() {
    let at = |id: u32| cube((id % 70) as f32 * 40.0, (id / 70) as f32 * 40.0, 2.0);
    let set = linked(&(0..4900).map(|id| (id, at(id))).collect::<Vec<_>>());
    assert!((0..4900).all(|id| found(&set, at(id).grown(9.0)) == [id]));
}

fn coordinate() -> impl Strategy<Value = f32> {
    let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30, 4_194_300.0, -4_194_300.0, 8100.0];
    prop_oneof![
        40 => -40.0_f32..40.0,
        20 => (-3..3).prop_map(|n| n as f32 * 16.0),
        // Far enough apart to share a cell where the finest grid wraps.
        4 => (-2..2, -20.0_f32..20.0).prop_map(|(n, at)| n as f32 * 1024.0 + at),
        4 => -9000.0_f32..9000.0,
        1 => prop::sample::select(odd.to_vec()),
    ]
}

fn bounds() -> impl Strategy<Value = Bounds> {
    let side = prop_oneof![12 => 0.0_f32..16.0, 4 => Just(16.0), 4 => 0.0_f32..80.0, 2 => 0.0_f32..3000.0, 1 => coordinate()];
    let corner = [coordinate(), coordinate(), coordinate()].prop_map(Vec3::from);
    (corner, side).prop_map(|(mins, side)| Bounds::new(mins, mins + side))
}

proptest! {
    #![proptest_config(plain::seeded(12))]

    #[test]
    fn results_equal_those_of_a_list_for_each_column(
        world in prop_oneof![Just(WORLD), Just(cube(300.0, -77.0, 20_000.0))],
        steps in prop::collection::vec((0..300_u32, prop::option::weighted(0.85, bounds()), bounds()), 600),
    ) {
        let (mut fast, mut plain) = (BroadPhase::new(world), plain::ColumnLists::new(world));
        let mut found = Vec::new();
        for (id, bounds, query) in steps {
            if let Some(bounds) = bounds {
                fast.link(BoxId(id), bounds);
                plain.link(BoxId(id), bounds);
            } else {
                fast.unlink(BoxId(id));
                plain.unlink(BoxId(id));
            }
            fast.query(query, &mut found);
            prop_assert_eq!(&found, &plain.query(query));
        }
    }
}
