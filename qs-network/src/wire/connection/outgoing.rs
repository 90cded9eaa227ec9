//! A connection's answers: what goes in a packet, and how often one goes.
//!
//! A payload is the reliable block, stats, ordinary entities, CSQC's entities, their animation, then
//! unreliable events.

use std::time::Duration;

use super::{Connection, Stage};
use crate::protocol::{
    ClientData, Download, Encoded, EntityState, Entry, Pose, PrintLevel, Protocol, Svc, Writer,
};
use crate::wire::connectionless::Reply;
use crate::wire::datagrams::Datagrams;
use crate::wire::nq_netchan::NqNetchan;
use crate::{EntityId, Terms, Update};

/// How far the bytes sent may run ahead of the rate before answers are held back.
const MAX_AHEAD: Duration = Duration::from_millis(250);
/// What IP and UDP add to a datagram.
pub(super) const OVERHEAD: usize = 28;
/// The room that each list of entities gets, however full the packet is.
pub(super) const MIN_ROOM: usize = 160;
/// What a packet sets aside for stats, events and framing before they are known.
const RESERVE: usize = 128;
/// A longer reliable block travels alone, so that no packet outgrows a client's buffer.
const MAX_SHARED_BLOCK: usize = 8192;
/// The bytes of unreliable events that one packet carries, if need be in fragments.
pub(super) const MAX_EVENTS: usize = 4096;
const MAX_NETQUAKE_PACKET: usize = 1024;
/// How many unacknowledged packets can still give a ping.
const MAX_DEPARTURES: usize = 256;
/// The bytes that a client is told of why its connection ends.
const MAX_REASON: usize = 400;

/// How many bytes a second a client may be sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rates {
    pub(super) playing: u32,
    pub(super) downloading: u32,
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
    pub(super) time: f32,
    pub(super) entities: &'a [(EntityId, EntityState)],
    poses: &'a [(EntityId, Pose)],
    pub(super) updates: U,
    pub(super) events: E,
    pub(super) client_data: ClientData,
    pub(super) sequence: u32,
}

impl<'a, U: Iterator<Item = Update<'a>>, E: Iterator<Item = Encoded<'a>>> Frame<'a, U, E> {
    /// The level's time, every ordinary entity in sight in rising order, the updates that
    /// [`Network`](crate::Network) made under the connection's terms, and whole unreliable messages.
    pub fn new(time: f32, entities: &'a [(EntityId, EntityState)], updates: U, events: E) -> Self {
        Self {
            time,
            entities,
            poses: &[],
            updates,
            events,
            client_data: ClientData::default(),
            sequence: 0,
        }
    }

    /// Adds what a client with [such terms](Terms::carries_client_data) predicts from: how its player
    /// moves, and the sequence of its last command that has run, or 0 if it must not predict.
    #[must_use]
    pub fn with_client_data(self, client_data: ClientData, sequence: u32) -> Self {
        Self { client_data, sequence, ..self }
    }

    /// Adds the bones of the entities that have a [pose](EntityState::pose), in rising order.
    #[must_use]
    pub fn with_poses(self, poses: &'a [(EntityId, Pose)]) -> Self {
        Self { poses, ..self }
    }
}

impl Connection {
    /// The terms of the [`Frame`] that it is owed now. `None` if it is not playing, has used up its
    /// rate, or has had the last that it is due: one for each packet, or in NetQuake's family for each
    /// [tick](crate::wire::Endpoint::tick).
    pub fn terms(&self, now: Duration) -> Option<Terms> {
        let block = self.next_block();
        if !self.is_playing() || !self.is_due || self.is_choked(now) || block > MAX_SHARED_BLOCK {
            return None;
        }
        let shared = self.packet_size().saturating_sub(block + RESERVE);
        let shared = shared - self.animations.appetite.min(shared / 4);
        let room = (shared - self.entities.appetite.min(shared / 2)).max(MIN_ROOM);
        let own = self.netquake.as_ref().map(|own| own.frame.wrapping_add(1));
        let mut terms = Terms::new(own.unwrap_or(self.netchan.received), room);
        terms.carries_client_data = own.is_some();
        (terms.runs_csqc, terms.carries_animation) = (self.runs_csqc, self.carries_animation());
        Some(terms)
    }

