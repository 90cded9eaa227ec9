//! Turns the lumps of a Quake 3 map into brushes, patches and visibility.

mod faces;
mod lumps;

use nom::number::complete::le_u32;
use qs_collision::{Brushes, Model, PartId, Partition, PartitionNode, Side, Surface};
use qs_visibility::{self as vis, ClusterId, ClusterRows, Item, Visibility};

use super::format::MapFormat;
use super::lumps::{Unpacked, in_record, item, run, visibility_tree};
use crate::Cause;
use crate::binary::next;
use crate::error::at_most;
use crate::limits::map::MAX_LISTED_PARTS;
pub(super) use faces::faces;
use lumps::{BRUSHES, FACES, LEAVES, Leaf, Lumps, MODELS, NODES, Submodel, VISIBILITY, floats};

/// The surface flag of a patch that stops nothing.
const NOT_SOLID: u32 = 0x4000;

pub(super) fn parse(format: MapFormat, bytes: &[u8]) -> Result<Unpacked<'_>, Cause> {
    let lumps = Lumps::parse(format, bytes)?;
    let Some((world, others)) = lumps.models.split_first() else {
        return Err(Cause::damaged(MODELS, "there is no world"));
    };
    let visibility = visibility(&lumps)?;
    let mut shapes =
        Shapes { lumps: &lumps, brushes: Brushes::new(), sides: Vec::new(), listed: 0 };
    let mut models = vec![shapes.world(world)?];
    for (number, model) in (1..).zip(others) {
        models.push(shapes.submodel(number, model)?);
    }
    let textures = lumps.textures.iter().map(|texture| texture.name.into()).collect();
    Ok(Unpacked { entity_text: lumps.entities, models, visibility, textures })
}

/// Builds a map's models, one after another.
struct Shapes<'a> {
    lumps: &'a Lumps<'a>,
    /// The model in hand.
    brushes: Brushes,
    sides: Vec<Side>,
    /// Records may share what they list, so a small file could ask for any amount of work.
    listed: u64,
}

