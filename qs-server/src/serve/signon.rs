//! A level as a client across the network loads it.

use std::sync::Arc;

use qs_network::wire::{Looks, Signon};
use qs_runner::{Names, ServerData};
use quakec_vm::{Entity, to_int};

use crate::Level;
use crate::console::ENGINE;
use crate::world::svc;

pub(super) fn signon(level: &Level, data: &ServerData) -> Signon {
    let Level { vm, world, .. } = level;
    let names = |names: &Names| names.iter().map(|name| name.to_vec()).collect();
    let mut signon = Signon::default();
    signon.level = data.level.get();
    signon.game = world.shared.files.game().to_vec();
    signon.slots = world.entities.player_slots as u8;
    signon.title = data.levelname.to_vec();
    let (movement, value) = (&mut signon.movement, |id| world.var(id).value());
    movement.gravity = value(ENGINE.sv_gravity);
    movement.stop_speed = value(ENGINE.sv_stopspeed);
    movement.max_speed = value(ENGINE.sv_maxspeed);
    movement.spectator_max_speed = value(ENGINE.sv_spectatormaxspeed);
    movement.accelerate = value(ENGINE.sv_accelerate);
    movement.air_accelerate = value(ENGINE.sv_airaccelerate);
    movement.water_accelerate = value(ENGINE.sv_wateraccelerate);
    movement.friction = value(ENGINE.sv_friction);
    movement.water_friction = value(ENGINE.sv_waterfriction);
    signon.info =
        data.serverinfo.iter().map(|(key, value)| (key.to_vec(), value.to_vec())).collect();
    signon.track = vm.field("sounds").map_or(0, |field| to_int(vm.get(Entity::WORLD, field)) as u8);
    (signon.sounds, signon.models) = (names(&data.sound_names), names(&data.model_names));
    signon.messages = data.signon.iter().map(readable).collect();
    signon
}

/// A game that was saved offline has its static entities in a form that no client reads.
fn readable(message: &[u8]) -> Arc<[u8]> {
    let [svc::STATIC_ENTITY, low, high, frame, _, skin, place @ ..] = message else {
        return message.into();
    };
    let Ok(place) = <&[u8; 18]>::try_from(place) else { return message.into() };
    let mut looks = Looks::default();
    (looks.model, looks.frame) = (u16::from_le_bytes([*low, *high]), (*frame).into());
    looks.skin = (*skin).into();
    for (axis, &[a, b, c, d, low, high]) in place.as_chunks().0.iter().enumerate() {
        looks.origin[axis] = f32::from_le_bytes([a, b, c, d]);
        looks.angles[axis] = u16::from_le_bytes([low, high]);
    }
    looks.static_message().into()
}
