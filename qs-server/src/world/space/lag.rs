//! Where each player last saw the others, for `MOVE_LAGGED`.

use std::collections::VecDeque;

use glam::Vec3;
use qs_runner::Packet;
use quakec_vm::{Entity, Machine};

use crate::console::ENGINE;
use crate::world::{World, entity_of};

/// A packet that is this far behind the newest makes up for no lag.
const MAX_AGE: u32 = 64;

#[derive(Clone, Default)]
struct Sightings {
    /// Each with the sequence of its packet, oldest first.
    under_way: VecDeque<(u32, Entity, Vec3)>,
    /// Those of the last packet that arrived.
    seen: Vec<(Entity, Vec3)>,
}

/// By player.
#[derive(Clone, Default)]
pub(crate) struct Lag(Vec<Sightings>);

impl Lag {
    pub(crate) fn forget(&mut self, player: Entity) {
        self.0.get_mut(player.index()).into_iter().for_each(|it| *it = Sightings::default());
    }

    pub(crate) fn acknowledge(&mut self, player: Entity, sequence: u32) {
        let Some(Sightings { under_way, seen }) = self.0.get_mut(player.index()) else { return };
        while under_way.pop_front_if(|it| it.0 < sequence).is_some() {}
        seen.clear();
        seen.extend(under_way.iter().take_while(|it| it.0 == sequence).map(|it| (it.1, it.2)));
    }
}

impl World {
    /// Keeps where a packet shows the other players. Those that CSQC draws are wherever it puts them.
    #[inline]
    pub(crate) fn note_seen(&mut self, player: Entity, packet: &Packet) {
        let is_other = |entity: &Entity| *entity != player && self.entities.is_player_slot(*entity);
        let mut first = packet.entity_states.iter().take(2).map(|(id, _)| entity_of(*id));
        if player.index() < self.lag.0.len() || first.any(|it| is_other(&it)) {
            self.keep_seen(player, packet);
        }
    }

    fn keep_seen(&mut self, player: Entity, packet: &Packet) {
        let sightings = &mut self.lag.0;
        sightings.resize_with(sightings.len().max(player.index() + 1), Sightings::default);
        let Sightings { under_way, seen } = &mut sightings[player.index()];
        let states = packet.entity_states.iter().map(|(id, state)| (entity_of(*id), state));
        let players = states.take_while(|(entity, _)| self.entities.is_player_slot(*entity));
        let others = players.filter(|(entity, _)| *entity != player).map(|(entity, state)| {
            // A client carries a player on from its last move.
            let velocity = Vec3::from(state.pred_info.velocity.map(f32::from)) / 8.0;
            (entity, state.origin + velocity * (f32::from(state.pred_info.msec) / 1000.0))
        });
        match packet.terms {
            Some(terms) => {
                while under_way
                    .pop_front_if(|it| terms.sequence.wrapping_sub(it.0) >= MAX_AGE)
                    .is_some()
                {}
                under_way.extend(others.map(|(entity, origin)| (terms.sequence, entity, origin)));
            }
            None => {
                seen.clear();
                seen.extend(others);
            }
        }
    }

    /// Each player whom `mover`, or else its owner, saw, with how far that player has come since.
    pub(super) fn lagged(&self, machine: &Machine, mover: Entity) -> Vec<(Entity, Vec3)> {
        let [mode, share] = [ENGINE.sv_antilag, ENGINE.sv_antilag_frac]
            .map(|id| if self.var(id).text().is_empty() { 1.0 } else { self.var(id).value() });
        let is_player = self.entities.is_player_slot(mover);
        let viewer = if is_player { mover } else { machine.get(mover, self.fields.owner) };
        let seen = self.lag.0.get(viewer.index()).filter(|_| mode != 0.0);
        let since = |&(entity, then): &(Entity, Vec3)| {
            (entity, (machine.get(entity, self.fields.origin) - then) * share)
        };
        seen.into_iter().flat_map(|it| &it.seen).map(since).collect()
    }

    /// Whether `sv_antilag` makes up for lag in every line and every missile.
    #[inline]
    pub(crate) fn always_lags(&self) -> bool {
        self.var(ENGINE.sv_antilag).integer() == 2
    }
}
