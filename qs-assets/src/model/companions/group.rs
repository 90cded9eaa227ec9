//! One frame group.

use crate::model::animated::ModelFormat;
use crate::model::animation::Animation;

/// An animation as the file states it. If it lists its poses, it starts at pose 0.
pub(super) struct Group {
    pub animation: Animation,
    listed: Vec<u32>,
}

impl Group {
    pub(super) fn new(mut animation: Animation, listed: Vec<u32>) -> Self {
        if !listed.is_empty() {
            (animation.first_pose, animation.pose_count) = (Some(0), listed.len() as u32);
        }
        Self { animation, listed }
    }

    /// Cuts the group to the model's poses, which FTE does in another way for each format.
    pub(super) fn fit(self, format: ModelFormat, poses: u32) -> Animation {
        let Self { mut animation, listed } = self;
        let first = animation.first_pose.unwrap_or(0);
        let exists = |pose: &&u32| **pose < poses;
        let count = match (format, listed.is_empty()) {
            (ModelFormat::Iqm, _) => return animation.or_at_rest(poses),
            (ModelFormat::Quake, true) => poses.saturating_sub(first),
            (ModelFormat::Quake, false) => listed.iter().take_while(exists).count() as u32,
            (ModelFormat::Md3, false) => listed.iter().filter(exists).count() as u32,
            _ => poses - *animation.first_pose.insert(first.min(poses - 1)),
        };
        let count = count.min(animation.pose_count);
        animation.with_pose_count(count)
    }
}
