//! What a mod's author can learn of a game without starting a client.

mod check;
mod explain;
mod inspect;
mod observer;
mod profile;
mod replay;
mod stale;
mod text;
mod view;

pub use check::{
    Baseline, BaselineEntry, BaselineError, BaselineMatch, Check, CheckReport, Finding,
    FindingKind, Severity,
};
pub use explain::{Explanation, Question, Span, Story, Subject};
pub use inspect::{InspectError, Inspection};
pub use observer::{
    Checkpoint, Clients, Decision, Frame, Observer, Outcome, Reading, Rewind, Rule,
};
pub use profile::{
    ClassBytes, FunctionStatements, FunctionTime, PlayerBytes, PlayerStatements, PlayerTime,
    Profile, Profiler, StatementCounts,
};
pub use replay::Replay;
#[doc(no_inline)]
pub use serde;
pub use stale::{StaleField, StaleFinder, StaleReport};
pub use view::Timeline;
