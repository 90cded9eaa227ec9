//! What the embedding game tells this crate.

use std::fmt;

/// An entity's number. A viewer is named by the number of its own entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(u16);

impl EntityId {
    /// The entity in slot `number`.
    pub const fn new(number: u16) -> Self {
        Self(number)
    }

    /// The entity's slot.
    pub const fn get(self) -> u16 {
        self.0
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Where an entity stands in its animation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// The sequence that plays: QuakeC's `frame`.
    pub sequence: f32,
    /// Seconds into the sequence: QuakeC's `frame1time`.
    pub time: f32,
    /// Tells apart the entities that have filled one slot.
    pub generation: u32,
}

impl Pose {
    /// `time` seconds into `sequence`, for a game that never reuses a slot.
    pub const fn new(sequence: f32, time: f32) -> Self {
        Self { sequence, time, generation: 0 }
    }

    /// Adds a number that changes whenever the entity's slot is freed, so that a slot freed and
    /// filled again between two samples is seen as a new entity.
    #[must_use]
    pub const fn with_generation(self, generation: u32) -> Self {
        Self { generation, ..self }
    }
}

/// The game whose entities are animated.
pub trait Animated {
    /// Calls `visit` once for each live entity with a `SendEntity`, in any order. A program with no
    /// `frame1time` field visits none, and its animation then costs nothing.
    fn poses(&self, visit: impl FnMut(EntityId, Pose));
}
