//! NetQuake's players, whom each physics frame steers by their last command and then moves.

use glam::{Vec3, Vec3Swizzles};
use qs_collision::Bounds;
use quakec_vm::library::{angle_vectors, length, normalize};
use quakec_vm::{Entity, Machine, Result, to_int};

use super::{
    AIR_SPEED, accelerated, decay_punch, edge_probe, lean, physics_hook, set_inputs, set_view,
    swimming_speed,
};
use crate::console::ENGINE;

use crate::physics::turn::run_entity;
use crate::physics::water::ON_LADDER;
use crate::world::{Flags, MoveKind, MoveType, Vm, World};

/// Gives a client one frame: steering, `PlayerPreThink`, its move type, `PlayerPostThink`.
pub(in crate::physics) fn run_frame(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    let Some(client) = world.shared.clients.get(player) else { return Ok(()) };
    let (command, is_spectator, max_speed) =
        (client.command, client.is_spectator, client.max_speed);
    if client.is_bot {
        // It has no view to set, and nothing else would clear this.
        world.clear_fixangle(vm, player);
    } else {
        set_view(vm, world, player, &command);
    }
    set_inputs(vm, world, player, &command);
    match physics_hook(world, player) {
        Some(hook) => {
            world.set_time(vm, world.clock.time);
            world.call_as(vm, player, hook)?;
        }
        None => steer(vm, world, player, command.movement, max_speed),
    }

    if !is_spectator {
        pre_think(vm, world, player)?;
    }
    run_entity(vm, world, player)?;
    world.link_and_touch(vm, player)?;
    if !is_spectator {
        world.set_time(vm, world.clock.time);
        world.call_as(vm, player, vm.load(world.globals.player_post_think))?;
    }
    Ok(())
}

/// A QuakeWorld program accepts a jump by clearing the button, and leaves the speed to the engine.
fn pre_think(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    let jump_state = |vm: &Vm, world: &World| {
        let is_released = world.flags(vm, player).contains(Flags::JUMP_RELEASED);
        (vm.get(player, world.fields.button2) != 0.0, is_released)
    };
    let is_ready = world.compat.engine_jumps && jump_state(vm, world) == (true, true);
    world.set_time(vm, world.clock.time);
    world.call_as(vm, player, vm.load(world.globals.player_pre_think))?;
    let velocity = vm.get(player, world.fields.velocity);
    if is_ready && jump_state(vm, world) == (false, false) && velocity.z <= 0.0 {
        vm.set(player, world.fields.velocity, velocity.with_z(velocity.z + 270.0));
    }
    Ok(())
}

/// Turns the body, and changes its velocity by the wished `speeds`.
#[doc(alias = "SV_ClientThink")]
pub(super) fn steer(
    machine: &mut Machine,
    world: &mut World,
    player: Entity,
    speeds: Vec3,
    max_speed: f32,
) {
    let movetype = world.movetype(machine, player);
    if movetype == MoveType::None {
        return;
    }
    decay_punch(machine, world, player);
    let f = &world.fields;
    if machine.get(player, f.health) <= 0.0 && !world.shared.clients.is_spectator(player) {
        return;
    }
    let (view, velocity) = (machine.get(player, f.v_angle), machine.get(player, f.velocity));
    let mut angles = machine.get(player, f.angles);
    angles.z = lean(world, angles, velocity);
    if machine.get(player, f.fixangle) == 0.0 {
        (angles.x, angles.y) = (world.mesh_angles(view).x / 3.0, view.y);
    }
    world.lean_body(machine, player, angles);

    let f = &world.fields;
    let is_deep = machine.get(player, f.waterlevel) >= 2.0;
    let on_ladder = to_int(machine.get(player, f.pmove_flags)) & ON_LADDER != 0;
    let velocity = if world.flags(machine, player).contains(Flags::WATER_JUMP) {
        leap_from_water(machine, world, player, velocity)
    } else if (is_deep || on_ladder) && movetype != MoveType::NoClip {
        let (forward, right, _) = angle_vectors(view);
        let rise = if is_deep && speeds == Vec3::ZERO { -60.0 } else { speeds.z };
        swim(world, velocity, forward * speeds.x + right * speeds.y + Vec3::Z * rise, max_speed)
    } else {
        run_or_fall(machine, world, player, speeds)
    };
    machine.set(player, world.fields.velocity, velocity);
}

