//! The rules read plainly: every viewer, every entity, every frame, with nothing remembered but
//! what each viewer holds and is owed. It shares no logic with the crate.

use std::collections::BTreeMap;

use qs_network::{
    Effects, EntityId, Facts, Leaves, Program, PvsFlags, SendFlags, Sight, Terms, Update, ViewerId,
};

/// A call of `setsendneeded`.
pub type Needed = (EntityId, SendFlags, Option<ViewerId>);

/// What the plain reading needs in place of a report of changes.
pub trait PlainGame: Program + Sight {
    /// How many entities the slot has held.
    fn births(&self, entity: EntityId) -> u32;
    /// The calls of `setsendneeded` since this was last asked.
    fn take_needed(&mut self) -> Vec<Needed>;
}

/// Each entity with its bytes, or with none for a removal.
pub type Packet = Vec<(EntityId, Option<Vec<u8>>)>;

pub fn packet_of<'a>(updates: impl Iterator<Item = Update<'a>>) -> Packet {
    let owned = |update| match update {
        Update::Send { entity, data } => (entity, Some(<[u8]>::to_vec(data))),
        Update::Remove { entity } => (entity, None),
    };
    updates.map(owned).collect()
}

#[derive(Clone, Copy, Default)]
struct Slot {
    held: bool,
    kept: SendFlags,
    to_remove: bool,
}

/// Each entity of a packet with its bits, or with none for a removal.
type Carried = Vec<(EntityId, Option<SendFlags>)>;

struct Remote {
    terms: Terms,
    sent: Vec<(u32, Carried)>,
    put_off: Option<EntityId>,
}

pub struct Plain {
    /// By viewer, then by entity.
    viewers: Vec<Option<Vec<Slot>>>,
    remotes: BTreeMap<ViewerId, Remote>,
}

impl Plain {
    pub fn new() -> Self {
        Self { viewers: vec![None; ViewerId::MAX.index() + 1], remotes: BTreeMap::new() }
    }

    pub fn watch(&mut self, viewer: ViewerId) {
        self.viewers[viewer.index()].get_or_insert_default();
    }

    pub fn unwatch(&mut self, viewer: ViewerId) {
        self.viewers[viewer.index()] = None;
        self.remotes.remove(&viewer);
    }

    pub fn set_terms(&mut self, viewer: ViewerId, terms: Terms) {
        if self.viewers[viewer.index()].is_none() {
            return;
        } else if self.runs_csqc(viewer) != terms.runs_csqc {
            self.unwatch(viewer);
            self.watch(viewer);
        }
        let new = Remote { terms, sent: Vec::new(), put_off: None };
        self.remotes.entry(viewer).or_insert(new).terms = terms;
    }

    pub fn acknowledge(&mut self, viewer: ViewerId, sequence: u32) {
        let Some(remote) = self.remotes.get_mut(&viewer) else { return };
        let settled: Vec<_> = remote.sent.extract_if(.., |it| it.0 <= sequence).collect();
        for (_, lost) in settled.into_iter().filter(|it| it.0 < sequence) {
            self.lose(viewer, lost);
        }
    }

    fn runs_csqc(&self, viewer: ViewerId) -> bool {
        self.remotes.get(&viewer).is_none_or(|remote| remote.terms.runs_csqc)
    }

    pub fn held(&self, viewer: ViewerId) -> Vec<EntityId> {
        let slots = self.viewers[viewer.index()].iter().flatten().zip(0..);
        slots.filter(|(slot, _)| slot.held).filter_map(|(_, n)| EntityId::new(n)).collect()
    }

    pub fn frame<G: PlainGame>(
        &mut self,
        game: &mut G,
        sending: &[ViewerId],
    ) -> Result<Vec<(ViewerId, Packet)>, G::Error> {
        self.keep_needed(game);
        let watched = self.viewers.iter().any(Option::is_some);
        let mut highest = None;
        for entity in slots(game).filter(|&entity| watched && game.facts(entity).live) {
            if let Some(flags) = game.send_flags(entity) {
                self.keep(entity, flags, None);
                highest = Some(entity);
            }
        }

        let mut packets: Vec<(ViewerId, Packet)> = Vec::new();
        for &viewer in sending {
            if self.viewers[viewer.index()].is_some() && packets.iter().all(|it| it.0 != viewer) {
                packets.push((viewer, self.packet(game, viewer)?));
            }
        }

        for entity in slots(game).filter(|&entity| Some(entity) <= highest) {
            game.clear_send_flags(entity);
            if game.version_changed(entity) {
                game.adopt_version(entity);
            }
        }
        Ok(packets)
    }

