//! Gives an entity its place in the map.

use std::cell::{Cell, OnceCell};
use std::ops::RangeInclusive;

use glam::Vec3;
use qs_collision::{Bounds, BoxId, BroadPhase, Group};
use qs_visibility::{Leeway, TouchedLeaves, Visibility};
use quakec_vm::{Entity, Machine};

use crate::console::{DARKPLACES, ENGINE};
use crate::saved_form as format;
use crate::world::{Flags, Solid, World, cost, network_id};

/// The leaves that an entity reached when it was last linked. They are worked out when first asked
/// for, since nobody asks about most entities between one move and the next.
#[derive(Default)]
#[repr(C)] // Most moves touch only the first two.
#[derive(Clone)]
pub(crate) struct Link {
    bounds: Option<Bounds>,
    /// Holds no box until `leaves` is filled.
    leeway: Cell<Leeway>,
    leaves: OnceCell<TouchedLeaves>,
}

impl Link {
    pub(crate) fn at(bounds: Option<Bounds>) -> Self {
        Self { bounds, ..Self::default() }
    }

    pub(super) fn bounds(&self) -> Option<Bounds> {
        self.bounds
    }

    /// Gives whether its leaves may have changed.
    #[inline]
    fn move_to(&mut self, bounds: Bounds) -> bool {
        let stays = self.leeway.get_mut().holds(bounds.mins, bounds.maxs);
        let has_left = !stays && self.bounds != Some(bounds);
        self.bounds = Some(bounds);
        if has_left {
            (self.leeway, self.leaves) = Default::default();
        }
        has_left
    }

    #[inline]
    pub(crate) fn leaves<'a>(&'a self, visibility: &Visibility) -> &'a TouchedLeaves {
        self.leaves.get_or_init(|| {
            let mut leaves = TouchedLeaves::default();
            if let Some(bounds) = self.bounds {
                self.leeway.set(visibility.link_with_leeway(bounds.mins, bounds.maxs, &mut leaves));
            }
            leaves
        })
    }
}

/// A search names the run of these groups that it wants. Most entities are in the last.
pub(crate) const BRUSHES: Group = Group(0);
pub(crate) const BODIES: Group = Group(1);
pub(crate) const TRIGGERS: Group = Group(2);
const NOT_SOLID: Group = Group(3);
pub(crate) const ALL_GROUPS: RangeInclusive<Group> = BRUSHES..=NOT_SOLID;

fn group_of(solid: Solid) -> Group {
    match solid {
        Solid::Not => NOT_SOLID,
        Solid::Bsp | Solid::Portal => BRUSHES,
        solid if solid.is_trigger() => TRIGGERS,
        _ => BODIES,
    }
}

/// Where the linked entities are.
#[derive(Clone)]
pub(crate) struct Space {
    boxes: BroadPhase,
    /// Lists for [`World::find_near`] to fill. A touch can start a search while another's list is in use.
    spare_lists: Vec<Vec<BoxId>>,
    /// The `chain` fields that the last trace with `MoveKind::CHAIN` has yet to write.
    chain: Vec<(Entity, Entity)>,
}

impl Space {
    pub(crate) fn new(world: Bounds) -> Self {
        let (spare_lists, chain) = Default::default();
        Self { boxes: BroadPhase::new(world), spare_lists, chain }
    }

    /// What moves can meet, the one linked longest ago first.
    pub(super) fn image(&self) -> Vec<(u32, format::Bounds)> {
        self.boxes.boxes().into_iter().map(|(id, at)| (id.0, format::bounds_image(at))).collect()
    }

    pub(super) fn restore_box(&mut self, entity: Entity, bounds: Bounds) {
        self.boxes.link(BoxId(entity.number()), bounds);
    }

    /// Notes that an entity's `chain` is to be `next`.
    pub(crate) fn add_to_chain(&mut self, entity: Entity, next: Entity) {
        self.chain.push((entity, next));
    }

    #[inline]
    pub(crate) fn take_chain(&mut self) -> impl Iterator<Item = (Entity, Entity)> {
        self.chain.drain(..)
    }

    pub(crate) fn unlink(&mut self, entity: Entity) {
        self.boxes.unlink(BoxId(entity.number()));
    }

    #[inline]
    pub(crate) fn recycle(&mut self, list: Vec<BoxId>) {
        self.spare_lists.push(list);
    }
}

