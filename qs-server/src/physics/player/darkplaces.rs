//! DarkPlaces' players. One whose client predicts moves as each of its moves arrives, and only
//! thinks in the physics frames. Any other is steered by its last move, as in NetQuake.

use qs_runner::{Buttons, Command};
use quakec_vm::{Entity, Result};

use super::{netquake, physics_hook, set_buttons};
use crate::console::DARKPLACES;
use crate::physics::forces::bound_velocity;
use crate::physics::think::run_think;
use crate::physics::turn::run_entity;
use crate::physics::walk::walk_on;
use crate::world::{Client, MoveType, Presence, Vm, Work, World};

/// A shorter move is dropped, and a longer one runs as two halves.
const SHORTEST_MOVE: f64 = 0.0005;
const LONGEST_STEP: f64 = 0.05;
const LONGEST_MOVE: f32 = 0.1;

/// Takes a command, and runs it now if its client predicts it. The lengths of those add up to no
/// more than the level's time and one move, whatever times the client claims.
#[doc(alias = "SV_ExecuteClientMoves")]
pub(in crate::physics) fn take_move(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    mut command: Command,
) -> Result<()> {
    let (now, timeout) =
        (world.clock.time, world.var(DARKPLACES.sv_clmovement_inputtimeout).value());
    let is_predicted = command.time.is_some()
        && command.sequence != 0
        && timeout > 0.0
        && world.var(DARKPLACES.sv_clmovement_enable).is_on()
        && !world.shared.clients.is_spectator(player)
        && match world.fields.disableclientprediction.map_or(0.0, |field| vm.get(player, field)) {
            -1.0 => true,
            barred => barred == 0.0 && world.movetype(vm, player) == MoveType::Walk,
        };
    let Some(client) = world.shared.clients.get_mut(player) else { return Ok(()) };
    let (moves, time) = (&mut client.moves, command.time.map_or(now, f64::from));
    // A press that is shorter than a frame still counts.
    command.buttons |= moves.unseen_buttons;
    command.impulse = if command.impulse == 0 { moves.unseen_impulse } else { command.impulse };
    (moves.unseen_buttons, moves.unseen_impulse) = (command.buttons, command.impulse);
    (moves.lag, client.command) = ((now - time).clamp(0.0, 1.0) as f32, command);
    let time = time.clamp(now - 1.0, now);
    if !is_predicted {
        (moves.until, moves.sequence, moves.patience) = (time, 0, 0.0);
        return Ok(());
    }
    let (until, patience) = (time.max(moves.until), timeout.min(LONGEST_MOVE));
    let longest = patience.max(world.motion.frametime() as f32).min(LONGEST_MOVE);
    let claimed = (until - moves.until).min(longest.into());
    if claimed < SHORTEST_MOVE {
        return Ok(());
    }
    (moves.until, moves.sequence, moves.patience) = (until, command.sequence, patience);
    // A client's times lag behind the level's, so what it has used is counted apart.
    let used = moves.used.max(now - 1.0);
    let length = claimed.min(now + f64::from(LONGEST_MOVE) - used);
    if length < SHORTEST_MOVE {
        return Ok(());
    }
    moves.used = used + length;

    let (frame, steps) = (world.motion.frametime(), if length > LONGEST_STEP { 2 } else { 1 });
    world.motion.set_frametime(length / f64::from(steps));
    (0..steps).try_for_each(|_| run_move(vm, world, player))?;
    world.motion.set_frametime(frame);
    vm.store(world.globals.frametime, frame as f32);
    Ok(())
}

/// `SV_Physics_ClientMove`. The two thinks see no time pass, and so know that this is no frame.
fn run_move(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    let (length, global) = (world.motion.frametime() as f32, world.globals.frametime);
    vm.store(global, length);
    steer(vm, world, player)?;
    vm.store(global, 0.0);
    call(vm, world, player, world.globals.player_pre_think)?;
    vm.store(global, length);
    use MoveType::{Fly, FlyWorldOnly, NoClip, Walk};
    match world.movetype(vm, player) {
        Walk | Fly | FlyWorldOnly => {
            walk_on(vm, world, player)?;
            world.link_and_touch(vm, player)?;
        }
        NoClip => crate::physics::toss::drift(vm, world, player),
        _ => {}
    }
    vm.store(global, 0.0);
    call(vm, world, player, world.globals.player_post_think)
}

