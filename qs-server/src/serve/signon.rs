//! A level as a client across the network loads it.

use std::sync::Arc;

use qs_network::protocol::{Dialect, EntityState, Svc, angle_to_short};
use qs_network::wire::Signon;
use qs_runner::{Names, ServerData};
use quakec_vm::{Entity, to_int};

use crate::Level;
use crate::console::ENGINE;

pub(super) fn signon(level: &Level, data: &ServerData) -> Signon {
    let Level { vm, world, .. } = level;
    let names = |names: &Names| names.iter().map(|name| name.to_vec()).collect();
    let mut signon = Signon::default();
    signon.level = data.level.get();
    signon.game = world.shared.files.game().to_vec();
    signon.slots = world.entities.player_slots as u8;
    signon.title = data.levelname.to_vec();
    let (movevars, value) = (&mut signon.movevars, |id| world.var(id).value());
    movevars.gravity = value(ENGINE.sv_gravity);
    movevars.stop_speed = value(ENGINE.sv_stopspeed);
    movevars.max_speed = value(ENGINE.sv_maxspeed);
    movevars.spectator_max_speed = value(ENGINE.sv_spectatormaxspeed);
    movevars.accelerate = value(ENGINE.sv_accelerate);
    movevars.air_accelerate = value(ENGINE.sv_airaccelerate);
    movevars.water_accelerate = value(ENGINE.sv_wateraccelerate);
    movevars.friction = value(ENGINE.sv_friction);
    movevars.water_friction = value(ENGINE.sv_waterfriction);
    signon.info =
        data.serverinfo.iter().map(|(key, value)| (key.to_vec(), value.to_vec())).collect();
    signon.track = vm.field("sounds").map_or(0, |field| to_int(vm.get(Entity::WORLD, field)) as u8);
    (signon.sounds, signon.models) = (names(&data.sound_names), names(&data.model_names));
    signon.messages = data.signon.iter().map(readable).collect();
    signon
}

/// A game that was saved offline has its static entities in a form that no client reads.
fn readable(message: &[u8]) -> Arc<[u8]> {
    let mut messages = Svc::decode_all(Dialect::FTE, message);
    let (Some(Svc::SpawnStatic { model, frame, skin, origin, angles, .. }), None) =
        (messages.next(), messages.next())
    else {
        return message.into();
    };
    let mut state = EntityState::default();
    (state.model, state.frame, state.skin) = (model, frame.into(), skin.into());
    (state.origin, state.angles) = (origin, angles.to_array().map(angle_to_short));
    Svc::spawn_static(&state).to_bytes(Dialect::FTE).into()
}
