//! A game on a virtual clock, and a record of what it printed and sent.

use std::fmt::Write;
use std::sync::Arc;

use bstr::ByteSlice;
use parking_lot::Mutex;
use qs_runner::{
    Command, Input, Message, Messages, Packet, PlayerId, Request, Value, VirtualClock,
};
use qs_server::{Files, Game, Output};

#[derive(Clone, Default)]
pub struct Transcript(Arc<Mutex<String>>);

impl Output for Transcript {
    fn print(&mut self, text: &[u8]) {
        self.0.lock().push_str(&text.to_str_lossy());
    }

    fn warn(&mut self, warning: &str) {
        writeln!(self.0.lock(), "warning: {warning}").unwrap();
    }
}

impl Transcript {
    /// The text since the last take.
    pub fn take(&self) -> String {
        std::mem::take(&mut self.0.lock())
    }
}

/// `tests/programs/NAME.dat` as `progs.dat`, with the conformance maps.
pub fn files(program: &str) -> Files {
    let read =
        |path: String| std::fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let maps = ["rooms", "annex", "novis", "strip", "grid"].map(|map| format!("maps/{map}.bsp"));
    let mut files = Files::new();
    files.add_memory(maps.map(|map| (map.clone(), read(format!("../conformance/{map}")))));
    files.add_memory([("progs.dat", read(format!("tests/programs/{program}.dat")))]);
    files
}

pub fn player(number: u32) -> PlayerId {
    PlayerId::new(number).unwrap()
}

pub fn request(from: u32, name: &str, values: impl IntoIterator<Item = Value>) -> Input {
    Input::Request(player(from), Request::new(name, values))
}

/// Each message in hexadecimal, with a space between each two.
pub fn hex(messages: &Messages) -> String {
    let hex = |message: &[u8]| message.iter().map(|byte| format!("{byte:02x}")).collect();
    messages.iter().map(hex).collect::<Vec<String>>().join(" ")
}

pub struct Scene {
    pub clock: VirtualClock<Game>,
    pub transcript: Transcript,
}

impl Scene {
    /// A game that has booted with `console`, which names a map. Its first step loads that.
    pub fn boot(files: Files, console: &str, players: u8) -> Self {
        Self::boot_game(Game::new(files), console, players)
    }

    pub fn boot_game(game: Game, console: &str, players: u8) -> Self {
        let transcript = Transcript::default();
        let mut game = game.with_output(transcript.clone());
        game.queue(console);
        let options = game.boot(players).unwrap().unwrap();
        Self { clock: VirtualClock::new(game, options, players), transcript }
    }

    /// A program on `rooms`, after a first step whose text is dropped.
    pub fn new(program: &str, players: u8) -> Self {
        let mut scene = Self::boot(files(program), "map rooms", players);
        scene.step([]);
        scene
    }

    /// Runs a step with `inputs` after the players' commands, and gives what it printed.
    pub fn step(&mut self, inputs: impl IntoIterator<Item = Input>) -> String {
        self.clock.step_with(|_, _| {}, inputs);
        self.transcript.take()
    }

    /// Runs a step in which `script` fills in the commands, and gives what it printed.
    pub fn command(&mut self, mut script: impl FnMut(&mut Command)) -> String {
        self.clock.step_with(|_, command| script(command), []);
        self.transcript.take()
    }

    /// What the last step sent to a player.
    pub fn messages(&self, to: u32) -> impl Iterator<Item = &Message> {
        let all = self.clock.runner().messages();
        all.filter(move |(receiver, _)| *receiver == player(to)).map(|(_, message)| message)
    }

    /// The last packet of the last step for a player.
    pub fn packet(&self, to: u32) -> &Packet {
        let packets = self.messages(to).filter_map(|message| match message {
            Message::Snapshot(snapshot) => snapshot.packets.last(),
            _ => None,
        });
        packets.last().unwrap()
    }

    /// The error that ended the server.
    pub fn error(&self) -> String {
        self.clock.runner().error().expect("the server still runs").to_string()
    }
}
