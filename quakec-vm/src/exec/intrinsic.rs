//! The builtins that compiled code works out for itself.
#![expect(unpredictable_function_pointer_comparisons, reason = "a false difference costs time")]

/// What such a builtin does. Each gives exactly what its function gives.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Intrinsic {
    Floor,
    Ceil,
    Abs,
    SquareRoot,
    Min,
    Max,
    Bound,
    Length,
    Normalize,
    /// Gives the host's [`Answer`](super::Answer) for a constant string.
    Answer,
    /// Calls a function that has no effect but its result.
    Pure(extern "C" fn(f32) -> f32),
}
