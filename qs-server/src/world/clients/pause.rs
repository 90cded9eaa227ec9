//! The pause that a program or a player asks for.

use quakec_vm::{Entity, Result};

use crate::console::ENGINE;
use crate::world::{PrintLevel, Svc, Vm, World};

#[derive(Clone, Default)]
pub(crate) struct Pause {
    /// The seconds that it has lasted, while it does.
    lasted: Option<f64>,
    /// The seconds of all the level's pauses, which count for the console alone.
    total: f64,
    /// Whether it ends as a player comes back to a loaded game.
    is_waiting: bool,
}

impl Pause {
    pub(crate) fn total(&self) -> f64 {
        self.total
    }

    pub(crate) fn image(&self) -> Option<f64> {
        self.lasted
    }

    pub(crate) fn restore(lasted: Option<f64>) -> Self {
        Self { lasted, total: 0.0, is_waiting: false }
    }
}

impl World {
    pub(crate) fn is_paused(&self) -> bool {
        self.pause.lasted.is_some()
    }

    /// Pauses until a player comes, who would otherwise be attacked while it loads.
    pub(crate) fn wait_for_player(&mut self) {
        self.set_paused(true);
        self.pause.is_waiting = true;
    }

    pub(crate) fn stop_waiting(&mut self) {
        if std::mem::take(&mut self.pause.is_waiting) {
            self.set_paused(false);
        }
    }

    pub(crate) fn set_paused(&mut self, paused: bool) {
        if paused != self.is_paused() {
            self.pause.lasted = paused.then_some(0.0);
            self.tell_all(Svc::SetPause { paused });
        }
    }

    /// Takes the place of a physics frame. A pause ends when nobody is left to end it.
    pub(crate) fn run_paused(&mut self, vm: &mut Vm, length: f64) -> Result<()> {
        self.pause.total += length;
        let nobody_plays = self.shared.clients.iter().all(|(_, client)| client.is_spectator);
        if nobody_plays && self.toggle_pause(vm, Entity::WORLD)? {
            self.print_to_all(PrintLevel::HIGH, b"pause released due to empty server\n");
        }
        let Some(lasted) = &mut self.pause.lasted else { return Ok(()) };
        *lasted += length;
        match (*lasted as f32, self.hooks.paused_tic) {
            (_, hook) if hook.is_null() => Ok(()),
            (lasted, hook) => vm.call(self, hook, (lasted,)),
        }
    }

    /// A player's `pause`. Unless `pausable` says, it is allowed outside deathmatch.
    pub(crate) fn request_pause(&mut self, vm: &mut Vm, player: Entity) -> Result<()> {
        let Some(client) = self.shared.clients.get(player) else { return Ok(()) };
        let (name, is_spectator) = (client.name.clone(), client.is_spectator);
        let allowed = match self.var(ENGINE.pausable) {
            unset if unset.text().is_empty() => !self.var(ENGINE.deathmatch).is_on(),
            pausable => pausable.is_on(),
        };
        if !allowed {
            self.print_to(player, PrintLevel::HIGH, b"Can't pause. Not allowed\n");
        } else if is_spectator {
            self.print_to(player, PrintLevel::HIGH, b"Spectators may not pause the game\n");
        } else if self.toggle_pause(vm, player)? {
            let deed = if self.is_paused() { " paused the game\n" } else { " unpaused the game\n" };
            self.print_to_all(PrintLevel::HIGH, &[&name[..], deed.as_bytes()].concat());
        }
        Ok(())
    }

    /// Gives whether `SV_ShouldPause` agreed.
    fn toggle_pause(&mut self, vm: &mut Vm, asker: Entity) -> Result<bool> {
        let (wanted, hook) = (!self.is_paused(), self.hooks.should_pause);
        if !hook.is_null() {
            vm.store(self.globals.this, asker);
            vm.call(self, hook, (f32::from(wanted),))?;
            if quakec_vm::to_int(vm.returned()) == 0 {
                return Ok(false);
            }
        }
        self.set_paused(wanted);
        Ok(true)
    }
}
