//! A function to compile, with what is inlined into it, as operations on single words.
//!
//! It holds only numbers, so another thread can compile it.

use std::ops::Range;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};

use crate::exec::Span;

/// A word that the unit reads or writes: an index into [`Unit::slots`].
pub(super) type Slot = usize;
/// An index into [`Unit::steps`].
pub(super) type StepId = usize;
/// An index into [`Unit::scopes`].
pub(super) type ScopeId = usize;

/// Where a slot's value is kept when it is in no register.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storage {
    /// A word of memory that any other code may read, and a pointer too unless it `is_hidden`.
    Shared { word: u32, is_hidden: bool },
    /// A word of memory that is one of the function's private locals.
    Private(u32),
    /// A word of the spill area: an inlined call's local, or a value within one statement.
    Spill(u32),
}

/// The bits of a word.
#[derive(Clone)]
pub(super) enum Expr {
    Const(u32),
    Slot(Slot),
    Apply(Calc, Vec<Expr>),
}

/// A test gives the int 1 or 0.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Calc {
    AddF,
    SubF,
    MulF,
    DivF,
    CompareF(FloatCC),
    Floor,
    Ceil,
    Abs,
    SquareRoot,
    /// The time at which a state function runs next.
    NextThink,
    /// Rounds towards zero, as x86 does.
    Truncate,

    AddI,
    SubI,
    MulI,
    DivI,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    CompareI(IntCC),
    /// The float nearest to an int.
    Float,

    /// Tests that any bit is set.
    NonZero,
    /// Tests that a float is neither 0 nor -0.
    Truthy,
    /// The opposite of a test.
    Not,
    /// By a test, the first of two floats or the second.
    Choose,
}

impl Calc {
    /// Whether its operands are best kept in the registers for floats.
    pub(super) fn takes_floats(self) -> bool {
        use Calc::*;
        matches!(
            self,
            AddF | SubF | MulF | DivF | CompareF(_) | Floor | Ceil | Abs | SquareRoot | NextThink
        ) || matches!(self, Truncate | Choose)
    }

    pub(super) fn of<const N: usize>(self, operands: [Expr; N]) -> Expr {
        Expr::Apply(self, operands.into())
    }
}

/// Part of a statement. One with a *guard* leaves the whole statement to the interpreter if that
/// fails, so what comes before it in the statement must do no harm if it is done again.
pub(super) enum Op {
    Set {
        to: Slot,
        value: Expr,
    },
    /// Gives the address of a field. Guard: all its words exist.
    Locate {
        to: Slot,
        entity: Expr,
        field: Expr,
        words: u32,
    },
    /// Records a store to fields. Guard: they exist and are not protected.
    NoteStore {
        entity: Expr,
        field_mask: FieldMask,
    },
    /// Gives an address. Guard: its words are in memory and not hidden, nor constants if it is for
    /// `writing`.
    Reach {
        to: Slot,
        address: Expr,
        words: u32,
        writing: bool,
    },
    /// Gives the address of a word of memory. Guard: `words` from there lie `within` these.
    Element {
        to: Slot,
        word: Expr,
        words: u32,
        within: Range<u32>,
    },
    Fetch {
        to: Slot,
        from: Pointee,
    },
    Put {
        to: Pointee,
        value: Expr,
    },
    /// Guard: the test holds.
    Require(Expr),
    /// Tests that two strings have the same text. Guard: they exist and are short.
    SameText {
        to: Slot,
        strings: [Expr; 2],
    },
    /// Calls the address of an `extern "C" fn(f32) -> f32`.
    Pure {
        to: Slot,
        function: usize,
        argument: Expr,
    },
    /// Reads the address of an [`Answer`](crate::Answer). Guard: it is a number, and the constant strings
    /// are as they were.
    Answer {
        to: Slot,
        address: usize,
    },
    /// Sets [`Core::switch`](crate::exec::Core).
    Switch {
        opcode: u32,
        word: u32,
    },
    /// Guard: the budget has slack.
    Checkpoint,
    /// Guard: the profile's clock has not moved.
    Poll,
    /// Counts a call of a routine, for the profile.
    Count(u32),
    Call(Callee),
    /// Has the address of an interpreter's handler run the statement.
    Perform {
        handler: usize,
        uses: Uses,
    },
}

/// A word at an address that an earlier operation gave, with no merge or call between.
#[derive(Clone, Copy)]
pub(super) struct Pointee {
    pub address: Slot,
    pub word: u32,
    /// Whether it may be a shared slot's word. A field never is.
    pub aliases: bool,
}

/// The watches that a store may hit.
pub(super) enum FieldMask {
    Known(u16),
    Of { field: Expr, words: u32 },
}

