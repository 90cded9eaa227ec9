//! Why a player sees an entity or not, and what a packet does about it.

use std::fmt;

use qs_network::{Grounds, Reason};
use serde::Serialize;

/// The rule that decides whether a player sees an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// It is seen, on these grounds.
    Seen(Grounds),
    /// It is hidden, for this reason.
    Hidden(Reason),
    /// Its `customizeentityforclient` returned false.
    Customized,
    /// A callback of the same packet spawned it.
    Newborn,
}

/// What a packet does with an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It has the entity's update.
    Sent,
    /// The player holds the entity, which has no bits to send.
    PassedOver,
    /// The update is left for a later packet, since this one is full.
    PutOff,
    /// It takes the entity from the player.
    Removed,
    /// The removal is left for a later packet, since this one is full.
    RemovalPutOff,
    /// The entity would be removed, but has `PVSF_NOREMOVE`.
    Kept,
    /// The player neither sees nor holds the entity.
    Hidden,
    /// `SendEntity` returned false for an entity that the player does not hold.
    Declined,
    /// `SendEntity` wrote more than a network carries.
    Oversized,
    /// A callback freed the entity or took its `SendEntity` away, after it was judged.
    Withdrawn,
    /// It is seen, but has no `SendEntity`, or the player runs no CSQC.
    Ordinary,
}

impl Rule {
    /// Whether it lets the player see the entity.
    pub fn is_seen(self) -> bool {
        matches!(self, Self::Seen(_))
    }

    /// A name for it that programs can rely on, such as `outside_pvs`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Seen(Grounds::Viewer) => "viewer",
            Self::Seen(Grounds::View2) => "view2",
            Self::Seen(Grounds::ViewModel) => "view_model",
            Self::Seen(Grounds::NoDepthTest) => "no_depth_test",
            Self::Seen(Grounds::IgnorePvs) => "ignore_pvs",
            Self::Seen(Grounds::InPhs) => "in_phs",
            Self::Seen(Grounds::AttachedToViewer) => "attached_to_viewer",
            Self::Seen(Grounds::AttachedToViewModel(_)) => "attached_to_view_model",
            Self::Seen(Grounds::AttachedInPvs(_)) => "attached_in_pvs",
            Self::Seen(Grounds::InPvs) => "in_pvs",
            Self::Seen(_) => "seen",
            Self::Hidden(Reason::Free) => "free",
            Self::Hidden(Reason::ViewModelOf(_)) => "other_view_model",
            Self::Hidden(Reason::OutsidePvs) => "outside_pvs",
            Self::Hidden(Reason::OutsidePhs) => "outside_phs",
            Self::Hidden(Reason::AttachedOutsidePvs(_)) => "attached_outside_pvs",
            Self::Hidden(Reason::AttachedToViewModel(_)) => "attached_to_other_view_model",
            Self::Hidden(Reason::NoDrawToClient) => "nodrawtoclient",
            Self::Hidden(Reason::DrawOnlyTo(_)) => "drawonlytoclient",
            Self::Hidden(Reason::OtherDimension) => "other_dimension",
            Self::Hidden(Reason::BehindWall(_)) => "behind_wall",
            Self::Hidden(_) => "hidden",
            Self::Customized => "customizeentityforclient",
            Self::Newborn => "newborn",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seen(grounds) => grounds.fmt(f),
            Self::Hidden(reason) => reason.fmt(f),
            Self::Customized => f.write_str("customizeentityforclient returned false"),
            Self::Newborn => f.write_str("spawned while the packet was made"),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sent => "sent",
            Self::PassedOver => "passed over (no SendFlags)",
            Self::PutOff => "put off (packet full)",
            Self::Removed => "removed",
            Self::RemovalPutOff => "removal put off (packet full)",
            Self::Kept => "kept (PVSF_NOREMOVE)",
            Self::Hidden => "hidden",
            Self::Declined => "declined by SendEntity",
            Self::Oversized => "too long to send",
            Self::Withdrawn => "withdrawn by a callback",
            Self::Ordinary => "ordinary (no SendEntity)",
        })
    }
}
