//! Traces and contents against hulls and boxes.

mod plain;

use glam::{Vec3, vec3};
use proptest::prelude::*;
use qs_collision::{Bounds, Child, ClipNode, Contents, HullError, HullTree, Model};
use qs_collision::{Placement, Plane, Sweep, Trace};

const EMPTY: Child = Child::Leaf(-1);
const SOLID: Child = Child::Leaf(-2);
const WATER: Child = Child::Leaf(-3);
const GAP: f32 = 1.0 / 32.0;
const HERE: &Placement = &Placement::IDENTITY;
const PLAYER: Bounds = upright(16.0, -24.0, 32.0);

const fn upright(radius: f32, bottom: f32, top: f32) -> Bounds {
    Bounds::new(vec3(-radius, -radius, bottom), vec3(radius, radius, top))
}

fn cut(normal: Vec3, dist: f32, front: Child, back: Child) -> ClipNode {
    ClipNode { plane: Plane::new(normal, dist), children: [front, back] }
}

fn model(nodes: &[ClipNode]) -> Model {
    let hull = HullTree::new(nodes).unwrap().hull(Child::Node(0), Bounds::POINT).unwrap();
    Model::from_hulls(Bounds::POINT, hull, [None, None, None])
}

/// Air above 64, then `fluid`, then rock below 0.
fn pool(fluid: Child) -> Model {
    model(&[cut(Vec3::Z, 64.0, EMPTY, Child::Node(1)), cut(Vec3::Z, 0.0, fluid, SOLID)])
}

fn vertical(from: f32, to: f32) -> Sweep {
    Sweep::line(Vec3::Z * from, Vec3::Z * to)
}

fn flags(trace: &Trace) -> [bool; 4] {
    [trace.all_solid, trace.start_solid, trace.in_open, trace.in_water]
}

#[test]
fn a_line_stops_just_short_of_a_solid_and_notes_what_it_passed() {
    let trace = pool(WATER).trace(&vertical(128.0, -128.0), HERE);
    assert_eq!((trace.fraction, trace.end), ((128.0 - GAP) / 256.0, Vec3::Z * GAP));
    assert_eq!((trace.plane, trace.contents), (Plane::new(Vec3::Z, 0.0), Contents::SOLID));
    assert_eq!(flags(&trace), [false, false, true, true]);
}