    pub(in crate::wire) fn send_frame<'a>(
        &mut self,
        now: Duration,
        frame: Frame<'a, impl Iterator<Item = Update<'a>>, impl Iterator<Item = Encoded<'a>>>,
        scratch: &mut [Vec<u8>; 2],
        out: &mut Datagrams,
    ) {
        if let Some(mut own) = self.netquake.take() {
            match self.classic {
                Some(_) => self.send_netquake_frame(&mut own, now, frame, scratch, out),
                None => self.send_darkplaces_frame(&mut own, now, frame, scratch, out),
            }
            self.netquake = Some(own);
            return;
        } else if self.classic.is_some() {
            let block = self.next_block();
            let room = self.packet_size().max(block + 2 * MIN_ROOM).min(self.netchan.capacity());
            self.start_payload(&mut scratch[0]);
            self.write_classic_frame(frame, room.saturating_sub(block), scratch);
            return self.transmit(now, block, &mut scratch[0], out);
        }
        let [payload, tail] = scratch;
        let sequence = self.netchan.received;
        let block = Some(self.next_block()).filter(|&block| block <= MAX_SHARED_BLOCK).unwrap_or(0);
        self.start_payload(payload);
        self.stats.write(self.dialect, sequence, [usize::MAX, MIN_ROOM], payload);

        tail.clear();
        self.write_updates(frame.updates, tail);
        if self.carries_animation() {
            let left = self.packet_size().saturating_sub(block + payload.len() + tail.len());
            let room = left.saturating_sub(self.entities.appetite.min(left / 2).max(MIN_ROOM));
            self.animations.write(self.dialect, sequence, room, tail);
        }
        tail.append(&mut self.voices);
        let start = tail.len();
        for events in frame.events {
            if events.suits(self.dialect) {
                self.write_event(events, start, tail);
            } else {
                let each = events.parse().map(|(_, bytes)| events.with_bytes(bytes));
                each.for_each(|event| self.write_event(event, start, tail));
            }
        }

        let room = self.packet_size().saturating_sub(block + payload.len() + tail.len());
        self.entities.begin(sequence, frame.entities);
        self.entities.write(
            self.dialect,
            (frame.time, frame.poses),
            self.player,
            room.max(MIN_ROOM),
            payload,
        );
        payload.extend_from_slice(tail);
        self.transmit(now, block, payload, out);
    }

    /// Appends an unreliable message, unless those from `start` on leave it no room.
    fn write_event(&self, event: Encoded<'_>, start: usize, out: &mut Vec<u8>) {
        let before = out.len();
        event.translate(self.dialect, out);
        if out.len() - start > if before == start { Terms::MAX_UPDATE } else { MAX_EVENTS } {
            out.truncate(before);
        }
    }

    /// `SV_EmitCSQCUpdate`.
    pub(super) fn write_updates<'a>(
        &mut self,
        updates: impl Iterator<Item = Update<'a>>,
        out: &mut Vec<u8>,
    ) {
        let (mut updates, is_animated) = (updates.peekable(), self.carries_animation());
        if updates.peek().is_none() {
            return;
        }
        Svc::CsqcEntities { rest: &[] }.encode(self.dialect, out);
        let mut out = Writer::new(self.dialect, out);
        for update in updates {
            match update {
                Update::Send { entity, data } => out.entry(Entry::Update(entity)).bytes(data),
                Update::Remove { entity } => out.entry(Entry::Remove(entity)),
            };
            if is_animated {
                self.animations.follow(update);
            }
        }
        out.entry(Entry::End);
    }

    /// Answers a packet that got no frame, unless the rate forbids it. Gives whether it did forbid.
    pub(in crate::wire) fn flush(
        &mut self,
        now: Duration,
        payload: &mut Vec<u8>,
        out: &mut Datagrams,
    ) -> bool {
        let is_choked = self.is_due && self.is_choked(now);
        if let Some(mut own) = self.netquake.take() {
            self.flush_netquake(&mut own, now, payload, out);
            (self.netquake, self.is_due) = (Some(own), false);
        } else if is_choked {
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
        let (mut prints, mut message) = (Vec::new(), Vec::new());
        if self.stage < Stage::Spawned {
            self.netchan.queue.append(&mut self.held);
        }
        while self.netchan.queue.pop_into(&mut message) {
            // A program's own run of messages could hold anything after its first.
            let mut messages = Svc::decode_all(self.dialect, &message);
            if let (Some(Svc::Print { .. }), None) = (messages.next(), messages.next()) {
                prints.push(message.clone());
            }
            drop(messages);
            message.clear();
        }
        if !reason.is_empty() {
            let reason = &reason[..reason.floor_char_boundary(MAX_REASON)];
            prints.push(
                Svc::Print { level: PrintLevel::HIGH.0, text: reason.as_bytes() }
                    .to_bytes(self.dialect),
            );
        }
        let mut payload = Svc::Disconnect.to_bytes(self.dialect);
        for print in prints.iter().rev() {
            if payload.len() + print.len() <= self.capacity() {
                payload.splice(..0, print.iter().copied());
            }
        }
        // Nothing will be acknowledged, so it goes three times.
        for _ in 0..3 {
            match &mut self.netquake {
                Some(own) => own.netchan.send_unreliable(self.address, &payload, out),
                None => self.netchan.transmit(self.address, 0, &payload, out),
            };
        }
    }

    fn start_payload(&mut self, payload: &mut Vec<u8>) {
        payload.clear();
        if self.choked > 0 {
            Svc::ChokeCount { count: std::mem::take(&mut self.choked) }
                .encode(self.dialect, payload);
        }
    }

    fn transmit(
        &mut self,
        now: Duration,
        block: usize,
        payload: &mut Vec<u8>,
        out: &mut Datagrams,
    ) {
        if block + payload.len() + Download::CHUNK + 5
            <= self.netchan.capacity().max(Download::CHUNK + 16)
        {
            self.download.write_chunk(payload);
        }
        let sent = self.netchan.transmit(self.address, block, payload, out);
        self.bytes.spend(now, sent + OVERHEAD, self.rate());
        self.note_departure(now, self.netchan.received);

        // Further chunks go connectionless, and leave enough of the rate for its answers.
        while let Some(number @ 1..) = self.download.next_number()
            && self.bytes.debt(now) < MAX_AHEAD / 2
        {
            payload.clear();
            self.download.write_chunk(payload);
            let sent = out.push(self.address, &[&Reply::Chunk(number, payload).to_datagram()]);
            self.bytes.spend(now, sent + OVERHEAD, self.rate());
        }
        self.download.forget_wanted();
    }

    pub(super) fn note_departure(&mut self, now: Duration, sequence: u32) {
        self.is_due = false;
        if self.departures.len() == MAX_DEPARTURES {
            self.departures.pop_front();
        }
        self.departures.push_back((sequence, now));
    }

    /// Makes a frame due, if its client does not ask for each.
    pub(in crate::wire) fn tick(&mut self) {
        self.is_due |= self.waits_for_ticks();
    }

    /// Whether its client is sent a frame only at each [tick](crate::wire::Endpoint::tick), and not
    /// in answer to a packet. That is so in NetQuake's family, once it plays.
    pub fn waits_for_ticks(&self) -> bool {
        self.netquake.is_some() && self.is_playing()
    }

    fn rate(&self) -> u32 {
        if self.download.is_active() { self.rates.downloading } else { self.rates.playing }
    }

    pub(super) fn is_choked(&self, now: Duration) -> bool {
        self.bytes.debt(now) >= MAX_AHEAD
    }

    /// A slow client gets smaller packets, since a long silence makes it drop its entities.
    pub(super) fn packet_size(&self) -> usize {
        self.capacity().min(self.rate() as usize / 5)
    }

    fn capacity(&self) -> usize {
        match self.dialect.protocol {
            Protocol::NetQuake => MAX_NETQUAKE_PACKET,
            Protocol::FitzQuake => NqNetchan::CAPACITY,
            _ => self.netchan.capacity(),
        }
    }

    fn next_block(&self) -> usize {
        if self.netquake.is_some() {
            return 0;
        }
        // A classic client's players are all in each packet, or they flicker.
        let frame = if self.classic.is_some() {
            self.packet_size() * 2 / 3
        } else {
            2 * MIN_ROOM + RESERVE
        };
        let others = if self.is_playing() { frame } else { 2 };
        self.netchan.next_block(self.packet_size().saturating_sub(others).max(MIN_ROOM))
    }
}
