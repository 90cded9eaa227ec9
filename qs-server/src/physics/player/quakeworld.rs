//! Moves an entity in QuakeWorld's way: for a command that the engine runs, and for
//! `runstandardplayerphysics`.

use glam::Vec3;
use qs_collision::Contents;
use qs_runner::{Buttons, Command};
use quakec_vm::library::{angle_vectors, normalize, vector_angles};
use quakec_vm::{Entity, Error, Machine, Result, to_int};

use super::pmove::{Body, Contacts, Mode, Rounding, Wish};
use super::{decay_punch, to_sixteen_bits};
use crate::console::ENGINE;
use crate::physics::forces::{down, has_netquake_physics};
use crate::physics::think::run_think;
use crate::physics::water::ON_LADDER;
use crate::world::{Flags, MoveType, Vm, World, cost, quake_contents};

/// The longest single move, in milliseconds.
pub(in crate::physics) const LONGEST_MOVE: u32 = 50;
/// The bit of `pmove_flags` for a jump button that has yet to be released.
const JUMP_HELD: i32 = 1;

fn mode(machine: &Machine, world: &World, entity: Entity) -> Mode {
    let client = world.shared.clients.get(entity);
    let is_dead = machine.get(entity, world.fields.health) <= 0.0;
    let noclip = if client.is_some_and(|c| !c.is_bot) { Mode::NoClip } else { Mode::OldNoClip };
    if world.var(ENGINE.sv_brokenmovetypes).is_on() {
        let is_spectator = client.is_some_and(|client| client.is_spectator);
        return if is_spectator {
            noclip
        } else if is_dead {
            Mode::Dead
        } else {
            Mode::Walk
        };
    } else if has_netquake_physics(world) && world.var(ENGINE.sv_nqplayerphysics).integer() != 2 {
        return Mode::Frozen;
    }
    match world.movetype(machine, entity) {
        MoveType::None if !world.compat.walks_without_movetype => Mode::Frozen,
        MoveType::NoClip => noclip,
        MoveType::Fly | MoveType::FlyWorldOnly => Mode::Fly,
        MoveType::SixDegrees => Mode::SixDegrees,
        MoveType::WallWalk => Mode::WallWalk,
        _ if is_dead && world.entities.is_player_slot(entity) => Mode::Dead,
        _ => Mode::Walk,
    }
}

/// `teleport_time` holds the time left of a leap from water, or for NetQuake the time that it ends.
fn leap_epoch(world: &World) -> f64 {
    if world.compat.water_jump_is_deadline { world.clock.host } else { 0.0 }
}

/// `gravity` is the entity's own acceleration as a multiple of the frame's.
fn load(machine: &Machine, world: &World, entity: Entity, gravity: f32, max_speed: f32) -> Body {
    let f = &world.fields;
    let is_exact = world.messages.has_big_coords() || world.var(ENGINE.pm_noround).is_on();
    let down = down(machine, world, entity);
    Body {
        mode: mode(machine, world, entity),
        size: world.size(machine, entity),
        origin: machine.get(entity, f.origin),
        velocity: machine.get(entity, f.velocity),
        safe_origin: machine.get(entity, f.oldorigin),
        has_safe_origin: world.compat.old_origin_is_safe,
        rounding: if is_exact { Rounding::None } else { Rounding::ToEighths },
        down: if down == Vec3::ZERO { Vec3::NEG_Z } else { down },
        gravity: if world.motion.gravity() == 0.0 { 0.0 } else { gravity * world.motion.gravity() },
        max_speed,
        on_ground: world.flags(machine, entity).contains(Flags::ON_GROUND),
        ground: Entity::WORLD,
        on_ladder: false,
        water_level: 0,
        fluid: Contents::empty(),
        jump_held: false,
        view: None,
        water_jump: (f64::from(machine.get(entity, f.teleport_time)) - leap_epoch(world)) as f32,
    }
}

/// Stores all but the velocity and the view, and runs no QuakeC.
fn store(machine: &mut Machine, world: &mut World, entity: Entity, body: &Body) {
    let f = &world.fields;
    machine.set(entity, f.origin, body.origin);
    machine.set(entity, f.oldorigin, body.safe_origin);
    machine.set(entity, f.waterlevel, body.water_level.into());
    machine.set(entity, f.watertype, quake_contents(body.fluid, Contents::SOLID | Contents::FLUID));
    world.set_flags(machine, entity, Flags::ON_GROUND, body.on_ground);
    if body.on_ground {
        machine.set(entity, f.groundentity, body.ground);
    }
    world.shared.clients.get_mut(entity).into_iter().for_each(|c| c.jump_held = body.jump_held);
}

fn store_leap(machine: &mut Machine, world: &World, entity: Entity, body: &Body) {
    let time = f64::from(body.water_jump) + leap_epoch(world);
    machine.set(entity, world.fields.teleport_time, time as f32);
}

/// Whether an obstacle is yet to hear of a mover during this command. It then counts as having.
fn is_first_touch(
    vm: &Vm,
    world: &World,
    touched: &mut Vec<Entity>,
    mover: Entity,
    obstacle: Entity,
) -> bool {
    let is_first =
        (obstacle.is_world() || world.can_hit(vm, obstacle, mover)) && !touched.contains(&obstacle);
    touched.extend(is_first.then_some(obstacle));
    is_first
}

