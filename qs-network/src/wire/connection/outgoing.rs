//! A connection's answers: what goes in a packet, and how often one goes.
//!
//! A payload is the reliable block, stats, ordinary entities, sent entities, then unreliable events.

use std::time::Duration;

use super::download::CHUNK;
use super::{Connection, Stage};
use crate::wire::state::Looks;
use crate::wire::write::{Datagrams, OUTSIDE, Put, svc};
use crate::{EntityId, Terms, Update};

/// How far the bytes sent may run ahead of the rate before answers are held back.
const MAX_AHEAD: Duration = Duration::from_millis(250);
/// What IP and UDP add to a datagram.
const OVERHEAD: usize = 28;
/// The room that each list of entities gets, however full the packet is.
const MIN_ROOM: usize = 160;
/// What a packet sets aside for stats, events and framing before they are known.
const RESERVE: usize = 128;
/// A longer reliable block travels alone, so that no packet outgrows a client's buffer.
const MAX_SHARED_BLOCK: usize = 8192;
/// The bytes of unreliable events that one packet carries, if need be in fragments.
const MAX_EVENTS: usize = 4096;
/// How many unacknowledged packets can still give a ping.
const MAX_DEPARTURES: usize = 256;
/// The bytes that a client is told of why its connection ends.
const MAX_REASON: usize = 400;

/// How many bytes a second a client may be sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rates {
    playing: u32,
    downloading: u32,
}

impl Rates {
    /// The lowest rate. A lower one counts as this.
    pub const MIN: u32 = 1000;

    /// The usual rate, and that while it downloads a file.
    pub fn new(playing: u32, downloading: u32) -> Self {
        Self {
            playing: playing.max(Self::MIN),
            downloading: downloading.max(playing).max(Self::MIN),
        }
    }
}

impl Default for Rates {
    fn default() -> Self {
        Self::new(30_000, 30_000)
    }
}

/// The world, as one packet shows it.
#[derive(Debug, Clone)]
pub struct Frame<'a, U, E> {
    time: f32,
    shown: &'a [(EntityId, Looks)],
    updates: U,
    events: E,
}

impl<'a, U: Iterator<Item = Update<'a>>, E: Iterator<Item = &'a [u8]>> Frame<'a, U, E> {
    /// The level's time, every ordinary entity in sight in rising order, the updates that
    /// [`Network`](crate::Network) made under the connection's terms, and whole unreliable messages.
    pub fn new(time: f32, shown: &'a [(EntityId, Looks)], updates: U, events: E) -> Self {
        Self { time, shown, updates, events }
    }
}

impl Connection {
    /// The terms of the [`Frame`] that it is owed now. `None` if it is not playing, has sent nothing
    /// since its last, or has used up its rate.
    pub fn terms(&self, now: Duration) -> Option<Terms> {
        let block = self.next_block();
        if !self.is_playing() || !self.is_due || self.is_choked(now) || block > MAX_SHARED_BLOCK {
            return None;
        }
        let shared = self.packet_size().saturating_sub(block + RESERVE);
        let room = (shared - self.entities.appetite.min(shared / 2)).max(MIN_ROOM);
        Some(Terms { runs_program: self.runs_program, ..Terms::new(self.channel.received, room) })
    }

