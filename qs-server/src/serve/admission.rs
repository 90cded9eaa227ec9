//! Who may join, and in which slot.

use bstr::ByteSlice;
use qs_network::wire::{ConnectRequest, Endpoint};
use qs_runner::{Level as _, PlayerId};
use subtle::ConstantTimeEq;

use crate::Level;
use crate::console::{ENGINE, Info};
use crate::world::{World, entity_of};

/// Reserves a slot with the request's info, or says why it gets none.
pub(super) fn admit(
    level: &mut Level,
    endpoint: &Endpoint,
    request: &ConnectRequest,
) -> Result<PlayerId, &'static str> {
    const BAD_INFO: &str = "Your info keys cannot be stored.";
    let info = Info::parse(&request.userinfo).map_err(|_| BAD_INFO)?;
    let is_spectator = !matches!(info.get("spectator").as_bytes(), b"" | b"0");
    // A loaded game keeps each of its players' slots, for whoever comes under the same name.
    let saved = level.world.shared.clients.iter().filter(|(_, it)| it.name == info.get("name"));
    let saved = (saved.filter_map(|(entity, _)| level.world.player_id(entity)))
        .find(|&player| level.awaits(player) && endpoint.connection(player).is_none());
    let Level { vm, world, .. } = level;
    check_password(world, &info, is_spectator)?;
    if world.entities.player_slots() > request.max_slots() {
        return Err("This server has more player slots than your client supports.");
    }
    if let Some(player) = saved.filter(|_| !is_spectator) {
        return Ok(player);
    }
    check_room(world, is_spectator)?;
    let mut slots = (1..=world.entities.player_slots()).filter_map(PlayerId::new);
    let player = (slots.find(|&slot| world.shared.clients.get(entity_of(slot)).is_none()))
        .ok_or("This server is full.")?;

    let entity = entity_of(player);
    world.admit(entity);
    world.shared.clients.occupy(entity).address = Some(request.address);
    let mut store = || {
        world.set_client_info(vm, entity, b"name", info.get("name"))?;
        for (key, value) in info.iter() {
            let is_used_up = matches!(key.as_bytes(), b"name" | b"password" | b"spectator");
            if !is_used_up && world.may_set_info(entity, key, value) {
                world.set_client_info(vm, entity, key, value)?;
            }
        }
        world.set_client_info(vm, entity, b"*spectator", if is_spectator { b"1" } else { b"" })
    };
    store().map(|()| player).map_err(|_| {
        world.vacate(entity);
        BAD_INFO
    })
}

fn check_password(world: &World, info: &Info, is_spectator: bool) -> Result<(), &'static str> {
    let (key, password, refusal) = match is_spectator {
        true => {
            ("spectator", ENGINE.spectator_password, "This server requires a spectator password.")
        }
        false => ("password", ENGINE.password, "This server requires a password."),
    };
    let password = world.var(password).text();
    let is_open = password.is_empty() || password.eq_ignore_ascii_case(b"none");
    // A recording holds this verdict, and neither password.
    let verdict = world.shared.outside.ask(|| Ok(is_open || password.ct_eq(info.get(key)).into()));
    if verdict.unwrap_or(false) { Ok(()) } else { Err(refusal) }
}

fn check_room(world: &World, is_spectator: bool) -> Result<(), &'static str> {
    let (most, refusal) = match is_spectator {
        true => (ENGINE.maxspectators, "This server has no room for another spectator."),
        false => (ENGINE.maxclients, "This server is full."),
    };
    let present = world.shared.clients.iter().filter(|(_, it)| it.is_spectator == is_spectator);
    if (present.count() as i32) < world.var(most).integer() { Ok(()) } else { Err(refusal) }
}
