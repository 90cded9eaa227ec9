//! What the rules of sight answer.

use std::fmt;

use crate::game::EntityId;

/// Whether a viewer may see an entity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// It may.
    Seen,
    /// It may not, and this is the first rule that says so.
    Hidden(Reason),
}

/// The rule that hides an entity from a viewer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The slot holds no entity.
    Free,
    /// Its `viewmodelforclient` names this other entity.
    ViewModelOf(EntityId),
    /// It touches no leaf of the viewer's PVS.
    OutsidePvs,
    /// It has `PVSF_USEPHS`, and cannot be heard from the viewer's origin.
    OutsidePhs,
    /// Its `tag_entity` chain ends at this entity, which touches no leaf of the viewer's PVS.
    AttachedOutsidePvs(EntityId),
    /// Its `tag_entity` chain ends at this entity, which is another viewer's view model.
    AttachedToViewModel(EntityId),
    /// Its `nodrawtoclient` names the viewer.
    NoDrawToClient,
    /// Its `drawonlytoclient` names this other entity.
    DrawOnlyTo(EntityId),
    /// It is in no dimension that the viewer sees.
    OtherDimension,
    /// No trace reaches this entity: itself, or the end of its `tag_entity` chain.
    BehindWall(EntityId),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Free => f.write_str("the slot is free"),
            Self::ViewModelOf(owner) => write!(f, "the view model of entity {owner}"),
            Self::OutsidePvs => f.write_str("outside the PVS"),
            Self::OutsidePhs => f.write_str("outside the PHS"),
            Self::AttachedOutsidePvs(end) => write!(f, "attached to entity {end}, outside the PVS"),
            Self::AttachedToViewModel(end) => {
                write!(f, "attached to entity {end}, another's view model")
            }
            Self::NoDrawToClient => f.write_str("nodrawtoclient names the viewer"),
            Self::DrawOnlyTo(other) => write!(f, "drawonlytoclient names entity {other}"),
            Self::OtherDimension => f.write_str("in no dimension that the viewer sees"),
            Self::BehindWall(it) => write!(f, "a wall hides entity {it} (sv_cullentities_trace)"),
        }
    }
}

/// The rule that lets a viewer see an entity, given that none hides it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Grounds {
    /// It is the viewer.
    Viewer,
    /// It is the viewer's `view2`.
    View2,
    /// Its `viewmodelforclient` names the viewer.
    ViewModel,
    /// It has `EF_NODEPTHTEST`.
    NoDepthTest,
    /// It has `PVSF_IGNOREPVS`.
    IgnorePvs,
    /// It has `PVSF_USEPHS`, and can be heard from the viewer's origin.
    InPhs,
    /// Its `tag_entity` chain ends at the viewer.
    AttachedToViewer,
    /// Its `tag_entity` chain ends at this entity, which is the viewer's view model.
    AttachedToViewModel(EntityId),
    /// Its `tag_entity` chain ends at this entity, which touches the viewer's PVS.
    AttachedInPvs(EntityId),
    /// It touches the viewer's PVS.
    InPvs,
}

impl fmt::Display for Grounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Viewer => f.write_str("the viewer's own entity"),
            Self::View2 => f.write_str("the viewer's view2"),
            Self::ViewModel => f.write_str("the viewer's view model"),
            Self::NoDepthTest => f.write_str("EF_NODEPTHTEST shows it everywhere"),
            Self::IgnorePvs => f.write_str("PVSF_IGNOREPVS shows it everywhere"),
            Self::InPhs => f.write_str("in the PHS"),
            Self::AttachedToViewer => f.write_str("attached to the viewer"),
            Self::AttachedToViewModel(end) => {
                write!(f, "attached to entity {end}, the viewer's view model")
            }
            Self::AttachedInPvs(end) => write!(f, "attached to entity {end}, in the PVS"),
            Self::InPvs => f.write_str("in the PVS"),
        }
    }
}
