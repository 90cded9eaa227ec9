//! Generated programs, on the plain machine, the optimised one and the JIT.

use crate::{Target, fixtures, generator};

/// The input makes the generator's choices, so any bytes will do as seeds.
pub const TARGET: Target = Target {
    run: generator::compare,
    seeds: || fixtures::read("docs/view.png").chunks(500).map(Vec::from).collect(),
};
