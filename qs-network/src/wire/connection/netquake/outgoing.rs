//! What a client of NetQuake's family is sent.
//!
//! DarkPlaces' frame is the time, the player's data, unreliable events, CSQC's entities, stats, and last the
//! ordinary entities, whose number the client acknowledges.

use std::time::Duration;

use super::NetQuake;
use crate::protocol::{Dialect, Encoded, FrameEntry, List, Svc};
use crate::wire::connection::outgoing::{MAX_EVENTS, MIN_ROOM, OVERHEAD};
use crate::wire::connection::{Connection, Frame};
use crate::wire::datagrams::Datagrams;
use crate::wire::netchan::Queue;
use crate::wire::nq_netchan::NqNetchan;
use crate::wire::signon::{Signon, stuffed};
use crate::{Terms, Update, ViewerId};

const DIALECT: Dialect = Dialect::DARKPLACES;
const CAPACITY: usize = NqNetchan::CAPACITY;
/// The bytes of stats in one frame. The rest follow.
const MAX_STATS: usize = 400;
/// A client that has nothing to be sent still hears this often that the server is there.
const KEEP_ALIVE: Duration = Duration::from_secs(2);
const MUZZLE_FLASH: u32 = 2;

impl NetQuake {
    /// `SV_SendServerinfo`.
    pub(crate) fn describe(
        &mut self,
        signon: &Signon,
        dialect: Dialect,
        player: ViewerId,
        queue: &mut Queue,
    ) {
        let mut message = if dialect.is_classic() { Vec::new() } else { darkplaces_lines(signon) };
        let [models, sounds] = &mut [Vec::new(), Vec::new()];
        let [model_names, sound_names] =
            signon.names(dialect).map(|it| it.iter().map(Vec::as_slice));
        let is_deathmatch =
            signon.info.iter().any(|(key, value)| key == b"deathmatch" && value != b"0");
        for part in [
            Svc::LevelInfo {
                slots: if dialect.is_classic() {
                    signon.limits(dialect).slots
                } else {
                    signon.slots
                },
                is_deathmatch,
                title: &signon.title
                    [..signon.title.len().min(if dialect.is_classic() { 127 } else { usize::MAX })],
                models: List::pack(dialect, model_names, models),
                sounds: List::pack(dialect, sound_names, sounds),
            },
            Svc::CdTrack { track: signon.track, loop_track: signon.track },
            Svc::SetView { entity: player.get() },
            Svc::SignonNum { stage: 1 },
        ] {
            part.encode(dialect, &mut message);
        }
        queue.push(&message);
        self.described_until = self.netchan.end_of(queue);
        (self.acknowledged, self.view) = (self.frame, None);
    }
}

/// What DarkPlaces' client runs before it loads anything.
fn darkplaces_lines(signon: &Signon) -> Vec<u8> {
    let mut message = Vec::new();
    if let Some(csqc) = signon.csqc.as_ref().filter(|it| Svc::is_plain_text(&it.name)) {
        // A client takes these only one to a message.
        message = stuffed(DIALECT, &[b"csqc_progname \"", &csqc.name[..], b"\""].concat());
        message.extend(stuffed(DIALECT, format!("csqc_progsize {}", csqc.size).as_bytes()));
        message.extend(stuffed(DIALECT, format!("csqc_progcrc {}", csqc.crc).as_bytes()));
    }
    message.extend(stuffed(DIALECT, b"cl_serverextension_download 2"));
    let lines = signon.stuffed.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    lines.for_each(|line| message.extend(stuffed(DIALECT, line)));
    message
}

