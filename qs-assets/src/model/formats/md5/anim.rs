//! An `.md5anim`: a skeleton, a box for each frame, a base pose, and the numbers that frames change.

use glam::Vec3;
use qs_collision::Bounds;

use super::tokens::Tokens;
use crate::limits::model::{MAX_ANIMATIONS, MAX_BONES};
use crate::model::formats::parts::around;
use crate::model::poses::{AnimatedJoint, Components, Poses};
use crate::{AnimatedModel, Animation, Cause, ModelFormat};

/// Reads what follows `numFrames`, as a model with one animation.
pub(super) fn parse(tokens: &mut Tokens) -> Result<AnimatedModel, Cause> {
    let frame_count = tokens.count("frames", MAX_ANIMATIONS)?;
    tokens.expect("numJoints")?;
    let joint_count = tokens.count("joints", MAX_BONES)?;
    tokens.expect("frameRate")?;
    let rate = tokens.number()?;
    tokens.expect("numAnimatedComponents")?;
    let frame_length = tokens.count("animated components", 6 * MAX_BONES)?;

    let hierarchy = tokens.list("hierarchy", joint_count, |tokens, index| {
        let (bone, changing) = (tokens.bone(index)?, tokens.integer()? as u32 & 0x3f);
        // A joint that never moves may give any start.
        let start = Some(tokens.integer()? as u32 as usize).filter(|_| changing != 0).unwrap_or(0);
        if start.saturating_add(changing.count_ones() as usize) > frame_length {
            return Err(tokens.error(format_args!("joint {index} goes past a frame's last number")));
        }
        Ok((bone, (changing, start)))
    })?;
    let (bones, changes): (Vec<_>, Vec<_>) = hierarchy.into_iter().unzip();
    let boxes = tokens.list("bounds", frame_count, |tokens, _| tokens.two_vectors())?;
    let joints = tokens.list("baseframe", joint_count, |tokens, index| {
        let (changing, start) = changes[index];
        Ok(AnimatedJoint { changing, start, base: tokens.two_vectors()? })
    })?;
    let mut frames = Vec::new();
    for number in 0..frame_count {
        tokens.enter("frame")?;
        tokens.expect(&number.to_string())?;
        tokens.expect("{")?;
        for _ in 0..frame_length {
            frames.push(tokens.number()?);
        }
        tokens.expect("}")?;
    }

    let animation = Animation::new(b"", 0, frame_count as u32, rate, true);
    let poses = Poses::Components(Components { joints, frame_length, frames });
    Ok(AnimatedModel::new(ModelFormat::Md5, bounds(&boxes), vec![animation])
        .with_bones(bones, poses))
}

/// FTE drops each corner's fractions, and takes in the origin.
fn bounds(boxes: &[[f32; 6]]) -> Bounds {
    let corners = boxes.as_flattened().as_chunks().0.iter();
    around(corners.map(|&it| Vec3::from_array(it).as_ivec3().as_vec3()).chain([Vec3::ZERO]))
}
