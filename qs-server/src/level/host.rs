//! What an embedder does to a level between its frames, and in a builtin of its own.

use quakec_vm::{Arguments, Entity, Function, Machine};

use super::Level;
use crate::Result;
use crate::console::Console;
use crate::world::World;

impl Level {
    /// The program's globals and entities, to change between frames. Physics and delivery notice
    /// what is written, but an entity that is moved or resized must be [linked](Self::link).
    pub fn machine_mut(&mut self) -> &mut Machine {
        &mut self.vm
    }

    /// Calls a QuakeC function, with `this` as `self` and the level's time as `time`.
    /// [`Machine::returned`] then gives its result.
    ///
    /// # Errors
    /// Whatever stopped the function, with its stack. The level goes on.
    pub fn call(
        &mut self,
        this: Entity,
        function: Function,
        arguments: impl Arguments,
    ) -> Result<()> {
        let Self { vm, world, .. } = self;
        world.steps.reset();
        world.set_time(vm, world.clock.time);
        vm.store(world.globals.this, this);
        Ok(vm.call(world, function, arguments)?)
    }

    /// Does for an entity whose place or size has changed what `setorigin` does. It touches no trigger.
    #[doc(alias = "SV_LinkEdict")]
    pub fn link(&mut self, entity: Entity) {
        self.world.link(&mut self.vm, entity);
    }
}

impl World {
    /// The variables and info keys.
    pub fn console(&self) -> &Console {
        &self.shared.console
    }

    /// Shows console text, as the builtin `print` does.
    pub fn print(&mut self, text: impl AsRef<[u8]>) {
        self.shared.log.print(text);
    }
}
