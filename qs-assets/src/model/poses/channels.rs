//! An IQM's poses: 16 bits a frame for each number of a bone that changes.

use glam::{Affine3, Quat, Vec3};

/// A bone's position, rotation and scale, and how frames change them.
#[derive(Clone, Debug)]
pub(in crate::model) struct Joint {
    /// A bit for each number that frames store.
    pub changing: u32,
    /// Where its numbers start within a frame.
    pub start: usize,
    pub offsets: [f32; 10],
    pub steps: [f32; 10],
}

#[derive(Clone, Debug)]
pub(in crate::model) struct Channels {
    pub rest: Vec<[f32; 10]>,
    pub joints: Vec<Joint>,
    pub frame_count: u32,
    pub frame_length: usize,
    pub frames: Vec<u16>,
    /// Version 1 leaves out each rotation's last number.
    pub implied_w: bool,
}

impl Channels {
    pub(in crate::model) fn bone(&self, pose: Option<u32>, bone: usize) -> Option<Affine3> {
        let numbers = match pose {
            Some(pose) => self.numbers(pose, bone)?,
            None => *self.rest.get(bone)?,
        };
        let mut rotation = Quat::from_slice(&numbers[3..]);
        if self.implied_w {
            rotation.w = -(1.0 - rotation.xyz().length_squared()).max(0.0).sqrt();
        }
        let (position, scale) = (Vec3::from_slice(&numbers), Vec3::from_slice(&numbers[7..]));
        Some(Affine3::from_scale_rotation_translation(scale, rotation, position))
    }

    fn numbers(&self, pose: u32, bone: usize) -> Option<[f32; 10]> {
        let joint = self.joints.get(bone)?;
        let mut stored = self.frames.get(pose as usize * self.frame_length + joint.start..)?.iter();
        let mut numbers = joint.offsets;
        for channel in (0..numbers.len()).filter(|channel| joint.changing & 1 << channel != 0) {
            numbers[channel] += f32::from(*stored.next()?) * joint.steps[channel];
        }
        Some(numbers)
    }
}
