//! Turns the lumps of a Quake or Half-Life map into hulls and visibility.

mod bspx;
mod faces;
mod lumps;
mod vis_patch;

use glam::vec3;
use qs_collision::{Bounds, Child, ClipNode, HullTree, Model};
use qs_visibility::{self as vis, Visibility};

use super::format::MapFormat;
use super::lumps::{Node, Unpacked, in_record, item, visibility_tree};
use crate::Cause;
pub(super) use faces::faces;
use lumps::{CLIP_NODES, Leaf, Lumps, MODELS, NODES, VISIBILITY};
pub(super) use vis_patch::VisPatch;

const fn upright(radius: f32, bottom: f32, top: f32) -> Option<Bounds> {
    Some(Bounds::new(vec3(-radius, -radius, bottom), vec3(radius, radius, top)))
}

/// The boxes of hulls 1 to 3. The file does not record them.
const QUAKE_HULLS: [Option<Bounds>; 3] =
    [upright(16.0, -24.0, 32.0), upright(32.0, -24.0, 64.0), None];
const HALF_LIFE_HULLS: [Option<Bounds>; 3] =
    [upright(16.0, -36.0, 36.0), upright(32.0, -32.0, 32.0), upright(16.0, -18.0, 18.0)];

pub(super) fn parse<'a>(
    format: MapFormat,
    bytes: &'a [u8],
    patch: Option<VisPatch<'a>>,
) -> Result<Unpacked<'a>, Cause> {
    let lumps = Lumps::parse(format, bytes, patch)?;
    if lumps.models.is_empty() {
        return Err(Cause::damaged(MODELS, "there is no world"));
    }
    let sizes = if format == MapFormat::Bsp30 { HALF_LIFE_HULLS } else { QUAKE_HULLS };
    let (mut models, visibility) = (models(&lumps, sizes)?, visibility(&lumps)?);
    bspx::use_brushes(bytes, &mut models)?;
    Ok(Unpacked { entity_text: lumps.entities, models, visibility, textures: Vec::new() })
}

fn models(lumps: &Lumps, sizes: [Option<Bounds>; 3]) -> Result<Vec<Model>, Cause> {
    let points = tree(lumps, &lumps.nodes, NODES, |child| drawing_child(lumps, child))?;
    let boxes = tree(lumps, &lumps.clip_nodes, CLIP_NODES, |child| Ok(clipping_child(child)))?;
    let mut models = Vec::with_capacity(lumps.models.len());
    for (number, model) in (0..).zip(&lumps.models) {
        let damaged = in_record(MODELS, "model", number);
        let root = drawing_child(lumps, model.roots[0]).map_err(damaged)?;
        let point = points.hull(root, Bounds::POINT).map_err(|error| damaged(error.to_string()))?;
        // A root past the end is how a map compiled without a hull says so.
        let hulls =
            [0, 1, 2].map(|n| boxes.hull(clipping_child(model.roots[n + 1]), sizes[n]?).ok());
        models.push(Model::from_hulls(model.bounds, point, hulls));
    }
    Ok(models)
}

fn clipping_child(child: i32) -> Child {
    u32::try_from(child).map_or(Child::Leaf(child), Child::Node)
}

fn drawing_child(lumps: &Lumps, child: i32) -> Result<Child, String> {
    u32::try_from(child).map(Child::Node).or_else(|_| {
        let leaf = lumps.leaves.get(!child as usize);
        Ok(Child::Leaf(leaf.ok_or_else(|| format!("leaf {} does not exist", !child))?.contents))
    })
}

fn tree(
    lumps: &Lumps,
    nodes: &[Node],
    lump: &str,
    child: impl Fn(i32) -> Result<Child, String>,
) -> Result<HullTree, Cause> {
    let convert = |node: &Node| -> Result<ClipNode, String> {
        let children = [child(node.children[0])?, child(node.children[1])?];
        Ok(ClipNode { plane: *item(&lumps.planes, "plane", node.plane)?, children })
    };
    let mut converted = Vec::with_capacity(nodes.len());
    for (number, node) in (0..).zip(nodes) {
        converted.push(convert(node).map_err(in_record(lump, "node", number))?);
    }
    HullTree::new(&converted).map_err(|error| Cause::damaged(lump, error))
}

fn visibility(lumps: &Lumps) -> Result<Visibility, Cause> {
    const SOLID: i32 = -2;
    let (planes, nodes) = visibility_tree(&lumps.planes, &lumps.nodes);
    let leaf =
        |leaf: &Leaf| vis::Leaf { solid: leaf.contents == SOLID, row: leaf.row.try_into().ok() };
    Visibility::from_leaves(
        &planes,
        &nodes,
        &lumps.leaves.iter().map(leaf).collect::<Vec<_>>(),
        vis::LeafRows { visible_leaves: lumps.models[0].visible_leaves, bytes: lumps.visibility },
    )
    .map_err(|error| match error {
        vis::Error::CutRow { .. } => Cause::damaged(VISIBILITY, error),
        _ => Cause::damaged(NODES, error),
    })
}
