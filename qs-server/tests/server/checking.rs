//! `Check`: what it finds, what it lets pass, and how much each finding matters.

use std::time::Duration;

use insta::assert_snapshot;
use qs_server::tools::{Baseline, Check, CheckReport, FindingKind, Severity};
use qs_server::{Files, demo};

use crate::scene::files;

const START: &str = r#"{ "classname" "worldspawn" "wad" "a.wad" "_sun" "1" }
{ "classname" "info_player_start" "origin" "128 128 24" }
"#;

fn with(extra: &[(&str, &[u8])]) -> Files {
    let mut files = files("flawed");
    files.add_memory(extra.iter().map(|(name, bytes)| (name, bytes.to_vec())));
    files
}

fn checker(files: Files, lines: &[&str]) -> Check {
    let mut check = Check::new(files);
    lines.iter().for_each(|line| check.queue(line));
    check
}

fn rooms(entities: &str, extra: &[(&str, &[u8])]) -> Check {
    let text = format!("{START}{entities}");
    checker(with(&[&[("maps/rooms.ent", text.as_bytes())], extra].concat()), &["map rooms"])
}

fn errors(report: &CheckReport) -> Vec<(&'static str, &str)> {
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors.map(|finding| (finding.kind.name(), &*finding.subject)).collect()
}

#[test]
fn the_demo_is_clean() {
    let report = Check::new(demo::files()).run();
    assert_snapshot!(report, @"Checked progs.dat and 2 maps: 0 errors, 0 warnings.");
}

#[test]
fn builtins_that_are_asked_for_or_out_of_reach_are_no_errors() {
    let mut check = rooms("", &[]);
    check.allow(FindingKind::MissingBuiltin, Some("lacked_at_*"));
    let report = check.run();
    assert_eq!(errors(&report), []);
    assert_snapshot!(report);
}

