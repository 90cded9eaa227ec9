//! A map of any format: parsed, then asked everything that a level asks of it.

use std::hint::black_box;

use glam::{Vec3, vec3};
use qs_assets::{Faces, Files, Map, MapLoader};
use qs_collision::{Bounds, Placement, Sweep};
use qs_visibility::{PhsPolicy, TouchedLeaves};

use crate::Target;
use crate::fixtures::{self, DIVIDER, parts};
use crate::play::shown;

/// The input is a `.bsp` file and its `.vis` patch.
pub const TARGET: Target = Target { run, seeds };

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = fixtures::all(&["fuzz/seeds", "conformance/physics", "qs-server/demo"], "bsp");
    seeds.push(["fuzz/seeds/quake.bsp", "fuzz/seeds/quake.vis"].map(fixtures::read).join(DIVIDER));
    seeds
}

const POINTS: [Vec3; 4] =
    [Vec3::ZERO, vec3(128.0, 128.0, 24.0), vec3(-200.0, 10.0, 300.0), vec3(130.0, -3.0, -90.0)];
const PLAYER: Bounds = Bounds { mins: vec3(-16.0, -16.0, -24.0), maxs: vec3(16.0, 16.0, 32.0) };

fn run(input: &[u8]) {
    let (mut files, [bsp, patch]) = (Files::new(), parts(input));
    let named = [("fuzz.bsp", bsp), ("fuzz.vis", patch)].into_iter().filter(|it| !it.1.is_empty());
    files.add_memory(named.map(|(name, it)| (name, it.to_vec())));
    if let Some(mut map) = shown(MapLoader::new(&files).load("fuzz.bsp")) {
        map.entities().filter_map(shown).for_each(|entity| _ = black_box(entity.pairs().count()));
        trace(&map);
        look(&mut map);
    }
    if let Some(faces) = shown(Faces::parse("fuzz.bsp", bsp)) {
        for (model, point) in POINTS.into_iter().enumerate() {
            black_box(faces.nearest(model / 2, point));
            black_box(faces.get(0, model).map(|face| (face.texture(), face.clip_point(point))));
        }
    }
}

fn trace(map: &Map) {
    let placements = [Placement::default(), Placement::new(Vec3::ONE, vec3(10.0, 45.0, 0.0))];
    for (model, placement) in map.models().iter().zip(placements.iter().cycle()).take(4) {
        for (&start, &end) in POINTS.iter().zip(POINTS.iter().cycle().skip(1)) {
            black_box(model.contents(start, placement));
            for sweep in [Sweep::line(start, end), Sweep::of_box(start, end, PLAYER)] {
                black_box(model.trace(&sweep, placement).surface.map(|it| map.texture_of(it)));
            }
        }
    }
}

fn look(map: &mut Map) {
    let (visibility, mut touched) = (map.visibility_mut(), TouchedLeaves::default());
    visibility.apply_phs_policy(PhsPolicy::default(), false);
    for (point, other) in POINTS.into_iter().zip(POINTS.into_iter().rev()) {
        visibility.link_with_leeway(point + PLAYER.mins, point + PLAYER.maxs, &mut touched);
        black_box((visibility.sees(other, &touched), visibility.can_hear(other, point)));
        black_box(visibility.fat_pvs(point));
    }
    visibility.cut(&POINTS[..3], &mut 100_000, |_, polygon| _ = black_box(polygon));
}
