//! Runs players' commands: as they arrive, and for a client that sends none.

use qs_runner::{Buttons, Command};
use quakec_vm::{Entity, Machine, Result};

use super::forces::{bound_velocity, has_netquake_physics};
use super::player::quakeworld::{LONGEST_MOVE, run_move};
use super::player::{
    darkplaces, lean, netquake, physics_hook, set_buttons, set_cursor, set_inputs, set_view,
    steered,
};
use super::think::run_think;
use super::turn::run_newmis;
use crate::world::{MoveType, Presence, Vm, Work, World};

/// The engine makes up no command shorter than this, in milliseconds.
const SHORTEST_OWN_COMMAND: u64 = 13;

/// Gives a player a command. NetQuake's physics keeps it for the next frame; otherwise it runs now.
#[doc(alias = "SV_RunCmd")]
pub(crate) fn run_command(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    command: &Command,
) -> Result<()> {
    world.steps.reset();
    let mut command = *command;
    world.restrain(player, &mut command);
    world.steer_camera(player, &command);
    let last = world.shared.clients.get(player).map(|client| client.command.cursor);
    if [command.cursor, last.unwrap_or_default()] != <[_; 2]>::default() {
        set_cursor(vm, world, player, &mut command.cursor);
    }
    if !world.prompts.is_empty() {
        command = world.through_prompt(player, command);
    }
    if has_darkplaces_players(world) {
        return darkplaces::take_move(vm, world, player, command);
    }
    let command = &command;
    let waits = world.hooks.run_client_command.is_null() && has_netquake_physics(world);
    let Some(client) = world.shared.clients.get_mut(player) else { return Ok(()) };
    client.command = *command;
    client.presence = if waits { Presence::InGame } else { Presence::SelfMoving };
    if waits {
        set_buttons(vm, world, player, command);
        return Ok(());
    }
    run_now(vm, world, player, command)
}

#[inline]
pub(super) fn has_darkplaces_players(world: &World) -> bool {
    world.compat.darkplaces_physics
        && world.hooks.run_client_command.is_null()
        && has_netquake_physics(world)
}

/// A player slot's turn in a physics frame.
pub(super) fn run_player(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    let client = world.shared.clients.get(player).filter(|c| c.presence == Presence::InGame);
    let Some(command) = client.map(|client| client.command) else { return Ok(()) };
    world.on_behalf_of(player, Work::Physics, |world| run_turn(vm, world, player, command))
}

fn run_turn(vm: &mut Vm, world: &mut World, player: Entity, mut command: Command) -> Result<()> {
    if has_netquake_physics(world) || physics_hook(world, player).is_some() {
        return netquake::run_frame(vm, world, player);
    }
    // Until its first command comes, a player must still fall.
    if set_length(world, player, &mut command) {
        command.impulse = 0;
        let (length, global) = (world.motion.frametime(), world.globals.frametime);
        run_now(vm, world, player, &command)?;
        world.motion.set_frametime(length);
        vm.store(global, length as f32);
    }
    Ok(())
}

/// Makes up a command from the fields of each of a QuakeWorld program's bots, and runs it.
pub(crate) fn run_bots(vm: &mut Vm, world: &mut World) -> Result<()> {
    if !world.compat.runs_bot_commands {
        return Ok(());
    }
    for bot in world.shared.clients.slots() {
        let mut command = Command::default();
        let plays = world.shared.clients.get(bot).is_some_and(|c| c.is_bot && c.in_game());
        if !plays || !set_length(world, bot, &mut command) {
            continue;
        }
        command.buttons.set(Buttons::BUTTON0, vm.get(bot, world.fields.button0) != 0.0);
        command.buttons.set(Buttons::BUTTON2, vm.get(bot, world.fields.button2) != 0.0);
        let command = steered(vm, world, bot, command);
        if let Some(client) = world.shared.clients.get_mut(bot) {
            (client.command, client.presence) = (command, Presence::SelfMoving);
        }
        world.on_behalf_of(bot, Work::Commands, |world| run_now(vm, world, bot, &command))?;
    }
    Ok(())
}

