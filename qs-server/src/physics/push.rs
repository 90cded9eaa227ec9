//! Doors, lifts and trains. Nothing clips a pusher: it moves what is in its way, or is blocked.

use glam::{Vec3, vec3};
use qs_collision::Bounds;
use quakec_vm::library::{angle_vectors, length};
use quakec_vm::{Entity, Machine, Result};

use super::slide::push_entity;
use super::think::think;
use crate::world::{Flags, MoveType, Place, Solid, Vm, World};

/// How far an entity is shifted when rounding may be all that has it stuck.
const NUDGE: f32 = 1.0 / 8.0;

/// A pusher has its own clock, `ltime`, which stands still while it is blocked. It moves up to
/// the very moment of its next think, so that it arrives exactly.
#[doc(alias = "SV_Physics_Pusher")]
pub(super) fn run_pusher(vm: &mut Vm, world: &mut World, pusher: Entity) -> Result<()> {
    let (ltime, nextthink) = (world.fields.ltime, world.fields.nextthink);
    let (before, due) = (vm.get(pusher, ltime), vm.get(pusher, nextthink));
    let seconds = if f64::from(due) < f64::from(before) + world.motion.frametime() {
        (due - before).max(0.0)
    } else {
        world.motion.frametime() as f32
    };
    if seconds != 0.0 {
        let velocity = vm.get(pusher, world.fields.velocity);
        let spin = vm.get(pusher, world.fields.avelocity);
        let is_still = velocity == Vec3::ZERO && spin == Vec3::ZERO;
        if is_still || push(vm, world, pusher, velocity * seconds, spin * seconds)? {
            let later = vm.get(pusher, ltime) + seconds;
            vm.set(pusher, ltime, later);
        }
    }
    if !(due > before && due <= vm.get(pusher, ltime)) {
        return Ok(());
    }

    let was = Place::of(vm, world, pusher);
    vm.set(pusher, nextthink, 0.0);
    world.set_time(vm, world.clock.time);
    think(vm, world, pusher)?;
    // A think that snaps the pusher to its goal must bring the riders along.
    let now = Place::of(vm, world, pusher);
    let (offset, turn) = (now.origin - was.origin, now.angles - was.angles);
    if world.entities.is_live(pusher) && length(offset) + length(turn) > 1.0 / 64.0 {
        was.restore(vm, world);
        push(vm, world, pusher, offset, turn)?;
    }
    Ok(())
}

impl Place {
    fn of(machine: &Machine, world: &World, entity: Entity) -> Self {
        let [origin, angles] =
            [world.fields.origin, world.fields.angles].map(|field| machine.get(entity, field));
        Self { entity, origin, angles }
    }

    fn restore(&self, machine: &mut Machine, world: &World) {
        machine.set(self.entity, world.fields.origin, self.origin);
        machine.set(self.entity, world.fields.angles, self.angles);
    }
}

/// Moves and turns a pusher, with whatever rides on it or is in its way. If one of those cannot
/// give way, everything goes back, `blocked` is called, and the answer is false.
#[doc(alias = "SV_PushMove")]
pub(crate) fn push(
    vm: &mut Vm,
    world: &mut World,
    pusher: Entity,
    offset: Vec3,
    turn: Vec3,
) -> Result<bool> {
    let mut moved = std::mem::take(&mut world.scratch.pushed);
    moved.clear();
    let push =
        Push { pusher, offset, reach: world.reach(vm, pusher).moved(offset), moved: &mut moved };
    let turns = turn != Vec3::ZERO && world.compat.pushers_turn_riders;
    let done = if turns { push.turning(vm, world, turn) } else { push.straight(vm, world) };
    world.scratch.pushed = moved;
    done
}

struct Push<'a> {
    pusher: Entity,
    offset: Vec3,
    /// The pusher's box at the end of the move.
    reach: Bounds,
    moved: &'a mut Vec<Place>,
}

