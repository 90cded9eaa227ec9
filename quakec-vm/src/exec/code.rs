//! Translates a program into instructions, which sets up the interpreter's invariants.
//!
//! ```text
//! | one for each statement | past the end | host, halt | far jumps | entries
//! ```
//!
//! A fused instruction only replaces the handler of its first part. The other parts stay in place,
//! so a jump may land on any statement, and an instruction's index is its statement's.

use std::ptr;

use fixedbitset::FixedBitSet;

use super::select::{Choice, Choices};
use super::{BLOCK, Instr, Placement, Routine, Span};
use crate::link::Plan;
use crate::progs::{Opcode, Progs};

pub(super) struct Code {
    pub instrs: Vec<Instr>,
    statements: usize,
    first_entry: usize,
}

impl Code {
    /// Translates `progs` and appends its routines. Gives each function's entry, or null.
    pub(super) fn new(
        progs: &Progs,
        plan: &Plan,
        placement: &Placement,
        fuse: bool,
        routines: &mut Vec<Routine>,
    ) -> (Self, Vec<*const Instr>) {
        let globals = placement.globals.start;
        let statements = progs.statements.len();
        let choices = Choices::get();
        let blank = Instr {
            handler: choices.slow.alone,
            a: globals * 4,
            b: globals * 4,
            c: globals * 4,
            d: 0,
        };
        let mut instrs = Vec::with_capacity(statements + progs.functions().len() + statements / 16);
        instrs.resize(statements + 3, blank);
        instrs[statements + 2].handler = choices.halt.alone;

        place_operands(progs, plan, placement, &mut instrs);
        let mut chosen = vec![&choices.slow; statements];
        // The statements that can be reached otherwise than from the one before.
        let mut landings = FixedBitSet::with_capacity(statements);
        let starts = progs.functions().iter().map(|function| function.first_statement as usize);
        landings.extend(
            starts.filter(|&start| start < statements).chain((0..statements).step_by(BLOCK)),
        );
        for index in 0..statements {
            let Some(opcode) = progs.verified(index) else { continue };
            let statement = &progs.statements[index];
            chosen[index] = choices.single(opcode, statement);
            let instr = &mut instrs[index];
            if chosen[index].swaps {
                std::mem::swap(&mut instr.a, &mut instr.b);
            }
            instr.d = opcode.arguments().unwrap_or(statement.operands[1]) as i32;
            let Some(mut target) = statement.target(index) else { continue };
            landings.insert(target);
            if is_far(index, target) {
                if opcode == Opcode::GOTO {
                    chosen[index] = &choices.far_jump;
                } else {
                    let d = distance(instrs.len(), target);
                    target = instrs.len();
                    instrs.push(Instr { handler: choices.far_jump.alone, d, ..blank });
                }
            }
            instrs[index].d = distance(index, target);
        }
        if fuse {
            for index in (1..statements).filter(|index| index % BLOCK != 0) {
                if let (Some(_), Some(next)) = (progs.verified(index - 1), progs.verified(index)) {
                    let [first, second] = [index - 1, index].map(|at| &progs.statements[at]);
                    chosen[index - 1] = chosen[index - 1].joined(first, next, second);
                }
            }
            for index in landings.zeroes() {
                chosen[index] =
                    chosen[index].fed_by(&instrs[index], chosen[index - 1], &instrs[index - 1]);
            }
        }
        for (index, choice) in chosen.iter().enumerate() {
            let next = index + choice.statements;
            instrs[index].handler = match chosen.get(next) {
                _ if next % BLOCK == 0 => choice.ending_block,
                Some(second) if fuse && (next + second.statements) % BLOCK != 0 => {
                    choices.paired(choice, second)
                }
                _ => choice.alone,
            };
        }

        let first_entry = instrs.len();
        let entries = add_entries(progs, plan, globals, blank, &mut instrs, routines);
        let code = Self { instrs, statements, first_entry };
        let entries = entries.iter().map(|entry| entry.map_or(ptr::null(), |at| code.at(at)));
        let entries = entries.collect();
        (code, entries)
    }

    pub(super) fn at(&self, index: usize) -> *const Instr {
        assert!(index < self.instrs.len());
        self.instrs.as_ptr().wrapping_add(index)
    }

    /// What stands for the host as a caller. The instruction after it halts.
    #[inline]
    pub(super) fn host(&self) -> *const Instr {
        self.instrs.as_ptr().wrapping_add(self.statements + 1)
    }

    /// The index of any of its instructions.
    pub(super) fn index(&self, ip: *const Instr) -> Option<usize> {
        let index = ip.addr().checked_sub(self.instrs.as_ptr().addr())? / size_of::<Instr>();
        (index < self.instrs.len()).then_some(index)
    }

