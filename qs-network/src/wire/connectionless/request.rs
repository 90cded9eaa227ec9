//! Reads what a connectionless packet asks for.

use std::fmt;
use std::net::SocketAddr;

use super::extensions::Extensions;
use super::rcon::Rcon;
use super::words::{number, word, words};
use crate::protocol::{Dialect, Pext2, Protocol};
use crate::wire::classic::Limits;
use crate::wire::datagrams::CONNECTIONLESS;

/// The longest word that a query has sent back to it.
const MAX_ECHO: usize = 64;
const DARKPLACES_CONNECT: &[u8] = br"\protocol\darkplaces 3\protocols\";
const CHALLENGE_KEY: &[u8] = br"\challenge\";

/// A client that wants a slot.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "SVC_DirectConnect")]
pub struct ConnectRequest {
    /// Where it is.
    pub address: SocketAddr,
    /// Its `\key\value…`, as it sent them.
    pub userinfo: Vec<u8>,
    pub(in crate::wire) qport: u16,
    pub(in crate::wire) extensions: Extensions,
    /// For a NetQuake client: the sequence of the reliable message that has proved its address.
    pub(in crate::wire) part: u32,
}

impl ConnectRequest {
    /// Whom a datagram speaks for, if it is a `connect`. Nothing of it is checked.
    pub fn parse(from: SocketAddr, datagram: &[u8]) -> Option<Self> {
        match Connectionless::parse(from, datagram.strip_prefix(CONNECTIONLESS)?)? {
            Connectionless::Connect { request, .. } => Some(request),
            _ => None,
        }
    }

    /// The protocol, with the extensions that both ends have.
    pub fn dialect(&self) -> Dialect {
        self.extensions.dialect
    }

    /// How many player slots its client can tell apart. A [classic](Dialect::is_classic) one must have
    /// one of those, and sees the players in any others as it sees monsters.
    pub fn max_slots(&self) -> u32 {
        let dialect @ Dialect { protocol, pext2, .. } = self.extensions.dialect;
        let has_many = pext2.contains(Pext2::MAXPLAYERS) || protocol == Protocol::DarkPlaces;
        if has_many { u8::MAX } else { Limits::of(dialect).slots }.into()
    }
}

/// The info is left out, since it may hold a password.
impl fmt::Debug for ConnectRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConnectRequest").field("address", &self.address).finish_non_exhaustive()
    }
}

/// A server browser's question.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// Where it claims to come from.
    pub address: SocketAddr,
    pub(super) form: Form,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Form {
    /// QuakeWorld's, with the bits that choose its parts.
    Status(u32),
    /// Quake III's two, with the word to send back.
    GetInfo(Vec<u8>),
    GetStatus(Vec<u8>),
    /// NetQuake's three: of the server, of the player at an index, and of the key after this one.
    NetQuakeServer,
    NetQuakePlayer(u8),
    NetQuakeRule(Vec<u8>),
}

pub(in crate::wire) enum Connectionless {
    Ping,
    Challenge,
    DarkPlacesChallenge,
    Connect { protocol: u32, challenge: u32, request: ConnectRequest },
    Query(Query),
    Rcon(Rcon),
    Unknown(Vec<u8>),
}

impl Connectionless {
    /// `text` is what follows the four bytes 255. Whatever is not understood gets no reply.
    pub(crate) fn parse(from: SocketAddr, text: &[u8]) -> Option<Self> {
        if let Some(signed) = text.strip_prefix(b"srcon HMAC-MD4 ") {
            return Rcon::of_darkplaces(from, signed).map(Self::Rcon);
        }
        let text = text.split(|&byte| byte == 0).next()?;
        // Every QuakeWorld client ends this line.
        if text == b"getchallenge" {
            return Some(Self::DarkPlacesChallenge);
        } else if text.starts_with(b"connect\\") {
            return Self::darkplaces_connect(from, &text[b"connect".len()..]);
        }
        let mut lines = text.split(|&byte| byte == b'\n');
        let (rest, name) = word(lines.next()?).ok()?;
        let mut arguments = words(rest);
        let mut first = || arguments.next().filter(|it| it.len() <= MAX_ECHO).unwrap_or_default();
        let query = |form| Some(Self::Query(Query { address: from, form }));
        match name {
            b"ping" | b"k" => Some(Self::Ping),
            b"getchallenge" => Some(Self::Challenge),
            b"status" => query(Form::Status(number(first()).unwrap_or(0))),
            b"getinfo" => query(Form::GetInfo(first().into())),
            b"getstatus" => query(Form::GetStatus(first().into())),
            b"rcon" => {
                let (command, proof) = word(rest).ok()?;
                let (command, proof) = (command.trim_ascii().into(), proof.into());
                Some(Self::Rcon(Rcon {
                    address: from,
                    command,
                    proof,
                    signed: None,
                    challenge: None,
                }))
            }
            b"connect" => {
                let mut next = || number(arguments.next()?);
                let (protocol, qport, challenge) = (next()?, next()? as u16, next()?);
                let userinfo = arguments.next()?;
                let (extensions, userinfo) =
                    (Extensions::of_lines(lines, userinfo), userinfo.into());
                let request =
                    ConnectRequest { address: from, userinfo, qport, extensions, part: 0 };
                Some(Self::Connect { protocol, challenge, request })
            }
            _ => Some(Self::Unknown(text.into())),
        }
    }

    /// The handshake's own keys stand first and last. Those between them are the player's.
    fn darkplaces_connect(from: SocketAddr, info: &[u8]) -> Option<Self> {
        let rest = info.strip_prefix(DARKPLACES_CONNECT)?;
        let (protocols, rest) = rest.split_at(rest.iter().position(|&byte| byte == b'\\')?);
        let at = rest.windows(CHALLENGE_KEY.len()).rposition(|it| it == CHALLENGE_KEY)?;
        let challenge = number(&rest[at + CHALLENGE_KEY.len()..])?;
        // The client of 2018 leaves out the space after it.
        let is_known = words(protocols).any(|name| name.starts_with(b"DP7"));
        let extensions = Extensions { dialect: Dialect::DARKPLACES, fragment: None };
        let request = ConnectRequest {
            address: from,
            userinfo: rest[..at].into(),
            qport: 0,
            extensions,
            part: 0,
        };
        Some(Self::Connect {
            protocol: if is_known { Protocol::DARKPLACES_VERSION } else { 0 },
            challenge,
            request,
        })
    }

    /// What a DarkPlaces client sends for that.
    pub(crate) fn darkplaces_request(userinfo: &[u8], challenge: &[u8]) -> Vec<u8> {
        [b"connect", DARKPLACES_CONNECT, b"DP7", userinfo, CHALLENGE_KEY, challenge].concat()
    }
}