impl Shapes<'_> {
    /// The world is whatever its leaves list.
    fn world(&mut self, world: &Submodel) -> Result<Model, Cause> {
        let lumps = self.lumps;
        let (mut brushes, mut faces) =
            (vec![None; lumps.brushes.len()], vec![None; lumps.faces.len()]);
        let (mut parts, mut leaves) = (Vec::new(), Vec::with_capacity(lumps.leaves.len()));
        for (number, leaf) in (0..).zip(&lumps.leaves) {
            let (damaged, first) = (in_record(LEAVES, "leaf", number), parts.len());
            self.list(leaf.brushes, leaf.faces).map_err(damaged)?;
            for &brush in run(&lumps.leaf_brushes, "brushes", leaf.brushes).map_err(damaged)? {
                if item(&brushes, "brush", brush).map_err(damaged)?.is_none() {
                    brushes[brush as usize] = Some(self.add_brush(brush)?);
                }
                parts.extend(brushes[brush as usize]);
            }
            for &face in run(&lumps.leaf_faces, "faces", leaf.faces).map_err(damaged)? {
                if item(&faces, "face", face).map_err(damaged)?.is_none() {
                    faces[face as usize] = self.add_face(face)?;
                }
                parts.extend(faces[face as usize]);
            }
            leaves.push(first..parts.len());
        }

        let mut nodes = Vec::with_capacity(lumps.nodes.len());
        for (number, node) in (0..).zip(&lumps.nodes) {
            let plane = item(&lumps.planes, "plane", node.plane);
            let plane = *plane.map_err(in_record(NODES, "node", number))?;
            nodes.push(PartitionNode { plane, children: node.children });
        }
        Partition::new(&nodes, leaves.into_iter().map(|leaf| parts[leaf].iter().copied()))
            .and_then(|tree| self.take_brushes().build_within(world.bounds, tree))
            .map_err(|error| Cause::damaged(NODES, error))
    }

    fn submodel(&mut self, number: u32, model: &Submodel) -> Result<Model, Cause> {
        let damaged = in_record(MODELS, "model", number);
        run(&self.lumps.brushes, "brushes", model.brushes).map_err(damaged)?;
        run(&self.lumps.faces, "faces", model.faces).map_err(damaged)?;
        self.list(model.brushes, model.faces).map_err(damaged)?;
        for nth in 0..model.brushes[1] {
            self.add_brush(model.brushes[0] + nth)?;
        }
        for nth in 0..model.faces[1] {
            self.add_face(model.faces[0] + nth)?;
        }
        Ok(self.take_brushes().build(model.bounds))
    }

    fn add_brush(&mut self, number: u32) -> Result<PartId, Cause> {
        let Lumps { brushes, sides, planes, textures, .. } = self.lumps;
        let brush = &brushes[number as usize];
        let mut add = || {
            let sides = run(sides, "sides", brush.sides)?;
            self.sides.clear();
            // One more than there is room for is enough to be refused.
            for side in sides.iter().take(self.brushes.room() + 1) {
                // Some compilers give a bevel no texture.
                let texture = if side.texture == u32::MAX { brush.texture } else { side.texture };
                let surface = Surface::new(item(textures, "texture", texture)?.flags, texture);
                self.sides.push(Side::new(*item(planes, "plane", side.plane)?, surface));
            }
            let contents = item(textures, "texture", brush.texture)?.contents;
            self.brushes.add_brush(contents, &self.sides).map_err(|error| error.to_string())
        };
        add().map_err(in_record(BRUSHES, "brush", number))
    }

    /// Adds a face if it is a patch that stops something.
    fn add_face(&mut self, number: u32) -> Result<Option<PartId>, Cause> {
        let Lumps { faces, vertices, textures, .. } = self.lumps;
        let face = &faces[number as usize];
        let Some(texture) = textures.get(face.texture as usize).filter(|texture| {
            face.is_patch() && !texture.contents.is_empty() && texture.flags & NOT_SOLID == 0
        }) else {
            return Ok(None);
        };
        let mut add = || {
            let vertices = run(vertices, "vertices", face.vertices)?;
            let controls: Vec<_> = vertices.iter().map(|vertex| floats(vertex, 0)).collect();
            let patch = face.patch(&controls)?;
            let surface = Surface::new(texture.flags, face.texture);
            self.brushes.add_patch(texture.contents, surface, &patch).map_err(|e| e.to_string())
        };
        add().map(Some).map_err(in_record(FACES, "face", number))
    }

    /// Counts the brushes and faces that a leaf or a model lists.
    fn list(&mut self, brushes: [u32; 2], faces: [u32; 2]) -> Result<(), String> {
        self.listed += u64::from(brushes[1]) + u64::from(faces[1]);
        at_most("brushes and faces listed", self.listed, MAX_LISTED_PARTS)
            .map_err(|it| it.to_string())
    }

    /// Hands over the model in hand. The next gets the room that it left.
    fn take_brushes(&mut self) -> Brushes {
        let next = Brushes::with_room(self.brushes.room());
        std::mem::replace(&mut self.brushes, next)
    }
}

fn visibility(lumps: &Lumps) -> Result<Visibility, Cause> {
    let mut bytes = lumps.visibility;
    let (clusters, row_bytes) =
        if bytes.is_empty() { (0, 0) } else { next(&mut bytes, VISIBILITY, (le_u32, le_u32))? };
    let (planes, nodes) = visibility_tree(&lumps.planes, &lumps.nodes);
    // With no rows everything sees everything, which one cluster says as well as thousands.
    let cluster = |leaf: &Leaf| {
        u32::try_from(leaf.cluster).ok().map(|own| ClusterId(if clusters == 0 { 0 } else { own }))
    };
    Visibility::from_clusters(
        &planes,
        &nodes,
        &lumps.leaves.iter().map(cluster).collect::<Vec<_>>(),
        ClusterRows { clusters, row_bytes, bytes },
    )
    .map_err(|error| match error {
        vis::Error::CutClusters { .. } | vis::Error::TooMany { what: Item::Cluster, .. } => {
            Cause::damaged(VISIBILITY, error)
        }
        vis::Error::BadCluster { .. } => Cause::damaged(LEAVES, error),
        _ => Cause::damaged(NODES, error),
    })
}
