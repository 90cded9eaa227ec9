//! Works out expressions, and keeps each result in the form that cost least.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::Ieee32;
use cranelift_codegen::ir::types::{F32, F32X4, F64, I32, I32X4, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};

use super::Emitter;
use crate::exec::float::{INVALID, QUIET};
use crate::exec::jit::unit::{Calc, Expr};
use crate::to_int;

/// Every int from 0 up to this is a float too.
const EXACT: u32 = 1 << 24;

/// A word's bits.
#[derive(Clone, Copy)]
pub(super) enum Held {
    Const(u32),
    /// It `is_exact` if it is known to lie within [`EXACT`]. One that was made of a float may be in
    /// the `lanes` of a vector too, from where it is sooner a float again.
    Int {
        value: Value,
        is_exact: bool,
        lanes: Option<Value>,
    },
    Float(Value),
    /// The float nearest to an int.
    Whole {
        value: Value,
        is_exact: bool,
        lanes: Option<Value>,
    },
    /// `bits` if `flag` is not 0, or if it is negated and is 0. Otherwise 0.
    Test {
        flag: Value,
        is_negated: bool,
        bits: u32,
    },
    /// The pointer to memory that is this native address. It has been checked.
    Address {
        base: Value,
        offset: i32,
    },
}

impl Held {
    pub(super) fn of(value: Value, kind: Type) -> Self {
        if kind == F32 {
            Self::Float(value)
        } else {
            Self::Int { value, is_exact: false, lanes: None }
        }
    }

    pub(super) fn test(flag: Value) -> Self {
        Self::Test { flag, is_negated: false, bits: 1 }
    }

    fn is_exact(self) -> bool {
        matches!(self, Self::Const(..EXACT) | Self::Int { is_exact: true, .. })
    }
}

/// The reciprocal of a power of two, to multiply by which is exactly to divide.
fn exact_reciprocal(bits: u32) -> Option<u32> {
    let (number, reciprocal) = (f32::from_bits(bits), 1.0 / f32::from_bits(bits));
    (bits << 9 == 0 && number.is_normal() && reciprocal.is_normal()).then(|| reciprocal.to_bits())
}

impl Emitter<'_, '_> {
    pub(super) fn value(&mut self, expr: &Expr, kind: Type) -> Value {
        let held = self.evaluate(expr, kind);
        self.convert(held, kind)
    }

    /// The same bits, as an `I32` or an `F32`.
    pub(super) fn convert(&mut self, held: Held, kind: Type) -> Value {
        let value = match held {
            Held::Const(bits) if kind == F32 => self.ins().f32const(Ieee32::with_bits(bits)),
            Held::Const(bits) => self.int(bits),
            Held::Int { value, .. } | Held::Float(value) => value,
            Held::Whole { lanes: Some(lanes), .. } => {
                let floats = self.ins().fcvt_from_sint(F32X4, lanes);
                self.ins().extractlane(floats, 0)
            }
            Held::Whole { value, .. } => self.ins().fcvt_from_sint(F32, value),
            Held::Test { flag, is_negated, bits } => {
                let [yes, no] = [bits, 0].map(|bits| self.int(bits));
                let (set, clear) = if is_negated { (no, yes) } else { (yes, no) };
                self.ins().select(flag, set, clear)
            }
            Held::Address { base, offset } => {
                let start = self.b.ins().isub(base, self.memory);
                let start = self.ins().ireduce(I32, start);
                self.ins().iadd_imm_s(start, i64::from(offset))
            }
        };
        match self.b.func.dfg.value_type(value) == kind {
            true => value,
            false => self.ins().bitcast(kind, MemFlagsData::new(), value),
        }
    }

    /// A value that is not 0 just when any bit of `held` is set, or with `true`, when none is.
    pub(super) fn flag(&mut self, held: Held) -> (Value, bool) {
        match held {
            Held::Test { flag, is_negated, .. } => (flag, is_negated),
            Held::Whole { value, .. } => (value, false),
            _ => (self.convert(held, I32), false),
        }
    }

