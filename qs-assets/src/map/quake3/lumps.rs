//! The records of a Quake 3 map, in the lumps that a server needs.
//!
//! The file is `IBSP`, a version, then the offset and length of 17 lumps. A run of records is
//! given as its first and its count. Lightmaps, the light grid and fog are never looked at.
//!
//! `RBSP` and `FBSP` add a lump to the light grid, and have wider sides, vertices and faces.

use std::borrow::Cow;

use glam::Vec3;
use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{le_f32, le_i32, le_u16, le_u32};
use qs_collision::{Bounds, Contents, Patch, Plane};
use qs_visibility::{MAX_LEAVES, MAX_NODES};

use crate::Cause;
use crate::binary::{Parsed, limited_records, next, records, until_nul, vec3};
use crate::limits::map::{MAX_FACES, MAX_MODELS, MAX_TEXTURES};
use crate::map::format::MapFormat;
use crate::map::lumps::{ENTITIES, Node, check_total, directory, entity_text};

pub(super) const TEXTURES: &str = "textures lump";
pub(super) const PLANES: &str = "planes lump";
pub(super) const NODES: &str = "nodes lump";
pub(super) const LEAVES: &str = "leaves lump";
pub(super) const LEAF_FACES: &str = "leaf faces lump";
pub(super) const LEAF_BRUSHES: &str = "leaf brushes lump";
pub(super) const MODELS: &str = "models lump";
pub(super) const BRUSHES: &str = "brushes lump";
pub(super) const SIDES: &str = "brush sides lump";
pub(super) const VERTICES: &str = "vertices lump";
pub(super) const INDICES: &str = "indices lump";
pub(super) const FACES: &str = "faces lump";
pub(super) const VISIBILITY: &str = "visibility lump";

const NAMES: [&str; 17] = [
    ENTITIES,
    TEXTURES,
    PLANES,
    NODES,
    LEAVES,
    LEAF_FACES,
    LEAF_BRUSHES,
    MODELS,
    BRUSHES,
    SIDES,
    VERTICES,
    INDICES,
    "",
    FACES,
    "",
    "",
    VISIBILITY,
];

pub(super) struct Texture<'a> {
    pub(super) name: &'a [u8],
    pub(super) flags: u32,
    /// Quake 3's bits are FTE's.
    pub(super) contents: Contents,
}

pub(super) struct Leaf {
    /// Below zero in a solid leaf.
    pub(super) cluster: i32,
    pub(super) faces: [u32; 2],
    pub(super) brushes: [u32; 2],
}

pub(super) struct Submodel {
    pub(super) bounds: Bounds,
    pub(super) faces: [u32; 2],
    pub(super) brushes: [u32; 2],
}

pub(super) struct Brush {
    pub(super) sides: [u32; 2],
    pub(super) texture: u32,
}

pub(super) struct Side {
    pub(super) plane: u32,
    pub(super) texture: u32,
}

/// Position, texture and lightmap coordinates, normal and colour. Few are ever read.
pub(super) type Vertex = [u8; 44];

pub(super) struct Face {
    pub(super) texture: u32,
    kind: u32,
    pub(super) vertices: [u32; 2],
    pub(super) indices: [u32; 2],
    /// A polygon has one.
    pub(super) normal: Option<Vec3>,
    /// A patch's columns and the steps across, then its rows and the steps down.
    grid: [u16; 4],
}

impl Face {
    const POLYGON: u32 = 1;
    const PATCH: u32 = 2;
    /// FTE's own kind, which says how finely to cut it.
    const FIXED_PATCH: u32 = 256;

    pub(super) fn is_patch(&self) -> bool {
        let [columns, _, rows, _] = self.grid;
        matches!(self.kind, Self::PATCH | Self::FIXED_PATCH)
            && self.vertices[1] != 0
            && columns.min(rows) != 0
    }

    pub(super) fn patch<'a>(&self, controls: &'a [Vec3]) -> Result<Patch<'a>, String> {
        let [columns, across, rows, down] = self.grid;
        let steps = (self.kind == Self::FIXED_PATCH).then_some([across, down]);
        Patch::new(controls, [columns, rows], steps).map_err(|error| error.to_string())
    }
}

pub(super) struct Lumps<'a> {
    pub(super) entities: &'a [u8],
    pub(super) textures: Vec<Texture<'a>>,
    pub(super) planes: Vec<Plane>,
    pub(super) nodes: Vec<Node>,
    pub(super) leaves: Vec<Leaf>,
    pub(super) leaf_faces: Vec<u32>,
    pub(super) leaf_brushes: Vec<u32>,
    pub(super) models: Vec<Submodel>,
    pub(super) brushes: Vec<Brush>,
    pub(super) sides: Vec<Side>,
    pub(super) vertices: Cow<'a, [Vertex]>,
    pub(super) indices: &'a [[u8; 4]],
    pub(super) faces: Vec<Face>,
    pub(super) visibility: &'a [u8],
}

