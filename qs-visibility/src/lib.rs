//! What can be seen and heard from where, on a Quake or Quake III map.
//!
#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod cache;
mod error;
mod input;
mod leeway;
mod rows;
mod sets;
mod tree;
mod visibility;

pub use error::Error;
pub use input::{
    Child, ClusterId, ClusterRows, Leaf, LeafId, LeafRows, MAX_LEAVES, MAX_NODES, Node, Plane,
};
pub use leeway::Leeway;
pub use sets::{Row, TouchedLeaves};
pub use visibility::{PhsPolicy, Visibility};
