//! One physics frame: `StartFrame`, each entity in order, `EndFrame`.

use quakec_vm::{Entity, Result};

use super::think::run_think;
use crate::console::ENGINE;
use crate::world::{MoveType, Presence, Vm, World};

/// How far a new missile is moved at once, in seconds.
const NEWMIS_FRAME: f64 = 0.05;

pub(crate) fn start_frame(vm: &mut Vm, world: &mut World) -> Result<()> {
    vm.store(world.globals.other, Entity::WORLD);
    world.set_time(vm, world.clock.time);
    world.call_as(vm, Entity::WORLD, vm.load(world.globals.start_frame))
}

/// Runs a frame of `length` seconds from the level's time, which the caller then moves on.
pub(crate) fn run_frame(vm: &mut Vm, world: &mut World, length: f64) -> Result<()> {
    world.frametime = length;
    world.gravity = world.var(ENGINE.sv_gravity).value();
    vm.store(world.globals.frametime, length as f32);
    start_frame(vm, world)?;

    let mut next = 0;
    while let Some(entity) = next_awake(vm, world, next) {
        next = entity.index() + 1;
        if world.entities.is_player_slot(entity) {
            run_player(vm, world, entity)?;
        } else if is_idle(vm, world, entity) {
            world.entities.awake.remove(entity.index());
            continue;
        } else {
            run_entity(vm, world, entity)?;
        }
        run_newmis(vm, world)?;
    }

    if !world.hooks.end_frame.is_null() {
        vm.store(world.globals.other, Entity::WORLD);
        world.set_time(vm, world.clock.time + length);
        world.call_as(vm, Entity::WORLD, world.hooks.end_frame)?;
    }
    Ok(())
}

/// The first entity from `first` on that may have work. Most entities of a large level have none,
/// and looking at each would cost a cache miss.
fn next_awake(vm: &mut Vm, world: &mut World, first: usize) -> Option<Entity> {
    while let Some(entity) = vm.take_written(world.watches.wakers) {
        world.entities.awake.insert(entity.index());
    }
    const BITS: usize = usize::BITS as usize;
    let blocks = world.entities.awake.as_slice().iter().enumerate().skip(first / BITS);
    let mut masked = blocks.map(|(index, &block)| {
        (index, if index == first / BITS { block & usize::MAX << (first % BITS) } else { block })
    });
    let (index, block) = masked.find(|&(_, block)| block != 0)?;
    Some(Entity::new((index * BITS) as u32 + block.trailing_zeros()))
}

/// Whether a frame would do nothing to an entity until one of its waking fields is written.
fn is_idle(vm: &Vm, world: &World, entity: Entity) -> bool {
    !world.entities.is_live(entity)
        || world.movetype(vm, entity) == MoveType::None
            && vm.get(entity, world.fields.nextthink) <= 0.0
            && vm.get(entity, world.fields.customphysics).is_null()
}

fn run_player(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    if world.shared.clients.get(player).is_none_or(|client| client.presence != Presence::InGame) {
        return Ok(());
    }
    world.set_time(vm, world.clock.time);
    world.call_as(vm, player, vm.load(world.globals.player_pre_think))?;
    run_entity(vm, world, player)?;
    world.link(vm, player);
    world.set_time(vm, world.clock.time);
    world.call_as(vm, player, vm.load(world.globals.player_post_think))
}

fn run_entity(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    let custom = vm.get(entity, world.fields.customphysics);
    if !custom.is_null() {
        world.set_time(vm, world.clock.time);
        return world.call_as(vm, entity, custom);
    }
    if run_think(vm, world, entity)?
        && matches!(world.movetype(vm, entity), MoveType::NoClip | MoveType::AngleNoClip)
    {
        let f = &world.fields;
        for (place, speed) in [(f.angles, f.avelocity), (f.origin, f.velocity)] {
            let moved = vm.get(entity, place).as_dvec3()
                + vm.get(entity, speed).as_dvec3() * world.frametime;
            vm.set(entity, place, moved.as_vec3());
        }
        world.link(vm, entity);
    }
    Ok(())
}

/// Gives the missile in `newmis` its first move at once, to hide the shooter's lag.
pub(super) fn run_newmis(vm: &mut Vm, world: &mut World) -> Result<()> {
    let missile = vm.load(world.globals.newmis);
    if missile.is_world() || !world.var(ENGINE.sv_gameplayfix_multiplethinks).is_on() {
        return Ok(());
    }
    vm.store(world.globals.newmis, Entity::WORLD);
    let frametime = std::mem::replace(&mut world.frametime, NEWMIS_FRAME);
    run_entity(vm, world, missile)?;
    world.frametime = frametime;
    Ok(())
}
