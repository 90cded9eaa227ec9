//! Moves a client's own player ahead of the server, from the state that it was sent.

use glam::Vec3;
use qs_collision::{Bounds, Contents};
use qs_network::protocol::{EntityState, UserCommand};
use qs_runner::Buttons;
use quakec_vm::{Entity, Result};

use super::pmove::{Body, Mode, Rounding, Wish};
use super::quakeworld::LONGEST_MOVE;
use crate::console::ENGINE;
use crate::world::{MoveType, Vm, World};

const USUAL_BOX: [Vec3; 2] = [Vec3::new(-16.0, -16.0, -24.0), Vec3::new(16.0, 16.0, 32.0)];

/// `number` is the player's on the server.
pub(crate) fn predict(
    vm: &mut Vm,
    world: &mut World,
    (number, state): (u32, &mut EntityState),
    gravity: f32,
    command: &UserCommand,
) -> Result<()> {
    let mode = match MoveType::from(f32::from(state.pred_info.movetype)) {
        MoveType::Walk => Mode::Walk,
        MoveType::Fly | MoveType::FlyWorldOnly => Mode::Fly,
        MoveType::NoClip => Mode::NoClip,
        _ => return Ok(()),
    };
    let [mins, maxs] = state.solid.to_box().unwrap_or(USUAL_BOX);
    let mut body = Body {
        mode,
        size: Bounds::new(mins, maxs),
        origin: state.origin,
        velocity: Vec3::from(state.pred_info.velocity.map(f32::from)) / 8.0,
        safe_origin: state.origin,
        has_safe_origin: false,
        rounding: if world.messages.has_big_coords() {
            Rounding::None
        } else {
            Rounding::ToEighths
        },
        down: Vec3::NEG_Z,
        gravity: gravity * world.motion.gravity(),
        max_speed: world.var(ENGINE.sv_maxspeed).value(),
        on_ground: state.pred_info.on_ground,
        ground: Entity::WORLD,
        on_ladder: false,
        water_level: 0,
        fluid: Contents::empty(),
        jump_held: state.pred_info.jump_held,
        water_jump: 0.0,
        view: None,
    };
    let jump = command.buttons & Buttons::BUTTON2.bits() != 0;
    let wish = Wish { angles: command.angles, speeds: command.movement, jump };
    let (mut near, movevars) =
        (std::mem::take(&mut world.scratch.surroundings), world.motion.movevars());
    near.gather_known(world, number);
    let mut left = u32::from(command.msec);
    while left > 0 {
        let milliseconds = left.min(LONGEST_MOVE);
        left -= milliseconds;
        body.advance(wish, milliseconds as f32 * 0.001, &movevars, &near, (vm, world))?;
    }
    world.scratch.surroundings = near;
    state.origin = body.origin;
    state.pred_info.velocity = (body.velocity * 8.0).round().to_array().map(|it| it as i16);
    (state.pred_info.on_ground, state.pred_info.jump_held) = (body.on_ground, body.jump_held);
    Ok(())
}
