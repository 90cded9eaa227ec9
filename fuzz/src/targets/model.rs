//! A model or sprite of any format, with the files beside it: parsed, posed and shot at.

use std::hint::black_box;

use glam::Vec3;
use qs_assets::{Files, Mesh, ModelFile, Posture};
use qs_collision::Sweep;

use crate::Target;
use crate::fixtures::{self, DIVIDER, parts};
use crate::play::shown;

/// The input is a model, its `.framegroups`, its `.events`, a Half-Life file of sequences, and
/// an `.md5anim`.
pub const TARGET: Target = Target { run, seeds };

fn run(input: &[u8]) {
    let mut files = Files::new();
    let names = ["a", "a.framegroups", "a.events", "group.mdl", "a.md5anim"];
    let named = names.into_iter().zip(parts::<5>(input));
    files.add_memory(named.filter(|it| !it.1.is_empty()).map(|(name, it)| (name, it.to_vec())));
    let Some(ModelFile::Animated(model)) = shown(ModelFile::load(&files, "a")) else { return };
    let mesh = shown(Mesh::parse(&model, "a", parts::<5>(input)[0])).unwrap_or_default();
    black_box(model.choose_animation(1, 0.5));
    for (animation, seconds) in (-1..4).zip([0.0, 0.3, -1.0, 1e9, f32::NAN]) {
        black_box(model.animation(animation).map(|it| (it.duration(), it.events())));
        let posture = Posture::new(animation, seconds).with_blend([0.4; 2]).with_controllers([9.0; 5]);
        let posed = model.posed(&posture.with_base(1, 0));
        let bones: Vec<_> = (0..model.bones().len()).filter_map(|bone| posed.bone(bone)).collect();
        (0..model.tags().len()).for_each(|tag| _ = black_box(posed.tag(tag)));
        let shot = Sweep::line(Vec3::splat(-40.0), Vec3::splat(40.0));
        black_box(shot.against_hitboxes(model.hitboxes(), &bones, Vec3::ZERO));
        let mut points = Vec::new();
        mesh.place_vertices(&model, &posture, &bones, &mut points);
        let triangles = mesh.triangles().iter().map(|it| it.map(|corner| points[corner as usize]));
        black_box(shot.against_triangles(triangles.enumerate()).map(|it| mesh.main_bone(it.number)));
    }
}

const GROUPS: [&str; 3] = [
    "",
    "1 2 2 0 run 12 1\n0,9,1 0 1 yes \"far off\" // list",
    r#"{"framegroups": [{"name": "run", "numposes": 2, "fps": 2, "events": [{"pose": 1, "code": 3}]}]}"#,
];

fn seeds() -> Vec<Vec<u8>> {
    let mut models = fixtures::all(&["fuzz/seeds", "conformance"], "mdl");
    models.extend(["spr", "md3", "iqm"].iter().flat_map(|it| fixtures::all(&["conformance"], it)));
    let (events, sequences) = (b"0 1 0x10 \"left foot\"", fixtures::read("fuzz/seeds/group.seq"));
    let with = |model: &[u8], groups: &str| [model, groups.as_bytes(), events, &sequences].join(DIVIDER);
    let [mesh, anim] = ["fuzz/seeds/arm.md5mesh", "fuzz/seeds/arm.md5anim"].map(fixtures::read);
    let md5 = [[&with(&mesh, "")[..], &anim].join(DIVIDER), mesh, anim];
    models.iter().flat_map(|model| GROUPS.map(|groups| with(model, groups))).chain(md5).collect()
}
