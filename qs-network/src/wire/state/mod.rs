//! What is sent unreliably as it changes, and again if it is lost: ordinary entities and stats.

mod entities;
mod fields;
mod looks;
mod stats;

pub(super) use entities::Entities;
pub use looks::{Looks, Motion, RenderFlags, Solid};
pub use stats::Stat;
pub(super) use stats::Stats;