    /// A test as a byte that is 1 or 0.
    pub(super) fn truth(&mut self, held: Held) -> Value {
        let (flag, is_negated) = self.flag(held);
        if self.b.func.dfg.value_type(flag) != I32 && !is_negated {
            return flag;
        }
        self.ins().icmp_imm_u(if is_negated { IntCC::Equal } else { IntCC::NotEqual }, flag, 0)
    }

    /// A slot that has to be loaded is loaded as a `kind`.
    pub(super) fn evaluate(&mut self, expr: &Expr, kind: Type) -> Held {
        let (calc, operands) = match *expr {
            Expr::Const(bits) => return Held::Const(bits),
            Expr::Slot(slot) => return self.held(slot, kind),
            Expr::Apply(calc, ref operands) => (calc, operands),
        };
        let kind = if calc.takes_floats() { F32 } else { I32 };
        let mut held = [Held::Const(0); 3];
        for (held, operand) in held.iter_mut().zip(operands) {
            *held = self.evaluate(operand, kind);
        }
        self.shortcut(calc, held).unwrap_or_else(|| {
            let values: Vec<_> =
                held[..operands.len()].iter().map(|&x| self.convert(x, kind)).collect();
            self.calculate(calc, held, values[0], values[values.len() - 1])
        })
    }

    /// The result, if the form of the operands gives it more cheaply than their bits would.
    fn shortcut(&mut self, calc: Calc, [a, b, c]: [Held; 3]) -> Option<Held> {
        use Held::*;
        Some(match (calc, a, b) {
            (Calc::Truncate, Const(bits), _) => Const(to_int(f32::from_bits(bits)) as u32),
            (Calc::Truncate, Whole { value, is_exact: true, lanes }, _) => {
                Int { value, is_exact: true, lanes }
            }
            (Calc::Float, Const(bits), _) => Const((bits as i32 as f32).to_bits()),
            (Calc::Float, Int { value, is_exact, lanes }, _) => Whole { value, is_exact, lanes },
            (Calc::Float, Test { flag, is_negated, bits: 1 }, _) => {
                Test { flag, is_negated, bits: 1f32.to_bits() }
            }
            (Calc::DivF, _, Const(bits)) => {
                let [a, b] = [a, Const(exact_reciprocal(bits)?)].map(|x| self.convert(x, F32));
                Float(self.arithmetic(Calc::MulF, a, b))
            }
            (Calc::ShiftLeft, Const(a), Const(b)) => Const(a.wrapping_shl(b)),
            (Calc::AddI, Const(a), Const(b)) => Const(a.wrapping_add(b)),
            (Calc::AddI | Calc::SubI, _, Const(0)) => a,

            (Calc::NonZero, Const(bits), _) => Const((bits != 0).into()),
            (Calc::Truthy, Const(bits), _) => Const((bits << 1 != 0).into()),
            (Calc::NonZero, ..) | (Calc::Truthy, Test { .. } | Whole { .. }, _) => {
                let (flag, is_negated) = self.flag(a);
                Test { flag, is_negated, bits: 1 }
            }
            (
                Calc::CompareF(order @ (FloatCC::Equal | FloatCC::NotEqual)),
                Test { .. } | Whole { .. },
                Const(0),
            ) => {
                let (flag, is_negated) = self.flag(a);
                Test { flag, is_negated: is_negated != (order == FloatCC::Equal), bits: 1 }
            }
            (Calc::Not, Const(holds), _) => Const(holds ^ 1),
            (Calc::Not, ..) => {
                let (flag, is_negated) = self.flag(a);
                Test { flag, is_negated: !is_negated, bits: 1 }
            }
            (Calc::And, Const(0), _) | (Calc::And, _, Const(0)) => Const(0),
            (Calc::And, Const(a), Const(b)) => Const(a & b),
            (Calc::Or, Const(a), Const(b)) => Const(a | b),
            (Calc::And, Const(1), test @ Test { bits: 1, .. })
            | (Calc::And, test @ Test { bits: 1, .. }, Const(1)) => test,
            (Calc::Or, Const(1), Test { bits: 1, .. }) => Const(1),
            (Calc::Or, Const(0), other) | (Calc::Or, other, Const(0)) => other,
            (Calc::And | Calc::Or, Test { bits: 1, .. }, Test { bits: 1, .. }) => {
                let [a, b] = [a, b].map(|test| self.truth(test));
                Held::test(if calc == Calc::And {
                    self.ins().band(a, b)
                } else {
                    self.ins().bor(a, b)
                })
            }
            (Calc::Choose, ..) => {
                let flag = self.truth(a);
                let [b, c] = [b, c].map(|x| self.convert(x, F32));
                Float(self.ins().select(flag, b, c))
            }
            _ => return None,
        })
    }

