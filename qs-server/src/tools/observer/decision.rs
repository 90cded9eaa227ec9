//! [`Decision`]: what a packet did with an entity, by which rule, and from which values.

use std::fmt;

use qs_network::{EntityId, Grounds, Reason, SendFlags};
use serde::Serialize;

use super::verdicts::{Judged, Row};

/// What one player's packet did with one entity.
#[derive(Clone, Copy)]
pub struct Decision<'a> {
    /// Why the player could or could not see it.
    pub rule: Rule,
    /// What came of that.
    pub outcome: Outcome,
    packet: &'a Judged,
    row: &'a Row,
}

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
    /// It is seen, but has no `SendEntity`, or the player runs no client program.
    Ordinary,
}

/// A value that a rule read.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Reading {
    /// A count, a set of bits or an entity's number.
    Number(u32),
    /// A function's result.
    Truth(bool),
    /// A point.
    Vector([f32; 3]),
    /// Leaves of the map, or the three pieces of `SendEntity`'s bits.
    List(Vec<u32>),
    /// What stands in for a value.
    Words(&'static str),
}

impl<'a> Decision<'a> {
    pub(super) fn new(packet: &'a Judged, row: &'a Row) -> Self {
        Self { rule: row.rule, outcome: row.outcome, packet, row }
    }

    /// The length of what `SendEntity` wrote, if it ran.
    pub fn bytes(&self) -> Option<usize> {
        self.row.call.map(|call| call.bytes)
    }

    /// The values that decided, by name, as they stood when the entity was judged.
    pub fn values(&self) -> Vec<(&'static str, Reading)> {
        let Row { facts, origin, leaves, viewer_origin, dimension_see, call, .. } = self.row;
        let entity = |entity: Option<EntityId>| Reading::Number(entity.map_or(0, EntityId::get));
        let pvsflags = ("pvsflags", Reading::Number(facts.pvs_flags.bits().into()));
        let tag = ("tag_entity", entity(facts.tag_entity));
        let place = |origin_name, leaves_name| {
            let leaves = match leaves.clone() {
                Some(leaves) => Reading::List(self.packet.leaves[leaves].to_vec()),
                None => Reading::Words("more than 32"),
            };
            let [origin, eye] = [*origin, self.packet.eye].map(|it| Reading::Vector(it.into()));
            [(origin_name, origin), (leaves_name, leaves), ("eye", eye)]
        };
        let mut values = match self.rule {
            Rule::Seen(Grounds::InPvs) | Rule::Hidden(Reason::OutsidePvs) => {
                place("origin", "leaves").into()
            }
            Rule::Seen(Grounds::AttachedInPvs(_)) | Rule::Hidden(Reason::AttachedOutsidePvs(_)) => {
                [tag].into_iter().chain(place("end_origin", "end_leaves")).collect()
            }
            Rule::Seen(Grounds::AttachedToViewer | Grounds::AttachedToViewModel(_))
            | Rule::Hidden(Reason::AttachedToViewModel(_)) => vec![tag],
            Rule::Seen(Grounds::InPhs) | Rule::Hidden(Reason::OutsidePhs) => vec![
                pvsflags.clone(),
                ("origin", Reading::Vector((*origin).into())),
                ("viewer_origin", Reading::Vector((*viewer_origin).into())),
            ],
            Rule::Seen(Grounds::ViewModel) | Rule::Hidden(Reason::ViewModelOf(_)) => {
                vec![("viewmodelforclient", entity(facts.view_model_for))]
            }
            Rule::Seen(Grounds::IgnorePvs) => vec![pvsflags.clone()],
            Rule::Hidden(Reason::NoDrawToClient) => {
                vec![("nodrawtoclient", entity(facts.no_draw_to))]
            }
            Rule::Hidden(Reason::DrawOnlyTo(other)) => {
                vec![("drawonlytoclient", entity(Some(other)))]
            }
            Rule::Hidden(Reason::OtherDimension) => vec![
                ("dimension_see", Reading::Number(*dimension_see)),
                ("dimension_seen", Reading::Number(facts.dimension_seen)),
                ("dimension_ghost", Reading::Number(facts.dimension_ghost)),
            ],
            _ => Vec::new(),
        };
        if self.outcome == Outcome::Kept && !values.contains(&pvsflags) {
            values.push(pvsflags);
        }
        if let Some(call) = call {
            let bits = match call.changed.pieces() {
                _ if call.changed == SendFlags::ALL => Reading::Words("all"),
                [low, 0, 0] => Reading::Number(low),
                pieces => Reading::List(pieces.into()),
            };
            values.push(("SendFlags", bits));
            values.push(match call.agreed {
                true => ("bytes", Reading::Number(call.bytes as u32)),
                false => ("SendEntity", Reading::Truth(false)),
            });
        }
        values
    }
}

impl std::fmt::Debug for Decision<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Decision")
            .field("rule", &self.rule)
            .field("outcome", &self.outcome)
            .finish_non_exhaustive()
    }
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

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Truth(truth) => truth.fmt(f),
            Self::Vector([x, y, z]) => write!(f, "'{x:.1} {y:.1} {z:.1}'"),
            Self::List(leaves) if leaves.is_empty() => {
                f.write_str("none (never linked, or in solid)")
            }
            Self::List(numbers) => write!(f, "{numbers:?}"),
            Self::Words(words) => f.write_str(words),
        }
    }
}
