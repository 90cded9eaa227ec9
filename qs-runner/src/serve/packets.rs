//! Passes the runner's messages on to the connections.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;
use qs_network::protocol::{AnimationState, Encoded, Precache, Svc, stat};
use qs_network::wire::{Connection, Endpoint, Frame, Signon};
use tracing::info;

use super::signon::signon;
use crate::value::{Info, Message, Packet, PlayerId, SetAngle, Snapshot};

pub(super) const SHUTDOWN: &str = "The server has shut down.\n";

/// What one connection has been told.
#[derive(Clone, Debug, Default)]
pub(super) struct ClientSlot {
    info: Info,
    /// How many sounds its signon listed, until its first packet in the game.
    sounds: Option<usize>,
    scratch: Vec<u8>,
}

impl ClientSlot {
    /// `is_current` says whether the message is of a level that still runs: one step can end the
    /// level that it is about.
    pub(super) fn pass_on(
        &mut self,
        now: Duration,
        (player, message): (PlayerId, &Message),
        is_current: impl Fn(crate::LevelId) -> bool,
        describe: impl FnOnce(&Connection, &mut Signon),
        endpoint: &mut Endpoint,
    ) {
        let Some(connection) = endpoint.connection_mut(player) else { return };
        match message {
            Message::ServerData(data) if is_current(data.level) => {
                (self.info, self.sounds) = (data.serverinfo.clone(), Some(data.sound_names.len()));
                let mut signon = signon(data, connection.dialect());
                describe(connection, &mut signon);
                connection.start_level(signon);
            }
            Message::ServerData(_) => {}
            Message::Snapshot(snapshot) => {
                let packet = snapshot.packets.first();
                match packet.and_then(|packet| packet.setangle) {
                    Some(SetAngle::To(angles)) => connection.set_view(angles),
                    Some(SetAngle::Turn(yaw)) => connection.turn_view_by(Vec3::Y * yaw),
                    None => {}
                }
                self.send_changes(connection, snapshot);
                let Some(packet) = packet else { return };
                self.send_reliable(connection, packet);
                if packet.terms.is_some() && is_current(snapshot.level) {
                    let frame = self.frame(connection, snapshot.time as f32, packet);
                    endpoint.send_frame(now, player, frame);
                }
            }
            Message::Changing(map) => connection.end_level(map),
            Message::Dropped => {
                info!(slot = player.get(), reason = "dropped", "player disconnected");
                endpoint.close(player, "");
            }
            Message::Ended(reason) => endpoint.close(player, &reason.to_string()),
            Message::Quit => endpoint.close(player, SHUTDOWN),
        }
    }

    fn send_changes(&mut self, connection: &mut Connection, snapshot: &Snapshot) {
        for style in &snapshot.lightstyles {
            connection.set_light_style(style.style, &style.pattern, style.colour);
        }
        if !Arc::ptr_eq(&self.info, &snapshot.serverinfo) {
            let (old, new) = (&self.info, &snapshot.serverinfo);
            for key in old.keys().filter(|key| !new.contains_key(*key)) {
                connection.set_server_info(key, b"");
            }
            let changed = new.iter().filter(|(key, value)| old.get(*key) != Some(value));
            for (key, value) in changed.filter(|(key, _)| ***key != *b"mapname") {
                connection.set_server_info(key, value);
            }
            self.info = new.clone();
        }
    }

    fn send_reliable(&mut self, connection: &mut Connection, packet: &Packet) {
        let mut messages = packet.reliable.encoded();
        // The first packet lists every sound again. A client loads only those that come singly.
        if let Some(listed) = self.sounds.take_if(|_| !packet.is_last)
            && let Some(Svc::SoundListShort { names, .. }) = packet.reliable.values().next()
        {
            messages.next();
            for (name, index) in names.iter().zip(1..=Precache::MAX_INDEX).skip(listed) {
                connection.send_svc(Svc::Precache { kind: Precache::Sound, index, name });
            }
        }
        messages.for_each(|message| connection.send(message));
        for (index, value) in (stat::TOTAL_SECRETS..).zip(packet.tallies.into_iter().flatten()) {
            connection.send_svc(Svc::UpdateStatLong { index, value });
        }
    }

    /// The unreliable part of a packet.
    fn frame<'a>(
        &'a mut self,
        connection: &mut Connection,
        time: f32,
        packet: &'a Packet,
    ) -> Frame<
        'a,
        impl Iterator<Item = qs_network::Update<'a>> + use<'a>,
        impl Iterator<Item = Encoded<'a>> + use<'a>,
    > {
        for (index, stat) in packet.stats.iter() {
            connection.set_stat(index, stat);
        }
        for &(entity, state) in &packet.animation {
            let qs_animation::State { sequence, time, framerate, animtime, .. } = state;
            connection
                .set_animation(entity, AnimationState { sequence, time, framerate, animtime });
        }
        let damage = packet.damage.map(|damage| {
            self.scratch.clear();
            Svc::from(damage).encode(connection.dialect(), &mut self.scratch);
            Encoded::new(connection.dialect(), &self.scratch)
        });
        let events = damage.into_iter().chain(packet.datagram.encoded());
        Frame::new(time, &packet.entity_states, packet.entities.iter(), events)
            .with_poses(&packet.poses)
            .with_client_data(packet.client_data.unwrap_or_default(), packet.sequence)
    }
}
