//! What a connection does with the datagrams of a client of NetQuake's family.

use std::time::Duration;

use super::NetQuake;
use crate::protocol::{Clc, Dialect, Reader, Svc};
use crate::wire::connection::{Connection, Stage};
use crate::wire::connectionless::{Knock, words};
use crate::wire::event::{Action, DisconnectReason};
use crate::wire::signon::stuffed;

/// The longest reliable message. A client's own buffer is no longer.
const MAX_MESSAGE: usize = 65_536;
/// A client repeats up to three moves in a packet. Any past this are ignored.
const MAX_MOVES: usize = 8;

type Outcome = Result<(), DisconnectReason>;

impl Connection {
    pub(in crate::wire::connection) fn receive_netquake(
        &mut self,
        own: &mut NetQuake,
        now: Duration,
        datagram: &[u8],
        act: &mut impl FnMut(Action),
    ) {
        let Some(message) = own.netchan.receive(datagram, &mut self.fragments, MAX_MESSAGE) else {
            return;
        };
        (self.heard_at, self.loss) = (Some(now), own.netchan.loss());
        self.ending = self.read_netquake(own, now, &message, act).err().or(self.ending);
        if let Some(line) = own.download.as_ref().and_then(|it| it.last_line()) {
            self.netchan.queue.push(&stuffed(self.dialect, &line));
            own.download = None;
        }
    }

    /// `SV_ReadClientMessage`.
    fn read_netquake(
        &mut self,
        own: &mut NetQuake,
        now: Duration,
        message: &[u8],
        act: &mut impl FnMut(Action),
    ) -> Outcome {
        let (mut input, mut moves, mut newest) = (Reader::new(self.dialect, message), 0, None);
        while !input.unread().is_empty() {
            match Clc::decode(&mut input).map_err(|_| DisconnectReason::Malformed)? {
                Clc::Disconnect => return Err(DisconnectReason::Left),
                Clc::StringCmd { text } => self.obey_netquake(own, now, text, act)?,
                Clc::DarkPlacesMove { command } if self.is_playing() && moves < MAX_MOVES => {
                    moves += 1;
                    if let Some(older) = newest.replace(command) {
                        self.moves.take_dated(now, older, false, act);
                    }
                }
                Clc::NetQuakeMove { command } if self.is_playing() && moves < MAX_MOVES => {
                    moves += 1;
                    let times = &mut self.classic.get_or_insert_default().times;
                    let named = times.iter().position(|it| Some(it.0) == command.time);
                    if let Some((_, frame)) = named.and_then(|at| times.drain(..=at).next_back()) {
                        self.acknowledge(now, frame, act);
                    }
                    act(Action::Command(self.moves.take_timeless(now, command)));
                }
                Clc::AckFrame { frame } if frame > own.acknowledged && frame <= own.frame => {
                    own.acknowledged = frame;
                    own.view.take_if(|view| view.1 == Some(frame));
                    if let Some((_, carried)) = &mut own.view {
                        carried.take_if(|carried| *carried < frame);
                    }
                    self.acknowledge(now, frame, act);
                }
                Clc::AckDownloadData { offset, .. } => {
                    own.download.iter_mut().for_each(|it| it.acknowledge(offset));
                }
                _ => {}
            }
        }
        newest.into_iter().for_each(|command| self.moves.take_dated(now, command, true, act));
        Ok(())
    }

    fn obey_netquake(
        &mut self,
        own: &mut NetQuake,
        now: Duration,
        line: &[u8],
        act: &mut impl FnMut(Action),
    ) -> Outcome {
        self.charge(now, 1)?;
        let (line, mut words) = (line.trim_ascii_end(), words(line));
        let end_stage = |stage| Svc::SignonNum { stage }.to_bytes(Dialect::DARKPLACES);
        let queue = &mut self.netchan.queue;
        match (words.next().unwrap_or_default(), self.stage, &self.signon) {
            // One that comes before the level has gone out is a late word about the last.
            (b"prespawn", Stage::Loading, Some(signon))
                if own.netchan.has_sent(own.described_until) =>
            {
                let baselines = self.translator.as_mut().map(|it| signon.prespawn(it, queue));
                self.classic.iter_mut().zip(baselines).for_each(|(it, new)| it.baselines = new);
                if queue.longest() > Self::MAX_MESSAGE {
                    return Err(DisconnectReason::Overflowed);
                }
                queue.push(&end_stage(2));
                self.stage = Stage::Prespawned;
            }
            (b"spawn", Stage::Prespawned, _) => {
                queue.append(&mut self.held.clone());
                queue.push(&end_stage(3));
                self.stage = Stage::Spawned;
            }
            (b"begin", Stage::Spawned, Some(signon)) => self.begin(signon.level, act),
            (b"prespawn" | b"spawn" | b"begin", ..) => {}
            (b"new", Stage::Connected, _) => self.stage = Stage::Waiting,
            (name, ..) if self.classic.is_some() && (name == b"new" || Knock::is_answer(name)) => {}
            (b"download", ..) if self.classic.is_none() => {
                own.download = None;
                self.download.ask(words.next().unwrap_or_default());
            }
            (b"sv_startdownload", ..) => {
                own.download.iter_mut().for_each(|it| it.is_started = true)
            }
            (b"pings", ..) => self.wants_pings = true,
            // These games put a player's words into console text, and trust them to be one line.
            _ if line.iter().any(|byte| b"\n\r".contains(byte)) => {}
            _ => self.pass_on(now, line, act)?,
        }
        Ok(())
    }
}
