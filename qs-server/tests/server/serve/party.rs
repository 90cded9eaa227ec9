//! The game of `conformance/hosting`, with whole clients of any dialect.

use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use qs_network::EntityId;
use qs_network::protocol::{Dialect, Refusal, Svc};
use qs_network::wire::{Client, ClientError, ClientOptions, ClientState, Handler, Harness, Phase};
use qs_server::recording::Recorder;
use qs_server::serve::Server;
use qs_server::{Files, Game};

use crate::scene::{Transcript, files};

pub const PROGRAMS: [&str; 2] = ["quakeworld", "netquake"];
pub const SPEAK: u32 = 22;
pub const BEACON: u32 = 23;
pub const LEAVE: u32 = 24;

#[derive(Default)]
pub struct Screen {
    pub text: String,
    pub downloads: Vec<Result<Vec<u8>, Refusal>>,
    pub checksum: u32,
}

impl Handler for Screen {
    fn message(&mut self, _: &Arc<ClientState>, message: &Svc<'_>) {
        if let Svc::Print { text, .. } | Svc::CenterPrint { text } = message {
            self.text += &text.to_str_lossy();
        }
    }

    fn downloaded(&mut self, _: &[u8], file: Result<Vec<u8>, Refusal>) {
        self.downloads.push(file);
    }

    fn map_checksum(&mut self, _: &Arc<ClientState>) -> u32 {
        self.checksum
    }
}

pub fn game_files(program: &str) -> Files {
    let path = format!("{}/../conformance/hosting/game.{program}.dat", env!("CARGO_MANIFEST_DIR"));
    let mut files = files("online");
    files.add_memory([("progs.dat", std::fs::read(path).unwrap())]);
    files
}

/// Client `n`, from 0, is `p{n + 1}` at 192.0.2.`n + 1`.
pub struct Party {
    pub lan: Harness<Server, Screen>,
    pub transcript: Transcript,
}

impl Party {
    pub fn new(console: &str) -> Self {
        Self::of(Game::new(game_files("quakeworld")), console, None)
    }

    pub fn of(game: Game, console: &str, recorder: Option<Recorder>) -> Self {
        let transcript = Transcript::default();
        let mut game = game.with_output(transcript.clone());
        game.queue(format!(
            "sv_listen_nq 1; sv_listen_dp 1; sv_floodprotect 0\n{console}\nmap rooms"
        ));
        let server = match recorder {
            Some(recorder) => Server::recorded(game, 7, recorder),
            None => Server::new(game, 7),
        };
        Self { lan: Harness::new(server.unwrap().unwrap(), 1), transcript }
    }

    pub fn add(&mut self, dialect: Dialect, info: &str) -> &mut Client<Screen> {
        let number = self.lan.peers.len() as u16 + 1;
        let mut options = ClientOptions::new(number, format!(r"\name\p{number}{info}"));
        options.dialect = dialect;
        &mut self.lan.add(options, Screen::default()).client
    }

    /// Waits until each client plays or has ended.
    #[track_caller]
    pub fn settle(&mut self) {
        let is_settled = |it: &Client<_>| matches!(it.phase(), Phase::Active | Phase::Disconnected);
        assert!(self.lan.run_until(Duration::from_secs(60), |lan| {
            lan.peers.iter().all(|it| is_settled(&it.client))
        }));
        self.lan.run(10);
    }

    #[track_caller]
    pub fn join(&mut self, dialect: Dialect) {
        assert_eq!(self.knock(dialect, ""), None);
    }

    /// Gives why the newcomer is not let in.
    pub fn knock(&mut self, dialect: Dialect, info: &str) -> Option<String> {
        self.add(dialect, info);
        self.settle();
        let client = &self.lan.peers.last()?.client;
        client.error().map(|error| match error {
            ClientError::Refused(reason) => reason.trim_ascii().to_str_lossy().into(),
            _ => client.handler().text.trim().into(),
        })
    }

    pub fn client(&mut self, index: usize) -> &mut Client<Screen> {
        &mut self.lan.peers[index].client
    }

    /// What a client has been shown since this was last asked.
    pub fn read(&mut self, index: usize) -> String {
        std::mem::take(&mut self.client(index).handler_mut().text)
    }

    pub fn console(&mut self, text: &str) -> String {
        self.transcript.take();
        self.lan.server.console(text);
        self.lan.run(10);
        self.transcript.take()
    }

    pub fn send(&mut self, index: usize, line: &str) {
        self.client(index).send_line(line);
        self.lan.run(10);
    }

    pub fn impulse(&mut self, index: usize, impulse: u32) {
        self.client(index).command_mut().impulse = impulse;
        self.lan.run(1);
        self.client(index).command_mut().impulse = 0;
        self.lan.run(10);
    }

    pub fn download(&mut self, index: usize, name: &str) -> Result<Vec<u8>, Refusal> {
        self.client(index).download(name);
        assert!(self.lan.run_until(Duration::from_secs(60), |lan| {
            !lan.peers[index].client.handler().downloads.is_empty()
        }));
        self.client(index).handler_mut().downloads.remove(0)
    }

    /// How far east a client sees an entity, if it does.
    pub fn east(&self, viewer: usize, entity: u32) -> Option<f32> {
        Some(self.lan.peers[viewer].client.state().entities.get(&EntityId::new(entity)?)?.origin.x)
    }

    pub fn walk(&mut self, index: usize) {
        self.client(index).command_mut().movement.x = 200.0;
        self.lan.run(30);
        self.client(index).command_mut().movement.x = 0.0;
        self.lan.run(80);
    }
}
