//! Chooses the handler for each statement.

use std::any::TypeId;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::cursor::{Op, handler, last_handler};
use super::ops::*;
use super::pairs::FAMILIES;
use super::{Handler, Instr};
use crate::FunctionInfo;
use crate::progs::{Opcode, Statement};

/// An operation, as the translator sees it.
pub(super) struct Choice {
    /// How many statements it covers.
    pub statements: usize,
    /// Whether it wants the statement's first two operands exchanged.
    pub swaps: bool,
    pub alone: Handler,
    pub ending_block: Handler,
    id: TypeId,
    gives: u32,
    /// What it becomes when the statement before it gives an operand.
    fed: Option<Box<FedChoices>>,
    /// What it becomes with a next statement that uses its result.
    joins: Option<Box<Joins>>,
}

enum Joins {
    Branch { when_true: Choice, when_false: Choice },
    Store { scalar: Choice, vector: Choice },
}

struct FedChoices {
    /// The sizes of operands `a` and `b`.
    words: [u32; 2],
    a: Choice,
    b: Choice,
    both: Choice,
}

fn of<O: Op>() -> Choice {
    Choice {
        statements: O::STATEMENTS,
        swaps: false,
        alone: handler::<O>,
        ending_block: last_handler::<O>,
        id: TypeId::of::<O>(),
        gives: O::GIVES,
        fed: None,
        joins: None,
    }
}

/// An operation on floats and vectors, with operands of these sizes.
fn feedable<O: Op>(words: [u32; 2]) -> Choice {
    let (a, b) = (of::<Fed<O, true, false>>(), of::<Fed<O, false, true>>());
    let both = of::<Fed<O, true, true>>();
    Choice { fed: Some(Box::new(FedChoices { words, a, b, both })), ..of::<O>() }
}

fn float_test<T: Test>() -> Choice {
    let when_true = feedable::<Branch<T, true>>([1, 1]);
    let when_false = feedable::<Branch<T, false>>([1, 1]);
    Choice { joins: Some(Box::new(Joins::Branch { when_true, when_false })), ..of::<Set<T>>() }
}

fn test<T: Test>() -> Choice {
    let (when_true, when_false) = (of::<Branch<T, true>>(), of::<Branch<T, false>>());
    Choice { joins: Some(Box::new(Joins::Branch { when_true, when_false })), ..of::<Set<T>>() }
}

impl Choice {
    fn swapped(self) -> Self {
        Self { swaps: true, ..self }
    }

    /// The operation that covers `first`, for which this was chosen, and `second` too if it can.
    pub(super) fn joined(&self, first: &Statement, next: Opcode, second: &Statement) -> &Self {
        use Opcode::*;
        let result = first.operands[2];
        match (self.joins.as_deref(), next, second.operands) {
            (Some(Joins::Branch { when_true, .. }), IF | IF_F, [a, ..]) if a == result => when_true,
            (Some(Joins::Branch { when_false, .. }), IFNOT | IFNOT_F, [a, ..]) if a == result => {
                when_false
            }
            (Some(Joins::Store { scalar, vector }), _, [_, b, 0]) if b == result => match next {
                STOREP_F | STOREP_S | STOREP_ENT | STOREP_FLD | STOREP_FNC | STOREP_I => scalar,
                STOREP_V => vector,
                _ => self,
            },
            _ => self,
        }
    }

    /// The operation for `instr`, which is reached only from `before`, chosen for `previous`.
    pub(super) fn fed_by(&self, instr: &Instr, before: &Self, previous: &Instr) -> &Self {
        let Some(fed) = &self.fed else { return self };
        // A result that partly overlaps a vector operand changes it on the way.
        let is_fed = |operand: u32, words: u32| {
            let is_stable = words == 1 || !(1..12).contains(&operand.abs_diff(instr.c));
            operand == previous.c && words <= before.gives && is_stable
        };
        match (is_fed(instr.a, fed.words[0]), is_fed(instr.b, fed.words[1])) {
            (true, true) => &fed.both,
            (true, false) => &fed.a,
            (false, true) => &fed.b,
            (false, false) => self,
        }
    }

