//! The instruction set: each opcode's number, and what it does with its three operands.

/// What a statement does with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Nothing.
    No,
    /// Reads this many words.
    Read(u32),
    /// Writes this many words.
    Write(u32),
    /// Reads this many words, then writes them.
    Modify(u32),
    /// Reads a value of unknown type: one word for certain, and perhaps three.
    Any3,
    /// Takes its address, or indexes from it.
    Array,
    /// It is a distance in statements.
    Jump,
    /// It is a plain number.
    Number,
}

impl Role {
    /// Whether the operand is the number of a global.
    pub(crate) fn is_global(self) -> bool {
        !matches!(self, Self::No | Self::Jump | Self::Number)
    }

    /// How many words the statement is certain to use.
    pub(crate) fn words(self) -> u32 {
        match self {
            Self::Read(words) | Self::Write(words) | Self::Modify(words) => words,
            Self::Any3 | Self::Array => 1,
            Self::No | Self::Jump | Self::Number => 0,
        }
    }
}

use Role::{Any3, Array, Jump, No, Number};
const R1: Role = Role::Read(1);
const R2: Role = Role::Read(2);
const R3: Role = Role::Read(3);
const W1: Role = Role::Write(1);
const W2: Role = Role::Write(2);
const W3: Role = Role::Write(3);
const M1: Role = Role::Modify(1);
const M3: Role = Role::Modify(3);

macro_rules! opcodes {
    ($($roles:tt: $($name:ident = $number:literal),+;)+) => {
        /// An opcode that the machine runs, named as in QuakeC's `asm` statement.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[repr(u32)]
        pub(crate) enum Opcode {
            $($($name = $number,)+)+
        }

        impl Opcode {
            #[inline]
            pub(crate) fn from_number(number: u32) -> Option<Self> {
                *BY_NUMBER.get(number as usize)?
            }

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $($(Self::$name => stringify!($name),)+)+
                }
            }

            #[inline]
            pub(crate) fn roles(self) -> &'static [Role; 3] {
                &ROLES[self as usize]
            }
        }

        // Tables, because loading asks several times for each statement and a `match` mispredicts.
        static BY_NUMBER: [Option<Opcode>; Opcode::LIMIT as usize] = {
            let mut table = [None; Opcode::LIMIT as usize];
            $($(table[$number] = Some(Opcode::$name);)+)+
            table
        };

        static ROLES: [[Role; 3]; Opcode::LIMIT as usize] = {
            let mut table = [[No; 3]; Opcode::LIMIT as usize];
            $($(table[$number] = $roles;)+)+
            table
        };
    };
}

