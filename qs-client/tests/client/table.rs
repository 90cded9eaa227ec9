//! A server with its clients, and what they print.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use qs_client::{Client, Options, Party};
use qs_network::wire::Link;
use qs_server::client::Action;
use qs_server::headless::Script;
use qs_server::serve::Server;
use qs_server::{Files, Game, Output, demo};

#[derive(Clone, Default)]
pub struct Transcript(Arc<Mutex<String>>);

impl Transcript {
    pub fn take(&self) -> String {
        std::mem::take(&mut self.0.lock())
    }
}

impl Output for Transcript {
    fn print(&mut self, text: &[u8]) {
        *self.0.lock() += &String::from_utf8_lossy(text);
    }

    fn warn(&mut self, warning: &str) {
        *self.0.lock() += &format!("warning: {warning}\n");
    }
}

pub fn path(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..").join(name)
}

pub fn read(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

/// The demo, with the CSQC of this name from the server's fixtures.
pub fn demo_with(csqc: &str) -> Files {
    let mut files = demo::files();
    files.add_memory([(
        "csprogs.dat",
        read(&format!("qs-server/tests/programs/{csqc}.csprogs.dat")),
    )]);
    files
}

pub struct Table {
    pub server: Server,
    pub party: Party,
    /// The server's, and the clients'.
    pub log: Transcript,
    pub said: Transcript,
}

impl Table {
    /// One client with no files, which keeps a tape.
    pub fn new(files: Files, console: &str) -> Self {
        Self::of(files, console, vec![(Files::new(), "")], None)
    }

    pub fn of(
        files: Files,
        console: &str,
        clients: Vec<(Files, &str)>,
        protocol: Option<&'static str>,
    ) -> Self {
        let (log, said) = (Transcript::default(), Transcript::default());
        let mut game = Game::new(files).with_output(log.clone());
        game.queue(console);
        let mut server = Server::new(game, 1).unwrap().unwrap();
        let games = clients.into_iter().map(|(files, line)| {
            let mut game = Game::new(files).with_output(said.clone());
            game.queue(line);
            game
        });
        let mut options = Options::default();
        (options.tape_bytes, options.protocol) = (1 << 24, protocol);
        let party = Party::new(&mut server, games, options, 7).unwrap();
        Self { server, party, log, said }
    }

    pub fn with_script(self, script: &str) -> Self {
        let script = Script::parse("script", script.as_bytes()).unwrap();
        Self { party: self.party.with_script(script), ..self }
    }

    pub fn with_link(self, link: Link) -> Self {
        Self { party: self.party.with_link(link), ..self }
    }

    pub fn delayed(self, milliseconds: u64) -> Self {
        let mut link = Link::default();
        link.latency = Duration::from_millis(milliseconds);
        self.with_link(link)
    }

    /// Plays on, and gives whether the game does.
    pub fn play(&mut self, seconds: f32) -> bool {
        let until = self.party.elapsed() + Duration::from_secs_f32(seconds);
        self.party.run_until(&mut self.server, until)
    }

    pub fn client(&self) -> &Client {
        &self.party.clients()[0]
    }

    pub fn act(&mut self, action: &str) {
        self.party.clients_mut()[0].act(&Action::parse(action).unwrap());
    }
}
