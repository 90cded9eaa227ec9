//! One entity's turn in a frame, which its move type decides.

use glam::Vec3;
use quakec_vm::{Entity, Field, Result};

use super::forces::advance;
use super::think::run_think;
use super::walk::walk;
use super::{push, toss};
use crate::console::ENGINE;
use crate::world::{Flags, MoveType, Vm, World};

/// How far a new missile is moved at once, in seconds.
const NEWMIS_FRAME: f64 = 0.05;

/// Runs an entity that is no player, unless it has had this frame's turn as `newmis`.
pub(super) fn run_once(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    if !world.motion.take_turn(entity) {
        return Ok(());
    } else if world.compat.sets_lastruntime {
        vm.set(entity, world.fields.lastruntime, world.clock.time as f32);
    }
    run_entity(vm, world, entity)
}

/// Gives an entity one frame of its move type, thinks included.
#[inline]
pub(super) fn run_entity(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    match world.fields.movechain.filter(|&link| !vm.get(entity, link).is_world()) {
        Some(link) => run_with_chain(vm, world, entity, link),
        None => run_alone(vm, world, entity),
    }
}

/// The entities in a `movechain` move as far as its leader does.
#[cold]
#[doc(alias = "WPhys_MoveChain")]
fn run_with_chain(
    vm: &mut Vm,
    world: &mut World,
    leader: Entity,
    link: Field<Entity>,
) -> Result<()> {
    const MAX_LINKS: usize = 16;
    let (origin, angles, mut follower) =
        (world.fields.origin, world.fields.angles, vm.get(leader, link));
    let before = [origin, angles].map(|field| vm.get(leader, field));
    run_alone(vm, world, leader)?;
    let (offset, turn) = (vm.get(leader, origin) - before[0], vm.get(leader, angles) - before[1]);
    for _ in 0..MAX_LINKS {
        if follower.is_world() || !world.entities.is_live(follower) {
            break;
        }
        if world.flags(vm, follower).contains(Flags::MOVECHAIN_ANGLE) {
            advance(vm, follower, angles, turn, 1.0);
        }
        if offset != Vec3::ZERO {
            advance(vm, follower, origin, offset, 1.0);
            world.link(vm, follower);
            let moved = world.fields.chainmoved.map(|field| vm.get(follower, field));
            vm.store(world.globals.other, leader);
            world.call_as(vm, follower, moved.unwrap_or_default())?;
        }
        follower = vm.get(follower, link);
    }
    Ok(())
}

fn run_alone(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    let custom = vm.get(entity, world.fields.customphysics);
    if !custom.is_null() {
        world.set_time(vm, world.clock.time);
        return world.call_as(vm, entity, custom);
    }
    match world.movetype(vm, entity) {
        MoveType::None => run_think(vm, world, entity).map(drop),
        MoveType::Walk => walk(vm, world, entity),
        MoveType::Fly | MoveType::FlyWorldOnly if world.entities.is_player_slot(entity) => {
            walk(vm, world, entity)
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
pub(super) fn has_newmis(vm: &Vm, world: &World) -> bool {
    !vm.load(world.globals.newmis).is_world()
        && !world.compat.darkplaces_physics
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
        world.motion.set_frametime(NEWMIS_FRAME);
        run_once(vm, world, missile)?;
    }
    // The rest of the frame has the global's length, rounded or changed as it may be.
    world.motion.set_frametime(vm.load(world.globals.frametime).into());
    Ok(())
}
