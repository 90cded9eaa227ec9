//! Tells the host where the program is: in stack traces and in warnings.

use super::{Core, Instr};
use crate::error::StackTrace;
use crate::memory::DeferredFault;
use crate::{Cause, Error, Location, Mistake, Result, Warning};

const MAX_QUEUED_WARNINGS: usize = 64;
/// What a warning takes of the budget. The host will format it, and look it up or show it.
const WARNING_COUNTS: usize = 128;

impl Core {
    /// The calls in progress, innermost first.
    pub(crate) fn locations(&self) -> impl Iterator<Item = Location> {
        self.calls().map(|(frame, at)| {
            let (_, program, function) = self.owner(frame.routine);
            let statement = program.code.statement(at);
            program.progs.location(function, statement.unwrap_or(function.first_statement as usize))
        })
    }

    pub(crate) fn call_sites(&self) -> impl Iterator<Item = (crate::Program, u32)> {
        self.calls().map(|(frame, at)| {
            let (number, program, function) = self.owner(frame.routine);
            let statement = program.code.statement(at).map(|it| it as u32);
            (number.program(), statement.unwrap_or(function.first_statement as u32))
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
        let first =
            self.warned.len() <= MAX_QUEUED_WARNINGS && !self.warned.contains(&self.site.at);
        if first {
            self.warned.push(self.site.at);
        }
        first
    }

    /// Queues a warning for the host. A loop that makes the same mistake queues it once.
    #[cold]
    pub(crate) fn warn(&mut self, mistake: Mistake) {
        self.memory.budget.spend(WARNING_COUNTS);
        if self.warnings.len() <= MAX_QUEUED_WARNINGS {
            let mut warning = Warning { mistake, location: self.locations().next() };
            if !self.warnings.contains(&warning) {
                if self.warnings.len() == MAX_QUEUED_WARNINGS {
                    warning.mistake = Mistake::TooMany(MAX_QUEUED_WARNINGS);
                }
                self.warnings.push(warning);
            }
        }
    }

    /// Reports any deferred fault of the host or of the builtin at `site`, before going on.
    #[inline(always)]
    pub(crate) fn report_deferred(&mut self) -> Result<()> {
        let Some(deferred) = self.memory.deferred.get() else { return Ok(()) };
        std::hint::cold_path();
        self.memory.deferred.set(None);
        deferred.mistake().map(|mistake| self.warn(mistake))
    }

    /// Reports any deferred fault of a statement.
    #[inline(always)]
    pub(super) fn report_deferred_at(&mut self, ip: *const Instr) {
        if self.memory.deferred.get().is_some() {
            self.warn_at(ip);
        }
    }

    #[cold]
    #[inline(never)]
    fn warn_at(&mut self, ip: *const Instr) {
        self.site.at = ip;
        if let Some(Ok(mistake)) = self.memory.deferred.take().map(DeferredFault::mistake)
            && self.is_first_mistake_here()
        {
            self.warn(mistake);
        }
    }
}

impl DeferredFault {
    /// A program survives its own. The host's is an error.
    fn mistake(self) -> Result<Mistake> {
        match self {
            Self::NoString(string) => Ok(Mistake::NoString(string)),
            Self::Hidden(address) => Ok(Mistake::StrayPointer(address)),
            Self::Collected => Err(Cause::CollectedString.into()),
            Self::Overwritten => {
                Err(Error::refused("a builtin read its arguments after calling back"))
            }
        }
    }
}
