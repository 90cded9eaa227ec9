//! What `explain` says of each rule of sight, and of each outcome.

use std::time::Duration;

use insta::assert_snapshot;
use qs_network::EntityId;
use qs_server::headless::{Run, Script};
use qs_server::tools::{Explanation, Observer, Question, Subject};
use qs_server::{Game, demo};

use crate::scene::{files, player};

/// `programs/sight.qc` with two players, after each of these `sv` lines has run at 0.1 s.
fn observer(lines: &str) -> Observer {
    let script: String = lines.split(';').map(|line| format!("0.1 server sv {line}\n")).collect();
    let mut game = Game::new(files("sight"));
    game.queue("map rooms");
    let run = Run::new(game, 2).unwrap().unwrap();
    Observer::new(run.with_script(Script::parse("", script.as_bytes()).unwrap()))
        .until(Duration::from_millis(200))
}

pub fn number(entity: u32) -> Subject {
    Subject::Number(EntityId::new(entity).unwrap())
}

/// What player 1 is told of an entity, in the packet that follows the lines.
fn explain(entity: u32, lines: &str) -> String {
    let at = Duration::from_millis(110);
    let question = Question::new(player(1), number(entity)).between(at, at);
    let explanation = question.answer(&mut observer(lines));
    let text = explanation.to_string();
    let words: Vec<_> = text.split_once(" s ").unwrap().1.lines().map(str::trim).collect();
    format!("{}: {}\n", explanation.entities[0].spans[0].rule.name(), words.join("; "))
}

fn table(cases: &[(u32, &str)]) -> String {
    cases
        .iter()
        .map(|&(entity, lines)| format!("{lines}\n    {}", explain(entity, lines)))
        .collect()
}

#[test]
fn every_rule_that_shows_an_entity_is_named() {
    assert_snapshot!(table(&[
        (1, "1 SendEntity send"),
        (33, "33 cell 1"),
        (33, "33 cell 5; 1 view2 33"),
        (33, "33 cell 5; 33 viewmodelforclient 1"),
        (33, "33 cell 5; 33 effects 8192"),
        (33, "33 cell 5; 33 pvsflags 3"),
        (33, "33 cell 2; 33 pvsflags 2"),
        (33, "33 cell 5; 33 tag_entity 1"),
        (33, "33 cell 5; 33 tag_entity 34; 34 cell 5; 34 viewmodelforclient 1"),
        (33, "33 cell 5; 33 tag_entity 34; 34 tag_entity 35"),
    ]));
}

#[test]
fn every_rule_that_hides_an_entity_is_named() {
    assert_snapshot!(table(&[
        (33, "33 remove"),
        (33, "33 customizeentityforclient shy"),
        (38, "33 customizeentityforclient breed"),
        (33, "33 cell 2"),
        (36, "36 SendEntity send"),
        (33, "33 viewmodelforclient 2"),
        (33, "33 cell 5; 33 pvsflags 2"),
        (33, "33 tag_entity 34; 34 viewmodelforclient 2"),
        (33, "33 tag_entity 34; 34 cell 5"),
        (33, "33 nodrawtoclient 1"),
        (33, "33 drawonlytoclient 2"),
        (33, "33 dimension_seen 4; 33 dimension_ghost 8; 1 dimension_see 3"),
    ]));
}

#[test]
fn every_outcome_without_a_network_is_named() {
    assert_snapshot!(table(&[
        (33, "33 SendFlags 5"),
        (33, "34 SendFlags 5"),
        (33, "33 SendFlags 1; 33 refuses 1"),
        (33, "33 pvsflags 128; 33 cell 5"),
        (33, "33 pvsflags 128; 33 SendFlags 1; 33 refuses 1"),
        (2, "2 SendEntity send; 2 refuses 1"),
        (2, "2 SendEntity send; 2 cell 5"),
        (2, "2 cell 1"),
        (36, "36 SendEntity send; 36 cell 0; 37 customizeentityforclient slay; 37 enemy 36"),
    ]));
}

