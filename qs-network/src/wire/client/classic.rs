//! What a client does with the entities of a classic protocol.

use super::{Client, Handler, Phase};
use crate::EntityId;
use crate::protocol::{
    ClassicState, EntityState, List, PacketEntry, PlayerFlags, PlayerState, Svc, angle_to_short,
    stat,
};
use crate::wire::classic::{Baselines, PacketEntities};

/// One level's.
#[derive(Clone, Default)]
pub(super) struct Classic {
    baselines: Baselines,
    frames: PacketEntities,
    /// Those of the packet that is being read, by slot.
    players: std::collections::BTreeMap<u8, PlayerState>,
}

impl<H: Handler> Client<H> {
    /// Acts on a message that only a classic protocol has, and gives whether this is one.
    pub(super) fn obey_classic(&mut self, message: Svc<'_>) -> bool {
        match message {
            Svc::SpawnBaseline { entity, state } => self.classic.baselines.set(entity, state),
            Svc::PlayerInfo { player } => _ = self.classic.players.insert(player.slot, player),
            Svc::PacketEntities { entries } => self.take_frame(None, entries),
            Svc::DeltaPacketEntities { from, entries } => self.take_frame(Some(from), entries),
            Svc::NetQuakeData { data, stats } => {
                self.state.client_data = data;
                self.state.entities.clear();
                let tallies = stat::TOTAL_SECRETS..=stat::MONSTERS;
                let own = (0..).zip(stats).filter(|(index, _)| !tallies.contains(index));
                own.for_each(|(index, value)| self.state.set_stat(index, value.into()));
            }
            Svc::FastUpdate { delta } if self.phase >= Phase::Spawning => {
                self.phase = Phase::Active;
                let state = delta.applied_to(&self.classic.baselines.get(delta.entity));
                self.state.entities.extend(held(delta.entity, state));
            }
            _ => return false,
        }
        true
    }

    fn take_frame(&mut self, from: Option<u8>, entries: List<'_, PacketEntry>) {
        let (Classic { baselines, frames, players }, sequence) =
            (&mut self.classic, self.netchan.received);
        let (frame, players) =
            (frames.read(baselines, (sequence, from), entries), std::mem::take(players));
        self.delta_sequence = frame.map(|_| sequence);
        let Some(frame) = frame else { return };
        let usual =
            self.state.models.iter().find(|it| it.1 == b"progs/player.mdl").map_or(0, |it| *it.0);
        let players = players
            .into_values()
            .filter_map(|it| Some((EntityId::new(u32::from(it.slot) + 1)?, entity_of(&it, usual))));
        self.state.entities = frame
            .iter()
            .filter_map(|&(entity, state)| held(entity, state))
            .chain(players)
            .collect();
    }
}

fn held(entity: u16, state: ClassicState) -> Option<(EntityId, EntityState)> {
    Some((EntityId::new(entity.into())?, state.into()))
}

fn entity_of(player: &PlayerState, usual_model: u16) -> EntityState {
    let (mut it, command) = (EntityState::default(), player.command.unwrap_or_default());
    let high = u16::from(player.skin & 128) << 1;
    it.model = player.model.map_or(usual_model, |low| u16::from(low) | high);
    it.skin = if player.model.is_some() { player.skin & 127 } else { player.skin }.into();
    (it.origin, it.frame, it.effects) = (player.origin, player.frame.into(), player.effects.into());
    it.angles = [command.angles.x / -3.0, command.angles.y, 0.0].map(angle_to_short);
    (it.colormap, it.second_model) = (player.slot.wrapping_add(1), command.impulse as u16);
    it.alpha = player.alpha.unwrap_or(it.alpha);
    it.pred_info.velocity = player.velocity.map(|speed| speed.saturating_mul(8));
    it.pred_info.on_ground = player.flags.contains(PlayerFlags::ON_GROUND);
    it
}
