//! How each format keeps its poses, and how a posture chooses among them.

mod channels;
mod components;
mod matrices;
mod mix;
mod posture;
mod tracks;

pub(super) use channels::{Channels, Joint};
pub(super) use components::{AnimatedJoint, Components};
pub(super) use matrices::Matrices;
pub(super) use mix::Mix;
pub use posture::Posture;
pub(super) use posture::{LAYERS, Layer};
pub(super) use tracks::{Controller, Reading as TrackReading, Sequence, TrackedBone, Tracks};

/// Every pose of a model, kept as compactly as its file keeps them.
#[derive(Clone, Debug)]
pub(super) enum Poses {
    /// Pose by pose, a matrix for each tag.
    Matrices(Matrices),
    Channels(Channels),
    Components(Components),
    Tracks(Tracks),
}