fn seconds(milliseconds: u32) -> f32 {
    (f64::from(milliseconds) * 0.001) as f32
}

fn has_touch(vm: &Vm, world: &World, entity: Entity) -> bool {
    world.entities.is_live(entity) && !vm.get(entity, world.fields.touch).is_null()
}

/// `runstandardplayerphysics`: moves any entity by the `input_` globals.
pub(crate) fn run_standard_physics(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    const MAX_MILLISECONDS: u32 = 60_000;
    let (f, globals) = (&world.fields, &world.globals);
    let mut left = (vm.load(globals.input_timelength) * 1000.0 + 0.5) as u32;
    if left > MAX_MILLISECONDS {
        return Err(Error::limit("milliseconds in input_timelength", MAX_MILLISECONDS as usize));
    }
    let view = vm.load(globals.input_angles);
    let mut wish = Wish {
        angles: view.map(|degrees| to_sixteen_bits(f64::from(degrees) * (65536.0 / 360.0))),
        speeds: vm
            .load(globals.input_movevalues)
            .map(|speed| f32::from((speed as i16).max(-i16::MAX))),
        jump: vm.load(globals.input_buttons) as i64 & 2 != 0,
    };
    let or = |field, usual| Some(vm.get(entity, field)).filter(|&own| own != 0.0).unwrap_or(usual);
    let gravity =
        world.var(ENGINE.sv_gravity).value() / world.motion.gravity() * or(f.gravity, 1.0);
    let mut body =
        load(vm, world, entity, gravity, or(f.maxspeed, world.var(ENGINE.sv_maxspeed).value()));
    body.jump_held = to_int(vm.get(entity, f.pmove_flags)) & JUMP_HELD != 0;

    // A touch may move another entity in this way, and then finds these empty.
    let (mut near, mut touched) = (
        std::mem::take(&mut world.scratch.surroundings),
        std::mem::take(&mut world.scratch.touched),
    );
    near.gather(vm, world, entity);
    touched.clear();
    let movevars = world.motion.movevars();
    while left > 0 {
        let milliseconds = left.min(LONGEST_MOVE);
        left -= milliseconds;
        let before = world.steps.taken();
        let contacts = body.advance(wish, seconds(milliseconds), &movevars, &near, (vm, world))?;
        wish.angles = body.view.take().unwrap_or(wish.angles);
        vm.spend(cost::TRACE + 2 * (world.steps.taken() - before) as usize);
        world.steps.check()?;
        store(vm, world, entity, &body);
        store_leap(vm, world, entity, &body);
        let flags = i32::from(body.jump_held) * JUMP_HELD + i32::from(body.on_ladder) * ON_LADDER;
        vm.set(entity, world.fields.pmove_flags, flags as f32);
        vm.set(entity, world.fields.velocity, body.velocity);
        vm.set(
            entity,
            world.fields.v_angle,
            if body.mode == Mode::Frozen { view } else { wish.angles },
        );
        world.link_and_touch(vm, entity)?;
        for &(obstacle, _) in contacts.as_slice() {
            if has_touch(vm, world, obstacle)
                && is_first_touch(vm, world, &mut touched, entity, obstacle)
            {
                world.touch(vm, obstacle, entity)?;
            }
        }
    }
    (world.scratch.surroundings, world.scratch.touched) = (near, touched);
    Ok(())
}

/// Runs a client's thinks and one move of at most [`LONGEST_MOVE`].
pub(in crate::physics) fn run_move(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    command: &Command,
    touched: &mut Vec<Entity>,
) -> Result<()> {
    decay_punch(vm, world, player);
    let is_spectator = world.shared.clients.is_spectator(player);
    if !is_spectator {
        think(vm, world, player)?;
    }
    let Some(client) = world.shared.clients.get(player) else { return Ok(()) };
    // A bot's program steers it in the thinks that have just run.
    let steering =
        if client.is_bot { &super::steered(vm, world, player, *command) } else { command };
    let jump = command.buttons.contains(Buttons::BUTTON2);
    let wish = Wish { angles: steering.angles, speeds: steering.movement, jump };
    let mut body =
        load(vm, world, player, client.gravity / world.motion.gravity(), client.max_speed);
    body.jump_held = client.jump_held;
    let flags = to_int(vm.get(player, world.fields.pmove_flags)) & !ON_LADDER;
    vm.set(player, world.fields.pmove_flags, flags as f32);

    let movevars = world.motion.movevars().with_info_keys(&world.shared.console.vars);
    let mut near = std::mem::take(&mut world.scratch.surroundings);
    near.gather(vm, world, player);
    let length = seconds(command.milliseconds()) * world.shared.console.vars.game_speed();
    let contacts = body.advance(wish, length, &movevars, &near, (vm, world))?;
    world.scratch.surroundings = near;

    store(vm, world, player, &body);
    if !world.compat.water_jump_is_deadline || body.water_jump != 0.0 {
        store_leap(vm, world, player, &body);
    }
    if body.jump_held && movevars.quirks.auto_bunny {
        // The program then plays a sound for each jump.
        world.set_flags(vm, player, Flags::JUMP_RELEASED, true);
    }
    if vm.get(player, world.fields.fixangle) == 0.0 {
        set_view(vm, world, player, &body, wish.angles);
    }
    body.view.into_iter().for_each(|view| world.turn_view(vm, player, view));
    let contacts = (!is_spectator).then_some(&contacts);
    run_touches(vm, world, player, body.velocity, contacts, touched)
}