#[test]
fn every_way_through_a_pool() {
    let heights = [("air", 96.0), ("water", 32.0), ("rock", -32.0)];
    let line = |(from, start): (&str, f32), (to, end): (&str, f32)| {
        let trace = pool(WATER).trace(&vertical(start, end), HERE);
        let set =
            ["all_solid", "start_solid", "in_open", "in_water"].into_iter().zip(flags(&trace));
        let set: Vec<_> = set.filter_map(|(name, is_set)| is_set.then_some(name)).collect();
        format!("{from} to {to}: ends at {}, {}\n", trace.end.z, set.join(" "))
    };
    let all: String = heights.iter().flat_map(|&from| heights.map(|to| line(from, to))).collect();
    insta::assert_snapshot!(all, @"
    air to air: ends at 96, in_open
    air to water: ends at 32, in_open in_water
    air to rock: ends at 0.03125, in_open in_water
    water to air: ends at 96, in_open in_water
    water to water: ends at 32, in_water
    water to rock: ends at 0.03125, in_water
    rock to air: ends at 96, start_solid in_open in_water
    rock to water: ends at 32, start_solid in_water
    rock to rock: ends at -32, all_solid start_solid
    ");
}

#[test]
fn the_mask_says_what_stops_a_line() {
    let trace = pool(WATER).trace(&vertical(128.0, -128.0).with_mask(Contents::WATER), HERE);
    assert_eq!((trace.end.z, trace.contents), (64.0 + GAP, Contents::WATER));
}

#[test]
fn a_line_that_starts_in_a_solid_may_leave_it() {
    let leaves = pool(WATER).trace(&vertical(-10.0, 10.0), HERE);
    assert_eq!((leaves.fraction, flags(&leaves)), (1.0, [false, true, false, true]));
    let stays = pool(WATER).trace(&vertical(-10.0, -20.0), HERE);
    assert_eq!((stays.fraction, flags(&stays)), (1.0, [true, true, false, false]));
}

#[test]
fn a_buried_line_hits_the_plane_between_two_solids() {
    let trace = pool(SOLID).trace(&vertical(32.0, -32.0), HERE);
    assert_eq!((trace.end.z, flags(&trace)), (GAP, [true, true, false, false]));
}

#[test]
fn a_move_of_no_length_reports_what_is_there() {
    let wet = pool(WATER).trace(&vertical(5.0, 5.0), HERE);
    assert_eq!((wet.contents, flags(&wet)), (Contents::WATER, [false, false, false, true]));
    assert_eq!(flags(&pool(WATER).trace(&vertical(-5.0, -5.0), HERE)), [true, true, false, false]);
}

#[test]
fn an_end_that_is_not_finite_is_not_traced() {
    for end in [f32::NAN, f32::NEG_INFINITY] {
        let sweep = vertical(100.0, end);
        for trace in [pool(WATER).trace(&sweep, HERE), sweep.against_box(PLAYER, Vec3::ZERO)] {
            assert_eq!((trace.fraction, flags(&trace)), (1.0, [true, false, true, false]));
        }
    }
}

#[test]
fn a_point_on_a_plane_is_in_front_of_it() {
    let at = |z| pool(WATER).contents(Vec3::Z * z, HERE);
    assert_eq!([64.0, 0.0, -0.001].map(at), [Contents::empty(), Contents::WATER, Contents::SOLID]);
}

#[test]
fn points_and_traces_see_some_leaves_differently() {
    let clip = Contents::PLAYER_CLIP | Contents::MONSTER_CLIP;
    for (leaf, at_point, in_trace) in [
        (-6, Contents::SKY | clip, Contents::SKY),
        (-8, clip, Contents::PLAYER_CLIP),
        (-13, Contents::WATER | Contents::CURRENT_UP, Contents::CURRENT_UP),
        (-15, Contents::empty(), Contents::WINDOW),
        (-99, Contents::SOLID, Contents::SOLID),
        (3, Contents::SOLID, Contents::SOLID),
    ] {
        let pool = pool(Child::Leaf(leaf));
        assert_eq!(pool.contents(Vec3::Z, HERE), at_point);
        assert_eq!(pool.trace(&vertical(1.0, 1.0), HERE).contents, in_trace);
    }
}

#[test]
fn a_box_takes_the_nearest_hull_with_the_lowest_corners_aligned() {
    // Hull n's floor is at n thousand, so where a box lands tells which hull it took.
    let sizes = [Bounds::POINT, PLAYER, upright(32.0, -24.0, 64.0), upright(16.0, -18.0, 18.0)];
    let floors = [0, 1, 2, 3].map(|n| cut(Vec3::Z, n as f32 * 1000.0, EMPTY, SOLID));
    let tree = HullTree::new(&floors).unwrap();
    let hull = |n: u32| tree.hull(Child::Node(n), sizes[n as usize]).unwrap();
    let landing = |has: [bool; 3], size, forced| {
        let boxes = [1, 2, 3].map(|n| has[n as usize - 1].then(|| hull(n)));
        let fall = vertical(4096.0, -4096.0).with_size(size).with_hull(forced);
        Model::from_hulls(Bounds::POINT, hull(0), boxes).trace(&fall, HERE).end.z.round()
    };
    let (all, quake) = ([true; 3], [true, true, false]);
    assert_eq!(landing(all, upright(1.4, -5.0, 5.0), None), 5.0);
    assert_eq!(landing(quake, upright(1.5, -5.0, 5.0), None), 1000.0 - 24.0 + 5.0);
    assert_eq!(landing(all, upright(16.0, -18.0, 36.0), None), 3000.0);
    assert_eq!(landing(all, upright(16.04, -24.0, 32.0), None), 1000.0);
    assert_eq!(landing(all, upright(16.06, -24.0, 32.0), None), 2000.0);
    assert_eq!(landing([true, false, false], sizes[2], None), 1000.0);
    assert_eq!(landing([false, true, true], sizes[2], None), 24.0);
    assert_eq!(landing(all, PLAYER, Some(2)), 2000.0);
    assert_eq!(landing(quake, PLAYER, Some(3)), 1000.0);
    assert_eq!(landing(all, PLAYER, Some(usize::MAX)), 1000.0);
}

#[test]
fn a_model_is_moved_and_turned() {
    let wall = model(&[cut(Vec3::X, 10.0, EMPTY, SOLID)]);
    let origin = vec3(100.0, 200.0, 300.0);
    for (angles, faces) in
        [(Vec3::ZERO, Vec3::X), (Vec3::Y * 90.0, Vec3::Y), (Vec3::X * 90.0, -Vec3::Z)]
    {
        let placement = Placement::new(origin, angles);
        let trace = wall.trace(&Sweep::line(origin + faces * 50.0, origin), &placement);
        assert!(trace.end.abs_diff_eq(origin + faces * (10.0 + GAP), 1e-4), "{trace:?}");
        assert!(trace.plane.normal.abs_diff_eq(faces, 1e-6), "{trace:?}");
        assert_eq!(wall.contents(origin + faces * 9.0, &placement), Contents::SOLID);
        assert_eq!(wall.contents(origin + faces * 11.0, &placement), Contents::empty());
    }
}

#[test]
fn a_box_stops_on_each_face_of_another() {
    let (origin, cube) = (vec3(64.0, 128.0, 256.0), Bounds::POINT.grown(8.0));
    for faces in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let trace = Sweep::of_box(origin + faces * 64.0, origin, cube).against_box(cube, origin);
        assert_eq!(trace.end, origin + faces * (16.0 + GAP));
        assert_eq!((trace.plane.normal, trace.contents), (faces, Contents::BODY));
    }
}

