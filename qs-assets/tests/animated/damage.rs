//! Models that are cut short, changed at random or past a limit.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use qs_assets::Posture;

use crate::try_load;
use crate::write::{dpm, iqm, md3, studio, studio_group, with, zym};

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
