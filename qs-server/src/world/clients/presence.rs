//! Players and bots coming and going.

use glam::Vec3;
use qs_runner::Command;
use quakec_vm::{Entity, Function, Machine, Result};

use crate::console::ENGINE;
use crate::world::{Client, MoveType, Presence, PrintLevel, SpawnParms, Svc, Vm, World, slot_of};

impl World {
    /// Reserves a slot for a player, and tells the others who has it. False if it cannot have it.
    pub(crate) fn admit(&mut self, player: Entity) -> bool {
        let can = self.entities.is_player_slot(player) && !self.shared.clients.is_bot(player);
        if can && self.shared.clients.get(player).is_none() {
            self.shared.clients.occupy(player);
            self.announce_slot(player);
        }
        can
    }

    /// Frees a slot, and tells the others.
    pub(crate) fn vacate(&mut self, player: Entity) {
        let Some(client) = self.shared.clients.vacate(player) else { return };
        self.shared.log.print([b"Client \"", &client.name[..], b"\" removed\n"].concat());
        if client.frags != 0 {
            self.tell_all(Svc::UpdateFrags { slot: slot_of(player), frags: 0 });
        }
        self.announce_slot(player);
    }

    fn announce_slot(&mut self, slot: Entity) {
        let info = self.user_info_message(slot);
        for other in self.shared.clients.entities().into_iter().filter(|&other| other != slot) {
            self.tell(other, Svc::Opaque { bytes: &info });
        }
    }

    /// Gives the first free slot to a bot. Its program calls `ClientConnect` itself.
    pub(crate) fn spawn_bot(&mut self, machine: &mut Machine) -> Result<Option<Entity>> {
        machine.spend(self.entities.player_slots() as usize / 16);
        let mut slots = (1..=self.entities.player_slots()).map(Entity::new);
        let Some(bot) = slots.find(|&slot| self.shared.clients.get(slot).is_none()) else {
            return Ok(None);
        };
        let client = self.shared.clients.occupy(bot);
        let parms = Some(SpawnParms { numbers: [0.0; SpawnParms::COUNT], string: None });
        *client = Client { is_bot: true, parms, ..Client::new(client.user_id) };
        self.set_up(machine, bot)?;
        if self.compat.darkplaces_clients {
            let name = machine.intern("unconnected")?;
            machine.set(bot, self.fields.netname, name);
        }
        Ok(Some(bot))
    }

    /// Brings in the bots that came from the last level.
    pub(crate) fn connect_bots(&mut self, vm: &mut Vm) -> Result<()> {
        for bot in self.shared.clients.entities() {
            if self.shared.clients.get(bot).is_some_and(|c| c.is_bot && !c.in_game()) {
                self.connect(vm, bot, false)?;
            }
        }
        Ok(())
    }

    /// Prints `sv_motd` for a player who has not yet been in the game.
    pub(crate) fn welcome(&mut self, player: Entity) {
        let is_new = self.shared.clients.get(player).is_some_and(|client| client.parms.is_none());
        for id in [ENGINE.sv_motd1, ENGINE.sv_motd2, ENGINE.sv_motd3, ENGINE.sv_motd4] {
            let line = [self.var(id).text(), &b"\n"[..]].concat();
            if is_new && line.len() > 1 {
                self.print_to(player, PrintLevel::CHAT, &line);
            }
        }
    }

    /// Brings a client who has a slot into the game.
    pub(crate) fn connect(&mut self, vm: &mut Vm, player: Entity, csqc: bool) -> Result<()> {
        self.shared.clients.get_mut(player).into_iter().for_each(|it| it.runs_csqc = csqc);
        if self.shared.clients.get(player).is_some_and(|client| client.parms.is_none()) {
            self.set_time(vm, self.clock.time);
            self.call_as(vm, player, vm.load(self.globals.set_new_parms))?;
            self.keep_parms(vm, player)?;
        }
        self.set_up(vm, player)?;
        self.tell_scores(player);
        if self.is_paused() {
            self.tell(player, Svc::SetPause { paused: true });
        }
        self.load_parms(vm, player)?;
        if self.shared.clients.is_spectator(player) {
            self.place_spectator(vm, player);
            self.greet(vm, player, self.hooks.spectator_connect, csqc)?;
        } else {
            // As in NetQuake, a player does not read of its own arrival.
            self.messages.set_arriving(Some(player));
            self.greet(vm, player, vm.load(self.globals.client_connect), csqc)?;
            self.messages.set_arriving(None);
            if self.shared.clients.is_spectator(player) {
                // The program had it `observe`, which has greeted it anew.
                return Ok(());
            }
            self.set_time(vm, self.clock.time);
            self.call_as(vm, player, vm.load(self.globals.put_client_in_server))?;
        }
        let origin = vm.get(player, self.fields.origin);
        vm.set(player, self.fields.oldorigin, origin);
        self.read_limits(vm, player);
        Ok(())
    }

