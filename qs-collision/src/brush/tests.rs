//! Holds the index and each instruction set to a plain scan, bit for bit.

use glam::{Vec3, vec3};
use proptest::prelude::*;

use super::{BrushModel, Brushes, Partition, Patch, Side};
use crate::lanes::{levels, seeded};
use crate::{Bounds, Contents, Model, Placement, Plane, Surface, Sweep, Trace};

const GAP: f32 = 1.0 / 32.0;

type Brush = (Contents, Vec<Side>);

/// The same model for each instruction set.
fn models(list: &[Brush], patches: &[Vec<Vec3>]) -> Vec<Model> {
    let (mut brushes, mut parts) = (Brushes::new(), Vec::new());
    parts.extend(list.iter().map(|(kind, sides)| brushes.add_brush(*kind, sides).unwrap()));
    for controls in patches {
        let patch = Patch::new(controls, [3, 3], None).unwrap();
        parts.push(brushes.add_patch(Contents::SOLID, Surface::default(), &patch).unwrap());
    }
    let model = |level| {
        let model = brushes.clone().finish(Partition::single_leaf(parts.clone()));
        Model::from_brushes(Bounds::POINT, BrushModel { level, ..model })
    };
    levels().into_iter().map(model).collect()
}

fn trace(model: &Model, sweep: &Sweep) -> Trace {
    model.trace(sweep, &Placement::IDENTITY)
}

