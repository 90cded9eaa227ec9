//! Reads what a datagram from outside asks for.

use std::net::SocketAddr;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_till1, take_while};
use nom::combinator::opt;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::Rcon;
use crate::wire::write::{OUTSIDE, Put};

pub(in crate::wire) const PROTOCOL: u32 = 28;

/// The extensions that both ends have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::wire) struct Extensions {
    pub first: u32,
    pub second: u32,
    /// The longest datagram, if longer packets go in fragments.
    pub fragment: Option<usize>,
}

impl Extensions {
    const CLIENT_PROGRAMS: u32 = 0x4000_0000;
    const CHUNKED_DOWNLOADS: u32 = 0x2000_0000;
    const FLOAT_COORDINATES: u32 = 0x8000;
    /// More temporary entities, coloured light styles, and `setview`.
    const MESSAGES: u32 = 0x405;
    const FIRST: u32 =
        Self::CLIENT_PROGRAMS | Self::CHUNKED_DOWNLOADS | Self::FLOAT_COORDINATES | Self::MESSAGES;

    const TURNS: u32 = 0x4;
    const DELTAS: u32 = 0x8;
    const MANY_PLAYERS: u32 = 0x10;
    const PREDICTION: u32 = 0x20;
    const EXACT_BOXES: u32 = 0x40;
    const SECOND: u32 =
        Self::TURNS | Self::DELTAS | Self::MANY_PLAYERS | Self::PREDICTION | Self::EXACT_BOXES;

    pub const MAX_DATAGRAM: usize = 1440;
    const MIN_DATAGRAM: usize = 512;

    pub const OFFER: Self =
        Self { first: Self::FIRST, second: Self::SECOND, fragment: Some(Self::MAX_DATAGRAM) };

    pub fn write(self, out: &mut Vec<u8>) {
        out.bytes(b"FTEX").long(self.first).bytes(b"FTE2").long(self.second);
    }

    pub fn are_enough(self) -> bool {
        self.first & Self::FLOAT_COORDINATES != 0 && self.second & Self::DELTAS != 0
    }

    pub fn client_programs(self) -> bool {
        self.first & Self::CLIENT_PROGRAMS != 0
    }

    pub fn chunked_downloads(self) -> bool {
        self.first & Self::CHUNKED_DOWNLOADS != 0
    }

    pub fn turns(self) -> bool {
        self.second & Self::TURNS != 0
    }

    pub fn many_players(self) -> bool {
        self.second & Self::MANY_PLAYERS != 0
    }

    pub fn exact_boxes(self) -> bool {
        self.second & Self::EXACT_BOXES != 0
    }

    fn take(&mut self, line: &[u8]) {
        let mut numbers = words(line).map(number);
        let (Some(Some(name)), Some(Some(value))) = (numbers.next(), numbers.next()) else {
            return;
        };
        match &name.to_le_bytes() {
            b"FTEX" => self.first = value & Self::FIRST,
            b"FTE2" => self.second = value & Self::SECOND,
            b"FRAG" if value > 0 => {
                self.fragment =
                    Some((value as usize).clamp(Self::MIN_DATAGRAM, Self::MAX_DATAGRAM));
            }
            _ => {}
        }
    }
}

/// A client that wants a slot.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Applicant {
    /// Where it is.
    pub address: SocketAddr,
    /// Its `\key\value…`, as it sent them.
    pub userinfo: Vec<u8>,
    pub(in crate::wire) qport: u16,
    pub(in crate::wire) extensions: Extensions,
}

impl Applicant {
    /// Whom a datagram speaks for, if it is a `connect`. Nothing of it is checked.
    pub fn parse(from: SocketAddr, datagram: &[u8]) -> Option<Self> {
        match Request::parse(from, datagram.strip_prefix(OUTSIDE)?)? {
            Request::Connect { applicant, .. } => Some(applicant),
            _ => None,
        }
    }

    /// How many player slots its client can tell apart.
    pub fn max_slots(&self) -> u32 {
        if self.extensions.many_players() { 255 } else { 32 }
    }
}

/// A server browser's question.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Query {
    pub(in crate::wire) from: SocketAddr,
    pub(super) form: Form,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Form {
    /// QuakeWorld's, with the bits that choose its parts.
    Status(u32),
    /// Quake III's two, with the word to send back.
    GetInfo(Vec<u8>),
    GetStatus(Vec<u8>),
}

pub(in crate::wire) enum Request {
    Ping,
    Challenge,
    Connect { protocol: u32, challenge: u32, applicant: Applicant },
    Query(Query),
    Rcon(Rcon),
}

impl Request {
    /// `text` is what follows the four bytes 255. Whatever is not understood gets no reply.
    pub fn parse(from: SocketAddr, text: &[u8]) -> Option<Self> {
        const MAX_ECHO: usize = 64;
        let mut lines = text.split(|&byte| byte == 0).next()?.split(|&byte| byte == b'\n');
        let (rest, name) = word(lines.next()?).ok()?;
        let mut arguments = words(rest);
        let mut first = || arguments.next().filter(|it| it.len() <= MAX_ECHO).unwrap_or_default();
        let query = |form| Some(Self::Query(Query { from, form }));
        match name {
            b"ping" | b"k" => Some(Self::Ping),
            b"getchallenge" => Some(Self::Challenge),
            b"status" => query(Form::Status(number(first()).unwrap_or(0))),
            b"getinfo" => query(Form::GetInfo(first().into())),
            b"getstatus" => query(Form::GetStatus(first().into())),
            b"rcon" => {
                let (command, proof) = word(rest).ok()?;
                let (command, proof) = (command.trim_ascii().into(), proof.into());
                Some(Self::Rcon(Rcon { from, command, proof }))
            }
            b"connect" => {
                let mut next = || number(arguments.next()?);
                let (protocol, qport, challenge) = (next()?, next()? as u16, next()?);
                let mut extensions = Extensions::default();
                lines.for_each(|line| extensions.take(line));
                let userinfo = arguments.next()?.into();
                let applicant = Applicant { address: from, userinfo, qport, extensions };
                Some(Self::Connect { protocol, challenge, applicant })
            }
            _ => None,
        }
    }
}

/// A run of printable bytes, or whatever stands in quotes.
fn word(input: &[u8]) -> IResult<&[u8], &[u8]> {
    let quoted = delimited(tag("\""), take_till(|byte| byte == b'"'), opt(tag("\"")));
    let bare = take_till1(|byte| byte <= b' ');
    preceded(take_while(|byte| byte <= b' '), alt((quoted, bare))).parse(input)
}

pub(in crate::wire) fn words(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let found;
        (line, found) = word(line).ok()?;
        Some(found)
    })
}

/// The low 32 bits of a signed decimal, or of `0x` and hexadecimal digits.
fn number(word: &[u8]) -> Option<u32> {
    let text = str::from_utf8(word).ok()?;
    let parsed = text.strip_prefix("0x").map_or(text.parse(), |hex| i64::from_str_radix(hex, 16));
    parsed.ok().map(|number| number as u32)
}
