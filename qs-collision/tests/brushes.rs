//! Models of brushes and patches.

use glam::{Vec3, vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qs_collision::{
    Bounds, BrushError, Brushes, Contents, Model, PartId, Partition, PartitionNode, Patch,
    Placement, Plane, Side, Surface, Sweep, Trace,
};

const GAP: f32 = 1.0 / 32.0;
const CUBE: Bounds = Bounds::new(Vec3::splat(-8.0), Vec3::splat(8.0));

fn block(mins: Vec3, maxs: Vec3, flags: u32) -> Vec<Side> {
    let planes = Vec3::AXES.map(|n| [Plane::new(-n, -mins.dot(n)), Plane::new(n, maxs.dot(n))]);
    let side = |(texture, &plane)| Side::new(plane, Surface::new(flags, texture));
    (0..).zip(planes.as_flattened()).map(side).collect()
}

/// A slab whose top is at 0.
fn floor(from_x: f32, to_x: f32, flags: u32) -> Vec<Side> {
    block(vec3(from_x, -99.0, -16.0), vec3(to_x, 99.0, 0.0), flags)
}

fn model(list: &[(Contents, Vec<Side>)]) -> Model {
    let mut brushes = Brushes::new();
    for (contents, sides) in list {
        brushes.add_brush(*contents, sides).unwrap();
    }
    brushes.build(Bounds::POINT)
}

fn trace(model: &Model, start: Vec3, end: Vec3, size: Bounds) -> Trace {
    model.trace(&Sweep::of_box(start, end, size), &Placement::IDENTITY)
}

/// A tunnel along y, 128 wide, whose roof is 64 high in the middle.
fn arch() -> Vec<Vec3> {
    let row = |y| [vec3(-64.0, y, 0.0), vec3(0.0, y, 128.0), vec3(64.0, y, 0.0)];
    [-64.0, 0.0, 64.0].map(row).concat()
}

fn patched(controls: &[Vec3]) -> Model {
    let (mut brushes, patch) = (Brushes::new(), Patch::new(controls, [3, 3], None).unwrap());
    brushes.add_patch(Contents::SOLID, Surface::new(2, 7), &patch).unwrap();
    brushes.build(Bounds::POINT)
}

#[test]
fn a_box_of_any_size_stops_just_short_of_a_side_and_reports_it() {
    let model = model(&[(Contents::SOLID, floor(-99.0, 99.0, 2))]);
    let odd = Bounds::new(vec3(-1.0, -2.0, -5.0), vec3(3.0, 2.0, 40.0));
    let hit = trace(&model, Vec3::Z * 69.0, Vec3::Z * -59.0, odd);
    assert_eq!((hit.end, hit.plane), (Vec3::Z * (5.0 + GAP), Plane::new(Vec3::Z, 0.0)));
    assert_eq!((hit.surface, hit.contents), (Some(Surface::new(2, 5)), Contents::SOLID));
    assert!(!hit.start_solid && !hit.all_solid && !hit.in_open);
}

#[test]
fn a_move_may_leave_the_brush_that_it_starts_in() {
    let model = model(&[(Contents::SOLID, floor(-99.0, 99.0, 0))]);
    let from_inside = |end| trace(&model, -Vec3::Z, end, Bounds::POINT);
    let told = [Vec3::Z, Vec3::Z * -2.0, -Vec3::Z].map(from_inside);
    assert!(told.iter().all(|trace| trace.start_solid && trace.fraction == 1.0));
    assert_eq!(told.map(|trace| trace.all_solid), [false, true, true]);
}

#[test]
fn a_point_has_the_contents_of_every_brush_around_it() {
    let pool =
        [(Contents::WATER, floor(-9.0, 9.0, 0)), (Contents::PLAYER_CLIP, floor(0.0, 9.0, 0))];
    let at = |x| model(&pool).contents(vec3(x, 0.0, -1.0), &Placement::IDENTITY);
    let both = Contents::WATER | Contents::PLAYER_CLIP;
    assert_eq!([-10.0, -1.0, 0.0].map(at), [Contents::empty(), Contents::WATER, both]);
}

#[test]
fn a_turned_model_turns_its_normals() {
    let model = model(&[(Contents::SOLID, block(vec3(32.0, -8.0, -8.0), vec3(48.0, 8.0, 8.0), 0))]);
    let placed = Placement::new(Vec3::Z * 100.0, Vec3::Y * 90.0);
    let hit = model.trace(&Sweep::line(Vec3::Z * 100.0, vec3(0.0, 64.0, 100.0)), &placed);
    assert!(hit.end.abs_diff_eq(vec3(0.0, 32.0 - GAP, 100.0), 1e-4), "{hit:?}");
    assert!(hit.plane.normal.abs_diff_eq(-Vec3::Y, 1e-6), "{hit:?}");
}

#[test]
fn of_two_brushes_that_tie_the_one_in_the_later_leaf_counts() {
    let mut brushes = Brushes::new();
    let [west, east] = [floor(-99.0, 0.0, 1), floor(0.0, 99.0, 2)]
        .map(|sides| brushes.add_brush(Contents::SOLID, &sides).unwrap());
    let cut = PartitionNode { plane: Plane::new(Vec3::X, 0.0), children: [!0, !1] };
    let partition = Partition::new(&[cut], [[east], [west]]).unwrap();
    let model = brushes.build_within(Bounds::POINT, partition).unwrap();
    let landing = |x: f32| trace(&model, vec3(-x, 0.0, 40.0), vec3(x, 0.0, -20.0), CUBE).surface;
    assert_eq!([1.0, -1.0].map(|drift| landing(drift).unwrap().flags), [2, 1]);
}

#[test]
fn a_floor_within_the_gap_blocks_a_move_that_touches_a_wall_first() {
    let wall = (Contents::SOLID, block(vec3(9.0, -99.0, 0.0), Vec3::splat(99.0), 1));
    let floor = (Contents::SOLID, floor(-99.0, 99.0, 2));
    let start = Vec3::Z * (8.0 + GAP);
    let met = |list: &[_]| trace(&model(list), start, start + vec3(16.0, 0.0, -0.125), CUBE);
    let [floor_first, wall_first] =
        [[floor.clone(), wall.clone()], [wall, floor]].map(|it| met(&it));
    assert_eq!((floor_first.fraction, floor_first.plane.normal), (0.0, Vec3::Z));
    assert_eq!((wall_first.end.x, wall_first.plane.normal), (1.0 - GAP, -Vec3::X));
}

#[test]
fn a_partition_must_be_a_tree_of_its_own_parts() {
    let node = |children| PartitionNode { plane: Plane::new(Vec3::X, 0.0), children };
    let error = |nodes: Vec<_>| Partition::new(&nodes, [None::<PartId>]).unwrap_err();
    assert_eq!(error(vec![node([!0, 1])]), BrushError::MissingNode(1));
    assert_eq!(error(vec![node([!0, !1])]), BrushError::MissingLeaf(1));
    assert_eq!(error(vec![node([!0, 0])]), BrushError::NotATree(0));
    assert_eq!(error((1..600).map(|next| node([!0, next])).collect()), BrushError::TooDeep);

    let foreign = Brushes::new().add_brush(Contents::SOLID, &[]).unwrap();
    let partition = Partition::new(&[], [[foreign]]).unwrap();
    let built = Brushes::new().build_within(Bounds::POINT, partition);
    assert_eq!(built.unwrap_err(), BrushError::MissingPart(0));
}

#[test]
fn a_patch_is_cut_until_it_is_within_15_units_of_straight() {
    let controls = arch();
    let size = |steps| Patch::new(&controls, [3, 3], steps).unwrap().grid_size();
    assert_eq!([None, Some([3, 2]), Some([0, 0])].map(size), [[5, 2], [4, 3], [3, 3]]);
    let grid = Patch::new(&controls, [3, 3], None).unwrap().grid();
    assert_eq!(grid[..5].iter().map(|at| at.z).collect::<Vec<_>>(), [0.0, 48.0, 64.0, 48.0, 0.0]);
    assert!(Patch::new(&controls[..6], [3, 2], None).is_err());
}

#[test]
fn a_patch_stops_moves_from_both_sides_and_encloses_nothing() {
    let model = patched(&arch());
    let [above, below] = [128.0, 0.0].map(|z| vec3(16.0, 5.0, z));
    let down = trace(&model, above, below, Bounds::POINT);
    assert!((down.end.z - 56.0).abs() < 0.1, "{down:?}");
    assert_eq!(down.surface, Some(Surface::new(2, 7)));
    assert!(trace(&model, below, above, Bounds::POINT).end.z < 56.0);
    assert_eq!(model.contents(vec3(16.0, 5.0, 56.0), &Placement::IDENTITY), Contents::empty());
    let is_stuck = |z| trace(&model, Vec3::Z * z, Vec3::Z * z, CUBE).all_solid;
    assert_eq!([20.0, 64.0, 80.0].map(is_stuck), [false, true, false]);
}

#[test]
fn brushes_that_crowd_towards_a_point_or_coincide_are_all_found() {
    let sizes = (0..2000).map(|n| 1e6 * 0.8f32.powi(n).max(1e-6));
    let slab = |x| (Contents::SOLID, block(vec3(x, -x, -x), Vec3::splat(x * 1.1), 0));
    let model = model(&sizes.map(slab).collect::<Vec<_>>());
    let end = trace(&model, Vec3::ZERO, Vec3::X * 2e6, Bounds::POINT).end;
    assert!((end.x - (1.0 - GAP)).abs() < 1e-3, "{end}");
}

#[test]
fn a_patch_or_a_model_past_a_limit_is_refused() {
    let error = |count, size, steps| Patch::new(&vec![Vec3::ZERO; count], size, steps).unwrap_err();
    insta::assert_snapshot!(error(65 * 65, [65, 65], None), @"a patch has more than 4096 control points");
    insta::assert_snapshot!(error(9, [3, 3], Some([1024, 1024])), @"more than 16777216 sides");

    let mut brushes = Brushes::new();
    let added = std::iter::from_fn(|| brushes.add_brush(Contents::SOLID, &[]).ok()).count();
    assert_eq!(added, Brushes::MAX_SIDES / 8);
}

#[test]
fn leaves_that_list_large_brushes_over_and_over_are_not_followed_to_their_end() {
    // These two tie, and push each other out of a trace's table of the parts that it has tried.
    let mut brushes = Brushes::new();
    let mut add = |contents, sides: &[Side]| brushes.add_brush(contents, sides).unwrap();
    let first = add(Contents::SOLID, &floor(-99.0, 99.0, 1).repeat(8000));
    (1..512).for_each(|_| _ = add(Contents::SOLID, &[]));
    let second = add(Contents::WINDOW, &floor(-99.0, 99.0, 2).repeat(8000));
    let within = |repeats| {
        let partition = Partition::new(&[], [[second, first].repeat(repeats)]).unwrap();
        let model = brushes.clone().build_within(Bounds::POINT, partition).unwrap();
        let fall = trace(&model, Vec3::Z * 64.0, Vec3::ZERO, CUBE);
        let rest = trace(&model, Vec3::ZERO, Vec3::ZERO, CUBE);
        (fall.end.z, fall.surface.unwrap().flags, rest.contents)
    };
    assert_eq!(within(1), (8.0 + GAP, 1, Contents::STOPS_WORLD));
    assert_eq!(within(1 << 20), (8.0 + GAP, 2, Contents::STOPS_WORLD));
}

#[test]
fn a_trace_allocates_nothing() {
    let tie = [(Contents::SOLID, floor(-99.0, 0.0, 1)), (Contents::SOLID, floor(0.0, 99.0, 2))];
    let models = [model(&tie), patched(&arch())];
    let counted = allocation_counter::measure(|| {
        for model in &models {
            assert!(trace(model, Vec3::Z * 99.0, Vec3::Z * -99.0, CUBE).fraction < 1.0);
        }
    });
    assert_eq!(counted.count_total, 0);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_line_passes_between_the_facets_of_a_patch(heights in prop::array::uniform9(-8..=8i8), x in -60f32..60.0, y in -60f32..60.0) {
        let lifted = |(at, height): (&Vec3, f32)| at.with_z(height);
        let heights = heights.map(|height| f32::from(height) * 8.0);
        let model = patched(&arch().iter().zip(heights).map(lifted).collect::<Vec<_>>());
        let hit = trace(&model, vec3(x, y, 100.0), vec3(x, y, -100.0), Bounds::POINT);
        prop_assert!(hit.end.z >= -64.0);
    }
}
