//! Runs an entity's `think` when its time has come.

use quakec_vm::{Entity, Result};

use crate::console::ENGINE;
use crate::world::{Vm, World, cost};

/// Runs the thinks that fall due by the end of this frame. False if the entity was freed.
#[inline]
#[doc(alias = "SV_RunThink")]
pub(super) fn run_think(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<bool> {
    if due(vm, world, entity).is_some() { run_due_thinks(vm, world, entity) } else { Ok(true) }
}

/// An entity's `nextthink`, if that falls by the end of this frame.
#[inline]
fn due(vm: &Vm, world: &World, entity: Entity) -> Option<f32> {
    let due = vm.get(entity, world.fields.nextthink);
    let waits = due <= 0.0 || f64::from(due) > world.clock.time + world.motion.frametime();
    (!waits).then_some(due)
}

fn run_due_thinks(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<bool> {
    // A think that schedules itself a hair later each time must not stall the frame.
    const MAX_THINKS: usize = 10_000;
    for _ in 0..MAX_THINKS {
        let Some(due) = due(vm, world, entity) else { break };
        let time = if f64::from(due) < world.clock.time { world.clock.time as f32 } else { due };
        vm.set(entity, world.fields.nextthink, 0.0);
        vm.store(world.globals.time, time);
        think(vm, world, entity)?;
        if !world.entities.is_live(entity) {
            return Ok(false);
        }
        let again = vm.get(entity, world.fields.nextthink) > time;
        if !again || !world.var(ENGINE.sv_gameplayfix_multiplethinks).is_on() {
            break;
        }
        world.steps.add(cost::LOOKUP);
        world.steps.check()?;
    }
    Ok(true)
}

/// Calls the entity's `think` now.
pub(super) fn think(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    let think = vm.get(entity, world.fields.think);
    if think.is_null() {
        let class = vm.text(vm.get(entity, world.fields.classname));
        world
            .shared
            .log
            .warn(format_args!("an entity of class `{class}` has a nextthink and no think"));
    }
    vm.store(world.globals.other, Entity::WORLD);
    world.call_as(vm, entity, think)
}
