//! The records of a Quake or Half-Life map, in the lumps that a server needs.
//!
//! The file is a version, then the offset and length of 15 lumps. The formats differ only in how
//! wide some fields are.

use bstr::ByteSlice;
use glam::Vec3;
use nom::Parser;
use nom::number::complete::{le_f32, le_i32, le_u16, le_u32};
use qs_collision::{Bounds, HullTree, Plane};
use qs_visibility::{MAX_LEAVES, MAX_NODES};

use super::vis_patch::VisPatch;
use crate::Cause;
use crate::binary::{limited_records, records, vec3};
use crate::limits::map::MAX_MODELS;
use crate::map::format::MapFormat;
use crate::map::lumps::{ENTITIES, Node, check_total, directory, entity_text};

const PLANES: &str = "planes lump";
pub(super) const VISIBILITY: &str = "visibility lump";
pub(super) const NODES: &str = "nodes lump";
pub(super) const CLIP_NODES: &str = "clipnodes lump";
const LEAVES: &str = "leaves lump";
pub(super) const MODELS: &str = "models lump";

pub(super) const NAMES: [&str; 15] = [
    ENTITIES,
    PLANES,
    "textures lump",
    "vertices lump",
    VISIBILITY,
    NODES,
    "texinfo lump",
    "faces lump",
    "lighting lump",
    CLIP_NODES,
    LEAVES,
    "marksurfaces lump",
    "edges lump",
    "surfedges lump",
    MODELS,
];

pub(super) struct Leaf {
    pub(super) contents: i32,
    /// Where its row starts in the visibility lump, or -1.
    pub(super) row: i32,
}

pub(super) struct Submodel {
    pub(super) bounds: Bounds,
    pub(super) roots: [i32; 4],
    pub(super) visible_leaves: u32,
    /// The first, and the count.
    pub(super) faces: [u32; 2],
}

pub(super) struct Lumps<'a> {
    pub(super) entities: &'a [u8],
    pub(super) visibility: &'a [u8],
    pub(super) planes: Vec<Plane>,
    pub(super) nodes: Vec<Node>,
    pub(super) clip_nodes: Vec<Node>,
    pub(super) leaves: Vec<Leaf>,
    pub(super) models: Vec<Submodel>,
}

impl<'a> Lumps<'a> {
    pub(super) fn parse(
        format: MapFormat,
        file: &'a [u8],
        patch: Option<VisPatch<'a>>,
    ) -> Result<Self, Cause> {
        let [mut entities, mut planes, _, _, visibility, nodes, _, _, _, clip, leaves, .., models] =
            directory(file, 4, NAMES)?;
        // Blue Shift's maps have these two the other way round.
        let is_text = |lump: &[u8]| lump.trim_ascii_start().starts_with_str("{");
        if format == MapFormat::Bsp30 && is_text(planes) && !is_text(entities) {
            (entities, planes) = (planes, entities);
        }
        let (visibility, leaves) = patch.map_or(Ok((visibility, leaves)), |it| it.lumps(leaves))?;
        check_total(&[entities, planes, visibility, nodes, clip, leaves, models])?;
        let (is_wide, node_size, clip_node_size, leaf_size) = match format {
            MapFormat::Bsp2Rmq => (true, 32, 12, 32),
            MapFormat::Bsp2 => (true, 44, 12, 44),
            _ => (false, 24, 8, 28),
        };
        let leaf = (le_i32, le_i32).map(|(contents, row)| Leaf { contents, row });
        Ok(Self {
            entities: entity_text(entities)?,
            visibility,
            planes: records(planes, PLANES, 20, (vec3, le_f32, le_u32).map(plane))?,
            nodes: node_records(nodes, NODES, (node_size, MAX_NODES), is_wide)?,
            clip_nodes: node_records(
                clip,
                CLIP_NODES,
                (clip_node_size, HullTree::MAX_NODES),
                is_wide,
            )?,
            leaves: limited_records(leaves, LEAVES, (leaf_size, MAX_LEAVES), leaf)?,
            models: submodel_records(models)?,
        })
    }
}

/// Engines measure along the axis that a plane's kind names, whatever its normal says. A normal that
/// agrees is kept, since a program can see the signs of its zeros.
fn plane((normal, dist, kind): (Vec3, f32, u32)) -> Plane {
    let axis = Vec3::AXES.get(kind as usize).filter(|&&axis| axis != normal);
    Plane::new(axis.copied().unwrap_or(normal), dist)
}

fn node_records(
    lump: &[u8],
    name: &str,
    (size, limit): (usize, usize),
    is_wide: bool,
) -> Result<Vec<Node>, Cause> {
    if is_wide {
        let node = (le_u32, le_i32, le_i32).map(|(plane, a, b)| Node { plane, children: [a, b] });
        return limited_records(lump, name, (size, limit), node);
    }
    // Large maps use all 16 bits for nodes: a child is negative only if it can be no node.
    let count = lump.len() / size;
    let widen =
        |child: u16| i32::from(child) - if usize::from(child) < count { 0 } else { 1 << 16 };
    let node = |(plane, a, b)| Node { plane, children: [a, b].map(widen) };
    limited_records(lump, name, (size, limit), (le_u32, le_u16, le_u16).map(node))
}

fn submodel_records(lump: &[u8]) -> Result<Vec<Submodel>, Cause> {
    let fields = (vec3, vec3, vec3, (le_i32, le_i32, le_i32, le_i32), le_u32, (le_u32, le_u32));
    let submodel = |(mins, maxs, _origin, roots, visible_leaves, faces)| Submodel {
        // Compilers store bounds one unit inside the brushes.
        bounds: Bounds::new(mins, maxs).grown(1.0),
        roots: <[i32; 4]>::from(roots),
        visible_leaves,
        faces: <[u32; 2]>::from(faces),
    };
    limited_records(lump, MODELS, (64, MAX_MODELS), fields.map(submodel))
}