opcodes! {
    [Any3, No, No]: DONE = 0, RETURN = 43;
    [R1, R1, W1]: MUL_F = 1, DIV_F = 5, ADD_F = 6, SUB_F = 8, EQ_F = 10, EQ_S = 12, EQ_E = 13,
        EQ_FNC = 14, NE_F = 15, NE_S = 17, NE_E = 18, NE_FNC = 19, LE_F = 20, GE_F = 21, LT_F = 22,
        GT_F = 23, LOAD_F = 24, LOAD_S = 26, LOAD_ENT = 27, LOAD_FLD = 28, LOAD_FNC = 29,
        ADDRESS = 30, AND_F = 62, OR_F = 63, BITAND_F = 64, BITOR_F = 65, MULSTOREP_F = 68,
        DIVSTOREP_F = 71, ADDSTOREP_F = 74, SUBSTOREP_F = 78, RAND2 = 94, ADD_I = 116,
        ADD_FI = 117, ADD_IF = 118, SUB_I = 119, SUB_FI = 120, SUB_IF = 121, LOAD_I = 126,
        BITAND_I = 130, BITOR_I = 131, MUL_I = 132, DIV_I = 133, EQ_I = 134, NE_I = 135,
        BITXOR_I = 140, RSHIFT_I = 141, LSHIFT_I = 142, ADD_PIW = 144, LOAD_P = 153, LOADP_F = 154,
        LOADP_S = 156, LOADP_ENT = 157, LOADP_FLD = 158, LOADP_FNC = 159, LOADP_I = 160,
        LE_I = 161, GE_I = 162, LT_I = 163, GT_I = 164, LE_IF = 165, GE_IF = 166, LT_IF = 167,
        GT_IF = 168, LE_FI = 169, GE_FI = 170, LT_FI = 171, GT_FI = 172, EQ_IF = 173, EQ_FI = 174,
        ADD_SF = 175, SUB_S = 176, LOADP_C = 178, MUL_IF = 179, MUL_FI = 180, DIV_IF = 183,
        DIV_FI = 184, BITAND_IF = 185, BITOR_IF = 186, BITAND_FI = 187, BITOR_FI = 188,
        AND_I = 189, OR_I = 190, AND_IF = 191, OR_IF = 192, AND_FI = 193, OR_FI = 194, NE_IF = 195,
        NE_FI = 196, LOADP_U8 = 224, LE_U = 225, LT_U = 226, DIV_U = 227, RSHIFT_U = 228,
        LOADP_I16 = 270, LOADP_U16 = 271, LOADP_I8 = 272, BITEXTEND_I = 273, BITEXTEND_U = 274;
    [R3, R3, W1]: MUL_V = 2, EQ_V = 11, NE_V = 16;
    [R1, R3, W3]: MUL_FV = 3, MUL_IV = 182;
    [R3, R1, W3]: MUL_VF = 4, ADDSTOREP_V = 75, SUBSTOREP_V = 79, DIV_VF = 139, MUL_VI = 181;
    [R3, R3, W3]: ADD_V = 7, SUB_V = 9, RANDV2 = 97;
    [R1, R1, W3]: LOAD_V = 25, MULSTOREP_VF = 69, LOADP_V = 155;
    [R1, W1, No]: STORE_F = 31, STORE_S = 33, STORE_ENT = 34, STORE_FLD = 35, STORE_FNC = 36,
        STORE_I = 113, STORE_IF = 114, STORE_FI = 115, STORE_P = 152;
    [R3, W3, No]: STORE_V = 32;
    [R1, R1, R1]: STOREP_F = 37, STOREP_S = 39, STOREP_ENT = 40, STOREP_FLD = 41, STOREP_FNC = 42,
        STOREP_I = 127, STOREP_IF = 128, STOREP_FI = 129, STOREP_C = 177, STOREF_F = 220,
        STOREF_S = 221, STOREF_I = 222, STOREP_I8 = 223, STOREP_I16 = 269;
    [R3, R1, R1]: STOREP_V = 38;
    [R1, No, W1]: NOT_F = 44, NOT_S = 46, NOT_ENT = 47, NOT_FNC = 48, RAND1 = 93, CONV_ITOF = 122,
        CONV_FTOI = 123, LOADP_ITOF = 124, LOADP_FTOI = 125, NOT_I = 138, GLOAD_I = 205,
        GLOAD_F = 206, GLOAD_FLD = 207, GLOAD_ENT = 208, GLOAD_S = 209, GLOAD_FNC = 210,
        PUSH = 213, CONV_UF = 276, CONV_FU = 277;
    [R3, No, W1]: NOT_V = 45;
    [R1, Jump, No]: IF = 49, IFNOT = 50, SWITCH_F = 98, SWITCH_S = 100, SWITCH_E = 101,
        SWITCH_FNC = 102, IFNOT_S = 136, IF_S = 137, SWITCH_I = 215, IF_F = 217, IFNOT_F = 218;
    [R1, No, No]: CALL0 = 51, CALL1 = 52, CALL2 = 53, CALL3 = 54, CALL4 = 55, CALL5 = 56,
        CALL6 = 57, CALL7 = 58, CALL8 = 59;
    [R1, R1, No]: STATE = 60, CSTATE = 85, CWSTATE = 86, THINKTIME = 87, BITSETSTOREP_F = 89,
        BITCLRSTOREP_F = 91, GSTOREP_I = 197, GSTOREP_F = 198, GSTOREP_ENT = 199,
        GSTOREP_FLD = 200, GSTOREP_S = 201, GSTOREP_FNC = 202;
    [Jump, No, No]: GOTO = 61;
    [R1, M1, No]: MULSTORE_F = 66, DIVSTORE_F = 70, ADDSTORE_F = 72, SUBSTORE_F = 76,
        BITSETSTORE_F = 88, BITCLRSTORE_F = 90;
    [R1, M3, No]: MULSTORE_VF = 67;
    [R3, M3, No]: ADDSTORE_V = 73, SUBSTORE_V = 77;
    [Array, R1, W1]: FETCH_GBL_F = 80, FETCH_GBL_S = 82, FETCH_GBL_E = 83, FETCH_GBL_FNC = 84,
        GLOBALADDRESS = 143, LOADA_F = 145, LOADA_S = 147, LOADA_ENT = 148, LOADA_FLD = 149,
        LOADA_FNC = 150, LOADA_I = 151;
    [Array, R1, W3]: FETCH_GBL_V = 81, LOADA_V = 146;
    [No, No, W1]: RAND0 = 92;
    [No, No, W3]: RANDV0 = 95;
    [R3, No, W3]: RANDV1 = 96;
    [R3, Jump, No]: SWITCH_V = 99;
    [Any3, Jump, No]: CASE = 103;
    [Any3, Any3, Jump]: CASERANGE = 104;
    [R1, Any3, No]: CALL1H = 105;
    [R1, Any3, Any3]: CALL2H = 106, CALL3H = 107, CALL4H = 108, CALL5H = 109, CALL6H = 110,
        CALL7H = 111, CALL8H = 112;
    [R3, R1, No]: GSTOREP_V = 203;
    [R1, Number, Number]: BOUNDCHECK = 211;
    [R1, No, W3]: GLOAD_V = 216;
    [R1, R1, R3]: STOREF_V = 219;
    [R2, R2, W2]: ADD_I64 = 229, SUB_I64 = 230, MUL_I64 = 231, DIV_I64 = 232, BITAND_I64 = 233,
        BITOR_I64 = 234, BITXOR_I64 = 235, DIV_U64 = 244, ADD_D = 261, SUB_D = 262, MUL_D = 263,
        DIV_D = 264;
    [R2, R1, W2]: LSHIFT_I64I = 236, RSHIFT_I64I = 237, RSHIFT_U64I = 245;
    [R2, R2, W1]: LE_I64 = 238, LT_I64 = 239, EQ_I64 = 240, NE_I64 = 241, LE_U64 = 242,
        LT_U64 = 243, LE_D = 265, LT_D = 266, EQ_D = 267, NE_D = 268;
    [R2, W2, No]: STORE_I64 = 246;
    [R2, R1, R1]: STOREP_I64 = 247;
    [R1, R1, R2]: STOREF_I64 = 248;
    [R1, R1, W2]: LOAD_I64 = 249, LOADP_I64 = 251;
    [Array, R1, W2]: LOADA_I64 = 250;
    [R1, No, W2]: CONV_UI64 = 252, CONV_II64 = 253, CONV_FD = 255, CONV_FI64 = 258, CONV_FU64 = 281;
    [R2, No, W1]: CONV_I64I = 254, CONV_DF = 256, CONV_I64F = 257, CONV_U64F = 280;
    [R2, No, W2]: CONV_I64D = 259, CONV_DI64 = 260, CONV_U64D = 278, CONV_DU64 = 279;
    [R1, R1, M1]: BITCOPY_I = 275;
}

impl Opcode {
    /// One more than the highest opcode.
    pub(crate) const LIMIT: u32 = 282;

    /// How many arguments the opcode passes, if it is a call.
    pub(crate) fn arguments(self) -> Option<u32> {
        match self as u32 {
            number @ 51..=59 => Some(number - Self::CALL0 as u32),
            number @ 105..=112 => Some(number - Self::CALL1H as u32 + 1),
            _ => None,
        }
    }

    /// Whether the next statement can run after this one.
    pub(crate) fn falls_through(self) -> bool {
        !self.is_switch() && !matches!(self, Self::DONE | Self::RETURN | Self::GOTO)
    }

    pub(crate) fn is_switch(self) -> bool {
        use Opcode::*;
        matches!(self, SWITCH_F | SWITCH_V | SWITCH_S | SWITCH_E | SWITCH_FNC | SWITCH_I)
    }

    /// Whether the opcode takes the word before its array for the last index.
    pub(crate) fn reads_array_length(self) -> bool {
        matches!(self as u32, 80..=84)
    }

    /// Whether the opcode reaches a global by a number known only at run time.
    pub(crate) fn indexes_all_globals(self) -> bool {
        matches!(self as u32, 197..=210 | 216)
    }
}
