//! Maps: what a server needs of one, whatever its format.

mod loader;
mod lumps;
mod quake;

use bstr::{BStr, BString, ByteSlice};
use qs_collision::Model;
use qs_visibility::Visibility;

use crate::binary::unknown_format;
use crate::{Entities, Result};
pub use loader::MapLoader;

/// The layout of a map's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MapFormat {
    /// Quake's version 29.
    Bsp29,
    /// Quake's, with 32-bit indices and bounds: `BSP2`.
    Bsp2,
    /// Quake's, with 32-bit indices only: `2PSB`.
    Bsp2Rmq,
    /// Half-Life's version 30, with hulls of other sizes and one for crouching.
    Bsp30,
}

impl MapFormat {
    pub(crate) fn of(file: &[u8]) -> Option<Self> {
        match file.first_chunk()? {
            [29, 0, 0, 0] => Some(Self::Bsp29),
            b"BSP2" => Some(Self::Bsp2),
            b"2PSB" => Some(Self::Bsp2Rmq),
            [30, 0, 0, 0] => Some(Self::Bsp30),
            _ => None,
        }
    }
}

impl std::fmt::Display for MapFormat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Bsp29 => "BSP29",
            Self::Bsp2 => "BSP2",
            Self::Bsp2Rmq => "2PSB",
            Self::Bsp30 => "BSP30",
        })
    }
}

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
}

impl Map {
    /// Reads a map from its bytes. `file` names it in errors.
    ///
    /// # Errors
    /// If the format is unknown, or a lump that a server needs is damaged.
    pub fn parse(file: impl AsRef<[u8]>, bytes: &[u8]) -> Result<Self> {
        let file = file.as_ref();
        let format = MapFormat::of(bytes).ok_or_else(|| unknown_format("map", bytes));
        format.and_then(|format| quake::parse(file, format, bytes)).map_err(|c| c.in_file(file))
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

    /// The leaves, and what each one sees.
    pub fn visibility(&self) -> &Visibility {
        &self.visibility
    }

    /// The same, for the queries that fill its cache of rows.
    pub fn visibility_mut(&mut self) -> &mut Visibility {
        &mut self.visibility
    }
}
