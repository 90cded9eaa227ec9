//! The builtins that compiled code does not call through the table.

use super::{maths, rounded};
use crate::Builtins;
use crate::exec::Intrinsic::{self, *};

macro_rules! pure {
    ($function:path) => {{
        extern "C" fn call(x: f32) -> f32 {
            $function(x)
        }
        Intrinsic::Pure(call)
    }};
}

pub(super) fn register<H>(table: &mut Builtins<H>) {
    for (name, intrinsic) in [
        ("floor", Floor),
        ("ceil", Ceil),
        ("fabs", Abs),
        ("sqrt", SquareRoot),
        ("min", Min),
        ("max", Max),
        ("bound", Bound),
        ("vlen", Length),
        ("normalize", Normalize),
        ("rint", pure!(maths::rint)),
        ("sin", pure!(rounded::sin)),
        ("cos", pure!(rounded::cos)),
    ] {
        table.inline(name, intrinsic);
    }
}
