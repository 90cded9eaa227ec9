//! Arithmetic that settles which NaN it gives, as x86 does: the first operand that is a NaN, made
//! quiet, or else a negative NaN with no payload.
//!
//! Rust's operators leave that open, and a compiler exchanges their operands as it likes.

use glam::Vec3;

/// The bit that makes a NaN quiet.
pub(super) const QUIET: u32 = 1 << 22;
/// What an operation on numbers gives if it has no result.
pub(super) const INVALID: u32 = 0xff80_0000 | QUIET;

pub(crate) trait Float: Copy {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
}

macro_rules! float {
    ($float:ty, $size:literal, $quiet:expr, $invalid:expr) => {
        impl Float for $float {
            float!(@one plus, +, "add", $size, $quiet, $invalid);
            float!(@one minus, -, "sub", $size, $quiet, $invalid);
            float!(@one times, *, "mul", $size, $quiet, $invalid);
            float!(@one over, /, "div", $size, $quiet, $invalid);
        }
    };
    (@one $name:ident, $sign:tt, $stem:literal, $size:literal, $quiet:expr, $invalid:expr) => {
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            let mut result = self;
            #[cfg(all(target_arch = "x86_64", not(miri)))]
            // SAFETY: every x86-64 processor has SSE2, and this touches only its two registers.
            unsafe {
                std::arch::asm!(
                    concat!($stem, $size, " {}, {}"),
                    inout(xmm_reg) result,
                    in(xmm_reg) other,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            if cfg!(any(not(target_arch = "x86_64"), miri)) {
                result = self $sign other;
                if result.is_nan() {
                    let first = [self, other].into_iter().find(|x| x.is_nan());
                    result = Self::from_bits(first.map_or($invalid, |x| x.to_bits() | $quiet));
                }
            }
            result
        }
    };
}

float!(f32, "ss", QUIET, INVALID);
float!(f64, "sd", 1 << 51, 0xfff8 << 48);

/// Adds the products of x, of y and of z, in that order.
#[inline(always)]
pub(crate) fn dot(a: Vec3, b: Vec3) -> f32 {
    a.x.times(b.x).plus(a.y.times(b.y)).plus(a.z.times(b.z))
}
