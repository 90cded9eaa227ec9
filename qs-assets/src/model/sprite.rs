//! The header of a Quake or Half-Life `.spr`. A server has no use for the pictures.

use glam::ivec3;
use nom::number::complete::{le_f32, le_i32, le_u32};
use qs_collision::Bounds;

use crate::Cause;
use crate::binary::next;

const QUAKE: u32 = 1;
const HALF_LIFE: u32 = 2;
const TRUE_COLOUR: u32 = 32;

/// The size of a sprite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprite {
    bounds: Bounds,
    frame_count: u32,
}

impl Sprite {
    /// Reads what follows the magic number.
    pub(super) fn parse(mut input: &[u8]) -> Result<Self, Cause> {
        let input = &mut input;
        let (version, _facing) = next(input, "header", (le_u32, le_u32))?;
        match version {
            QUAKE | TRUE_COLOUR => {}
            HALF_LIFE => _ = next(input, "header", le_u32)?,
            _ => return Err(Cause::Unsupported(format!("unsupported sprite version {version}"))),
        }
        let (_radius, width, height, frame_count) =
            next(input, "header", (le_f32, le_i32, le_i32, le_u32))?;
        if width < 0 || height < 0 || frame_count == 0 {
            return Err(Cause::damaged("header", "a sprite needs a size and a frame"));
        }
        let half = ivec3(width, width, height) / 2;
        Ok(Self { bounds: Bounds::new((-half).as_vec3(), half.as_vec3()), frame_count })
    }

    /// The box that its largest frame fills as it turns. FTE's dedicated server reads no sprite, and
    /// so gives each the size zero.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// How many frames it has.
    pub fn frame_count(&self) -> u32 {
        self.frame_count
    }
}
