//! What an endpoint tells the server.

use std::fmt;
use std::net::SocketAddr;

use glam::Vec3;

use super::connectionless::{ConnectRequest, Query, Rcon};
use super::limits::{LINES, MAX_BACKLOG, MAX_MESSAGE, TOLD};
use crate::ViewerId;
use crate::protocol::{Argument, Controls, UserCommand};

/// Something for the server to act on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A client at a verified address wants a slot. [Accept](super::Endpoint::accept) or
    /// [refuse](super::Endpoint::refuse) it before the next datagram is handled.
    Join(ConnectRequest),
    /// A server browser asks what is being played. [Answer](super::Endpoint::answer) it.
    Query(Query),
    /// Somebody offers a console command. [Authorize](super::Endpoint::authorize) it first.
    Rcon(Rcon),
    /// A connectionless packet that is not the protocol's own, if those are [passed
    /// on](super::Endpoint::pass_on_unknown).
    Unknown(SocketAddr, Vec<u8>),
    /// A connected client has done something.
    Player(ViewerId, Action),
}

/// What a connected client has done.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// It has loaded the level with this number, and wants to come in.
    #[non_exhaustive]
    Begin {
        /// The [signon's](super::Signon::level) number.
        level: u32,
        /// Whether it runs CSQC.
        runs_csqc: bool,
    },
    /// It has received this packet. Pass that on to [`Network`](crate::Network::acknowledge).
    Acknowledge(u32),
    /// It has moved.
    Command(UserCommand),
    /// Its next commands have these controls.
    Controls(Box<Controls>),
    /// It has spoken. [Pass that on](super::Connection::send_voice) to those who should hear it.
    Voice(Speech),
    /// Its CSQC has made a request with this name.
    Request(Vec<u8>, Vec<Argument>),
    /// It has typed a line that is not the protocol's own.
    Line(Vec<u8>),
    /// It wants this file. [Offer](super::Connection::offer) it, or refuse.
    Download(Vec<u8>),
    /// It will want this file, and asks [its size](super::Connection::tell_size).
    FileSize(Vec<u8>),
    /// It wants to be at this point, as a spectator may.
    Teleport(Vec3),
    /// Its connection is over.
    Leave(DisconnectReason),
}

/// A piece of what a player says, in a codec of the clients' own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Speech {
    /// Its codec, and which utterance it is of.
    pub generation: u8,
    /// Its place in that utterance.
    pub sequence: u8,
    /// The sound.
    pub data: Vec<u8>,
}

/// Why an endpoint ended a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "SV_DropClient")]
pub enum DisconnectReason {
    /// The client said goodbye, or connected again.
    Left,
    /// Nothing came from it for too long.
    TimedOut,
    /// It sent a message that cannot be read.
    Malformed,
    /// It sent too many commands and requests.
    Flooded,
    /// More reliable messages wait for it than can be kept, or one is too long to send.
    Overflowed,
    /// Its map is not the server's.
    WrongMap,
}

impl fmt::Display for DisconnectReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Left => f.write_str("left"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Malformed => f.write_str("sent a malformed packet"),
            Self::WrongMap => f.write_str("has another version of the map"),
            Self::Flooded => write!(
                f,
                "sent too many commands (the limit is {} a second, or {} bytes of them)",
                LINES.per_second, TOLD.per_second
            ),
            Self::Overflowed => write!(
                f,
                "overflowed (the limit is {MAX_BACKLOG} bytes of reliable messages waiting, \
                 and {MAX_MESSAGE} in one)"
            ),
        }
    }
}
