//! Quake 3's models: tags for each frame, and surfaces whose vertices give the bounds.

use bstr::ByteSlice;
use glam::{Affine3, I16Vec3, Vec3};
use nom::bytes::complete::take;
use nom::number::complete::le_u32;

use super::parts::{Table, around, array, expect_version, name};
use crate::binary::{next, vec3};
use crate::error::{at_most, check_size};
use crate::limits::model::{MAX_ANIMATIONS, MAX_MD3_SURFACES, MAX_SIZE, MAX_TAGS};
use crate::model::poses::Poses;
use crate::{AnimatedModel, Animation, Bone, Cause, Files, ModelFormat};

const MAX_DETAIL_LEVELS: u32 = 8;
const VERTEX_SIZE: usize = 8;

struct Header {
    frame_count: u32,
    tag_count: u32,
    tags_at: u32,
    surfaces: Table,
}

impl Header {
    fn parse(mut file: &[u8]) -> Result<Self, Cause> {
        let (_magic, version) = next(&mut file, "header", (le_u32, le_u32))?;
        expect_version("MD3", version, &[15])?;
        let (_name, [_flags, frame_count, tag_count, surface_count, _, _, tags_at, surfaces_at]) =
            next(&mut file, "header", (take(64_usize), array(le_u32)))?;
        at_most("frames", frame_count, MAX_ANIMATIONS)?;
        at_most("tags", tag_count, MAX_TAGS)?;
        let surfaces =
            Table::new((surface_count, surfaces_at)).at_most("surfaces", MAX_MD3_SURFACES)?;
        Ok(Self { frame_count, tag_count, tags_at, surfaces })
    }
}

pub(in crate::model) fn parse(
    file: &[u8],
    file_name: &[u8],
    files: &Files,
) -> Result<AnimatedModel, Cause> {
    let Header { frame_count, tag_count, tags_at, surfaces } = Header::parse(file)?;
    let mut corners = corners(file, surfaces)?;
    corners.extend(simpler_corners(file_name, files)?);
    // FTE keeps animations on surfaces, so a model of tags alone has none.
    let frames = (0..frame_count).filter(|_| surfaces.count > 0);
    let frame = |number| Animation::new(format!("frame{number}").as_bytes(), number, 1, 1.0, false);
    let mut model =
        AnimatedModel::new(ModelFormat::Md3, around(corners), frames.map(frame).collect());

    let tag = (name::<64>, vec3, vec3, vec3, vec3);
    let tags = Table::new((frame_count * tag_count, tags_at)).read(file, "tags", 112, tag)?;
    let first_frame = tags.iter().take(tag_count as usize);
    model.tags = first_frame.map(|&(name, ..)| Bone { name: name.into(), parent: None }).collect();
    let places = tags.iter().map(|&(_, origin, x, y, z)| Affine3::from_cols(x, y, z, origin));
    model.poses = Poses::Matrices(places.collect());
    Ok(model)
}

/// Two corners for each surface, of the box around all its frames.
fn corners(file: &[u8], surfaces: Table) -> Result<Vec<Vec3>, Cause> {
    let mut corners = Vec::new();
    let mut surface = file.get(surfaces.offset as usize..).unwrap_or_default();
    let mut unread = file.len();
    for _ in 0..surfaces.count {
        let (_name, [frames, _, vertices, _, _, _, _, vertices_at, end]) =
            next(&mut &*surface, "surfaces", (take(72_usize), array(le_u32)))?;
        let table = Table::new((frames.saturating_mul(vertices), vertices_at));
        let vertices = table.bytes(surface, "vertices", VERTEX_SIZE)?;
        unread = (unread.checked_sub(vertices.len()))
            .ok_or_else(|| Cause::damaged("surfaces", "they overlap"))?;
        let points = vertices.as_chunks::<VERTEX_SIZE>().0.iter().map(|v| {
            I16Vec3::from([[v[0], v[1]], [v[2], v[3]], [v[4], v[5]]].map(i16::from_le_bytes))
        });
        let span = points.map(|point| [point; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        corners.extend(span.into_iter().flatten().map(|corner| corner.as_vec3() / 64.0));
        surface = surface.get(end as usize..).unwrap_or_default();
    }
    Ok(corners)
}

/// The corners of `NAME_1.md3` and so on, which are drawn from further away.
fn simpler_corners(name: &[u8], files: &Files) -> Result<Vec<Vec3>, Cause> {
    let (stem, extension) = name.split_at(name.rfind_byte(b'.').unwrap_or(name.len()));
    let names =
        (1..=MAX_DETAIL_LEVELS).map(|n| [stem, format!("_{n}").as_bytes(), extension].concat());
    let (mut all, mut size) = (Vec::new(), 0);
    for name in names.take_while(|name| files.contains(name)) {
        let file = files
            .read_within(&name, MAX_SIZE)
            .map_err(|error| Cause::damaged("simpler model", error))?;
        size += file.len() as u64;
        check_size(size, MAX_SIZE).map_err(|cause| Cause::damaged("simpler models", cause))?;
        let read = Header::parse(&file).and_then(|header| corners(&file, header.surfaces));
        all.extend(read.map_err(|cause| Cause::damaged("simpler model", cause.in_file(name)))?);
    }
    Ok(all)
}
