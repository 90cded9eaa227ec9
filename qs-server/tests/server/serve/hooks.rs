//! What a served game is asked and told of its clients.

use std::time::Duration;

use bstr::ByteSlice;
use insta::assert_snapshot;
use qs_network::protocol::{Clc, Cursor, Dialect, UserCommand};
use qs_server::Game;

use super::{Lan, address, assert_has};
use crate::hooks::hooked_files;
use crate::recordings::{Tape, unpacked};

fn hooked(console: &str) -> Lan {
    Lan::with(hooked_files(), console)
}

fn bytes(messages: &[Clc<'_>]) -> Vec<u8> {
    let mut out = Vec::new();
    messages.iter().for_each(|message| assert!(message.encode(Dialect::FTE, &mut out)));
    out
}

const MOVE: fn() -> Clc<'static> =
    || Clc::Move { checksum: 0, loss: 0, commands: [UserCommand::default(); 3] };

#[test]
fn a_refused_client_reads_the_games_reason_and_takes_no_slot() {
    let mut lan = hooked("");
    assert_eq!(lan.connect(1, r"\name\unwanted"), "n\nNot from 192.0.2.1:27001 with CSQC 1.\n\0");
    assert_has(lan.console("status").as_bytes(), "players  : 0");
    assert_eq!(lan.connect(1, r"\name\wanted"), "j");
}

#[test]
fn the_game_is_not_shown_the_password_of_a_client_that_it_vets() {
    let mut lan = hooked("set nosy 1; password a; spectator_password b");
    assert_eq!(lan.connect(1, r"\name\x\password\a\*spectator\1"), "n\n\\name\\x\n\0");
    assert_eq!(lan.connect(2, r"\name\x\spectator\b"), "n\n\\*spectator\\1\\name\\x\n\0");
}

#[test]
fn a_recording_holds_no_password_that_came_in_an_unknown_packet() {
    let tape = Tape::default();
    let game = Game::new(hooked_files());
    let mut lan = Lan::with_recorder(game, "rcon_password sesame12", Some(tape.recorder()));
    lan.step(0);
    assert_eq!(["rcom sesame12 status", "sesame12 x"].map(|text| lan.ask(1, text)), [""; 2]);
    lan.server.finish().unwrap();
    let contents = unpacked(&tape.bytes());
    assert!(contents.contains_str("rcom") && !contents.contains_str("sesame12"));
}

#[test]
fn an_error_in_the_hook_ends_the_server_as_any_other_does() {
    let mut lan = hooked("");
    assert_has(&lan.connect(1, r"\name\faulty"), "The game has failed.");
    assert_has(lan.server.finish().unwrap_err().to_string().as_bytes(), "the hook fails");
}

#[test]
fn a_game_gets_unknown_packets_within_a_limit_and_never_the_engines() {
    let mut lan = hooked("");
    lan.join(1, r"\name\a");
    lan.transcript.take();
    for (client, text) in [(1, "hello; quit"), (2, "hi"), (2, "rcon secret status"), (2, "connect")]
    {
        assert_eq!(lan.ask(client, text), "");
    }
    assert_snapshot!(lan.transcript.take(), @r"
    192.0.2.1:27001 (1) sent <hello; quit>
    192.0.2.2:27001 (0) sent <hi>
    ");
    lan.now += Duration::from_secs(10);
    (0..1000).for_each(|at| lan.server.handle(lan.now, address(at), b"\xff\xff\xff\xffflood"));
    assert_eq!(lan.transcript.take().lines().count(), 100);
}

#[test]
fn a_cursor_holds_until_the_next() {
    let mut lan = hooked("");
    lan.join(1, r"\name\a");
    let cursor = Cursor { screen: glam::Vec2::X, entity: 1, ..Cursor::default() };
    lan.send_bytes(1, &bytes(&[cursor.into(), MOVE()]));
    lan.send_bytes(1, &bytes(&[MOVE()]));
    assert_eq!(lan.console("sv cursor"), "1 0 0 1 1\n");
}

#[test]
fn a_lagged_trace_goes_by_the_last_packet_that_the_shooter_has_acknowledged() {
    let mut lan = hooked("sv_cheats 1");
    lan.join(1, r"\name\a");
    lan.join(2, r"\name\b");
    lan.say(1, &[]);
    lan.say(2, &["setpos 264 200 24"]);
    assert_eq!(lan.console("sv shoot"), "2 at 248\n");
    assert_eq!(lan.console("sv_antilag 0; sv shoot; sv_antilag 1"), "0 at 400\n");
    // The answer to this shows the new place, and the packet after it says that it has arrived.
    lan.send(1, &[]);
    assert_eq!(lan.console("sv shoot"), "2 at 248\n");
    lan.send(1, &[]);
    assert_eq!(lan.console("sv shoot"), "0 at 400\n");
}

#[test]
fn browsers_are_told_which_passwords_there_are() {
    let mut lan = hooked("password a; spectator_password b");
    assert_has(&lan.ask(1, "status"), r"\needpass\3");
    lan.console("password none");
    assert_has(&lan.ask(2, "status"), r"\needpass\2");
    lan.console("spectator_password \"\"");
    assert!(!lan.ask(3, "status").contains_str("needpass"));
}