/// Unlike `==`, this tells the zeros apart and takes a NaN for a NaN.
fn printed(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

fn block(mins: Vec3, maxs: Vec3, flags: u32) -> Vec<Side> {
    let planes = Vec3::AXES.map(|n| [Plane::new(-n, -mins.dot(n)), Plane::new(n, maxs.dot(n))]);
    let side = |(texture, &plane)| Side { plane, surface: Surface { flags, texture } };
    (0..).zip(planes.as_flattened()).map(side).collect()
}

/// The fraction, the side that was hit, `start_solid` and `all_solid`.
type Outcome = (f32, Option<Side>, bool, bool);

/// Tries every brush in turn, a plane at a time, until one leaves no room to move.
fn plain_scan(list: &[Brush], sweep: &Sweep) -> Outcome {
    let (mut outcome, mut nearest) = ((1.0, None, false, false), 1.0);
    for (_, sides) in list.iter().filter(|(contents, _)| contents.intersects(sweep.mask)) {
        let heights = |side: &Side| {
            let Plane { normal, dist } = side.plane;
            let dist = dist + normal.abs().dot(sweep.size.maxs);
            (normal.dot(sweep.start) - dist, normal.dot(sweep.end) - dist, *side)
        };
        let all = || sides.iter().map(heights);
        if all().any(|(from, to, _)| from > 0.0 && to >= from) {
            continue;
        }
        let crossing = |&(from, to, _): &(f32, f32, Side)| from / (from - to);
        let entered = all().filter(|it| it.0 > 0.0);
        let Some(last) = entered.rev().max_by(|a, b| crossing(a).total_cmp(&crossing(b))) else {
            outcome.2 = true;
            outcome.3 |= all().all(|it| it.1 <= 0.0);
            continue;
        };
        let left = all().filter(|it| it.0 <= 0.0 && it.1 > 0.0);
        if crossing(&last) <= left.map(|it| crossing(&it)).fold(nearest, f32::min) {
            nearest = crossing(&last);
            let stop = f64::from(last.0) - f64::from(GAP);
            outcome.0 = ((stop / f64::from(last.0 - last.1)) as f32).max(0.0);
            outcome.1 = Some(last.2);
            if outcome.0 == 0.0 {
                break;
            }
        }
    }
    outcome
}

/// On a coarse grid, so that ties and grazes are common.
fn on_grid(reach: i8) -> impl Strategy<Value = Vec3> {
    [-reach..=reach, -reach..=reach, -reach..=reach]
        .prop_map(|at| Vec3::from(at.map(f32::from)) * 8.0)
}

/// A block with some corners cut off.
fn any_brush(spread: i8) -> impl Strategy<Value = Brush> {
    let kinds = prop::sample::select(vec![Contents::SOLID, Contents::PLAYER_CLIP, Contents::WATER]);
    let cuts = prop::collection::vec(on_grid(3), 0..6);
    (kinds, on_grid(spread), on_grid(4), cuts, any::<u32>()).prop_map(
        |(kind, at, size, cuts, flags)| {
            let mut sides = block(at - size.abs() - 8.0, at + size.abs() + 8.0, flags);
            let surface = sides[0].surface;
            let cut =
                |normal: Vec3| Side { plane: Plane::new(normal, normal.dot(at) + 12.0), surface };
            sides.extend(cuts.into_iter().filter_map(Vec3::try_normalize).map(cut));
            (kind, sides)
        },
    )
}

fn any_patch() -> impl Strategy<Value = Vec<Vec3>> {
    (on_grid(12), prop::array::uniform9(on_grid(4))).prop_map(|(at, bends)| {
        let flat = (0..9u8).map(|n| vec3(f32::from(n % 3), f32::from(n / 3), 0.0) * 64.0);
        flat.zip(bends).map(|(flat, bend)| at + flat + bend).collect()
    })
}

/// A line or a box, at rest or on a short or long way. Some start just the gap above the grid.
fn any_sweep(spread: i8) -> impl Strategy<Value = Sweep> {
    let step = prop_oneof![1 => Just(Vec3::ZERO), 3 => on_grid(2), 3 => on_grid(spread)];
    let size = prop::option::of(on_grid(2).prop_map(Vec3::abs));
    (on_grid(spread), any::<bool>(), step, size).prop_map(|(at, is_lifted, step, size)| {
        let start = at + Vec3::Z * GAP * f32::from(is_lifted);
        match size {
            None => Sweep::line(start, start + step),
            Some(size) => Sweep::of_box(start, start + step, Bounds::new(-size, size)),
        }
    })
}

fn check_against_plain_scan(list: &[Brush], sweeps: &[Sweep]) -> Result<(), TestCaseError> {
    let models = models(list, &[]);
    for sweep in sweeps {
        let plain = printed(plain_scan(list, sweep));
        let at_start = Sweep::line(sweep.start, sweep.start).with_mask(Contents::all());
        let around = list.iter().filter(|&it| plain_scan(std::slice::from_ref(it), &at_start).2);
        let contents: Contents = around.map(|brush| brush.0).collect();
        for model in &models {
            let got = trace(model, sweep);
            let side = got.surface.map(|surface| Side { plane: got.plane, surface });
            prop_assert_eq!(&printed((got.fraction, side, got.start_solid, got.all_solid)), &plain);
            prop_assert_eq!(model.contents(sweep.start, &Placement::IDENTITY), contents);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn several_sieves_find_what_a_scan_finds(
        list in prop::collection::vec(any_brush(100), 2500),
        sweeps in prop::collection::vec(any_sweep(120), 200),
    ) {
        check_against_plain_scan(&list, &sweeps)?;
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_instruction_set_finds_what_a_scan_finds(
        list in prop::collection::vec(any_brush(20), 0..260),
        sweeps in prop::collection::vec(any_sweep(24), 80),
    ) {
        check_against_plain_scan(&list, &sweeps)?;
    }

    #[test]
    fn every_instruction_set_meets_patches_as_scalar_code_does(
        patches in prop::collection::vec(any_patch(), 1..6),
        sweeps in prop::collection::vec(any_sweep(16), 80),
    ) {
        let models = models(&[], &patches);
        for sweep in &sweeps {
            let scalar = printed(trace(&models[0], sweep));
            for model in &models[1..] {
                prop_assert_eq!(&printed(trace(model, sweep)), &scalar);
            }
        }
    }

    #[test]
    fn any_numbers_give_one_fraction_with_every_instruction_set(
        list in prop::collection::vec(any_brush(20), 140),
        sweeps in prop::collection::vec(prop::array::uniform12(prop_oneof![3 => -99f32..99.0, 1 => prop::num::f32::ANY]), 20),
    ) {
        let models = models(&list, &[]);
        for numbers in sweeps {
            let [start, end, mins, maxs] = [0, 3, 6, 9].map(|at| Vec3::from_slice(&numbers[at..]));
            let sweep = Sweep::of_box(start, end, Bounds::new(mins, maxs));
            let scalar = trace(&models[0], &sweep);
            prop_assert!((0.0..=1.0).contains(&scalar.fraction));
            for model in &models[1..] {
                prop_assert_eq!(printed(trace(model, &sweep)), printed(scalar));
            }
        }
    }

    #[test]
    fn a_model_that_is_missed_is_not_met(
        list in prop::collection::vec(any_brush(4), 1..4),
        sweeps in prop::collection::vec(any_sweep(12), 80),
        origin in on_grid(2),
    ) {
        let model = &models(&list, &[])[0];
        let missed: Vec<_> = sweeps.iter().filter(|it| model.is_missed_by(it, origin)).collect();
        prop_assert!(!missed.is_empty());
        for sweep in missed {
            let sweep = Sweep { start: sweep.start - origin, end: sweep.end - origin, ..*sweep };
            prop_assert_eq!(plain_scan(&list, &sweep), (1.0, None, false, false));
        }
    }
}
