//! Quake models and sprites, written by the tests.

use glam::vec3;
use qs_assets::{AnimatedModel, ModelFile};
use qs_collision::Bounds;

const FRAME_COUNT: usize = 68;
const FIRST_SEAM_FLAG: usize = 84 + 8 + 24;

fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn pose(name: &str, top: u8) -> Vec<u8> {
    [&[0; 8], format!("{name:\0<16}").as_bytes(), &[1, 1, 1, 0, 9, 1, 1, 0, 1, 5, top, 0]].concat()
}

fn single(name: &str, top: u8) -> Vec<u8> {
    [ints(&[0]), pose(name, top)].concat()
}

fn group(interval: f32) -> Vec<u8> {
    [ints(&[1, 2, 0, 0]), floats(&[interval, 9.0]), pose("wave1", 40), pose("wave2", 50)].concat()
}

/// A triangle, with one skin of 2 by 2 pixels and then a group of two.
fn mdl(frames: &[Vec<u8>]) -> Vec<u8> {
    let scale_and_offset = floats(&[2.0, -1.0, 1.0, 10.0, 20.0, 30.0, 0.0, 0.0, 0.0, 0.0]);
    let counts = ints(&[2, 2, 2, 3, 1, frames.len() as i32, 0, 8, 0]);
    let skins = ints(&[0, 7, 1, 2, 0, 0, 7, 7]);
    [
        b"IDPO".to_vec(),
        ints(&[6]),
        scale_and_offset,
        counts,
        skins,
        vec![0; 36 + 16],
        frames.concat(),
    ]
    .concat()
}

fn alias(bytes: &[u8]) -> std::sync::Arc<AnimatedModel> {
    match ModelFile::parse("misnamed.spr", bytes).unwrap() {
        ModelFile::Animated(model) => model,
        other => panic!("{other:?}"),
    }
}

fn with(mut bytes: Vec<u8>, at: usize, value: i32) -> Vec<u8> {
    bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
    bytes
}

#[test]
fn frames_have_names_and_groups_last_as_their_first_pose_says() {
    let model = alias(&mdl(&[single("sixteen_letters_", 3), group(0.25), group(0.0)]));
    let frames: Vec<_> =
        model.animations().iter().map(|f| (f.name(), f.pose_count(), f.duration())).collect();
    let wave = "wave1".into();
    assert_eq!(
        frames,
        [("sixteen_letters_".into(), 1, f32::INFINITY), (wave, 2, 0.5), (wave, 2, 0.2)]
    );
}

#[test]
fn bounds_are_around_every_pose_of_the_first_frame_only() {
    let up_to = |top| Bounds::new(vec3(12.0, 15.0, 31.0), vec3(28.0, 19.0, top));
    assert_eq!(alias(&mdl(&[single("a", 3), group(0.1)])).bounds(), up_to(33.0));
    assert_eq!(alias(&mdl(&[group(0.1), single("a", 99)])).bounds(), up_to(80.0));
}

#[test]
fn a_seam_brings_the_origin_into_the_bounds() {
    let model = alias(&with(mdl(&[single("a", 3)]), FIRST_SEAM_FLAG, 32));
    assert_eq!(model.bounds(), Bounds::new(vec3(0.0, 0.0, 0.0), vec3(28.0, 19.0, 33.0)));
}

#[test]
fn a_sprite_is_as_large_as_it_turns() {
    for start in [&[1, 0][..], &[32, 0], &[2, 0, 3]] {
        let bytes = [b"IDSP".to_vec(), ints(start), ints(&[0, 17, 12, 5])].concat();
        let Ok(ModelFile::Sprite(sprite)) = ModelFile::parse("a.mdl", &bytes) else { panic!() };
        assert_eq!(sprite.bounds(), Bounds::new(vec3(-8.0, -8.0, -6.0), vec3(8.0, 8.0, 6.0)));
        assert_eq!(sprite.frame_count(), 5);
    }
}

#[test]
fn a_damaged_model_names_the_file_and_the_part() {
    let whole = || mdl(&[single("a", 3)]);
    for (bytes, error) in [
        (b"RIFF....".to_vec(), "unsupported model format `RIFF`"),
        (with(whole(), 4, 7), "unsupported Quake model version 7"),
        (with(whole(), FRAME_COUNT, 0), "header: a model needs a skin, a triangle and a frame"),
        (with(whole(), FRAME_COUNT, 1000), "frames: cut short"),
        (with(whole(), FRAME_COUNT, i32::MAX), "frames: more than the limit of 65536"),
        (with(with(whole(), 52, -1), 56, -1), "skins: cut short"),
        (mdl(&[ints(&[5])]), "frames: unknown kind of frame 5"),
        (mdl(&[ints(&[1, -1, 0, 0])]), "frames: cut short"),
        ([b"IDSP".to_vec(), ints(&[3, 0])].concat(), "unsupported sprite version 3"),
        (
            [b"IDSP".to_vec(), ints(&[1, 0, 0, i32::MIN, 1, 1])].concat(),
            "header: a sprite needs a size and a frame",
        ),
    ] {
        assert_eq!(ModelFile::parse("a", &bytes).unwrap_err().to_string(), format!("a: {error}"));
    }
}

#[test]
fn a_model_cut_anywhere_is_refused() {
    let whole = mdl(&[single("a", 3), group(0.1)]);
    for length in 0..whole.len() {
        assert!(ModelFile::parse("a", &whole[..length]).is_err(), "{length}");
    }
}
