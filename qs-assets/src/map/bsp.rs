//! What a server needs of a map, and the choice of a reader for its format.

use bstr::{BStr, BString, ByteSlice};
use qs_collision::{Model, Surface};
use qs_visibility::Visibility;

use super::faces::Faces;
use super::format::MapFormat;
use super::lumps::Unpacked;
use super::quake::{self, VisPatch};
use super::quake3;
use crate::binary::unknown_format;
use crate::{Cause, Entities, Error, Result};

/// A map: its entities, its solid shapes and what can be seen from where.
#[derive(Clone, Debug)]
pub struct Map {
    file: BString,
    format: MapFormat,
    entity_file: BString,
    entity_text: BString,
    /// Never empty.
    models: Vec<Model>,
    visibility: Visibility,
    /// What the surfaces of `models` name. Hulls have no surfaces.
    textures: Vec<BString>,
    passed_over: Option<String>,
}

impl Map {
    /// Reads a map from its bytes. `file` names it in errors.
    ///
    /// # Errors
    /// If the format is unknown, or a lump that a server needs is damaged or past a limit.
    pub fn parse(file: impl AsRef<[u8]>, bytes: &[u8]) -> Result<Self> {
        Self::patched(file.as_ref(), bytes, None).map_err(|cause| cause.in_file(file))
    }

    pub(super) fn patched(file: &[u8], bytes: &[u8], patch: Option<&[u8]>) -> Result<Self, Cause> {
        let format = MapFormat::of(bytes).ok_or_else(|| unknown_format("map", bytes))?;
        let map = file.rsplit_once_str("/").map_or(file, |(_, name)| name);
        let Unpacked { entity_text, models, visibility, textures } = match format {
            _ if format.is_like_quake3() => quake3::parse(format, bytes),
            _ => quake::parse(format, bytes, patch.map(|bytes| VisPatch { bytes, map })),
        }?;
        let (file, entity_file, entity_text) = (file.into(), file.into(), entity_text.into());
        Ok(Self {
            file,
            format,
            entity_file,
            entity_text,
            models,
            visibility,
            textures,
            passed_over: None,
        })
    }

    pub(super) fn passing_over(self, patch: &Error) -> Self {
        Self { passed_over: Some(patch.to_string()), ..self }
    }

    pub(super) fn with_entities(self, entity_file: BString, text: Vec<u8>) -> Self {
        Self { entity_file, entity_text: text.into(), ..self }
    }

    /// The map's file, such as `maps/e1m1.bsp`.
    pub fn file(&self) -> &BStr {
        self.file.as_bstr()
    }

    /// The layout of that file.
    pub fn format(&self) -> MapFormat {
        self.format
    }

    /// The file that the entities came from: the map's own, or an override.
    pub fn entity_file(&self) -> &BStr {
        self.entity_file.as_bstr()
    }

    /// The name of a `.vis` patch that could not be used, and why. Show it to whoever runs the game.
    pub fn passed_over(&self) -> Option<&str> {
        self.passed_over.as_deref()
    }

    /// The entities as they were written.
    pub fn entity_text(&self) -> &BStr {
        self.entity_text.as_bstr()
    }

    /// Parses the entities, the world first.
    pub fn entities(&self) -> Entities<'_> {
        Entities::new(&self.entity_file, &self.entity_text)
    }

    /// The map itself, which is also the first of [`Map::models`].
    pub fn world(&self) -> &Model {
        &self.models[0]
    }

    /// The world, then `*1`, `*2` and so on. Their bounds are those that `setmodel` gives.
    pub fn models(&self) -> &[Model] {
        &self.models
    }

    /// The name of the texture that a trace against one of [`Map::models`] hit.
    pub fn texture_of(&self, surface: Surface) -> Option<&BStr> {
        self.textures.get(surface.texture as usize).map(|name| name.as_bstr())
    }

    /// The leaves, and what each one sees.
    pub fn visibility(&self) -> &Visibility {
        &self.visibility
    }

    /// The same, for the queries that fill its cache of rows.
    pub fn visibility_mut(&mut self) -> &mut Visibility {
        &mut self.visibility
    }
}

impl Faces {
    /// Reads the faces from a map's bytes. `file` names it in errors.
    ///
    /// # Errors
    /// If the format is unknown, a lump is damaged, or the faces are past a limit.
    pub fn parse(file: impl AsRef<[u8]>, bytes: &[u8]) -> Result<Self> {
        match MapFormat::of(bytes) {
            Some(format) if format.is_like_quake3() => quake3::faces(format, bytes),
            Some(format) => quake::faces(format, bytes),
            None => Err(unknown_format("map", bytes)),
        }
        .map_err(|cause: Cause| cause.in_file(file))
    }
}