    /// `a` and `b` are the first operand and the last.
    fn calculate(&mut self, calc: Calc, held: [Held; 3], a: Value, b: Value) -> Held {
        let int = |value| Held::of(value, I32);
        match calc {
            Calc::AddF | Calc::SubF | Calc::MulF | Calc::DivF => {
                Held::Float(self.arithmetic(calc, a, b))
            }
            Calc::CompareF(order) => Held::test(self.ins().fcmp(order, a, b)),
            Calc::Floor => Held::Float(self.ins().floor(a)),
            Calc::Ceil => Held::Float(self.ins().ceil(a)),
            Calc::Abs => Held::Float(self.ins().fabs(a)),
            Calc::SquareRoot => Held::Float(self.ins().sqrt(a)),
            Calc::NextThink => {
                let (time, delay) = (self.ins().fpromote(F64, a), self.ins().f64const(0.1));
                let sum = self.ins().fadd(time, delay);
                Held::Float(self.ins().fdemote(F32, sum))
            }
            Calc::Truncate => self.truncate(a),

            Calc::AddI => int(self.ins().iadd(a, b)),
            Calc::SubI => int(self.ins().isub(a, b)),
            Calc::MulI => int(self.ins().imul(a, b)),
            Calc::DivI => int(match held[1] {
                Held::Const(divisor @ 1..0x8000_0000) => self.divide_by(a, divisor),
                _ => self.divide(a, b),
            }),
            Calc::And => {
                let is_exact = held[0].is_exact() || held[1].is_exact();
                let lanes = self.lanes(held).map(|[a, b]| self.ins().band(a, b));
                Held::Int { value: if a == b { a } else { self.ins().band(a, b) }, is_exact, lanes }
            }
            Calc::Or => {
                let is_exact = held[0].is_exact() && held[1].is_exact();
                let lanes = self.lanes(held).map(|[a, b]| self.ins().bor(a, b));
                Held::Int { value: self.ins().bor(a, b), is_exact, lanes }
            }
            Calc::Xor => int(self.ins().bxor(a, b)),
            Calc::ShiftLeft => int(self.ins().ishl(a, b)),
            Calc::ShiftRight => int(self.ins().sshr(a, b)),
            Calc::ShiftRightUnsigned => int(self.ins().ushr(a, b)),
            Calc::CompareI(order) => Held::test(self.ins().icmp(order, a, b)),
            Calc::Float => Held::Whole { value: a, is_exact: false, lanes: None },
            Calc::Truthy => Held::test(self.ins().ishl_imm_u(a, 1)),
            Calc::NonZero | Calc::Not | Calc::Choose => unreachable!("each has a shortcut"),
        }
    }

