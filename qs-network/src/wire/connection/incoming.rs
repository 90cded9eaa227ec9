//! What a connection does with its client's packets.

use std::net::SocketAddr;
use std::time::Duration;

use super::read::{self, Message};
use super::signon::stuffed;
use super::{Connection, Stage};
use crate::wire::allowance::Limit;
use crate::wire::event::{Action, Parting};
use crate::wire::limits::{LINES, TOLD};
use crate::wire::outside::words;

/// Datagrams past this are ignored.
const DATAGRAMS: Limit = Limit { burst: 500, per_second: 1000 };
/// What a line counts as when its answer is long.
const COSTLY: usize = 100;
/// About what a message adds to the line that it tells of.
const TOLD_OVERHEAD: usize = 32;
/// A longer round trip counts as this.
const MAX_TRIP: Duration = Duration::from_secs(86_400);

impl Connection {
    /// Gives whether the datagram was within the client's allowance.
    pub(in crate::wire) fn receive(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &[u8],
        act: &mut impl FnMut(Action),
    ) -> bool {
        if self.parting.is_some() || !self.packets.try_spend(now, 1, DATAGRAMS) {
            return false;
        }
        let mut fragments = std::mem::take(&mut self.fragments);
        if let Some(packet) = self.channel.receive(datagram, &mut fragments) {
            (self.address, self.heard_at, self.is_due) = (from, Some(now), true);
            self.acknowledge(now, packet.acknowledged, act);
            self.parting = self.read(now, packet.gap, packet.payload, act).err().or(self.parting);
            if let Some(name) = self.download.take_request(now) {
                act(Action::Download(name));
            }
        }
        self.fragments = fragments;
        true
    }

    fn acknowledge(&mut self, now: Duration, sequence: u32, act: &mut impl FnMut(Action)) {
        while let Some((sent, at)) = self.departures.pop_front_if(|(sent, _)| *sent <= sequence) {
            if sent == sequence {
                let trip = now.saturating_sub(at).min(MAX_TRIP);
                self.ping = Some(self.ping.map_or(trip, |ping| (ping * 15 + trip) / 16));
            }
        }
        if self.is_playing() {
            self.entities.acknowledge(sequence);
            self.stats.acknowledge(sequence);
            act(Action::Acknowledge(sequence));
        }
    }

    fn read(
        &mut self,
        now: Duration,
        gap: u32,
        mut payload: &[u8],
        act: &mut impl FnMut(Action),
    ) -> Result<(), Parting> {
        let (mut has_moved, mut holds_entities) = (false, false);
        while !payload.is_empty() {
            let message;
            (payload, message) = read::message(payload).map_err(|_| Parting::Malformed)?;
            match message {
                Message::Nothing => {}
                Message::HoldsEntities => holds_entities = true,
                Message::Move(loss, commands) => {
                    self.loss = loss.min(100);
                    if !std::mem::replace(&mut has_moved, true) && self.is_playing() {
                        let place = (self.channel.received, gap);
                        self.moves.take(now, place, commands, |it| act(Action::Command(it)));
                    }
                }
                Message::Line(line) => self.obey(now, line, act)?,
                Message::Teleport(point) => {
                    self.charge(now, 1)?;
                    act(Action::Teleport(point));
                }
                Message::Request(name, arguments) => {
                    self.charge(now, 1)?;
                    act(Action::Request(name.into(), arguments));
                }
            }
            // A few short lines can each ask for the whole signon.
            if self.channel.queue.bytes() > Self::MAX_BACKLOG {
                return Err(Parting::Overflowed);
            }
        }
        if !holds_entities {
            self.entities.restart();
        }
        Ok(())
    }

    fn charge(&mut self, now: Duration, lines: usize) -> Result<(), Parting> {
        self.lines.try_spend(now, lines, LINES).then_some(()).ok_or(Parting::Flooded)
    }

    fn obey(
        &mut self,
        now: Duration,
        line: &[u8],
        act: &mut impl FnMut(Action),
    ) -> Result<(), Parting> {
        let word = |index| words(line).nth(index).unwrap_or_default();
        let number = |index| str::from_utf8(word(index)).ok()?.parse::<i64>().ok();
        if word(0) == b"nextdl" {
            self.download.next(number(1), number(3), &mut self.channel.queue);
            return Ok(());
        }
        self.charge(now, 1)?;
        match word(0) {
            b"drop" | b"disconnect" => return Err(Parting::Left),
            b"new" | b"prespawn" | b"spawn" | b"begin" if self.is_playing() => {}
            b"new" => {
                self.charge(now, COSTLY)?;
                self.describe_level();
            }
            step @ (b"prespawn" | b"spawn" | b"begin") => {
                self.sign_on(now, step, number(1), act)?
            }
            // The lists go unasked, and the other two are about files that it need not be told of.
            b"soundlist" | b"modellist" | b"dlsize" | b"pext" => {}
            b"enablecsqc" => self.runs_program = self.extensions.client_programs(),
            b"disablecsqc" => self.runs_program = false,
            b"download" => self.download.ask(word(1)),
            b"stopdownload" | b"stopdl" => self.download.stop(),
            b"pings" => self.wants_pings = true,
            _ if !self.told.try_spend(now, TOLD_OVERHEAD + line.len(), TOLD) => {
                return Err(Parting::Flooded);
            }
            _ => act(Action::Line(line.into())),
        }
        Ok(())
    }

    fn sign_on(
        &mut self,
        now: Duration,
        step: &[u8],
        level: Option<i64>,
        act: &mut impl FnMut(Action),
    ) -> Result<(), Parting> {
        let Some(signon) = &self.signon else { return Ok(()) };
        let (is_stale, is_settled) =
            (level != Some(signon.level.into()), self.channel.is_settled());
        let queue = &mut self.channel.queue;
        match (step, self.stage) {
            // While the new level is on its way, this is only a late word about the last.
            _ if is_stale && !is_settled => {}
            _ if is_stale => {
                self.charge(now, COSTLY)?;
                self.describe_level();
            }
            (b"prespawn", Stage::Loading) => {
                if signon.messages.iter().any(|message| message.len() > Self::MAX_MESSAGE) {
                    return Err(Parting::Overflowed);
                }
                signon.messages.iter().for_each(|message| queue.push(message));
                queue.push(&stuffed(format!("cmd spawn {}", signon.level).as_bytes()));
                self.stage = Stage::Furnished;
            }
            (b"spawn", Stage::Furnished) => {
                queue.append(&mut self.held.clone());
                queue.push(&stuffed(b"skins"));
                (self.stage, self.wants_pings, self.wants_times) = (Stage::Ready, true, true);
            }
            (b"begin", Stage::Ready) => {
                (self.stage, self.held) = (Stage::Playing, Default::default());
                act(Action::Begin { level: signon.level, runs_program: self.runs_program });
            }
            _ => {}
        }
        Ok(())
    }
}
