//! The two ways in which the engine moves a player, and the sums that they share.
//!
//! NetQuake steers and moves every player in each physics frame. QuakeWorld moves a player once
//! for each command, as it arrives. `sv_nqplayerphysics` chooses.

mod controls;
pub(super) mod darkplaces;
pub(super) mod netquake;
mod pmove;
pub(super) mod predict;
pub(super) mod quakeworld;

use glam::Vec3;
use qs_collision::Bounds;
use qs_network::protocol::Cursor;
use qs_runner::{Buttons, Command};
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Function, Machine, to_int};

use crate::console::ENGINE;
use crate::world::World;

/// In the air a player can gain speed only in directions in which it has less than this.
const AIR_SPEED: f32 = 30.0;

/// The program's `SV_PlayerPhysics`, if that steers this client.
pub(super) fn physics_hook(world: &World, player: Entity) -> Option<Function> {
    let is_barred =
        world.var(ENGINE.pr_no_playerphysics).is_on() || world.shared.clients.is_spectator(player);
    Some(world.hooks.player_physics).filter(|hook| !hook.is_null() && !is_barred)
}

/// A command with the view and the speeds that a bot's program has put in its fields.
pub(super) fn steered(
    machine: &Machine,
    world: &World,
    bot: Entity,
    mut command: Command,
) -> Command {
    let view = machine.get(bot, world.fields.v_angle);
    command.angles = view.map(|degrees| to_sixteen_bits((degrees * (65535.0 / 360.0)).into()));
    command.movement = machine.get(bot, world.fields.movement).map(|speed| to_int(speed) as f32);
    command
}

/// The degrees of a count of 65,536ths of a turn, cut to a whole number that wraps.
fn to_sixteen_bits(steps: f64) -> f32 {
    let whole = if steps.abs() < f64::from(i32::MAX) { steps as i32 as i16 } else { 0 };
    f32::from(whole) * (360.0 / 65536.0)
}

/// The roll of a body that moves sideways.
pub(super) fn lean(world: &World, angles: Vec3, velocity: Vec3) -> f32 {
    let (_, right, _) = angle_vectors(angles);
    let sideways = velocity.dot(right);
    let [most, speed] = [ENGINE.cl_rollangle, ENGINE.cl_rollspeed].map(|id| world.var(id).value());
    let lean = if sideways.abs() < speed { sideways.abs() * most / speed } else { most };
    4.0 * if sideways < 0.0 { -lean } else { lean }
}

/// Lets the kick of a weapon fade, at ten degrees a second.
fn decay_punch(machine: &mut Machine, world: &World, player: Entity) {
    let punch = machine.get(player, world.fields.punchangle);
    if punch != Vec3::ZERO {
        let faded = punch.map(|angle| {
            match (f64::from(angle.abs()) - 10.0 * world.motion.frametime()) as f32 {
                left if left > 0.0 => left.copysign(angle),
                _ => 0.0,
            }
        });
        machine.set(player, world.fields.punchangle, faded);
    }
}

/// Adds up to `gain` along `direction`, until the velocity has `speed` that way.
fn accelerated(velocity: Vec3, direction: Vec3, speed: f32, gain: f32) -> Vec3 {
    let lacking = speed - velocity.dot(direction);
    if lacking <= 0.0 { velocity } else { velocity + direction * gain.min(lacking) }
}

fn swimming_speed(on_land: f32) -> f32 {
    (f64::from(on_land) * 0.7) as f32
}

/// A line down from just ahead of a player's feet, which meets nothing beside a drop.
fn edge_probe(origin: Vec3, size: Bounds, velocity: Vec3, speed: f32) -> [Vec3; 2] {
    let start = (origin + velocity / speed * 16.0).with_z(origin.z + size.mins.z);
    [start, start.with_z(start.z - 34.0)]
}

pub(super) fn set_inputs(machine: &mut Machine, world: &World, player: Entity, command: &Command) {
    let globals = &world.globals;
    if world.var(ENGINE._pext_vrinputs).is_on() {
        let own = world.shared.clients.get(player).and_then(|it| it.controls.as_deref());
        controls::set_controls(machine, own.unwrap_or(&Default::default()));
    }
    let speed = world.shared.console.vars.game_speed();
    machine.store(globals.input_timelength, command.timelength * speed);
    machine.store(globals.input_angles, command.angles);
    machine.store(globals.input_movevalues, command.movement);
    machine.store(globals.input_buttons, command.buttons.bits() as f32);
    machine.store(globals.input_impulse, command.impulse as f32);
    machine.store(globals.input_sequence, command.sequence as f32);
    machine.store(globals.input_servertime, world.clock.time as f32);
    let cursor = &command.cursor;
    for (global, value) in [
        (globals.input_cursor_screen, cursor.screen.extend(0.0)),
        (globals.input_cursor_trace_start, cursor.start),
        (globals.input_cursor_trace_endpos, cursor.impact),
    ] {
        global.into_iter().for_each(|global| machine.store(global, value));
    }
    if let Some(global) = globals.input_cursor_entitynumber {
        machine.store(global, cursor.entity as f32);
    }
}

/// Gives a player's fields the cursor of its command, which then names no entity that is not in use.
#[cold]
pub(super) fn set_cursor(
    machine: &mut Machine,
    world: &World,
    player: Entity,
    cursor: &mut Cursor,
) {
    if !world.entities.is_live(Entity::new(cursor.entity)) {
        cursor.entity = 0;
    }
    let fields = &world.fields;
    for (field, value) in [
        (fields.cursor_screen, cursor.screen.extend(0.0)),
        (fields.cursor_trace_start, cursor.start),
        (fields.cursor_trace_endpos, cursor.impact),
    ] {
        field.into_iter().for_each(|field| machine.set(player, field, value));
    }
    if let Some(field) = fields.cursor_trace_ent {
        machine.set(player, field, Entity::new(cursor.entity));
    }
}

pub(super) fn set_buttons(machine: &mut Machine, world: &World, player: Entity, command: &Command) {
    for &(bit, field) in &world.globals.buttons {
        machine.set(player, field, f32::from(command.buttons.bits() & bit != 0));
    }
    if let Some(field) = world.fields.button1
        && world.compat.has_button1
        && world.var(ENGINE.pr_allowbutton1).is_on()
    {
        machine.set(player, field, command.buttons.contains(Buttons::BUTTON3).into());
    }
    if command.impulse != 0 {
        machine.set(player, world.fields.impulse, command.impulse as f32);
    }
}

pub(super) fn set_view(machine: &mut Machine, world: &World, player: Entity, command: &Command) {
    if machine.get(player, world.fields.fixangle) == 0.0 {
        machine.set(player, world.fields.v_angle, command.angles);
        machine.set(player, world.fields.movement, command.movement);
    }
}
