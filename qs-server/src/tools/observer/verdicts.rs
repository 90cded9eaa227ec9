//! Judges every entity at the moment that delivery does, and keeps what decided.
//!
//! A `customizeentityforclient` may change any entity for one viewer and change it back for the
//! next, so the level as a frame leaves it would give other verdicts.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use glam::Vec3;
use qs_network::{
    EntityId, Facts, Grounds, Leaves, Network, Program, Reason, Sight, Terms, Update, View,
};
use qs_runner::{Packet, PlayerId, Runner};
use quakec_vm::Entity;

use super::rule::{Outcome, Rule};
use crate::Game;
use crate::level::{Call, Level, Moment, Probe};
use crate::world::entity_of;

#[derive(Default)]
pub(super) struct Verdicts {
    chosen: BTreeSet<PlayerId>,
    packets: BTreeMap<PlayerId, Judged>,
    /// The packet that is being made, if its player is chosen.
    open: Option<(PlayerId, View)>,
    /// As that began: for each slot, its generation if it was live.
    elders: Vec<Option<u32>>,
}

/// One player's packet.
#[derive(Default)]
pub(super) struct Judged {
    pub eye: Vec3,
    /// From entity 1.
    rows: Vec<Row>,
    pub leaves: Vec<u32>,
    is_settled: bool,
    is_fresh: bool,
}

#[derive(Clone)]
pub(super) struct Row {
    pub rule: Rule,
    pub outcome: Outcome,
    pub facts: Facts,
    /// Where it is or, if its place is that of a `tag_entity`, where that is.
    pub origin: Vec3,
    /// In [`Judged::leaves`]. `None` for more than are told apart.
    pub leaves: Option<Range<usize>>,
    pub viewer_origin: Vec3,
    pub dimension_see: u32,
    pub call: Option<Call>,
}

impl Row {
    pub(crate) const FREE: Self = Self {
        rule: Rule::Hidden(Reason::Free),
        outcome: Outcome::Hidden,
        facts: Facts::FREE,
        origin: Vec3::ZERO,
        leaves: None,
        viewer_origin: Vec3::ZERO,
        dimension_see: 0,
        call: None,
    };
}

impl Probe for Verdicts {
    fn note(&mut self, level: &mut Level, moment: Moment) {
        match moment {
            Moment::Entered | Moment::Leaving => (self.open, self.packets) = Default::default(),
            Moment::PacketBegins(player) if self.chosen.contains(&player) => {
                self.begin(level, player);
            }
            Moment::PacketBegins(_) => {}
            Moment::Customizing(entity) => self.judge_up_to(level, entity.get() - 1),
            Moment::Customized(entity, agreed) => {
                self.judge_up_to(level, entity.get());
                self.row(entity).filter(|_| !agreed).into_iter().for_each(|row| {
                    row.rule = Rule::Customized;
                });
            }
            Moment::Sending => self.judge_up_to(level, u32::MAX),
            Moment::Sent(entity, call) => {
                self.row(entity).into_iter().for_each(|row| row.call = Some(call));
            }
            Moment::PacketEnds => {
                self.judge_up_to(level, u32::MAX);
                self.open = None;
            }
        }
    }
}

impl Verdicts {
    pub(crate) fn choose(&mut self, players: impl IntoIterator<Item = PlayerId>) {
        self.chosen = players.into_iter().collect();
    }

    pub(crate) fn is_fresh(&self, player: PlayerId) -> bool {
        self.packets.get(&player).is_some_and(|packet| packet.is_fresh)
    }

    pub(super) fn judged(&self, player: PlayerId, entity: EntityId) -> Option<(&Judged, &Row)> {
        let packet = self.packets.get(&player)?;
        Some((packet, packet.rows.get(entity.index() - 1).unwrap_or(&Row::FREE)))
    }

