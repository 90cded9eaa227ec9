//! Mismatches whose bytes look like further messages, and the rarer entry points.

use qs_server::{Files, Game};

use crate::table::{Table, demo_with, read};

fn files() -> Files {
    let mut files = demo_with("skimming");
    files.add_memory([("progs.dat", read("qs-server/tests/programs/wordy.dat"))]);
    files
}

fn play(case: u8, protocol: &'static str) -> Table {
    let (console, clients) =
        (format!("set case {case}; sv_listen_dp 1; map atrium"), vec![(Files::new(), "")]);
    let mut table = Table::of(files(), &console, clients, Some(protocol));
    assert!(table.play(1.5), "{:?}", table.client().error());
    table
}

fn found(case: u8, protocol: &'static str) -> String {
    let table = play(case, protocol);
    table.client().findings().mismatches.iter().map(|it| format!("{it}\n")).collect()
}

#[test]
fn an_older_and_shorter_update_does_not_excuse_a_short_read() {
    insta::assert_snapshot!(found(1, "fte"), @"");
}

#[test]
fn an_unread_byte_is_not_taken_for_svc_nop() {
    insta::assert_snapshot!(found(2, "fte"), @"");
}

#[test]
fn the_second_of_two_temporary_entities_is_compared() {
    insta::assert_snapshot!(found(3, "darkplaces"), @"");
}

#[test]
fn a_read_into_the_next_temporary_entity_is_blamed_on_the_first() {
    insta::assert_snapshot!(found(4, "darkplaces"), @"");
}

#[test]
fn a_stuffed_cmd_runs_in_its_turn_as_any_other_line() {
    let log = play(5, "fte").log.take();
    let got: Vec<_> = log.lines().filter_map(|it| it.strip_prefix("got ")).collect();
    assert_eq!(got, ["one", "two 25", "three"]);
}

#[test]
fn the_rarer_entry_points_run_as_in_fte() {
    let mut table = play(0, "fte");
    table.act("console +showscores");
    table.play(0.1);
    let machine = table.client().machine().unwrap();
    let value = |name| machine.load::<f32>(machine.global(name).unwrap());
    assert!(value("first_servertime") > 1.0 && value("frames_started") > 100.0);
    assert!(value("updates") >= 2.0 && value("scores_shown") == 1.0);
}

#[test]
fn short_calls_without_end_are_stopped_too() {
    let mut game = Game::new(files());
    game.queue("map atrium");
    let mut server = qs_server::serve::Server::new(game, 1).unwrap().unwrap();
    let client = Game::new(Files::new()).with_runaway_budget(50_000);
    let script = qs_server::headless::Script::parse("s", b"0.1 1 console again").unwrap();
    let party = qs_client::Party::new(&mut server, [client], Default::default(), 0).unwrap();
    let mut party = party.with_script(script);
    assert!(!party.run_until(&mut server, std::time::Duration::from_secs(1)));
    let error = party.clients()[0].error().unwrap().to_string();
    assert_eq!(error, "runaway CSQC: more than 200000 loops and calls in one frame");
}
