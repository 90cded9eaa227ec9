//! Gives an entity its place in the map.

use std::cell::OnceCell;

use glam::Vec3;
use qs_collision::{Bounds, BoxId, BroadPhase};
use qs_visibility::{TouchedLeaves, Visibility};
use quakec_vm::{Entity, Machine};

use super::{Flags, Solid, World, network_id};
use crate::console::ENGINE;

/// The leaves that an entity reached when it was last linked. They are worked out when first asked
/// for, since nobody asks about most entities between one move and the next.
#[derive(Default)]
pub(crate) struct Foothold {
    pub bounds: Option<Bounds>,
    leaves: OnceCell<TouchedLeaves>,
}

impl Foothold {
    pub fn at(bounds: Option<Bounds>) -> Self {
        Self { bounds, leaves: OnceCell::new() }
    }

    #[inline]
    pub fn leaves<'a>(&'a self, visibility: &Visibility) -> &'a TouchedLeaves {
        self.leaves.get_or_init(|| {
            let mut leaves = TouchedLeaves::default();
            if let Some(bounds) = self.bounds {
                visibility.link(bounds.mins, bounds.maxs, &mut leaves);
            }
            leaves
        })
    }
}

/// Where the linked entities are.
pub(crate) struct Space {
    pub boxes: BroadPhase,
    /// The triggers among them, so that a move through a crowd need not search it a second time.
    triggers: BroadPhase,
    /// Lists for [`Space::find`] to fill. A touch can start a search while another's list is in use.
    spare_lists: Vec<Vec<BoxId>>,
    /// The `chain` fields that the last trace with `MoveKind::CHAIN` has yet to write.
    pub chain: Vec<(Entity, Entity)>,
}

impl Space {
    pub fn new(world: Bounds) -> Self {
        let (boxes, triggers) = (BroadPhase::new(world), BroadPhase::new(world));
        Self { boxes, triggers, spare_lists: Vec::new(), chain: Vec::new() }
    }

    pub fn unlink(&mut self, entity: Entity) {
        self.boxes.unlink(BoxId(entity.number()));
        self.triggers.unlink(BoxId(entity.number()));
    }

    /// The entities linked at `bounds` that `keep` accepts, in FTE's order. Hand the list back to
    /// [`Space::recycle`].
    #[inline]
    pub fn find(&mut self, bounds: Bounds, mut keep: impl FnMut(Entity) -> bool) -> Vec<BoxId> {
        let mut found = self.spare_lists.pop().unwrap_or_default();
        self.boxes.query_where(bounds, &mut found, |id| keep(Entity::new(id.0)));
        found
    }

    #[inline]
    pub fn recycle(&mut self, list: Vec<BoxId>) {
        self.spare_lists.push(list);
    }
}

impl World {
    /// Works out an entity's box and files it in the map, after it has moved or changed size.
    pub fn link(&mut self, machine: &mut Machine, entity: Entity) {
        let Some(id) = network_id(entity).filter(|_| self.entities.is_live(entity)) else { return };
        let solid = self.solid(machine, entity);
        let bounds = self.linked_bounds(machine, entity, solid);
        machine.set(entity, self.fields.absmin, bounds.mins);
        machine.set(entity, self.fields.absmax, bounds.maxs);
        let foothold = &mut self.entities.leaves[entity.index()];
        if foothold.bounds.replace(bounds) != Some(bounds) {
            foothold.leaves.take();
        }
        self.changes.linked(id);
        // Despite its name, this variable is on when such entities are linked.
        if solid != Solid::Not || self.var(ENGINE.sv_gameplayfix_nolinknonsolid).is_on() {
            self.space.boxes.link(BoxId(entity.number()), bounds);
            if solid.is_trigger() {
                self.space.triggers.link(BoxId(entity.number()), bounds);
            }
        } else {
            self.space.unlink(entity);
        }
    }

    /// As [`Space::find`], for triggers.
    #[inline]
    pub(super) fn find_triggers(&mut self, machine: &mut Machine, bounds: Bounds) -> Vec<BoxId> {
        // A program may change `solid` and not link the entity again.
        while let Some(entity) = machine.take_written(self.watches.solid) {
            let id = BoxId(entity.number());
            match self.space.boxes.bounds(id).filter(|_| self.solid(machine, entity).is_trigger()) {
                Some(bounds) => self.space.triggers.link(id, bounds),
                None => self.space.triggers.unlink(id),
            }
        }
        let Space { boxes, triggers, spare_lists, .. } = &mut self.space;
        let mut found = spare_lists.pop().unwrap_or_default();
        triggers.query(bounds, &mut found);
        if found.len() > 1 {
            // Only the full set knows when each was really linked.
            boxes.query_where(bounds, &mut found, |id| triggers.bounds(id).is_some());
        }
        found
    }

    /// An entity's `absmin` and `absmax`.
    #[inline]
    pub fn reach(&self, machine: &Machine, entity: Entity) -> Bounds {
        let f = &self.fields;
        Bounds::new(machine.get(entity, f.absmin), machine.get(entity, f.absmax))
    }

    fn linked_bounds(&mut self, machine: &Machine, entity: Entity, solid: Solid) -> Bounds {
        let mut size = self.size(machine, entity);
        if solid == Solid::Bsp
            && let Some(model) = self.brush_model(machine.get(entity, self.fields.modelindex))
        {
            size = model.bounds();
        }
        if matches!(solid, Solid::Bsp | Solid::BspTrigger)
            && machine.get(entity, self.fields.angles) != Vec3::ZERO
        {
            size = Bounds::POINT.grown(size.mins.abs().max(size.maxs.abs()).max_element());
        }
        // A move stops just short of what it hits, and an item should be easy to pick up.
        let is_item = self.flags(machine, entity).contains(Flags::ITEM);
        let margin = if is_item { Vec3::new(15.0, 15.0, 1.0) } else { Vec3::ONE };
        let placed = size.moved(machine.get(entity, self.fields.origin));
        Bounds::new(placed.mins - margin, placed.maxs + margin)
    }

    /// An entity's `mins` and `maxs`.
    #[inline]
    pub fn size(&self, machine: &Machine, entity: Entity) -> Bounds {
        Bounds::new(machine.get(entity, self.fields.mins), machine.get(entity, self.fields.maxs))
    }

    /// Sets an entity's `mins`, `maxs` and `size`, and links it.
    pub fn resize(&mut self, machine: &mut Machine, entity: Entity, size: Bounds) {
        machine.set(entity, self.fields.mins, size.mins);
        machine.set(entity, self.fields.maxs, size.maxs);
        machine.set(entity, self.fields.size, size.size());
        self.link(machine, entity);
    }

    /// Where a player looks from.
    pub fn eye(&self, machine: &Machine, player: Entity) -> Vec3 {
        machine.get(player, self.fields.origin) + machine.get(player, self.fields.view_ofs)
    }
}