impl World {
    /// Works out an entity's box and files it in the map, after it has moved or changed size.
    #[doc(alias = "SV_LinkEdict")]
    pub fn link(&mut self, machine: &mut Machine, entity: Entity) {
        let Some(id) = network_id(entity).filter(|_| self.entities.is_live(entity)) else { return };
        machine.spend(cost::LOOKUP);
        self.settle_groups(machine);
        let solid = self.solid(machine, entity);
        let bounds = self.linked_bounds(machine, entity, solid);
        if self.entities.link_mut(entity).move_to(bounds) {
            self.changes.linked(id);
        }
        machine.set(entity, self.fields.absmin, bounds.mins);
        machine.set(entity, self.fields.absmax, bounds.maxs);
        // Despite its name, this variable is on when such entities are linked.
        if solid != Solid::Not || self.var(ENGINE.sv_gameplayfix_nolinknonsolid).is_on() {
            self.space.boxes.link_in(group_of(solid), BoxId(entity.number()), bounds);
        } else {
            self.space.unlink(entity);
        }
    }

    /// The entities in `groups` linked at `bounds` that `keep` accepts, in FTE's order. Hand the
    /// list back to [`Space::recycle`].
    #[inline]
    pub(crate) fn find_near(
        &mut self,
        machine: &Machine,
        groups: RangeInclusive<Group>,
        bounds: Bounds,
        keep: impl Fn(&World, Entity) -> bool,
    ) -> Vec<BoxId> {
        let unsettled = machine.written(self.watches.solid);
        unsettled.iter().for_each(|&entity| self.regroup(machine, entity));
        let mut tested = unsettled.len();
        let mut found = self.space.spare_lists.pop().unwrap_or_default();
        self.space.boxes.query_where(groups, bounds, &mut found, |id| {
            tested += 1;
            keep(self, Entity::new(id.0))
        });
        self.count_tests(machine, tested);
        found
    }

    pub(crate) fn recycle(&mut self, list: Vec<BoxId>) {
        self.space.recycle(list);
    }

    /// Counts entities that one search has looked at. The price of a search covers the first few.
    #[inline]
    pub(crate) fn count_tests(&mut self, machine: &Machine, tested: usize) {
        const FEW: usize = 16;
        self.steps.add(tested);
        if tested > FEW {
            machine.spend(2 * (tested - FEW));
        }
    }

    /// Follows the changes of `solid`, which a program may make and not link the entity again.
    /// Until this runs, each search has to follow them all afresh.
    #[inline]
    pub(crate) fn settle_groups(&mut self, machine: &mut Machine) {
        while let Some(entity) = machine.take_written(self.watches.solid) {
            self.regroup(machine, entity);
        }
    }

    fn regroup(&mut self, machine: &Machine, entity: Entity) {
        self.space.boxes.regroup(BoxId(entity.number()), group_of(self.solid(machine, entity)));
    }

    /// An entity's `absmin` and `absmax`.
    #[inline]
    pub(crate) fn reach(&self, machine: &Machine, entity: Entity) -> Bounds {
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
        let margin = match is_item {
            _ if self.compat.darkplaces_physics
                && !self.var(DARKPLACES.sv_legacy_bbox_expand).is_on() =>
            {
                Vec3::ZERO
            }
            true => Vec3::new(15.0, 15.0, 1.0),
            false => Vec3::ONE,
        };
        let placed = size.moved(machine.get(entity, self.fields.origin));
        Bounds::new(placed.mins - margin, placed.maxs + margin)
    }

    /// An entity's `mins` and `maxs`.
    #[inline]
    pub(crate) fn size(&self, machine: &Machine, entity: Entity) -> Bounds {
        Bounds::new(machine.get(entity, self.fields.mins), machine.get(entity, self.fields.maxs))
    }

    /// Sets an entity's `mins`, `maxs` and `size`, and links it.
    pub(crate) fn resize(&mut self, machine: &mut Machine, entity: Entity, size: Bounds) {
        machine.set(entity, self.fields.mins, size.mins);
        machine.set(entity, self.fields.maxs, size.maxs);
        machine.set(entity, self.fields.size, size.size());
        self.link(machine, entity);
    }

    /// Where a player looks from.
    pub(crate) fn eye(&self, machine: &Machine, player: Entity) -> Vec3 {
        machine.get(player, self.fields.origin) + machine.get(player, self.fields.view_ofs)
    }
}
