//! The opcodes that only work out one word from others.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};

use crate::exec::jit::unit::Calc::{self, *};
use crate::exec::jit::unit::Expr;
use crate::progs::Opcode::{self, *};

pub(super) const ONE: Expr = Expr::Const(1f32.to_bits());

pub(super) fn dot(a: [Expr; 3], b: [Expr; 3]) -> Expr {
    fold(AddF, MulF, a, b)
}

/// Applies `each` to the components in pairs, and `join` to the results in order.
pub(super) fn fold(
    join: Calc,
    each: Calc,
    [ax, ay, az]: [Expr; 3],
    [bx, by, bz]: [Expr; 3],
) -> Expr {
    join.of([join.of([each.of([ax, bx]), each.of([ay, by])]), each.of([az, bz])])
}

/// `index` words past a pointer.
pub(super) fn indexed(pointer: Expr, index: Expr) -> Expr {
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
pub(super) fn scalar(opcode: Opcode, a: Expr, b: Expr) -> Option<Expr> {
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
