//! The `.framegroups` and `.events` files beside a model.

use qs_assets::Posture;

use crate::write::{dpm, iqm, md3, zym};
use crate::{outline, try_load};

fn grouped(model: Vec<u8>, text: &str) -> Vec<String> {
    outline(&try_load(&[("a", model), ("a.framegroups", text.into())]).unwrap())
}

#[test]
fn groups_are_cut_to_the_poses_that_exist() {
    let text = "1 9 2 1 // run\n7 2 4 no \"far off\"\n0,9,1 0 1 yes list\n";
    let expected =
        |far: &str, list: &str| ["groupified_0_anim 2 1s loops", far, list].map(String::from);
    assert_eq!(grouped(dpm(), text), expected("far off 1 0.25s", "list 3 3s loops"));
    assert_eq!(grouped(iqm(2), text), expected("far off 1 0.25s", "list 3 3s loops"));
    assert_eq!(grouped(md3(1), text), expected("far off 1 0.25s", "list 2 2s loops"));
    assert_eq!(grouped(zym(), text), ["walk 2 1s loops", "fall 2 1s"]);
}

#[test]
fn a_file_from_an_editor_reads_as_a_clean_one() {
    let saved = "\u{feff}1\t2 2 0 run\r\n\r\n// 0 1 1\r\n  0 1 1 0 stand";
    for text in [saved, &saved.replace('\n', "")] {
        assert_eq!(grouped(dpm(), text), ["run 2 1s", "stand 1 1s"]);
    }
}

#[test]
fn a_group_plays_its_own_poses_and_takes_events() {
    let model = try_load(&[
        ("a", dpm()),
        ("a.framegroups", b"1 2 2 0 run 12 1".into()),
        ("a.events", b"0 1 0x10 \"left foot\"\r\n\r\n5 0 1 lost\n0 0 7 start".into()),
    ])
    .unwrap();
    assert_eq!(outline(&model), ["run 2 1s, 7 start at 0, 16 left foot at 0.5"]);
    assert_eq!(model.posed(&Posture::new(0, 0.25)).tag(1).unwrap().translation.x, 12.0);
    assert_eq!(model.choose_animation(12, 0.5), Some(0));
    assert_eq!((model.animations()[0].action(), model.animations()[0].action_weight()), (12, 1.0));
}

#[cfg(not(feature = "json"))]
#[test]
fn groups_in_json_name_the_feature_that_they_need() {
    let error = try_load(&[("a", dpm()), ("a.framegroups", b"{}".into())]).unwrap_err();
    assert_eq!(error, "a.framegroups: frame groups in JSON need the feature `json` of qs-assets");
}

#[cfg(feature = "json")]
#[test]
fn groups_may_be_json() {
    let text = r#"{"framegroups": [{}, {"name": "run", "numposes": 2, "fps": 2, "loop": true,
        "events": [{"pose": 1, "code": 3, "value": "b"}, {"timestamp": 0.1, "value": "a"}]}]}"#;
    assert_eq!(
        grouped(dpm(), text),
        ["a.framegroups[0] 1 0.05s", "run 2 1s loops, 0 a at 0.1, 3 b at 0.5"]
    );
    let error = try_load(&[("a", dpm()), ("a.framegroups", text[..20].into())]).unwrap_err();
    assert!(error.starts_with("a.framegroups: JSON: EOF"), "{error}");
}
