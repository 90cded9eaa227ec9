//! Compiles hot functions to machine code, with Cranelift.
//!
//! ```text
//! handover ──▶ tiers ──▶ decode ──▶ flow, emit ──▶ compiler ──▶ native
//! from the     when      to a unit  to Cranelift   on a thread  in and out
//! interpreter
//! ```
//!
//! Below all of those are `abi`, which both sides keep to, and `runtime`, which compiled code calls.
//!
//! Compiled code is only a faster way between two states that the interpreter could be in. At each
//! call that is not inlined, memory, the frames and the budget are what the interpreter would have
//! made them, but for private locals that are dead and have no name, and what
//! calls have saved, which nothing can see. So whatever is rare or can fail is an *exit*:
//! the code stores what is in its registers, and the interpreter goes on from that statement.
//!
//! Besides the interpreter's invariants, the code relies on these:
//!
//! 1. It follows only addresses that the verifier has passed, or that `emit::access` has checked.
//! 2. The tables in its [`Layout`](unit::Layout) do not move. It is discarded before they do.
//! 3. It is entered only for the function whose frame is innermost, or at the start of a call.
//! 4. When the epoch grows, code that is waiting for a builtin is not returned to.

mod abi;
mod checks;
mod compiler;
mod decode;
mod emit;
mod flow;
mod handover;
mod native;
mod pages;
mod patch;
mod runtime;
mod setup;
mod tiers;
mod unit;

use std::ops::Range;

use fixedbitset::FixedBitSet;

pub(crate) use abi::Native;
pub(crate) use native::State;

/// What is known of one program.
pub(super) struct Notes {
    /// Each function's statements.
    bodies: Vec<Range<usize>>,
    /// The statements that have been seen to run. Only they are compiled.
    has_run: FixedBitSet,
    /// Those whose guards fail so often that the interpreter had better perform them.
    is_irregular: FixedBitSet,
}
