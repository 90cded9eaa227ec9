//! A machine's hooks: setting them, and lending each the machine.

mod events;
mod hook;
mod watchpoints;

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::Machine;
use crate::{Function, Watch};
pub use hook::{Change, Hook, Trace, Watchpoint};
use watchpoints::Watchpoints;

#[derive(Default)]
pub(crate) struct Hooks {
    /// One for each type that has been set. None is ever taken out, so a hook can set and remove
    /// others while the machine goes through them.
    slots: Vec<Slot>,
    /// The watch that all watchpoints on fields share, once there has been one.
    pub watch: Option<Watch>,
}

struct Slot {
    kind: TypeId,
    is_set: bool,
    /// `None` also while it is being told something.
    hook: Option<Box<dyn Hook>>,
    trace: Trace,
    watchpoints: Watchpoints,
}

impl Slot {
    fn vacant(kind: TypeId) -> Self {
        let watchpoints = Watchpoints::default();
        Self { kind, is_set: false, hook: None, trace: Trace::Off, watchpoints }
    }
}

impl Hooks {
    fn find<T: Hook>(&self) -> Option<usize> {
        self.slots.iter().position(|slot| slot.kind == TypeId::of::<T>() && slot.is_set)
    }
}

/// Hooks. A machine has at most one of each type, and tells them in the order in which their types
/// were first set. They cost nothing while there is none, and a snapshot leaves them out.
impl Machine {
    /// Sets a hook, in place of any of its type and of that one's watchpoints. One that is set within
    /// a call hears functions leave that it did not hear enter.
    pub fn set_hook<T: Hook>(&mut self, hook: T) {
        let (kind, trace) = (TypeId::of::<T>(), hook.trace());
        let slot = Slot { is_set: true, hook: Some(Box::new(hook)), trace, ..Slot::vacant(kind) };
        match self.hooks.slots.iter_mut().find(|old| old.kind == kind) {
            Some(old) => *old = slot,
            None => self.hooks.slots.push(slot),
        }
        self.update_tracing();
    }

    /// The hook of this type. `None` if there is none, or if it is the one that asks.
    pub fn hook<T: Hook>(&self) -> Option<&T> {
        let hook: &dyn Any = self.hooks.slots[self.hooks.find::<T>()?].hook.as_deref()?;
        hook.downcast_ref()
    }

    /// Changes the hook of this type. `None` if there is none, or if it is the one that asks.
    pub fn with_hook<T: Hook, R>(&mut self, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        let index = self.hooks.find::<T>()?;
        self.tell(index, |hook, _| (hook as &mut dyn Any).downcast_mut().map(change))?
    }

    /// Removes the hook of this type with its watchpoints, and gives it back. A hook that removes
    /// itself gets `None`, and is dropped when it returns.
    pub fn remove_hook<T: Hook>(&mut self) -> Option<T> {
        let index = self.hooks.find::<T>()?;
        let slot = std::mem::replace(&mut self.hooks.slots[index], Slot::vacant(TypeId::of::<T>()));
        self.update_tracing();
        let hook: Box<dyn Any> = slot.hook?;
        hook.downcast().ok().map(|hook| *hook)
    }

    /// Starts counting calls, and giving each hook a [`sample`](Hook::sample) when `clock` has moved.
    ///
    /// The host advances the clock, in any unit, usually from a thread that wakes each millisecond.
    /// The machine looks at it around builtins and calls from the host, and now and then between.
    #[doc(alias = "PR_Profile_f")]
    pub fn start_sampling(&mut self, clock: Arc<AtomicU64>) {
        self.core.start_sampling(clock);
        self.update_tracing();
    }

    /// Stops sampling. Gives each function or builtin that was called meanwhile, and how often.
    pub fn stop_sampling(&mut self) -> Vec<(Function, u64)> {
        let calls = self.core.stop_sampling();
        self.update_tracing();
        calls
    }

    fn update_tracing(&mut self) {
        let slots = || self.hooks.slots.iter();
        let steps = slots().any(|it| it.trace > Trace::Off || it.watchpoints.has_globals());
        let watch = self.hooks.watch.filter(|_| slots().any(|it| it.watchpoints.has_fields()));
        self.core.set_tracing(slots().any(|it| it.is_set), steps, watch);
    }

    /// Lends the machine to one hook, unless that one has it already.
    fn tell<R>(
        &mut self,
        index: usize,
        event: impl FnOnce(&mut dyn Hook, &mut Self) -> R,
    ) -> Option<R> {
        let slot = self.hooks.slots.get_mut(index)?;
        let (kind, mut hook) = (slot.kind, slot.hook.take()?);
        // Even reading a string spends the budget, and a bad one is a warning.
        let (left, deferred) =
            (self.core.memory.budget.remaining(), self.core.memory.deferred.get());
        let result = event(&mut *hook, self);
        self.core.restore_budget(left);
        self.core.memory.deferred.set(deferred);

        // Meanwhile it may have been removed or replaced.
        if let Some(slot) = self.hooks.slots.get_mut(index)
            && slot.kind == kind
            && slot.is_set
            && slot.hook.is_none()
        {
            let trace = hook.trace();
            slot.hook = Some(hook);
            if std::mem::replace(&mut slot.trace, trace) != trace {
                self.update_tracing();
            }
        }
        Some(result)
    }

    /// Whether a slot has a hook that follows the program at least this closely.
    fn follows(&self, index: usize, least: Trace) -> bool {
        self.hooks.slots.get(index).is_some_and(|slot| slot.trace >= least)
    }

    fn tell_all(&mut self, least: Trace, mut event: impl FnMut(&mut dyn Hook, &mut Self)) {
        for index in 0..self.hooks.slots.len() {
            if self.follows(index, least) {
                self.tell(index, &mut event);
            }
        }
    }
}
