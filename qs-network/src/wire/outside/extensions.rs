//! The protocol's number, and the extensions that the handshake agrees on.

use super::words::{number, words};
use crate::wire::write::Put;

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

    pub(crate) const MAX_DATAGRAM: usize = 1440;
    const MIN_DATAGRAM: usize = 512;

    pub(crate) const OFFER: Self =
        Self { first: Self::FIRST, second: Self::SECOND, fragment: Some(Self::MAX_DATAGRAM) };

    pub(crate) fn write(self, out: &mut Vec<u8>) {
        out.bytes(b"FTEX").long(self.first).bytes(b"FTE2").long(self.second);
    }

    pub(crate) fn are_enough(self) -> bool {
        self.first & Self::FLOAT_COORDINATES != 0 && self.second & Self::DELTAS != 0
    }

    pub(crate) fn client_programs(self) -> bool {
        self.first & Self::CLIENT_PROGRAMS != 0
    }

    pub(crate) fn chunked_downloads(self) -> bool {
        self.first & Self::CHUNKED_DOWNLOADS != 0
    }

    pub(crate) fn turns(self) -> bool {
        self.second & Self::TURNS != 0
    }

    pub(crate) fn many_players(self) -> bool {
        self.second & Self::MANY_PLAYERS != 0
    }

    pub(crate) fn exact_boxes(self) -> bool {
        self.second & Self::EXACT_BOXES != 0
    }

    /// Reads one line of a `connect`.
    pub(super) fn take(&mut self, line: &[u8]) {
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
