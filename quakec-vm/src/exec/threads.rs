//! Captures the calls in progress, and resumes them later.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::locals::Waiting;
use super::{Core, Instr, MAX_DEPTH, slow};
use crate::{Cause, Error, Result};

const MAX_THREADS: usize = 1 << 14;

/// Calls that were captured. See [`Machine::capture`](crate::Machine::capture).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread(u64);

impl Thread {
    /// The thread that [`to_bits`](Self::to_bits) gave this number.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// A number that names the thread in its machine, and in one restored from that.
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

#[derive(Default)]
pub(super) struct Threads {
    pub captured: FxHashMap<Thread, Captured>,
    pub made: u64,
}

pub(super) struct Captured {
    /// Outermost first.
    pub calls: Vec<Call>,
    /// Each call's locals and then its `PUSH` memory. They lie in the heap, so the collector sees
    /// their strings.
    pub words: Range<u32>,
}

pub(super) struct Call {
    pub routine: u32,
    /// The instruction that made the next call.
    pub at: *const Instr,
    /// Its words on the stack: as many as it has locals, and what it has pushed.
    pub words: u32,
}

impl Core {
    /// Captures the calls made since the innermost one from the host.
    pub(crate) fn capture(&mut self) -> Result<Thread> {
        if self.threads.captured.len() >= MAX_THREADS {
            return Err(Error::limit("sleeping threads", MAX_THREADS));
        }
        let base = self.suspended.last().map_or(self.depth, |outer| outer.depth);
        let bottom = self.frames[base..self.depth].first().map_or(self.stack_top, |it| it.stack);
        let words = self.memory.reserve((self.stack_top - bottom) / 4)?;
        let pushed = self.memory.pushed(bottom) / 4;
        self.memory.copy_words(pushed..pushed + words.len() as u32, words.start);

        let waiting = self.gather(self.depth - base);
        self.wind(&waiting);
        let tops = waiting.iter().skip(1).map(|call| call.frame.stack).chain([self.stack_top]);
        let mut calls = Vec::new();
        for (Waiting { frame, at, locals }, top) in waiting.iter().zip(tops) {
            let copy = words.start + (frame.stack - bottom) / 4;
            (copy..).zip(locals).for_each(|(word, &bits)| self.memory.set(word, bits));
            calls.push(Call { routine: frame.routine, at: *at, words: (top - frame.stack) / 4 });
        }

        self.threads.made += 1;
        let thread = Thread(self.threads.made);
        self.threads.captured.insert(thread, Captured { calls, words });
        Ok(thread)
    }

    pub(crate) fn discard(&mut self, thread: Thread) {
        if let Some(captured) = self.threads.captured.remove(&thread) {
            self.memory.release(captured.words);
        }
    }

    /// Makes a thread's calls again, within a call from the host that was just opened.
    /// [`resume`](Self::resume) then goes on with the innermost.
    pub(crate) fn revive(&mut self, thread: Thread) -> Result<()> {
        let captured = self.threads.captured.remove(&thread);
        let captured = captured.ok_or_else(|| Error::refused("the thread has already ended"))?;
        let outcome = self.push_calls(&captured);
        self.memory.release(captured.words);
        outcome
    }

    fn push_calls(&mut self, captured: &Captured) -> Result<()> {
        if self.depth + captured.calls.len() > MAX_DEPTH {
            return Err(Cause::TooDeep(MAX_DEPTH).into());
        }
        if captured.words.len() as u32 > (self.memory.stack.end - self.stack_top) / 4 {
            return Err(slow::stack_full());
        }
        let mut copy = captured.words.start;
        for &Call { routine: index, at, words } in &captured.calls {
            let (locals, stack) = (self.routines[index as usize].locals, self.stack_top);
            let pushed = self.memory.pushed(stack) / 4 + locals.words;
            self.memory.copy_words(copy + locals.words..copy + words, pushed);
            // Every local is about to be overwritten, even those that the routine itself never sets.
            self.routines[index as usize].next_saved = locals;
            self.push_frame(index);
            (self.site.at, self.stack_top) = (at, stack + words * 4);
            for (from, to) in (copy..).zip(locals.range()) {
                let word: u32 = self.memory.get(from);
                if word != self.memory.get(to) {
                    self.memory.set_global(to, word);
                }
            }
            self.memory.budget.sweep(words as usize * 4);
            copy += words;
        }
        Ok(())
    }
}
