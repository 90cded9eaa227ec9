//! Maps: what a server needs of one, whatever its format.

mod faces;
mod loader;
mod quake;
mod quake3;

use bstr::{BStr, BString, ByteSlice};
use nom::bytes::complete::take;
use nom::number::complete::le_u32;
use qs_collision::{Model, Surface};
use qs_visibility::Visibility;

use crate::binary::{next, unknown_format};
use crate::{Cause, Entities, Result};
pub use faces::{Face, Faces, Vertex};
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
    /// Quake 3's `IBSP`, version 46 or 47: brushes and patches in place of hulls.
    Quake3,
}

impl MapFormat {
    pub(crate) fn of(file: &[u8]) -> Option<Self> {
        match file.first_chunk()? {
            [29, 0, 0, 0] => Some(Self::Bsp29),
            b"BSP2" => Some(Self::Bsp2),
            b"2PSB" => Some(Self::Bsp2Rmq),
            [30, 0, 0, 0] => Some(Self::Bsp30),
            b"IBSP" => Some(Self::Quake3),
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
            Self::Quake3 => "IBSP",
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
    /// What the surfaces of `models` name. Hulls have no surfaces.
    textures: Vec<BString>,
}

impl Map {
    /// Reads a map from its bytes. `file` names it in errors.
    ///
    /// # Errors
    /// If the format is unknown, or a lump that a server needs is damaged.
    pub fn parse(file: impl AsRef<[u8]>, bytes: &[u8]) -> Result<Self> {
        let file = file.as_ref();
        match MapFormat::of(bytes) {
            Some(MapFormat::Quake3) => quake3::parse(file, bytes),
            Some(format) => quake::parse(file, format, bytes),
            None => Err(unknown_format("map", bytes)),
        }
        .map_err(|cause| cause.in_file(file))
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

/// Cuts a file into its lumps, by the table of offsets and lengths that starts at `table`.
/// A lump that is given no name is not needed, and comes back empty.
fn directory<'a, const N: usize>(
    file: &'a [u8],
    table: usize,
    names: [&str; N],
) -> Result<[&'a [u8]; N], Cause> {
    let mut header = file.get(table..).unwrap_or_default();
    let mut table = next(&mut header, "header", take(N * 8))?;
    let mut lumps = [&file[..0]; N];
    for (lump, name) in lumps.iter_mut().zip(names) {
        let (offset, length) = next(&mut table, "header", (le_u32, le_u32))?;
        if !name.is_empty() {
            *lump = (file.get(offset as usize..).and_then(|rest| rest.get(..length as usize)))
                .ok_or_else(|| Cause::damaged(name, "runs past the end of the file"))?;
        }
    }
    Ok(lumps)
}

/// The record that another one names by its number.
fn item<'a, T>(table: &'a [T], what: &str, index: u32) -> Result<&'a T, String> {
    table.get(index as usize).ok_or_else(|| format!("{what} {} does not exist", index as i32))
}

/// The records that another one names by the first and their count.
fn run<'a, T>(table: &'a [T], what: &str, [first, count]: [u32; 2]) -> Result<&'a [T], String> {
    let found = table.get(first as usize..).and_then(|rest| rest.get(..count as usize));
    // Compilers leave any number as the first of none.
    (found.or((count == 0).then_some(&[])))
        .ok_or_else(|| format!("{} {what} from {} do not exist", count as i32, first as i32))
}

/// The error for what is wrong with one record.
fn in_record(lump: &str, what: &str, number: u32) -> impl Fn(String) -> Cause + Copy {
    move |problem| Cause::damaged(lump, format!("{what} {number}: {problem}"))
}
