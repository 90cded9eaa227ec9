//! The moments of a call at which the hooks are told something. None is reached without a hook or a
//! clock.

use super::Trace;
use crate::exec::{Arrival, Event, Step};
use crate::{Error, Function, Machine, Result};

impl Machine {
    #[cold]
    pub(crate) fn before_call(&mut self) {
        self.core.poll_clock(self.is_running().then(|| self.core.callee()));
        self.tell_news();
    }

    /// A thread's calls have been made again.
    #[cold]
    pub(crate) fn after_revival(&mut self) {
        for function in Vec::from_iter(self.core.open_functions()) {
            self.tell_entered(function);
        }
    }

    /// `called` is the function that the host called, if it did not resume a thread.
    #[cold]
    pub(crate) fn after_call(&mut self, called: Option<Function>, error: Option<&Error>) {
        self.core.poll_clock(called.filter(|_| error.is_none()));
        self.tell_news();
        if let Some(error) = error {
            self.tell_all(Trace::Off, |hook, machine| hook.error(machine, error));
        }
        while let Some(function) = self.core.unwind_one() {
            self.tell_left(function);
        }
    }

    #[inline(always)]
    pub(crate) fn before_builtin(&mut self, builtin: Function) {
        self.core.count_call(builtin);
        self.core.poll_clock(None);
        if self.core.has_news() {
            self.tell_of_builtin(Self::tell_entered, builtin);
        }
    }

    #[inline(always)]
    pub(crate) fn after_builtin(&mut self, builtin: Function) {
        self.core.poll_clock(Some(builtin));
        if self.core.has_news() {
            self.tell_of_builtin(Self::tell_left, builtin);
        }
    }

    /// Out of line, because a profile seldom has news and pays for the rest at every builtin.
    #[cold]
    #[inline(never)]
    fn tell_of_builtin(&mut self, tell: fn(&mut Self, Function), builtin: Function) {
        self.tell_news();
        tell(self, builtin);
    }

    /// Acts on [`Event::Hooks`], and runs the program up to its next event.
    #[cold]
    pub(crate) fn run_hooked(&mut self) -> Result<Event> {
        loop {
            self.tell_news();
            if !self.core.tracing.steps {
                return self.core.proceed();
            }
            match self.core.advance()? {
                Arrival::Entered(function) => self.tell_entered(function),
                Arrival::Statement(function, statement) => {
                    self.tell_statement(function, statement)?;
                    match self.core.step()? {
                        Step::WentOn => {}
                        Step::Left(function) => self.tell_left(function),
                        Step::Stopped(event) => return Ok(event),
                    }
                }
                Arrival::Returned => return Ok(Event::Returned),
            }
        }
    }

    fn tell_news(&mut self) {
        self.tell_changes();
        if !self.core.tracing.samples.is_empty() {
            for (stack, time) in std::mem::take(&mut self.core.tracing.samples) {
                self.tell_all(Trace::Off, |hook, machine| hook.sample(machine, &stack, time));
            }
        }
    }

    fn tell_statement(&mut self, function: Function, statement: u32) -> Result<()> {
        for index in 0..self.hooks.slots.len() {
            if self.follows(index, Trace::Statements) {
                self.tell(index, |hook, machine| hook.statement(machine, function, statement))
                    .transpose()?;
            }
        }
        Ok(())
    }

    fn tell_entered(&mut self, function: Function) {
        self.tell_all(Trace::Calls, |hook, machine| hook.enter(machine, function));
    }

    fn tell_left(&mut self, function: Function) {
        self.tell_all(Trace::Calls, |hook, machine| hook.leave(machine, function));
    }
}
