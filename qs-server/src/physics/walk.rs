//! `MOVETYPE_WALK`, and a player's `MOVETYPE_FLY`: a slide that climbs steps.

use glam::{Vec3, Vec3Swizzles, vec3};
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Machine, Result, to_int};

use super::forces::{add_gravity, bound_velocity, down, heights_to_try, step_height};
use super::slide::{fly_move, is_floor, kind_of_move, push_entity};
use super::think::run_think;
use super::water::{ON_LADDER, check_water};
use crate::console::{DARKPLACES as DP, ENGINE};
use crate::world::{Flags, MoveType, Vm, World};

/// A move of less than this gets nowhere.
const HAIR: f32 = 1.0 / 32.0;

#[doc(alias = "SV_WalkMove")]
pub(super) fn walk(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    let falls = world.movetype(vm, entity) == MoveType::Walk;
    if !run_think(vm, world, entity)? {
        return Ok(());
    }
    move_on(vm, world, entity, falls)?;
    // A player's frame links it, whatever its move type.
    if world.entities.is_player_slot(entity) { Ok(()) } else { world.link_and_touch(vm, entity) }
}

/// The move alone: the entity does not think, and is not linked.
pub(super) fn walk_on(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    move_on(vm, world, entity, world.movetype(vm, entity) == MoveType::Walk)
}

fn move_on(vm: &mut Vm, world: &mut World, entity: Entity, falls: bool) -> Result<()> {
    let down = down(vm, world, entity);
    let falls = falls
        && !check_water(vm, world, entity)
        && !world.flags(vm, entity).contains(Flags::WATER_JUMP)
        && to_int(vm.get(entity, world.fields.pmove_flags)) & ON_LADDER == 0;
    if world.compat.darkplaces_physics {
        return move_as_darkplaces(vm, world, entity, down, falls);
    } else if falls {
        add_gravity(vm, world, entity, down);
    }
    unstick(vm, world, entity)?;
    slide_or_step(vm, world, entity, down)
}

/// Its client predicts by the same switches.
fn move_as_darkplaces(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    down: Vec3,
    falls: bool,
) -> Result<()> {
    let is_split = world.has_fix(DP.sv_gameplayfix_gravityunaffectedbyticrate);
    let pull = |vm: &mut Vm, world: &World| {
        let stands = world.flags(vm, entity).contains(Flags::ON_GROUND);
        if falls && !(stands && world.has_fix(DP.sv_gameplayfix_nogravityonground)) {
            add_gravity(vm, world, entity, down * if is_split { 0.5 } else { 1.0 });
        }
    };
    pull(vm, world);
    let start = Outcome::of(vm, world, entity);
    slide_or_step(vm, world, entity, down)?;
    // Only one that has got nowhere can be stuck.
    if vm.get(entity, world.fields.origin) == start.origin
        && vm.get(entity, world.fields.velocity) == Vec3::ZERO
        && !world.flags(vm, entity).contains(Flags::ON_GROUND)
        && world.has_fix(DP.sv_gameplayfix_unstickplayers)
        && world.entities.is_live(entity)
    {
        unstick(vm, world, entity)?;
        if vm.get(entity, world.fields.origin) != start.origin {
            vm.set(entity, world.fields.velocity, start.velocity);
        }
    }
    let origin = vm.get(entity, world.fields.origin);
    if !world.flags(vm, entity).contains(Flags::ON_GROUND)
        && world.has_fix(DP.sv_gameplayfix_downtracesupportsongroundflag)
    {
        let ground = world.trace_entity(
            vm,
            entity,
            [origin - down, origin + down],
            kind_of_move(vm, world, entity),
        );
        if ground.fraction < 1.0 && is_floor(ground.plane.normal, down) {
            world.land(vm, entity, ground.entity.unwrap_or(Entity::WORLD));
        }
    }
    if is_split {
        pull(vm, world);
    }
    Ok(())
}

/// Moves an entity that is in a solid back to `oldorigin`, or to a free place just beside or above.
fn unstick(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    let (origin, oldorigin) = (world.fields.origin, world.fields.oldorigin);
    let start = vm.get(entity, origin);
    if !world.is_stuck(vm, entity) {
        vm.set(entity, oldorigin, start);
        return Ok(());
    }
    const SIDES: [f32; 3] = [-1.0, 0.0, 1.0];
    let layer = |z| SIDES.into_iter().flat_map(move |x| SIDES.map(|y| start + vec3(x, y, z)));
    let nearby = heights_to_try(step_height(world)).flat_map(layer);
    for place in [vm.get(entity, oldorigin)].into_iter().chain(nearby) {
        vm.set(entity, origin, place);
        if !world.is_stuck(vm, entity) {
            return world.link_and_touch(vm, entity);
        }
    }
    vm.set(entity, origin, start);
    Ok(())
}

/// How a move ended, to go back to if a step does no better.
struct Outcome {
    origin: Vec3,
    velocity: Vec3,
    flags: Flags,
    ground: Entity,
}