#[test]
fn a_box_holds_its_low_faces_but_not_its_high_ones() {
    let starts_solid = |z| vertical(z, z).against_box(PLAYER, Vec3::ZERO).start_solid;
    assert_eq!([-24.0, 32.0].map(starts_solid), [true, false]);
}

#[test]
fn a_mask_without_body_passes_through_boxes() {
    let sweep = vertical(100.0, -100.0).with_mask(Contents::STOPS_WORLD);
    assert_eq!(sweep.against_box(PLAYER, Vec3::ZERO).fraction, 1.0);
}

#[test]
fn a_line_that_passes_a_corner_is_known_to_miss() {
    let past = |x| Sweep::line(vec3(x, 0.0, 0.0), vec3(0.0, x, 0.0));
    assert_eq!([31.0, 34.0].map(|x| past(x).misses_box(PLAYER, Vec3::ZERO)), [false, true]);
    let cube = model(&cube(16.0));
    assert_eq!([31.0, 34.0].map(|x| cube.is_missed_by(&past(x), Vec3::ZERO)), [false, true]);
    assert!(!pool(WATER).is_missed_by(&vertical(-1.0, -2.0), Vec3::X * 9999.0));
}

/// Six nodes, the last of which has the rock in front of it.
fn cube(radius: f32) -> Vec<ClipNode> {
    let face = |n: u32| {
        let (axis, inside) =
            (Vec3::AXES[n as usize / 2], if n < 5 { Child::Node(n + 1) } else { SOLID });
        if n.is_multiple_of(2) {
            cut(axis, radius, EMPTY, inside)
        } else {
            cut(axis, -radius, inside, EMPTY)
        }
    };
    (0..6).map(face).collect()
}

/// Rock below 0, under layers of air that a line from the top cuts all at once.
fn layers(count: u32) -> Model {
    let above = |n| if n + 1 < count { Child::Node(n + 1) } else { EMPTY };
    let below = |n| if n == 0 { SOLID } else { EMPTY };
    model(&(0..count).map(|n| cut(Vec3::Z, n as f32, above(n), below(n))).collect::<Vec<_>>())
}

#[test]
fn a_tree_of_any_depth_is_walked() {
    assert_eq!(layers(100_000).trace(&vertical(131_072.0, -131_072.0), HERE).end.z, GAP);
}

#[test]
fn a_trace_allocates_nothing() {
    let (model, sweep) = (layers(200), vertical(256.0, -256.0));
    let made = allocation_counter::measure(|| {
        assert_eq!(model.trace(&sweep, HERE).end.z, GAP);
        assert_eq!(sweep.against_box(PLAYER, Vec3::ZERO).end.z, 32.0 + GAP);
    });
    assert_eq!(made.count_total, 0);
}

#[test]
fn bad_nodes_are_refused() {
    let error = |nodes: &[ClipNode]| HullTree::new(nodes).unwrap_err();
    let to = |n| cut(Vec3::X, 0.0, EMPTY, Child::Node(n));
    assert_eq!(error(&[to(1)]), HullError::MissingNode(1));
    assert_eq!(error(&[to(0)]), HullError::Cycle(0));
    assert!(matches!(error(&[to(1), to(2), to(1)]), HullError::Cycle(1 | 2)));
    assert_eq!(error(&[cut(Vec3::X, f32::NAN, EMPTY, SOLID)]), HullError::BadPlane(0));
    let root = HullTree::new(&[]).unwrap().hull(Child::Node(0), PLAYER);
    assert_eq!(root.unwrap_err(), HullError::MissingNode(0));
}

#[test]
fn shared_nodes_that_unfold_past_the_limit_are_refused() {
    let doubling = |count: u32| {
        let next = |n| if n < count { Child::Node(n) } else { EMPTY };
        HullTree::new(&(1..=count).map(|n| cut(Vec3::X, 0.0, next(n), next(n))).collect::<Vec<_>>())
    };
    assert!(doubling(18).is_ok());
    insta::assert_snapshot!(doubling(19).unwrap_err(), @"node 0 leads to more than 262144 nodes, counting a shared one each time");
    insta::assert_snapshot!(doubling(1 << 15).unwrap_err(), @"node 32748 leads to more than 524288 nodes, counting a shared one each time");
}

