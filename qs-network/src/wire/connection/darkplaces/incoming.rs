//! What a connection does with a DarkPlaces client's datagrams.

use std::time::Duration;

use super::DarkPlaces;
use crate::protocol::{Clc, Dialect, Encoded, Reader, Svc};
use crate::wire::connection::signon::stuffed;
use crate::wire::connection::{Connection, Stage};
use crate::wire::connectionless::words;
use crate::wire::event::{Action, DisconnectReason};

/// The longest reliable message. A client's own buffer is no longer.
const MAX_MESSAGE: usize = 65_536;
/// A client repeats up to three moves in a packet. Any past this are ignored.
const MAX_MOVES: usize = 8;

type Outcome = Result<(), DisconnectReason>;

impl Connection {
    pub(in crate::wire::connection) fn receive_darkplaces(
        &mut self,
        own: &mut DarkPlaces,
        now: Duration,
        datagram: &[u8],
        act: &mut impl FnMut(Action),
    ) {
        let Some(message) = own.netchan.receive(datagram, &mut self.fragments, MAX_MESSAGE) else {
            return;
        };
        (self.heard_at, self.loss) = (Some(now), own.netchan.loss());
        self.ending = self.read_darkplaces(own, now, &message, act).err().or(self.ending);
        if let Some(line) = own.download.as_ref().and_then(|it| it.last_line()) {
            self.netchan.queue.push(&stuffed(self.dialect, &line));
            own.download = None;
        }
    }

    /// `SV_ReadClientMessage`.
    fn read_darkplaces(
        &mut self,
        own: &mut DarkPlaces,
        now: Duration,
        message: &[u8],
        act: &mut impl FnMut(Action),
    ) -> Outcome {
        let (mut input, mut moves, mut newest) = (Reader::new(self.dialect, message), 0, None);
        while !input.unread().is_empty() {
            match Clc::decode(&mut input).map_err(|_| DisconnectReason::Malformed)? {
                Clc::Disconnect => return Err(DisconnectReason::Left),
                Clc::StringCmd { text } => self.obey_darkplaces(own, now, text, act)?,
                Clc::DarkPlacesMove { command } if self.is_playing() && moves < MAX_MOVES => {
                    moves += 1;
                    if let Some(older) = newest.replace(command) {
                        self.moves.take_dated(now, older, false, act);
                    }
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

    fn obey_darkplaces(
        &mut self,
        own: &mut DarkPlaces,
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
                let engines = Dialect::FTE.with_float_coords(!signon.has_small_coords);
                let written = signon.written.iter().map(|it| Encoded::new(self.dialect, it));
                for message in
                    written.chain(signon.messages.iter().map(|it| Encoded::new(engines, it)))
                {
                    let mut bytes = Vec::new();
                    own.translator.translate(message, &mut bytes);
                    if bytes.len() > Self::MAX_MESSAGE {
                        return Err(DisconnectReason::Overflowed);
                    }
                    queue.push(&bytes);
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
            (b"download", ..) => {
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
