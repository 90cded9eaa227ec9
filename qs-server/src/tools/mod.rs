//! What a mod's author can learn of a game without starting a client.

mod check;
mod inspect;
mod observer;
mod text;

pub use check::{Check, Finding, Problem, Report, Severity};
pub use inspect::{InspectError, Inspection};
mod explain;
mod replay;

pub use explain::{Explanation, Question, Span, Story, Subject};
pub use observer::{Decision, Frame, Observer, Outcome, Reading, Rule};
pub use replay::Replay;
