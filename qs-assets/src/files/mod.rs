//! A game's files: folders, archives and memory, seen as one tree.

mod cache;
mod catalogue;
#[cfg(feature = "disk")]
mod disk;
mod index;
mod manifest;
mod media;
mod memory;
mod name;
mod search_path;
mod source;
mod witness;

pub use cache::Cache;
#[cfg(feature = "disk")]
pub use disk::{Link, LooseFolder, Switches};
pub use manifest::{Engine, Manifest};
pub use name::part_matches;
pub use search_path::{Files, Origin};
pub use witness::Lookup;
