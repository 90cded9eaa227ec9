//! Who hears a player's voice. The server passes its packets on, and never decodes them.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use quakec_vm::Entity;
use quakec_vm::library::parse_int;

use crate::console::{Command, ENGINE};
use crate::surface::VoiceCommand;
use crate::world::{Penalties, World};

/// A client's wishes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Voice {
    /// Whether it wants to hear anybody.
    listens: bool,
    target: Target,
    ignored: BTreeSet<Entity>,
}

#[derive(Clone, Copy, Debug, Default)]
enum Target {
    #[default]
    Team,
    All,
    /// The spectators who follow it.
    Followers,
    /// Those whom it does not ignore.
    Heard,
    One(Entity),
}

impl World {
    pub(super) fn obey_voice(&mut self, player: Entity, kind: VoiceCommand, command: &Command) {
        let word = command.word(1).as_bytes();
        let slot = u32::try_from(parse_int(word)).ok().map(|slot| Entity::new(slot + 1));
        let slot = slot.filter(|&it| self.entities.is_player_slot(it));
        let Some(client) = self.shared.clients.get_mut(player) else { return };
        let voice = &mut client.voice;
        match kind {
            VoiceCommand::MuteAll => voice.listens = false,
            VoiceCommand::UnmuteAll => voice.listens = true,
            VoiceCommand::Ignore => {
                let Some(other) = slot else { return };
                let was_ignored = voice.ignored.remove(&other);
                if if command.count() > 2 { parse_int(command.word(2)) != 0 } else { !was_ignored }
                {
                    voice.ignored.insert(other);
                }
            }
            VoiceCommand::Target => {
                voice.target = match word {
                    b"all" => Target::All,
                    b"specself" => Target::Followers,
                    b"nonmuted" => Target::Heard,
                    [b'0'..=b'9', ..] => slot.map_or(voice.target, Target::One),
                    _ => Target::Team,
                }
            }
        }
    }

    pub(crate) fn hears_voice(&self, listener: Entity, speaker: Entity) -> bool {
        let clients = &self.shared.clients;
        let (Some(to), Some(from)) = (clients.get(listener), clients.get(speaker)) else {
            return false;
        };
        let is_on = |id| self.var(id).is_on();
        let is_meant = match from.voice.target {
            Target::Team if is_on(ENGINE.teamplay) && !is_on(ENGINE.coop) => {
                to.is_spectator == from.is_spectator
                    && (to.is_spectator || to.info.get("team") == from.info.get("team"))
            }
            Target::Team | Target::All => true,
            Target::Followers => self.cameras.subject(listener) == speaker,
            Target::Heard => !from.voice.ignored.contains(&listener),
            Target::One(one) => one == listener,
        };
        is_meant
            && is_on(ENGINE.sv_voip)
            && to.voice.listens
            && !to.penalties.contains(Penalties::DEAF)
            && !from.penalties.intersects(Penalties::MUTE | Penalties::VMUTE)
            && !to.voice.ignored.contains(&speaker)
            && (listener != speaker || is_on(ENGINE.sv_voip_echo))
            && (to.is_spectator || !from.is_spectator || is_on(ENGINE.sv_spectalk))
    }
}