#[test]
fn an_entity_is_judged_as_it_stood_at_its_turn_and_not_as_the_frame_left_it() {
    let lines = "33 customizeentityforclient veil_34; 35 customizeentityforclient unveil_34";
    assert_snapshot!(explain(34, lines), @"drawonlytoclient: drawonlytoclient names entity 33: removed; drawonlytoclient 33");
    let slain = explain(33, "34 customizeentityforclient slay; 34 enemy 33; 33 SendFlags 1");
    assert!(slain.starts_with("in_pvs: in the PVS: removed"), "{slain}");
}

#[test]
fn a_class_is_followed_to_its_removal_and_a_wrong_one_lists_the_others() {
    let ask = |class: &str| -> Explanation {
        Question::new(player(1), Subject::Class(class.into()))
            .answer(&mut observer("33 remove; 34 classname torch; 35 cell 3"))
    };
    assert_snapshot!(ask("lamp"));
    assert_snapshot!(ask("lump"), @"No such entity was there. The classes were: info_landmark, info_player_start, lamp, torch.");
}

#[test]
fn on_the_demo_every_outcome_agrees_with_the_packets() {
    let mut game = Game::new(demo::files());
    game.queue("map atrium");
    let mut observer = Observer::new(Run::new(game, 2).unwrap().unwrap());
    observer.judge([player(2)]);
    let mut judged = 0;
    while let Some(frame) = observer.next_frame() {
        assert!(!frame.is_judged(player(1)));
        if frame.is_judged(player(2)) {
            let is_seen = |&entity: &EntityId| {
                let decision = frame.decision(player(2), entity).unwrap();
                decision.rule.is_seen() && decision.outcome != qs_server::tools::Outcome::Ordinary
            };
            let seen: Vec<_> = (1..100).filter_map(EntityId::new).filter(is_seen).collect();
            assert_eq!(seen, frame.held(player(2)).collect::<Vec<_>>());
            judged += 1;
        }
    }
    assert!(judged > 1500);
}

#[test]
fn a_wall_hides_a_player_from_traces_after_a_moment_and_stepping_out_shows_it_at_once() {
    let rules = |console: &str| {
        let mut all = demo::files();
        all.add_memory([("progs.dat", files("arena").read("progs.dat").unwrap())]);
        let mut game = Game::new(all);
        game.queue(format!("{console}; map atrium"));
        // A pillar stands between the first two places.
        let script = "0 server sv place 1 \"400 160 24\"; sv place 2 \"400 300 24\"\n\
            0.5 server sv place 2 \"560 150 24\"\n1.5 server sv place 2 \"400 300 24\"\n";
        let run = Run::new(game, 2).unwrap().unwrap();
        let run = run.with_script(Script::parse("", script.as_bytes()).unwrap());
        let (from, to) = (Duration::from_millis(100), Duration::from_secs(2));
        let question = Question::new(player(1), number(2)).between(from, to);
        question.answer(&mut Observer::new(run).until(to)).to_string()
    };
    assert_snapshot!(rules("sv_cullentities_trace 1"), @r"
    Entity 2 (no class) on atrium, for player 1:
          0.104 to 0.676 s  in the PVS: passed over (no SendFlags) x45
                              origin '400.0 300.0 24.0', leaves [22], eye '400.0 160.0 24.0'
          0.689 to 1.508 s  a wall hides entity 2 (sv_cullentities_trace): removed x1, hidden x63
          1.521 to 2.002 s  in the PVS: sent x1, passed over (no SendFlags) x37
                              origin '400.0 300.0 24.0', leaves [22], eye '400.0 160.0 24.0', SendFlags all, bytes 0
    ");
    assert!(!rules("sv_cullentities_trace 0").contains("wall"));
}

#[test]
fn a_printed_time_names_its_own_packet() {
    let ask = |at: Duration| {
        let mut game = Game::new(files("sight"));
        game.queue("sv_mintic 0.0127; map rooms");
        let mut observer = Observer::new(Run::new(game, 1).unwrap().unwrap());
        Question::new(player(1), number(33)).between(at, at).answer(&mut observer)
    };
    let first = ask(Duration::ZERO);
    assert_eq!(first.entities[0].spans[0].from, 0.0127);
    assert!(first.to_string().contains(" 0.012 s "), "{first}");
    assert_eq!(ask(Duration::from_millis(12)), first);
}
