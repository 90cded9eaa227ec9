//! What the operator's filters do to a player.

use glam::Vec3;
use qs_runner::{Buttons, Command};
use quakec_vm::{Entity, Result};

use crate::world::{Penalties, PrintLevel, Vm, World, network_id};

impl World {
    #[inline]
    pub(crate) fn has_penalty(&self, player: Entity, any: Penalties) -> bool {
        self.shared.clients.get(player).is_some_and(|client| client.penalties.intersects(any))
    }

    /// Judges each player anew, if the filters have changed.
    #[doc(alias = "SV_EvaluatePenalties")]
    #[inline]
    pub(crate) fn follow_filters(&mut self, vm: &mut Vm) -> Result<()> {
        let date = self.shared.date();
        self.shared.filters.expire(date);
        if !std::mem::take(&mut self.shared.filters.has_changed) {
            return Ok(());
        }
        self.shared.clients.slots().try_for_each(|player| self.judge(vm, player))
    }

    fn judge(&mut self, vm: &mut Vm, player: Entity) -> Result<()> {
        let shared = &mut *self.shared;
        let Some(client) = shared.clients.get_mut(player) else { return Ok(()) };
        let Some(address) = client.address else { return Ok(()) };
        let new = shared.filters.penalties(address.ip());
        let old = std::mem::replace(&mut client.penalties, new);
        let must_watch = new.contains(Penalties::SPEC) && client.in_game() && !client.is_spectator;
        if (new - old).contains(Penalties::BAN) {
            let news = [&client.name[..], b" was banned\n"].concat();
            self.print_to_all(PrintLevel::HIGH, &news);
            self.drop_client(player);
            return Ok(());
        } else if (old ^ new).contains(Penalties::BLIND) {
            network_id(player).into_iter().for_each(|id| self.changes.facts(id));
        }
        if !(old | new).contains(Penalties::STEALTH) {
            for (heading, changed) in
                [("You are penalised", new - old), ("Penalty expired", old - new)]
            {
                let told = changed - Penalties::BAN - Penalties::SAFE - Penalties::VIP;
                if !told.is_empty() {
                    self.answer(player, format!("{heading}: {told}\n"));
                }
            }
        }
        if must_watch { self.put_on_side(vm, player, true) } else { Ok(()) }
    }

    /// A command without what its player may not do.
    #[inline]
    pub(crate) fn restrain(&self, player: Entity, command: &mut Command) {
        if self.has_penalty(player, Penalties::CUFF) {
            (command.buttons, command.impulse) = (command.buttons - Buttons::BUTTON0, 0);
        }
        if self.has_penalty(player, Penalties::CRIPPLE) {
            (command.buttons, command.movement) = (command.buttons - Buttons::BUTTON2, Vec3::ZERO);
        }
    }

    /// Answers a line that a muted player may not send, and gives whether it was one. A game that
    /// has its own chat never hears of it.
    pub(super) fn silence(&mut self, player: Entity, line: &[u8]) -> bool {
        if !self.has_penalty(player, Penalties::MUTE) {
            return false;
        }
        let command = self.shared.console.split(line);
        let is_speech = matches!(command.name(), b"say" | b"say_team" | b"sayone" | b"tell");
        if is_speech && self.has_penalty(player, Penalties::STEALTH) {
            let echo =
                [&self.client_name(player)[..], b": ", command.word_or_rest(1), b"\n"].concat();
            self.print_to(player, PrintLevel::CHAT, &echo);
        } else if is_speech {
            self.answer(player, "You are muted\n");
        }
        is_speech
    }
}
