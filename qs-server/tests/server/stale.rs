//! Fields that change without being sent again.

use std::time::Duration;

use insta::assert_snapshot;
use qs_server::headless::{Run, Script};
use qs_server::tools::{Observer, Replay, StaleFinder, StaleReport};
use qs_server::{Files, Game, demo};

use crate::recordings::Tape;
use crate::scene::files;

pub fn search(mut observer: Observer) -> StaleReport {
    let mut finder = StaleFinder::new(&mut observer);
    while let Some(frame) = observer.next_frame() {
        finder.note(&frame);
    }
    observer.finish().unwrap();
    finder.finish()
}

/// The demo without the lines that flag a player's embers, and whatever moves.
fn forgetful_demo() -> Files {
    let mut planted = demo::files();
    planted.add_memory([("progs.dat", files("forgetful").read("progs.dat").unwrap())]);
    planted
}

/// Searches a recording, and so also shows that every field and packet is as it was with no search.
fn search_whole_game(files: fn() -> Files) -> StaleReport {
    let (tape, mut game) = (Tape::default(), Game::new(files()));
    game.queue("map atrium");
    let mut run = Run::recorded(game, 2, tape.recorder()).unwrap().unwrap();
    while run.step() {}
    run.finish().unwrap();
    search(Observer::replaying(Replay::new(tape.recording(), files()).unwrap()))
}

/// Runs these functions of `programs/stale.qc`.
fn after(functions: &str) -> StaleReport {
    let script: String = functions.split(' ').map(|it| format!("0.1 server sv {it}\n")).collect();
    let mut game = Game::new(files("stale"));
    game.queue("map rooms");
    let run = Run::new(game, 2).unwrap().unwrap();
    let run = run.with_script(Script::parse("", script.as_bytes()).unwrap());
    search(Observer::new(run).until(Duration::from_millis(500)))
}

#[test]
fn the_demo_has_no_stale_field() {
    let report = search_whole_game(demo::files);
    assert!(report.findings.is_empty(), "{report}");
    assert_eq!(Vec::from_iter(report.fields), ["embers", "facing", "kind", "origin"]);
}

#[test]
fn missing_flags_that_are_planted_in_the_demo_are_found() {
    assert_snapshot!(search_whole_game(forgetful_demo));
}

#[test]
fn a_field_is_found_however_it_is_written_and_whatever_changes_it() {
    let cases = ["load restate", "rename", "hurt_owner", "shove", "launch", "wrong_bit"];
    let lines =
        cases.map(|case| after(case).findings.iter().map(ToString::to_string).collect::<String>());
    assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_class_or_a_field_can_be_allowed_whatever_its_name() {
    let mut report = after("shove");
    report.findings.truncate(1);
    (report.findings[0].class, report.findings[0].field) = ("a:b".into(), "Thing::hp".into());
    let patterns = ["a:b", "a:b:Thing::hp", "*:Thing::hp", "*", "a", "a:b:hp", "*:Thing"];
    let is_allowed = patterns.map(|pattern| {
        let mut report = report.clone();
        report.allow(pattern);
        report.findings.is_empty()
    });
    assert_eq!(is_allowed, [true, true, true, true, false, false, false]);
}

#[test]
fn what_leaves_no_player_with_an_old_value_is_not_reported() {
    for case in ["lift", "tinker", "flag_later", "load flag_all", "shut", "stow", "replace"] {
        let report = after(case);
        assert!(report.findings.is_empty() && report.updates >= 2, "{case}: {report}");
    }
}
