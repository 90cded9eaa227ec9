//! Takes up what a program has written to its clients' fields.

use quakec_vm::{Entity, Machine, Result, to_int};

use crate::console::ENGINE;
use crate::world::{Svc, Vm, World, slot_of};

impl World {
    /// Ends a frame: removes dropped bots, and passes on new names, colours and scores.
    pub(crate) fn update_clients(&mut self, vm: &mut Vm) -> Result<()> {
        for player in self.shared.clients.slots() {
            match self.shared.clients.get(player) {
                Some(client) if client.is_dropped => {
                    self.disconnect(vm, player)?;
                    self.vacate(player);
                }
                Some(client) if client.in_game() => self.update_client(vm, player)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn update_client(&mut self, machine: &mut Machine, player: Entity) -> Result<()> {
        self.read_limits(machine, player);
        let Some(client) = self.shared.clients.get_mut(player) else { return Ok(()) };
        if self.compat.mirrors_client_fields && !client.is_bot {
            let (mut ping, mut loss) = (client.ping.as_millis() as f32, f32::from(client.loss));
            if self.compat.darkplaces_clients {
                // A game may take 0 to mean that no move has come yet.
                (ping, loss) = ((client.moves.lag * 1000.0).max(ping).max(1.0), loss / 100.0);
            }
            let fields = &self.fields;
            // Each move goes in two packets.
            let lost_moves =
                (fields.ping_movementloss.filter(|_| self.compat.darkplaces_clients), loss * loss);
            for (field, value) in [(fields.ping, ping), (fields.ping_packetloss, loss), lost_moves]
            {
                field.into_iter().for_each(|field| machine.set(player, field, value));
            }
        }
        let name = machine.text(machine.get(player, self.fields.netname));
        let colours = machine.get(player, self.fields.clientcolors);
        let frags = to_int(machine.get(player, self.fields.frags));
        let new_name = (name != client.name).then(|| name.to_owned());
        let has_new_colours = colours != f32::from(client.colours);
        let has_new_frags = std::mem::replace(&mut client.frags, frags) != frags;
        if has_new_colours {
            self.set_colours(machine, player, to_int(colours))?;
        }
        if let Some(name) = new_name {
            self.rename(machine, player, &name)?;
        }
        if has_new_frags {
            self.tell_all(Svc::UpdateFrags { slot: slot_of(player), frags: frags as i16 });
        }
        Ok(())
    }

    /// Fixes the gravity and top speed that move a player until the next frame ends, so that they
    /// are those that its client predicts with.
    pub(super) fn read_limits(&mut self, machine: &Machine, player: Entity) {
        let [usual_gravity, usual_speed] =
            [ENGINE.sv_gravity, ENGINE.sv_maxspeed].map(|id| self.var(id).value());
        let or_usual = |value: f32, usual| {
            if value == 0.0 && self.compat.zero_movevar_is_usual { usual } else { value }
        };
        let gravity =
            or_usual(machine.get(player, self.fields.gravity) * usual_gravity, usual_gravity);
        let max_speed = or_usual(machine.get(player, self.fields.maxspeed), usual_speed);
        if let Some(client) = self.shared.clients.get_mut(player) {
            (client.gravity, client.max_speed) = (gravity, max_speed);
        }
    }

    /// Tells a newcomer the scores that are not 0.
    pub(super) fn tell_scores(&mut self, newcomer: Entity) {
        for player in self.shared.clients.slots() {
            let scorer = self.shared.clients.get(player).filter(|c| c.in_game() && c.frags != 0);
            if let Some(frags) = scorer.map(|client| client.frags as i16) {
                self.tell(newcomer, Svc::UpdateFrags { slot: slot_of(player), frags });
            }
        }
    }
}
