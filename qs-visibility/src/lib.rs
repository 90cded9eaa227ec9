//! What can be seen and heard from where, on a Quake or Quake III map.
//!
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]
#![forbid(unsafe_code)]

mod cache;
mod error;
mod input;
mod leeway;
mod limits;
mod occluder;
mod rows;
mod sets;
mod tree;
mod visibility;

pub use error::{Error, Item};
pub use glam;
pub use input::{Child, ClusterId, ClusterRows, Leaf, LeafId, LeafRows, Node, Plane};
pub use leeway::Leeway;
pub use limits::{MAX_LEAVES, MAX_NODES};
pub use occluder::Occluder;
pub use sets::{Row, TouchedLeaves};
pub use visibility::{Eye, PhsPolicy, Visibility};
