//! NetQuake's channel, for either end. DarkPlaces has it too.
//!
//! A datagram starts with two big-endian numbers: its flags with its length, and its sequence.
//! Reliable and unreliable messages go apart, and are counted apart. A reliable one goes in parts,
//! each of which waits for the acknowledgement of the one before.

use std::net::SocketAddr;
use std::time::Duration;

use super::datagrams::Datagrams;
use super::netchan::Queue;

/// `NETFLAG_*`.
const DATA: u16 = 0x1;
const ACK: u16 = 0x2;
const END_OF_MESSAGE: u16 = 0x8;
const UNRELIABLE: u16 = 0x10;

pub(super) const HEADER: usize = 8;
const PART: usize = 1024;
/// Queued messages go together up to this length. id's client takes 8,000 bytes.
const BLOCK: usize = 7 * PART;
/// The unreliable messages of a handshake have the sequences below this.
const FIRST_SEQUENCE: u32 = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct NqNetchan {
    /// The reliable message in flight, and how much of it has arrived.
    message: Vec<u8>,
    arrived: usize,
    /// The sequence of the part after that, and when it last left.
    part: u32,
    left_at: Option<Duration>,
    /// The bytes of the reliable messages before it.
    delivered: u64,
    /// The sequence of the part that it waits for, and whether the one before is yet to be acknowledged.
    wanted_part: u32,
    owes_ack: bool,
    /// The next sequences of unreliable messages, out and in.
    pub sent: u32,
    wanted: u32,
    /// A bit for each of the last of those that came in, which is set if it was lost.
    losses: u64,
}

impl NqNetchan {
    /// The longest payload that should go in one datagram.
    pub(super) const CAPACITY: usize = 1400;

    /// The server's end, once a handshake has ended with the client's reliable `part`.
    pub(super) fn after(part: u32) -> Self {
        Self {
            wanted_part: part.wrapping_add(1),
            owes_ack: true,
            sent: FIRST_SEQUENCE,
            ..Self::default()
        }
    }

    /// `Datagram_GetMessage`. Gives the message that a datagram completes, which may be empty, or
    /// `None` if it is not of this channel. `joined` keeps up to `most` bytes from call to call.
    pub(super) fn receive<'a>(
        &mut self,
        datagram: &'a [u8],
        joined: &mut Vec<u8>,
        most: usize,
    ) -> Option<std::borrow::Cow<'a, [u8]>> {
        let (flags, sequence, payload) = split(datagram)?;
        match flags & !END_OF_MESSAGE {
            UNRELIABLE => {
                let gap = sequence.checked_sub(self.wanted)?.min(u64::BITS - 1);
                self.losses = (self.losses << gap | !(!0 << gap)) << 1;
                self.wanted = sequence.saturating_add(1);
                return Some(payload.into());
            }
            ACK if sequence == self.part && self.left_at.take().is_some() => {
                (self.part, self.arrived) = (sequence.wrapping_add(1), self.arrived + PART);
                if self.arrived >= self.message.len() {
                    self.delivered += self.message.len() as u64;
                    self.message.clear();
                    self.arrived = 0;
                }
            }
            DATA if sequence == self.wanted_part && joined.len() + payload.len() <= most => {
                (self.wanted_part, self.owes_ack) = (sequence.wrapping_add(1), true);
                joined.extend_from_slice(payload);
                if flags & END_OF_MESSAGE != 0 {
                    return Some(std::mem::take(joined).into());
                }
            }
            DATA if sequence.wrapping_add(1) == self.wanted_part => self.owes_ack = true,
            _ => return None,
        }
        Some([].as_slice().into())
    }

    /// The percentage of the other end's unreliable messages that were lost of late.
    pub(super) fn loss(&self) -> u8 {
        (self.losses.count_ones() * 100 / u64::BITS) as u8
    }

    /// How many reliable bytes will have left once all of `queue` has.
    pub(super) fn end_of(&self, queue: &Queue) -> u64 {
        self.delivered + (self.message.len() + queue.bytes()) as u64
    }

    /// Whether the other end can have read the reliable bytes up to `end`.
    pub(super) fn has_sent(&self, end: u64) -> bool {
        let is_last = self.left_at.is_some() && self.arrived + PART >= self.message.len();
        end <= self.delivered + if is_last { self.message.len() as u64 } else { 0 }
    }

    /// Sends the acknowledgement that it owes, and gives the bytes sent.
    pub(super) fn acknowledge(&mut self, to: SocketAddr, out: &mut Datagrams) -> usize {
        match std::mem::take(&mut self.owes_ack) {
            true => send(to, ACK, self.wanted_part.wrapping_sub(1), &[], out),
            false => 0,
        }
    }

    /// Sends the next reliable part, or the last again after `patience`. Gives the bytes sent.
    pub(super) fn send_reliable(
        &mut self,
        (now, patience): (Duration, Duration),
        to: SocketAddr,
        queue: &mut Queue,
        out: &mut Datagrams,
    ) -> usize {
        if self.message.is_empty() {
            let block = queue.next_block(BLOCK);
            while self.message.len() < block && queue.pop_into(&mut self.message) {}
        }
        let is_waiting = self.left_at.is_some_and(|then| now.saturating_sub(then) < patience);
        if self.message.is_empty() || is_waiting {
            return 0;
        }
        self.left_at = Some(now);
        let rest = &self.message[self.arrived..];
        let flags = if rest.len() <= PART { DATA | END_OF_MESSAGE } else { DATA };
        send(to, flags, self.part, &rest[..rest.len().min(PART)], out)
    }

    /// Gives the bytes sent.
    pub(super) fn send_unreliable(
        &mut self,
        to: SocketAddr,
        payload: &[u8],
        out: &mut Datagrams,
    ) -> usize {
        self.sent = self.sent.wrapping_add(1);
        send(to, UNRELIABLE, self.sent.wrapping_sub(1), payload, out)
    }
}

/// The flags, the sequence and the payload.
fn split(datagram: &[u8]) -> Option<(u16, u32, &[u8])> {
    let (&[a, b, c, d, ref sequence @ ..], payload) = datagram.split_first_chunk::<HEADER>()?;
    let is_whole = usize::from(u16::from_be_bytes([c, d])) == datagram.len();
    is_whole.then(|| (u16::from_be_bytes([a, b]), u32::from_be_bytes(*sequence), payload))
}

/// The sequence and the payload of a datagram that ends a reliable message.
pub(super) fn whole_message(datagram: &[u8]) -> Option<(u32, &[u8])> {
    split(datagram).filter(|it| it.0 == DATA | END_OF_MESSAGE).map(|it| (it.1, it.2))
}

fn send(to: SocketAddr, flags: u16, sequence: u32, payload: &[u8], out: &mut Datagrams) -> usize {
    let length = (HEADER + payload.len()) as u16;
    out.push(to, &[&flags.to_be_bytes(), &length.to_be_bytes(), &sequence.to_be_bytes(), payload])
}
