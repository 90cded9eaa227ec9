//! Each way in which a map can be broken, and what is said about it.

use insta::assert_snapshot;
use qs_visibility::{Child, ClusterId, ClusterRows, MAX_LEAVES, MAX_NODES, Visibility};

use crate::map::Map;

/// The error for a corridor of 20 cells after `damage`.
fn refusal(damage: impl FnOnce(&mut Map)) -> String {
    let mut map = Map::grid(20, 1, 1);
    damage(&mut map);
    map.load().unwrap_err().to_string()
}

/// The error for a map of one open leaf, in `cluster`.
fn cluster_refusal(cluster: u32, clusters: u32, row_bytes: u32, bytes: usize) -> String {
    let (map, leaves) = (Map::grid(1, 1, 0), [None, Some(ClusterId(cluster))]);
    let rows = ClusterRows { clusters, row_bytes, bytes: &vec![0; bytes] };
    Visibility::from_clusters(&map.planes, &map.nodes, &leaves, rows).unwrap_err().to_string()
}

#[test]
fn a_map_needs_a_root() {
    assert_snapshot!(refusal(|map| map.nodes.clear()), @"the map has no nodes");
}

#[test]
fn a_cycle_or_a_shared_node_is_refused() {
    let cycle = refusal(|map| map.nodes[3].children[0] = Child::Node(0));
    assert_snapshot!(cycle, @"node 0 is reached twice, so the nodes are not a tree");
    let shared = refusal(|map| map.nodes[0].children[1] = Child::Node(1));
    assert_snapshot!(shared, @"node 1 is reached twice, so the nodes are not a tree");
}

#[test]
fn an_index_past_its_array_is_refused() {
    let child = |index| refusal(|map| map.nodes[2].children[1] = Child::from_index(index));
    assert_snapshot!(child(20), @"node 2 names node 20, but the map has only 20");
    assert_snapshot!(child(-22), @"node 2 names leaf 21, but the map has only 21");
    assert_snapshot!(child(i32::MIN), @"node 2 names leaf 2147483647, but the map has only 21");
    assert_snapshot!(refusal(|map| map.planes.truncate(1)), @"node 1 names plane 1, but the map has only 1");
    assert_snapshot!(refusal(|map| map.leaves.clear()), @"node 0 names leaf 0, but the map has only 0");
    assert_snapshot!(cluster_refusal(4, 4, 1, 4), @"leaf 1 is in cluster 4, but the map has only 4");
}

#[test]
fn a_row_that_is_cut_anywhere_is_refused() {
    // The last row is a run of two zeros, then one byte.
    for lost in 1..=3 {
        let cut = refusal(|map| map.bytes.truncate(map.bytes.len() - lost));
        assert_eq!(cut, "the visibility data ends before the row of leaf 20 does");
    }
    let outside = refusal(|map| map.leaves[5].row = Some(u32::MAX));
    assert_snapshot!(outside, @"the visibility data ends before the row of leaf 5 does");
}

#[test]
fn rows_of_clusters_that_are_too_few_or_too_short_are_refused() {
    assert_snapshot!(cluster_refusal(0, 9, 2, 17), @"17 bytes of visibility data in rows of 2 cannot hold 9 clusters");
    assert_snapshot!(cluster_refusal(0, 9, 1, 99), @"99 bytes of visibility data in rows of 1 cannot hold 9 clusters");
}

#[test]
fn a_map_past_a_limit_is_refused() {
    let leaves = refusal(|map| map.leaves.resize(MAX_LEAVES + 1, map.leaves[0]));
    assert_snapshot!(leaves, @"the map has 4194305 leaves, and the limit is 4194304");
    let nodes = refusal(|map| map.nodes.resize(MAX_NODES + 1, map.nodes[0]));
    assert_snapshot!(nodes, @"the map has 8388609 nodes, and the limit is 8388608");
    assert_snapshot!(cluster_refusal(1 << 30, 0, 0, 0), @"the map has 1073741825 clusters, and the limit is 4194304");
}