    /// Works out what the frame's `packets` did with each entity.
    pub(crate) fn settle<'a>(
        &mut self,
        runner: &Runner<Game>,
        packets: impl Iterator<Item = (PlayerId, &'a Packet)>,
    ) {
        self.packets.retain(|&player, _| runner.is_in_game(player));
        self.packets.values_mut().for_each(|judged| judged.is_fresh = false);
        let Some(network) = runner.network() else { return };
        // A frame has at most one for each player on a level, and the current level's come last.
        for (player, packet) in packets.collect::<BTreeMap<_, _>>() {
            let Some(judged) = self.packets.get_mut(&player).filter(|it| !it.is_settled) else {
                continue;
            };
            (judged.is_settled, judged.is_fresh) = (true, true);
            for (row, entity) in judged.rows.iter_mut().zip((1..).filter_map(EntityId::new)) {
                row.facts.sends &= packet.terms.is_none_or(|terms| terms.runs_csqc);
                row.outcome = without_entry(row, network, player, entity);
            }
            for update in packet.entities.iter() {
                let (entity, outcome) = match update {
                    Update::Send { entity, .. } => (entity, Outcome::Sent),
                    Update::Remove { entity } => (entity, Outcome::Removed),
                };
                judged.rows.get_mut(entity.index() - 1).into_iter().for_each(|row| {
                    row.outcome = outcome;
                });
            }
        }
    }

    fn begin(&mut self, level: &mut Level, player: PlayerId) {
        let slots = (0..level.vm.entity_count()).map(Entity::new);
        self.elders.clear();
        self.elders.extend(slots.map(|slot| level.world.entities.occupant(slot)));
        let packet = self.packets.entry(player).or_default();
        packet.rows.clear();
        packet.leaves.clear();
        packet.eye = level.origin(player.entity()) + level.viewpoint(player).view_offset;
        packet.is_settled = false;
        self.open = Some((player, View::new(level, player)));
    }

    fn row(&mut self, entity: EntityId) -> Option<&mut Row> {
        self.packets.get_mut(&self.open.as_ref()?.0)?.rows.get_mut(entity.index() - 1)
    }

    fn judge_up_to(&mut self, level: &mut Level, last: u32) {
        let Some((player, view)) = &self.open else { return };
        let Some(packet) = self.packets.get_mut(player) else { return };
        let unjudged = packet.rows.len() as u32 + 1..=last.min(level.vm.entity_count() - 1);
        for entity in unjudged.filter_map(EntityId::new) {
            let occupant = level.world.entities.occupant(entity_of(entity));
            let is_newborn =
                occupant.is_some() && self.elders.get(entity.index()) != Some(&occupant);
            let rule = match view.explain(level, entity) {
                _ if is_newborn => Rule::Newborn,
                verdict => verdict.map_or_else(Rule::Hidden, Rule::Seen),
            };
            let placed = match rule {
                Rule::Seen(Grounds::AttachedInPvs(end))
                | Rule::Hidden(Reason::AttachedOutsidePvs(end)) => end,
                _ => entity,
            };
            let start = packet.leaves.len();
            let leaves = match level.leaves(placed) {
                Leaves::Touching(leaves) => {
                    packet.leaves.extend_from_slice(leaves);
                    Some(start..packet.leaves.len())
                }
                _ => None,
            };
            packet.rows.push(Row {
                rule,
                facts: level.facts(entity),
                origin: level.origin(placed),
                leaves,
                viewer_origin: level.origin(player.entity()),
                dimension_see: level.facts(player.entity()).dimension_see,
                ..Row::FREE
            });
        }
    }
}

/// What became of an entity for which a packet has no entry.
fn without_entry(row: &Row, network: &Network, player: PlayerId, entity: EntityId) -> Outcome {
    let (is_held, is_owed) = (network.holds(player, entity), network.owes(player, entity));
    match row.call {
        _ if is_owed && !is_held => Outcome::RemovalPutOff,
        Some(call) if call.agreed && call.bytes > Terms::MAX_UPDATE => Outcome::Oversized,
        Some(call) if call.agreed => Outcome::PutOff,
        Some(_) if is_held => Outcome::Kept,
        Some(_) => Outcome::Declined,
        None if is_held && !(row.rule.is_seen() && row.facts.sends) => Outcome::Kept,
        None if !row.rule.is_seen() => Outcome::Hidden,
        None if !row.facts.sends => Outcome::Ordinary,
        None if network.overflowed(player) && (is_owed || !is_held) => Outcome::PutOff,
        None if is_held => Outcome::PassedOver,
        None => Outcome::Withdrawn,
    }
}