impl Connection {
    /// `SV_SendClientDatagram`.
    pub(in crate::wire::connection) fn send_darkplaces_frame<'a>(
        &mut self,
        own: &mut NetQuake,
        now: Duration,
        frame: Frame<'a, impl Iterator<Item = Update<'a>>, impl Iterator<Item = Encoded<'a>>>,
        [payload, events]: &mut [Vec<u8>; 2],
        out: &mut Datagrams,
    ) {
        let Some(mut translator) = self.translator.take() else { return };
        own.frame = own.frame.wrapping_add(1);
        events.clear();
        let mut left = MAX_EVENTS;
        for event in frame.events {
            let before = events.len();
            translator.translate(event, &mut |bytes| events.extend_from_slice(bytes));
            let length = events.len() - before;
            if length > if left == MAX_EVENTS { Terms::MAX_UPDATE } else { left } {
                events.truncate(before);
                continue;
            }
            left = left.saturating_sub(length);
            if events.len() > CAPACITY && before > 0 {
                self.send_unreliable(own, now, &events[..before], out);
                events.drain(..before);
            }
        }
        if events.len() > CAPACITY / 4 {
            self.send_unreliable(own, now, events, out);
            events.clear();
        }

        payload.clear();
        Svc::Time { time: frame.time }.encode(DIALECT, payload);
        if let Some((angles, carried @ None)) = &mut own.view {
            Svc::SetAngle { angles: *angles }.encode(DIALECT, payload);
            *carried = Some(own.frame);
        }
        Svc::ClientData { data: frame.client_data }.encode(DIALECT, payload);
        payload.append(events);
        let is_named = |(Update::Send { entity, .. } | Update::Remove { entity }): &Update<'_>| {
            *entity <= FrameEntry::LAST
        };
        self.write_updates(frame.updates.filter(is_named), payload);
        self.stats.write(DIALECT, own.frame, [MAX_STATS, 0], payload);

        let named = frame.entities.partition_point(|it| it.0 <= FrameEntry::LAST);
        let mut seen = std::borrow::Cow::from(&frame.entities[..named]);
        for entity in translator.flashes.drain(..) {
            if let Ok(at) = seen.binary_search_by_key(&entity, |it| it.0.get()) {
                seen.to_mut()[at].1.effects |= MUZZLE_FLASH;
            }
        }
        self.translator = Some(translator);
        self.entities.begin(own.frame, &seen);
        let room = self.packet_size().saturating_sub(payload.len()).max(MIN_ROOM);
        self.entities.write_frame([own.frame, frame.sequence], self.player, room, payload);
        self.send_unreliable(own, now, payload, out);
        self.note_departure(now, own.frame);
    }

    /// Sends what does not wait for a frame: acknowledgements, reliable messages and a download.
    pub(in crate::wire::connection) fn flush_netquake(
        &mut self,
        own: &mut NetQuake,
        now: Duration,
        payload: &mut Vec<u8>,
        out: &mut Datagrams,
    ) {
        own.netchan.acknowledge(self.address, out);
        // Nothing but the handshake is repeated for an address that has yet to answer.
        let patience = match (self.heard_at, self.ping) {
            (None, _) if self.classic.is_none() => Duration::from_secs(1),
            (_, None) => Duration::from_millis(250),
            (_, Some(ping)) => (2 * ping).clamp(Duration::from_millis(50), Duration::from_secs(1)),
        };
        let sent =
            own.netchan.send_reliable((now, patience), self.address, &mut self.netchan.queue, out);
        // These have their turn before frames do, and are held back by their round trips.
        if sent > 0 && self.is_playing() && !self.is_choked(now) {
            self.bytes.spend(now, sent + OVERHEAD, self.rates.playing);
        }
        while !self.is_choked(now)
            && let Some(block) = own.download.as_mut().and_then(|it| it.next(now))
        {
            payload.clear();
            block.encode(DIALECT, payload);
            self.send_unreliable(own, now, payload, out);
        }
        if self.heard_at.is_some() && now.saturating_sub(own.spoke_at) >= KEEP_ALIVE {
            self.send_unreliable(own, now, &Svc::Nop.to_bytes(DIALECT), out);
        }
    }

    pub(in crate::wire::connection) fn send_unreliable(
        &mut self,
        own: &mut NetQuake,
        now: Duration,
        payload: &[u8],
        out: &mut Datagrams,
    ) {
        let sent = own.netchan.send_unreliable(self.address, payload, out);
        let rate = if own.download.is_some() { self.rates.downloading } else { self.rates.playing };
        self.bytes.spend(now, sent + OVERHEAD, rate);
        own.spoke_at = now;
    }
}
