//! The brushes that a compiler may add to a Quake map, so that boxes collide at their own size.
//!
//! After the last lump, at a multiple of 4, come `BSPX`, a count, and for each further lump a name
//! of 24 bytes, an offset and a length. For each model, `BRUSHLIST` has a version, the model's
//! number and its counts of brushes and planes. Then each brush is a box, 16 bits each of contents
//! and of a count of planes, and the planes other than the box's.

use glam::Vec3;
use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{le_f32, le_i16, le_u16, le_u32};
use qs_collision::{Brushes, Contents, Model, Plane, Side, Surface};

use super::lumps::NAMES;
use crate::Cause;
use crate::binary::{next, next_items, records, until_nul, vec3};
use crate::map::lumps::{in_record, item};

const BRUSH_LIST: &str = "BRUSHLIST lump";

/// Gives each model that the map has brushes for those, in place of its hulls.
pub(super) fn use_brushes(file: &[u8], models: &mut [Model]) -> Result<(), Cause> {
    let (mut list, mut room) = (brush_list(file)?, Brushes::MAX_SIDES);
    let mut sides = Vec::new();
    let mut is_done = vec![false; models.len()];
    while !list.is_empty() {
        let (version, number, count, _planes) =
            next(&mut list, BRUSH_LIST, (le_u32, le_u32, le_u32, le_u32))?;
        let damaged = in_record(BRUSH_LIST, "model", number);
        let bounds = item(models, "model", number).map_err(damaged)?.bounds();
        if version != 1 {
            return Err(damaged(format!("version {version} is not read")));
        } else if std::mem::replace(&mut is_done[number as usize], true) {
            return Err(damaged("it is listed twice".into()));
        }
        let mut brushes = Brushes::with_room(room);
        for _ in 0..count {
            let contents = next_brush(&mut list, &mut sides)?;
            brushes.add_brush(contents, &sides).map_err(|error| damaged(error.to_string()))?;
        }
        room = brushes.room();
        models[number as usize] = brushes.build(bounds);
    }
    Ok(())
}

/// It is empty if the map has none.
fn brush_list(file: &[u8]) -> Result<&[u8], Cause> {
    let table = file.get(4..4 + NAMES.len() * 8).unwrap_or_default();
    let end = (le_u32, le_u32).map(|(offset, length)| offset as usize + length as usize);
    let end = records(table, "header", 8, end)?.into_iter().max().unwrap_or(0);
    let trailer = file.get(end.next_multiple_of(4)..).and_then(|it| it.strip_prefix(b"BSPX"));
    let Some(mut trailer) = trailer else { return Ok(&[]) };
    let count = next(&mut trailer, "BSPX", le_u32)?;
    let entries = next_items(&mut trailer, "BSPX", count, 32)?;
    let entries = records(entries, "BSPX", 32, (take(24_usize), le_u32, le_u32))?;
    let found = entries.into_iter().find(|(name, ..)| until_nul(name) == b"BRUSHLIST");
    let Some((_, offset, length)) = found else { return Ok(&[]) };
    (file.get(offset as usize..).and_then(|rest| rest.get(..length as usize)))
        .ok_or_else(|| Cause::damaged(BRUSH_LIST, "runs past the end of the file"))
}

/// Replaces `sides` with those of the next brush.
fn next_brush(list: &mut &[u8], sides: &mut Vec<Side>) -> Result<Contents, Cause> {
    let (mins, maxs, contents, count) = next(list, BRUSH_LIST, (vec3, vec3, le_i16, le_u16))?;
    let side = |(normal, dist)| Side::new(Plane::new(normal, dist), Surface::new(0, 0));
    sides.clear();
    for _ in 0..count {
        sides.push(next(list, BRUSH_LIST, (vec3, le_f32).map(side))?);
    }
    sides.extend((0..3).map(|axis| side((Vec3::AXES[axis], maxs[axis]))));
    sides.extend((0..3).map(|axis| side((-Vec3::AXES[axis], -mins[axis]))));
    Ok(match Contents::from_quake(contents.into()).unwrap_or(Contents::SOLID) {
        Contents::SKY => Contents::SKY | Contents::PLAYER_CLIP | Contents::MONSTER_CLIP,
        contents => contents,
    })
}
