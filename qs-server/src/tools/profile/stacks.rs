//! Gathers the profiles of a game's levels, by the names of their functions.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use indexmap::IndexMap;
use quakec_vm::Function;

use super::samples::Samples;
use crate::Level;
use crate::level::{Moment, Probe};
use crate::tools::text::decode;
use crate::world::Vm;

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub function: String,
    pub file: String,
    pub is_builtin: bool,
}

/// Times are in microseconds.
pub(super) struct Stacks {
    clock: Arc<AtomicU64>,
    /// The clock as the last level was entered or left.
    changed_at: u64,
    pub calls: IndexMap<Name, u64>,
    /// Each stack as places in `calls`, outermost first.
    pub times: BTreeMap<Vec<usize>, u64>,
    /// The time in levels, QuakeC included, and the time between them.
    pub playing: u64,
    pub loading: u64,
}

impl Stacks {
    pub(crate) fn new(clock: Arc<AtomicU64>) -> Self {
        let (changed_at, (calls, times)) = (clock.load(Ordering::Relaxed), Default::default());
        Self { clock, changed_at, calls, times, playing: 0, loading: 0 }
    }

    fn lap(&mut self) -> u64 {
        let now = self.clock.load(Ordering::Relaxed);
        now.saturating_sub(std::mem::replace(&mut self.changed_at, now))
    }

    fn place(&mut self, vm: &Vm, function: Function) -> usize {
        let info = vm.function_info(function);
        let is_builtin = info.is_some_and(|info| info.builtin().is_some());
        // An optimising compiler may leave a name out.
        let function = match info.map(|info| (&info.name, vm.builtins().bound_to(info))) {
            Some((name, _)) if !name.is_empty() => decode(name),
            Some((_, Some(builtin))) => builtin.name().into(),
            _ => format!("@{}", function.index()),
        };
        let file = info.map(|info| decode(&info.file)).unwrap_or_default();
        let entry = self.calls.entry(Name { function, file, is_builtin });
        let place = entry.index();
        entry.or_default();
        place
    }
}

impl Probe for Stacks {
    fn note(&mut self, level: &mut Level, moment: Moment) {
        match moment {
            Moment::Entered => {
                self.loading += self.lap();
                level.vm.set_hook(Samples::default());
                level.vm.start_sampling(Arc::clone(&self.clock));
            }
            Moment::Leaving => {
                let calls = level.vm.stop_sampling();
                let samples = level.vm.remove_hook::<Samples>().unwrap_or_default();
                self.playing += self.lap();
                for (function, calls) in calls {
                    let place = self.place(&level.vm, function);
                    self.calls[place] += calls;
                }
                for (stack, time) in samples.into_sorted() {
                    let stack = stack.into_iter().map(|it| self.place(&level.vm, it)).collect();
                    *self.times.entry(stack).or_default() += time;
                }
            }
            _ => {}
        }
    }

    fn follows_packets(&self) -> bool {
        false
    }
}
