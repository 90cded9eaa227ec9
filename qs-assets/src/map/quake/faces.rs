//! Reads the polygons of a Quake or Half-Life map, with their textures.

use bstr::BString;
use glam::{Vec2, Vec3, vec2};
use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{le_f32, le_i32, le_u16, le_u32};
use qs_collision::Plane;

use super::lumps::{Lumps, MODELS, NAMES};
use crate::Cause;
use crate::binary::{Parsed, limited_records, next, next_items, records, until_nul, vec3};
use crate::error::at_most;
use crate::limits::map::{MAX_FACES, MAX_TEXTURES};
use crate::map::faces::{Faces, Mesh, Vertex, unit};
use crate::map::format::MapFormat;
use crate::map::lumps::{check_total, directory, in_record, item, run};

struct Polygon {
    plane: u32,
    faces_back: bool,
    edges: [u32; 2],
    mapping: u32,
}

/// How a texture lies on a polygon: a texel's column and row are each a dot product and an offset.
struct Mapping {
    axes: [(Vec3, f32); 2],
    texture: u32,
}

pub(in crate::map) fn faces(format: MapFormat, file: &[u8]) -> Result<Faces, Cause> {
    let Lumps { planes, models, .. } = Lumps::parse(format, file, None)?;
    let lumps = directory(file, 4, NAMES)?;
    let lump = |number: usize| (lumps[number], NAMES[number]);
    let [textures, points, mappings, polygons, edges, loops] = [2, 3, 6, 7, 12, 13].map(lump);
    // The planes and the models are the first and the last of these.
    check_total(&[1, 3, 6, 7, 12, 13, 14].map(|number| lumps[number]))?;

    let is_wide = matches!(format, MapFormat::Bsp2 | MapFormat::Bsp2Rmq);
    let (edge_size, polygon_size) = if is_wide { (8, 28) } else { (4, 20) };
    let index = |input| index(input, is_wide);
    let polygon =
        (index, index, le_u32, index, index).map(|(plane, side, first, count, mapping)| Polygon {
            plane,
            faces_back: side != 0,
            edges: [first, count],
            mapping,
        });
    let mapping = ((vec3, le_f32), (vec3, le_f32), le_u32)
        .map(|(across, down, texture)| Mapping { axes: [across, down], texture });
    let (names, sizes): (_, Vec<_>) =
        texture_records(format, textures.0, textures.1)?.into_iter().unzip();
    let points = records(points.0, points.1, 12, vec3)?;
    let mappings = records(mappings.0, mappings.1, 40, mapping)?;
    let edges = records(edges.0, edges.1, edge_size, (index, index))?;
    let loops = records(loops.0, loops.1, 4, le_i32)?;

    let mesh = |polygon: &Polygon| -> Result<Mesh, String> {
        let Plane { normal, dist } = *item(&planes, "plane", polygon.plane)?;
        let plane =
            if polygon.faces_back { Plane::new(-normal, -dist) } else { Plane::new(normal, dist) };
        let mapping = item(&mappings, "texinfo", polygon.mapping)?;
        let texture = (mapping.texture as usize).checked_rem(sizes.len()).unwrap_or(0);
        let size = sizes.get(texture).copied().unwrap_or(Vec2::ONE);
        let mut vertices = Vec::new();
        for &edge in run(&loops, "edges", polygon.edges)? {
            let &(from, to) = item(&edges, "edge", edge.unsigned_abs())?;
            let position = *item(&points, "vertex", if edge > 0 { from } else { to })?;
            vertices.push(vertex(position, plane.normal, mapping, size));
        }
        let triangles = (2..vertices.len() as u32).map(|last| [0, last - 1, last]).collect();
        Ok(Mesh { texture, plane: Some(plane), vertices, triangles })
    };

    let records = limited_records(polygons.0, polygons.1, (polygon_size, MAX_FACES), polygon)?;
    let mut faces = Faces::new(format, names);
    for (number, polygon) in (0..).zip(&records) {
        let damaged = in_record(polygons.1, "face", number);
        faces.has_room((polygon.edges[1] as usize).saturating_mul(2)).map_err(damaged)?;
        faces.add_face(mesh(polygon).map_err(damaged)?);
    }
    for (number, model) in (0..).zip(&models) {
        faces.add_model(model.faces).map_err(in_record(MODELS, "model", number))?;
    }
    Ok(faces)
}

fn index(input: &[u8], is_wide: bool) -> Parsed<'_, u32> {
    if is_wide { le_u32(input) } else { le_u16.map(u32::from).parse(input) }
}

fn vertex(position: Vec3, normal: Vec3, mapping: &Mapping, size: Vec2) -> Vertex {
    let [(across, _), (down, _)] = mapping.axes;
    let texel = mapping.axes.map(|(axis, offset)| position.dot(axis) + offset);
    Vertex {
        position,
        normal,
        tangents: [across, -down].map(|axis| unit(axis - normal * normal.dot(axis))),
        texture: Vec2::from(texel) / size,
        lightmap: Vec2::ZERO,
        colour: Vec3::ONE,
    }
}

/// The name and size of each texture. Maps often lack some, which get a name from their number.
fn texture_records(
    format: MapFormat,
    lump: &[u8],
    name: &str,
) -> Result<Vec<(BString, Vec2)>, Cause> {
    let mut table = lump;
    let count = if lump.is_empty() { 0 } else { next(&mut table, name, le_u32)? };
    at_most(name, count, MAX_TEXTURES)?;
    let offsets = records(next_items(&mut table, name, count, 4)?, name, 4, le_u32)?;
    let texture = |(number, offset): (usize, u32)| {
        let mut header = lump.get(offset as usize..).unwrap_or_default();
        let (own, width, height) =
            next(&mut header, name, (take(16usize), le_u32, le_u32)).unwrap_or_default();
        // Quake 64's small pictures each cover a power of two times their size.
        let doublings = match format {
            MapFormat::Quake64 => next(&mut header, name, le_u32).unwrap_or(0).min(u32::BITS - 1),
            _ => 0,
        };
        let own = match until_nul(own) {
            [] => format!("unnamed{number}").into(),
            own => own.into(),
        };
        (own, vec2(width as f32, height as f32).max(Vec2::ONE) * (1_u32 << doublings) as f32)
    };
    Ok(offsets.into_iter().enumerate().map(texture).collect())
}
