//! Each rule, mostly on a corridor of cells that see their neighbours. Cell `n` is cluster `n`.

use glam::Vec3;
use qs_visibility::{
    Child, ClusterId, ClusterRows, Leaf, LeafId, PhsPolicy, Row, TouchedLeaves, Visibility,
};

use crate::map::{CELL, Map, SOLID};

const ALL: [u32; 6] = [0, 1, 2, 3, 4, 5];
const NONE: [u32; 0] = [];

fn corridor() -> Map {
    Map::grid(6, 1, 1)
}

fn with_phs(map: &Map) -> Visibility {
    let mut loaded = map.load().unwrap();
    loaded.apply_phs_policy(PhsPolicy::Always, true);
    loaded
}

fn at(x: f32) -> Vec3 {
    Vec3::X * x
}

fn cell(number: u32) -> Vec3 {
    at((number as f32 + 0.5) * CELL)
}

fn list(row: Row<'_>) -> Vec<u32> {
    row.clusters().map(|cluster| cluster.0).collect()
}

fn link(map: &Visibility, min: Vec3, max: Vec3) -> TouchedLeaves {
    let mut touched = TouchedLeaves::default();
    map.link(min, max, &mut touched);
    touched
}

fn touched(map: &Visibility, min: Vec3, max: Vec3) -> Vec<u32> {
    let mut clusters = link(map, min, max).clusters().unwrap().to_vec();
    clusters.sort();
    clusters
}

#[test]
fn a_point_on_a_plane_is_in_the_leaf_behind_it() {
    let map = corridor().load().unwrap();
    assert_eq!([0.0, 0.5, 128.0, 128.5].map(|x| map.leaf_at(at(x)).0), [0, 1, 1, 2]);
}

#[test]
fn a_box_touches_the_leaves_that_it_reaches_but_no_solid_one() {
    let mut map = corridor();
    map.leaves[2].solid = true;
    assert_eq!(touched(&map.load().unwrap(), at(-50.0), cell(3)), [0, 2, 3]);
}

#[test]
fn a_box_that_lies_against_an_axial_plane_stays_on_its_side() {
    assert_eq!(touched(&corridor().load().unwrap(), at(128.0), at(256.0)), [1]);
}

#[test]
fn a_box_that_lies_against_the_back_of_any_other_plane_crosses_it() {
    let mut map = Map::grid(2, 1, 0);
    map.planes[1].normal = Vec3::NEG_Y;
    let map = map.load().unwrap();
    assert_eq!(touched(&map, Vec3::new(1.0, -128.0, 0.0), Vec3::X), [0, 1]);
    assert_eq!(touched(&map, Vec3::new(1.0, -127.0, 0.0), Vec3::X), [0]);
}

#[test]
fn more_than_32_leaves_pass_every_pvs_test() {
    let mut map = Map::grid(48, 1, 1).load().unwrap();
    let spans = [32, 33].map(|cells| link(&map, cell(4), cell(3 + cells)));
    assert_eq!(spans.each_ref().map(|it| map.fat_pvs(cell(0)).reaches(it)), [false, true]);
    assert!(map.fat_pvs(at(-100.0)).reaches(&spans[1]));
}

#[test]
fn an_entity_never_linked_fails_every_pvs_test() {
    let mut map = corridor().load().unwrap();
    let mut touched = link(&map, cell(0), cell(0));
    assert!(map.pvs(LeafId(0)).reaches(&touched));
    touched.clear();
    assert_eq!(touched, TouchedLeaves::default());
    assert!(!map.pvs(LeafId(0)).reaches(&touched));
}

#[test]
fn the_fat_pvs_joins_the_rows_of_every_leaf_within_8_units() {
    let mut map = corridor().load().unwrap();
    assert_eq!(list(map.fat_pvs(at(119.5))), [0, 1]);
    assert_eq!(list(map.fat_pvs(at(120.0))), [0, 1, 2]);
    assert_eq!(list(map.fat_pvs(at(264.0))), [0, 1, 2, 3]);
    assert_eq!(list(map.fat_pvs(at(264.5))), [1, 2, 3]);
}

