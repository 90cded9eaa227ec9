//! Whatever a program can name in `setmodel`, told apart by its first bytes.

mod animated;
mod animation;
mod companions;
mod formats;
mod mesh;
mod posed;
mod poses;
mod sprite;

use std::sync::Arc;

use qs_collision::Bounds;

use crate::binary::unknown_format;
use crate::error::check_size;
use crate::limits;
use crate::{Files, Map, MapFormat, Result};
pub use animated::{AnimatedModel, Bone, ModelFormat};
pub use animation::{Animation, Event};
use formats::{alias, dpm, iqm, md3, md5, studio, zym};
pub use mesh::{Mesh, MeshPart};
pub use posed::Posed;
pub use poses::Posture;
pub use sprite::Sprite;

/// A model of any format.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ModelFile {
    /// A map used as a model, as Quake's boxes of ammunition are.
    Brush(Box<Map>),
    /// A mesh that moves, of any [`ModelFormat`].
    Animated(Arc<AnimatedModel>),
    /// A sprite.
    Sprite(Sprite),
}

impl ModelFile {
    /// Reads a model from a game's files, with those beside it that describe its animations.
    ///
    /// # Errors
    /// If it is missing, of an unknown format, damaged or past a limit.
    pub fn load(files: &Files, file: impl AsRef<[u8]>) -> Result<Self> {
        Self::read(files, file.as_ref(), &files.read_within(file.as_ref(), limits::map::MAX_SIZE)?)
    }

    /// Reads a model from its bytes. `file` names it in errors, and its extension means nothing.
    ///
    /// # Errors
    /// If it is of an unknown format, damaged or past a limit.
    pub fn parse(file: impl AsRef<[u8]>, bytes: &[u8]) -> Result<Self> {
        Self::read(&Files::new(), file.as_ref(), bytes)
    }

    /// Whether a file's first bytes are those of a model or a map.
    pub fn recognises(start: &[u8]) -> bool {
        let models = [b"IDSP", b"IDPO", b"IDST", b"IDP3", b"INTE", b"ZYMO", b"DARK"];
        MapFormat::of(start).is_some()
            || md5::recognises(start)
            || models.iter().any(|magic| start.starts_with(*magic))
    }

    fn read(files: &Files, file: &[u8], bytes: &[u8]) -> Result<Self> {
        let named = |cause: crate::Cause| cause.in_file(file);
        if MapFormat::of(bytes).is_some() {
            return Ok(Self::Brush(Map::parse(file, bytes)?.into()));
        }
        check_size(bytes.len() as u64, limits::model::MAX_SIZE).map_err(named)?;
        let model = match bytes.split_first_chunk() {
            Some((b"IDSP", rest)) => return Sprite::parse(rest).map(Self::Sprite).map_err(named),
            Some((b"IDPO", rest)) => alias::parse(rest),
            Some((b"IDST", _)) => studio::parse(bytes, files),
            Some((b"IDP3", _)) => md3::parse(bytes, file, files),
            Some((b"INTE", _)) => iqm::parse(bytes),
            Some((b"ZYMO", _)) => zym::parse(bytes),
            Some((b"DARK", _)) => dpm::parse(bytes),
            _ if md5::recognises(bytes) => Ok(md5::load(bytes, file, files)?),
            _ => Err(unknown_format("model", bytes)),
        };
        let mut model = model.map_err(named)?;
        companions::apply(&mut model, file, files)?;
        Ok(Self::Animated(model.into()))
    }

    /// The box around the model.
    pub fn bounds(&self) -> Bounds {
        match self {
            Self::Brush(map) => map.world().bounds(),
            Self::Animated(model) => model.bounds(),
            Self::Sprite(sprite) => sprite.bounds(),
        }
    }
}
