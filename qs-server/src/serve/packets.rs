//! Passes the runner's messages on to the connections.

use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use glam::Vec3;
use qs_network::protocol::{AnimationState, Precache, Svc};
use qs_network::wire::{Connection, Endpoint, Frame, Rates};
use qs_network::{EntityId, Terms};
use qs_runner::{Info, LevelId, Message, Packet, PlayerId, Runner, SetAngle, Snapshot};
use quakec_vm::library::parse_int;
use quakec_vm::{Entity, Field, Machine};
use tracing::info;

use super::signon::signon;
use super::stats::Sources;
use crate::console::ENGINE;
use crate::world::World;
use crate::{Game, Level};

pub(super) const SHUTDOWN: &str = "The server has shut down.\n";
/// The rate of a client that names none.
const USUAL_RATE: u32 = 30_000;

/// What one connection has been told.
#[derive(Default)]
struct ClientSlot {
    info: Info,
    /// How many sounds its signon listed, until its first packet in the game.
    sounds: Option<usize>,
    /// Its `rate` and `drate`, and the revision of its info that they are from.
    rates: [u32; 2],
    rates_revision: Option<u64>,
    /// The player whom a spectator watches.
    tracked: Option<PlayerId>,
    /// The message that tells of its wounds, for its next packet.
    damage: Vec<u8>,
}

/// The fields that only a server with clients reads, where a level's program has them.
struct Bindings {
    level: LevelId,
    stats: Sources,
    damage: Option<([Field<f32>; 2], Field<Entity>)>,
    camera: Option<Field<Entity>>,
}

impl Bindings {
    fn find(level: LevelId, machine: &Machine) -> Self {
        let damage = || {
            let amounts = [machine.field("dmg_save")?, machine.field("dmg_take")?];
            Some((amounts, machine.field("dmg_inflictor")?))
        };
        Self {
            level,
            stats: Sources::find(machine),
            damage: damage(),
            camera: machine.field("clientcamera"),
        }
    }
}

pub(super) struct ClientSlots {
    /// By player number.
    slots: Vec<ClientSlot>,
    bindings: Option<Bindings>,
}

impl Default for ClientSlots {
    fn default() -> Self {
        Self {
            slots: (0..=PlayerId::MAX.get()).map(|_| ClientSlot::default()).collect(),
            bindings: None,
        }
    }
}

fn entity(player: PlayerId) -> Entity {
    Entity::new(player.get())
}

impl ClientSlots {
    pub(super) fn open(&mut self, player: PlayerId) {
        self.slots[player.index()] = ClientSlot::default();
    }

    /// Obeys a spectator's `ptrack SLOT`, and gives whether the line was that.
    pub(super) fn track(&mut self, level: &mut Level, player: PlayerId, line: &[u8]) -> bool {
        let (mut words, world) = (line.fields_with(|it| it.is_whitespace()), &mut level.world);
        if words.next() != Some(b"ptrack") || !world.shared.clients.is_spectator(entity(player)) {
            return false;
        }
        let slot = words.next().and_then(|slot| u32::try_from(parse_int(slot)).ok());
        let tracked = slot.and_then(|slot| PlayerId::new(slot + 1));
        let tracked = tracked.filter(|&it| world.entities.is_player_slot(entity(it)));
        self.slots[player.index()].tracked = tracked;
        world.set_camera(entity(player), tracked.map_or(Entity::WORLD, entity));
        true
    }

    /// Passes on what the runner's last step sent.
    pub(super) fn pass_on(
        &mut self,
        now: Duration,
        runner: &mut Runner<Game>,
        endpoint: &mut Endpoint,
    ) {
        if self.bindings.as_ref().map(|it| it.level) != runner.level_id() {
            let level = runner.level_id().zip(runner.level());
            self.bindings = level.map(|(id, level)| Bindings::find(id, &level.vm));
        }
        endpoint.connections_mut().for_each(|connection| self.prepare(now, runner, connection));

        let mut oversized = Vec::new();
        for (player, message) in runner.messages() {
            let Some(connection) = endpoint.connection_mut(player) else { continue };
            let slot = &mut self.slots[player.index()];
            // One step can end the level that a message is about.
            let level = |id| runner.level().zip(self.bindings.as_ref().filter(|it| it.level == id));
            match message {
                Message::ServerData(data) => {
                    let Some((level, _)) = level(data.level) else { continue };
                    (slot.info, slot.tracked) = (data.serverinfo.clone(), None);
                    slot.sounds = Some(data.sound_names.len());
                    connection.start_level(signon(level, data));
                }
                Message::Snapshot(snapshot) => {
                    slot.send_changes(connection, snapshot);
                    for packet in &snapshot.packets {
                        let Some(connection) = endpoint.connection_mut(player) else { break };
                        let level = level(snapshot.level);
                        slot.send_reliable(connection, packet, level);
                        if let Some((level, bindings)) = level.filter(|_| packet.terms.is_some()) {
                            bindings.stats.read(level, slot.tracked.unwrap_or(player), connection);
                            let events =
                                [&slot.damage[..]].into_iter().chain(packet.datagram.iter());
                            send_animation(connection, packet);
                            let (time, entities) =
                                (snapshot.time as f32, level.packet_entities.to(player));
                            let frame = Frame::new(time, entities, packet.entities.iter(), events);
                            endpoint.send_frame(now, player, frame);
                            slot.damage.clear();
                            oversized.extend(
                                runner.network().into_iter().flat_map(|it| it.oversized(player)),
                            );
                        }
                    }
                }
                Message::Changing(map) => connection.end_level(map),
                Message::Dropped => {
                    info!(slot = player.get(), reason = "dropped", "player disconnected");
                    endpoint.close(player, "");
                }
                Message::Ended(reason) => endpoint.close(player, &reason.to_string()),
                Message::Quit => endpoint.close(player, SHUTDOWN),
                _ => {}
            }
        }
        if let Some(level) = runner.level_mut() {
            level.world.messages.skips_animation =
                !endpoint.connections().any(Connection::carries_animation);
            oversized.into_iter().for_each(|(entity, _)| report_oversized(level, entity));
        }
    }