#[test]
fn a_tree_past_the_limit_is_refused() {
    let nodes = vec![cut(Vec3::X, 0.0, EMPTY, SOLID); HullTree::MAX_NODES + 1];
    insta::assert_snapshot!(HullTree::new(&nodes).unwrap_err(), @"more than 16777216 nodes");
}

/// Half the numbers are on a coarse grid, so that lines lie in planes and pass through corners.
fn coordinate() -> impl Strategy<Value = f32> {
    prop_oneof![(-3..=3).prop_map(|n| n as f32 * 16.0), -60.0_f32..60.0]
}

fn point() -> impl Strategy<Value = Vec3> {
    [coordinate(), coordinate(), coordinate()].prop_map(Vec3::from)
}

fn nodes() -> impl Strategy<Value = Vec<ClipNode>> {
    let axis = (0..3_usize).prop_map(|axis| Vec3::AXES[axis]);
    let normal = prop_oneof![axis, point().prop_map(|p| p.normalize_or(Vec3::X))];
    prop::collection::vec((normal, coordinate(), [-3..6_i32, -3..6_i32]), 1..40).prop_map(|nodes| {
        let child = |at: usize, step: i32| match usize::try_from(step) {
            Ok(step) if at + step + 1 < nodes.len() => Child::Node((at + step + 1) as u32),
            _ => Child::Leaf(-1 - step.abs() % 3),
        };
        let nodes = nodes.iter().enumerate();
        nodes
            .map(|(at, &(normal, dist, [a, b]))| cut(normal, dist, child(at, a), child(at, b)))
            .collect()
    })
}

proptest! {
    #![proptest_config(plain::seeded(3000))]

    #[test]
    fn the_walk_equals_a_plain_list_of_leaves(nodes in nodes(), start in point(), end in point(), wet: bool) {
        prop_assume!(start != end);
        let mask = if wet { Contents::SOLID | Contents::WATER } else { Contents::SOLID };
        let trace = model(&nodes).trace(&Sweep::line(start, end).with_mask(mask), HERE);
        let Trace { fraction, plane, contents, .. } = trace;
        let outcome = plain::Outcome { fraction, plane, contents, flags: flags(&trace) };
        prop_assert_eq!(outcome, plain::trace(&nodes, start, end, mask));
    }

    #[test]
    fn a_box_is_met_as_a_hull_of_its_faces_is(start in point(), end in prop::option::of(point())) {
        let sweep = Sweep::line(start, end.unwrap_or(start));
        let [of_box, of_hull] = [sweep.against_box(Bounds::POINT.grown(32.0), Vec3::ZERO), model(&cube(32.0)).trace(&sweep, HERE)];
        let seen = |it: Trace| (it.fraction, it.end, it.plane, it.start_solid, it.all_solid);
        prop_assert_eq!(seen(of_box), seen(of_hull));
    }

    #[test]
    fn what_is_known_to_be_missed_is_not_met(
        inside in nodes(), [start, end, origin, mins, maxs] in [point(), point(), point(), point(), point()],
        odd in prop::option::weighted(0.2, (0..3_usize, prop::num::f32::ANY)),
    ) {
        let mut sweep = Sweep::of_box(start, end, Bounds::new(mins / 4.0, maxs / 4.0));
        odd.into_iter().for_each(|(axis, number)| sweep.start[axis] = number);
        let mut nodes = cube(32.0);
        nodes[5].children[0] = Child::Node(6);
        let shifted = |child| if let Child::Node(n) = child { Child::Node(n + 6) } else { child };
        nodes.extend(inside.iter().map(|it| ClipNode { children: it.children.map(shifted), ..*it }));
        let (model, any) = (model(&nodes), sweep.with_mask(Contents::all()));
        for (is_missed, trace) in [
            (sweep.misses_box(PLAYER, origin), sweep.against_box(PLAYER, origin)),
            (model.is_missed_by(&any, origin), model.trace(&any, &Placement::new(origin, Vec3::ZERO))),
        ] {
            let is_clear = trace.fraction == 1.0 && flags(&trace) == [false, false, true, false];
            prop_assert!(is_clear || !is_missed, "{trace:?}");
        }
    }

    #[test]
    fn any_numbers_give_a_fraction(bits: [[u32; 3]; 6]) {
        let [start, end, mins, maxs, origin, angles] = bits.map(|v| v.map(f32::from_bits).into());
        let sweep = Sweep::of_box(start, end, Bounds::new(mins, maxs));
        let turned = pool(WATER).trace(&sweep, &Placement::new(origin, angles));
        for trace in [turned, sweep.against_box(PLAYER, origin)] {
            prop_assert!((0.0..=1.0).contains(&trace.fraction));
        }
    }
}
