//! [`Decision`]: what a packet did with an entity, by which rule, and from which values.

use std::fmt;

use qs_network::{EntityId, Grounds, Reason, SendFlags};
use serde::Serialize;

use super::rule::{Outcome, Rule};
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
