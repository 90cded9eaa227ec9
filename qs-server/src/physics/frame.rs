//! One physics frame: `StartFrame`, each entity in order, `EndFrame`.

use quakec_vm::{Entity, Result};

use super::command::run_player;
use super::think::run_think;
use super::{player, push, toss};
use crate::console::ENGINE;
use crate::world::{Kind, MoveType, Vm, World};

/// How far a new missile is moved at once, in seconds.
const NEWMIS_FRAME: f64 = 0.05;

pub(crate) fn start_frame(vm: &mut Vm, world: &mut World) -> Result<()> {
    vm.store(world.globals.other, Entity::WORLD);
    world.set_time(vm, world.clock.time);
    world.call_as(vm, Entity::WORLD, vm.load(world.globals.start_frame))
}

/// Runs a frame of `length` seconds from the level's time, which the caller then moves on.
pub(crate) fn run_frame(vm: &mut Vm, world: &mut World, length: f64) -> Result<()> {
    world.hand_over_routes(vm)?;
    world.frametime = length;
    world.gravity = world.var(ENGINE.sv_gravity).value();
    vm.store(world.globals.frametime, length as f32);
    start_frame(vm, world)?;
    world.run_threads(vm)?;

    world.motion.frame += 1;
    run_entities(vm, world)?;

    if !world.hooks.end_frame.is_null() {
        vm.store(world.globals.other, Entity::WORLD);
        world.set_time(vm, world.clock.time + length);
        world.call_as(vm, Entity::WORLD, world.hooks.end_frame)?;
    }
    Ok(())
}

fn run_entities(vm: &mut Vm, world: &mut World) -> Result<()> {
    let retouch = vm.load(world.globals.force_retouch) >= 1.0;
    let mut current = Some(Entity::WORLD);
    while let Some(entity) = current {
        if retouch {
            world.link_and_touch(vm, entity)?;
        }
        if world.entities.is_player_slot(entity) {
            run_player(vm, world, entity)?;
        } else if is_idle(vm, world, entity) {
            world.entities.awake.remove(entity.index());
        } else {
            run_once(vm, world, entity)?;
        }
        run_newmis(vm, world)?;
        current = if retouch || has_newmis(vm, world) {
            world.entities.after(entity).next()
        } else {
            next_awake(vm, world, entity.index() + 1)
        };
    }
    if retouch {
        let frames_left = vm.load(world.globals.force_retouch) - 1.0;
        vm.store(world.globals.force_retouch, frames_left);
    }
    Ok(())
}

/// The first entity from `first` on that may have work. Most entities of a large level have none,
/// and looking at each would cost a cache miss.
#[inline]
pub(super) fn next_awake(vm: &mut Vm, world: &mut World, first: usize) -> Option<Entity> {
    while let Some(entity) = vm.take_written(world.watches.wakers) {
        world.entities.awake.insert(entity.index());
    }
    const BITS: usize = usize::BITS as usize;
    let (blocks, mut index) = (world.entities.awake.as_slice(), first / BITS);
    let mut block = blocks.get(index)? & usize::MAX << (first % BITS);
    while block == 0 {
        index += 1;
        block = *blocks.get(index)?;
    }
    Some(Entity::new((index * BITS) as u32 + block.trailing_zeros()))
}

/// Whether a frame would do nothing to an entity until one of its waking fields is written.
fn is_idle(vm: &Vm, world: &World, entity: Entity) -> bool {
    !world.entities.is_live(entity)
        || world.movetype(vm, entity) == MoveType::None
            && vm.get(entity, world.fields.nextthink) <= 0.0
            && vm.get(entity, world.fields.customphysics).is_null()
}

/// Runs an entity that is no player, unless it has had this frame's turn as `newmis`.
fn run_once(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    let (frame, ran_in) = (world.motion.frame, &mut world.motion.ran_in);
    if ran_in.len() <= entity.index() {
        ran_in.resize(entity.index() + 1, 0);
    }
    if std::mem::replace(&mut ran_in[entity.index()], frame) == frame {
        return Ok(());
    } else if world.kind == Kind::QuakeWorld {
        vm.set(entity, world.fields.lastruntime, world.clock.time as f32);
    }
    run_entity(vm, world, entity)
}

/// Gives an entity one frame of its move type, thinks included.
pub(super) fn run_entity(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    let custom = vm.get(entity, world.fields.customphysics);
    if !custom.is_null() {
        world.set_time(vm, world.clock.time);
        return world.call_as(vm, entity, custom);
    }
    match world.movetype(vm, entity) {
        MoveType::None => run_think(vm, world, entity).map(drop),
        MoveType::Walk => player::walk(vm, world, entity),
        MoveType::Fly | MoveType::FlyWorldOnly if world.entities.is_player_slot(entity) => {
            player::walk(vm, world, entity)
        }
        MoveType::Push | MoveType::PushPull => push::run_pusher(vm, world, entity),
        MoveType::NoClip | MoveType::AngleNoClip => toss::noclip(vm, world, entity),
        MoveType::Step => toss::step(vm, world, entity),
        MoveType::Follow => toss::follow(vm, world, entity),
        MoveType::Fly
        | MoveType::FlyWorldOnly
        | MoveType::FlyMissile
        | MoveType::Swim
        | MoveType::Toss
        | MoveType::Bounce
        | MoveType::BounceMissile => toss::toss(vm, world, entity),
        MoveType::RigidBody => {
            run_think(vm, world, entity)?;
            world.link_and_touch(vm, entity)
        }
        MoveType::SixDegrees | MoveType::WallWalk | MoveType::Unknown => Ok(()),
    }
}

#[inline]
fn has_newmis(vm: &Vm, world: &World) -> bool {
    !vm.load(world.globals.newmis).is_world()
        && world.var(ENGINE.sv_gameplayfix_multiplethinks).is_on()
}

/// Gives the missile in `newmis` its first move at once, to hide the shooter's lag.
#[inline]
pub(super) fn run_newmis(vm: &mut Vm, world: &mut World) -> Result<()> {
    if !has_newmis(vm, world) {
        return Ok(());
    }
    let missile = vm.load(world.globals.newmis);
    vm.store(world.globals.newmis, Entity::WORLD);
    if world.entities.is_live(missile) {
        world.frametime = NEWMIS_FRAME;
        run_once(vm, world, missile)?;
    }
    // The rest of the frame has the global's length, rounded or changed as it may be.
    world.frametime = vm.load(world.globals.frametime).into();
    Ok(())
}
