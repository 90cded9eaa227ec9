//! What each format holds, and where its tags are.

use glam::{Vec3, vec3};
use qs_assets::{AnimatedModel, Posture};
use qs_collision::{Bounds, Hitbox};

use crate::write::{dpm, iqm, md3, studio, studio_group, zym};
use crate::{load, outline, try_load};

const BOX: Bounds = Bounds::new(vec3(-1.0, -2.0, -3.0), vec3(4.0, 5.0, 6.0));

/// How far along x the hand is.
fn hand(model: &AnimatedModel, posture: Posture) -> f32 {
    let at = model.posed(&posture).tag(model.find_tag("hand").unwrap()).unwrap().translation;
    assert_eq!((at.y, at.z), (0.0, 2.0));
    at.x
}

#[test]
fn scenes_move_between_poses_and_loop_or_stop() {
    let model = load(zym());
    assert_eq!(outline(&model), ["walk 2 1s loops", "fall 2 1s"]);
    assert_eq!(model.bounds(), BOX);
    let times = [-0.125, 0.125, 0.5, 1.0, 1e30, f32::NAN];
    assert_eq!(times.map(|t| hand(&model, Posture::new(0, t))), [2.0, 2.0, 8.0, 0.0, 8.0, 0.0]);
    assert_eq!(times.map(|t| hand(&model, Posture::new(1, t))), [8.0, 10.0, 16.0, 16.0, 16.0, 8.0]);
}

#[test]
fn frames_mix_by_weight_and_a_missing_one_is_the_first() {
    let model = load(dpm());
    assert_eq!(outline(&model), ["step0 1 0.1s", "step1 1 0.1s", "step2 1 0.1s"]);
    assert_eq!(model.bounds(), BOX);
    let mixed = Posture::mixed([(1, 0.0, 0.5), (2, 0.0, 0.25), (-7, 0.0, 0.25), (2, 0.0, 0.0)]);
    assert_eq!(hand(&model, mixed), 8.0);
}

#[test]
fn a_base_animation_moves_the_first_bones() {
    for (bytes, expected) in [(zym(), 12.0), (studio(), 8.0)] {
        assert_eq!(hand(&load(bytes), Posture::new(0, 0.25).with_base(1, 1)), expected);
    }
}

#[test]
fn an_md3_has_tags_by_frame_and_is_as_large_as_its_simpler_models() {
    let model = load(md3(3));
    assert_eq!(outline(&model), ["frame0 1 1s", "frame1 1 1s", "frame2 1 1s"]);
    assert_eq!([1, 9].map(|frame| hand(&model, Posture::new(frame, 0.0))), [8.0, 16.0]);
    assert_eq!(model.posed(&Posture::new(-1, 0.0)).tag(0), None);
    assert_eq!(model.posed(&Posture::new(0, 0.0)).tag(0).unwrap().matrix3.x_axis, Vec3::NEG_Y);
    assert_eq!(model.bounds(), Bounds::new(vec3(0.0, 0.0, -0.5), vec3(1.0, 2.0, 3.0)));
    let both = try_load(&[("a.md3", md3(3)), ("a_1.md3", md3(7))]).unwrap();
    assert_eq!(both.bounds().maxs.z, 7.0);
}

#[test]
fn both_versions_of_iqm_give_the_same_model() {
    for model in [1, 2].map(iqm).map(load) {
        assert_eq!(
            outline(&model),
            ["walk 2 1s loops, 1 step at 0.25, 2 step at 0.75", "lost 1 0.1s"]
        );
        assert_eq!(model.bounds(), BOX);
        assert_eq!([0, 1].map(|number| hand(&model, Posture::new(number, 0.25))), [4.0, -5.0]);
        assert_eq!(
            model.posed(&Posture::new(0, 0.5)).bone(0).unwrap().matrix3.x_axis,
            Vec3::X * 2.0
        );
    }
}

#[test]
fn a_sequence_follows_its_runs() {
    let model = load(studio());
    assert_eq!(outline(&model)[..2], ["walk 3 1s loops, 1004 step at 0.5", "aim 3 1s"]);
    assert_eq!(model.hitboxes(), [Hitbox::new(1, 7, BOX)]);
    let times = [-1.0, 0.125, 0.5, 1.0, 1.375, 1.5];
    assert_eq!(times.map(|t| hand(&model, Posture::new(0, t))), [0.0, 2.0, 8.0, 8.0, 2.0, 0.0]);
}

#[test]
fn blends_form_a_row_or_a_square() {
    let model = load(studio());
    let at = |sequence, blend| hand(&model, Posture::new(sequence, 0.5).with_blend(blend));
    assert_eq!([0.0, 0.5].map(|x| at(1, [x, 0.0])), [16.0, 8.0]);
    assert_eq!([[1.0, -1.0], [-1.0, 1.0], [0.0, 0.0]].map(|xy| at(2, xy)), [8.0, 16.0, 12.0]);
}

#[test]
fn a_controller_turns_a_bone_and_its_attachment_as_far_as_it_may() {
    let model = load(studio());
    let posture = Posture::new(0, 0.0).with_controllers([0.0, 0.0, 0.0, 170.0, 0.0]);
    let tip = model.posed(&posture).tag(2).unwrap().translation;
    assert!(tip.abs_diff_eq(vec3(0.0, 1.0, 2.0), 1e-6), "{tip}");
    assert_eq!((model.tags()[2].parent, model.find_tag("tip")), (Some(1), None));
}

#[test]
fn an_action_is_chosen_by_weight() {
    let model = load(studio());
    assert_eq!(
        [0.0, 0.19, 0.2, 1.0].map(|chance| model.choose_animation(5, chance)),
        [0, 0, 2, 2].map(Some)
    );
    assert_eq!(model.choose_animation(6, 0.5), None);
}

#[test]
fn a_sequence_in_another_file_is_at_rest_without_it() {
    let with_group = |group| try_load(&[("a", studio()), ("group.mdl", group)]);
    assert_eq!(hand(&with_group(studio_group()).unwrap(), Posture::new(3, 0.5)), -8.0);
    assert_eq!(hand(&load(studio()), Posture::new(3, 0.5)), 0.0);
    assert_eq!(with_group(zym()).unwrap_err(), "a: sequence groups: group.mdl is not one");
    assert_eq!(
        with_group(studio_group()[..80].into()).unwrap_err(),
        "a: sequence group 1: cut short"
    );
}
