//! Runs one statement at a time, for hooks.
//!
//! No instruction is changed, so tracing starts and ends at once. Each statement is run by the
//! handler that would end a block with it, and the runaway budget is charged as the others would
//! have charged it.

use glam::Vec3;

use super::code::{Code, ends_block};
use super::cursor::last_handler;
use super::ops::EnterLarge;
use super::sampling::Sample;
use super::select::Choices;
use super::{Core, Event, Instr, Stop};
use crate::progs::Opcode;
use crate::{Cause, Function, Result, Watch};

/// What a machine's hooks need of its core.
pub(crate) struct Tracing {
    /// Whether there is a hook or a clock. While there is none, nothing else here is looked at.
    pub is_on: bool,
    /// Whether statements run one at a time.
    pub steps: bool,
    /// The watch of the fields that have watchpoints, while any has.
    pub watch: Option<Watch>,
    /// Whether either of those keeps compiled code from running.
    pub(super) interprets: bool,
    pub samples: Vec<Sample>,
    /// Where to go on after [`Event::Hooks`].
    pub(super) next: *const Instr,
}

impl Tracing {
    pub(super) fn new(next: *const Instr) -> Self {
        let samples = Vec::new();
        Self { is_on: false, steps: false, watch: None, interprets: false, samples, next }
    }
}

/// Where [`Core::advance`] has come to.
pub(crate) enum Arrival {
    Entered(Function),
    /// [`Core::step`] runs it.
    Statement(Function, u32),
    Returned,
}

/// What a statement has done.
pub(crate) enum Step {
    WentOn,
    Left(Function),
    Stopped(Event),
}

impl Core {
    pub(crate) fn set_tracing(&mut self, has_hooks: bool, steps: bool, watch: Option<Watch>) {
        match (std::mem::replace(&mut self.tracing.watch, watch), watch) {
            // The interpreter would go on stopping at each way into the code.
            (None, Some(_)) => self.discard_compiled(),
            (Some(old), None) => self.memory.entities.empty_watch(old),
            _ => {}
        }
        self.tracing.is_on = has_hooks || self.is_sampling();
        self.tracing.steps = steps;
        self.tracing.interprets = steps || watch.is_some();
    }

    /// Whether the hooks may have something to hear before the next statement.
    #[inline(always)]
    pub(crate) fn has_news(&self) -> bool {
        let Tracing { steps, watch, samples, .. } = &self.tracing;
        *steps
            || !samples.is_empty()
            || watch.is_some_and(|watch| !self.memory.entities.written(watch).is_empty())
    }

    /// Goes on at full speed after [`Event::Hooks`].
    pub(crate) fn proceed(&mut self) -> Result<Event> {
        // The next handler may expect the last statement's result in registers.
        let previous = self.statement(self.tracing.next.wrapping_sub(1));
        let result = previous.map(|(program, index)| program.code.operands(index)[2]);
        self.run_with(self.tracing.next, result.map_or(Vec3::ZERO, |word| self.memory.get(word)))
    }

    /// Goes on after [`Event::Hooks`] or a step, up to the next statement or into a function.
    pub(crate) fn advance(&mut self) -> Result<Arrival> {
        loop {
            let ip = self.tracing.next;
            if *self.memory.budget.left() <= self.pause_at {
                self.pause(ip)?;
            }
            *self.memory.budget.left() -= 1;
            let (_, program, index) = self.locate(ip).expect("by invariant 5");
            if program.code.entered(index).is_some() {
                return self.enter(ip);
            }
            match program.code.destination(ip) {
                Some(statement) if statement == ip => {
                    self.site.at = ip;
                    return Ok(Arrival::Statement(self.running(), index as u32));
                }
                Some(statement) => self.tracing.next = statement,
                None if ip == self.main.code.host().wrapping_add(1) => {
                    return Ok(Arrival::Returned);
                }
                None => {
                    self.site.at = ip;
                    return Err(Cause::PastTheEnd.into());
                }
            }
        }
    }

    fn enter(&mut self, entry: *const Instr) -> Result<Arrival> {
        let memory = self.memory.base();
        // SAFETY: this operation serves any entry, and `memory` is this core's.
        let first = unsafe { last_handler::<EnterLarge>(entry, memory, self, 0.0, 0.0, 0.0) };
        if first.is_null() {
            return Err(self.overflow());
        }
        self.refund();
        self.clear_private_locals();
        (self.site.at, self.tracing.next) = (first, first);
        Ok(Arrival::Entered(self.running()))
    }

    /// Runs the statement that [`advance`](Self::advance) has come to.
    pub(crate) fn step(&mut self) -> Result<Step> {
        let ip = self.tracing.next;
        // A hook may have put another machine in this one's place.
        let (program, index) = self.statement(ip).ok_or(Cause::PastTheEnd)?;
        let (choice, opcode) = (Code::single(&program.progs, index), program.progs.verified(index));
        let left = matches!(opcode, Some(Opcode::RETURN | Opcode::DONE)).then(|| self.running());
        let is_counted = ends_block(index)
            || left.is_some()
            || opcode.and_then(Opcode::arguments).is_some()
            || std::ptr::eq(choice, &Choices::get().far_jump);

        let memory = self.memory.base();
        // SAFETY: the handler is the one for this statement alone, and `memory` is this core's.
        let mut next = unsafe { (choice.ending_block)(ip, memory, self, 0.0, 0.0, 0.0) };
        if next.is_null() {
            match self.stop {
                Stop::Halt => return Ok(Step::Stopped(Event::Returned)),
                // Leaving it to its handler again would make two steps of it.
                Stop::Store { .. } => self.stop = Stop::Slow,
                _ => {}
            }
            next = self.recover()?;
            if next.is_null() {
                return Ok(Step::Stopped(Event::Builtin));
            }
        } else if !is_counted {
            self.refund();
        }
        self.tracing.next = next;
        let Some(function) = left else { return Ok(Step::WentOn) };
        self.site.at = next.wrapping_sub(1);
        Ok(Step::Left(function))
    }

    /// The functions in progress within the innermost call from the host, outermost first.
    pub(crate) fn open_functions(&self) -> impl DoubleEndedIterator<Item = Function> {
        let base = self.suspended.last().map_or(self.depth, |outer| outer.depth);
        self.frames[base..self.depth].iter().map(|frame| self.owner(frame.routine).0)
    }

    /// Gives up the innermost of those, which an error has cut short.
    pub(crate) fn unwind_one(&mut self) -> Option<Function> {
        let function = self.open_functions().next_back()?;
        self.site.at = self.frames[self.depth - 1].caller;
        self.unwind(self.depth - 1);
        Some(function)
    }
}
