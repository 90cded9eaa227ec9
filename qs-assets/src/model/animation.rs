//! An animation, and the events along it.

use bstr::{BStr, BString, ByteSlice};

/// What an entity's `.frame` chooses: one pose, or a run of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    pub(super) name: BString,
    /// `None` holds the bones at rest.
    pub(super) first_pose: Option<u32>,
    pub(super) pose_count: u32,
    pub(super) rate: f32,
    pub(super) duration: f32,
    pub(super) loops: bool,
    pub(super) action: i32,
    pub(super) action_weight: f32,
    pub(super) events: Vec<Event>,
}

/// A moment of an animation that a game may act on, such as a footstep.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The seconds from the animation's start.
    pub time: f32,
    /// What happens, in the game's own numbering.
    pub code: i32,
    /// Its argument.
    pub text: BString,
}

impl Animation {
    pub(super) fn new(name: &[u8], first: u32, pose_count: u32, rate: f32, loops: bool) -> Self {
        Self {
            name: name.into(),
            first_pose: Some(first),
            pose_count,
            rate,
            duration: pose_count as f32 / rate,
            loops,
            action: -1,
            action_weight: 0.0,
            events: Vec::new(),
        }
    }

    /// Keeps to the poses that a model has. With none of them, it holds the bones at rest.
    pub(super) fn or_at_rest(mut self, poses: u32) -> Self {
        self.first_pose = self.first_pose.filter(|&first| first < poses);
        self.rate = if self.rate > 0.0 { self.rate } else { 10.0 };
        let count = self.first_pose.map_or(1, |first| self.pose_count.min(poses - first));
        self.with_pose_count(count)
    }

    pub(super) fn with_pose_count(self, pose_count: u32) -> Self {
        Self { pose_count, duration: pose_count as f32 / self.rate, ..self }
    }

    pub(super) fn sort_events(&mut self) {
        self.events.sort_by(|a, b| a.time.total_cmp(&b.time));
    }

    /// Its name. A group of a Quake model has that of its first pose.
    pub fn name(&self) -> &BStr {
        self.name.as_bstr()
    }

    /// How many poses it has.
    pub fn pose_count(&self) -> u32 {
        self.pose_count
    }

    /// Poses a second: 0 for a single frame of a Quake model.
    pub fn rate(&self) -> f32 {
        self.rate
    }

    /// The seconds that it takes. A single frame of a Quake model lasts for ever, and a Half-Life
    /// sequence ends on reaching its last pose.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// Whether it starts again at its end.
    pub fn loops(&self) -> bool {
        self.loops
    }

    /// The action that it shows, in the game's own numbering, or -1 if its format has none.
    pub fn action(&self) -> i32 {
        self.action
    }

    /// How often it is chosen among the animations of its action.
    pub fn action_weight(&self) -> f32 {
        self.action_weight
    }

    /// Its events: in the file's order for a Half-Life model, and otherwise by time.
    pub fn events(&self) -> &[Event] {
        &self.events
    }
}
