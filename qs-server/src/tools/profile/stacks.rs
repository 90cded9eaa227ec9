//! Gathers the profiles of a game's levels, by the names of their functions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use indexmap::IndexMap;
use parking_lot::Mutex;
use quakec_vm::Function;

use super::counter::Counter;
use super::samples::{Sampler, Samples};
use crate::Level;
use crate::level::{Moment, Probe};
use crate::tools::text::decode;
use crate::world::{Charges, Meter, Vm};

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub function: String,
    pub file: String,
    pub is_builtin: bool,
}

/// What a profile's clock counts.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    Microseconds,
    Statements,
}

pub(super) struct Stacks {
    unit: Unit,
    meter: Arc<Mutex<Meter>>,
    clock: Arc<AtomicU64>,
    /// The clock as the last level was entered or left.
    changed_at: u64,
    calls: IndexMap<Name, u64>,
    /// Each stack as places in `calls`, outermost first.
    times: BTreeMap<Vec<usize>, u64>,
    /// The time in levels, QuakeC included, and the time between them.
    pub playing: u64,
    pub loading: u64,
}

impl Stacks {
    pub(crate) fn new(clock: Arc<AtomicU64>, unit: Unit) -> Self {
        let meter = Arc::new(Mutex::new(Meter::new(Arc::clone(&clock))));
        let (changed_at, (calls, times)) = (clock.load(Ordering::Relaxed), Default::default());
        Self { unit, meter, clock, changed_at, calls, times, playing: 0, loading: 0 }
    }

    /// Each function and builtin with its calls, its own time and its total time.
    pub(super) fn functions(&self) -> impl Iterator<Item = (&Name, [u64; 3])> {
        let mut figures = Vec::from_iter(self.calls.values().map(|&calls| [calls, 0, 0]));
        for (stack, &time) in &self.times {
            stack.last().into_iter().for_each(|&at| figures[at][1] += time);
            // A recursion counts once.
            BTreeSet::from_iter(stack).into_iter().for_each(|&at| figures[at][2] += time);
        }
        self.calls.keys().zip(figures)
    }

    /// The time of each stack, as names with `;` between them.
    pub(super) fn folded(&self) -> BTreeMap<String, u64> {
        let is_separator = |it: char| it == ';' || it.is_whitespace() || it.is_control();
        let names =
            Vec::from_iter(self.calls.keys().map(|it| it.function.replace(is_separator, "_")));
        let mut folded = BTreeMap::new();
        for (stack, &time) in &self.times {
            let stack = Vec::from_iter(stack.iter().map(|&at| &*names[at]));
            *folded.entry(stack.join(";")).or_default() += time;
        }
        folded
    }

    pub(super) fn players(&self) -> BTreeMap<u32, Charges> {
        self.meter.lock().players.clone()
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
                let (clock, meter) = (Arc::clone(&self.clock), Arc::clone(&self.meter));
                level.world.meter = Some(Arc::clone(&meter));
                match self.unit {
                    Unit::Microseconds => {
                        level.vm.set_hook(Sampler { samples: Samples::default(), meter });
                        level.vm.start_sampling(clock);
                    }
                    Unit::Statements => {
                        level.vm.set_hook(Counter::new(clock));
                        // With a clock that stands still, this only counts calls.
                        level.vm.start_sampling(Arc::default());
                    }
                }
            }
            Moment::Leaving => {
                let calls = level.vm.stop_sampling();
                let samples = match self.unit {
                    Unit::Microseconds => level.vm.remove_hook::<Sampler>().map(|it| it.samples),
                    Unit::Statements => level.vm.remove_hook::<Counter>().map(|it| it.samples),
                };
                // An error may have cut a packet short.
                level.world.charge_to(None);
                level.world.meter = None;
                self.playing += self.lap();
                for (function, calls) in calls {
                    let place = self.place(&level.vm, function);
                    self.calls[place] += calls;
                }
                for (stack, time) in samples.unwrap_or_default().into_sorted() {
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