/// Every player's turn in a physics frame.
pub(in crate::physics) fn run_players(vm: &mut Vm, world: &mut World) -> Result<()> {
    type Stage = fn(&mut Vm, &mut World, Entity, bool) -> Result<()>;
    const STAGES: [Stage; 3] = [before_move, in_move, after_move];
    let is_by_stage = world.var(DARKPLACES.sv_gameplayfix_consistentplayerprethink).is_on();
    for stages in STAGES.chunks(if is_by_stage { 1 } else { STAGES.len() }) {
        for player in world.shared.clients.slots() {
            for stage in stages {
                let plays = |it: &&Client| it.presence == Presence::InGame && !it.is_spectator;
                let Some(client) = world.shared.clients.get(player).filter(plays) else { break };
                let moves_itself = client.moves.patience > 0.0;
                let run = |world: &mut World| stage(vm, world, player, moves_itself);
                world.on_behalf_of(player, Work::Physics, run)?;
            }
            world.steps.check()?;
        }
    }
    for player in world.shared.clients.slots() {
        if world.shared.clients.get(player).is_some_and(|it| it.in_game() && it.is_spectator) {
            let run = |world: &mut World| netquake::run_frame(vm, world, player);
            world.on_behalf_of(player, Work::Physics, run)?;
        }
    }
    Ok(())
}

fn before_move(vm: &mut Vm, world: &mut World, player: Entity, moves_itself: bool) -> Result<()> {
    if !moves_itself {
        steer(vm, world, player)?;
    }
    call(vm, world, player, world.globals.player_pre_think)
}

fn in_move(vm: &mut Vm, world: &mut World, player: Entity, moves_itself: bool) -> Result<()> {
    use MoveType::{Fly, FlyWorldOnly, NoClip, Walk};
    match world.movetype(vm, player) {
        Walk | Fly | FlyWorldOnly | NoClip if moves_itself => _ = run_think(vm, world, player)?,
        _ => run_entity(vm, world, player)?,
    }
    world.link_and_touch(vm, player)
}

fn after_move(vm: &mut Vm, world: &mut World, player: Entity, moves_itself: bool) -> Result<()> {
    call(vm, world, player, world.globals.player_post_think)?;
    let Some(client) = world.shared.clients.get_mut(player) else { return Ok(()) };
    if !moves_itself {
        // This frame has moved it, so no later move may claim the same time.
        client.moves.used = client.moves.used.max(world.clock.time) + world.motion.frametime();
    }
    client.moves.patience = (client.moves.patience - world.motion.frametime() as f32).max(0.0);
    if client.is_bot {
        // It has no view to set, and nothing else would clear this.
        world.clear_fixangle(vm, player);
    }
    Ok(())
}

fn call(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    hook: quakec_vm::Global<quakec_vm::Function>,
) -> Result<()> {
    bound_velocity(vm, world, player);
    world.set_time(vm, world.clock.time);
    world.call_as(vm, player, vm.load(hook))
}

/// `SV_PlayerPhysics`: gives a player's fields its last move, and turns that into its velocity.
fn steer(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    let Some(client) = world.shared.clients.get_mut(player) else { return Ok(()) };
    let (mut command, max_speed) = (client.command, client.max_speed);
    if !client.is_bot {
        command.impulse = std::mem::take(&mut client.moves.unseen_impulse);
        client.moves.unseen_buttons = Buttons::empty();
        set_buttons(vm, world, player, &command);
        // Until its first move, a player looks as the game has set it.
        if command.msec.is_some() {
            vm.set(player, world.fields.v_angle, command.angles);
        }
        vm.set(player, world.fields.movement, command.movement);
    }
    match physics_hook(world, player).filter(|_| world.var(DARKPLACES.sv_playerphysicsqc).is_on()) {
        Some(hook) => {
            world.set_time(vm, world.clock.time);
            world.call_as(vm, player, hook)
        }
        None => {
            let speeds = vm.get(player, world.fields.movement);
            netquake::steer(vm, world, player, speeds, max_speed);
            Ok(())
        }
    }
}