    pub(in crate::wire) fn send_frame<'a>(
        &mut self,
        now: Duration,
        frame: Frame<'a, impl Iterator<Item = Update<'a>>, impl Iterator<Item = &'a [u8]>>,
        [payload, tail]: &mut [Vec<u8>; 2],
        out: &mut Datagrams,
    ) {
        tail.clear();
        for update in frame.updates {
            if tail.is_empty() {
                tail.push(svc::SENT_ENTITIES);
            }
            match update {
                Update::Send { entity, data } => tail.entry(entity.get(), false).bytes(data),
                Update::Remove { entity } => tail.entry(entity.get(), true),
            };
        }
        if !tail.is_empty() {
            tail.short(0);
        }
        let start = tail.len();
        for event in frame.events {
            let room = if tail.len() == start { Terms::MAX_UPDATE } else { MAX_EVENTS };
            if tail.len() - start + event.len() <= room {
                tail.bytes(event);
            }
        }

        let sequence = self.channel.received;
        let block = Some(self.next_block()).filter(|&block| block <= MAX_SHARED_BLOCK).unwrap_or(0);
        self.start_payload(payload);
        self.stats.write(sequence, MIN_ROOM, payload);
        let room = self.packet_size().saturating_sub(block + payload.len() + tail.len());
        self.entities.show(sequence, frame.shown);
        let exact = self.extensions.exact_boxes();
        self.entities.write(frame.time, self.player, exact, room.max(MIN_ROOM), payload);
        self.transmit(now, block, payload.bytes(tail), out);
    }

    /// Answers a packet that got no frame, unless the rate forbids it. Gives whether it did forbid.
    pub(in crate::wire) fn flush(
        &mut self,
        now: Duration,
        payload: &mut Vec<u8>,
        out: &mut Datagrams,
    ) -> bool {
        let is_choked = self.is_due && self.is_choked(now);
        if is_choked {
            (self.is_due, self.choked) = (false, self.choked.saturating_add(1));
            self.download.forget_wanted();
        } else if self.is_due {
            self.start_payload(payload);
            self.transmit(now, self.next_block(), payload, out);
        }
        is_choked
    }

    /// Sends the last prints that it has not had, `reason`, and the order to disconnect.
    pub(in crate::wire) fn say_goodbye(&mut self, reason: &str, out: &mut Datagrams) {
        const PRINT_HIGH: u8 = 2;
        let (mut prints, mut message) = (Vec::new(), Vec::new());
        if self.stage < Stage::Ready {
            self.channel.queue.append(&mut self.held);
        }
        while self.channel.queue.pop_into(&mut message) {
            // A program's own run of messages could hold anything after its first.
            let ends = message.iter().skip(2).position(|&byte| byte == 0).map(|at| at + 3);
            if message.first() == Some(&svc::PRINT) && ends == Some(message.len()) {
                prints.push(message.clone());
            }
            message.clear();
        }
        if !reason.is_empty() {
            let reason = &reason[..reason.floor_char_boundary(MAX_REASON)];
            prints.push(vec![svc::PRINT, PRINT_HIGH].string(reason.as_bytes()).clone());
        }
        let mut payload = vec![svc::DISCONNECT];
        for print in prints.iter().rev() {
            if payload.len() + print.len() <= self.channel.capacity() {
                payload.splice(..0, print.iter().copied());
            }
        }
        // Nothing will be acknowledged, so it goes three times.
        (0..3).for_each(|_| _ = self.channel.transmit(self.address, 0, &payload, out));
    }

    fn start_payload(&mut self, payload: &mut Vec<u8>) {
        payload.clear();
        if self.choked > 0 {
            payload.bytes(&[svc::CHOKED, std::mem::take(&mut self.choked)]);
        }
    }

    fn transmit(
        &mut self,
        now: Duration,
        block: usize,
        payload: &mut Vec<u8>,
        out: &mut Datagrams,
    ) {
        if block + payload.len() + CHUNK + 5 <= self.channel.capacity().max(CHUNK + 16) {
            self.download.write_chunk(payload);
        }
        let sent = self.channel.transmit(self.address, block, payload, out);
        self.bytes.spend(now, sent + OVERHEAD, self.rate());
        self.is_due = false;
        if self.departures.len() == MAX_DEPARTURES {
            self.departures.pop_front();
        }
        self.departures.push_back((self.channel.received, now));

        // Further chunks go outside the channel, and leave enough of the rate for its answers.
        while let Some(number @ 1..) = self.download.next_number()
            && self.bytes.debt(now) < MAX_AHEAD / 2
        {
            payload.clear();
            self.download.write_chunk(payload.bytes(b"n\\chunk").long(number));
            let sent = out.push(self.address, &[OUTSIDE, payload]);
            self.bytes.spend(now, sent + OVERHEAD, self.rate());
        }
        self.download.forget_wanted();
    }

    fn rate(&self) -> u32 {
        if self.download.is_active() { self.rates.downloading } else { self.rates.playing }
    }

    fn is_choked(&self, now: Duration) -> bool {
        self.bytes.debt(now) >= MAX_AHEAD
    }

    /// A slow client gets smaller packets, since a long silence makes it drop its entities.
    fn packet_size(&self) -> usize {
        self.channel.capacity().min(self.rate() as usize / 5)
    }

    fn next_block(&self) -> usize {
        let others = if self.is_playing() { 2 * MIN_ROOM + RESERVE } else { 2 };
        self.channel.next_block(self.packet_size().saturating_sub(others).max(MIN_ROOM))
    }
}
