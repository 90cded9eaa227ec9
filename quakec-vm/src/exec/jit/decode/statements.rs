//! What each common opcode does, word by word and in the interpreter's order. The interpreter's
//! own handlers perform the rest.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};

use super::{Body, Decoder};
use crate::exec::BLOCK;
use crate::exec::code::{Code, is_far};
use crate::exec::jit::unit::{Calc::*, *};
use crate::progs::Opcode::{self, *};
use crate::progs::{self, Role};

pub const ONE: Expr = Expr::Const(1f32.to_bits());
/// How far a store may lie from the `ADDRESS` that it is paired with.
const MAX_PAIR_DISTANCE: usize = 16;

pub fn dot(a: [Expr; 3], b: [Expr; 3]) -> Expr {
    fold(AddF, MulF, a, b)
}

/// Applies `each` to the components in pairs, and `join` to the results in order.
fn fold(join: Calc, each: Calc, [ax, ay, az]: [Expr; 3], [bx, by, bz]: [Expr; 3]) -> Expr {
    join.of([join.of([each.of([ax, bx]), each.of([ay, by])]), each.of([az, bz])])
}

/// `index` words past a pointer.
fn indexed(pointer: Expr, index: Expr) -> Expr {
    AddI.of([pointer, ShiftLeft.of([index, Expr::Const(2)])])
}

fn float_order(opcode: Opcode) -> FloatCC {
    match opcode {
        EQ_F | EQ_FI | EQ_IF => FloatCC::Equal,
        NE_F | NE_FI | NE_IF => FloatCC::NotEqual,
        LT_F | LT_FI | LT_IF => FloatCC::LessThan,
        LE_F | LE_FI | LE_IF => FloatCC::LessThanOrEqual,
        GT_F | GT_FI | GT_IF => FloatCC::GreaterThan,
        _ => FloatCC::GreaterThanOrEqual,
    }
}

