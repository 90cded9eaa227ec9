//! The move types that fly, fall, bounce or follow, and those that pass through everything.

use glam::{Vec3, vec3};
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Machine, Result};

use super::forces::{add_gravity, advance, bound_velocity, down};
use super::slide::{clip_velocity, fly_move, is_floor, push_entity};
use super::think::run_think;
use super::water::check_water_transition;
use crate::console::{DARKPLACES as DP, ENGINE};
use crate::world::{Flags, Hit, MoveKind, MoveType, Solid, Vm, World};

/// An entity that rises this fast has left the ground.
const LIFT_OFF: f32 = 1.0 / 32.0;

/// Anything thrown or fired. It moves in a straight line each frame, and rests once it lands.
#[doc(alias = "SV_Physics_Toss")]
pub(super) fn toss(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    bound_velocity(vm, world, entity);
    if !run_think(vm, world, entity)? {
        return Ok(());
    }
    let f = &world.fields;
    if world.flags(vm, entity).contains(Flags::ON_GROUND) {
        // Most such entities lie still, and `down` would fetch another line of their memory.
        let velocity = vm.get(entity, f.velocity);
        if velocity != Vec3::ZERO && lifts_off(world, -down(vm, world, entity).dot(velocity)) {
            world.set_flags(vm, entity, Flags::ON_GROUND, false);
        } else if !world.var(ENGINE.sv_gameplayfix_noairborncorpse).is_on()
            || keeps_resting(vm, world, entity)
        {
            return Ok(());
        }
    }
    let f = &world.fields;
    let down = down(vm, world, entity);
    use MoveType::{BounceMissile, Fly, FlyMissile, FlyWorldOnly, Swim};
    if !matches!(world.movetype(vm, entity), Fly | FlyWorldOnly | FlyMissile | BounceMissile | Swim)
    {
        add_gravity(vm, world, entity, down);
    }
    let spin = vm.get(entity, f.avelocity);
    advance(vm, entity, f.angles, spin, world.motion.frametime());

    let offset = |vm: &Vm, world: &World, seconds: f64| {
        (vm.get(entity, world.fields.velocity).as_dvec3() * seconds).as_vec3()
    };
    let mut seconds = world.motion.frametime();
    if offset(vm, world, seconds).length_squared() == 0.0 {
        // Some games move such an entity by writing its origin in a think.
        let thinks = vm.get(entity, f.solid) != 0.0 && vm.get(entity, f.nextthink) != 0.0;
        return if thinks { world.link_and_touch(vm, entity) } else { Ok(()) };
    }
    let bumps = if world.has_fix(DP.sv_gameplayfix_slidemoveprojectiles) { 5 } else { 1 };
    for _ in 0..bumps {
        let offset = offset(vm, world, seconds);
        let mut hit = push_entity(vm, world, entity, offset)?;
        if hit.all_solid
            && world.var(ENGINE.sv_gameplayfix_trappedwithin).is_on()
            && !matches!(world.solid(vm, entity), Solid::Not | Solid::Trigger)
        {
            (hit.trace.fraction, hit.trace.plane.normal) = (0.0, -down);
        }
        if !world.entities.is_live(entity)
            || hit.fraction == 1.0 && !world.compat.darkplaces_physics
        {
            return Ok(());
        } else if hit.fraction == 1.0 || rebound(vm, world, entity, &hit, down) {
            break;
        }
        seconds *= f64::from(1.0 - hit.fraction);
    }
    check_water_transition(vm, world, entity)
}

fn lifts_off(world: &World, rising: f32) -> bool {
    rising >= LIFT_OFF && !world.lacks_fix(DP.sv_gameplayfix_upwardvelocityclearsongroundflag)
}

/// Whether an entity stays where it has landed, whatever has become of its ground.
fn keeps_resting(vm: &Vm, world: &World, entity: Entity) -> bool {
    let ground = vm.get(entity, world.fields.groundentity);
    let may_move_off = world.compat.darkplaces_physics && ground != Entity::WORLD;
    world.entities.is_live(ground)
        && (!may_move_off || world.reach(vm, entity).touches(world.reach(vm, ground)))
}

/// Turns an entity away from what it hit, and stops it if that is a floor and it is slow enough.
/// Gives whether it has stopped.
fn rebound(machine: &mut Machine, world: &World, entity: Entity, hit: &Hit, down: Vec3) -> bool {
    let (f, movetype, normal) = (&world.fields, world.movetype(machine, entity), hit.plane.normal);
    let bounce = match (movetype, machine.get(entity, f.bouncefactor)) {
        (MoveType::Bounce, 0.0) => 1.5,
        (MoveType::BounceMissile, 0.0) => 2.0,
        (MoveType::Bounce | MoveType::BounceMissile, factor) => 1.0 + factor,
        _ => 1.0,
    };
    let mut velocity = machine.get(entity, f.velocity);
    if bounce != 0.0 {
        velocity = clip_velocity(velocity, normal, bounce);
    }
    let stops = match movetype {
        _ if !is_floor(normal, down) => false,
        MoveType::BounceMissile => false,
        MoveType::Bounce => {
            let on_slopes = world.var(ENGINE.sv_gameplayfix_grenadebouncedownslopes).is_on();
            let least = match machine.get(entity, f.bouncestop) {
                0.0 if world.compat.darkplaces_physics => {
                    60.0 / 800.0 * world.motion.gravity() * gravity_scale(machine, world, entity)
                }
                0.0 => 60.0,
                seconds => {
                    seconds * (world.motion.gravity() * gravity_scale(machine, world, entity))
                }
            };
            velocity.dot(if on_slopes { normal } else { -down }) < least
        }
        _ => true,
    };
    machine.set(entity, f.velocity, if stops { Vec3::ZERO } else { velocity });
    if stops {
        machine.set(entity, f.avelocity, Vec3::ZERO);
        world.land(machine, entity, hit.entity.unwrap_or(Entity::WORLD));
    } else if world.compat.darkplaces_physics {
        world.set_flags(machine, entity, Flags::ON_GROUND, false);
    }
    stops
}

