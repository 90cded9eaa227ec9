//! What a mod's author can learn of a game without starting a client.

mod observer;

pub use observer::{Decision, Frame, Observer, Outcome, Reading, Rule};
