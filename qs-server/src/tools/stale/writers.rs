//! The hook that notes which statement last changed each word that was sent.

use quakec_vm::{Change, Entity, Field, Hook, Location, Machine, Trace, Watchpoint};
use rustc_hash::FxHashMap;

/// `None` stands for the server, between calls. All the finders of one game share it.
#[derive(Default)]
pub(super) struct Writers(FxHashMap<Watchpoint, Option<Location>>);

impl Writers {
    /// Starts to note who changes a word, and gives whether the machine had room for that.
    pub(super) fn watch(machine: &mut Machine, entity: Entity, word: Field<u32>) -> bool {
        if machine.hook::<Self>().is_none() {
            machine.set_hook(Self::default());
        }
        machine.add_watchpoint::<Self>(Watchpoint::field(entity, word)).is_ok()
    }

    /// The statement that last changed a word, or called the builtin that did.
    pub(super) fn last(machine: &Machine, entity: Entity, word: Field<u32>) -> Option<&Location> {
        machine.hook::<Self>()?.0.get(&Watchpoint::field(entity, word))?.as_ref()
    }
}

impl Hook for Writers {
    fn trace(&self) -> Trace {
        Trace::Off
    }

    fn change(&mut self, machine: &mut Machine, change: &Change) {
        self.0.insert(change.watchpoint, machine.stack().next());
    }
}
