//! The library's builtins that compiled code works out for itself.

/// What such a builtin does. Each gives exactly what the library's function gives.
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
    /// Calls a function that has no effect but its result.
    Pure(extern "C" fn(f32) -> f32),
}