/// Makes a command cover the time since a client last moved. False if that is too short.
fn set_length(world: &World, player: Entity, command: &mut Command) -> bool {
    let since = world.shared.clients.get(player).map_or(0, |client| client.moved_until);
    let speed = f64::from(world.shared.console.vars.game_speed());
    let idle = (world.host_milliseconds().saturating_sub(since) as f64 / speed) as u64;
    let milliseconds = idle.min(Command::MAX_MSEC.into()) as u32;
    (command.msec, command.timelength) = (Some(milliseconds), milliseconds as f32 / 1000.0);
    idle >= SHORTEST_OWN_COMMAND
}

fn run_now(vm: &mut Vm, world: &mut World, player: Entity, command: &Command) -> Result<()> {
    let now = world.host_milliseconds();
    world.shared.clients.get_mut(player).into_iter().for_each(|client| client.moved_until = now);
    if world.hooks.run_client_command.is_null() {
        let mut touched = std::mem::take(&mut world.scratch.touched);
        touched.clear();
        run_in_engine(vm, world, player, command, &mut touched)?;
        world.scratch.touched = touched;
        if physics_hook(world, player).is_some() {
            return Ok(());
        }
    } else {
        run_in_program(vm, world, player, command)?;
    }
    world.set_time(vm, world.clock.host);
    if world.shared.clients.is_spectator(player) {
        return world.call_as(vm, player, world.hooks.spectator_think);
    }
    world.call_as(vm, player, vm.load(world.globals.player_post_think))?;
    run_newmis(vm, world)
}

fn run_in_program(vm: &mut Vm, world: &mut World, player: Entity, command: &Command) -> Result<()> {
    set_inputs(vm, world, player, command);
    if !world.shared.clients.is_bot(player) {
        set_view(vm, world, player, command);
    }
    set_buttons(vm, world, player, command);
    bound_velocity(vm, world, player);
    turn_body(vm, world, player);

    world.set_time(vm, world.clock.host);
    world.call_as(vm, player, vm.load(world.globals.player_pre_think))?;
    run_think(vm, world, player)?;
    world.set_time(vm, world.clock.host);
    world.call_as(vm, player, world.hooks.run_client_command)
}

/// Halves a long command until each part is one move.
fn run_in_engine(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    command: &Command,
    touched: &mut Vec<Entity>,
) -> Result<()> {
    let whole = command.milliseconds();
    if whole > LONGEST_MOVE {
        for (milliseconds, impulse) in [(whole / 2, command.impulse), (whole.div_ceil(2), 0)] {
            let mut half = *command;
            (half.msec, half.timelength) = (Some(milliseconds), milliseconds as f32 / 1000.0);
            half.impulse = impulse;
            run_in_engine(vm, world, player, &half, touched)?;
        }
        return Ok(());
    }
    world.steps.check()?;
    let speed = world.shared.console.vars.game_speed();
    world.motion.set_frametime(f64::from(whole) * 0.001 * f64::from(speed));
    set_inputs(vm, world, player, command);
    if !world.shared.clients.is_bot(player) {
        set_view(vm, world, player, command);
    } else if vm.get(player, world.fields.fixangle) == 0.0 {
        vm.set(player, world.fields.v_angle, command.angles);
    }
    set_buttons(vm, world, player, command);
    bound_velocity(vm, world, player);
    match world.movetype(vm, player) {
        MoveType::None => {}
        MoveType::SixDegrees if vm.get(player, world.fields.health) > 0.0 => {
            let view = vm.get(player, world.fields.v_angle);
            vm.set(player, world.fields.angles, view.with_x(world.mesh_angles(view).x));
        }
        _ => turn_body(vm, world, player),
    }
    if physics_hook(world, player).is_some() {
        vm.store(world.globals.frametime, world.motion.frametime() as f32);
        return netquake::run_frame(vm, world, player);
    }
    run_move(vm, world, player, command, touched)
}

/// A living body shows a third of the view's pitch, and leans as it moves sideways.
fn turn_body(machine: &mut Machine, world: &mut World, player: Entity) {
    let fields = &world.fields;
    if machine.get(player, fields.health) > 0.0 {
        let mut angles = machine.get(player, fields.angles);
        if machine.get(player, fields.fixangle) == 0.0 {
            let view = machine.get(player, fields.v_angle);
            (angles.x, angles.y) = (world.mesh_angles(view).x / 3.0, view.y);
        }
        angles.z = lean(world, angles, machine.get(player, fields.velocity));
        world.lean_body(machine, player, angles);
    }
}