fn gravity_scale(machine: &Machine, world: &World, entity: Entity) -> f32 {
    Some(machine.get(entity, world.fields.gravity)).filter(|&own| own != 0.0).unwrap_or(1.0)
}

/// Where an entity would come down if it were thrown, looking ten seconds ahead at most.
pub(crate) fn trace_toss(
    machine: &mut Machine,
    world: &mut World,
    entity: Entity,
    ignored: Entity,
) -> Hit {
    const STEP: f64 = 0.05;
    const STEPS: usize = 200;
    let pull = f64::from(world.var(ENGINE.sv_gravity).value()) * STEP;
    let pull = (f64::from(gravity_scale(machine, world, entity)) * pull) as f32;
    let limit = world.var(ENGINE.sv_maxvelocity).value();
    let mut origin = machine.get(entity, world.fields.origin);
    let mut velocity = machine.get(entity, world.fields.velocity);
    bound_velocity(machine, world, entity);
    let mut steps = 0;
    loop {
        velocity.z -= pull;
        let end = origin + (velocity.as_dvec3() * STEP).as_vec3();
        let mut hit = world.trace_entity(machine, entity, [origin, end], MoveKind::NORMAL);
        steps += 1;
        if steps == STEPS || hit.fraction < 1.0 && hit.entity != Some(ignored) {
            hit.trace.fraction = 0.0;
            return hit;
        }
        origin = hit.end;
        if velocity.length() > limit {
            velocity *= limit / velocity.length();
        }
    }
}

/// A monster. It moves by its own steps, and physics only makes it fall.
#[doc(alias = "SV_Physics_Step")]
pub(super) fn step(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    let (before, down) = (vm.get(entity, world.fields.origin), down(vm, world, entity));
    let rising = -down.dot(vm.get(entity, world.fields.velocity));
    if lifts_off(world, rising) && world.flags(vm, entity).contains(Flags::ON_GROUND) {
        world.set_flags(vm, entity, Flags::ON_GROUND, false);
    }
    let falls = match world.flags(vm, entity) {
        flags if flags.contains(Flags::SWIM) => vm.get(entity, world.fields.waterlevel) <= 0.0,
        flags => !flags.intersects(Flags::ON_GROUND | Flags::FLY),
    };
    if falls {
        let is_hard_fall = f64::from(rising) < f64::from(world.motion.gravity()) * -0.1;
        add_gravity(vm, world, entity, down);
        bound_velocity(vm, world, entity);
        let impact = vm.get(entity, world.fields.velocity);
        fly_move(vm, world, entity, down, false)?;
        world.link_and_touch(vm, entity)?;
        if is_hard_fall && world.flags(vm, entity).contains(Flags::ON_GROUND) {
            let own = world.fields.movetypesteplandevent.map(|field| vm.get(entity, field));
            match own.filter(|it| !it.is_null() && world.compat.darkplaces_physics) {
                Some(event) => {
                    vm.store(world.globals.this, entity);
                    vm.call(world, event, (impact,))?;
                }
                None => world.play_sound_named_by(vm, entity, ENGINE.sv_sound_land),
            }
        }
    }
    if run_think(vm, world, entity)? && vm.get(entity, world.fields.origin) != before {
        check_water_transition(vm, world, entity)?;
    }
    Ok(())
}

/// Moves and turns through everything, and touches nothing.
pub(super) fn noclip(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    if run_think(vm, world, entity)? {
        drift(vm, world, entity);
    }
    Ok(())
}

pub(super) fn drift(vm: &mut Vm, world: &mut World, entity: Entity) {
    let f = &world.fields;
    for (place, speed) in [(f.angles, f.avelocity), (f.origin, f.velocity)] {
        let speed = vm.get(entity, speed);
        advance(vm, entity, place, speed, world.motion.frametime());
    }
    world.link(vm, entity);
}

/// Keeps to `aiment`, at the offset `view_ofs` that it had when its angles were `punchangle`.
pub(super) fn follow(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    if !run_think(vm, world, entity)? {
        return Ok(());
    }
    let f = &world.fields;
    let leader = vm.get(entity, f.aiment);
    let (then, now) = (vm.get(entity, f.punchangle), vm.get(leader, f.angles));
    let mut offset = vm.get(entity, f.view_ofs);
    if now != then {
        let (forward, right, up) = angle_vectors(world.mesh_angles(then));
        offset = forward * offset.x + right * offset.y + up * offset.z;
        let (forward, right, up) = angle_vectors(world.mesh_angles(now));
        offset = vec3(offset.dot(forward), offset.dot(right), offset.dot(up));
    }
    let (origin, angles) = (vm.get(leader, f.origin) + offset, now + vm.get(entity, f.v_angle));
    vm.set(entity, f.origin, origin);
    vm.set(entity, f.angles, angles);
    world.link_and_touch(vm, entity)
}
