//! The tools, on the demo.

mod coverage;
mod dap;
mod debugger;
mod games;
mod tests;
mod watch;