    /// The handler that enters a function.
    pub(super) fn entry(function: &FunctionInfo) -> Handler {
        match function.parameter_sizes() {
            _ if function.locals.len() >= EnterLarge::MIN_LOCALS => handler::<EnterLarge>,
            [] => handler::<Enter<0, 0>>,
            [1] => handler::<Enter<1, 0>>,
            [3] => handler::<Enter<1, 0b1>>,
            [1, 1] => handler::<Enter<2, 0>>,
            [3, 1] => handler::<Enter<2, 0b01>>,
            [1, 3] => handler::<Enter<2, 0b10>>,
            [3, 3] => handler::<Enter<2, 0b11>>,
            [1, 1, 1] => handler::<Enter<3, 0>>,
            [1, 1, 1, 1] => handler::<Enter<4, 0>>,
            [1, 1, 1, 1, 1] => handler::<Enter<5, 0>>,
            [1, 1, 1, 1, 1, 1] => handler::<Enter<6, 0>>,
            _ => handler::<Enter<ANY_PARAMETERS, 0>>,
        }
    }
}

/// Every choice that the translator can make.
pub(super) struct Choices {
    by_opcode: Vec<Choice>,
    pairs: FxHashMap<(TypeId, TypeId), Handler>,
    /// A `STOREP` of one, two or three words that has an index.
    indexed: [Choice; 3],
    pub slow: Choice,
    pub far_jump: Choice,
    pub halt: Choice,
}

impl Choices {
    /// They are the same for every program.
    pub(super) fn get() -> &'static Self {
        static CHOICES: LazyLock<Choices> = LazyLock::new(Choices::new);
        &CHOICES
    }

    fn new() -> Self {
        let choice = |number| Opcode::from_number(number).map_or_else(of::<Slow>, choose);
        let pairs = FAMILIES.iter().copied().flatten().copied().flatten();
        Self {
            pairs: pairs.map(|&(first, second, handler)| ((first, second), handler)).collect(),
            by_opcode: (0..Opcode::LIMIT).map(choice).collect(),
            indexed: [of::<StoreIndexed<1>>(), of::<StoreIndexed<2>>(), of::<StoreIndexed<3>>()],
            slow: of::<Slow>(),
            far_jump: of::<FarJump>(),
            halt: of::<Halt>(),
        }
    }

    /// The handler for `first` when `second` follows it.
    pub(super) fn paired(&self, first: &Choice, second: &Choice) -> Handler {
        self.pairs.get(&(first.id, second.id)).copied().unwrap_or(first.alone)
    }

    pub(super) fn single(&self, opcode: Opcode, statement: &Statement) -> &Choice {
        use Opcode::*;
        match opcode {
            _ if statement.operands[2] == 0 => &self.by_opcode[opcode as usize],
            BOUNDCHECK => &self.slow,
            STOREP_F | STOREP_S | STOREP_ENT | STOREP_FLD | STOREP_FNC | STOREP_I => {
                &self.indexed[0]
            }
            STOREP_I64 => &self.indexed[1],
            STOREP_V => &self.indexed[2],
            _ => &self.by_opcode[opcode as usize],
        }
    }
}

