//! What each common opcode does, word by word and in the interpreter's order. The interpreter's
//! own handlers perform the rest.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};

use super::arithmetic::{ONE, dot, fold, indexed, scalar};
use super::{Body, Decoder};
use crate::exec::jit::unit::{Calc::*, *};
use crate::progs::Opcode::{self, *};
use crate::progs::Role;

/// How far a store may lie from the `ADDRESS` that it is paired with.
const MAX_PAIR_DISTANCE: usize = 16;

fn is_plain_store(opcode: Opcode) -> bool {
    matches!(
        opcode,
        STOREP_F
            | STOREP_S
            | STOREP_ENT
            | STOREP_FLD
            | STOREP_FNC
            | STOREP_I
            | STOREP_V
            | STOREP_I64
    )
}

fn is_field_load(opcode: Opcode) -> bool {
    matches!(
        opcode,
        LOAD_F | LOAD_S | LOAD_ENT | LOAD_FLD | LOAD_FNC | LOAD_I | LOAD_P | LOAD_V | LOAD_I64
    )
}

impl Decoder<'_> {
    /// Decodes a statement that goes on to the next. `None` if the interpreter is to perform it.
    pub(super) fn work(
        &mut self,
        body: &Body,
        index: usize,
        opcode: Opcode,
        ops: &mut Vec<Op>,
    ) -> Option<()> {
        let (operands @ [a, b, c], roles) = (self.operands(index), opcode.roles());
        let numbers = self.program.progs.statements[index].operands;
        let [a_value, b_value, c_value] = [0, 1, 2].map(|place| match roles[place] {
            Role::Read(_) | Role::Modify(_) => self.read(body.scope, operands[place]),
            _ => Expr::Const(0),
        });
        let result = if roles[2] == Role::No { b } else { c };
        let (address, [a_words, _, c_words]) = (self.spill(0), roles.map(Role::words));
        let value = match opcode {
            MUL_V => dot(self.vector(body, a), self.vector(body, b)),
            EQ_V | NE_V | NOT_V => {
                let zero = [const { Expr::Const(0) }; 3];
                let other = if opcode == NOT_V { zero } else { self.vector(body, b) };
                let same = fold(And, CompareF(FloatCC::Equal), self.vector(body, a), other);
                Float.of([if opcode == NE_V { Not.of([same]) } else { same }])
            }
            EQ_S | NOT_S => Float.of([self.same_text(body, [a_value, b_value], ops)?]),
            NE_S => Float.of([Not.of([self.same_text(body, [a_value, b_value], ops)?])]),
            GLOBALADDRESS => indexed(Expr::Const(a * 4), b_value),
            _ => match scalar(opcode, a_value.clone(), b_value.clone()) {
                Some(value) => value,
                None => {
                    match opcode {
                        STORE_V => self.copy(body, a, b, 3, ops),
                        ADD_V => self.by_component(body, AddF, [a, b], c, ops),
                        SUB_V => self.by_component(body, SubF, [a, b], c, ops),
                        ADDSTORE_V => self.by_component(body, AddF, [b, a], b, ops),
                        SUBSTORE_V => self.by_component(body, SubF, [b, a], b, ops),
                        MUL_VF => self.scale(body, MulF, a, b_value, c, ops),
                        MUL_FV => self.scale(body, MulF, b, a_value, c, ops),
                        MUL_VI => self.scale(body, MulF, a, Float.of([b_value]), c, ops),
                        MUL_IV => self.scale(body, MulF, b, Float.of([a_value]), c, ops),
                        DIV_VF => self.scale(body, DivF, a, b_value, c, ops),
                        MULSTORE_VF => self.scale(body, MulF, b, a_value, b, ops),

                        _ if is_field_load(opcode) => {
                            let (entity, field) = (a_value, b_value);
                            ops.push(Op::Locate { to: address, entity, field, words: c_words });
                            self.fetch(body, (address, false), c, c_words, ops);
                        }
                        STOREF_F | STOREF_S | STOREF_I | STOREF_V | STOREF_I64 => {
                            self.note_store(address, a_value, b_value, c_words, ops);
                            self.put(body, c, (address, false), c_words, ops);
                        }
                        ADDRESS => {
                            let words =
                                self.paired_store(body, index).map_or(1, |(_, words)| words);
                            let to = self.slot(body.scope, c);
                            self.note_store(to, a_value, b_value, words, ops);
                        }
                        _ if is_plain_store(opcode) && self.is_paired(body, index) => {
                            let address = self.slot(body.scope, b);
                            self.put(body, a, (address, false), a_words, ops);
                        }
                        STATE => self.state(body, a_value, b_value, ops)?,
                        BOUNDCHECK => {
                            let [_, high, low] = numbers;
                            let above = SubI.of([a_value, Expr::Const(low)]);
                            let room = Expr::Const(high.saturating_sub(low));
                            ops.push(Op::Require(
                                CompareI(IntCC::UnsignedLessThan).of([above, room]),
                            ));
                        }

                        _ if body.hides_pointees => return None,
                        _ if is_plain_store(opcode) => {
                            let at =
                                if numbers[2] == 0 { b_value } else { indexed(b_value, c_value) };
                            let words = a_words;
                            ops.push(Op::Reach { to: address, address: at, words, writing: true });
                            self.put(body, a, (address, true), words, ops);
                        }
                        LOADP_F | LOADP_S | LOADP_ENT | LOADP_FLD | LOADP_FNC | LOADP_I
                        | LOADP_V | LOADP_I64 => {
                            let (at, words) = (indexed(a_value, b_value), c_words);
                            ops.push(Op::Reach { to: address, address: at, words, writing: false });
                            self.fetch(body, (address, true), c, words, ops);
                        }
                        LOADA_F | LOADA_S | LOADA_ENT | LOADA_FLD | LOADA_FNC | LOADA_I
                        | LOADA_V | LOADA_I64 => {
                            let word = AddI.of([Expr::Const(a), b_value]);
                            let (run, all) =
                                (self.core.memory.marks.visible_run(a), &self.core.memory.globals);
                            let within = run.start.max(all.start)..run.end.min(all.end);
                            ops.push(Op::Element { to: address, word, words: c_words, within });
                            self.fetch(body, (address, true), c, c_words, ops);
                        }
                        _ => return None,
                    }
                    return Some(());
                }
            },
        };
        ops.push(Op::Set { to: self.slot(body.scope, result), value });
        Some(())
    }

    /// The store that is sure to write where an `ADDRESS` points, and its size. Between the two
    /// there is only arithmetic and loading of fields, and nothing jumps there.
    fn paired_store(&self, body: &Body, address: usize) -> Option<(usize, u32)> {
        let (progs, [.., pointer]) = (&self.program.progs, self.operands(address));
        let is_regular = |index| self.notes.has_run[index] && !self.notes.is_irregular[index];
        if !is_regular(address) {
            return None;
        }
        for index in (address + 1..body.statements.end).take(MAX_PAIR_DISTANCE) {
            let (opcode, operands) = (progs.verified(index)?, self.operands(index));
            if body.landings[index - body.statements.start] || !is_regular(index) {
                return None;
            } else if is_plain_store(opcode) {
                let pairs = operands[1] == pointer && progs.statements[index].operands[2] == 0;
                return pairs.then(|| (index, opcode.roles()[0].words()));
            }
            let is_simple = is_field_load(opcode)
                || matches!(opcode, ADD_V | SUB_V | MUL_V | MUL_VF | MUL_FV | STORE_V)
                || scalar(opcode, ONE, ONE).is_some();
            let overwrites = opcode.roles().iter().zip(operands).any(|(role, first)| {
                matches!(role, Role::Write(_) | Role::Modify(_))
                    && (first..first + role.words()).contains(&pointer)
            });
            if !is_simple || overwrites {
                return None;
            }
        }
        None
    }

    fn is_paired(&self, body: &Body, store: usize) -> bool {
        let mut before = (body.statements.start..store).rev().take(MAX_PAIR_DISTANCE);
        let address = before.find(|&index| self.program.progs.verified(index) == Some(ADDRESS));
        address.and_then(|index| self.paired_store(body, index)).is_some_and(|(at, _)| at == store)
    }

    fn state(&mut self, body: &Body, frame: Expr, think: Expr, ops: &mut Vec<Op>) -> Option<()> {
        let words = self.core.state?;
        let [entity, time] = [words.this, words.time].map(|word| self.read(body.scope, word));
        let stores =
            [(words.nextthink, NextThink.of([time])), (words.think, think), (words.frame, frame)];
        let field_mask =
            stores.iter().try_fold(0, |all, &(field, _)| Some(all | self.field_mask(field, 1)?))?;
        ops.push(Op::NoteStore {
            entity: entity.clone(),
            field_mask: FieldMask::Known(field_mask),
        });
        for (field, value) in stores {
            let (address, entity) = (self.spill(0), entity.clone());
            ops.push(Op::Locate { to: address, entity, field: Expr::Const(field), words: 1 });
            ops.push(Op::Put { to: Pointee { address, word: 0, aliases: false }, value });
        }
        Some(())
    }

    fn note_store(&mut self, to: Slot, entity: Expr, field: Expr, words: u32, ops: &mut Vec<Op>) {
        let known =
            if let Expr::Const(field) = field { self.field_mask(field, words) } else { None };
        let field_mask =
            known.map_or_else(|| FieldMask::Of { field: field.clone(), words }, FieldMask::Known);
        ops.push(Op::NoteStore { entity: entity.clone(), field_mask });
        ops.push(Op::Locate { to, entity, field, words });
    }

    fn field_mask(&mut self, field: u32, words: u32) -> Option<u16> {
        let entities = &self.core.memory.entities;
        let first = entities.locate(0, field, words)?;
        self.constants.extend(first..first + words);
        entities.field_mask(field, words)
    }

    /// A string is a pointer too.
    pub(super) fn same_text(
        &mut self,
        body: &Body,
        strings: [Expr; 2],
        ops: &mut Vec<Op>,
    ) -> Option<Expr> {
        let to = Some(self.spill(0)).filter(|_| !body.hides_pointees)?;
        ops.push(Op::SameText { to, strings });
        Some(Expr::Slot(to))
    }

    pub(super) fn vector(&mut self, body: &Body, first: u32) -> [Expr; 3] {
        [0, 1, 2].map(|word| self.read(body.scope, first + word))
    }

    pub(super) fn copy(&mut self, body: &Body, from: u32, to: u32, words: u32, ops: &mut Vec<Op>) {
        for word in 0..words {
            let value = self.read(body.scope, from + word);
            ops.push(Op::Set { to: self.slot(body.scope, to + word), value });
        }
    }

    fn by_component(&mut self, body: &Body, calc: Calc, of: [u32; 2], to: u32, ops: &mut Vec<Op>) {
        for word in 0..3 {
            let value = calc.of(of.map(|first| self.read(body.scope, first + word)));
            ops.push(Op::Set { to: self.slot(body.scope, to + word), value });
        }
    }

    /// The factor is read once, first.
    fn scale(&mut self, body: &Body, calc: Calc, of: u32, by: Expr, to: u32, ops: &mut Vec<Op>) {
        let factor = self.spill(0);
        ops.push(Op::Set { to: factor, value: by });
        for word in 0..3 {
            let value = calc.of([self.read(body.scope, of + word), Expr::Slot(factor)]);
            ops.push(Op::Set { to: self.slot(body.scope, to + word), value });
        }
    }

    fn fetch(&mut self, body: &Body, from: (Slot, bool), to: u32, words: u32, ops: &mut Vec<Op>) {
        for word in 0..words {
            let from = Pointee { address: from.0, word, aliases: from.1 };
            ops.push(Op::Fetch { to: self.slot(body.scope, to + word), from });
        }
    }

    fn put(&mut self, body: &Body, from: u32, to: (Slot, bool), words: u32, ops: &mut Vec<Op>) {
        for word in 0..words {
            let to = Pointee { address: to.0, word, aliases: to.1 };
            ops.push(Op::Put { to, value: self.read(body.scope, from + word) });
        }
    }
}
