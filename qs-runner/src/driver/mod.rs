//! The two ready ways to drive a runner: as fast as it goes, and in real time.

mod subscription;
mod thread;
mod virtual_clock;
mod worker;

pub use subscription::{RecvError, Subscription};
pub use thread::RunnerThread;
pub use virtual_clock::VirtualClock;