impl Push<'_> {
    fn straight(mut self, vm: &mut Vm, world: &mut World) -> Result<bool> {
        let (pusher, origin) = (self.pusher, world.fields.origin);
        self.reach = self.reach.grown(1.0 / 32.0);
        let from = vm.get(pusher, origin);
        vm.set(pusher, origin, from + self.offset);
        world.link(vm, pusher);

        let mut entity = Entity::WORLD;
        while let Some(next) = self.next_affected(vm, world, entity, false)? {
            entity = next;
            if self.is_stuck_elsewhere(vm, world, entity)
                || self.shove(vm, world, entity)
                || crush(vm, world, entity)
                || self.is_fluid(vm, world)
            {
                continue;
            }
            vm.set(pusher, origin, from);
            world.link(vm, pusher);
            self.report_block(vm, world, entity)?;
            for place in self.moved.iter() {
                vm.set(place.entity, origin, place.origin);
                world.link(vm, place.entity);
            }
            return Ok(false);
        }
        Ok(true)
    }

    /// Takes an entity along, or leaves it behind. False if it is stuck either way.
    fn shove(&mut self, vm: &mut Vm, world: &mut World, entity: Entity) -> bool {
        let (was, origin) = (Place::of(vm, world, entity), world.fields.origin);
        self.moved.push(was);
        if vm.get(entity, world.fields.groundentity) != self.pusher {
            world.set_flags(vm, entity, Flags::ON_GROUND, false);
        }
        let along = was.origin + self.offset;
        vm.set(entity, origin, along);
        let mut stuck = match self.is_fluid(vm, world) {
            true => self.is_stuck_elsewhere(vm, world, entity),
            false => world.is_stuck(vm, entity),
        };
        if stuck {
            let scale = f64::from(NUDGE) / f64::from(length(self.offset));
            vm.set(entity, origin, (along.as_dvec3() + self.offset.as_dvec3() * scale).as_vec3());
            stuck = world.is_stuck(vm, entity);
        }
        if !stuck {
            world.link(vm, entity);
            return true;
        }
        vm.set(entity, origin, was.origin);
        if world.is_stuck(vm, entity) {
            return false;
        }
        unground(vm, world, entity);
        self.moved.pop();
        true
    }

    fn turning(mut self, vm: &mut Vm, world: &mut World, turn: Vec3) -> Result<bool> {
        let (pusher, was) = (self.pusher, Place::of(vm, world, self.pusher));
        self.moved.push(was);
        Place { origin: was.origin + self.offset, angles: was.angles + turn, ..was }
            .restore(vm, world);
        world.link(vm, pusher);

        let axes = angle_vectors(-turn);
        let mut entity = Entity::WORLD;
        while world.movetype(vm, pusher) != MoveType::PushPull
            && let Some(next) = self.next_affected(vm, world, entity, true)?
        {
            entity = next;
            let carries = world.movetype(vm, pusher) == MoveType::Push
                || vm.get(entity, world.fields.groundentity) == pusher;
            if carries && self.swing(vm, world, entity, turn, axes)?
                || self.is_fluid(vm, world) && !is_point(vm, world, entity)
                || crush(vm, world, entity)
            {
                continue;
            }
            self.report_block(vm, world, entity)?;
            for place in self.moved.iter().rev() {
                place.restore(vm, world);
                world.link(vm, place.entity);
            }
            return Ok(false);
        }
        self.moved.iter().rev().try_for_each(|place| world.touch_triggers(vm, place.entity))?;
        Ok(true)
    }

    /// Takes an entity round with the pusher, or finds it another place. False if there is none.
    fn swing(
        &mut self,
        vm: &mut Vm,
        world: &mut World,
        entity: Entity,
        turn: Vec3,
        (forward, right, up): (Vec3, Vec3, Vec3),
    ) -> Result<bool> {
        let (was, origin) = (Place::of(vm, world, entity), world.fields.origin);
        self.moved.push(was);
        let along = was.origin + self.offset;
        let arm = along - vm.get(self.pusher, origin);
        let swung = vec3(arm.dot(forward), -arm.dot(right), arm.dot(up));
        Place { entity, origin: along + (swung - arm), angles: was.angles + turn }
            .restore(vm, world);
        unground(vm, world, entity);
        if vm.get(entity, world.fields.groundentity) != self.pusher {
            vm.set(entity, world.fields.groundentity, Entity::WORLD);
        }
        if !world.is_stuck(vm, entity) {
            world.link(vm, entity);
            return Ok(true);
        }

        vm.set(entity, origin, was.origin);
        if !world.is_stuck(vm, entity) {
            self.moved.pop();
            return Ok(true);
        }
        push_entity(vm, world, entity, self.offset)?;
        if !world.is_stuck(vm, entity) {
            return Ok(true);
        }
        let centre = vm.get(entity, origin);
        for corner in 0..8 {
            let nudge = [1, 2, 4].map(|axis| if corner & axis == 0 { NUDGE } else { -NUDGE });
            vm.set(entity, origin, centre + Vec3::from(nudge));
            if !world.is_stuck(vm, entity) {
                world.link(vm, entity);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The next entity that stands on the pusher or is inside it.
    fn next_affected(
        &self,
        vm: &mut Vm,
        world: &mut World,
        mut entity: Entity,
        followers_too: bool,
    ) -> Result<Option<Entity>> {
        let (mut found, mut passed) = (None, 0);
        // Whatever has a move type is awake.
        while let Some(next) = world.next_awake(vm, entity.index() + 1) {
            entity = next;
            passed += 1;
            let movable = match world.movetype(vm, entity) {
                MoveType::Push | MoveType::None | MoveType::NoClip | MoveType::AngleNoClip => false,
                MoveType::Follow => followers_too,
                _ => true,
            };
            if !movable || !world.entities.is_live(entity) {
                continue;
            }
            let rides = world.flags(vm, entity).contains(Flags::ON_GROUND)
                && vm.get(entity, world.fields.groundentity) == self.pusher;
            let own = world.reach(vm, entity);
            let is_apart =
                (own.mins.cmpge(self.reach.maxs) | own.maxs.cmple(self.reach.mins)).any();
            if !is_apart {
                world.steps.check()?;
            }
            if rides || !is_apart && world.is_stuck(vm, entity) {
                found = Some(entity);
                break;
            }
        }
        world.count_tests(vm, passed / 4);
        world.steps.check()?;
        Ok(found)
    }

    /// Whether an entity is inside something other than the pusher.
    fn is_stuck_elsewhere(&self, vm: &mut Vm, world: &mut World, entity: Entity) -> bool {
        let solid = vm.get(self.pusher, world.fields.solid);
        vm.set(self.pusher, world.fields.solid, Solid::Not.into());
        let stuck = world.is_stuck(vm, entity);
        vm.set(self.pusher, world.fields.solid, solid);
        stuck
    }

    /// A pusher with contents of its own, such as rising water, carries but is never blocked.
    fn is_fluid(&self, machine: &Machine, world: &World) -> bool {
        world.skin_contents(machine, self.pusher).is_some()
    }

    fn report_block(&self, vm: &mut Vm, world: &mut World, obstacle: Entity) -> Result<()> {
        let blocked = vm.get(self.pusher, world.fields.blocked);
        vm.store(world.globals.other, if blocked.is_null() { Entity::WORLD } else { obstacle });
        world.call_as(vm, self.pusher, blocked)
    }
}

/// A walker finds its own ground again.
fn unground(machine: &mut Machine, world: &World, entity: Entity) {
    if world.movetype(machine, entity) != MoveType::Walk {
        world.set_flags(machine, entity, Flags::ON_GROUND, false);
    }
}

fn is_point(machine: &Machine, world: &World, entity: Entity) -> bool {
    world.size(machine, entity).size().x == 0.0
}

/// Points do not block, and corpses and items are made points. False for anything else.
fn crush(machine: &mut Machine, world: &mut World, entity: Entity) -> bool {
    if !is_point(machine, world, entity) {
        if !matches!(world.solid(machine, entity), Solid::Not | Solid::Trigger) {
            return false;
        }
        let feet = vec3(0.0, 0.0, machine.get(entity, world.fields.mins).z);
        machine.set(entity, world.fields.mins, feet);
        machine.set(entity, world.fields.maxs, feet);
    }
    world.link(machine, entity);
    true
}