/// `PlayerPreThink` and the player's think, at the host clock.
fn think(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    let (velocity, teleport_time) = (world.fields.velocity, world.fields.teleport_time);
    let (rising, leap_ends) = (vm.get(player, velocity).z, vm.get(player, teleport_time));
    let could_jump = world.flags(vm, player).contains(Flags::JUMP_RELEASED | Flags::ON_GROUND);
    if world.compat.water_jump_is_deadline && f64::from(leap_ends) > world.clock.host {
        world.set_flags(vm, player, Flags::WATER_JUMP, true);
    }
    vm.store(world.globals.frametime, world.motion.frametime() as f32);
    world.set_time(vm, world.clock.host);
    world.call_as(vm, player, vm.load(world.globals.player_pre_think))?;

    // A NetQuake program jumps and leaves water by itself. The move does both, so undo its part.
    if !world.compat.engine_jumps {
        let mut now = vm.get(player, velocity);
        if now.z == 225.0 && f64::from(vm.get(player, teleport_time)) > world.clock.host {
            now.z = rising;
        }
        if could_jump && !world.flags(vm, player).contains(Flags::JUMP_RELEASED) {
            now.z -= 270.0;
        }
        vm.set(player, velocity, now);
        vm.set(player, teleport_time, leap_ends);
        world.set_flags(vm, player, Flags::WATER_JUMP, false);
    }
    let level_time = std::mem::replace(&mut world.clock.time, world.clock.host);
    let outcome = run_think(vm, world, player);
    world.clock.time = level_time;
    outcome.map(drop)
}

/// Limits a walker's pitch, and stands its body up against a gravity of its own.
fn set_view(machine: &mut Machine, world: &World, player: Entity, body: &Body, wished: Vec3) {
    let f = &world.fields;
    let mut view = if body.mode == Mode::Frozen { machine.get(player, f.v_angle) } else { wished };
    if machine.get(player, f.gravitydir) == Vec3::ZERO
        && world.movetype(machine, player) == MoveType::Walk
    {
        let or = |id, usual| {
            Some(world.var(id)).filter(|v| !v.text().is_empty()).map_or(usual, |v| v.value())
        };
        view.x = view.x.max(or(ENGINE.minpitch, -70.0)).min(or(ENGINE.maxpitch, 80.0));
    }
    machine.set(player, f.v_angle, view);
    if body.down != Vec3::NEG_Z {
        let (looks, _, _) = angle_vectors(view);
        let right = normalize(looks.cross(-body.down));
        let level = (-body.down).cross(right);
        let faces = level + (looks - level) * 0.333;
        machine.set(player, f.angles, vector_angles(faces, Some(right.cross(faces))));
    }
}

/// Gives the player its new velocity, and runs the touches of a move. A spectator has none.
fn run_touches(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    new_velocity: Vec3,
    contacts: Option<&Contacts>,
    touched: &mut Vec<Entity>,
) -> Result<()> {
    let velocity = world.fields.velocity;
    let sees_old = world.compat.touch_sees_old_velocity;
    let mut shown = vm.get(player, velocity);
    if !sees_old {
        vm.set(player, velocity, new_velocity);
    }
    if contacts.is_some() {
        world.link_and_touch(vm, player)?;
    }
    for &(obstacle, at_impact) in contacts.map_or(&[][..], Contacts::as_slice) {
        shove(vm, world, player, obstacle);
        if !is_first_touch(vm, world, touched, player, obstacle) {
            continue;
        } else if has_touch(vm, world, obstacle) {
            if sees_old && vm.get(player, velocity) == shown {
                shown = at_impact;
                vm.set(player, velocity, shown);
            }
            world.touch(vm, obstacle, player)?;
        }
        if has_touch(vm, world, player) && world.entities.is_live(obstacle) {
            world.touch(vm, player, obstacle)?;
        }
    }
    if sees_old && vm.get(player, velocity) == shown {
        vm.set(player, velocity, new_velocity);
    }
    Ok(())
}

/// `sv_pushplayers`.
fn shove(machine: &mut Machine, world: &World, player: Entity, other: Entity) {
    let (f, strength) = (&world.fields, world.var(ENGINE.sv_pushplayers).value());
    if strength != 0.0 && world.entities.is_player_slot(other) {
        let away = normalize(machine.get(other, f.origin) - machine.get(player, f.origin));
        let push = away * (strength * normalize(machine.get(player, f.velocity)).dot(away));
        let pushed = machine.get(other, f.velocity) + push;
        machine.set(other, f.velocity, pushed);
    }
}