impl Outcome {
    fn of(machine: &Machine, world: &World, entity: Entity) -> Self {
        Self {
            origin: machine.get(entity, world.fields.origin),
            velocity: machine.get(entity, world.fields.velocity),
            flags: world.flags(machine, entity),
            ground: machine.get(entity, world.fields.groundentity),
        }
    }

    fn restore(&self, machine: &mut Machine, world: &World, entity: Entity) {
        machine.set(entity, world.fields.origin, self.origin);
        machine.set(entity, world.fields.velocity, self.velocity);
        machine.set(entity, world.fields.flags, self.flags.bits() as f32);
        machine.set(entity, world.fields.groundentity, self.ground);
    }
}

fn slide_or_step(vm: &mut Vm, world: &mut World, entity: Entity, down: Vec3) -> Result<()> {
    bound_velocity(vm, world, entity);
    let start = Outcome::of(vm, world, entity);
    world.set_flags(vm, entity, Flags::ON_GROUND, false);
    let climbs = world.has_fix(DP.sv_gameplayfix_stepmultipletimes);
    let blocked = fly_move(vm, world, entity, down, climbs)?;
    bound_velocity(vm, world, entity);
    let slid = Outcome::of(vm, world, entity);
    if slid.flags.contains(Flags::WATER_JUMP)
        || !world.entities.is_live(entity)
        || world.has_fix(DP.sv_nostep)
    {
        return Ok(());
    }

    let stood = start.flags.contains(Flags::ON_GROUND);
    let depth = vm.get(entity, world.fields.waterlevel);
    if blocked.by_wall {
        let can_step = match world.movetype(vm, entity) {
            MoveType::Fly | MoveType::FlyWorldOnly => true,
            MoveType::Walk => stood || depth != 0.0 || world.var(ENGINE.pm_airstep).value() != 0.0,
            _ => false,
        };
        if !can_step || start.velocity.xy().abs().max_element() < HAIR {
            return Ok(());
        } else if !slide_raised(vm, world, entity, down, &start, slid.origin)? {
            slid.restore(vm, world, entity);
            return Ok(());
        }
    } else {
        let left_ground = stood && !slid.flags.contains(Flags::ON_GROUND);
        let walked_off = left_ground && down.dot(start.velocity) >= 0.0 && depth < 2.0;
        if !walked_off || !world.var(ENGINE.sv_gameplayfix_stepdown).is_on() {
            return Ok(());
        }
    }

    let fall = f64::from(down.dot(start.velocity)) * world.motion.frametime();
    let drop = f64::from(step_height(world)) + f64::from(HAIR) - fall;
    let ground = push_entity(vm, world, entity, (down.as_dvec3() * drop).as_vec3())?;
    if ground.fraction == 1.0 || !is_floor(ground.plane.normal, down) {
        slid.restore(vm, world, entity);
    } else if ground.plane.normal.dot(vm.get(entity, world.fields.velocity)) <= 0.0 {
        world.land(vm, entity, ground.entity.unwrap_or(Entity::WORLD));
    }
    bound_velocity(vm, world, entity);
    Ok(())
}

/// Makes the move again from a step above `start`. False if it is stopped at `low_end` as before.
fn slide_raised(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    down: Vec3,
    start: &Outcome,
    low_end: Vec3,
) -> Result<bool> {
    let (origin, velocity) = (world.fields.origin, world.fields.velocity);
    vm.set(entity, origin, start.origin);
    vm.set(entity, velocity, start.velocity);
    push_entity(vm, world, entity, down * -step_height(world))?;
    let raised = vm.get(entity, velocity);
    vm.set(entity, velocity, raised + down * -down.dot(raised));
    let blocked = fly_move(vm, world, entity, down, false)?;
    let falling_again = vm.get(entity, velocity) + down * down.dot(start.velocity);
    vm.set(entity, velocity, falling_again);
    bound_velocity(vm, world, entity);

    let gained = (vm.get(entity, origin) - low_end).xy().abs().max_element();
    if (blocked.by_floor || blocked.by_wall) && gained < HAIR {
        return Ok(false);
    }
    if let Some(wall) = blocked.wall.filter(|_| world.var(ENGINE.sv_wallfriction).value() != 0.0) {
        rub_against(vm, world, entity, wall);
    }
    Ok(true)
}

/// Slows an entity along a wall, the more so the more squarely it looks at it.
fn rub_against(machine: &mut Machine, world: &World, entity: Entity, wall: Vec3) {
    let (forward, _, _) = angle_vectors(machine.get(entity, world.fields.v_angle));
    let facing = wall.dot(forward) + 0.5;
    if facing < 0.0 {
        let velocity = machine.get(entity, world.fields.velocity);
        let along = (velocity - wall * wall.dot(velocity)) * (1.0 + facing);
        machine.set(entity, world.fields.velocity, along.with_z(velocity.z));
    }
}
