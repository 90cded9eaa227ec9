//! Translates a program into instructions, which sets up the interpreter's invariants.
//!
//! ```text
//! | one for each statement | past the end | host, halt | entries and far jumps
//! ```
//!
//! A fused instruction only replaces the handler of its first part. The other parts stay in place,
//! so a jump may land on any statement, and an instruction's index is its statement's.

use std::ptr;

use super::select::{Choice, Choices};
use super::{BLOCK, Instr, Routine, Span};
use crate::link::Plan;
use crate::progs::{Opcode, Progs, Role};

pub(super) struct Code {
    instrs: Vec<Instr>,
    statements: usize,
}

impl Code {
    /// Translates `progs`, whose globals lie as `plan` says from the word `globals` on.
    pub fn new(progs: &Progs, plan: &Plan, globals: u32, fuse: bool) -> (Self, Vec<Routine>) {
        let statements = progs.statements.len();
        let choices = Choices::new();
        let blank = Instr {
            handler: choices.checked.alone,
            a: globals * 4,
            b: globals * 4,
            c: globals * 4,
            d: 0,
        };
        let mut instrs = Vec::with_capacity(statements + progs.functions().len() + statements / 16);
        instrs.resize(statements + 3, blank);
        instrs[statements + 2].handler = choices.halt.alone;

        let opcodes: Vec<_> = (0..statements).map(|index| progs.verified(index)).collect();
        place_operands(progs, plan, globals, &opcodes, &mut instrs);
        let mut chosen = vec![&choices.checked; statements];
        for (index, opcode) in opcodes.iter().enumerate() {
            let Some(opcode) = *opcode else { continue };
            let statement = &progs.statements[index];
            chosen[index] = choices.single(opcode, statement);
            let instr = &mut instrs[index];
            if chosen[index].swaps {
                std::mem::swap(&mut instr.a, &mut instr.b);
            }
            instr.d = opcode.arguments().unwrap_or(statement.operands[1]) as i32;
            let Some(mut target) = statement.target(index) else { continue };
            // Only a jump forward within a block may run on without returning to the loop.
            if target <= index || target / BLOCK != index / BLOCK {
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
                if let (Some(_), Some(next)) = (opcodes[index - 1], opcodes[index]) {
                    let [first, second] = [index - 1, index].map(|at| &progs.statements[at]);
                    chosen[index - 1] = chosen[index - 1].joined(first, next, second);
                }
            }
        }
        for (index, choice) in chosen.iter().enumerate() {
            let next = index + choice.statements;
            instrs[index].handler = match chosen.get(next) {
                _ if next % BLOCK == 0 => choice.ending_block,
                Some(second) if fuse && (next + second.statements) % BLOCK != 0 => {
                    choice.paired(second)
                }
                _ => choice.alone,
            };
        }

        let entries = add_entries(progs, plan, globals, blank, &mut instrs);
        let code = Self { instrs, statements };
        let routines = code.routines(progs, plan, globals, &entries);
        (code, routines)
    }

    fn routines(
        &self,
        progs: &Progs,
        plan: &Plan,
        globals: u32,
        entries: &[Option<usize>],
    ) -> Vec<Routine> {
        let routine = |index: usize| {
            let (function, home) = (&progs.functions()[index], &plan.homes[index]);
            let span = |first: u32, words: usize| match entries[index].is_some() && words > 0 {
                true => Span { offset: (globals + home.start + first) * 4, words: words as u32 },
                false => Span::default(),
            };
            let mut parameter_words = [0; 8];
            parameter_words[..function.parameter_sizes().len()]
                .copy_from_slice(function.parameter_sizes());
            Routine {
                entry: entries[index].map_or(ptr::null(), |entry| self.at(entry)),
                body: entries[index]
                    .map_or(ptr::null(), |_| self.at(function.first_statement as usize)),
                locals: span(0, function.locals.len()),
                always_saved: span(home.always_saved.start, home.always_saved.len()),
                parameter_words,
                active: false,
            }
        };
        (0..entries.len()).map(routine).collect()
    }

    pub fn at(&self, index: usize) -> *const Instr {
        assert!(index < self.instrs.len());
        self.instrs.as_ptr().wrapping_add(index)
    }

    /// What stands for the host as a caller. The instruction after it halts.
    #[inline]
    pub fn host(&self) -> *const Instr {
        self.instrs.as_ptr().wrapping_add(self.statements + 1)
    }

    /// The index of the statement at `ip`, if it is one.
    pub fn statement(&self, ip: *const Instr) -> Option<usize> {
        let index = ip.addr().checked_sub(self.instrs.as_ptr().addr())? / size_of::<Instr>();
        (index < self.statements).then_some(index)
    }

    /// The words that a statement's operands name.
    pub fn operands(&self, statement: usize) -> [u32; 3] {
        let Instr { a, b, c, .. } = self.instrs[statement];
        [a / 4, b / 4, c / 4]
    }
}

fn distance(from: usize, to: usize) -> i32 {
    (to as i32 - from as i32) * size_of::<Instr>() as i32
}

/// Turns each verified operand that is a global into its offset in memory.
fn place_operands(
    progs: &Progs,
    plan: &Plan,
    globals: u32,
    opcodes: &[Option<Opcode>],
    instrs: &mut [Instr],
) {
    let mut moves = vec![(0..0, 0); opcodes.len()];
    for body in progs.bodies() {
        let locals = progs.functions()[body.function].locals.clone();
        moves[body.statements].fill((locals, plan.homes[body.function].start));
    }
    for (index, (locals, home)) in moves.iter().enumerate().filter(|(at, _)| opcodes[*at].is_some())
    {
        let Instr { a, b, c, .. } = &mut instrs[index];
        for ((role, word), offset) in progs.statements[index].uses().zip([a, b, c]) {
            if Role::is_global(role) {
                let word = if locals.contains(&word) { word - locals.start + home } else { word };
                assert!(word + 3 <= plan.words, "the plan leaves room for every operand");
                *offset = (globals + word) * 4;
            }
        }
    }
}

/// Adds the instruction that enters each function, and gives its index.
fn add_entries(
    progs: &Progs,
    plan: &Plan,
    globals: u32,
    blank: Instr,
    instrs: &mut Vec<Instr>,
) -> Vec<Option<usize>> {
    let functions = progs.functions().iter().zip(&plan.homes).enumerate();
    let entries = functions.map(|(index, (function, home))| {
        (index > 0 && progs.can_enter(function)).then(|| {
            let words = function.locals.len().max(function.parameter_range().len()) as u32;
            assert!(
                words == 0 || home.start + words <= plan.words,
                "the plan leaves room for locals"
            );
            let a = if words == 0 { blank.a } else { (globals + home.start) * 4 };
            let handler = Choice::entry(function.parameter_sizes());
            instrs.push(Instr { handler, a, d: index as i32, ..blank });
            instrs.len() - 1
        })
    });
    entries.collect()
}