    fn packet<G: PlainGame>(&mut self, game: &mut G, viewer: ViewerId) -> Result<Packet, G::Error> {
        game.begin_packet(viewer)?;
        self.keep_needed(game);
        let cameras = Cameras::of(game, viewer);
        let at_start: Vec<_> = slots(game).map(|entity| (entity, game.births(entity))).collect();
        let takes_part =
            |game: &G, entity, births| game.facts(entity).live && game.births(entity) == births;

        let mut seen = Vec::new();
        for &(entity, births) in &at_start {
            let mut agreed = takes_part(game, entity, births);
            if agreed && game.facts(entity).customizes {
                agreed = game.customize(entity, viewer)? && takes_part(game, entity, births);
                self.keep_needed(game);
            }
            let in_view = agreed && cameras.may_see(game, entity);
            let sends = game.facts(entity).sends && self.runs_csqc(viewer);
            seen.push(in_view && sends);
            if in_view && !sends && self.remotes.contains_key(&viewer) {
                game.show(entity, viewer);
            }
        }

        let mut turns: Vec<_> = at_start.into_iter().zip(seen).collect();
        if let Some(first) = self.open(viewer) {
            turns.sort_by_key(|&((entity, _), _)| (entity != viewer.entity(), entity < first));
        }
        let mut packet = Packet::new();
        for ((entity, births), seen) in turns {
            if self.slot(viewer, entity).to_remove {
                self.remove(viewer, entity, &mut packet);
            }
            let Slot { held, kept, .. } = *self.slot(viewer, entity);
            if seen && held && kept.is_empty() {
                continue;
            }
            if seen && takes_part(game, entity, births) && game.facts(entity).sends {
                if self.is_full_for(viewer, entity) {
                    continue;
                }
                self.slot(viewer, entity).kept = SendFlags::NONE;
                let mut data = Vec::new();
                let flags = if held { kept } else { SendFlags::ALL };
                let agreed = game.send(entity, viewer, flags, &mut data)?;
                self.keep_needed(game);
                let is_remote = self.remotes.contains_key(&viewer);
                if agreed && !(is_remote && data.len() > Terms::MAX_UPDATE) {
                    if self.add(viewer, &mut packet, entity, Some((flags, data))) {
                        self.slot(viewer, entity).held = true;
                    } else {
                        self.slot(viewer, entity).kept |= flags;
                    }
                    continue;
                }
                self.slot(viewer, entity).kept = SendFlags::ALL;
            }
            if held && !game.facts(entity).pvs_flags.contains(PvsFlags::NO_REMOVE) {
                self.slot(viewer, entity).held = false;
                self.remove(viewer, entity, &mut packet);
            }
        }
        Ok(packet)
    }

    fn open(&mut self, viewer: ViewerId) -> Option<EntityId> {
        let remote = self.remotes.get_mut(&viewer)?;
        remote.sent.push((remote.terms.sequence, Vec::new()));
        let first = remote.put_off.take();
        if remote.sent.len() > 64 {
            let (_, lost) = remote.sent.remove(0);
            self.lose(viewer, lost);
        }
        first
    }

    fn lose(&mut self, viewer: ViewerId, carried: Carried) {
        for (entity, flags) in carried {
            let slot = self.slot(viewer, entity);
            match flags {
                Some(flags) => slot.kept |= flags,
                None => (slot.held, slot.to_remove) = (false, true),
            }
        }
    }

    fn is_full_for(&self, viewer: ViewerId, entity: EntityId) -> bool {
        entity != viewer.entity()
            && self.remotes.get(&viewer).is_some_and(|it| it.put_off.is_some())
    }

    fn remove(&mut self, viewer: ViewerId, entity: EntityId, packet: &mut Packet) {
        self.slot(viewer, entity).to_remove = !self.add(viewer, packet, entity, None);
    }

