//! [`Session`]: a game, its clients or a recording, played a frame at a time for any of the tools.

mod heard;
mod play;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub(crate) use heard::Heard;
use parking_lot::Mutex;
pub(crate) use play::Extras;
pub use play::{Launch, Need, Play};
use qs_client::{Client, Party, Replayed};
use qs_server::tools::{Frame, Observer};
use qs_server::{Cause, Edit, Output};
use quakec_vm::Machine;
use serde::Serialize;

use crate::{Coverage, Result};

/// Whose program it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The server's.
    Server,
    /// The CSQC of this player, from 1.
    Client(u8),
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Server => f.write_str("the server"),
            Self::Client(player) => write!(f, "the CSQC of player {player}"),
        }
    }
}

type Preparation = Arc<dyn Fn(Side, &mut Machine) + Send + Sync>;

/// What a tool puts into each part of a game.
#[derive(Clone)]
pub(crate) struct Rig {
    prepare: Preparation,
    /// Whether to leave the JIT off, so that every local keeps its value.
    pub interprets: bool,
    heard: Arc<Mutex<Heard>>,
    /// Console text and warnings, each with what `clock` then said, until the tool takes them.
    pub shown: Arc<Mutex<Vec<(u64, String)>>>,
    pub clock: Arc<AtomicU64>,
}

impl Rig {
    pub(crate) fn new(prepare: impl Fn(Side, &mut Machine) + Send + Sync + 'static) -> Self {
        let (heard, shown, clock) = Default::default();
        Self { prepare: Arc::new(prepare), interprets: false, heard, shown, clock }
    }

    fn preparation(&self, side: Side) -> impl Fn(&mut Machine) + Send + Sync + use<> {
        let prepare = Arc::clone(&self.prepare);
        move |machine| prepare(side, machine)
    }

    fn output(&self, side: Side) -> Listener {
        Listener(self.clone(), side)
    }
}

struct Listener(Rig, Side);

impl Listener {
    fn show(&self, text: String) {
        let text = match self.1 {
            Side::Client(player) if text.ends_with('\n') => format!("[{player}] {text}"),
            _ => text,
        };
        self.0.shown.lock().push((self.0.clock.load(Ordering::Relaxed), text));
    }
}

impl Output for Listener {
    fn print(&mut self, text: &[u8]) {
        let (text, heard) = (heard::plain(text), &mut *self.0.heard.lock());
        let to = match self.1 {
            Side::Server => &mut heard.console,
            Side::Client(player) => &mut heard.players.entry(player.into()).or_default().text,
        };
        heard::append(to, &text);
        self.show(text);
    }

    fn warn(&mut self, warning: &str) {
        self.show(format!("warning: {}\n", qs_server::printable(warning)));
    }
}

enum Engine {
    Server(Observer, Option<Arc<Mutex<Party>>>),
    Client(Box<Replayed>),
}

pub(crate) struct Session {
    engine: Engine,
    pub rig: Rig,
    limit: Duration,
    pub frames: u64,
    pub elapsed: Duration,
    pub is_over: bool,
}

/// A session between two frames.
pub(crate) struct Checkpoint {
    engine: Packed,
    heard: Heard,
    pub frames: u64,
    pub elapsed: Duration,
}

enum Packed {
    Server(Box<qs_server::tools::Checkpoint>, Option<Arc<Mutex<Party>>>),
    Client(Box<dyn Fn() -> qs_client::Result<Replayed> + Send>),
}

/// All that an expression can reach between frames.
pub(crate) struct World<'a> {
    pub frame: Option<Frame<'a>>,
    pub clients: &'a [Client],
    pub heard: &'a Heard,
    pub coverage: Option<&'a Coverage>,
}

impl World<'_> {
    pub(crate) fn machine(&self, side: Side) -> Option<&Machine> {
        match side {
            Side::Server => Some(self.frame.as_ref()?.level()?.machine()),
            Side::Client(player) => self.client(player)?.machine(),
        }
    }

    pub(crate) fn client(&self, player: u8) -> Option<&Client> {
        self.clients.get(usize::from(player).checked_sub(1)?)
    }

    pub(crate) fn machines(&self) -> impl Iterator<Item = (Side, &Machine)> {
        let clients = (1..=u8::MAX).take(self.clients.len()).map(Side::Client);
        [Side::Server].into_iter().chain(clients).filter_map(|it| Some((it, self.machine(it)?)))
    }
}

impl Session {
    pub(crate) fn start(play: Play, rig: Rig, extras: Extras) -> Result<Self> {
        *rig.heard.lock() = Heard::default();
        let limit = play.limit;
        let engine = play.start(&rig, extras)?;
        Ok(Self { engine, rig, limit, frames: 0, elapsed: Duration::ZERO, is_over: false })
    }