/// An operation that can leave its statement to the slow path is never swapped.
fn choose(opcode: Opcode) -> Choice {
    use Opcode::*;
    match opcode {
        DONE | RETURN => of::<Return>(),
        CALL0 | CALL1 | CALL2 | CALL3 | CALL4 | CALL5 | CALL6 | CALL7 | CALL8 => of::<Call<0>>(),
        CALL1H => of::<Call<1>>(),
        CALL2H | CALL3H | CALL4H | CALL5H | CALL6H | CALL7H | CALL8H => of::<Call<2>>(),
        GOTO => of::<Jump>(),
        IF | IF_S => of::<If<true>>(),
        IFNOT | IFNOT_S => of::<If<false>>(),
        IF_F => of::<IfFloat<true>>(),
        IFNOT_F => of::<IfFloat<false>>(),
        SWITCH_F => of::<Switch<{ SWITCH_F as u32 }>>(),
        SWITCH_V => of::<Switch<{ SWITCH_V as u32 }>>(),
        SWITCH_S => of::<Switch<{ SWITCH_S as u32 }>>(),
        SWITCH_E | SWITCH_FNC | SWITCH_I => of::<Switch<{ SWITCH_E as u32 }>>(),
        CASE => of::<Case>(),
        CASERANGE => of::<CaseRange>(),
        STATE => of::<State>(),
        BOUNDCHECK => of::<CheckBound>(),

        STORE_F | STORE_S | STORE_ENT | STORE_FLD | STORE_FNC | STORE_I | STORE_P => of::<Move>(),
        LOAD_F | LOAD_S | LOAD_ENT | LOAD_FLD | LOAD_FNC | LOAD_I | LOAD_P => of::<LoadField<1>>(),
        STOREF_F | STOREF_S | STOREF_I => of::<StoreField<1>>(),
        LOADP_F | LOADP_S | LOADP_ENT | LOADP_FLD | LOADP_FNC | LOADP_I => of::<LoadPointer<1>>(),
        STOREP_F | STOREP_S | STOREP_ENT | STOREP_FLD | STOREP_FNC | STOREP_I => {
            of::<StorePointer<1>>()
        }
        LOADA_F | LOADA_S | LOADA_ENT | LOADA_FLD | LOADA_FNC | LOADA_I => of::<LoadArray<1>>(),
        ADDRESS => {
            let (scalar, vector) = (of::<AddressAndStore<1>>(), of::<AddressAndStore<3>>());
            Choice { joins: Some(Box::new(Joins::Store { scalar, vector })), ..of::<Address>() }
        }
        STORE_V => of::<MoveV>(),
        STORE_I64 => of::<Move64>(),
        STORE_IF => of::<MoveIToF>(),
        STORE_FI => of::<MoveFToI>(),
        LOAD_V => of::<LoadField<3>>(),
        LOAD_I64 => of::<LoadField<2>>(),
        STOREF_V => of::<StoreField<3>>(),
        STOREF_I64 => of::<StoreField<2>>(),
        LOADP_V => of::<LoadPointer<3>>(),
        LOADP_I64 => of::<LoadPointer<2>>(),
        STOREP_V => of::<StorePointer<3>>(),
        STOREP_I64 => of::<StorePointer<2>>(),
        LOADA_V => of::<LoadArray<3>>(),
        LOADA_I64 => of::<LoadArray<2>>(),
        GLOBALADDRESS => of::<GlobalAddress>(),
        ADDSTOREP_F => of::<UpdatePointer<Add>>(),
        SUBSTOREP_F => of::<UpdatePointer<Subtract>>(),
        MULSTOREP_F => of::<UpdatePointer<Multiply>>(),
        DIVSTOREP_F => of::<UpdatePointer<Divide>>(),
        BITSETSTOREP_F => of::<UpdatePointer<SetBits>>(),
        BITCLRSTOREP_F => of::<UpdatePointer<ClearBits>>(),

        ADD_F => feedable::<AddF>([1, 1]),
        SUB_F => feedable::<SubF>([1, 1]),
        MUL_F => feedable::<MulF>([1, 1]),
        DIV_F => feedable::<DivF>([1, 1]),
        BITAND_F => feedable::<BitAndF>([1, 1]),
        BITOR_F => feedable::<BitOrF>([1, 1]),
        ADDSTORE_F => of::<AddToF>(),
        SUBSTORE_F => of::<SubToF>(),
        MULSTORE_F => of::<MulToF>(),
        DIVSTORE_F => of::<DivToF>(),
        BITSETSTORE_F => of::<BitSetToF>(),
        BITCLRSTORE_F => of::<BitClearToF>(),
        ADD_V => feedable::<AddV>([3, 3]),
        SUB_V => feedable::<SubV>([3, 3]),
        MUL_V => feedable::<Dot>([3, 3]),
        MUL_VF => feedable::<MulVF>([3, 1]),
        MUL_FV => feedable::<MulVF>([3, 1]).swapped(),
        MUL_VI => of::<MulVI>(),
        MUL_IV => of::<MulVI>().swapped(),
        DIV_VF => feedable::<DivVF>([3, 1]),
        ADDSTORE_V => of::<AddToV>(),
        SUBSTORE_V => of::<SubToV>(),
        MULSTORE_VF => of::<MulToVF>(),

        ADD_I => of::<AddI>(),
        SUB_I | SUB_S => of::<SubI>(),
        MUL_I => of::<MulI>(),
        DIV_I => of::<DivI>(),
        DIV_U => of::<DivU>(),
        BITAND_I => of::<BitAndI>(),
        BITOR_I => of::<BitOrI>(),
        BITXOR_I => of::<BitXorI>(),
        LSHIFT_I => of::<ShiftLeftI>(),
        RSHIFT_I => of::<ShiftRightI>(),
        RSHIFT_U => of::<ShiftRightU>(),
        ADD_PIW => of::<AddWords>(),
        ADD_SF => of::<AddBytes>(),
        BITEXTEND_I => of::<BitsOfI>(),
        BITEXTEND_U => of::<BitsOfU>(),
        BITCOPY_I => of::<BitsInto>(),
        ADD_FI => of::<AddFI>(),
        ADD_IF => of::<AddFI>().swapped(),
        SUB_FI => of::<SubFI>(),
        SUB_IF => of::<SubIF>(),
        MUL_FI => of::<MulFI>(),
        MUL_IF => of::<MulFI>().swapped(),
        DIV_FI => of::<DivFI>(),
        DIV_IF => of::<DivIF>(),
        BITAND_FI => of::<BitAndFI>(),
        BITAND_IF => of::<BitAndFI>().swapped(),
        BITOR_FI => of::<BitOrFI>(),
        BITOR_IF => of::<BitOrFI>().swapped(),

        ADD_I64 => of::<AddL>(),
        SUB_I64 => of::<SubL>(),
        MUL_I64 => of::<MulL>(),
        DIV_I64 => of::<DivL>(),
        DIV_U64 => of::<DivUL>(),
        BITAND_I64 => of::<BitAndL>(),
        BITOR_I64 => of::<BitOrL>(),
        BITXOR_I64 => of::<BitXorL>(),
        LSHIFT_I64I => of::<ShiftLeftL>(),
        RSHIFT_I64I => of::<ShiftRightL>(),
        RSHIFT_U64I => of::<ShiftRightUL>(),
        ADD_D => of::<AddD>(),
        SUB_D => of::<SubD>(),
        MUL_D => of::<MulD>(),
        DIV_D => of::<DivD>(),

        CONV_ITOF => of::<IToF>(),
        CONV_FTOI => of::<FToI>(),
        CONV_UF => of::<UToF>(),
        CONV_FU => of::<FToU>(),
        CONV_UI64 => of::<UToL>(),
        CONV_II64 => of::<IToL>(),
        CONV_I64I => of::<LToI>(),
        CONV_FD => of::<FToD>(),
        CONV_DF => of::<DToF>(),
        CONV_I64F => of::<LToF>(),
        CONV_FI64 => of::<FToL>(),
        CONV_I64D => of::<LToD>(),
        CONV_DI64 => of::<DToL>(),
        CONV_U64D => of::<ULToD>(),
        CONV_DU64 => of::<DToUL>(),
        CONV_U64F => of::<ULToF>(),
        CONV_FU64 => of::<FToUL>(),

        EQ_F => float_test::<EqF>(),
        NE_F => test::<NeF>(),
        LT_F => float_test::<LtF>(),
        GT_F => float_test::<LtF>().swapped(),
        LE_F => float_test::<LeF>(),
        GE_F => float_test::<LeF>().swapped(),
        AND_F => test::<AndF>(),
        OR_F => test::<OrF>(),
        NOT_F => test::<NotF>(),
        EQ_V => test::<EqV>(),
        NE_V => test::<NeV>(),
        NOT_V => test::<NotV>(),
        EQ_S => test::<EqS<true>>(),
        NE_S => test::<EqS<false>>(),
        NOT_S => test::<NotS>(),
        EQ_E | EQ_FNC => test::<EqWord>(),
        NE_E | NE_FNC => test::<NeWord>(),
        NOT_ENT => test::<NotWord>(),
        NOT_FNC => test::<NotFunction>(),
        EQ_I => test::<EqI>(),
        NE_I => test::<NeI>(),
        LT_I => test::<LtI>(),
        GT_I => test::<LtI>().swapped(),
        LE_I => test::<LeI>(),
        GE_I => test::<LeI>().swapped(),
        LT_U => test::<LtU>(),
        LE_U => test::<LeU>(),
        AND_I => test::<AndI>(),
        OR_I => test::<OrI>(),
        NOT_I => test::<NotI>(),
        EQ_FI => test::<EqFI>(),
        EQ_IF => test::<EqFI>().swapped(),
        NE_FI => test::<NeFI>(),
        NE_IF => test::<NeFI>().swapped(),
        LT_FI => test::<LtFI>(),
        GT_IF => test::<LtFI>().swapped(),
        LE_FI => test::<LeFI>(),
        GE_IF => test::<LeFI>().swapped(),
        GT_FI => test::<GtFI>(),
        LT_IF => test::<GtFI>().swapped(),
        GE_FI => test::<GeFI>(),
        LE_IF => test::<GeFI>().swapped(),
        AND_FI => test::<AndFI>(),
        AND_IF => test::<AndFI>().swapped(),
        OR_FI => test::<OrFI>(),
        OR_IF => test::<OrFI>().swapped(),
        EQ_I64 => test::<EqL>(),
        NE_I64 => test::<NeL>(),
        LT_I64 => test::<LtL>(),
        LE_I64 => test::<LeL>(),
        LT_U64 => test::<LtUL>(),
        LE_U64 => test::<LeUL>(),
        EQ_D => test::<EqD>(),
        NE_D => test::<NeD>(),
        LT_D => test::<LtD>(),
        LE_D => test::<LeD>(),

        _ => of::<Slow>(),
    }
}
