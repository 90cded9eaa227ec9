//! DarkPlaces' models, big-endian: named frames, each a matrix for every bone.

use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{be_f32, be_i32, be_u32};

use super::parts::{
    MATRIX_SIZE, Table, after_magic, array, big_endian_bounds, big_endian_matrices,
    big_endian_triangle, expect_version, name, next_records, skeleton,
};
use crate::binary::next;
use crate::limits::model::MAX_ANIMATIONS;
use crate::model::mesh::Weight;
use crate::model::poses::Poses;
use crate::{AnimatedModel, Animation, Cause, Mesh, ModelFormat};

pub(in crate::model) fn parse(file: &[u8]) -> Result<AnimatedModel, Cause> {
    let header = &mut after_magic(file, b"DARKPLACESMODEL\0")?;
    expect_version("DPM", next(header, "header", be_u32)?, &[2])?;
    let (_size, bounds, _radii) =
        next(header, "header", (be_u32, big_endian_bounds, take(8_usize)))?;
    let [bone_count, _, frame_count, bones_at, _, frames_at] =
        next(header, "header", array(be_u32))?;
    if bone_count == 0 || frame_count == 0 {
        return Err(Cause::damaged("header", "a model needs a bone and a frame"));
    }
    let bones = skeleton(Table::new((bone_count, bones_at)), file, 40, (name::<32>, be_i32))?;
    let frames = Table::new((frame_count, frames_at)).at_most("frames", MAX_ANIMATIONS)?;
    let frames = frames.read(file, "frames", 68, (name::<32>, take(32_usize), be_u32))?;
    // Frames that shared their bytes could make a small file fill memory.
    Table::new((frame_count, 0)).bytes(file, "poses", bones.len() * MATRIX_SIZE)?;

    let mut poses = Vec::with_capacity(frames.len() * bones.len());
    let mut animations = Vec::with_capacity(frames.len());
    for (number, (name, _bounds, offset)) in (0..).zip(frames) {
        let pose = Table::new((bone_count, offset)).bytes(file, "poses", MATRIX_SIZE)?;
        poses.extend(big_endian_matrices(pose));
        animations.push(Animation::new(name, number, 1, 10.0, false));
    }
    let model = AnimatedModel::new(ModelFormat::Dpm, bounds, animations);
    Ok(model.with_bones(bones, Poses::Matrices(poses.into_iter().collect())))
}

pub(in crate::model) fn mesh(file: &[u8]) -> Result<Mesh, Cause> {
    let header = &mut after_magic(file, b"DARKPLACESMODEL\0")?;
    let (_, [_, part_count, _, _, parts_at]) =
        next(header, "header", (take(40_usize), array(be_u32)))?;
    let mut mesh = Mesh::default();
    let parts = Table::new((part_count, parts_at));
    for (name, [vertex_count, triangle_count, vertices_at, _, triangles_at]) in
        parts.read(file, "meshes", 56, (name::<32>, array(be_u32)))?
    {
        let vertices = mesh.vertex_count..mesh.vertex_count.saturating_add(vertex_count);
        let triangles = Table::new((triangle_count, triangles_at));
        let triangles = triangles.read(file, "triangles", 12, big_endian_triangle)?;
        mesh.add_part(Some(name), vertices.clone(), triangles)?;
        let weights = &mut file.get(vertices_at as usize..).unwrap_or_default();
        for vertex in vertices {
            let count = next(weights, "vertices", be_u32)?;
            let weight = (array(be_f32), be_f32, take(12_usize), be_u32).map(
                |(point, share, _normal, bone)| Weight { vertex, bone, share, point: point.into() },
            );
            Mesh::has_room(mesh.weights.len().saturating_add(count as usize))?;
            mesh.weights.extend(next_records(weights, "vertices", count, 32, weight)?);
        }
    }
    Ok(mesh)
}