#[test]
fn a_builtin_is_an_error_once_a_map_leads_to_it_by_a_field_or_a_name() {
    let report = rooms(r#"{ "classname" "trap" }"#, &[]).run();
    let names = ["lacked_at_once", "lacked_by_name", "lacked_in_touch"];
    assert_eq!(errors(&report), names.map(|name| ("missing-builtin", name)));
}

#[test]
fn entities_are_held_against_the_program_and_the_files() {
    let entities = r#"
        { "classname" "exit" "map" "anex" "spawnflags" "3840" }
        { "classname" "exit" "map" "annex" "helath" "5" }
        { "classname" "info_playr_start" "origin" "1 2 3" "spawnflags" "3840" }
        { "classname" "light" "light" "300" }
        { "classname" "func_group" }
        { "origin" "4 5 6" }
        { "classname" "prop" "model" "progs/gone.mdl" "noise" "gone.wav" }
        { "classname" "prop" "model" "progs/cut.mdl" "noise" "other_format.wav" }
        { "classname" "prop" "model" "null" "noise" "*pain.wav" }"#;
    let extra = [("progs/cut.mdl", &b"IDPO\x06\0\0\0"[..]), ("sound/other_format.ogg", b"")];
    let mut check = rooms(entities, &extra);
    check.allow(FindingKind::MissingBuiltin, None);
    assert_snapshot!(check.run());

    let brief = check.with_length(Duration::ZERO).run();
    assert!(!errors(&brief).contains(&("missing-model", "progs/gone.mdl")), "it comes later");
}

#[test]
fn a_level_that_stops_is_an_error_and_its_entities_are_still_read() {
    let mut check = rooms(r#"{ "classname" "unheard_of" }"#, &[]);
    check.queue("set fail 1");
    check.allow(FindingKind::MissingBuiltin, None);
    let report = check.run();
    assert_eq!(errors(&report), [("stopped", "told to fail"), ("no-spawn-function", "unheard_of")]);
    assert!(report.findings[0].places[0].starts_with("worldspawn (flawed.qc"));
}

#[test]
fn a_builtin_that_stops_a_level_is_one_finding() {
    let mut check = rooms("", &[]);
    check.queue("set lack 1");
    let report = check.run();
    assert_eq!(errors(&report), [("missing-builtin", "lacked_at_once")]);
    assert_eq!((&*report.findings[0].maps[0], report.findings[0].places.len()), ("rooms", 1));
}

#[test]
fn maps_are_chosen_by_name_or_pattern_and_models_are_passed_over() {
    let lamp = br#"{ "classname" "worldspawn" } { "classname" "light" }"#;
    let maps = |lines: &[&str]| {
        let check = checker(with(&[("maps/grid.ent", lamp)]), lines);
        check.with_length(Duration::ZERO).run().maps.join(" ")
    };
    assert_eq!(maps(&[]), "annex novis rooms strip");
    assert_eq!(maps(&["map strip", "devmap *o*", "map rooms"]), "strip novis rooms");
    assert_eq!(maps(&["map grid"]), "grid");
}

#[test]
fn a_config_that_starts_its_own_map_does_not_hide_the_one_to_check() {
    let config = [("server.cfg", &b"map annex\n"[..])];
    let report = rooms(r#"{ "classname" "unheard_of" }"#, &config).run();
    assert!(errors(&report).contains(&("no-spawn-function", "unheard_of")));
    let report = rooms("", &[("server.cfg", b"quit\n")]).run();
    assert_eq!(errors(&report)[0].0, "stopped");
}

#[test]
fn missing_and_damaged_files_are_findings() {
    let found = |files, lines: &[&str]| {
        let mut check = checker(files, lines);
        check.allow(FindingKind::MissingBuiltin, None);
        let findings = check.run().findings.into_iter().filter(|it| it.severity == Severity::Error);
        findings.map(|finding| finding.message + "\n").collect::<String>()
    };
    let all = [
        found(Files::new(), &[]),
        found(with(&[]), &["map romos", "map x*"]),
        found(with(&[("progs.dat", b"\x06\0\0\0")]), &["map rooms", "map annex"]),
        found(with(&[("maps/rooms.bsp", b"\x1d\0\0\0")]), &["map rooms"]),
        found(with(&[("maps/rooms.ent", b"{ \"classname\" ")]), &["map rooms"]),
    ];
    assert_snapshot!(all.join("\n"));
}

#[test]
fn a_games_names_cannot_steer_the_terminal_and_are_whole_in_json() {
    let report = rooms("{ \"classname\" \"\x1b[2J\\nerror\\\"</b>\" }", &[]).run();
    assert!(report.to_string().contains(r#"no spawn function for \u{1b}[2J\nerror"</b>"#));
    assert!(!report.to_string().contains('\x1b'));
    let json = serde_json::to_value(&report).unwrap();
    let findings = json["findings"].as_array().unwrap();
    let finding = findings.iter().find(|it| it["kind"] == "no-spawn-function").unwrap();
    assert_eq!(finding["subject"], "\x1b[2J\nerror\"</b>");
}

#[test]
fn a_trial_player_whom_the_game_drops_is_an_error_and_a_bot_is_not() {
    let report = |way: u32| {
        let report = checker(files("billed"), &[&format!("set drop {way}"), "map rooms"]).run();
        report.to_string()
    };
    assert_snapshot!(Vec::from_iter((0..=5).map(report)).join("---\n"));
}

const FLAWS: &str = r#"{ "classname" "gone" } { "classname" "exit" "hue" "1" "a\"b" "2" }"#;

fn baseline_of(check: &Check) -> Baseline {
    Baseline::parse("known.txt", Baseline::of(&check.run()).to_string().as_bytes()).unwrap()
}

#[test]
fn a_baseline_leaves_the_new_findings_and_names_its_lines_that_are_gone() {
    let baseline = baseline_of(&rooms(FLAWS, &[]));
    let stored = include_bytes!("../stored/v1/baseline.txt");
    assert_eq!(Baseline::parse("", stored).unwrap(), baseline, "{baseline}");

    let moved = format!("\n\n{{ classname exit }}\n{FLAWS}");
    let report = rooms(&moved, &[]).with_baseline(baseline.clone()).run();
    assert_eq!((report.findings.len(), report.baseline.as_ref().unwrap().gone.len()), (0, 0));
    assert_eq!(Baseline::of(&report), baseline);

    // The trap makes errors of two builtins that were warnings.
    let mut check = rooms("{ classname trap } { classname exit hue 1 }", &[]);
    check.allow(FindingKind::UnknownKey, None);
    assert_snapshot!(check.with_baseline(baseline).run());
}

#[test]
fn an_error_of_a_baseline_covers_the_same_finding_as_a_warning() {
    let baseline = baseline_of(&rooms("{ classname trap }", &[]));
    let report = rooms("", &[]).with_baseline(baseline).run();
    assert_eq!((report.findings.len(), report.baseline.unwrap().gone.len()), (0, 0));
}

#[test]
fn a_known_stop_is_new_on_another_map() {
    let baseline = baseline_of(&checker(with(&[]), &["set fail 1", "map rooms"]));
    let check = checker(with(&[]), &["set fail 1", "map rooms", "map annex"]);
    let report = check.with_baseline(baseline).run();
    assert_eq!(errors(&report), [("stopped", "told to fail")]);
    assert_eq!(report.findings[0].maps, ["annex"]);
    assert_eq!(report.baseline.unwrap().known[0].maps, ["rooms"]);
}

#[test]
fn a_baseline_is_read_however_it_was_saved_and_a_wrong_one_says_where() {
    let read = |text: &[u8]| match Baseline::parse("b.txt", text) {
        Ok(baseline) => baseline.to_string(),
        Err(error) => error.to_string(),
    };
    let clean = "qs baseline 1\nerror stopped \"é\\n\" \"e1m1\"\n";
    let saved =
        format!("\u{feff}// ours\n\n{}", clean.replace(" \"", "\t \"")).replace('\n', " \r\n");
    let wide: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!([read(saved.as_bytes()), read(&wide)], [clean; 2]);

    let wrong: [&[u8]; 6] = [
        b"",
        b"qs baseline 2",
        b"qs baseline 1\n\n<<<<<<< HEAD",
        b"qs baseline 1\nerror sounds \"a\"",
        b"qs baseline 1\nerror bad-file \"a",
        b"qs baseline 1\nerror bad-file \"\xe9\"",
    ];
    assert_snapshot!(wrong.map(read).join("\n"));
}
