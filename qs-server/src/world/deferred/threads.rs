//! The calls that `fork` and `sleep` have put off.

use quakec_vm::{Entity, Result, Thread};

use crate::world::{Vm, World};

pub(crate) struct Sleeper {
    pub thread: Thread,
    pub wakes_at: f32,
    /// `self` and `other`, each with its `uniquespawnid` unless it was free.
    pub entities: [(Entity, Option<f32>); 2],
}

#[derive(Default)]
pub(crate) struct Threads {
    /// The last is looked at first.
    pub waiting: Vec<Sleeper>,
    /// Empty between frames, and kept for its room.
    pub spare: Vec<Sleeper>,
}

impl World {
    /// Copies the running calls, to go on in the first frame after `seconds`.
    pub(crate) fn start_thread(&mut self, vm: &mut Vm, seconds: f32) -> Result<()> {
        let entities = [self.globals.this, self.globals.other].map(|global| {
            let entity = vm.load(global);
            (
                entity,
                self.entities.is_live(entity).then(|| vm.get(entity, self.fields.uniquespawnid)),
            )
        });
        let wakes_at = vm.load(self.globals.time) + seconds;
        self.threads.waiting.push(Sleeper { thread: vm.capture()?, wakes_at, entities });
        Ok(())
    }

    /// Runs the threads that are due. As in FTE, each frame reverses the order of those that wait.
    #[inline]
    pub(crate) fn run_threads(&mut self, vm: &mut Vm) -> Result<()> {
        let spare = std::mem::take(&mut self.threads.spare);
        let mut sleepers = std::mem::replace(&mut self.threads.waiting, spare);
        while let Some(sleeper) = sleepers.pop() {
            if sleeper.wakes_at > vm.load(self.globals.time) {
                self.threads.waiting.push(sleeper);
                continue;
            }
            let globals = [self.globals.this, self.globals.other];
            for (global, (entity, id)) in globals.into_iter().zip(sleeper.entities) {
                let is_same = id == Some(vm.get(entity, self.fields.uniquespawnid));
                vm.store(global, if is_same { entity } else { Entity::WORLD });
            }
            vm.resume(self, sleeper.thread, 1f32)?;
            self.space.steps.add_call(vm);
            self.space.steps.check()?;
        }
        self.threads.spare = sleepers;
        Ok(())
    }
}
