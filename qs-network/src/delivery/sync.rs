//! Bringing the table up to date with the game, and marking the verdicts that this outdates.

use super::Network;
use crate::game::{Aspects, EntityId, Facts, Program, Sight};
use crate::view::{LiveScene, Scene};

impl Network {
    #[inline]
    pub(super) fn sync<G: Program + Sight>(&mut self, game: &mut G) {
        game.drain_changes(&mut self.changes);
        if !self.changes.is_empty() {
            self.apply_changes(game);
        }
    }

    #[inline(never)]
    fn apply_changes<G: Program + Sight>(&mut self, game: &mut G) {
        if let Some(last) = game.last_entity() {
            self.table.grow_to(last);
        }
        let scene = LiveScene(game);
        let slots = self.table.slots();
        let mut changes = std::mem::take(&mut self.changes);
        if changes.take_everything() {
            for entity in (1..slots as u32).filter_map(EntityId::new) {
                self.reread(&scene, entity, Aspects::ANY_FIELD);
            }
        }
        for (entity, aspects) in changes.take_touched().filter(|(it, _)| it.index() < slots) {
            self.reread(&scene, entity, aspects);
        }
        for ((entity, only), flags) in changes.take_needed() {
            let viewers = self.viewers.iter_mut();
            for viewer in viewers.filter(|viewer| only.is_none_or(|id| id == viewer.id)) {
                viewer.owe(entity, flags);
            }
        }
        self.changes = changes;
    }

    #[inline]
    fn reread(&mut self, scene: &impl Scene, entity: EntityId, aspects: Aspects) {
        if aspects.contains(Aspects::SEND_FLAGS) {
            self.flags.suspects.insert(entity);
        }
        if aspects.contains(Aspects::SPAWNED) {
            self.note_birth(entity);
        }
        if aspects.contains(Aspects::FACTS) {
            let facts = scene.facts(entity);
            if facts != self.table.facts(entity) {
                self.change_facts(entity, facts);
            }
        }
        if aspects.contains(Aspects::LEAVES)
            && self.table.set_leaves(entity, scene.leaves(entity))
            && self.table.is_remembered(entity)
        {
            self.outdate(entity);
        }
    }

    fn change_facts(&mut self, entity: EntityId, facts: Facts) {
        let old = self.table.facts(entity);
        // A restless entity may be in anyone's `seen`, but is judged afresh for as long as it stays so.
        let mattered = self.table.sending.contains(entity) || self.table.restless.contains(entity);
        self.table.set_facts(entity, facts);
        if self.table.is_remembered(entity) || mattered && !self.table.restless.contains(entity) {
            self.outdate(entity);
        }
        if facts.live && !old.live {
            self.note_birth(entity);
        }
        if facts.dimension_see != old.dimension_see
            && let Some(viewer) = self.viewers.iter_mut().find(|it| it.id.entity() == entity)
        {
            viewer.stale.add_all(&self.table.sending, self.table.slots());
        }
    }

    fn note_birth(&mut self, entity: EntityId) {
        self.newborn.insert(entity);
        self.any_newborn = true;
        // Even with the facts and leaves of the slot's last entity, it must sit this packet out.
        self.outdate(entity);
    }

    fn outdate(&mut self, entity: EntityId) {
        for viewer in &mut self.viewers {
            viewer.stale.insert(entity);
        }
    }
}
