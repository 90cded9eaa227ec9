//! Mismatches whose bytes look like further messages, and the rarer entry points.

use qs_client::Party;
use qs_server::qs_assets::Engine;
use qs_server::serve::Server;
use qs_server::{Files, Game};

use crate::table::{Table, Transcript, demo_with, read};

fn files() -> Files {
    let mut files = demo_with("skimming");
    files.add_memory([("progs.dat", read("qs-server/tests/programs/wordy.dat"))]);
    files
}

fn play(case: u8, engine: Engine) -> Table {
    let (log, said) = (Transcript::default(), Transcript::default());
    let mut game = Game::new(files()).with_engine(engine).with_output(log.clone());
    game.queue(format!("set case {case}; map atrium"));
    let mut server = Server::new(game, 1).unwrap().unwrap();
    let client = Game::new(files()).with_engine(engine);
    let party = Party::new(&mut server, [client], Default::default(), 0).unwrap();
    let mut table = Table { server, party, log, said };
    assert!(table.play(2.5), "{:?}", table.client().error());
    table
}

fn found(case: u8, engine: Engine) -> String {
    let table = play(case, engine);
    table.client().findings().mismatches.iter().map(|it| format!("{it}\n")).collect()
}

#[test]
fn an_older_and_shorter_update_does_not_excuse_a_short_read() {
    insta::assert_snapshot!(found(1, Engine::Fte), @r"
    entity 1 at 2.912 s: `CSQC_Ent_Update` reads 1 of the 3 bytes that `send` wrote
      WriteShort in send (wordy.qc, statement 33)
    ");
}

#[test]
fn an_unread_byte_is_not_taken_for_svc_nop() {
    insta::assert_snapshot!(found(2, Engine::Fte), @r"
    a message at 2.639 s: `CSQC_Parse_Event` reads 1 of the 2 bytes that `PlayerPreThink` wrote
      WriteByte in PlayerPreThink (wordy.qc, statement 89)
    ");
}

#[test]
fn the_second_of_two_temporary_entities_is_compared() {
    insta::assert_snapshot!(found(3, Engine::DarkPlaces), @r"
    a message at 2.022 s: `CSQC_Parse_TempEntity` reads 3 of the 5 bytes that `begin_effect` wrote
      WriteShort in PlayerPreThink (wordy.qc, statement 103)
    ");
}

#[test]
fn a_read_into_the_next_temporary_entity_is_blamed_on_the_first() {
    insta::assert_snapshot!(found(4, Engine::DarkPlaces), @r"
    a message at 2.022 s: `CSQC_Parse_TempEntity` reads past the 3 bytes that `begin_effect` wrote
      readbyte in CSQC_Parse_TempEntity (skimming.qc, statement 28)
    ");
}

#[test]
fn a_stuffed_cmd_runs_in_its_turn_as_any_other_line() {
    let log = play(5, Engine::Fte).log.take();
    let got: Vec<_> = log.lines().filter_map(|it| it.strip_prefix("got ")).collect();
    assert_eq!(got, ["one", "two 25", "three"]);
}

#[test]
fn the_rarer_entry_points_run_as_in_fte() {
    let mut table = play(0, Engine::Fte);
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
    let mut server = Server::new(game, 1).unwrap().unwrap();
    let client = Game::new(Files::new()).with_runaway_budget(50_000);
    let script = qs_server::headless::Script::parse("s", b"0.1 1 console again").unwrap();
    let party = Party::new(&mut server, [client], Default::default(), 0).unwrap();
    let mut party = party.with_script(script);
    assert!(!party.run_until(&mut server, std::time::Duration::from_secs(1)));
    let error = party.clients()[0].error().unwrap().to_string();
    assert_eq!(error, "runaway CSQC: more than 200000 loops and calls in one frame");
}
