//! The calls that `fork` and `sleep` have put off.

use quakec_vm::{Entity, Result, Thread};

use crate::saved_form::{self as format, Damaged};
use crate::world::{Entities, Vm, World};

#[derive(Clone)]
struct Sleeper {
    thread: Thread,
    wakes_at: f32,
    /// `self` and `other`, each with its `uniquespawnid` unless it was free.
    entities: [(Entity, Option<f32>); 2],
}

#[derive(Clone, Default)]
pub(crate) struct Threads {
    /// The last is looked at first.
    waiting: Vec<Sleeper>,
    /// Empty between frames, and kept for its room.
    spare: Vec<Sleeper>,
}

impl Threads {
    pub(crate) fn image(&self) -> Vec<format::Sleeper> {
        let Self { waiting, spare: _ } = self;
        let image = |&Sleeper { thread, wakes_at, entities }| format::Sleeper {
            thread: thread.to_bits(),
            wakes_at,
            entities: entities.map(|(entity, id)| (entity.number(), id)),
        };
        waiting.iter().map(image).collect()
    }

    pub(crate) fn restore(images: Vec<format::Sleeper>, all: &Entities) -> Result<Self, Damaged> {
        let sleeper = |format::Sleeper { thread, wakes_at, entities: [this, other] }| {
            let entities = [(all.saved(this.0)?, this.1), (all.saved(other.0)?, other.1)];
            Ok(Sleeper { thread: Thread::from_bits(thread), wakes_at, entities })
        };
        let waiting = images.into_iter().map(sleeper).collect::<Result<_, _>>()?;
        Ok(Self { waiting, spare: Vec::new() })
    }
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
            self.steps.add_call(vm);
            self.steps.check()?;
        }
        self.threads.spare = sleepers;
        Ok(())
    }
}