/// The result of an opcode that makes one word of up to two, and cannot fail.
fn scalar(opcode: Opcode, a: Expr, b: Expr) -> Option<Expr> {
    let (float, int) = (|x| Float.of([x]), |x| Truncate.of([x]));
    let (truthy, non_zero, not) = (|x| Truthy.of([x]), |x| NonZero.of([x]), |x| Not.of([x]));
    let compare = |order, a, b| CompareI(order).of([a, b]);
    let order = CompareF(float_order(opcode));
    Some(match opcode {
        ADD_F => AddF.of([a, b]),
        SUB_F => SubF.of([a, b]),
        MUL_F => MulF.of([a, b]),
        DIV_F => DivF.of([a, b]),
        BITAND_F => float(And.of([int(a), int(b)])),
        BITOR_F => float(Or.of([int(a), int(b)])),
        EQ_F | NE_F | LT_F | LE_F | GT_F | GE_F => float(order.of([a, b])),
        AND_F => float(And.of([truthy(a), truthy(b)])),
        OR_F => float(Or.of([truthy(a), truthy(b)])),
        NOT_F => float(not(truthy(a))),
        EQ_E | EQ_FNC => float(compare(IntCC::Equal, a, b)),
        NE_E | NE_FNC => float(compare(IntCC::NotEqual, a, b)),
        NOT_ENT => float(not(non_zero(a))),
        NOT_FNC => float(not(non_zero(ShiftLeft.of([a, Expr::Const(8)])))),

        STORE_F | STORE_S | STORE_ENT | STORE_FLD | STORE_FNC | STORE_I | STORE_P => a,
        STORE_IF | CONV_ITOF => float(a),
        STORE_FI | CONV_FTOI => int(a),
        ADDSTORE_F => AddF.of([b, a]),
        SUBSTORE_F => SubF.of([b, a]),
        MULSTORE_F => MulF.of([b, a]),
        DIVSTORE_F => DivF.of([b, a]),
        BITSETSTORE_F => float(Or.of([int(b), int(a)])),
        BITCLRSTORE_F => float(And.of([int(b), Xor.of([int(a), Expr::Const(!0)])])),

        ADD_I => AddI.of([a, b]),
        SUB_I | SUB_S => SubI.of([a, b]),
        MUL_I => MulI.of([a, b]),
        DIV_I => DivI.of([a, b]),
        BITAND_I => And.of([a, b]),
        BITOR_I => Or.of([a, b]),
        BITXOR_I => Xor.of([a, b]),
        LSHIFT_I => ShiftLeft.of([a, b]),
        RSHIFT_I => ShiftRight.of([a, b]),
        RSHIFT_U => ShiftRightUnsigned.of([a, b]),
        ADD_PIW => indexed(a, b),
        ADD_SF => AddI.of([a, int(b)]),
        EQ_I => compare(IntCC::Equal, a, b),
        NE_I => compare(IntCC::NotEqual, a, b),
        LT_I => compare(IntCC::SignedLessThan, a, b),
        LE_I => compare(IntCC::SignedLessThanOrEqual, a, b),
        GT_I => compare(IntCC::SignedGreaterThan, a, b),
        GE_I => compare(IntCC::SignedGreaterThanOrEqual, a, b),
        LT_U => compare(IntCC::UnsignedLessThan, a, b),
        LE_U => compare(IntCC::UnsignedLessThanOrEqual, a, b),
        AND_I => And.of([non_zero(a), non_zero(b)]),
        OR_I => Or.of([non_zero(a), non_zero(b)]),
        NOT_I => not(non_zero(a)),

        ADD_FI => AddF.of([a, float(b)]),
        ADD_IF => AddF.of([b, float(a)]),
        SUB_FI => SubF.of([a, float(b)]),
        SUB_IF => SubF.of([float(a), b]),
        MUL_FI => MulF.of([a, float(b)]),
        MUL_IF => MulF.of([b, float(a)]),
        DIV_FI => DivF.of([a, float(b)]),
        DIV_IF => DivF.of([float(a), b]),
        BITAND_FI => And.of([int(a), b]),
        BITAND_IF => And.of([a, int(b)]),
        BITOR_FI => Or.of([int(a), b]),
        BITOR_IF => Or.of([a, int(b)]),
        EQ_FI | NE_FI | LT_FI | LE_FI | GT_FI | GE_FI => order.of([a, float(b)]),
        EQ_IF | NE_IF | LT_IF | LE_IF | GT_IF | GE_IF => order.of([float(a), b]),
        AND_FI => And.of([truthy(a), non_zero(b)]),
        AND_IF => And.of([non_zero(a), truthy(b)]),
        OR_FI => Or.of([truthy(a), non_zero(b)]),
        OR_IF => Or.of([non_zero(a), truthy(b)]),
        _ => return None,
    })
}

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
    /// `None` if the statement needs a frame that its call lacks.
    pub(super) fn statement(
        &mut self,
        body: &Body,
        index: usize,
        opcode: Opcode,
        ops: &mut Vec<Op>,
    ) -> Option<End> {
        let [a, ..] = self.operands(index);
        let test = match opcode {
            _ if opcode.arguments().is_some() => {
                return self.call_statement(body, index, opcode, ops);
            }
            RETURN | DONE => {
                self.copy(body, a, self.core.memory.globals.start + progs::RETURN, 3, ops);
                return Some(body.returns_to.map_or(End::Return, End::Goto));
            }
            GOTO => return self.jump(body, index).map(End::Goto),
            _ if opcode.is_switch() => {
                let kind = if matches!(opcode, SWITCH_FNC | SWITCH_I) { SWITCH_E } else { opcode };
                ops.push(Op::Switch { opcode: kind as u32, word: a });
                return self.jump(body, index).map(End::Goto);
            }
            IF | IF_S => NonZero.of([self.read(body.scope, a)]),
            IFNOT | IFNOT_S => Not.of([NonZero.of([self.read(body.scope, a)])]),
            IF_F => Truthy.of([self.read(body.scope, a)]),
            IFNOT_F => Not.of([Truthy.of([self.read(body.scope, a)])]),
            CASE | CASERANGE => match self.case(body, index, opcode, ops) {
                Some(test) => test,
                None => return Some(self.cold(body, index)),
            },
            _ => {
                let planned = ops.len();
                if self.notes.is_irregular[index] || self.work(body, index, opcode, ops).is_none() {
                    let handler = Code::single(&self.program.progs, index).ending_block as usize;
                    ops.truncate(planned);
                    ops.push(Op::Perform { handler, uses: self.uses(body, index) });
                    body.is_framed.then_some(())?;
                }
                return Some(End::Goto(self.onward(body, index)));
            }
        };
        let (taken, otherwise) = (self.jump(body, index)?, self.onward(body, index));
        if taken.to == otherwise.to && taken.turns == otherwise.turns && ops.is_empty() {
            return Some(End::Goto(taken));
        }
        let taken = self.short_circuit(body, index, opcode).unwrap_or(taken);
        Some(End::Branch { test, taken, otherwise })
    }

    /// Compilers end `a && b` early by jumping to its `AND_F`. This follows such a jump through all
    /// that it settles, so that the two paths need not meet.
    fn short_circuit(&mut self, body: &Body, branch: usize, opcode: Opcode) -> Option<Edge> {
        let progs = &self.program.progs;
        let [mut known, ..] = self.operands(branch);
        let follows_test = || {
            let is_test = |it| {
                matches!(
                    it,
                    EQ_F | NE_F
                        | LT_F
                        | LE_F
                        | GT_F
                        | GE_F
                        | AND_F
                        | OR_F
                        | NOT_F
                        | EQ_E
                        | NE_E
                        | NOT_ENT
                        | EQ_S
                )
            };
            branch > body.statements.start
                && !body.landings[branch - body.statements.start]
                && progs.verified(branch - 1).is_some_and(is_test)
                && self.operands(branch - 1)[2] == known
        };
        let (settled, value) = match opcode {
            IFNOT => (AND_F, Expr::Const(0)),
            IF if follows_test() => (OR_F, ONE),
            _ => return None,
        };
        // Only a way that costs no turn, and passes no checkpoint.
        let is_free = |from: usize, to: usize| {
            body.statements.contains(&to) && !is_far(from, to) && !(to + 1).is_multiple_of(BLOCK)
        };
        let first = progs.statements[branch].target(branch).filter(|&to| is_free(branch, to))?;
        let (mut at, mut ops) = (first, Vec::new());
        while let Some(next) = progs.verified(at)
            && let [a, _, c] = self.operands(at)
            && a == known
            && !body.headers[at - body.statements.start]
        {
            let to = match next {
                IF | IFNOT if next == opcode => progs.statements[at].target(at)?,
                _ if matches!(next, IF | IFNOT) || next == settled => at + 1,
                _ => break,
            };
            if !is_free(at, to) {
                break;
            } else if next == settled {
                ops.push(Op::Set { to: self.slot(body.scope, c), value: value.clone() });
                known = c;
            }
            at = to;
        }
        let end = End::Goto(self.edge(body, Some(at).filter(|&at| at != first)?, 0));
        self.unit.steps.push(Step {
            statement: first,
            scope: body.scope,
            carries: false,
            ops,
            end,
        });
        Some(Edge { to: self.unit.steps.len() - 1, turns: 0 })
    }

    fn case(&mut self, body: &Body, index: usize, kind: Opcode, ops: &mut Vec<Op>) -> Option<Expr> {
        let switch = *body.switches.get(&index)?;
        let ([value, ..], [low, high, _]) = (self.operands(switch), self.operands(index));
        let switch = self.program.progs.verified(switch)?;
        let words = if switch == SWITCH_V { 3 } else { 1 };
        let mut tests = Vec::new();
        for word in 0..words {
            let [value, low] = [value, low].map(|first| self.read(body.scope, first + word));
            tests.push(match (kind, switch) {
                (CASE, SWITCH_F | SWITCH_V) => CompareF(FloatCC::Equal).of([value, low]),
                (CASE, SWITCH_S) => self.same_text(body, [value, low], ops)?,
                (CASE, _) => CompareI(IntCC::Equal).of([value, low]),
                (_, SWITCH_S) => return None,
                _ => {
                    let at_most = match switch {
                        SWITCH_F | SWITCH_V => CompareF(FloatCC::LessThanOrEqual),
                        _ => CompareI(IntCC::SignedLessThanOrEqual),
                    };
                    let high = self.read(body.scope, high + word);
                    And.of([at_most.of([low, value.clone()]), at_most.of([value, high])])
                }
            });
        }
        tests.into_iter().reduce(|all, test| And.of([all, test]))
    }

    /// Decodes a statement that goes on to the next. `None` if the interpreter is to perform it.
    fn work(&mut self, body: &Body, index: usize, opcode: Opcode, ops: &mut Vec<Op>) -> Option<()> {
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
                            self.claim(address, a_value, b_value, c_words, ops);
                            self.put(body, c, (address, false), c_words, ops);
                        }
                        ADDRESS => {
                            let words =
                                self.paired_store(body, index).map_or(1, |(_, words)| words);
                            let to = self.slot(body.scope, c);
                            self.claim(to, a_value, b_value, words, ops);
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
                            ops.push(Op::Element { to: address, word, words: c_words });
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
        is_regular(address).then_some(())?;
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
            (is_simple && !overwrites).then_some(())?;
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
        let bait =
            stores.iter().try_fold(0, |all, &(field, _)| Some(all | self.bait(field, 1)?))?;
        ops.push(Op::Claim { entity: entity.clone(), bait: Bait::Known(bait) });
        for (field, value) in stores {
            let (address, entity) = (self.spill(0), entity.clone());
            ops.push(Op::Locate { to: address, entity, field: Expr::Const(field), words: 1 });
            ops.push(Op::Put { to: Pointee { address, word: 0, aliases: false }, value });
        }
        Some(())
    }

    fn claim(&mut self, to: Slot, entity: Expr, field: Expr, words: u32, ops: &mut Vec<Op>) {
        let known = if let Expr::Const(field) = field { self.bait(field, words) } else { None };
        let bait = known.map_or_else(|| Bait::Of { field: field.clone(), words }, Bait::Known);
        ops.push(Op::Claim { entity: entity.clone(), bait });
        ops.push(Op::Locate { to, entity, field, words });
    }

    fn bait(&mut self, field: u32, words: u32) -> Option<u16> {
        let entities = &self.core.memory.entities;
        let first = entities.locate(0, field, words)?;
        self.constants.extend(first..first + words);
        entities.bait_of(field, words)
    }

    /// A string is a pointer too.
    fn same_text(&mut self, body: &Body, strings: [Expr; 2], ops: &mut Vec<Op>) -> Option<Expr> {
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
