//! Traces, contents and the broad phase.
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]
#![forbid(unsafe_code)]

mod broad;
mod brush;
mod contents;
mod geometry;
mod hitbox;
mod hull;
mod lanes;
mod model;
mod sweep;
mod trace;
mod triangles;

pub use broad::{BoxId, BroadPhase, Group};
pub use brush::{BrushError, Brushes, PartId, Partition, PartitionNode, Patch, Side};
pub use contents::Contents;
pub use geometry::{Bounds, Placement, Plane};
pub use hitbox::Hitbox;
pub use hull::{Child, ClipNode, Hull, HullError, HullTree};
pub use model::Model;
pub use sweep::Sweep;
pub use trace::{HitboxHit, Surface, Trace};
pub use triangles::TriangleHit;
pub use {bitflags, glam};
