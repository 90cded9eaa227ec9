//! Calls `touch`: of the triggers that an entity is in, and of two entities that collide.

use qs_collision::{Contents, Sweep};
use quakec_vm::{Entity, Machine, Result};

use crate::world::{Hit, MoveKind, Solid, TRIGGERS, Vm, World};

impl World {
    /// Links an entity that has moved, and unless it is not solid, touches the triggers there.
    #[inline]
    pub(crate) fn link_and_touch(&mut self, vm: &mut Vm, entity: Entity) -> Result<()> {
        self.link(vm, entity);
        if entity.is_world() || !self.entities.is_live(entity) {
            return Ok(());
        }
        match self.solid(vm, entity) {
            Solid::Not => Ok(()),
            _ => self.touch_triggers(vm, entity),
        }
    }

    /// Touches the triggers that an entity's linked box reaches.
    #[doc(alias = "SV_TouchLinks")]
    pub(crate) fn touch_triggers(&mut self, vm: &mut Vm, entity: Entity) -> Result<()> {
        self.steps.check()?;
        let bounds = self.reach(vm, entity);
        let near = self.find_near(vm, TRIGGERS..=TRIGGERS, bounds, |_, _| true);
        for trigger in near.iter().rev().map(|id| Entity::new(id.0)) {
            // Each touch may have moved, changed or freed either of them.
            if self.sets_off(vm, entity, trigger) {
                self.touch(vm, trigger, entity)?;
                if !self.entities.is_live(entity) {
                    break;
                }
            }
        }
        self.space.recycle(near);
        Ok(())
    }

    fn sets_off(&mut self, machine: &Machine, entity: Entity, trigger: Entity) -> bool {
        let solid = self.solid(machine, trigger);
        let boxes_touch = trigger != entity
            && solid.is_trigger()
            && self.entities.is_live(trigger)
            && !machine.get(trigger, self.fields.touch).is_null()
            && self.reach(machine, entity).touches(self.reach(machine, trigger))
            && self.can_hit(machine, trigger, entity);
        if !boxes_touch || solid == Solid::Trigger {
            return boxes_touch;
        }
        let origin = machine.get(entity, self.fields.origin);
        let body = Sweep::of_box(origin, origin, self.size(machine, entity));
        let body = body.with_mask(Contents::STOPS_WORLD);
        self.clip(machine, trigger, &body, MoveKind::NORMAL).start_solid
    }

    /// Tells an entity and what it ran into of each other, with the `trace_` globals set.
    #[doc(alias = "SV_Impact")]
    pub(crate) fn impact(&mut self, vm: &mut Vm, mover: Entity, hit: &Hit) -> Result<()> {
        let Some(obstacle) = hit.entity else { return Ok(()) };
        self.set_time(vm, self.clock.time);
        for (this, other) in [(mover, obstacle), (obstacle, mover)] {
            if !vm.get(this, self.fields.touch).is_null() && self.solid(vm, this) != Solid::Not {
                self.report(vm, hit)?;
                self.touch(vm, this, other)?;
            }
        }
        Ok(())
    }

    /// Calls an entity's `touch`, and puts `self` and `other` back afterwards.
    pub(crate) fn touch(&mut self, vm: &mut Vm, this: Entity, other: Entity) -> Result<()> {
        let globals = [self.globals.this, self.globals.other];
        let before = globals.map(|global| vm.load(global));
        vm.store(self.globals.other, other);
        self.set_time(vm, self.clock.time);
        self.call_as(vm, this, vm.get(this, self.fields.touch))?;
        globals.into_iter().zip(before).for_each(|(global, entity)| vm.store(global, entity));
        Ok(())
    }
}
