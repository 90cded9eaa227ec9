//! The interpreter's state in a snapshot. Restoring checks all that its invariants rest on.

use std::sync::Arc;

use rand_pcg::Pcg32;

use super::threads::{Call, Captured};
use super::{Core, Placement, Thread};
use crate::image::{damaged, ensure, v1};
use crate::progs::{PADDING, Progs};
use crate::{Function, Program, Result};

impl Core {
    pub(crate) fn image(&self) -> v1::Core {
        let added = self.added.iter().map(|loaded| {
            let Placement { globals, links } = &loaded.placement;
            let mut links: Vec<_> = links.iter().map(|(&global, &word)| (global, word)).collect();
            links.sort_unstable();
            v1::Program { words: globals.start..globals.end + PADDING, links }
        });
        let threads = self.threads.captured.iter().map(|(thread, captured)| v1::Thread {
            number: thread.to_bits(),
            words: captured.words.clone(),
            calls: captured.calls.iter().map(|call| self.call_image(call)).collect(),
        });
        let mut threads: Vec<_> = threads.collect();
        threads.sort_unstable_by_key(|thread| thread.number);
        v1::Core {
            memory: self.memory.image(),
            added: added.collect(),
            threads,
            threads_made: self.threads.made,
            random: [self.random.state(), self.random.stream()],
        }
    }

    fn call_image(&self, &Call { routine, at, words }: &Call) -> v1::Call {
        let at = (self.programs())
            .find_map(|(program, loaded)| Some((program.0, loaded.code.statement(at)? as u32)));
        v1::Call { function: self.owner(routine).0.0, at, words }
    }

    /// Fills a new core that has the image's layout.
    pub(crate) fn restore(&mut self, image: v1::Core, programs: &[Arc<Progs>]) -> Result<()> {
        let v1::Core { memory, added, threads, threads_made, random: [state, stream] } = image;
        let reserved: Vec<_> = threads.iter().map(|thread| thread.words.clone()).collect();
        self.memory.restore(memory, &reserved)?;
        let top = self.memory.top() / 4;
        ensure(added.len() == programs.len(), "programs")?;
        for (v1::Program { words, links }, progs) in added.into_iter().zip(programs) {
            let fits = words.end <= top && progs.globals.len() + PADDING as usize <= words.len();
            ensure(
                fits && links.iter().all(|(_, word)| word.saturating_add(3) <= top),
                "programs",
            )?;
            let globals = words.start..words.start + progs.globals.len() as u32;
            let placement = Placement { globals, links: links.into_iter().collect() };
            self.add_program(Arc::clone(progs), placement);
        }
        for v1::Thread { number, words, calls } in threads {
            let calls: Option<Vec<_>> = calls.iter().map(|call| self.restored_call(call)).collect();
            let calls = calls.ok_or_else(|| damaged("threads"))?;
            let used: usize = calls.iter().map(|call| call.words as usize).sum();
            ensure(used == words.len() && number <= threads_made, "threads")?;
            self.threads.captured.insert(Thread::from_bits(number), Captured { calls, words });
        }
        ensure(threads_made < u64::MAX / 2, "threads")?;
        self.threads.made = threads_made;
        self.random = Pcg32::from_state(state, stream);
        Ok(())
    }

    fn restored_call(&self, &v1::Call { function, at, words }: &v1::Call) -> Option<Call> {
        let function = Function(function);
        let loaded = self.program(function.program())?;
        if loaded.entry(function.index()).is_null() {
            return None;
        }
        let routine = loaded.first_routine + function.index() as u32;
        let at = match at {
            None => self.main.code.host(),
            Some((program, statement)) => {
                let (loaded, statement) = (self.program(Program(program))?, statement as usize);
                loaded.progs.statements.get(statement)?;
                // A call falls through, so an instruction follows it.
                loaded.progs.verified(statement)?.arguments()?;
                loaded.code.at(statement)
            }
        };
        (words >= self.routines[routine as usize].locals.words).then_some(Call {
            routine,
            at,
            words,
        })
    }
}
