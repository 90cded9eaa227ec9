//! Zymotic models, big-endian: scenes that are runs of poses, each a matrix for every bone.

use glam::Vec3;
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

const NO_LOOP: u32 = 1;

pub(in crate::model) fn parse(file: &[u8]) -> Result<AnimatedModel, Cause> {
    let header = &mut after_magic(file, b"ZYMOTICMODEL")?;
    expect_version("ZYM", next(header, "header", be_u32)?, &[1])?;
    let (_size, bounds, _mesh) =
        next(header, "header", (be_u32, big_endian_bounds, take(16_usize)))?;
    let [bone_count, scene_count, scenes_at, _, poses_at, pose_bytes, bones_at] =
        next(header, "header", array(be_u32))?;

    let bone = (name::<32>, be_u32, be_i32).map(|(name, _flags, parent)| (name, parent));
    let bones = skeleton(Table::new((bone_count, bones_at)), file, 40, bone)?;
    let poses = Table::new((pose_bytes, poses_at)).bytes(file, "poses", 1)?;
    let pose_count = poses.len().checked_div(bones.len() * MATRIX_SIZE).unwrap_or(0);

    let scene = (name::<32>, take(28_usize), be_f32, be_u32, be_u32, be_u32);
    let scenes = Table::new((scene_count, scenes_at)).at_most("scenes", MAX_ANIMATIONS)?;
    let mut animations = Vec::new();
    for (name, _bounds, rate, flags, first, count) in scenes.read(file, "scenes", 76, scene)? {
        if first.checked_add(count).is_none_or(|end| end as usize > pose_count) {
            let problem = format!("scene {} goes past the last pose", animations.len());
            return Err(Cause::damaged("scenes", problem));
        }
        animations.push(Animation::new(name, first, count, rate, flags & NO_LOOP == 0));
    }
    let poses = Poses::Matrices(big_endian_matrices(poses).collect());
    Ok(AnimatedModel::new(ModelFormat::Zym, bounds, animations).with_bones(bones, poses))
}

pub(in crate::model) fn mesh(file: &[u8]) -> Result<Mesh, Cause> {
    let header = &mut after_magic(file, b"ZYMOTICMODEL")?;
    let (_, [vertex_count, _, part_count, _, _]) =
        next(header, "header", (take(36_usize), array(be_u32)))?;
    let [_, _, _, _, _, _, counts_at, _, weights_at, _, _, _, triangles_at, _, names_at] =
        next(header, "header", array(be_u32))?;
    let from = |offset: u32| file.get(offset as usize..).unwrap_or_default();

    let (mut mesh, weights, triangles) =
        (Mesh::default(), &mut from(weights_at), &mut from(triangles_at));
    let counts = Table::new((vertex_count, counts_at)).read(file, "vertices", 4, be_u32)?;
    for (vertex, count) in (0..).zip(counts) {
        let share = 1.0 / count as f32;
        let weight = (be_u32, array(be_f32)).map(|(bone, point)| Weight {
            vertex,
            bone,
            share,
            point: Vec3::from(point) * share,
        });
        Mesh::has_room(mesh.weights.len().saturating_add(count as usize))?;
        mesh.weights.extend(next_records(weights, "vertices", count, 16, weight)?);
    }
    for name in Table::new((part_count, names_at)).read(file, "shaders", 32, name::<32>)? {
        let count = next(triangles, "triangles", be_u32)?;
        let own = next_records(triangles, "triangles", count, 12, big_endian_triangle)?;
        mesh.add_part(Some(name), 0..vertex_count, own)?;
    }
    Ok(mesh)
}
