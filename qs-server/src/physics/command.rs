//! Runs a player's command.

use qs_runner::Command;
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Result};

use super::forces::bound_velocity;
use super::frame::run_newmis;
use super::think::run_think;
use crate::console::ENGINE;
use crate::world::{Presence, Vm, World};

/// Gives the player a command, which a program with `SV_RunClientCommand` then runs.
pub(crate) fn run_command(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    command: &Command,
) -> Result<()> {
    let Some(client) = world.shared.clients.get_mut(player) else { return Ok(()) };
    client.command = *command;
    let program_moves = !world.hooks.run_client_command.is_null();
    if program_moves {
        client.presence = Presence::SelfMoving;
    }
    set_inputs(vm, world, command);
    set_controls(vm, world, player, command);
    if !program_moves {
        return Ok(());
    }
    bound_velocity(vm, world, player);
    turn_body(vm, world, player);

    world.set_time(vm, world.clock.host);
    world.call_as(vm, player, vm.load(world.globals.player_pre_think))?;
    run_think(vm, world, player)?;
    world.set_time(vm, world.clock.host);
    world.call_as(vm, player, world.hooks.run_client_command)?;
    world.set_time(vm, world.clock.host);
    world.call_as(vm, player, vm.load(world.globals.player_post_think))?;
    run_newmis(vm, world)
}

fn set_inputs(vm: &mut Vm, world: &World, command: &Command) {
    let globals = &world.globals;
    vm.store(globals.input_timelength, command.timelength);
    vm.store(globals.input_angles, command.angles);
    vm.store(globals.input_movevalues, command.movement);
    vm.store(globals.input_buttons, command.buttons.bits() as f32);
    vm.store(globals.input_impulse, command.impulse as f32);
    vm.store(globals.input_sequence, command.sequence as f32);
    vm.store(globals.input_servertime, world.clock.time as f32);
}

fn set_controls(vm: &mut Vm, world: &World, player: Entity, command: &Command) {
    if vm.get(player, world.fields.fixangle) == 0.0 {
        vm.set(player, world.fields.v_angle, command.angles);
        vm.set(player, world.fields.movement, command.movement);
    }
    for &(bit, field) in &world.globals.buttons {
        vm.set(player, field, f32::from(command.buttons.bits() & bit != 0));
    }
    if command.impulse != 0 {
        vm.set(player, world.fields.impulse, command.impulse as f32);
    }
}

/// A living body shows a third of the view's pitch, and leans as it moves sideways.
fn turn_body(vm: &mut Vm, world: &World, player: Entity) {
    let fields = &world.fields;
    if vm.get(player, fields.health) > 0.0 {
        let mut angles = vm.get(player, fields.angles);
        if vm.get(player, fields.fixangle) == 0.0 {
            let view = vm.get(player, fields.v_angle);
            (angles.x, angles.y) = (-view.x / 3.0, view.y);
        }
        let (_, right, _) = angle_vectors(angles);
        let sideways = vm.get(player, fields.velocity).dot(right);
        let (most, speed) =
            (world.var(ENGINE.cl_rollangle).value(), world.var(ENGINE.cl_rollspeed).value());
        let lean = if sideways.abs() < speed { sideways.abs() * most / speed } else { most };
        angles.z = if sideways < 0.0 { -lean } else { lean } * 4.0;
        vm.set(player, fields.angles, angles);
    }
}
