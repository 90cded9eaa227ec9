//! Copies of a whole game in memory, for a debugger to go back to.
//!
//! A linked program is large, so in a checkpoint each machine is packed. To *flip* is to copy: a running
//! game into a packed one, or a packed one into one that runs. Packed ones never leave their checkpoints.

use std::sync::Arc;

use parking_lot::Mutex;
use qs_runner::Runner;
use quakec_vm::{Checkpoint, Config, Jit, Progs};

use crate::world::{Vm, World};
use crate::{Builtins, Game, Level, Result};

/// Puts back what a game and its copies share.
pub(crate) type Undo = Box<dyn Fn() + Send>;

pub(crate) fn undo<T: Clone + Send + 'static>(shared: &Arc<Mutex<T>>) -> Undo {
    let (shared, before) = (Arc::clone(shared), shared.lock().clone());
    Box::new(move || shared.lock().clone_from(&before))
}

impl World {
    /// Copies a world and its machine.
    pub(crate) fn flip(&self, vm: &Vm) -> Result<(Vm, Self)> {
        let mut world = self.clone();
        let Some(packed) = world.packed.take() else {
            world.packed = Some(Arc::new(vm.checkpoint()?));
            return Ok((stand_in()?, world));
        };
        let mut vm = Checkpoint::restore(&packed)?;
        world.shared.get().into_iter().for_each(|shared| shared.prepare(&mut vm));
        Ok((vm, world))
    }
}

/// A machine whose program is only a header.
fn stand_in() -> quakec_vm::Result<Vm> {
    let header = [&6_u32.to_le_bytes()[..], &[0; 56]].concat();
    let progs = Progs::parse(&header).map_err(quakec_vm::Error::refused)?;
    let config = Config::default().max_entities(1).max_heap_bytes(0).jit(Jit::Off);
    Vm::new(progs, Builtins::new(), &config)
}

impl Level {
    fn flip(&self) -> Result<Self> {
        let Self { vm, world, sources, filming, title, probes, failure } = self;
        let (vm, world) = world.flip(vm)?;
        Ok(Self {
            vm,
            world,
            sources: sources.clone(),
            filming: filming.clone(),
            title: title.clone(),
            probes: probes.clone(),
            failure: failure.clone(),
        })
    }
}

pub(crate) fn flip(runner: &Runner<Game>) -> Result<Runner<Game>> {
    runner.copy(runner.levels().copy(), Level::flip)
}
