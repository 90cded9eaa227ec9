//! A player's entity as `svc_playerinfo` has it.

use glam::Vec3;

use super::Limits;
use crate::protocol::{EntityState, PlayerFlags, PlayerState, Solid, UserCommand, short_to_angle};

/// ZQuake's `PMC_*`.
#[derive(Clone, Copy)]
pub(in crate::wire) enum Moves {
    Normal = 0,
    JumpHeld = 1,
    Spectator = 3,
    Fly = 4,
    /// It cannot be predicted.
    Not = 5,
}

/// `MOVETYPE_*`.
const FLY: u8 = 5;
const TOSS: u8 = 6;
const NOCLIP: u8 = 8;
const BOUNCE: u8 = 10;

/// A model's low byte, and a skin whose top bit is the model's ninth.
pub(in crate::wire) fn split_model(model: u16, skin: u8) -> (u8, u8) {
    (model as u8, skin & 127 | ((model >> 8) as u8) << 7)
}

/// A player as the others see it.
#[doc(alias = "SV_WritePlayersToClient")]
pub(in crate::wire) fn whole_player(limits: &Limits, slot: u8, state: &EntityState) -> PlayerState {
    let (short, moving) = (limits.reduce(state), state.pred_info);
    let is_solid = state.solid != Solid::NOT;
    let mut flags = PlayerFlags::empty();
    flags.set(PlayerFlags::SOLID, is_solid);
    flags.set(PlayerFlags::ON_GROUND, moving.on_ground);
    flags.set(PlayerFlags::DEAD, !is_solid && matches!(moving.movetype, TOSS | BOUNCE));
    let moves = match moving.movetype {
        0 => Moves::Not,
        FLY => Moves::Fly,
        NOCLIP => Moves::Spectator,
        _ if moving.jump_held => Moves::JumpHeld,
        _ => Moves::Normal,
    };
    // A body shows a third of its view's pitch, the other way round.
    let [pitch, yaw, _] = state.angles.map(short_to_angle);
    let command = UserCommand {
        angles: Vec3::new(-3.0 * pitch, yaw, 0.0),
        movement: moving.movement.map(f32::from).into(),
        impulse: state.second_model.min(255).into(),
        msec: 13,
        ..UserCommand::default()
    };
    let (model, skin) = split_model(short.model, short.skin);
    let is_usual = Some(short.model) == limits.player_model;
    flags.set(PlayerFlags::GIB, flags.contains(PlayerFlags::DEAD) && !is_usual);
    PlayerState {
        slot,
        origin: short.origin,
        frame: short.frame as u8,
        msec: Some(moving.msec),
        command: Some(command),
        velocity: moving.velocity.map(|eighths| eighths / 8),
        model: if is_usual { None } else { Some(model) },
        skin: if is_usual { short.skin } else { skin },
        effects: short.effects,
        move_code: moves as u8,
        flags,
        alpha: Some(short.alpha).filter(|&alpha| alpha != 255),
        ..PlayerState::default()
    }
}