    /// Plays a frame, and gives whether there was one.
    pub(crate) fn step(&mut self) -> Result<bool> {
        if self.is_over {
            return Ok(false);
        }
        let played = match &mut self.engine {
            Engine::Server(observer, _) => observer.next_frame().map(|frame| {
                self.rig.heard.lock().add(&frame);
                (frame.elapsed(), frame.level().is_none())
            }),
            Engine::Client(replayed) => {
                let goes_on = replayed.step()?;
                Some((replayed.elapsed, !goes_on))
            }
        };
        let (elapsed, is_last) = played.unwrap_or((self.elapsed, true));
        (self.frames, self.elapsed) = (self.frames + u64::from(played.is_some()), elapsed);
        self.is_over = is_last || elapsed >= self.limit;
        Ok(played.is_some())
    }

    pub(crate) fn look<T>(
        &mut self,
        coverage: Option<&Coverage>,
        look: impl FnOnce(&World<'_>) -> T,
    ) -> T {
        let heard = &*self.rig.heard.lock();
        match &mut self.engine {
            Engine::Server(observer, party) => {
                let party = party.as_ref().map(|it| it.lock());
                let clients = party.as_ref().map_or(&[][..], |it| it.clients());
                look(&World { frame: observer.frame(), clients, heard, coverage })
            }
            Engine::Client(replayed) => {
                let clients = std::slice::from_ref(&replayed.client);
                look(&World { frame: None, clients, heard, coverage })
            }
        }
    }

    /// Prepares the current machines again.
    pub(crate) fn prepare(&mut self) {
        let prepare = &self.rig.prepare;
        let each = |clients: &mut [Client]| {
            let machines = clients
                .iter_mut()
                .zip(1..=u8::MAX)
                .filter_map(|(it, n)| Some((it.machine_mut()?, n)));
            machines.for_each(|(machine, player)| prepare(Side::Client(player), machine));
        };
        match &mut self.engine {
            Engine::Server(observer, party) => {
                observer.machine_mut().into_iter().for_each(|it| prepare(Side::Server, it));
                party.iter().for_each(|it| each(it.lock().clients_mut()));
            }
            Engine::Client(replayed) => each(std::slice::from_mut(&mut replayed.client)),
        }
    }

    pub(crate) fn edit(&mut self, edit: &Edit) -> Result<(), String> {
        let Engine::Server(observer, _) = &mut self.engine else { return Ok(()) };
        observer.edit(edit).map_err(|error| {
            // A recording holds only whole frames.
            observer.next_frame();
            describe(&error)
        })
    }

    /// What has gone wrong in the game or in a client, with the values of the calls.
    pub(crate) fn failure(&mut self) -> Option<String> {
        let own = match &self.engine {
            Engine::Server(observer, _) => observer.error().map(describe),
            Engine::Client(replayed) => {
                replayed.difference.map(|frame| format!("frame {frame} is not as recorded"))
            }
        };
        own.or_else(|| {
            self.look(None, |world| {
                let (error, player) = world
                    .clients
                    .iter()
                    .zip(1..)
                    .find_map(|(it, n): (_, u32)| Some((it.error()?, n)))?;
                Some(match error {
                    qs_client::Error::Game(error) => {
                        format!("player {player}: {}", describe(error))
                    }
                    error => format!("player {player}: {error}"),
                })
            })
        })
    }

    /// Stops the game if it still runs, and ends its recording.
    pub(crate) fn finish(self) -> Result<(), String> {
        match self.engine {
            Engine::Server(observer, _) => observer.finish().map_err(|it| describe(&it)),
            Engine::Client(_) => Ok(()),
        }
    }

    /// Not once it is over.
    pub(crate) fn checkpoint(&self) -> Result<Checkpoint> {
        let engine = match &self.engine {
            Engine::Server(observer, party) => {
                Packed::Server(observer.checkpoint()?.into(), party.clone())
            }
            Engine::Client(replayed) => Packed::Client(Box::new(replayed.checkpoint()?)),
        };
        let heard = self.rig.heard.lock().clone();
        Ok(Checkpoint { engine, heard, frames: self.frames, elapsed: self.elapsed })
    }

    pub(crate) fn rewind(&mut self, to: &Checkpoint) -> Result<()> {
        match (&mut self.engine, &to.engine) {
            (Engine::Server(observer, party), Packed::Server(packed, its_party)) => {
                observer.rewind(packed)?;
                party.clone_from(its_party);
            }
            (engine, Packed::Client(unpack)) => *engine = Engine::Client(unpack()?.into()),
            _ => return Err(crate::Error::Game("the game is not what it was".into())),
        }
        self.rig.heard.lock().clone_from(&to.heard);
        (self.frames, self.elapsed, self.is_over) = (to.frames, to.elapsed, false);
        Ok(())
    }
}

pub(crate) fn describe(error: &qs_server::Error) -> String {
    match error.cause() {
        Cause::Program(fault) => format!("{error}\n{}", fault.values()).trim_end().into(),
        _ => error.to_string(),
    }
}
