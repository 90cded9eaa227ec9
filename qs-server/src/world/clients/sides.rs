//! `join` and `observe`: a client changes between playing and watching.

use qs_network::protocol::Protocol;
use quakec_vm::{Entity, Result};

use crate::console::ENGINE;
use crate::world::{Penalties, Svc, Vm, World};

/// Each change runs the program's farewell and greeting, which everybody reads.
const SECONDS_BETWEEN: f64 = 2.0;

impl World {
    /// Whether there is a place for one more spectator, or else player.
    pub(crate) fn has_room(&self, is_spectator: bool) -> bool {
        let most = match is_spectator {
            true => ENGINE.maxspectators,
            false => self.player_limit(),
        };
        let present = self.shared.clients.iter().filter(|(_, it)| it.is_spectator == is_spectator);
        (present.count() as i32) < self.var(most).integer()
    }

    /// The variable that says how many may play. DarkPlaces has only `maxplayers`.
    pub(crate) fn player_limit(&self) -> crate::console::VarId {
        let has_slots =
            self.compat.darkplaces_clients && self.var(ENGINE.sv_playerslots).integer() > 0;
        if has_slots { ENGINE.sv_playerslots } else { ENGINE.maxclients }
    }

    pub(super) fn change_sides(
        &mut self,
        vm: &mut Vm,
        player: Entity,
        watches: bool,
    ) -> Result<()> {
        let (now, has_room) = (self.shared.console.uptime(), self.has_room(watches));
        let password = if watches { ENGINE.spectator_password } else { ENGINE.password };
        let needs_password = self.var(password).is_password();
        let Some(client) = self.shared.clients.get_mut(player) else { return Ok(()) };
        let side = if watches { "spectator" } else { "player" };
        let refusal = if client.is_spectator == watches {
            format!("You are a {side} already.\n")
        } else if client.changed_sides_at.is_some_and(|then| now - then < SECONDS_BETWEEN) {
            "Wait a moment before you change again.\n".into()
        } else if !watches && client.penalties.contains(Penalties::SPEC) {
            "You may only watch.\n".into()
        } else if needs_password {
            format!("This server requires a {side} password. Set it, and connect again.\n")
        } else if !has_room {
            format!("This server has no room for another {side}.\n")
        } else {
            client.changed_sides_at = Some(now);
            return self.put_on_side(vm, player, watches);
        };
        self.answer(player, refusal);
        Ok(())
    }

    pub(super) fn put_on_side(&mut self, vm: &mut Vm, player: Entity, watches: bool) -> Result<()> {
        let Some(client) = self.shared.clients.get_mut(player) else { return Ok(()) };
        client.parms = None;
        let (csqc, flood) = (client.runs_csqc, client.flood);
        self.disconnect(vm, player)?;
        let is_chasing = self.cameras.subject(player) != player;
        if is_chasing
            && self
                .shared
                .clients
                .get(player)
                .and_then(|it| it.dialect)
                .is_some_and(|it| it.protocol != Protocol::QuakeWorld)
        {
            self.tell(player, Svc::SetView { entity: player.number() });
        }
        self.cameras.track(player, Entity::WORLD);
        self.set_client_info(vm, player, b"*spectator", if watches { b"1" } else { b"" })?;
        self.connect(vm, player, csqc)?;
        self.shared.clients.get_mut(player).into_iter().for_each(|it| it.flood = flood);
        Ok(())
    }
}
