//! Whatever a program can name in `setmodel`, told apart by its first bytes.

mod alias;
mod sprite;

use qs_collision::Bounds;

use crate::binary::unknown_format;
use crate::{Files, Map, MapFormat, Result};
pub use alias::{AliasModel, Frame};
pub use sprite::Sprite;

/// A model of any format.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ModelFile {
    /// A map used as a model, as Quake's boxes of ammunition are.
    Brush(Box<Map>),
    /// A Quake model.
    Alias(AliasModel),
    /// A sprite.
    Sprite(Sprite),
}

impl ModelFile {
    /// Reads a model from a game's files.
    ///
    /// # Errors
    /// If it is missing, of an unknown format, or damaged.
    pub fn load(files: &Files, file: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse(&file, &files.read(&file)?)
    }

    /// Reads a model from its bytes. `file` names it in errors, and its extension means nothing.
    ///
    /// # Errors
    /// If it is of an unknown format, or damaged.
    pub fn parse(file: impl AsRef<[u8]>, bytes: &[u8]) -> Result<Self> {
        match bytes.split_first_chunk() {
            Some((b"IDPO", rest)) => AliasModel::parse(rest).map(Self::Alias),
            Some((b"IDSP", rest)) => Sprite::parse(rest).map(Self::Sprite),
            _ if MapFormat::of(bytes).is_some() => {
                return Ok(Self::Brush(Map::parse(file, bytes)?.into()));
            }
            _ => Err(unknown_format("model", bytes)),
        }
        .map_err(|cause| cause.in_file(file))
    }

    /// The box around the model.
    pub fn bounds(&self) -> Bounds {
        match self {
            Self::Brush(map) => map.world().bounds(),
            Self::Alias(model) => model.bounds(),
            Self::Sprite(sprite) => sprite.bounds(),
        }
    }
}
