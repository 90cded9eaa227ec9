//! `Inspection`, of each kind of file.

use std::fs;

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use qs_server::tools::Inspection;
use qs_server::{Files, demo};
use serde_json::json;
use tempfile::TempDir;

fn of_bytes(bytes: &[u8]) -> Result<Inspection, String> {
    let mut files = Files::new();
    files.add_memory([("file", bytes.to_vec())]);
    Inspection::of_game_file(&files, "file").map_err(|error| error.to_string())
}

fn saved_game() -> Vec<u8> {
    crate::stored::read("v1/kept.qsav")
}

/// A Quake model of one triangle, with these frames.
fn model(frames: &[&str]) -> Vec<u8> {
    let scale = [1.0_f32; 3].map(f32::to_bits);
    let header =
        [&[6][..], &scale, &[0; 7], &[1, 4, 4, 3, 1, frames.len() as u32, 0, 0, 0]].concat();
    let mut file = b"IDPO".to_vec();
    // A skin, three places on it, and a triangle.
    file.extend(header.into_iter().flat_map(u32::to_le_bytes).chain([0; 20 + 36 + 16]));
    for name in frames {
        file.extend(
            [&[0; 12][..], format!("{name:\0<16}").as_bytes(), &[1, 2, 3, 0].repeat(3)].concat(),
        );
    }
    file
}

pub fn pak(files: &[(&str, &str)]) -> Vec<u8> {
    let (mut data, mut directory) = (Vec::new(), Vec::new());
    for (name, text) in files {
        directory.extend(format!("{name:\0<56}").bytes());
        directory
            .extend([12 + data.len(), text.len()].iter().flat_map(|&n| (n as u32).to_le_bytes()));
        data.extend(text.bytes());
    }
    let [at, length] = [12 + data.len(), directory.len()].map(|n| (n as u32).to_le_bytes());
    [&b"PACK"[..], &at, &length, &data, &directory].concat()
}

#[test]
fn the_demos_program() {
    let mut program = Inspection::of_game_file(&demo::files(), "progs.dat").unwrap();
    program.show(&["sources"]).unwrap();
    program.disassemble(&["ghost_is_seen", "resend"]).unwrap();
    assert_snapshot!(program);
    let json = serde_json::to_value(&program).unwrap();
    let spawn = json!({"name": "spawn", "number": 14, "calls": 3, "implemented": true});
    assert!(json["builtins"].as_array().unwrap().contains(&spawn));
    assert!(json["disassembly"].as_str().unwrap().starts_with("ghost_is_seen:"));
}

#[test]
fn the_demos_map() {
    let mut map = Inspection::of_game_file(&demo::files(), "maps/vault.bsp").unwrap();
    map.show(&["all"]).unwrap();
    assert_snapshot!(map);
}

#[test]
fn a_saved_game() {
    assert_snapshot!(of_bytes(&saved_game()).unwrap());
}

#[test]
fn a_model_on_disk_has_the_animations_that_lie_beside_it() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(".odd: name.mdl");
    fs::write(&path, model(&["stand1", "stand2"])).unwrap();
    let text = || Inspection::of_path(&path).unwrap().to_string();
    assert_snapshot!(text().replace(path.to_str().unwrap(), "FILE"));
    fs::write(path.with_added_extension("framegroups"), "0 2 10 1 idle\r\n").unwrap();
    assert!(text().contains("idle") && !text().contains("stand2"));
}

#[test]
fn an_archive_is_listed_by_its_path_or_by_its_name_in_a_game() {
    let base = TempDir::new().unwrap();
    let path = base.path().join("id1/pak0.pak");
    fs::create_dir(path.parent().unwrap()).unwrap();
    fs::write(&path, pak(&[("sound/a/b.wav", "1234"), ("C.WAV", "12"), ("readme", "1")])).unwrap();
    let files = Files::open(base.path(), &[""; 0]).unwrap();
    let mut archive = Inspection::of_game_file(&files, "pak0.pak").unwrap();
    archive.show(&["types", "files"]).unwrap();
    assert_snapshot!(archive);
    let by_path = serde_json::to_value(Inspection::of_path(&path).unwrap()).unwrap();
    assert_eq!(by_path["files"], serde_json::to_value(&archive).unwrap()["files"]);
}

#[test]
fn names_cannot_steer_the_terminal_and_are_whole_in_json() {
    let model = of_bytes(&model(&["\x1b[2J\n\"<b>"])).unwrap();
    assert!(model.to_string().contains(r#"\u{1b}[2J\n"<b>"#));
    let json = serde_json::to_value(&model).unwrap();
    assert_eq!(json["animations"][0]["name"], "\x1b[2J\n\"<b>");
}

#[test]
fn each_refusal_names_the_file_and_the_cause() {
    let map = || Inspection::of_game_file(&demo::files(), "maps/vault.bsp").unwrap();
    let mut program = Inspection::of_game_file(&demo::files(), "progs.dat").unwrap();
    let files = [&b""[..], b"hello", b"\x06\0\0\0", b"IBSP", b"IDPO", b"PACK", &saved_game()[..99]];
    let mut refusals = files.map(|bytes| of_bytes(bytes).unwrap_err()).to_vec();
    let others =
        [map().show(&["fields"]), map().disassemble(&["a"]), program.disassemble(&["spawn"])];
    refusals.extend(others.map(|refused| refused.unwrap_err().to_string()));
    assert_snapshot!(refusals.join("\n"));
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn a_damaged_file_is_described_or_refused(
        is_map: bool,
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..40),
    ) {
        let mut bytes = demo::files().read(if is_map { "maps/vault.bsp" } else { "progs.dat" }).unwrap();
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        let text = of_bytes(&bytes).map(|mut inspection| {
            inspection.show(&["all"]).unwrap();
            _ = inspection.disassemble(&[]);
            inspection.to_string()
        });
        prop_assert!(text.unwrap_or_else(|refusal| refusal).starts_with("file: "));
    }
}
