//! Game folders, archives, maps, entity text and models.
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]
#![forbid(unsafe_code)]

mod binary;
mod entities;
mod error;
mod files;
mod limits;
mod map;
mod model;
mod text;

pub use entities::{Entities, Entity};
pub use error::{Cause, Error, Result};
pub use files::{Cache, Engine, Files, Manifest, Origin};
#[cfg(feature = "disk")]
pub use files::{Link, LooseFolder, Switches};
pub use files::{Lookup, part_matches};
pub use map::{Face, Faces, Map, MapFormat, MapLoader, Vertex};
pub use model::{
    AnimatedModel, Animation, Bone, Event, Mesh, MeshPart, ModelFile, ModelFormat, Posed, Posture,
    Sprite,
};
pub use text::decode_text;
pub use {bstr, glam, qs_collision, qs_visibility};
