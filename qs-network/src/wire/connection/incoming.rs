//! What a connection does with its client's packets.

use std::net::SocketAddr;
use std::time::Duration;

use super::{Connection, Stage};
use crate::protocol::{Argument, Clc, Cursor, Pext, Reader};
use crate::wire::allowance::Limit;
use crate::wire::connectionless::words;
use crate::wire::event::{Action, DisconnectReason, Speech};
use crate::wire::limits::{LINES, MAX_SPEECH, TOLD};
use crate::wire::signon::{Signon, stuffed};

/// Datagrams past this are ignored.
const DATAGRAMS: Limit = Limit { burst: 500, per_second: 1000 };
/// Bytes of speech past this are ignored. FTE's richest codec takes half of it.
const SPEECH: Limit = Limit { burst: 16_000, per_second: 16_000 };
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
        if self.ending.is_some() || !self.packets.try_spend(now, 1, DATAGRAMS) {
            return false;
        }
        if let Some(mut own) = self.netquake.take() {
            self.receive_netquake(&mut own, now, datagram, act);
            self.netquake = Some(own);
            if self.stage == Stage::Waiting {
                self.describe_level();
            }
        } else {
            let mut fragments = std::mem::take(&mut self.fragments);
            if let Some(packet) = self.netchan.receive(datagram, &mut fragments) {
                (self.address, self.heard_at, self.is_due) = (from, Some(now), true);
                self.acknowledge(now, packet.acknowledged, act);
                self.ending = self.read(now, packet.gap, packet.payload, act).err().or(self.ending);
            }
            self.fragments = fragments;
        }
        if let Some(name) = self.download.take_request(now) {
            act(Action::Download(name));
        }
        true
    }

    pub(super) fn acknowledge(
        &mut self,
        now: Duration,
        sequence: u32,
        act: &mut impl FnMut(Action),
    ) {
        while let Some((sent, at)) = self.departures.pop_front_if(|(sent, _)| *sent <= sequence) {
            if sent == sequence {
                let trip = now.saturating_sub(at).min(MAX_TRIP);
                self.ping = Some(self.ping.map_or(trip, |ping| (ping * 15 + trip) / 16));
            }
        }
        if self.is_playing() {
            self.entities.acknowledge(sequence);
            self.stats.acknowledge(sequence);
            self.animations.acknowledge(sequence);
            act(Action::Acknowledge(sequence));
        }
    }

    /// `SV_ExecuteClientMessage`.
    fn read(
        &mut self,
        now: Duration,
        gap: u32,
        payload: &[u8],
        act: &mut impl FnMut(Action),
    ) -> Result<(), DisconnectReason> {
        let (mut has_moved, mut held_frame) = (false, None);
        let mut input = Reader::new(self.dialect, payload);
        while !input.unread().is_empty() {
            match Clc::decode(&mut input).map_err(|_| DisconnectReason::Malformed)? {
                Clc::PrydonCursor { x, y, start, impact, entity } => {
                    self.moves.cursor = Cursor::of_message([x, y], start, impact, entity);
                }
                Clc::Delta { sequence } => held_frame = Some(sequence),
                Clc::Move { loss, commands, .. } => {
                    self.loss = loss.min(100);
                    if !std::mem::replace(&mut has_moved, true) && self.is_playing() {
                        let place = (self.netchan.received, gap);
                        self.moves.take(now, place, commands, |it| act(Action::Command(it)));
                    }
                }
                Clc::TimedMove { loss, commands } => {
                    self.loss = loss.min(100);
                    if !std::mem::replace(&mut has_moved, true) && self.is_playing() {
                        self.moves.take_timed(now, self.netchan.received, commands, act);
                    }
                }
                Clc::VoiceChat { generation, sequence, data } => {
                    let cost = data.len() + 32;
                    if data.len() <= MAX_SPEECH && self.speech.try_spend(now, cost, SPEECH) {
                        act(Action::Voice(Speech { generation, sequence, data: data.into() }));
                    }
                }
                Clc::StringCmd { text } => self.obey(now, text, act)?,
                Clc::TMove { origin } => {
                    self.charge(now, 1)?;
                    act(Action::Teleport(origin));
                }
                Clc::QcRequest { arguments, name } => {
                    self.charge(now, 1)?;
                    act(Action::Request(
                        name.into(),
                        arguments.iter().map(Argument::into_owned).collect(),
                    ));
                }
                _ => {}
            }
            // A few short lines can each ask for the whole signon.
            if self.netchan.queue.bytes() > Self::MAX_BACKLOG {
                return Err(DisconnectReason::Overflowed);
            }
        }
        if let Some(classic) = &mut self.classic {
            classic.held_frame = held_frame;
        } else if held_frame.is_none() {
            self.entities.restart();
        }
        Ok(())
    }

    pub(super) fn charge(&mut self, now: Duration, lines: usize) -> Result<(), DisconnectReason> {
        if self.lines.try_spend(now, lines, LINES) {
            Ok(())
        } else {
            Err(DisconnectReason::Flooded)
        }
    }

    fn obey(
        &mut self,
        now: Duration,
        line: &[u8],
        act: &mut impl FnMut(Action),
    ) -> Result<(), DisconnectReason> {
        let word = |index| words(line).nth(index).unwrap_or_default();
        let number = |index| str::from_utf8(word(index)).ok()?.parse::<i64>().ok();
        if word(0) == b"nextdl" {
            self.download.next(number(1), number(3), &mut self.netchan.queue);
            return Ok(());
        }
        self.charge(now, 1)?;
        match word(0) {
            b"drop" | b"disconnect" => return Err(DisconnectReason::Left),
            b"new" | b"soundlist" | b"modellist" | b"prespawn" | b"spawn" | b"begin"
                if self.is_playing() => {}
            b"new" => {
                self.charge(now, COSTLY)?;
                self.describe_level();
            }
            // Any other client gets the lists unasked, and all their parts go together.
            b"soundlist" | b"modellist" if self.classic.is_none() || number(2) != Some(0) => {}
            step @ (b"soundlist" | b"modellist" | b"prespawn" | b"spawn" | b"begin") => {
                self.sign_on(now, step, [number(1), number(3)], act)?
            }
            // The handshake has settled the extensions.
            b"pext" => {}
            b"ptrack" if let Some(classic) = &mut self.classic => {
                classic.tracked = number(1).and_then(|slot| slot.try_into().ok());
                self.pass_on(now, line, act)?;
            }
            // It sends no `ptrack` as it stops watching.
            b"join" if let Some(classic) = &mut self.classic => {
                classic.tracked = None;
                self.pass_on(now, line, act)?;
            }
            b"dlsize" => act(Action::FileSize(word(1).into())),
            b"enablecsqc" => self.runs_csqc = self.dialect.pext.contains(Pext::CSQC),
            b"disablecsqc" => self.runs_csqc = false,
            b"download" => self.download.ask(word(1)),
            b"stopdownload" | b"stopdl" => self.download.stop(),
            b"pings" => self.wants_pings = true,
            _ => self.pass_on(now, line, act)?,
        }
        Ok(())
    }

    /// Gives the server a line that is not the protocol's own.
    pub(super) fn pass_on(
        &mut self,
        now: Duration,
        line: &[u8],
        act: &mut impl FnMut(Action),
    ) -> Result<(), DisconnectReason> {
        if !self.told.try_spend(now, TOLD_OVERHEAD + line.len(), TOLD) {
            return Err(DisconnectReason::Flooded);
        }
        act(Action::Line(line.into()));
        Ok(())
    }

    pub(super) fn begin(&mut self, level: u32, act: &mut impl FnMut(Action)) {
        (self.stage, self.held) = (Stage::Playing, Default::default());
        self.moves.start_level();
        act(Action::Begin { level, runs_csqc: self.runs_csqc });
    }

    fn sign_on(
        &mut self,
        now: Duration,
        step: &[u8],
        [level, checksum]: [Option<i64>; 2],
        act: &mut impl FnMut(Action),
    ) -> Result<(), DisconnectReason> {
        let Some(signon) = &self.signon else { return Ok(()) };
        let (is_stale, is_settled) =
            (level != Some(signon.level.into()), self.netchan.is_settled());
        let queue = &mut self.netchan.queue;
        match (step, self.stage) {
            // While the new level is on its way, this is only a late word about the last.
            _ if is_stale && !is_settled => {}
            _ if is_stale => {
                self.charge(now, COSTLY)?;
                self.describe_level();
            }
            (b"soundlist" | b"modellist", Stage::Loading) => {
                let list =
                    if step == b"soundlist" { Signon::list_sounds } else { Signon::list_models };
                list(signon, self.dialect, queue);
                self.charge(now, COSTLY)?;
            }
            (b"prespawn", Stage::Loading) => {
                let checksum = checksum.map(|it| it as u32).filter(|&it| it != 0);
                if checksum.is_some_and(|it| {
                    !signon.checksums.is_empty() && !signon.checksums.contains(&it)
                }) {
                    return Err(DisconnectReason::WrongMap);
                } else if let (Some(classic), Some(translator)) =
                    (&mut self.classic, &mut self.translator)
                {
                    classic.baselines = signon.prespawn(translator, queue);
                } else if signon.messages.iter().any(|message| message.len() > Self::MAX_MESSAGE) {
                    return Err(DisconnectReason::Overflowed);
                } else {
                    signon.messages.iter().for_each(|message| queue.push(message));
                }
                queue
                    .push(&stuffed(self.dialect, format!("cmd spawn {}", signon.level).as_bytes()));
                self.stage = Stage::Prespawned;
            }
            (b"spawn", Stage::Prespawned) => {
                queue.append(&mut self.held.clone());
                queue.push(&stuffed(self.dialect, b"skins"));
                (self.stage, self.wants_pings, self.wants_times) = (Stage::Spawned, true, true);
            }
            (b"begin", Stage::Spawned) => self.begin(signon.level, act),
            _ => {}
        }
        Ok(())
    }
}
