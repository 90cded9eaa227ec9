//! What demos are told of a level: all of it, as nobody's eyes would show it.

use qs_network::EntityId;
use qs_network::protocol::{BarStats, Dialect, Encoded, EntityState, Stat, stat};
use qs_network::wire::mvd::{Actor, Audience, Mvd};
use quakec_vm::{Entity, Machine};

use super::ClientData;
use super::entity_state::{StateFields, Subject};
use super::packet_entities::MUZZLE_FLASH;
use crate::console::ENGINE;
use crate::world::{Svc, Take, World, network_id, slot_of};

const LIGHT_STYLES: u8 = 64;
/// A gibbed player's box starts at its origin.
const GIB_FLOOR: f32 = -24.0;

/// Reads a level for demos and baselines. It changes nothing of the game.
#[derive(Clone)]
pub(crate) struct Onlooker {
    extras: StateFields,
    data: ClientData,
}

impl Onlooker {
    pub(crate) fn new(machine: &Machine) -> Self {
        Self { extras: StateFields::find(machine), data: ClientData::find(machine) }
    }

    /// Every entity that is there for anybody to see, but for the players, in order.
    pub(crate) fn entities(
        &self,
        machine: &Machine,
        world: &World,
    ) -> Vec<(EntityId, EntityState)> {
        let is_public = |&entity: &Entity| {
            [world.fields.viewmodelforclient, world.fields.drawonlytoclient]
                .iter()
                .all(|&it| machine.get(entity, it).is_world())
        };
        let others = world.entities.after(Entity::new(world.entities.player_slots()));
        let seen = others.filter(is_public).filter_map(|entity| {
            let subject = Subject::new(machine, world, &self.extras, entity, Entity::WORLD);
            network_id(entity)
                .filter(|_| subject.has_body())
                .map(|id| (id, unflashed(world, subject.state())))
        });
        seen.collect()
    }

    pub(crate) fn actors(&self, machine: &Machine, world: &World) -> Vec<Actor> {
        let players =
            world.shared.clients.iter().filter(|(_, it)| it.in_game() && !it.is_spectator);
        let actor = |(player, _)| {
            let (mut listed, mut stats) = (qs_runner::Stats::default(), BarStats::default());
            self.data.write_stats(machine, world, player, &mut listed);
            listed.extend_integers((stat::TOTAL_SECRETS..).zip(self.data.tallies(machine)));
            for (index, value) in listed.iter() {
                match (stats.get_mut(usize::from(index)), value) {
                    (Some(stat), Stat::Integer(integer)) => *stat = integer,
                    (Some(stat), Stat::Float(float)) => *stat = float as i32,
                    _ => {}
                }
            }
            let subject = Subject::new(machine, world, &self.extras, player, Entity::WORLD);
            let mut state = unflashed(world, subject.state());
            state.model = if subject.has_body() { state.model } else { 0 };
            let is_gib = machine.get(player, world.fields.mins).z != GIB_FLOOR
                && stats[usize::from(stat::HEALTH)] <= 0;
            Actor {
                slot: slot_of(player),
                state,
                view: machine.get(player, world.fields.v_angle),
                stats,
                is_gib,
            }
        };
        players.map(actor).collect()
    }
}

/// A flash that a player sees comes as a message. One that nobody sees is never put out.
fn unflashed(world: &World, mut state: EntityState) -> EntityState {
    state.effects &= if world.compat.muzzle_flash_is_effect { !MUZZLE_FLASH } else { !0 };
    state
}

impl Take {
    pub(crate) fn new(mvd: Mvd, world: &World) -> Self {
        Self {
            mvd,
            players: vec![None; world.entities.player_slots() as usize],
            serverinfo: world.shared.console.vars.serverinfo.clone(),
            styles: vec![Vec::new(); LIGHT_STYLES.into()],
            pinged_at: f64::NEG_INFINITY,
        }
    }

    /// Sends what has changed of the scoreboard, the server's info and the lights.
    pub(crate) fn catch_up(&mut self, world: &World) {
        let Self { mvd, players, serverinfo, styles, pinged_at } = self;
        let dialect = Dialect::FTE;
        let mut send = |message: Svc<'_>| {
            mvd.send(Audience::All, Encoded::new(dialect, &message.to_bytes(dialect)))
        };
        let has_pings =
            world.clock.host - *pinged_at >= world.var(ENGINE.sv_demoPings).value().max(1.0).into();
        *pinged_at = if has_pings { world.clock.host } else { *pinged_at };
        for (told, player) in players.iter_mut().zip((1..).map(Entity::new)) {
            let (slot, client) = (slot_of(player), world.shared.clients.get(player));
            let now = client.map(|it| (it.user_id, it.info.revision(), it.frags));
            if std::mem::replace(told, now) != now {
                Svc::decode_all(dialect, &world.user_info_message(player)).for_each(&mut send);
                send(Svc::UpdateFrags { slot, frags: client.map_or(0, |it| it.frags as i16) });
            }
            if let Some(client) = client.filter(|_| has_pings) {
                send(Svc::UpdatePing {
                    slot,
                    milliseconds: client.ping.as_millis().min(9999) as u16,
                });
                send(Svc::UpdatePacketLoss { slot, percent: client.loss });
            }
        }
        let info = &world.shared.console.vars.serverinfo;
        if serverinfo.revision() != info.revision() {
            let keys = info
                .iter()
                .chain(serverinfo.iter().filter(|it| info.get(it.0).is_empty()))
                .map(|it| it.0);
            keys.filter(|key| info.get(key) != serverinfo.get(key))
                .for_each(|key| send(Svc::ServerInfo { key, value: info.get(key) }));
            serverinfo.clone_from(info);
        }
        for (style, told) in (0..).zip(styles) {
            let pattern =
                world.outbox.lightstyle(u16::from(style)).map_or(&[][..], |it| &it.pattern);
            if told != pattern {
                *told = pattern.into();
                send(Svc::LightStyle { style, pattern });
            }
        }
    }
}
