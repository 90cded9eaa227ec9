//! An MD5 animation's poses: a float a frame for each number of a bone that changes.

use glam::{Affine3, Quat, Vec3};

/// A bone's position and rotation, and which of their numbers frames replace.
#[derive(Clone, Debug)]
pub(in crate::model) struct AnimatedJoint {
    /// A bit for each number that frames store.
    pub changing: u32,
    /// Where its numbers start within a frame.
    pub start: usize,
    pub base: [f32; 6],
}

#[derive(Clone, Debug)]
pub(in crate::model) struct Components {
    pub joints: Vec<AnimatedJoint>,
    pub frame_length: usize,
    pub frames: Vec<f32>,
}

impl Components {
    pub(in crate::model) fn bone(&self, pose: u32, bone: usize) -> Option<Affine3> {
        let joint = self.joints.get(bone)?;
        let mut stored = self.frames.get(pose as usize * self.frame_length + joint.start..)?.iter();
        let mut numbers = joint.base;
        for channel in (0..numbers.len()).filter(|channel| joint.changing & 1 << channel != 0) {
            numbers[channel] = *stored.next()?;
        }
        Some(Self::matrix(numbers))
    }

    /// A position, then a rotation whose last number is left out.
    pub(in crate::model) fn matrix([x, y, z, i, j, k]: [f32; 6]) -> Affine3 {
        let w = -(1.0 - i * i - j * j - k * k).max(0.0).sqrt();
        Affine3::from_rotation_translation(Quat::from_xyzw(i, j, k, w), Vec3::new(x, y, z))
    }
}