#[test]
fn deep_in_solid_the_fat_pvs_is_empty() {
    let mut map = corridor().load().unwrap();
    assert_eq!(list(map.fat_pvs(at(-8.0))), [0, 1]);
    assert_eq!(list(map.fat_pvs(at(-8.5))), NONE);
}

#[test]
fn leaf_0_sees_and_hears_everything_whatever_its_row() {
    let mut map = corridor();
    map.leaves[0].row = Some(u32::MAX);
    let mut map = with_phs(&map);
    assert_eq!(list(map.pvs(LeafId(0))), ALL);
    assert_eq!(list(map.phs(LeafId(0))), ALL);
}

#[test]
fn a_leaf_with_no_row_sees_everything_and_its_neighbours_hear_everything() {
    let mut map = corridor();
    map.leaves[1].row = None;
    let mut map = with_phs(&map);
    assert_eq!(list(map.fat_pvs(cell(0))), ALL);
    assert_eq!(list(map.pvs(LeafId(2))), [0, 1, 2]);
    assert_eq!(list(map.phs(LeafId(2))), ALL);
}

#[test]
fn with_no_visibility_data_every_leaf_sees_everything() {
    let mut map = corridor();
    map.bytes.clear();
    assert_eq!(list(map.load().unwrap().fat_pvs(cell(0))), ALL);
}

#[test]
fn the_phs_joins_the_rows_of_every_leaf_that_is_seen() {
    assert_eq!(list(with_phs(&corridor()).phs(LeafId(3))), [0, 1, 2, 3, 4]);
}

#[test]
fn sv_calcphs_is_never_always_or_only_for_several_players_on_a_small_map() {
    let built = |leaves, value, single_player| {
        let mut map = Map::grid(leaves, 1, 0).load().unwrap();
        map.apply_phs_policy(PhsPolicy::from_cvar(value), single_player);
        map.has_phs()
    };
    assert_eq!([0, 1, 2, 3].map(|value| built(6, value, false)), [false, true, true, true]);
    assert_eq!([0, 1, 2].map(|value| built(6, value, true)), [false, true, false]);
    // Rows are padded to 32 bits: 2,880 of 360 bytes are under 1 MB, and 2,881 of 364 are not.
    assert_eq!(
        [built(2880, 2, false), built(2881, 2, false), built(2881, 1, false)],
        [true, false, true]
    );
}

#[test]
fn hearing_culls_only_with_a_phs_and_with_neither_point_in_leaf_0() {
    let (mut map, solid) = (with_phs(&corridor()), at(-1.0));
    assert_eq!([2, 3].map(|source| map.can_hear(cell(0), cell(source))), [true, false]);
    assert!(map.can_hear(solid, cell(5)) && map.can_hear(cell(5), solid));
    map.apply_phs_policy(PhsPolicy::Never, false);
    assert!(map.can_hear(cell(0), cell(5)));
    assert_eq!(list(map.phs(LeafId(1))), ALL);
}

#[test]
fn a_run_of_zeros_past_the_row_and_bits_past_the_last_leaf_are_dropped() {
    let mut map = Map::grid(10, 1, 0);
    map.bytes = vec![1, 0, 200, 0, 1, 0xfe];
    map.leaves[1..].fill(Leaf { solid: false, row: Some(0) });
    map.leaves[2].row = Some(3);
    let mut map = map.load().unwrap();
    assert_eq!([1, 2].map(|leaf| list(map.pvs(LeafId(leaf)))), [[0], [9]]);
}

#[test]
fn the_nodes_and_leaves_of_doors_play_no_part() {
    let mut map = corridor();
    map.leaves.push(Leaf { solid: false, row: Some(u32::MAX) });
    map.split(Vec3::Z, 0.0, |_| [Child::Leaf(LeafId(7)), Child::Node(999)]);
    let map = map.load().unwrap();
    assert_eq!((map.cluster_count(), map.cluster_of(LeafId(7))), (6, None));
}