pub(super) enum Callee {
    /// One of the main program's functions.
    Function(u32),
    Builtin {
        function: u32,
        arguments: u32,
    },
    Value(Expr),
}

/// What a statement that the interpreter runs does to slots.
#[derive(Default)]
pub(super) struct Uses {
    pub reads: Vec<Slot>,
    pub writes: Vec<Slot>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub to: StepId,
    /// What the interpreter would take from the budget on the way.
    pub counts: u32,
}

pub(super) enum End {
    Goto(Edge),
    Branch {
        test: Expr,
        taken: Edge,
        otherwise: Edge,
    },
    Return,
    /// The statement has never run, and is left to the interpreter.
    Cold {
        uses: Uses,
        edges: Vec<Edge>,
    },
}

/// One statement, or the passing of parameters.
pub(super) struct Step {
    pub statement: usize,
    pub scope: ScopeId,
    /// Whether values are worth keeping in registers where paths meet here.
    pub carries: bool,
    pub ops: Vec<Op>,
    pub end: End,
    /// The locals that an error would show and, for a call, that a thread or the collector would take.
    /// They are live at its end even if the unit has no use for them.
    pub kept: Vec<Slot>,
}

impl Step {
    pub(super) fn is_cold(&self) -> bool {
        matches!(self.end, End::Cold { .. })
    }

    pub(super) fn edges(&self) -> impl Iterator<Item = Edge> {
        let (own, cold) = match &self.end {
            End::Goto(edge) => ([Some(*edge), None], &[][..]),
            End::Branch { taken, otherwise, .. } => ([Some(*taken), Some(*otherwise)], &[][..]),
            End::Return => ([None; 2], &[][..]),
            End::Cold { edges, .. } => ([None; 2], &edges[..]),
        };
        own.into_iter().flatten().chain(cold.iter().copied())
    }
}

/// The unit's own function, or an inlined call.
pub(super) struct Scope {
    pub routine: u32,
    /// The scope and the statement that call it.
    pub caller: Option<(ScopeId, usize)>,
    /// Its locals that live in the spill area, until an exit gives the call a frame.
    pub spilled: Vec<Spilled>,
}

#[derive(Clone, Copy)]
pub(super) struct Spilled {
    pub word: u32,
    pub slot: Slot,
    pub is_private: bool,
}

/// The frame that a unit's own function pushes.
#[derive(Clone, Copy)]
pub(super) struct Framing {
    pub locals: Span,
    pub always_saved: Span,
    /// Whether it calls itself.
    pub recurses: bool,
}

pub(super) struct Unit {
    /// Its place among all that the machine has asked for, from 1.
    pub serial: u16,
    pub layout: Layout,
    pub slots: Vec<Storage>,
    pub scopes: Vec<Scope>,
    pub steps: Vec<Step>,
    pub entry: StepId,
    /// Where the interpreter can hand back a call that is under way.
    pub points: Vec<StepId>,
    /// `None` if it is small, has no loop and calls nothing, and so needs no frame.
    pub framing: Option<Framing>,
}

impl Unit {
    /// A scope and those that it lies in, innermost first.
    pub(super) fn chain(&self, scope: ScopeId) -> impl Iterator<Item = &Scope> {
        let outer = |scope: &&Scope| scope.caller.map(|(outer, _)| &self.scopes[outer]);
        std::iter::successors(Some(&self.scopes[scope]), outer)
    }
}

/// What does not move or change while a unit is in use. A `usize` is a native address.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Layout {
    /// The first instruction of the unit's program.
    pub instrs: usize,
    pub frames: usize,
    pub routines: usize,
    /// For each of the main program's `functions`, the code that a call runs.
    pub targets: usize,
    pub functions: u32,
    pub entity_masks: usize,
    pub field_masks: usize,
    pub marks: usize,
    pub clock: usize,
    /// The byte after the last that is hidden.
    pub hidden_end: u32,
    /// Words of memory.
    pub entities: [u32; 2],
    pub entity_words: u32,
    /// The byte after the stack of saved locals.
    pub stack_end: u32,
}

/// A way out of compiled code into the interpreter.
pub(super) struct Exit {
    pub statement: usize,
    pub reason: Reason,
    /// What is yet to be taken from the budget.
    pub counts: u32,
    /// The calls that have no frame yet, outermost first.
    pub calls: Vec<Unframed>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    /// The stacks or the budget are too low to enter the function.
    Declined,
    Cold,
    /// A guard on what the statement works on failed.
    Guard,
    /// A checkpoint or a poll.
    Pause,
}

pub(super) struct Unframed {
    pub routine: u32,
    /// The statement that called it, unless that lies outside the unit.
    pub caller: Option<usize>,
    /// The live locals: each a word of the spill area, and of memory.
    pub locals: Vec<(u32, u32)>,
}
