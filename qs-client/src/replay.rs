//! [`Replay`]: a client's recording, played again with no server.

use std::sync::Arc;
use std::time::Duration;

use qs_server::Game;
use qs_server::client::Action;
use qs_server::qs_assets::Engine;
use qs_server::recording::Folders;

use crate::tape::{Entry, MAGIC, Start, VERSION};
use crate::{Client, Error, Options, Result};

/// Plays what a [`Tape`](crate::Tape) wrote. It opens no socket.
#[derive(Debug)]
pub struct Replay {
    start: Start,
    file: Arc<[u8]>,
    /// Where the entries begin.
    at: usize,
    is_checked: bool,
}

/// How far a [`Replay`] came.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replayed {
    /// The client as it ended, with any [error](Client::error).
    pub client: Client,
    /// How many frames it ran.
    pub frames: u64,
    /// The time of the last.
    pub elapsed: Duration,
    /// The frame in which it first sent something else than the recorded client did. It stopped there.
    pub difference: Option<u64>,
    /// Whether the file ends in the middle of an entry, or has one that is damaged.
    pub is_cut_short: bool,
    /// The file, and where its next entry is, if there is to be one.
    rest: Option<(Arc<[u8]>, usize)>,
    is_checked: bool,
}

fn damaged(problem: impl std::fmt::Display) -> Error {
    Error::Recording(problem.to_string())
}

impl Replay {
    /// How many bytes of a file [`recognises`](Self::recognises) needs.
    pub const START: usize = MAGIC.len();

    /// Whether a file that starts so is a client's recording.
    pub fn recognises(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    /// Reads a file's start.
    ///
    /// # Errors
    /// If it is no client's recording, or is of a later release.
    pub fn new(file: Vec<u8>) -> Result<Self> {
        let after =
            file.strip_prefix(MAGIC).ok_or_else(|| damaged("it is no client's recording"))?;
        let (version, rest) =
            after.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        let version = u16::from_le_bytes(*version);
        if version != VERSION {
            return Err(damaged(format_args!("it is of version {version}, and this is {VERSION}")));
        }
        let (start, rest) =
            postcard::take_from_bytes(rest).map_err(|_| damaged("its start is damaged"))?;
        Ok(Self { start, at: file.len() - rest.len(), file: file.into(), is_checked: true })
    }

    /// Runs the game's own `csprogs.dat` whatever the server asked for, and compares nothing: to give a
    /// program that has been mended what broke it.
    #[must_use]
    pub fn unchecked(self) -> Self {
        Self { is_checked: false, ..self }
    }

    /// Where the game's files were.
    pub fn folders(&self) -> Folders {
        self.start.place.folders()
    }

    /// Plays it up to `limit`, with the files and the output of `game`.
    ///
    /// # Errors
    /// As [`Client::new`].
    pub fn play(&self, game: Game, limit: Duration) -> Result<Replayed> {
        let mut replayed = self.start(game)?;
        while replayed.step()? && replayed.elapsed < limit {}
        Ok(replayed)
    }

    /// As [`play`](Self::play), but it plays nothing until it is told to [step](Replayed::step).
    ///
    /// # Errors
    /// As [`Client::new`].
    pub fn start(&self, mut game: Game) -> Result<Replayed> {
        let Start { seed, is_darkplaces, runaway_budget, lines, qport, protocol, .. } = &self.start;
        lines.iter().for_each(|line| game.queue(line));
        game = game.with_engine(if *is_darkplaces { Engine::DarkPlaces } else { Engine::Fte });
        let budget = runaway_budget.iter().copied().chain(game.runaway_budget()).min();
        game = budget.into_iter().fold(game, Game::with_runaway_budget);
        let known = |name: &String| {
            let named = Options::PROTOCOLS.into_iter().find(|it| it.0 == name);
            named.map(|it| it.0).ok_or_else(|| Error::Protocol(name.clone()))
        };
        let protocol = protocol.as_ref().map(known).transpose()?;
        let options = Options { qport: *qport, protocol, ..Options::default() };
        let mut client = Client::new(game.with_seed(*seed), options)?;
        client.wire.handler_mut().downloads.takes_any_program = !self.is_checked;
        Ok(Replayed {
            client,
            frames: 0,
            elapsed: Duration::ZERO,
            difference: None,
            is_cut_short: false,
            rest: Some((Arc::clone(&self.file), self.at)),
            is_checked: self.is_checked,
        })
    }
}

impl Replayed {
    /// Plays up to the end of the client's next frame. Gives whether there may be another.
    ///
    /// # Errors
    /// If the recording has an action that cannot be read.
    pub fn step(&mut self) -> Result<bool> {
        let Some((file, at)) = self.rest.take() else { return Ok(false) };
        let (client, mut rest) = (&mut self.client, &file[at..]);
        while let Ok((entry, after)) = postcard::take_from_bytes(rest) {
            rest = after;
            let is_frame = matches!(entry, Entry::Frame(..));
            match entry {
                Entry::Datagram(now, bytes) => client.handle(Duration::from_nanos(now), bytes),
                Entry::Action(text) => client.act(&Action::parse(text).map_err(damaged)?),
                Entry::Leave => client.disconnect(),
                Entry::Length { message, length } => {
                    client.wire.handler_mut().lengths.insert(message, length);
                }
                Entry::Frame(now, sum) => {
                    (self.frames, self.elapsed) = (self.frames + 1, Duration::from_nanos(now));
                    client.frame(self.elapsed);
                    while client.poll_transmit().is_some() {}
                    self.difference = (self.is_checked && sum != client.sum).then_some(self.frames);
                }
            }
            if self.difference.is_some() || client.error().is_some() {
                return Ok(false);
            } else if is_frame {
                self.rest = Some((Arc::clone(&file), file.len() - rest.len()));
                return Ok(true);
            }
        }
        self.is_cut_short = !rest.is_empty();
        Ok(false)
    }

    /// What makes a replay that has come just as far, as often as it is called.
    ///
    /// # Errors
    /// If the system has no room for a copy.
    pub fn checkpoint(&self) -> Result<impl Fn() -> Result<Self> + Send + use<>> {
        let packed = self.flip()?;
        Ok(move || packed.flip())
    }

    fn flip(&self) -> Result<Self> {
        Ok(Self { client: self.client.flip()?, rest: self.rest.clone(), ..*self })
    }
}
