//! What physics and monsters' senses remember between frames.

use glam::Vec3;
use quakec_vm::Entity;

/// Where an entity was, in case a push must be undone.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub entity: Entity,
    pub origin: Vec3,
    pub angles: Vec3,
}

/// The player whom `checkclient` offers to every monster for a tenth of a second.
#[derive(Clone, Copy, Default)]
pub(crate) struct Quarry {
    pub player: Entity,
    pub eye: Vec3,
    pub since: f64,
}

#[derive(Default)]
pub(crate) struct Motion {
    /// How many physics frames have begun.
    pub frame: u64,
    /// For each entity, the last of them in which it ran.
    pub ran_in: Vec<u64>,
    /// Room for what a pusher has moved.
    pub pushed: Vec<Place>,
    pub quarry: Quarry,
}
