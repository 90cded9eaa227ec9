//! [`Policy`]: what a server decides beside its game.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use qs_network::protocol::Refusal;
use qs_network::wire::{ConnectRequest, Connection, Endpoint, Rcon, Signon, Status};
use qs_network::{EntityId, Terms};

use crate::game::{Level, Levels};
use crate::machine::Runner;
use crate::value::{Input, PlayerId, Text};

/// Who may join a [`Server`](super::Server), command it and download from it, and what it tells
/// browsers. With `()` anybody may play, and nobody may command or download.
#[allow(unused_variables, reason = "the defaults need few of their arguments")]
pub trait Policy<G: Levels> {
    /// Chooses a slot that has no connection. This is the moment to give the level the request's
    /// info keys: [`Level::admit`] follows.
    ///
    /// # Errors
    ///
    /// What the client is told of why it gets none.
    #[doc(alias = "SVC_DirectConnect")]
    fn admit(
        &mut self,
        level: &mut G::Level,
        endpoint: &Endpoint,
        request: &ConnectRequest,
    ) -> Result<PlayerId, Text> {
        let last = request.max_slots().min(level.player_slots().into());
        let mut slots = (1..=last).filter_map(PlayerId::new);
        slots.find(|&slot| endpoint.connection(slot).is_none()).ok_or("This server is full.".into())
    }

    /// Whether the queries, remote commands and other connectionless packets of an address are ignored.
    fn is_barred(&self, level: &G::Level, address: SocketAddr) -> bool {
        false
    }

    /// Adds to what a client is told of a level, such as baselines and the map's checksums.
    fn describe(&mut self, level: &G::Level, to: &Connection, signon: &mut Signon) {}

    /// Takes a connectionless packet that is not the protocol's own, if the endpoint [passes those
    /// on](Endpoint::pass_on_unknown). Its address may be forged.
    fn connectionless(&mut self, level: &mut G::Level, from: SocketAddr, text: &[u8]) {}

    /// What a server browser at `asker` is told, if anything. By default, the level's info keys.
    fn status(
        &self,
        now: Duration,
        level: &G::Level,
        endpoint: &Endpoint,
        asker: SocketAddr,
    ) -> Option<Status> {
        let mut status = Status::default();
        status.info = level.serverinfo().map(|(key, value)| (key.into(), value.into())).collect();
        Some(status)
    }

    /// Whether a remote command may run. See [`Endpoint::authorize`].
    fn authorize(
        &mut self,
        now: Duration,
        level: &mut G::Level,
        endpoint: &mut Endpoint,
        order: &Rcon,
    ) -> bool {
        false
    }

    /// [Offers](Connection::offer) the file that a client has asked for, or refuses it.
    fn download(
        &mut self,
        now: Duration,
        level: &mut G::Level,
        connection: &mut Connection,
        name: &[u8],
    ) {
        connection.refuse_download(name, Refusal::Forbidden);
    }

    /// The size of a file that a client may download.
    ///
    /// # Errors
    ///
    /// Why it would not get that file.
    fn file_size(&mut self, level: &G::Level, name: &[u8]) -> Result<u64, Refusal> {
        Err(Refusal::Forbidden)
    }

    /// Whether one player's voice reaches another. By default nobody's does.
    fn hears(&self, level: &G::Level, listener: PlayerId, speaker: PlayerId) -> bool {
        false
    }

    /// Whether nobody plays, so that physics may run seldom.
    fn is_idle(&self, level: &G::Level, endpoint: &Endpoint) -> bool {
        endpoint.connections().len() == 0
    }

    /// Hears of what could not be passed on. By default it is logged through `tracing`.
    fn warn(&mut self, level: &mut G::Level, warning: Warning) {
        tracing::warn!("{warning}");
    }

    /// Follows the server's work, to record it or to set the endpoint's limits.
    fn note(&mut self, moment: Moment<'_>, runner: &mut Runner<G>, endpoint: &mut Endpoint) {}

    /// Sees each datagram that leaves, but for [strays](Endpoint::is_next_stray).
    fn sent(&mut self, datagram: &[u8]) {}
}

impl<G: Levels> Policy<G> for () {}

/// A point in a server's work.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Moment<'a> {
    /// The server has just been made, and has taken no datagram.
    Opening,
    /// A datagram has come that may bear on the game, at this time and from this address.
    Received(Duration, SocketAddr, &'a [u8]),
    /// Likewise, and it has proved its address and asked for a slot.
    Joined(Duration, SocketAddr, &'a [u8]),
    /// The connection at this address has been [hung up](super::Server::hang_up).
    HungUp(Duration, SocketAddr),
    /// A step of the server at this time begins.
    Stepping(Duration),
    /// The runner is about to take a step with these inputs. A step of the server has one for the
    /// clients, and one for each console command.
    Running(&'a [Input]),
    /// It has taken that step, and its messages have yet to be passed on.
    Ran,
    /// The next step of the runner is for this remote command.
    Obeying(&'a Rcon),
    /// That command has run, and can be [answered](Endpoint::answer_rcon).
    Obeyed(&'a Rcon),
    /// A step of the server at this time is over.
    Stepped(Duration),
    /// The clients are about to be told that the server stops.
    Closing,
}

/// What a server could not pass on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// This entity's update is longer than [`Terms::MAX_UPDATE`].
    Oversized(EntityId),
    /// A client's request has a value that no [`Value`](crate::Value) can hold.
    UnsupportedRequest,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Oversized(entity) => write!(
                f,
                "entity {entity} is not sent: its SendEntity wrote more than {} bytes",
                Terms::MAX_UPDATE
            ),
            Self::UnsupportedRequest => {
                f.write_str("a client's request has a value of a type that is not supported")
            }
        }
    }
}
