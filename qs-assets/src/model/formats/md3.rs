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
use crate::{AnimatedModel, Animation, Bone, Cause, Files, Mesh, ModelFormat};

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

/// A surface, with its vertices frame by frame.
struct Surface<'a> {
    bytes: &'a [u8],
    name: &'a [u8],
    vertex_count: u32,
    vertices: &'a [[u8; VERTEX_SIZE]],
    triangles: Table,
}

fn surfaces(file: &[u8], table: Table) -> Result<Vec<Surface<'_>>, Cause> {
    let (mut bytes, mut unread) =
        (file.get(table.offset as usize..).unwrap_or_default(), file.len());
    let read = |_| {
        let (_magic, name, [_, frames, _, vertex_count, triangles, triangles_at, _, _, at, end]) =
            next(&mut &*bytes, "surfaces", (le_u32, name::<64>, array(le_u32)))?;
        let vertices = Table::new((frames.saturating_mul(vertex_count), at));
        let vertices = vertices.bytes(bytes, "vertices", VERTEX_SIZE)?;
        unread = (unread.checked_sub(vertices.len()))
            .ok_or_else(|| Cause::damaged("surfaces", "they overlap"))?;
        let (vertices, triangles) = (vertices.as_chunks().0, Table::new((triangles, triangles_at)));
        let surface = Surface { bytes, name, vertex_count, vertices, triangles };
        bytes = bytes.get(end as usize..).unwrap_or_default();
        Ok(surface)
    };
    (0..table.count).map(read).collect()
}

/// In 64ths of a unit.
fn point(v: &[u8; VERTEX_SIZE]) -> I16Vec3 {
    [[v[0], v[1]], [v[2], v[3]], [v[4], v[5]]].map(i16::from_le_bytes).into()
}

/// Two corners for each surface, of the box around all its frames.
fn corners(file: &[u8], table: Table) -> Result<Vec<Vec3>, Cause> {
    let spans = surfaces(file, table)?.into_iter().filter_map(|surface| {
        let points = surface.vertices.iter().map(|vertex| [point(vertex); 2]);
        points.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    });
    Ok(spans.flatten().map(|corner| corner.as_vec3() / 64.0).collect())
}

pub(in crate::model) fn mesh(file: &[u8]) -> Result<Mesh, Cause> {
    let (header, mut mesh) = (Header::parse(file)?, Mesh::default());
    let surfaces = surfaces(file, header.surfaces)?;
    for Surface { bytes, name, vertex_count, triangles, .. } in &surfaces {
        let vertices = mesh.vertex_count..mesh.vertex_count.saturating_add(*vertex_count);
        mesh.add_part(
            Some(name),
            vertices,
            triangles.read(bytes, "triangles", 12, array(le_u32))?,
        )?;
    }
    Mesh::has_room((header.frame_count as usize).saturating_mul(mesh.vertex_count as usize))?;
    let surfaces: Vec<_> = surfaces.iter().filter(|it| it.vertex_count > 0).collect();
    for frame in 0..header.frame_count as usize {
        for Surface { vertices, vertex_count, .. } in &surfaces {
            let own = vertices.chunks_exact(*vertex_count as usize).nth(frame);
            let own = own.ok_or_else(|| Cause::damaged("surfaces", "one lacks a frame"))?;
            mesh.points.extend(own.iter().map(|vertex| point(vertex).as_vec3() / 64.0));
        }
    }
    Ok(mesh)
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
