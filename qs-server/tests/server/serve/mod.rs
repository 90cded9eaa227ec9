//! The dedicated server, datagram by datagram.

mod classic;
mod darkplaces;
mod demos;
mod extensions;
mod guards;
mod hooks;
mod lossy;
mod operators;
mod party;
mod players;
mod public;
mod recorded;
mod secrets;
mod sockets;

use std::net::SocketAddr;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use qs_server::recording::Recorder;
use qs_server::serve::Server;
use qs_server::{Files, Game};

use crate::scene::{Transcript, files};

const OUTSIDE: &[u8] = &[255; 4];

/// Clients on a lossless network, who find their cues by their bytes and decode nothing.
struct Lan {
    server: Server,
    transcript: Transcript,
    now: Duration,
    /// By client: its last sequence, and the second word of its next packet.
    channels: [(u32, u32); 4],
    /// The second set of extensions that they ask for.
    pext2: u32,
}

fn address(client: usize) -> SocketAddr {
    SocketAddr::from(([192, 0, 2, client as u8], 27001))
}

impl Lan {
    fn new(console: &str) -> Self {
        Self::with(files("online"), console)
    }

    fn with(files: Files, console: &str) -> Self {
        Self::of(Game::new(files), console)
    }

    fn of(game: Game, console: &str) -> Self {
        Self::with_recorder(game, console, None)
    }

    fn with_recorder(game: Game, console: &str, recorder: Option<Recorder>) -> Self {
        let transcript = Transcript::default();
        let mut game = game.with_output(transcript.clone());
        game.queue(format!("alias dedicated_start map rooms\n{console}"));
        let server = match recorder {
            Some(recorder) => Server::recorded(game, 7, recorder),
            None => Server::new(game, 7),
        };
        let server = server.unwrap().unwrap();
        Self { server, transcript, now: Duration::ZERO, channels: Default::default(), pext2: 0x7c }
    }

    /// Runs a step, and gives the datagrams for `client`.
    fn step(&mut self, client: usize) -> Vec<Vec<u8>> {
        self.now += Duration::from_millis(50);
        self.server.step(self.now);
        let all =
            std::iter::from_fn(|| self.server.poll_transmit().map(|(to, it)| (to, it.to_vec())));
        all.filter(|(to, _)| *to == address(client)).map(|(_, datagram)| datagram).collect()
    }

    /// Sends text from outside any connection, and gives the reply.
    fn ask(&mut self, client: usize, text: &str) -> BString {
        // Each character is one byte, so that a test can send any.
        let text: Vec<_> = text.chars().map(|character| character as u8).collect();
        self.server.handle(self.now, address(client), &[OUTSIDE, &text].concat());
        self.step(client).iter().flat_map(|datagram| &datagram[4..]).copied().collect()
    }

    fn connect(&mut self, client: usize, info: &str) -> BString {
        let challenge = self.ask(client, "getchallenge");
        let challenge = challenge[1..].split_str("\0").next().unwrap().as_bstr();
        let extensions = format!("0x58455446 0x60008405\n0x32455446 {:#x}", self.pext2);
        self.channels[client] = (0, 0);
        self.ask(client, &format!("connect 28 1 {challenge} \"{info}\"\n{extensions}\n"))
    }

    /// Sends a packet of these lines, and gives the payload of the answer.
    fn send(&mut self, client: usize, lines: &[&str]) -> BString {
        let messages = lines.iter().flat_map(|line| [&[4], line.as_bytes(), &[0]].concat());
        self.send_bytes(client, &Vec::from_iter(messages))
    }

    fn send_bytes(&mut self, client: usize, messages: &[u8]) -> BString {
        let (sequence, acknowledgement) = &mut self.channels[client];
        *sequence += 1;
        let mut packet = [sequence.to_le_bytes(), acknowledgement.to_le_bytes()].concat();
        packet.extend([1, 0, 5, 0]);
        packet.extend(messages);
        self.server.handle(self.now, address(client), &packet);
        let Some(answer) = self.step(client).into_iter().next() else { return BString::default() };
        let first = u32::from_le_bytes(answer[..4].try_into().unwrap());
        self.channels[client].1 = self.channels[client].1 & 1 << 31 ^ first;
        answer[8..].into()
    }

    /// Sends these lines and then a few empty packets, and gives all that comes back.
    fn say(&mut self, client: usize, lines: &[&str]) -> BString {
        (0..4)
            .flat_map(|at| Vec::from(self.send(client, if at == 0 { lines } else { &[] })))
            .collect()
    }

    /// Goes through the signon of level `number`, and gives all that comes back.
    fn enter(&mut self, client: usize, number: u32) -> BString {
        let [prespawn, spawn, begin] =
            ["prespawn", "spawn", "begin"].map(|it| format!("{it} {number}"));
        let steps = ["new", "enablecsqc", &prespawn, &spawn, &begin];
        steps.into_iter().flat_map(|line| Vec::from(self.say(client, &[line]))).collect()
    }

    fn join(&mut self, client: usize, info: &str) -> BString {
        assert_eq!(self.connect(client, info), "j");
        self.enter(client, 1)
    }

    fn console(&mut self, text: &str) -> String {
        self.transcript.take();
        self.server.console(text);
        self.step(0);
        self.transcript.take()
    }
}

#[track_caller]
fn assert_has(received: &[u8], part: impl AsRef<[u8]>) {
    assert!(
        received.contains_str(&part),
        "no {:?} in {:?}",
        part.as_ref().as_bstr(),
        received.as_bstr()
    );
}
