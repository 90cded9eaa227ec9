//! The forms that values take in a message, and the datagrams that wait to be sent.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::ops::Range;

/// Starts a datagram that belongs to no channel.
pub(super) const OUTSIDE: &[u8] = &[255; 4];

/// The first byte of each message that is written here.
pub(super) mod svc {
    pub(crate) const DISCONNECT: u8 = 2;
    pub(crate) const STAT_BYTE: u8 = 3;
    pub(crate) const PRINT: u8 = 8;
    pub(crate) const STUFF_TEXT: u8 = 9;
    pub(crate) const SET_VIEW_ANGLES: u8 = 10;
    pub(crate) const SERVER_DATA: u8 = 11;
    pub(crate) const LIGHT_STYLE: u8 = 12;
    pub(crate) const STATIC_ENTITY: u8 = 21;
    pub(crate) const PAUSE: u8 = 24;
    pub(crate) const CD_TRACK: u8 = 32;
    pub(crate) const PING: u8 = 36;
    pub(crate) const ENTER_TIME: u8 = 37;
    pub(crate) const STAT_LONG: u8 = 38;
    pub(crate) const DOWNLOAD: u8 = 41;
    pub(crate) const CHOKED: u8 = 44;
    pub(crate) const MODELS: u8 = 45;
    pub(crate) const SOUNDS: u8 = 46;
    pub(crate) const SERVER_INFO: u8 = 52;
    pub(crate) const LOSS: u8 = 53;
    pub(crate) const MANY_SOUNDS: u8 = 56;
    pub(crate) const COLOURED_LIGHT_STYLE: u8 = 57;
    pub(crate) const MANY_MODELS: u8 = 60;
    pub(crate) const SENT_ENTITIES: u8 = 76;
    pub(crate) const STAT_TEXT: u8 = 78;
    pub(crate) const STAT_FLOAT: u8 = 79;
    pub(crate) const TURN_VIEW: u8 = 85;
    pub(crate) const ENTITIES: u8 = 86;
}

/// Appends values, little-endian.
pub(super) trait Put {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self;

    fn byte(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    fn short(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    fn long(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    fn float(&mut self, value: f32) -> &mut Self {
        self.long(value.to_bits())
    }

    /// Text up to its first NUL, and a NUL.
    fn string(&mut self, text: &[u8]) -> &mut Self {
        self.bytes(text.split(|&byte| byte == 0).next().unwrap_or_default()).byte(0)
    }

    /// The start of an entry in either list of entities.
    fn entry(&mut self, entity: u32, is_removal: bool) -> &mut Self {
        let low = entity as u16 & 0x3fff | u16::from(is_removal) << 15;
        match (entity >> 14) as u8 {
            0 => self.short(low),
            high => self.short(low | 0x4000).byte(high),
        }
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.extend_from_slice(bytes);
        self
    }
}

/// Whether text can stand in a quoted info string, which a client's console will read.
pub(super) fn is_plain(text: &[u8]) -> bool {
    !text.iter().any(|byte| b"\\\"\n\r\0$;\xff".contains(byte))
}

#[derive(Debug, Default)]
pub(super) struct Datagrams {
    bytes: Vec<u8>,
    waiting: VecDeque<(SocketAddr, Range<usize>)>,
}

impl Datagrams {
    /// Queues the datagram that `parts` make, and gives its length.
    pub(super) fn push(&mut self, to: SocketAddr, parts: &[&[u8]]) -> usize {
        if self.waiting.is_empty() {
            self.bytes.clear();
        }
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.waiting.push_back((to, start..self.bytes.len()));
        self.bytes.len() - start
    }

    pub(super) fn pop(&mut self) -> Option<(SocketAddr, &[u8])> {
        self.waiting.pop_front().map(|(to, part)| (to, &self.bytes[part]))
    }
}
