//! Tests, coverage, watches and a debugger that steps backwards, for QuakeC games.
//!
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]
#![forbid(unsafe_code)]

// Each of these depends only on those after it: dap, prompt, debugger, watch, test, places, expression,
// session, coverage, sources, error.
mod coverage;
pub mod dap;
mod debugger;
mod error;
mod expression;
mod places;
mod prompt;
mod session;
mod sources;
mod test;
mod watch;

pub use coverage::{Coverage, Totals};
pub use debugger::{Breakpoint, Debugger, Direction, Reason, Shown, Step, Stop};
pub use error::{Error, Result};
pub use prompt::{Prompt, Reply};
pub use session::{Launch, Need, Play, Side};
pub use sources::Sources;
pub use test::{Failure, Outcome, Suite, Test, junit};
pub use watch::{Watch, Write};
pub use {qs_client, qs_server, quakec_vm};
