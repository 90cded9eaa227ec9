//! Zymotic models, big-endian: scenes that are runs of poses, each a matrix for every bone.

use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{be_f32, be_i32, be_u32};

use super::parts::{
    MATRIX_SIZE, Table, after_magic, array, big_endian_bounds, big_endian_matrices, expect_version,
    name, skeleton,
};
use crate::binary::next;
use crate::limits::model::MAX_ANIMATIONS;
use crate::model::poses::Poses;
use crate::{AnimatedModel, Animation, Cause, ModelFormat};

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