#[test]
fn leaves_that_the_rows_leave_out_see_everything_and_are_seen_from_everywhere() {
    let mut map = corridor();
    map.visible_leaves = 4;
    let mut map = map.load().unwrap();
    assert_eq!(list(map.fat_pvs(cell(0))), [0, 1, 4, 5]);
    assert_eq!(list(map.fat_pvs(cell(5))), ALL);
}

/// A corridor of 80 cells, 20 to a cluster.
fn clustered(rows: ClusterRows<'_>) -> Visibility {
    let map = Map::grid(80, 1, 0);
    assert_eq!(map.nodes[0].children[1], SOLID);
    let leaves: Vec<_> =
        (0..=80u32).map(|leaf| Some(ClusterId(leaf.checked_sub(1)? / 20))).collect();
    let mut map = Visibility::from_clusters(&map.planes, &map.nodes, &leaves, rows).unwrap();
    map.apply_phs_policy(PhsPolicy::Always, false);
    map
}

const NEIGHBOURS: ClusterRows<'_> =
    ClusterRows { clusters: 4, row_bytes: 2, bytes: &[0b11, 9, 0b111, 9, 0b1110, 9, 0b1100, 9] };

#[test]
fn the_leaves_of_a_cluster_share_its_row() {
    let mut map = clustered(NEIGHBOURS);
    assert_eq!([0, 19].map(|it| list(map.pvs(map.leaf_at(cell(it))))), [[0, 1], [0, 1]]);
    assert_eq!(list(map.fat_pvs(at(20.0 * CELL))), [0, 1, 2]);
    assert_eq!(list(map.phs(LeafId(80))), [1, 2, 3]);
    assert_eq!(list(map.fat_pvs(at(-9.0))), NONE);
}

#[test]
fn a_box_counts_each_cluster_once() {
    assert_eq!(touched(&clustered(NEIGHBOURS), at(-50.0), cell(45)), [0, 1, 2]);
}

#[test]
fn hearing_never_culls_on_a_map_of_clusters() {
    assert!(clustered(NEIGHBOURS).can_hear(cell(0), cell(79)));
}

#[test]
fn clusters_with_no_rows_see_everything() {
    let mut map = clustered(ClusterRows { clusters: 0, row_bytes: 0, bytes: &[] });
    assert_eq!(list(map.fat_pvs(cell(0))), [0, 1, 2, 3]);
}

#[test]
fn a_polygon_is_cut_into_a_piece_for_each_open_leaf() {
    let map = corridor().load().unwrap();
    let pieces = |from: f32, to: f32| {
        let corners = [(from, 8.0), (to, 8.0), (to, 16.0), (from, 16.0)];
        let mut pieces = Vec::new();
        map.cut(&corners.map(|(x, y)| Vec3::new(x, y, 0.0)), &mut 999, |cluster, piece| {
            let ends = [f32::min, f32::max].map(|end| piece.iter().map(|it| it.x).reduce(end));
            pieces.push((cluster.0, piece.len(), ends.map(|end| end.unwrap().round())));
        });
        pieces.sort_by_key(|piece| piece.0);
        pieces
    };
    let three = [(0, 4, [64.0, 128.0]), (1, 4, [128.0, 256.0]), (2, 4, [256.0, 300.0])];
    assert_eq!(pieces(64.0, 300.0), three);
    assert_eq!(pieces(128.0, 256.0), [three[1]], "an edge on a plane is no piece");
}

#[test]
fn cutting_stops_when_its_steps_run_out() {
    let map = corridor().load().unwrap();
    let across = [Vec3::Y, at(6.0 * CELL), Vec3::Y * 9.0];
    let cut = |mut steps| {
        let mut pieces = 0;
        map.cut(&across, &mut steps, |_, _| pieces += 1);
        (pieces, steps > 0)
    };
    assert_eq!([0, 16, 999].map(cut), [(0, false), (1, false), (6, true)]);
}
