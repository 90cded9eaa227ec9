//! Bringing the table up to date with the game, and marking the verdicts that this outdates.

use super::Network;
use crate::game::{Aspects, EntityId, Program, Sight};
use crate::view::{LiveScene, Scene};

impl Network {
    #[inline]
    pub(super) fn sync<G: Program + Sight>(&mut self, game: &mut G) {
        self.sync_after(game, None);
    }

    /// `customized` is the entity whose `customizeentityforclient` has just run, if any. Gives whether
    /// there was any change.
    #[inline(always)]
    pub(super) fn sync_after<G: Program + Sight>(
        &mut self,
        game: &mut G,
        customized: Option<EntityId>,
    ) -> bool {
        game.drain_changes(&mut self.changes);
        let has_changes = !self.changes.is_empty();
        if has_changes {
            self.apply_changes(game, customized);
        }
        has_changes
    }

    #[inline(never)]
    pub(super) fn apply_changes<G: Program + Sight>(
        &mut self,
        game: &mut G,
        customized: Option<EntityId>,
    ) {
        if let Some(last) = game.last_entity() {
            self.table.grow_to(last);
        }
        let scene = LiveScene(game);
        let slots = self.table.slots();
        let mut changes = std::mem::take(&mut self.changes);
        self.polls |= changes.take_silence();
        if changes.take_everything() {
            for entity in (1..slots as u32).filter_map(EntityId::new) {
                self.reread(&scene, entity, Aspects::ANY_FIELD);
            }
        }
        for (entity, aspects) in changes.take_touched().filter(|(it, _)| it.index() < slots) {
            // One that changes itself for each viewer would outdate all their verdicts each time.
            if Some(entity) == customized && self.table.judged.contains(entity) {
                self.table.restless.insert(entity);
            }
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
    pub(super) fn reread(&mut self, scene: &impl Scene, entity: EntityId, aspects: Aspects) {
        if aspects.contains(Aspects::SEND_FLAGS) {
            self.flags.suspects.insert(entity);
        }
        let mut born = aspects.contains(Aspects::SPAWNED);
        let (mut changed, mut retired) = (false, false);
        if aspects.contains(Aspects::FACTS) {
            let (old, new) = (self.table.facts(entity), scene.facts(entity));
            changed = old != new;
            born |= new.live && !old.live;
            if changed {
                let was_judged = self.table.judged.contains(entity);
                self.table.set_facts(entity, new);
                retired = was_judged && !self.table.judged.contains(entity);
            }
            if old.dimension_see != new.dimension_see {
                self.outdate_all_for(entity);
            }
        }
        if aspects.contains(Aspects::LEAVES) {
            changed |= self.table.set_leaves(entity, scene.leaves(entity));
        }
        if born {
            self.newborn.insert(entity);
            self.any_newborn = true;
        }
        // Even with the facts and leaves of the slot's last entity, a newborn sits this packet out.
        if retired || (changed || born) && self.table.is_remembered(entity) {
            self.viewers.iter_mut().for_each(|viewer| viewer.stale.insert(entity));
        }
    }

    /// Outdates every verdict of the viewer that `entity` is, if it is one.
    fn outdate_all_for(&mut self, entity: EntityId) {
        if let Some(viewer) = self.viewers.iter_mut().find(|viewer| viewer.id.entity() == entity) {
            viewer.stale.add_all(&self.table.judged, self.table.slots());
        }
    }
}
