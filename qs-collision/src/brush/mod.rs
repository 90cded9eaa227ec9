//! Models made of convex brushes and curved patches, as Quake 3's are.

mod builder;
mod clip;
mod cluster;
mod error;
mod facet;
mod index;
mod limits;
mod part;
mod partition;
mod patch;
mod sieve;
#[cfg(test)]
mod tests;
mod trace;

pub use builder::Brushes;
pub use error::BrushError;
pub use part::{PartId, Side};
pub use partition::{Partition, PartitionNode};
pub use patch::Patch;
pub(crate) use trace::BrushModel;
