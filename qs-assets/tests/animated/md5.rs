//! MD5 meshes and animations.

use glam::{Vec3, vec3};
use qs_assets::{AnimatedModel, ModelFile, ModelFormat, Posture};
use qs_collision::Bounds;

use crate::{load, outline, try_load};

const MESH: &str = r#"MD5Version 10 // an arm, raised to the left
commandline "mesh C:\arm\"

numJoints 2
numMeshes 1

joints {
	"shoulder" -1 ( 0 0 8 ) ( 0 0 -0.70710678 )
	"left hand" 0 ( 0 24 8 ) ( 0 0 0 ) // shoulder
}

mesh {
	shader "arm"
	numverts 1
	vert 0 ( 0 0 ) 0 1
	numtris 1
	tri 0 0 0 0
	numweights 1
	weight 0 1 1 ( 0 4 0 )
}
"#;

const ANIM: &str = r#"MD5Version 10
commandline ""

numFrames 2
numJoints 2
frameRate 4
numAnimatedComponents 3

hierarchy {
	"shoulder" -1 36 0
	"left hand" 0 1 2
}

bounds {
	( 1 -2.9 3 ) ( 10.9 4 5 )
	( 2 -1 2 ) ( 6 20 9.5 )
}

baseframe {
	( 1 0 0 ) ( 0 0 0 )
	( 0 0 2 ) ( 0 0 0 )
}

frame 0 {
	4 0 10
}

frame 1 {
	6 -0.70710678 20
}
"#;

fn hand(model: &AnimatedModel, animation: i32, seconds: f32) -> Vec3 {
    let tag = model.find_tag("left hand").unwrap();
    (model.posed(&Posture::new(animation, seconds)).tag(tag).unwrap().translation * 64.0).round()
        / 64.0
}

#[test]
fn a_mesh_alone_has_its_joints_at_rest_and_no_size() {
    let model = load(MESH.into());
    assert_eq!((model.format(), model.bounds()), (ModelFormat::Md5, Bounds::POINT));
    assert_eq!(outline(&model), ["base 1 1s"]);
    assert_eq!(hand(&model, 0, 0.0), vec3(0.0, 24.0, 8.0));
    let relative = model.posed(&Posture::new(0, 0.0)).bone(1).unwrap();
    assert_eq!(relative.translation.round(), vec3(24.0, 0.0, 0.0));
}

#[test]
fn an_animation_alone_loops_at_its_own_rate() {
    let model = load(ANIM.into());
    assert_eq!(outline(&model), [" 2 0.5s loops"]);
    let places = [0.0, 0.25, 0.5].map(|seconds| hand(&model, 0, seconds));
    assert_eq!(places, [vec3(11.0, 0.0, 6.0), vec3(1.0, 20.0, 8.0), vec3(11.0, 0.0, 6.0)]);
}

#[test]
fn each_frame_of_the_animation_beside_a_mesh_is_an_animation() {
    let model = try_load(&[
        ("v1.0/arm.hd.md5mesh", MESH.into()),
        ("v1.0/arm.md5anim", ANIM.into()),
        ("v1.0/arm.hd.md5mesh.events", "1 0 7 wave".into()),
    ])
    .unwrap();
    assert_eq!(
        outline(&model),
        ["v1.0/arm.md5anim_0 1 0.1s", "v1.0/arm.md5anim_1 1 0.1s, 7 wave at 0"]
    );
    assert_eq!(
        [0, 1].map(|frame| hand(&model, frame, 9.0)),
        [vec3(11.0, 0.0, 6.0), vec3(1.0, 20.0, 8.0)]
    );
    assert_eq!(model.bounds(), Bounds::new(vec3(0.0, -2.0, 0.0), vec3(10.0, 20.0, 9.0)));
}

#[test]
fn files_from_an_editor_read_as_clean_ones() {
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.trim_end().replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.replace("( ", "(").replace(" )", ")").replace(" //", "//").into(),
        |text| format!("\n// by hand\n/* {{\n */{text}").into(),
    ];
    for save in ways {
        let model = try_load(&[("a", save(MESH)), ("a.md5anim", save(ANIM))]).unwrap();
        assert_eq!(hand(&model, 1, 0.0), vec3(1.0, 20.0, 8.0));
        assert!(ModelFile::recognises(&save(MESH)));
        let error = try_load(&[("a", save(&MESH.replace("24", "x")))]).unwrap_err();
        let line = if save("").ends_with(b"*/") { 12 } else { 9 };
        assert_eq!(error, format!("a: line {line}: joints: expected a number, found `x`"));
    }
}

#[test]
fn an_error_names_the_file_the_line_and_the_section() {
    let error = |mesh: &str, anim: &str| {
        try_load(&[("a", mesh.into()), ("a.md5anim", anim.into())]).unwrap_err()
    };
    let in_mesh = |(from, to)| error(&MESH.replace(from, to), ANIM);
    let in_anim = |(from, to)| error(MESH, &ANIM.replace(from, to));
    let of_mesh = [
        ("Version 10", "Version 6"),
        ("numJoints 2", "numJoints 257"),
        ("numJoints 2", "numJoints -2"),
        ("numJoints 2", "numJoints 1"),
        ("hand\" 0", "hand\" 1"),
        ("24", "nan"),
        ("0 )\n}", "0 )"),
    ];
    let of_anim = [
        ("numFrames 2", "numFrames 65537"),
        ("Components 3", "Components 1537"),
        ("0 1 2", "0 3 2"),
        ("0 1 2", "0 1 -1"),
        ("left hand", "foot"),
        ("frame 1", "frame 2"),
        ("4 0 10", "4 0"),
    ];
    insta::assert_snapshot!([of_mesh.map(in_mesh), of_anim.map(in_anim)].concat().join("\n"), @"
    a: unsupported MD5 version 6
    a: joints: more than the limit of 256
    a: line 4: header: expected a count, found `-2`
    a: line 9: joints: expected `}`, found `left hand`
    a: line 9: joints: joint 1 does not follow its parent 1
    a: line 9: joints: expected a number, found `nan`
    a: line 20: mesh: cut short
    a.md5anim: frames: more than the limit of 65536
    a.md5anim: animated components: more than the limit of 1536
    a.md5anim: line 11: hierarchy: joint 1 goes past a frame's last number
    a.md5anim: line 11: hierarchy: joint 1 goes past a frame's last number
    a.md5anim: hierarchy: joint 1 differs from the mesh's
    a.md5anim: line 28: frame: expected `1`, found `2`
    a.md5anim: line 26: frame: expected a number, found `}`
    ");
    for length in 0..ANIM.trim_end().len() {
        assert!(error(MESH, &ANIM[..length]).starts_with("a.md5anim: "));
    }
}
