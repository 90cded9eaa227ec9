//! Decodes a call: as an intrinsic, an inlined body or a real call.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};

use super::arithmetic::{ONE, dot};
use super::{Body, Decoder};
use crate::exec::Intrinsic;
use crate::exec::jit::unit::{Calc::*, *};
use crate::progs::{Opcode, PARAMETERS, RETURN};

/// The most statements of an inlined call that have run, those of its own callees included.
const MAX_INLINED: usize = 24;
/// As many, if inlining is all that spares a function its frame, or the call is in a loop.
const MAX_INLINED_WITH_GAIN: usize = 128;
/// The most statements of an inlined function, whether or not they have run.
pub(crate) const MAX_INLINED_BODY: usize = 256;

/// What inlining may still add to a unit.
pub(super) struct Allowance {
    /// Counts of the runaway counter between two checkpoints. They must stay within the slack that
    /// those ask for.
    counts: usize,
    /// Statements decoded, in failed attempts too.
    work: usize,
    /// Statements that have run, within the outermost call that is being inlined.
    statements: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { counts: 200, work: 4096, statements: 0 }
    }
}

impl Decoder<'_> {
    pub(super) fn call_statement(
        &mut self,
        body: &Body,
        index: usize,
        opcode: Opcode,
        ops: &mut Vec<Op>,
    ) -> Option<End> {
        let ([a, b, c], arguments) = (self.operands(index), opcode.arguments()?);
        let first_parameter = self.core.memory.globals.start + PARAMETERS;
        for (parameter, operand) in [(1, c), (0, b)] {
            if opcode.roles()[parameter + 1].is_global() {
                self.copy(body, operand, first_parameter + parameter as u32 * 3, 3, ops);
            }
        }
        // The callee's return pays for coming back.
        let next = self.edge(body, index + 1, 0);
        let paid = Edge { counts: 1, ..next };
        let callee = self.read(body.scope, a);
        // A variable is taken to go on holding the builtin that it holds now.
        let (function, before) = (self.core.memory.get::<u32>(a), ops.len());
        let is_fixed = matches!(callee, Expr::Const(_));
        if let Some(intrinsic) = self.intrinsics.get(function as usize).copied().flatten()
            && self.allowance.counts > 0
            && (is_fixed || !self.notes.is_irregular[index])
        {
            let is_same = CompareI(IntCC::Equal).of([callee.clone(), Expr::Const(function)]);
            ops.extend((!is_fixed).then_some(Op::Require(is_same)));
            if self.intrinsic(body, index, intrinsic, arguments, ops) {
                self.allowance.counts -= 1;
                ops.extend(self.core.is_sampling().then_some(Op::Count(function)));
                return Some(End::Goto(paid));
            }
            ops.truncate(before);
        }
        let callee = match callee {
            Expr::Const(function) if self.program.entry(function as usize).is_null() => {
                match function < self.unit.layout.functions {
                    true => Callee::Builtin { function, arguments },
                    false => Callee::Value(Expr::Const(function)),
                }
            }
            Expr::Const(function) => {
                if let Some(entry) = self.inline(body, index, function as usize, paid) {
                    return Some(End::Goto(Edge { to: entry, counts: 1 }));
                }
                if let Some(framing) = &mut self.unit.framing {
                    framing.recurses |= function == self.unit.scopes[0].routine;
                }
                Callee::Function(function)
            }
            value => Callee::Value(value),
        };
        if !body.is_framed {
            return None;
        }
        if !matches!(callee, Callee::Builtin { .. })
            && body.statements.contains(&(index + 1))
            && self.notes.has_run[index + 1]
        {
            self.unit.points.push(next.to);
        }
        ops.push(Op::Call(callee));
        Some(End::Goto(next))
    }

    fn inline(&mut self, body: &Body, index: usize, function: usize, back: Edge) -> Option<StepId> {
        let statements = self.notes.bodies[function].clone();
        let has_run = self.notes.has_run.count_ones(statements.clone());
        let looped = body.looped[index - body.statements.start];
        if body.returns_to.is_none() {
            let has_gain = looped || !body.is_framed;
            self.allowance.statements = if has_gain { MAX_INLINED_WITH_GAIN } else { MAX_INLINED };
        }
        // `PUSH` takes from the room that calls without frames count on.
        let pushes = |index| self.program.progs.verified(index) == Some(Opcode::PUSH);
        if has_run == 0 || statements.len() > MAX_INLINED_BODY || statements.clone().any(pushes) {
            return None;
        }
        self.allowance.statements = self.allowance.statements.checked_sub(has_run)?;
        self.allowance.work = self.allowance.work.checked_sub(statements.len())?;
        // The call, the return, and leaving a block of statements.
        let counts = self.allowance.counts;
        self.allowance.counts = counts.checked_sub(4)?;

        let (steps, scopes) = (self.unit.steps.len(), self.unit.scopes.len());
        let entry = self.call(function, Some((body, index, back)), false, looped);
        match entry {
            Some(_) => self.unit.steps[back.to].carries = true,
            None => {
                self.unit.steps.truncate(steps);
                self.unit.scopes.truncate(scopes);
                self.allowance.counts = counts;
            }
        }
        entry
    }

    /// The string that a call seems to pass, and the address of the answer for it.
    fn answer(&self, call: usize) -> Option<(u32, usize)> {
        let progs = &self.program.progs;
        let word = match progs.verified(call)?.roles()[1].is_global() {
            true => self.operands(call)[1],
            false => {
                let before = call.checked_sub(1)?;
                progs.verified(before)?.roles()[0].is_global().then(|| self.operands(before)[0])?
            }
        };
        let name = self.core.memory.get(word);
        let answer = self.core.answers.get(&name).filter(|_| !self.notes.is_irregular[call])?;
        Some((name, answer.0.as_ptr().expose_provenance()))
    }

    /// False if it cannot stand for the builtin with this many arguments.
    fn intrinsic(
        &mut self,
        body: &Body,
        index: usize,
        it: Intrinsic,
        arguments: u32,
        ops: &mut Vec<Op>,
    ) -> bool {
        let globals = self.core.memory.globals.start;
        let [a, b, c] = [0, 3, 6].map(|word| self.read(body.scope, globals + PARAMETERS + word));
        let vector = self.vector(body, globals + PARAMETERS);
        let to = self.slot(body.scope, globals + RETURN);
        let pick = |order, a: &Expr, b: &Expr, otherwise: &Expr| {
            Choose.of([CompareF(order).of([a.clone(), b.clone()]), b.clone(), otherwise.clone()])
        };
        let length = SquareRoot.of([dot(vector.clone(), vector.clone())]);
        let value = match it {
            Intrinsic::Floor => Floor.of([a]),
            Intrinsic::Ceil => Ceil.of([a]),
            Intrinsic::Abs => Abs.of([a]),
            Intrinsic::SquareRoot => SquareRoot.of([a]),
            Intrinsic::Min | Intrinsic::Max if arguments > 2 => return false,
            Intrinsic::Min => pick(FloatCC::GreaterThan, &b, &a, &b),
            Intrinsic::Max => pick(FloatCC::LessThan, &b, &a, &b),
            Intrinsic::Bound => {
                pick(FloatCC::GreaterThan, &b, &c, &pick(FloatCC::LessThan, &b, &a, &b))
            }
            Intrinsic::Length => length,
            Intrinsic::Normalize => {
                let [size, scale] = [0, 1].map(|word| self.spill(word));
                ops.push(Op::Set { to: size, value: length });
                ops.push(Op::Set { to: scale, value: DivF.of([ONE, Expr::Slot(size)]) });
                for (component, word) in vector.into_iter().zip(globals + RETURN..) {
                    let is_zero = CompareF(FloatCC::Equal).of([Expr::Slot(size), Expr::Const(0)]);
                    let scaled = MulF.of([component, Expr::Slot(scale)]);
                    let value = Choose.of([is_zero, Expr::Const(0), scaled]);
                    ops.push(Op::Set { to: self.slot(body.scope, word), value });
                }
                return true;
            }
            Intrinsic::Answer => {
                let Some((name, address)) = self.answer(index) else { return false };
                ops.push(Op::Require(CompareI(IntCC::Equal).of([a, Expr::Const(name)])));
                ops.push(Op::Answer { to, address });
                return true;
            }
            Intrinsic::Pure(function) => {
                ops.push(Op::Pure { to, function: function as usize, argument: a });
                return true;
            }
        };
        ops.push(Op::Set { to, value });
        true
    }
}
