//! The two ready ways to drive a runner: as fast as it goes, and in real time.

mod thread;
mod virtual_clock;

pub use thread::RunnerThread;
pub use virtual_clock::VirtualClock;