impl<'a> Lumps<'a> {
    pub(super) fn parse(format: MapFormat, file: &'a [u8]) -> Result<Self, Cause> {
        let (_, version) = next(&mut &*file, "header", (le_u32, le_i32))?;
        let is_raven = format != MapFormat::Quake3;
        if !matches!((is_raven, version), (false, 46 | 47) | (true, 1)) {
            return Err(Cause::Unsupported(format!("unsupported map version {format} {version}")));
        }
        let lumps = directory(file, 8, NAMES)?;
        check_total(&lumps)?;
        let lump = |name| NAMES.iter().position(|&it| it == name).map_or(&[][..], |at| lumps[at]);

        let plane = (vec3, le_f32).map(|(normal, dist)| Plane::new(normal, dist));
        let node = (le_u32, le_i32, le_i32).map(|(plane, a, b)| Node { plane, children: [a, b] });
        let brush = (pair, le_u32).map(|(sides, texture)| Brush { sides, texture });
        let side = pair.map(|[plane, texture]| Side { plane, texture });
        let (side_size, face_size, lighting_size) =
            if is_raven { (12, 148, 100) } else { (8, 104, 56) };
        let face = |input| face(input, lighting_size);
        let vertices = match is_raven {
            true => lump(VERTICES).as_chunks().0.iter().map(with_first_style).collect(),
            false => lump(VERTICES).as_chunks().0.into(),
        };
        Ok(Self {
            entities: entity_text(lump(ENTITIES))?,
            textures: limited_records(lump(TEXTURES), TEXTURES, (72, MAX_TEXTURES), texture)?,
            planes: records(lump(PLANES), PLANES, 16, plane)?,
            nodes: limited_records(lump(NODES), NODES, (36, MAX_NODES), node)?,
            leaves: limited_records(lump(LEAVES), LEAVES, (48, MAX_LEAVES), leaf)?,
            leaf_faces: records(lump(LEAF_FACES), LEAF_FACES, 4, le_u32)?,
            leaf_brushes: records(lump(LEAF_BRUSHES), LEAF_BRUSHES, 4, le_u32)?,
            models: limited_records(lump(MODELS), MODELS, (40, MAX_MODELS), submodel)?,
            brushes: records(lump(BRUSHES), BRUSHES, 12, brush)?,
            sides: records(lump(SIDES), SIDES, side_size, side)?,
            vertices,
            indices: lump(INDICES).as_chunks().0,
            faces: limited_records(lump(FACES), FACES, (face_size, MAX_FACES), face)?,
            visibility: lump(VISIBILITY),
        })
    }
}

/// Raven's vertex has four places on lightmaps and four colours, where Quake 3's has one of each.
fn with_first_style(wide: &[u8; 80]) -> Vertex {
    std::array::from_fn(|at| wide[if at < 28 { at } else { at + 24 }])
}

/// Three floats of a vertex, from this byte on.
pub(super) fn floats(vertex: &Vertex, at: usize) -> Vec3 {
    vec3(&vertex[at..]).map_or(Vec3::ZERO, |(_, floats)| floats)
}

fn pair(input: &[u8]) -> Parsed<'_, [u32; 2]> {
    (le_u32, le_u32).map(<[u32; 2]>::from).parse(input)
}

fn texture(input: &[u8]) -> Parsed<'_, Texture<'_>> {
    let (rest, (name, flags, contents)) = (take(64usize), le_u32, le_u32).parse(input)?;
    let contents = Contents::from_bits_retain(contents);
    Ok((rest, Texture { name: until_nul(name), flags, contents }))
}

fn leaf(input: &[u8]) -> Parsed<'_, Leaf> {
    let corner = || (le_i32, le_i32, le_i32).map(glam::IVec3::from);
    let (rest, (cluster, _area, mins, maxs, faces, brushes)) =
        (le_i32, le_i32, corner(), corner(), pair, pair).parse(input)?;
    let has_faces = cluster >= 0 && mins.cmple(maxs).all();
    Ok((rest, Leaf { cluster, faces: if has_faces { faces } else { [0; 2] }, brushes }))
}

fn submodel(input: &[u8]) -> Parsed<'_, Submodel> {
    let (rest, (mins, maxs, faces, brushes)) = (vec3, vec3, pair, pair).parse(input)?;
    Ok((rest, Submodel { bounds: Bounds::new(mins, maxs).grown(1.0), faces, brushes }))
}

fn face(input: &[u8], lighting_size: usize) -> Parsed<'_, Face> {
    let grid = (le_u16, le_u16, le_u16, le_u16).map(<[u16; 4]>::from);
    let (rest, (texture, _fog, kind, vertices, indices, _lightmap, normal, grid)) =
        (le_u32, le_u32, le_u32, pair, pair, take(lighting_size), vec3, grid).parse(input)?;
    let normal = (kind == Face::POLYGON).then_some(normal);
    Ok((rest, Face { texture, kind, vertices, indices, normal, grid }))
}
