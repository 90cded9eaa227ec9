//! The machine's rules, tested through its public interface on assembled programs.

mod assembler;
mod calls;
#[cfg(feature = "jit")]
mod compiled;
mod differential;
mod faults;
mod files;
mod generator;
mod hooks;
mod host;
mod memory;
mod native_stack;
mod opcodes;
mod profiles;
mod programs;
mod rig;
mod snapshots;
mod strays;
mod threads;

/// Settings for a property test that gives the same cases every time.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Default::default()
    }
}
