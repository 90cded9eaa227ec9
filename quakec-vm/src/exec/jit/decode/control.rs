//! Where each statement leads.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};

use super::arithmetic::ONE;
use super::{Body, Decoder};
use crate::exec::code::{Code, ends_block, is_far};
use crate::exec::jit::unit::{Calc::*, *};
use crate::progs;
use crate::progs::Opcode::{self, *};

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
                    if !body.is_framed {
                        return None;
                    }
                }
                return Some(End::Goto(self.onward(body, index)));
            }
        };
        let (taken, otherwise) = (self.jump(body, index)?, self.onward(body, index));
        if taken.to == otherwise.to && taken.counts == otherwise.counts && ops.is_empty() {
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
        // Only a way that is not counted, and passes no checkpoint.
        let is_free = |from: usize, to: usize| {
            body.statements.contains(&to) && !is_far(from, to) && !ends_block(to)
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
            kept: Vec::new(),
        });
        Some(Edge { to: self.unit.steps.len() - 1, counts: 0 })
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
}
