//! The machine's rules, tested through its public interface on assembled programs.

mod assembler;
mod calls;
#[cfg(feature = "jit")]
mod compiled;
mod differential;
mod faults;
mod files;
mod memory;
mod native_stack;
mod opcodes;
mod profiles;
mod programs;
mod rig;
mod snapshots;
mod threads;
