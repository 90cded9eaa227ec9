//! Decides, before a program runs, where its locals live and which of them a call must save.
//!
//! In QuakeC locals are globals. A call saves all the callee's locals and a return restores them,
//! which a program can observe in three ways: by recursion, by reading a local before setting it,
//! and by sharing words with another function. The machine sees recursion at run time. This module
//! finds the other two, and ends the sharing where it can by giving a function words of its own.

mod flow;

use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::progs::{Body, Opcode, Progs, RESERVED, Role};

/// Where one function's locals live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Home {
    /// The first local's word, counted from the first global. It may lie past the file's globals.
    pub start: u32,
    /// The locals, counted from `start`, that a call saves even when it is no recursion.
    pub always_saved: Range<u32>,
}

/// Where every function's locals live.
pub(crate) struct Plan {
    /// One for each function.
    pub homes: Vec<Home>,
    /// The words needed for the globals and the moved locals, with the padding that lets any
    /// operand be read as a vector.
    pub words: u32,
}

const PADDING: u32 = 2;
/// Bounds what a file with many functions that share many locals can ask for.
const MAX_MOVED_WORDS: u32 = 1 << 22;

impl Plan {
    /// The file's own layout, in which a call saves every local.
    pub fn plain(progs: &Progs) -> Self {
        let home = |locals: &Range<u32>| Home {
            start: locals.start,
            always_saved: 0..locals.end - locals.start,
        };
        Self {
            homes: progs.functions().iter().map(|function| home(&function.locals)).collect(),
            words: progs.globals.len() as u32 + PADDING,
        }
    }

    /// A layout that behaves as the plain one does, and saves less.
    pub fn lean(progs: &Progs) -> Self {
        let mut plan = Self::plain(progs);
        let mut bodies = progs.bodies();
        let Some(escaped) = escaped_words(progs, &bodies) else { return plan };
        let locals = |body: &Body| progs.functions()[body.function].locals.clone();
        bodies.retain(|body| !locals(body).is_empty());
        bodies.sort_by_key(|body| locals(body).start);

        let mut rest = &bodies[..];
        while let [first, ..] = rest {
            let mut end = locals(first).end;
            let sharing = rest.iter().take_while(|body| {
                let shares = locals(body).start < end;
                end = end.max(if shares { locals(body).end } else { 0 });
                shares
            });
            let group;
            (group, rest) = rest.split_at(sharing.count());
            if !escaped.contains_any_in_range(locals(first).start as usize..end as usize) {
                plan.settle(progs, group);
            }
        }
        plan
    }

    /// Places a group of functions whose locals overlap, or one function that shares none.
    fn settle(&mut self, progs: &Progs, group: &[Body]) {
        let usages: Vec<_> = group.iter().map(|body| flow::usage(progs, body)).collect();
        let shared = group.len() > 1;
        // Such a read sees what the caller left there, so the whole group must stay as it is.
        if shared && usages.iter().flatten().any(|usage| usage.reads_unset) {
            return;
        }
        for (body, usage) in group.iter().zip(usages) {
            let Some(usage) = usage else { continue };
            let home = &mut self.homes[body.function];
            if shared {
                if self.words - progs.globals.len() as u32 > MAX_MOVED_WORDS {
                    return;
                }
                home.start = self.words;
                self.words += progs.functions()[body.function].locals.len() as u32 + PADDING;
            }
            home.always_saved = usage.must_restore;
        }
    }
}

/// The words that something other than their own function can name. `None` if that could be any:
/// the program indexes all its globals, or control passes from one body into another.
fn escaped_words(progs: &Progs, bodies: &[Body]) -> Option<FixedBitSet> {
    let mut escaped = FixedBitSet::with_capacity(progs.globals.len() + PADDING as usize);
    escaped.insert_range(..RESERVED as usize);
    for (_, offset) in progs.pointer_constants() {
        if (offset as usize / 4) < progs.globals.len() {
            escaped.insert(offset as usize / 4);
        }
    }
    for body in bodies {
        let function = &progs.functions()[body.function];
        let mut note = |words: Range<u32>| {
            if words.start < function.locals.start || words.end > function.locals.end {
                escaped.insert_range(words.start as usize..words.end as usize);
            }
        };
        if function.parameters > 0 && !function.parameter_range().is_empty() {
            note(function.parameter_range());
        }
        let last = body.statements.clone().next_back()?;
        if progs.verified(last).is_some_and(Opcode::falls_through) {
            return None;
        }
        for index in body.statements.clone() {
            let Some(opcode) = progs.verified(index) else { continue };
            let statement = &progs.statements[index];
            let leaves = statement.target(index).is_some_and(|to| !body.statements.contains(&to));
            if leaves || opcode.indexes_all_globals() {
                return None;
            }
            for (role, operand) in statement.uses().filter(|(role, _)| Role::is_global(*role)) {
                note(operand..operand + role.words());
            }
        }
    }
    Some(escaped)
}
