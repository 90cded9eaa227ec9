//! Tells the host where the program is: in stack traces and in warnings.

use super::Core;
use crate::error::StackTrace;
use crate::{Cause, Error, Location, Mistake, Result, Warning};

const MAX_QUEUED_WARNINGS: usize = 64;
/// What a warning takes of the budget. The host will format it, and look it up or show it.
const WARNING_TURNS: usize = 128;

impl Core {
    /// The calls in progress, innermost first.
    pub(crate) fn locations(&self) -> impl Iterator<Item = Location> {
        let mut at = self.site.at;
        let mut interrupted = self.suspended.iter().rev().map(|(site, _)| site.at);
        self.frames[..self.depth].iter().rev().map(move |frame| {
            while at == self.main.code.host()
                && let Some(outer) = interrupted.next()
            {
                at = outer;
            }
            let (_, program, function) = self.owner(frame.routine);
            let statement = program.code.statement(std::mem::replace(&mut at, frame.caller));
            program.progs.location(function, statement.unwrap_or(function.first_statement as usize))
        })
    }

    /// Gives `error` the stack, unless an inner call already did. Abandoning is no error.
    #[cold]
    pub(crate) fn traced(&self, mut error: Error) -> Result<()> {
        if *error.cause() == Cause::Abandoned {
            return Ok(());
        }
        if error.stack().is_empty() {
            self.memory.budget.spend(self.depth);
            error.0.stack = StackTrace(self.locations().collect());
        }
        Err(error)
    }

    /// Keeps a loop of mistakes from paying for a warning each time round.
    pub(super) fn is_first_mistake_here(&mut self) -> bool {
        if self.warnings.is_empty() {
            self.warned.clear();
        }
        let first = self.warned.len() < MAX_QUEUED_WARNINGS && !self.warned.contains(&self.site.at);
        self.warned.extend(first.then_some(self.site.at));
        first
    }

    /// Queues a warning for the host. A loop that makes the same mistake queues it once.
    #[cold]
    pub(crate) fn warn(&mut self, mistake: Mistake) {
        self.memory.budget.spend(WARNING_TURNS);
        if self.warnings.len() < MAX_QUEUED_WARNINGS {
            let warning = Warning { mistake, location: self.locations().next() };
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}
