//! Models that are cut short, changed at random or past a limit.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use qs_assets::Posture;

use crate::try_load;
use crate::write::{dpm, iqm, md3, studio, studio_group, studio_of_shared_runs, with, zym};

fn samples() -> [Vec<u8>; 6] {
    [zym(), dpm(), md3(1), iqm(1), iqm(2), studio()]
}

#[test]
fn an_error_names_the_file_and_the_part() {
    for (bytes, error) in [
        (with(studio(), 4, 44), "unsupported Half-Life model version 44"),
        (with(studio(), 140, -1), "bones: more than the limit of 256"),
        (with(studio(), 244 + 32, 1), "bones: bone 0 does not follow its parent 1"),
        (with(studio(), 140, 1), "attachments: bone 1 does not exist"),
        (with(studio(), 172, 1), "sequences: group 1 does not exist"),
        (with(studio(), 160, -1), "hitboxes: cut short"),
        (with(md3(1), 80, 257), "tags: more than the limit of 256"),
        (with(iqm(2), 76, 1), "poses: there must be one for each joint"),
        (with(iqm(2), 84, 0), "events: animation 0 does not exist"),
        (with(zym(), 80, 0), "scenes: scene 0 goes past the last pose"),
        (with(dpm(), 56, 0), "header: a model needs a bone and a frame"),
    ] {
        assert_eq!(try_load(&[("a", bytes)]).unwrap_err(), format!("a: {error}"));
    }
}

#[test]
fn a_count_past_its_limit_is_refused_before_anything_is_read() {
    let first_sequence = studio().len() - 4 * 176;
    let errors = [
        with(studio(), 148, 33),
        with(studio(), 156, 1025),
        with(studio(), 164, 65_537),
        with(studio(), 172, 257),
        with(studio(), 212, 257),
        with(studio(), first_sequence + 48, 16_385),
        with(studio(), first_sequence + 56, 65_537),
        with(studio(), first_sequence + 120, 257),
        with(md3(1), 84, 4097),
        with(iqm(2), 116, 257),
        with(with(iqm(2), 104, 0), 44, 257),
    ]
    .map(|bytes| try_load(&[("a", bytes)]).unwrap_err());
    insta::assert_snapshot!(errors.join("\n"), @"
    a: controllers: more than the limit of 32
    a: hitboxes: more than the limit of 1024
    a: sequences: more than the limit of 65536
    a: sequence groups: more than the limit of 256
    a: attachments: more than the limit of 256
    a: events: more than the limit of 16384
    a: frames: more than the limit of 65536
    a: blends: more than the limit of 256
    a: surfaces: more than the limit of 4096
    a: extensions: more than the limit of 256
    a: vertex arrays: more than the limit of 256
    ");
}

#[test]
fn tracks_that_share_their_runs_without_end_are_refused() {
    let load = |runs, sequences| try_load(&[("a", studio_of_shared_runs(4, runs, sequences))]);
    assert_eq!(load(1365, 2).unwrap().bones().len(), 4);
    insta::assert_snapshot!(load(1366, 1).unwrap_err(), @"a: runs of one blend: more than the limit of 32768");
    insta::assert_snapshot!(load(1365, 512).unwrap_err(), @"a: tracks and runs: more than the limit of 16777216");
}

#[test]
fn the_files_that_go_with_a_model_are_limited_together() {
    let padded = |start: Vec<u8>, size| {
        let mut bytes = vec![0; size];
        bytes[..start.len()].copy_from_slice(&start);
        bytes
    };
    let half = || padded(md3(1), 257 << 20);
    let errors = [
        try_load(&[("a.md3", md3(1)), ("a_1.md3", half()), ("a_2.md3", half())]),
        try_load(&[("a", studio()), ("group.mdl", padded(studio_group(), 512 << 20))]),
        try_load(&[("a", dpm()), ("a.events", vec![0; 9 << 20])]),
    ];
    insta::assert_snapshot!(errors.map(Result::unwrap_err).join("\n"), @"
    a.md3: simpler models: larger than the limit of 512 MiB
    a: sequence groups: larger than the limit of 512 MiB
    a.events: larger than the limit of 8 MiB
    ");
}

#[test]
fn a_model_cut_anywhere_is_refused() {
    for whole in samples() {
        for length in 0..whole.len() {
            assert!(qs_assets::ModelFile::parse("a", &whole[..length]).is_err(), "{length}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_changed_model_is_refused_by_name_or_can_be_posed(
        sample in 0..6_usize,
        changes in prop::collection::vec((any::<Index>(), prop_oneof![0..4_u8, any::<u8>()]), 1..6),
        groups in prop::option::of("[0-9, \n-]{0,30}"),
        (seconds, choice) in (prop::num::f32::ANY, prop::num::f32::ANY),
    ) {
        let mut bytes = samples()[sample].clone();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        let mut files = vec![("a", bytes), ("group.mdl", studio_group())];
        files.extend(groups.map(|text| ("a.framegroups", text.into())));
        match try_load(&files) {
            Err(error) => prop_assert!(error.starts_with("a: "), "{error}"),
            Ok(model) => {
                for number in -1..5 {
                    let posture = Posture::new(number, seconds).with_blend([choice; 2]);
                    let posed = model.posed(&posture.with_controllers([choice; 5]));
                    let last = (0..=model.tags().len()).filter_map(|tag| posed.tag(tag).map(|_| tag)).max();
                    prop_assert!(last < Some(model.tags().len()));
                }
            }
        }
    }
}