    /// The part of a packet that changes the level, and so cannot wait for the messages to be lent.
    fn prepare(&mut self, now: Duration, runner: &mut Runner<Game>, connection: &mut Connection) {
        let player = connection.player();
        let view = runner.take(player).setangle;
        let is_in_game = runner.is_in_game(player);
        let (Some(level), Some(bindings)) = (runner.level_mut(), &self.bindings) else { return };
        let slot = &mut self.slots[player.index()];
        slot.follow_client(&mut level.world, connection);
        match view.filter(|_| is_in_game) {
            Some(SetAngle::To(angles)) => connection.set_view(angles),
            Some(SetAngle::Turn(yaw)) => connection.turn_view(connection.view() + Vec3::Y * yaw),
            None => {}
        }
        if !is_in_game || connection.terms(now).is_none() {
            return;
        }
        let (Level { vm, world, .. }, own) = (level, entity(player));
        if let Some((amounts, inflictor)) = bindings.damage
            && amounts.iter().any(|&field| vm.get(own, field) != 0.0)
        {
            let [origin, mins, maxs] = [world.fields.origin, world.fields.mins, world.fields.maxs]
                .map(|field| vm.get(vm.get(own, inflictor), field));
            slot.damage.clear();
            let [armour, blood] = amounts.map(|field| vm.get(own, field) as u8);
            Svc::Damage { armour, blood, from: origin + (mins + maxs) * 0.5 }
                .encode(connection.dialect(), &mut slot.damage);
            amounts.into_iter().for_each(|field| vm.set(own, field, 0.0));
        }
        let camera = bindings.camera.map(|field| vm.get(own, field)).filter(|it| !it.is_world());
        if let Some(camera) = camera.filter(|&camera| world.set_camera(own, camera)) {
            connection.send_svc(Svc::SetView { entity: camera.number() });
        }
    }
}

impl ClientSlot {
    /// Tells the game the client's ping, and the connection its rates.
    fn follow_client(&mut self, world: &mut World, connection: &mut Connection) {
        let most = [ENGINE.sv_maxrate, ENGINE.sv_maxdrate].map(|id| world.var(id).integer());
        let Some(client) = world.shared.clients.get_mut(entity(connection.player())) else {
            return;
        };
        (client.address, client.ping) = (Some(connection.address()), connection.ping());
        if self.rates_revision.replace(client.info.revision()) != Some(client.info.revision()) {
            let wanted =
                |key| u32::try_from(parse_int(client.info.get(key))).ok().filter(|&it| it > 0);
            self.rates =
                [wanted("rate").unwrap_or(USUAL_RATE), wanted("drate").unwrap_or(u32::MAX)];
        }
        let held = |at: usize| {
            if most[at] > 0 { self.rates[at].min(most[at] as u32) } else { self.rates[at] }
        };
        connection.set_rates(Rates::new(held(0), held(1)));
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

    fn send_reliable(
        &mut self,
        connection: &mut Connection,
        packet: &Packet,
        level: Option<(&Level, &Bindings)>,
    ) {
        let mut messages = packet.reliable.iter();
        let listed = self.sounds.take_if(|_| packet.terms.is_some());
        // The first packet lists every sound again. A client loads only those that come singly.
        if let Some(listed) = listed
            && let Some(list) = messages.next()
            && let Some(Svc::SoundListShort { names, .. }) =
                Svc::decode_all(connection.dialect(), list).next()
        {
            for (name, index) in names.iter().zip(1..=Precache::MAX_INDEX).skip(listed) {
                connection.send_svc(Svc::Precache { kind: Precache::Sound, index, name });
            }
        }
        messages.for_each(|message| connection.send(message));
        if let Some((level, bindings)) = level.filter(|_| listed.is_some()) {
            bindings.stats.send_tallies(&level.vm, connection);
        }
    }
}

fn send_animation(connection: &mut Connection, packet: &Packet) {
    for &(entity, state) in &packet.animation {
        let qs_animation::State { sequence, time, framerate, animtime, .. } = state;
        connection.set_animation(entity, AnimationState { sequence, time, framerate, animtime });
    }
}

fn report_oversized(level: &mut Level, id: EntityId) {
    let Level { vm, world, .. } = level;
    let class = vm.text(vm.get(Entity::new(id.get()), world.fields.classname));
    world.shared.log.warn(format_args!(
        "entity {id} ({class}) is not sent: its SendEntity wrote more than {} bytes",
        Terms::MAX_UPDATE
    ));
}

/// Moves a spectator to where its client has flown its camera.
pub(super) fn teleport(level: &mut Level, player: PlayerId, point: Vec3) {
    let Level { vm, world, .. } = level;
    let client = world.shared.clients.get(entity(player));
    if point.is_finite() && client.is_some_and(|client| client.is_spectator && client.in_game()) {
        vm.set(entity(player), world.fields.origin, point);
    }
}