    fn add(
        &mut self,
        viewer: ViewerId,
        packet: &mut Packet,
        entity: EntityId,
        update: Option<(SendFlags, Vec<u8>)>,
    ) -> bool {
        let (flags, data) = update.unzip();
        let was_full = self.is_full_for(viewer, entity);
        packet.push((entity, data));
        let Some(remote) = self.remotes.get_mut(&viewer) else { return true };
        let size: usize = packet.iter().map(|it| 3 + it.1.as_ref().map_or(0, Vec::len)).sum();
        let others = packet.iter().filter(|it| it.0 != viewer.entity()).count();
        if was_full || entity != viewer.entity() && others > 1 && size > remote.terms.room {
            remote.put_off = remote.put_off.or(Some(entity));
            packet.pop();
            return false;
        }
        remote.sent.last_mut().unwrap().1.push((entity, flags));
        true
    }

    fn keep_needed(&mut self, game: &mut impl PlainGame) {
        for (entity, flags, only) in game.take_needed() {
            self.keep(entity, flags, only);
        }
    }

    fn keep(&mut self, entity: EntityId, flags: SendFlags, only: Option<ViewerId>) {
        for viewer in (1..=255).filter_map(ViewerId::new) {
            if self.viewers[viewer.index()].is_some() && only.is_none_or(|only| only == viewer) {
                self.slot(viewer, entity).kept |= flags;
            }
        }
    }

    fn slot(&mut self, viewer: ViewerId, entity: EntityId) -> &mut Slot {
        let slots = self.viewers[viewer.index()].as_mut().unwrap();
        if slots.len() <= entity.index() {
            slots.resize(entity.index() + 1, Slot::default());
        }
        &mut slots[entity.index()]
    }
}

fn slots<G: Program>(game: &G) -> impl Iterator<Item = EntityId> + use<G> {
    (1..=game.last_entity().map_or(0, EntityId::get)).filter_map(EntityId::new)
}

pub struct Cameras {
    player: EntityId,
    view2: Option<EntityId>,
    rows: Vec<Vec<u64>>,
}

impl Cameras {
    pub fn of(game: &mut impl PlainGame, viewer: ViewerId) -> Self {
        let (player, viewpoint) = (viewer.entity(), game.viewpoint(viewer));
        let view2 = viewpoint.view2.filter(|&view2| view2 != player);
        let mut eyes = vec![game.origin(player) + viewpoint.view_offset];
        eyes.extend(view2.map(|view2| game.origin(view2)));
        Self {
            player,
            view2,
            rows: eyes.into_iter().map(|eye| game.fat_pvs(eye).to_vec()).collect(),
        }
    }

    pub fn may_see(&self, game: &mut impl PlainGame, entity: EntityId) -> bool {
        let (facts, player) = (game.facts(entity), Some(self.player));
        let camera = Some(entity) == player || Some(entity) == self.view2;
        let dimensions = facts.dimension_seen | facts.dimension_ghost;
        facts.live
            && (camera || self.is_in_view(game, entity, facts))
            && facts.no_draw_to != player
            && (facts.draw_only_to.is_none() || facts.draw_only_to == player)
            && (camera || game.facts(self.player).dimension_see & dimensions != 0)
    }

    fn is_in_view(&self, game: &mut impl PlainGame, entity: EntityId, facts: Facts) -> bool {
        let mode = facts.pvs_flags.bits() & 3;
        if facts.view_model_for.is_some() {
            facts.view_model_for == Some(self.player)
        } else if facts.effects.contains(Effects::NO_DEPTH_TEST) || mode == 3 {
            true
        } else if mode == 2 {
            game.can_hear(game.origin(self.player), game.origin(entity))
        } else {
            let mut end = entity;
            for _ in 0..10 {
                end = game.facts(end).tag_entity.unwrap_or(end);
            }
            match game.facts(end).view_model_for {
                _ if end == self.player => true,
                Some(owner) => owner == self.player,
                None => self.is_in_pvs(game.leaves(end)),
            }
        }
    }

    fn is_in_pvs(&self, leaves: Leaves<'_>) -> bool {
        let Leaves::Touching(leaves) = leaves else { return true };
        let has = |row: &[u64], leaf: u32| {
            row.get(leaf as usize / 64).is_some_and(|word| word & 1 << (leaf % 64) != 0)
        };
        leaves.len() > 32 || self.rows.iter().any(|row| leaves.iter().any(|&leaf| has(row, leaf)))
    }
}
