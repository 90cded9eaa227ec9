//! The builtins that compiled code works out for itself.

/// What such a builtin does. Each gives exactly what its function gives.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "jit"), expect(dead_code))]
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
