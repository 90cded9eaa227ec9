//! A server's connectionless packets, as it writes them and as a client reads them.

use super::extensions::Extensions;
use super::request::ConnectRequest;
use super::words::number;
use crate::protocol::{Dialect, Protocol, Reader, Writer};
use crate::wire::datagrams::CONNECTIONLESS;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::wire) enum Reply<'a> {
    /// `S2C_CHALLENGE`, with what the server offers.
    Challenge(u32, Extensions),
    /// `S2C_CONNECTION`.
    Accepted,
    /// `A2C_PRINT`.
    Print(&'a [u8]),
    /// The client's number for a file, and an `svc_download` that had no room in the netchan.
    Chunk(u32, &'a [u8]),
    /// DarkPlaces' three.
    DarkPlacesChallenge(&'a [u8]),
    Accept,
    Reject(&'a [u8]),
}

const CHUNK: &[u8] = b"n\\chunk";
const CHALLENGE: &[u8] = b"challenge ";
const ACCEPT: &[u8] = b"accept";
const REJECT: &[u8] = b"reject ";

impl<'a> Reply<'a> {
    /// No longer than the shortest `connect`.
    pub(crate) const BAD_CHALLENGE: Self = Self::Print(b"Bad challenge.");

    pub(crate) fn accepting(request: &ConnectRequest) -> Self {
        if request.dialect().protocol == Protocol::DarkPlaces {
            Self::Accept
        } else {
            Self::Accepted
        }
    }

    pub(crate) fn to_datagram(self) -> Vec<u8> {
        let mut datagram = CONNECTIONLESS.to_vec();
        let out = &mut Writer::new(Dialect::QUAKEWORLD, &mut datagram);
        match self {
            Self::Challenge(challenge, offer) => {
                out.string(format!("c{}", challenge as i32).as_bytes());
                offer.tags().fold(out, |out, (tag, value)| out.long(tag).long(value))
            }
            Self::Accepted => out.byte(b'j'),
            Self::Print(text) => out.byte(b'n').bytes(text),
            Self::Chunk(file, message) => out.bytes(CHUNK).long(file).bytes(message),
            Self::DarkPlacesChallenge(text) => out.bytes(CHALLENGE).string(text),
            Self::Accept => out.bytes(ACCEPT),
            Self::Reject(reason) => out.bytes(REJECT).bytes(reason),
        };
        datagram
    }

    /// `text` is what follows the four bytes 255.
    pub(crate) fn parse(text: &'a [u8]) -> Option<Self> {
        if let Some(rest) = text.strip_prefix(CHUNK) {
            let (file, message) = rest.split_first_chunk()?;
            return Some(Self::Chunk(u32::from_le_bytes(*file), message));
        } else if let Some(rest) = text.strip_prefix(CHALLENGE) {
            return rest.split(|&byte| byte == 0).next().map(Self::DarkPlacesChallenge);
        } else if let Some(reason) = text.strip_prefix(REJECT) {
            return Some(Self::Reject(reason));
        } else if text == ACCEPT {
            return Some(Self::Accept);
        }
        let mut input = Reader::new(Dialect::QUAKEWORLD, text);
        match input.byte().ok()? {
            b'c' => {
                // A server with no extensions may leave the NUL out.
                let challenge = number(input.string().unwrap_or(&text[1..]))?;
                let tags = std::iter::from_fn(|| Some((input.long().ok()?, input.long().ok()?)));
                Some(Self::Challenge(challenge, Extensions::of_tags(tags)))
            }
            b'j' => Some(Self::Accepted),
            b'n' => Some(Self::Print(input.unread())),
            _ => None,
        }
    }
}