fn leap_from_water(machine: &mut Machine, world: &World, player: Entity, velocity: Vec3) -> Vec3 {
    let f = &world.fields;
    let is_over = world.clock.host > machine.get(player, f.teleport_time).into();
    if is_over || machine.get(player, f.waterlevel) == 0.0 {
        world.set_flags(machine, player, Flags::WATER_JUMP, false);
        machine.set(player, f.teleport_time, 0.0);
    }
    machine.get(player, f.movedir).with_z(velocity.z)
}

/// A wished velocity and its speed, held to `most`.
fn limited(wanted: Vec3, most: f32) -> (Vec3, f32) {
    let speed = length(wanted);
    if speed > most { (wanted * (most / speed), most) } else { (wanted, speed) }
}

/// What is left of `speed` after a frame of `friction` on `grip`.
fn slowed(world: &World, speed: f32, grip: f32, friction: f32) -> f32 {
    ((f64::from(speed) - world.motion.frametime() * f64::from(grip) * f64::from(friction)) as f32)
        .max(0.0)
}

/// The most speed that a frame adds off the ground.
fn free_gain(world: &World, wished_speed: f32) -> f32 {
    (f64::from(world.var(ENGINE.sv_accelerate).value() * wished_speed) * world.motion.frametime())
        as f32
}

fn swim(world: &World, velocity: Vec3, wanted: Vec3, max_speed: f32) -> Vec3 {
    let (wanted, wished_speed) = limited(wanted, max_speed);
    let (wished_speed, speed) = (swimming_speed(wished_speed), length(velocity));
    let left = slowed(world, speed, speed, world.var(ENGINE.sv_friction).value());
    let velocity = if speed == 0.0 { velocity } else { velocity * (left / speed) };
    if wished_speed <= left {
        return velocity;
    }
    velocity + normalize(wanted) * free_gain(world, wished_speed).min(wished_speed - left)
}

fn run_or_fall(machine: &Machine, world: &mut World, player: Entity, speeds: Vec3) -> Vec3 {
    let (f, movetype) = (&world.fields, world.movetype(machine, player));
    let (forward, right, _) = angle_vectors(machine.get(player, f.angles));
    // A player who has just teleported cannot back into the teleporter.
    let has_just_arrived = world.clock.host < machine.get(player, f.teleport_time).into();
    let ahead = if has_just_arrived { speeds.x.max(0.0) } else { speeds.x };
    let rise = if movetype == MoveType::Walk { 0.0 } else { speeds.z };
    let unlimited = (forward * ahead + right * speeds.y).with_z(rise);
    let (wanted, speed) = limited(unlimited, machine.get(player, f.maxspeed));

    if movetype == MoveType::NoClip {
        wanted
    } else if world.flags(machine, player).contains(Flags::ON_GROUND) {
        let rate = f64::from(world.var(ENGINE.sv_accelerate).value());
        let gain = (rate * world.motion.frametime() * f64::from(speed)) as f32;
        accelerated(after_friction(machine, world, player), normalize(unlimited), speed, gain)
    } else {
        let (velocity, most) = (machine.get(player, f.velocity), length(wanted).min(AIR_SPEED));
        accelerated(velocity, normalize(wanted), most, free_gain(world, speed))
    }
}

fn after_friction(machine: &Machine, world: &mut World, player: Entity) -> Vec3 {
    let velocity = machine.get(player, world.fields.velocity);
    let speed = velocity.xy().length();
    if speed == 0.0 {
        return velocity;
    }
    let (origin, size) = (machine.get(player, world.fields.origin), world.size(machine, player));
    let probe = edge_probe(origin, size, velocity, speed);
    let ahead = world.trace_box(machine, player, probe, Bounds::POINT, MoveKind::NO_MONSTERS);
    let mut friction = world.var(ENGINE.sv_friction).value();
    if ahead.fraction == 1.0 {
        let edge = world.var(ENGINE.pm_edgefriction);
        friction *= if edge.text().is_empty() { 2.0 } else { edge.value() };
    }
    let grip = speed.max(world.var(ENGINE.sv_stopspeed).value());
    velocity * (slowed(world, speed, grip, friction) / speed)
}