    fn greet(&mut self, vm: &mut Vm, player: Entity, hook: Function, csqc: bool) -> Result<()> {
        if hook.is_null() {
            return Ok(());
        }
        self.set_time(vm, self.clock.time);
        vm.store(self.globals.this, player);
        vm.call(self, hook, (f32::from(csqc),))
    }

    /// Puts a client in the game, with its entity ready for `ClientConnect`.
    fn set_up(&mut self, machine: &mut Machine, player: Entity) -> Result<()> {
        let now = self.host_milliseconds();
        let Some(client) = self.shared.clients.get_mut(player) else { return Ok(()) };
        client.presence = Presence::InGame;
        (client.command, client.controls) = (Command::default(), None);
        (client.flood, client.moves) = Default::default();
        (client.frags, client.jump_held, client.moved_until) = (0, false, now);
        let (name, colours, is_bot) =
            (machine.new_string(&client.name)?, client.colours, client.is_bot);

        if !self.compat.clears_player_on_leaving {
            machine.clear_entity(player);
        }
        self.set_spawn_fields(machine, player);
        let fields = &self.fields;
        machine.set(player, fields.netname, name);
        machine.set(player, fields.colormap, player.number() as f32);
        machine.set(player, fields.clientcolors, colours.into());
        machine.set(player, fields.gravity, 1.0);
        machine.set(player, fields.maxspeed, self.var(ENGINE.sv_maxspeed).value());
        machine.set(player, fields.movetype, MoveType::NoClip.into());
        machine.set(player, fields.frags, 0.0);
        if !is_bot && self.compat.trousers_make_teams {
            machine.set(player, fields.team, (colours & 15).into());
        }
        if !is_bot || self.compat.darkplaces_clients {
            self.mirror_appearance(machine, player)?;
        }
        self.read_limits(machine, player);
        Ok(())
    }

    fn place_spectator(&self, machine: &mut Machine, spectator: Entity) {
        let fields = &self.fields;
        let is_start =
            |&e: &Entity| machine.text(machine.get(e, fields.classname)) == "info_player_start";
        let start = self.entities.after(Entity::WORLD).find(is_start);
        let origin = start.map_or(Vec3::ZERO, |start| machine.get(start, fields.origin));
        machine.set(spectator, fields.origin, origin);
        machine.set(spectator, fields.view_ofs, Vec3::Z * 22.0);
    }

    /// Takes a client out of the game. It keeps its slot.
    pub(crate) fn disconnect(&mut self, vm: &mut Vm, player: Entity) -> Result<()> {
        let farewell = match self.shared.clients.get(player) {
            Some(client) if !client.in_game() => return Ok(()),
            Some(client) if client.is_spectator => self.hooks.spectator_disconnect,
            Some(_) => vm.load(self.globals.client_disconnect),
            None => return Ok(()),
        };
        self.shared
            .clients
            .get_mut(player)
            .into_iter()
            .for_each(|c| c.presence = Presence::Connected);
        self.call_as(vm, player, farewell)?;
        self.set_prompt(player, None);
        if self.compat.clears_player_on_leaving {
            vm.clear_entity(player);
        }
        vm.set(player, self.fields.frags, 0.0);
        Ok(())
    }

    /// Asks for a client to be dropped, which happens once no QuakeC is running.
    pub(crate) fn drop_client(&mut self, entity: Entity) {
        if let Some(player) = self.player_id(entity) {
            self.outbox.drop_player(player);
        } else if let Some(bot) = self.shared.clients.get_mut(entity) {
            bot.is_dropped = true;
        }
    }
}
