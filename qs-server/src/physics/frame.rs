//! One physics frame: `StartFrame`, each entity in order, `EndFrame`.

use quakec_vm::{Entity, Result};

use super::command::{has_darkplaces_players, run_player};
use super::player::darkplaces;
use super::turn::{has_newmis, run_newmis, run_once};
use crate::console::{DARKPLACES, ENGINE};
use crate::world::{MoveType, Vm, World};

pub(crate) fn start_frame(vm: &mut Vm, world: &mut World) -> Result<()> {
    vm.store(world.globals.other, Entity::WORLD);
    world.set_time(vm, world.clock.time);
    world.call_as(vm, Entity::WORLD, vm.load(world.globals.start_frame))
}

/// Runs a frame of `length` seconds from the level's time, which the caller then moves on.
#[doc(alias = "SV_Physics")]
pub(crate) fn run_frame(vm: &mut Vm, world: &mut World, length: f64) -> Result<()> {
    world.steps.reset();
    world.hand_over_routes(vm)?;
    world.hand_over_answers(vm)?;
    world.motion.start_frame(length, world.var(ENGINE.sv_gravity).value());
    vm.store(world.globals.frametime, length as f32);
    if world.compat.darkplaces_physics {
        // What `StartFrame` spawns is new in this round.
        world.motion.start_round();
    }
    start_frame(vm, world)?;
    world.run_threads(vm)?;

    run_entities(vm, world)?;

    if !world.hooks.end_frame.is_null() {
        vm.store(world.globals.other, Entity::WORLD);
        world.set_time(
            vm,
            world.clock.time + if world.compat.darkplaces_physics { 0.0 } else { length },
        );
        world.call_as(vm, Entity::WORLD, world.hooks.end_frame)?;
    }
    Ok(())
}

pub(crate) fn run_entities(vm: &mut Vm, world: &mut World) -> Result<()> {
    if !world.compat.darkplaces_physics {
        world.motion.start_round();
    }
    let retouch = vm.load(world.globals.force_retouch) >= 1.0;
    let run_together = has_darkplaces_players(world);
    if run_together {
        darkplaces::run_players(vm, world)?;
        if world.var(DARKPLACES.sv_freezenonclients).is_on() {
            return Ok(());
        }
    }
    let mut current = Some(Entity::WORLD);
    while let Some(entity) = current {
        world.steps.check()?;
        if retouch {
            world.link_and_touch(vm, entity)?;
        }
        if world.entities.is_player_slot(entity) {
            if !run_together {
                run_player(vm, world, entity)?;
            }
        } else if is_idle(vm, world, entity) {
            world.entities.put_to_sleep(entity);
        } else {
            run_once(vm, world, entity)?;
        }
        run_newmis(vm, world)?;
        current = if retouch || has_newmis(vm, world) {
            world.entities.after(entity).next()
        } else {
            world.next_awake(vm, entity.index() + 1)
        };
    }
    if retouch {
        let frames_left = vm.load(world.globals.force_retouch) - 1.0;
        vm.store(world.globals.force_retouch, frames_left);
    }
    Ok(())
}

/// Whether a frame would do nothing to an entity until one of its waking fields is written.
fn is_idle(vm: &Vm, world: &World, entity: Entity) -> bool {
    !world.entities.is_live(entity)
        || world.movetype(vm, entity) == MoveType::None
            && vm.get(entity, world.fields.nextthink) <= 0.0
            && vm.get(entity, world.fields.customphysics).is_null()
}
