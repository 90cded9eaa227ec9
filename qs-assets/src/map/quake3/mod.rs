//! Turns the lumps of a Quake 3 map into brushes, patches and visibility.

mod faces;
mod lumps;

use nom::number::complete::le_u32;
use qs_collision::{Brushes, Model, PartId, Partition, PartitionNode, Patch, Plane, Side, Surface};
use qs_visibility::{self as vis, ClusterId, ClusterRows, Visibility};

use super::{in_record, item, run};
use crate::binary::{next, until_nul};
use crate::{Cause, Map, MapFormat};
pub(super) use faces::faces;
use lumps::{BRUSHES, FACES, LEAVES, Leaf, Lumps, MODELS, NODES, Submodel, VISIBILITY, floats};

/// The surface flag of a patch that stops nothing.
const NOT_SOLID: u32 = 0x4000;

pub(super) fn parse(file: &[u8], bytes: &[u8]) -> Result<Map, Cause> {
    let lumps = Lumps::parse(bytes)?;
    let Some((world, others)) = lumps.models.split_first() else {
        return Err(Cause::damaged(MODELS, "there is no world"));
    };
    let visibility = visibility(&lumps)?;
    let mut shapes = Shapes { lumps: &lumps, brushes: Brushes::new(), sides: Vec::new(), spent: 0 };
    let mut models = vec![shapes.world(world)?];
    for (number, model) in (1..).zip(others) {
        models.push(shapes.submodel(number, model)?);
    }
    Ok(Map {
        file: file.into(),
        format: MapFormat::Quake3,
        entity_file: file.into(),
        entity_text: until_nul(lumps.entities).into(),
        models,
        visibility,
        textures: lumps.textures.iter().map(|texture| texture.name.into()).collect(),
    })
}

/// Builds a map's models, one after another.
struct Shapes<'a> {
    lumps: &'a Lumps<'a>,
    /// The model in hand.
    brushes: Brushes,
    sides: Vec<Side>,
    /// Records may share what they list, so a small file could ask for any amount of work.
    spent: usize,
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
            self.spend(leaf.brushes[1] as usize + leaf.faces[1] as usize).map_err(damaged)?;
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
        Partition::new(nodes, leaves.into_iter().map(|leaf| parts[leaf].iter().copied()))
            .and_then(|tree| std::mem::take(&mut self.brushes).build_within(world.bounds, tree))
            .map_err(|error| Cause::damaged(NODES, error))
    }

    fn submodel(&mut self, number: u32, model: &Submodel) -> Result<Model, Cause> {
        const FOR_A_MODEL: usize = 64;
        let damaged = in_record(MODELS, "model", number);
        let brushes = run(&self.lumps.brushes, "brushes", model.brushes).map_err(damaged)?.len();
        let faces = run(&self.lumps.faces, "faces", model.faces).map_err(damaged)?.len();
        self.spend(FOR_A_MODEL + brushes + faces).map_err(damaged)?;
        for nth in 0..model.brushes[1] {
            self.add_brush(model.brushes[0] + nth)?;
        }
        for nth in 0..model.faces[1] {
            self.add_face(model.faces[0] + nth)?;
        }
        Ok(std::mem::take(&mut self.brushes).build(model.bounds))
    }

    fn add_brush(&mut self, number: u32) -> Result<PartId, Cause> {
        let Lumps { brushes, sides, planes, textures, .. } = self.lumps;
        let brush = &brushes[number as usize];
        let mut add = || {
            let sides = run(sides, "sides", brush.sides)?;
            self.spend(sides.len())?;
            self.sides.clear();
            for side in sides {
                // Some compilers give a bevel no texture.
                let texture = if side.texture == u32::MAX { brush.texture } else { side.texture };
                let surface = Surface { flags: item(textures, "texture", texture)?.flags, texture };
                self.sides.push(Side { plane: *item(planes, "plane", side.plane)?, surface });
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
            self.spend(cost(&patch, controls.len()))?;
            let surface = Surface { flags: texture.flags, texture: face.texture };
            self.brushes.add_patch(texture.contents, surface, &patch).map_err(|e| e.to_string())
        };
        add().map(Some).map_err(in_record(FACES, "face", number))
    }

    fn spend(&mut self, sides: usize) -> Result<(), String> {
        self.spent = self.spent.saturating_add(sides);
        match self.spent > Brushes::MAX_SIDES {
            true => Err(format!("the map's shapes have more than {} pieces", Brushes::MAX_SIDES)),
            false => Ok(()),
        }
    }
}

fn cost(patch: &Patch<'_>, controls: usize) -> usize {
    let [columns, rows] = patch.grid_size();
    columns.saturating_mul(rows).max(controls).saturating_mul(Brushes::SIDES_PER_POINT)
}

fn visibility(lumps: &Lumps) -> Result<Visibility, Cause> {
    let mut bytes = lumps.visibility;
    let (clusters, row_bytes) =
        if bytes.is_empty() { (0, 0) } else { next(&mut bytes, VISIBILITY, (le_u32, le_u32))? };
    let plane = |&Plane { normal, dist }| vis::Plane { normal, dist };
    let node = |node: &lumps::Node| vis::Node {
        plane: node.plane,
        children: node.children.map(vis::Child::from_index),
    };
    // With no rows everything sees everything, which one cluster says as well as thousands.
    let cluster = |leaf: &Leaf| {
        u32::try_from(leaf.cluster).ok().map(|own| ClusterId(if clusters == 0 { 0 } else { own }))
    };
    Visibility::from_clusters(
        &lumps.planes.iter().map(plane).collect::<Vec<_>>(),
        &lumps.nodes.iter().map(node).collect::<Vec<_>>(),
        &lumps.leaves.iter().map(cluster).collect::<Vec<_>>(),
        ClusterRows { clusters, row_bytes, bytes },
    )
    .map_err(|error| match error {
        vis::Error::CutClusters { .. } | vis::Error::TooMany { what: "clusters", .. } => {
            Cause::damaged(VISIBILITY, error)
        }
        vis::Error::BadCluster { .. } | vis::Error::TooMany { what: "leaves", .. } => {
            Cause::damaged(LEAVES, error)
        }
        _ => Cause::damaged(NODES, error),
    })
}
