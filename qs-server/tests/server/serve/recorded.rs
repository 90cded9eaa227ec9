//! Served games that are recorded and played again.

use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use qs_server::tools::{Observer, Outcome, Question, Replay};
use qs_server::{Files, Game, demo};

use super::{Lan, OUTSIDE, address};
use crate::explain::number;
use crate::recordings::{Tape, unpacked};
use crate::scene::{files, player};
use crate::stale::search;

fn recorded(files: Files, console: &str) -> (Lan, Tape) {
    let (tape, date) = (Tape::default(), SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30));
    (
        Lan::with_recorder(Game::new(files).with_start_date(date), console, Some(tape.recorder())),
        tape,
    )
}

impl Lan {
    /// Two clients walk about. A quarter of the datagrams are lost each way, and some come twice.
    /// Gives all that the server sent.
    fn play_lossily(&mut self, steps: u32) -> Vec<(SocketAddr, Vec<u8>)> {
        let (mut dice, mut sent) = (1_u32, Vec::new());
        let mut roll = || {
            dice = dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            dice >> 24
        };
        for _ in 0..steps {
            for client in [1, 2] {
                let (sequence, acknowledgement) = &mut self.channels[client];
                *sequence += 1;
                let mut packet = [sequence.to_le_bytes(), acknowledgement.to_le_bytes()].concat();
                packet.extend([1, 0, 3, 0, 0, 128 | 4, 0, roll() as u8, 200, 0, 20, 0, 20, 0, 20]);
                for _ in 0..[0, 0, 1, 1, 1, 1, 1, 2][roll() as usize % 8] {
                    self.server.handle(self.now, address(client), &packet);
                }
            }
            self.now += Duration::from_micros(20_000 + u64::from(roll()));
            self.server.step(self.now);
            while let Some((to, datagram)) = self.server.poll_transmit() {
                sent.push((to, datagram.to_vec()));
                if roll() % 4 != 0 {
                    let first = u32::from_le_bytes(datagram[..4].try_into().unwrap());
                    let client = if to == address(1) { 1 } else { 2 };
                    self.channels[client].1 = self.channels[client].1 & 1 << 31 ^ first;
                }
            }
        }
        sent
    }
}

/// Every datagram of a replay, which must be identical to its recording.
fn replayed(tape: &Tape, files: Files) -> Vec<(SocketAddr, Vec<u8>)> {
    let (mut replay, mut sent) = (Replay::new(tape.recording(), files).unwrap(), Vec::new());
    while replay.step() {
        sent.extend(replay.datagrams().map(|(to, datagram)| (to, datagram.to_vec())));
    }
    replay.finish().unwrap();
    sent
}

#[test]
fn a_game_served_with_loss_replays_to_identical_bytes() {
    let (mut lan, tape) = recorded(demo::files(), "map atrium");
    lan.join(1, r"\name\alice");
    lan.join(2, r"\name\bob");
    let mut sent = lan.play_lossily(200);
    lan.server.console("say hello");
    sent.extend(lan.play_lossily(50));
    lan.server.close();
    lan.server.finish().unwrap();
    assert!(sent.len() > 300 && sent.iter().map(|it| it.1.len()).sum::<usize>() > 15_000);
    assert!(replayed(&tape, demo::files()).ends_with(&sent));

    // An update that is lost and sent again is not the game's mistake.
    let report = search(Observer::replaying(Replay::new(tape.recording(), demo::files()).unwrap()));
    assert!(report.findings.is_empty() && report.updates > 300, "{report}");
}

#[test]
fn a_recording_has_no_password_and_no_idle_question_yet_replays_who_was_let_in() {
    let (mut lan, tape) = recorded(files("online"), "password sesame; set rcon_password sesame2");
    lan.console("spectator_password sesame3");
    assert_eq!(
        lan.connect(1, r"\name\eve\password\sesame4"),
        "n\nThis server requires a password.\n\0"
    );
    lan.join(1, r"\name\alice\password\sesame");
    lan.join(2, r"\name\bob\spectator\sesame3");
    lan.ask(3, "rcon sesame5 kick bob");
    lan.ask(3, "rcon sesame2 say welcome; password sesame6");
    for query in ["getinfo idle", "getstatus idle", "status", "getchallenge", "ping", "k"] {
        lan.server.handle(lan.now, address(3), &[OUTSIDE, query.as_bytes()].concat());
    }
    lan.server.handle(lan.now, address(3), b"idle noise from a stranger");
    super::assert_has(&lan.say(1, &[]), "welcome");
    lan.server.finish().unwrap();

    let contents = unpacked(&tape.bytes());
    assert!(contents.contains_str("alice") && contents.contains_str("say welcome"));
    assert!(!contents.contains_str("sesame") && !contents.contains_str("idle"));
    assert!(replayed(&tape, files("online")).iter().any(|it| it.1.contains_str("welcome")));
}

#[test]
fn a_client_that_connects_again_and_a_program_error_are_replayed() {
    let (mut lan, tape) = recorded(files("online"), "");
    lan.join(1, r"\name\alice");
    lan.now += Duration::from_secs(3);
    lan.join(1, r"\name\alice");
    lan.console("sv fail");
    let error = lan.server.finish().unwrap_err().to_string();
    let mut replay = Replay::new(tape.recording(), files("online")).unwrap();
    while replay.step() {}
    assert_eq!(replay.finish().unwrap_err().to_string(), error);
}

#[test]
fn explain_names_what_only_a_network_does() {
    let outcomes = |entity, lines: &[&str]| {
        let (mut lan, tape) = recorded(files("sight"), "sv_maxrate 0");
        lan.join(1, r"\name\alice\rate\9999999");
        for line in lines {
            lan.server.console(line);
            lan.send(1, &[]);
        }
        lan.server.finish().unwrap();
        let replay = Replay::new(tape.recording(), files("sight")).unwrap();
        let explanation =
            Question::new(player(1), number(entity)).answer(&mut Observer::replaying(replay));
        let spans = explanation.entities.into_iter().flat_map(|story| story.spans);
        spans.flat_map(|span| span.outcomes.into_keys()).collect::<Vec<_>>()
    };
    use Outcome::*;
    let crowd = "sv 33 length 1000; sv 34 length 1000; sv 33 restless 1; sv 34 restless 1";
    assert_eq!(outcomes(34, &[crowd, "", "", ""]), [Sent, PassedOver, PutOff]);
    assert_eq!(
        outcomes(35, &[&format!("{crowd}; sv 35 SendFlags 1"), "", ""]),
        [Sent, PassedOver, PutOff]
    );
    let leaving = [&format!("{crowd}; sv 35 cell 5")[..], "", "", ""];
    assert_eq!(outcomes(35, &leaving), [Sent, PassedOver, Removed, RemovalPutOff, Hidden]);
    let bore = ["sv 33 length 20000; sv 33 SendFlags 1", "", ""];
    assert_eq!(outcomes(33, &bore), [Sent, PassedOver, Removed, Oversized]);
}
