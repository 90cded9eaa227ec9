//! Maps, whatever their format.

mod bsp;
mod faces;
mod format;
mod loader;
mod lumps;
mod quake;
mod quake3;

pub use bsp::Map;
pub use faces::{Face, Faces, Vertex};
pub use format::MapFormat;
pub use loader::MapLoader;
