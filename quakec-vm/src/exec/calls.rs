//! The values of the calls in progress, for an error or a debugger.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{Core, Loaded};
use crate::progs::{Opcode, Role};
use crate::{Function, FunctionInfo, Location};

/// In a longer function it takes too long to work out which locals have been set.
const MAX_SEARCHED: usize = 4096;
const MAX_LOCALS: u32 = 1024;

impl Core {
    /// The calls in progress, innermost first, each with the words of its locals. One is `None` if it may
    /// hold what an earlier call left, or if compiled code would not have kept it.
    pub(crate) fn calls_with_locals(
        &self,
    ) -> impl Iterator<Item = (Function, Location, Vec<Option<u32>>)> {
        // A caller's locals show only once its callee's are restored.
        let mut restored: FxHashMap<u32, u32> = FxHashMap::default();
        self.calls().zip(self.locations()).map(move |((frame, _), location)| {
            let (function, program, info) = self.owner(frame.routine);
            let (home, at) = (&program.homes[function.index()], location.statement as usize);
            let words = self.routines[frame.routine as usize].locals.range();
            let local = |(local, word): (usize, u32)| {
                let bits = restored.get(&word).copied().unwrap_or_else(|| self.memory.get(word));
                let own = info.locals.start + local as u32;
                let is_known = self.tracing.steps
                    || !home.private.contains(local)
                    || is_live(program, function, at, local)
                    || program.progs.is_named(own) && is_set(program, info, at, own);
                is_known.then_some(bits)
            };
            let locals = words.take(MAX_LOCALS as usize).enumerate().map(local).collect();
            let saved = frame.saved.range().zip(frame.stack / 4..);
            restored.extend(saved.map(|(word, kept)| (word, self.memory.get::<u32>(kept))));
            (function, location, locals)
        })
    }

    /// Has the function that was just entered show 0, and not leftovers, for the locals that it has
    /// yet to set.
    pub(super) fn clear_private_locals(&mut self) {
        let routine = self.frames[self.depth - 1].routine;
        let (function, program, info) = self.owner(routine);
        let (first, parameters) =
            (self.routines[routine as usize].locals.offset / 4, info.parameter_range().len());
        let private = program.homes[function.index()].private.ones();
        for local in Vec::from_iter(private.filter(|&local| local >= parameters)) {
            self.memory.set(first + local as u32, 0_u32);
        }
    }
}

/// Whether a function that is stopped at a statement will surely have kept a local.
fn is_live(program: &Loaded, function: Function, at: usize, local: usize) -> bool {
    let progs = &program.progs;
    let is_call = progs.verified(at).and_then(Opcode::arguments).is_some();
    let leads_here = |&before: &usize| {
        progs.verified(before).is_some_and(Opcode::falls_through)
            && progs.statements[before].target(before).is_none()
    };
    let after = if is_call { Some(at) } else { at.checked_sub(1).filter(leads_here) };
    after.is_some_and(|it| program.homes[function.index()].is_live_after(progs, it, local))
}

/// Whether every way to a statement sets a local, and the statement neither sets it anew nor returns.
fn is_set(program: &Loaded, info: &FunctionInfo, at: usize, word: u32) -> bool {
    let (progs, first) = (&program.progs, info.first_statement as usize);
    let sets = |(role, start): (Role, u32)| matches!(role, Role::Write(words) if word.wrapping_sub(start) < words);
    let is_leaving = matches!(progs.verified(at), Some(Opcode::RETURN | Opcode::DONE));
    if is_leaving || progs.statements.get(at).is_some_and(|it| it.uses().any(sets)) {
        return false;
    } else if info.parameter_range().contains(&word) {
        return true;
    }
    let (mut seen, mut open) = (FixedBitSet::with_capacity(MAX_SEARCHED), vec![first]);
    while let Some(index) = open.pop() {
        let Some(place) = index.checked_sub(first).filter(|&it| it < MAX_SEARCHED && index != at)
        else {
            return false;
        };
        let Some(opcode) = progs.verified(index).filter(|_| !seen.put(place)) else { continue };
        let statement = progs.statements[index];
        if !statement.uses().any(sets) {
            open.extend(statement.target(index));
            open.extend(opcode.falls_through().then_some(index + 1));
        }
    }
    true
}