    /// As [`Float`](crate::exec::Float).
    fn arithmetic(&mut self, calc: Calc, a: Value, b: Value) -> Value {
        // Cranelift would exchange the operands to fold a load of the first. This hides that load,
        // and makes no instruction.
        let first = self.ins().bitcast(F32, MemFlagsData::new(), a);
        let result = match calc {
            Calc::AddF => self.ins().fadd(first, b),
            Calc::SubF => self.ins().fsub(a, b),
            Calc::MulF => self.ins().fmul(first, b),
            _ => self.ins().fdiv(a, b),
        };
        if cfg!(target_arch = "x86_64") {
            return result;
        }
        let [unwatched, invalid] =
            [QUIET, INVALID].map(|bits| self.convert(Held::Const(bits), F32));
        let mut if_nan = |x, then, otherwise| {
            let is_nan = self.ins().fcmp(FloatCC::Unordered, x, x);
            self.ins().select(is_nan, then, otherwise)
        };
        let second = if_nan(b, b, invalid);
        let nan = if_nan(a, a, second);
        let nan = self.ins().bor(nan, unwatched);
        let is_nan = self.ins().fcmp(FloatCC::Unordered, result, result);
        self.ins().select(is_nan, nan, result)
    }

    /// Two ints as vectors, if neither has to leave the registers for ints.
    fn lanes(&mut self, [a, b, _]: [Held; 3]) -> Option<[Value; 2]> {
        match (a, b) {
            (Held::Int { lanes: a, .. }, Held::Int { lanes: b, .. }) => Some([a?, b?]),
            (Held::Int { lanes, .. }, Held::Const(bits))
            | (Held::Const(bits), Held::Int { lanes, .. }) => {
                let (lanes, bytes) = (lanes?, u128::from(bits).to_le_bytes());
                let constant = self.b.func.dfg.constants.insert(bytes[..].into());
                Some([lanes, self.ins().vconst(I32X4, constant)])
            }
            _ => None,
        }
    }

    /// As [`to_int`].
    fn truncate(&mut self, x: Value) -> Held {
        if cfg!(target_arch = "x86_64") {
            let floats = self.ins().splat(F32X4, x);
            let lanes = self.ins().x86_cvtt2dq(I32X4, floats);
            // Taken out as a float, the first lane needs only a move.
            let bits = self.ins().bitcast(F32X4, MemFlagsData::new(), lanes);
            let first = self.ins().extractlane(bits, 0);
            let value = self.ins().bitcast(I32, MemFlagsData::new(), first);
            return Held::Int { value, is_exact: false, lanes: Some(lanes) };
        }
        let (size, limit) = (self.ins().fabs(x), self.ins().f32const(2_147_483_648.0));
        let fits = self.ins().fcmp(FloatCC::LessThan, size, limit);
        let (int, otherwise) = (self.ins().fcvt_to_sint_sat(I32, x), self.int(1 << 31));
        Held::of(self.ins().select(fits, int, otherwise), I32)
    }

    /// Multiplies by the reciprocal of a positive int, as Granlund and Montgomery do.
    fn divide_by(&mut self, a: Value, divisor: u32) -> Value {
        let shift = 31 + divisor.next_power_of_two().ilog2();
        let wide = self.ins().sextend(I64, a);
        let product = self.ins().imul_imm_u(wide, (1 << shift) / i64::from(divisor) + 1);
        let floor = self.ins().sshr_imm_u(product, i64::from(shift));
        let (floor, sign) = (self.ins().ireduce(I32, floor), self.ins().sshr_imm_u(a, 31));
        self.ins().isub(floor, sign)
    }

    /// Division by 0 gives 0, and an overflow the largest int.
    fn divide(&mut self, a: Value, b: Value) -> Value {
        let [zero, one, least, most] = [0, 1, 1 << 31, i32::MAX as u32].map(|bits| self.int(bits));
        let next = self.ins().iadd(b, one);
        let is_plain = self.ins().icmp(IntCC::UnsignedGreaterThan, next, one);
        let divisor = self.ins().select(is_plain, b, one);
        let quotient = self.ins().sdiv(a, divisor);
        let (is_least, negated) = (self.ins().icmp(IntCC::Equal, a, least), self.ins().ineg(a));
        let negated = self.ins().select(is_least, most, negated);
        let special = self.ins().select(b, negated, zero);
        self.ins().select(is_plain, quotient, special)
    }
}
