//! The netchan, for either end: sequences, the reliable block, and fragments.
//!
//! A packet starts with its sequence and the highest one received. The top bit of the first says
//! that the reliable block leads the payload, and that of the second flips with each block received.
//! A client's packet goes on with its qport.

use std::collections::VecDeque;
use std::net::SocketAddr;

use nom::combinator::cond;
use nom::number::complete::{le_u16, le_u32};
use nom::{IResult, Parser};

use super::connectionless::Extensions;
use super::datagrams::Datagrams;

const RELIABLE: u32 = 1 << 31;
/// The longest packets that are put together from fragments.
const MAX_FROM_CLIENT: usize = 16_384;
const MAX_FROM_SERVER: usize = 131_072;

/// Whole messages, oldest first.
#[derive(Debug, Clone, Default)]
pub(super) struct Queue {
    bytes: VecDeque<u8>,
    lengths: VecDeque<usize>,
}

impl Queue {
    pub(super) fn push(&mut self, message: &[u8]) {
        self.bytes.extend(message);
        self.lengths.push_back(message.len());
    }

    pub(super) fn append(&mut self, other: &mut Self) {
        self.bytes.append(&mut other.bytes);
        self.lengths.append(&mut other.lengths);
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn longest(&self) -> usize {
        self.lengths.iter().copied().max().unwrap_or(0)
    }

    /// Moves the first message to the end of `out`, and says whether there was one.
    pub(super) fn pop_into(&mut self, out: &mut Vec<u8>) -> bool {
        self.lengths.pop_front().map(|length| out.extend(self.bytes.drain(..length))).is_some()
    }

    /// The length of the first message, and of those that fit in `room` with it.
    pub(super) fn next_block(&self, room: usize) -> usize {
        let mut block = 0;
        for &length in &self.lengths {
            if block > 0 && block + length > room {
                break;
            }
            block += length;
        }
        block
    }
}

pub(super) struct Incoming<'a> {
    /// How many sequences the sender skipped, or the network lost, before this one.
    pub gap: u32,
    pub acknowledged: u32,
    pub payload: &'a [u8],
}

#[derive(Clone, Debug, Default)]
pub(super) struct Netchan {
    /// Only the client's end has one.
    qport: Option<u16>,
    /// The longest datagram, if the client has fragments.
    fragment: Option<usize>,
    pub received: u32,
    received_bit: u32,
    pub sent: u32,
    pub queue: Queue,
    /// The reliable block that is in flight, with its bit and the packet that last carried it.
    block: Vec<u8>,
    block_bit: u32,
    block_sent_in: u32,
    block_is_lost: bool,
    /// The sequence whose fragments are being joined.
    joining: u32,
}

/// The number by which a client is known when its port changes.
pub(super) fn qport(datagram: &[u8]) -> Option<u16> {
    header(datagram, true, false).ok()?.1.2
}

/// The two sequences, the qport, and the place of a fragment.
type Header = (u32, u32, Option<u16>, Option<u16>);

fn header(datagram: &[u8], has_qport: bool, fragments: bool) -> IResult<&[u8], Header> {
    (le_u32, le_u32, cond(has_qport, le_u16), cond(fragments, le_u16)).parse(datagram)
}

impl Netchan {
    pub(super) fn new(extensions: Extensions, qport: Option<u16>) -> Self {
        Self { qport, fragment: extensions.fragment, ..Self::default() }
    }

    /// The longest payload that goes in one datagram.
    pub(super) fn capacity(&self) -> usize {
        let header = if self.qport.is_some() { 12 } else { 10 };
        (self.fragment.unwrap_or(Extensions::MAX_DATAGRAM) - header) & !7
    }

    /// `Netchan_Process`. Gives a packet that is new and whole. `joined` keeps its fragments from call to call.
    pub(super) fn receive<'a>(
        &mut self,
        datagram: &'a [u8],
        joined: &'a mut Vec<u8>,
    ) -> Option<Incoming<'a>> {
        let (mut payload, (first, second, _, fragment)) =
            header(datagram, self.qport.is_none(), self.fragment.is_some()).ok()?;
        let (sequence, acknowledged) = (first & !RELIABLE, second & !RELIABLE);
        if sequence <= self.received {
            return None;
        }
        if let Some(fragment @ 1..) = fragment {
            let offset = usize::from(fragment & !1) * 4;
            if offset == 0 && sequence > self.joining {
                joined.clear();
                self.joining = sequence;
            }
            let follows = sequence == self.joining && offset == joined.len();
            let most = if self.qport.is_some() { MAX_FROM_SERVER } else { MAX_FROM_CLIENT };
            if !follows || offset + payload.len() > most {
                return None;
            }
            joined.extend_from_slice(payload);
            if fragment & 1 != 0 {
                return None;
            }
            payload = joined;
        }
        // The other end cannot have received what was never sent.
        let acknowledged = acknowledged.min(self.sent);
        if second & RELIABLE == self.block_bit {
            self.block.clear();
        }
        self.block_is_lost = !self.block.is_empty() && acknowledged > self.block_sent_in;
        self.received_bit ^= first & RELIABLE;
        let gap = sequence - std::mem::replace(&mut self.received, sequence) - 1;
        Some(Incoming { gap, acknowledged, payload })
    }

    /// Whether every reliable message has arrived.
    pub(super) fn is_settled(&self) -> bool {
        self.block.is_empty() && self.queue.bytes() == 0
    }

    /// The length of the reliable block that the next packet would carry.
    pub(super) fn next_block(&self, room: usize) -> usize {
        match self.block.len() {
            0 => self.queue.next_block(room),
            length => length * usize::from(self.block_is_lost),
        }
    }

    /// `Netchan_Transmit`. Sends a reliable block of the length that `next_block` gave or of 0, and
    /// then `unreliable`. A server's packet takes the sequence of the client's latest. Gives the
    /// bytes sent.
    pub(super) fn transmit(
        &mut self,
        to: SocketAddr,
        block: usize,
        unreliable: &[u8],
        out: &mut Datagrams,
    ) -> usize {
        self.sent = self.received.max(self.sent + 1) & !RELIABLE;
        if block > 0 {
            if self.block.is_empty() {
                while self.block.len() < block && self.queue.pop_into(&mut self.block) {}
                self.block_bit ^= RELIABLE;
            }
            (self.block_sent_in, self.block_is_lost) = (self.sent, false);
        }
        let first = (self.sent | if block > 0 { RELIABLE } else { 0 }).to_le_bytes();
        let second = (self.received | self.received_bit).to_le_bytes();
        let (block, qport) = (&self.block[..block], self.qport.map(u16::to_le_bytes));
        let qport = qport.as_slice().as_flattened();
        if self.fragment.is_none() {
            return out.push(to, &[&first, &second, qport, block, unreliable]);
        }
        let (length, capacity) = (block.len() + unreliable.len(), self.capacity());
        let fragments = (0..length.max(1)).step_by(capacity).map(|start| {
            let end = length.min(start + capacity);
            let place = ((start / 4) as u16 | u16::from(end < length)).to_le_bytes();
            let head = &block[start.min(block.len())..end.min(block.len())];
            let tail =
                &unreliable[start.saturating_sub(block.len())..end.saturating_sub(block.len())];
            out.push(to, &[&first, &second, qport, &place, head, tail])
        });
        fragments.sum()
    }
}
