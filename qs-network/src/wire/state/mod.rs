//! What is sent unreliably as it changes, and again if it is lost: ordinary entities, stats and
//! animation.

mod animations;
mod entities;
mod stats;

pub(super) use animations::Animations;
pub(super) use entities::Entities;
pub(super) use stats::Stats;