    /// The index of the statement at `ip`, if it is one.
    pub(super) fn statement(&self, ip: *const Instr) -> Option<usize> {
        self.index(ip).filter(|&index| index < self.statements)
    }

    /// The statement that runs at `ip`, which may be a far jump's way there.
    pub(super) fn destination(&self, ip: *const Instr) -> Option<*const Instr> {
        let index = self.index(ip)?;
        let far_jumps = self.statements + 3..self.first_entry;
        match far_jumps.contains(&index) {
            true => Some(ip.wrapping_byte_offset(self.instrs[index].d as isize)),
            false => (index < self.statements).then_some(ip),
        }
    }

    /// The routine that an instruction enters, if it is an entry.
    pub(super) fn entered(&self, index: usize) -> Option<u32> {
        (index >= self.first_entry).then(|| self.instrs[index].d as u32)
    }

    /// The operation for one statement alone, with nothing fed to it.
    pub(super) fn single(progs: &Progs, index: usize) -> &'static Choice {
        let (choices, statement) = (Choices::get(), &progs.statements[index]);
        match progs.verified(index) {
            None => &choices.slow,
            Some(Opcode::GOTO) if statement.target(index).is_some_and(|to| is_far(index, to)) => {
                &choices.far_jump
            }
            Some(opcode) => choices.single(opcode, statement),
        }
    }

    /// The words that a statement's operands name.
    pub(super) fn operands(&self, statement: usize) -> [u32; 3] {
        let Instr { a, b, c, .. } = self.instrs[statement];
        [a / 4, b / 4, c / 4]
    }
}

/// Whether a statement is the last of its block, so that going on from it is counted.
pub(super) fn ends_block(index: usize) -> bool {
    (index + 1).is_multiple_of(BLOCK)
}

/// Only a jump forward within a block may go uncounted.
pub(super) fn is_far(from: usize, to: usize) -> bool {
    to <= from || to / BLOCK != from / BLOCK
}

fn distance(from: usize, to: usize) -> i32 {
    (to as i32 - from as i32) * size_of::<Instr>() as i32
}

/// Turns each verified operand that is a global into its offset in memory.
fn place_operands(progs: &Progs, plan: &Plan, placement: &Placement, instrs: &mut [Instr]) {
    let bodies = progs.bodies();
    let before = 0..bodies.first().map_or(progs.statements.len(), |body| body.statements.start);
    let runs = bodies.into_iter().map(|body| {
        let locals = progs.functions()[body.function].locals.clone();
        (body.statements, locals, plan.homes[body.function].start)
    });
    for (statements, locals, home) in runs.chain([(before, 0..0, 0)]) {
        for index in statements {
            let Some(opcode) = progs.verified(index) else { continue };
            let Instr { a, b, c, .. } = &mut instrs[index];
            let uses = opcode.roles().iter().zip(&progs.statements[index].operands);
            for ((_, &word), offset) in
                uses.zip([a, b, c]).filter(|((role, _), _)| role.is_global())
            {
                let word = if locals.contains(&word) { word - locals.start + home } else { word };
                assert!(word + 3 <= plan.words, "the plan leaves room for every operand");
                *offset = placement.word(word) * 4;
            }
        }
    }
}

/// Adds each function's routine and the instruction that enters it, and gives that one's index.
fn add_entries(
    progs: &Progs,
    plan: &Plan,
    globals: u32,
    blank: Instr,
    instrs: &mut Vec<Instr>,
    routines: &mut Vec<Routine>,
) -> Vec<Option<usize>> {
    let functions = progs.functions().iter().zip(&plan.homes).enumerate();
    let entries = functions.map(|(index, (function, home))| {
        if index == 0 || !progs.can_enter(function) {
            routines.push(Routine::default());
            return None;
        }
        let span = |first: u32, words: usize| {
            if words == 0 {
                return Span::default();
            }
            let (start, words) = (home.start + first, words as u32);
            assert!(start + words <= plan.words, "the plan leaves room for locals");
            Span { offset: (globals + start) * 4, words }
        };
        assert!(home.always_saved.len() <= function.locals.len(), "the stack has room for them");
        instrs.push(Instr {
            handler: Choice::entry(function),
            a: span(0, function.parameter_range().len()).offset,
            b: distance(function.first_statement as usize, instrs.len()) as u32,
            d: routines.len() as i32,
            ..blank
        });
        let mut parameter_words = [0; 8];
        parameter_words[..function.parameter_sizes().len()]
            .copy_from_slice(function.parameter_sizes());
        routines.push(Routine {
            locals: span(0, function.locals.len()),
            next_saved: span(home.always_saved.start, home.always_saved.len()),
            parameter_words,
            calls: 0,
        });
        Some(instrs.len() - 1)
    });
    entries.collect()
}
