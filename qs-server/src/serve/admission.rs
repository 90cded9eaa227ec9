//! Who may join, and in which slot.

use std::net::IpAddr;

use bstr::ByteSlice;
use qs_network::protocol::Pext2;
use qs_network::wire::{ConnectRequest, Endpoint};
use qs_runner::{Level as _, PlayerId, Text};
use subtle::ConstantTimeEq;

use crate::Level;
use crate::console::{DARKPLACES, ENGINE, Info};
use crate::world::{Penalties, World, entity_of};

/// Reserves a slot with the request's info, or says why it gets none.
pub(super) fn admit(
    level: &mut Level,
    endpoint: &Endpoint,
    request: &ConnectRequest,
) -> Result<PlayerId, Text> {
    const BAD_INFO: &str = "Your info keys cannot be stored.";
    const FULL: &str = "This server is full.";
    let info = Info::parse(&request.userinfo).map_err(|_| BAD_INFO)?;
    let penalties = check_address(&level.world, request.address.ip())?;
    let wants_to_watch = !matches!(info.get("spectator").as_bytes(), b"" | b"0");
    let is_spectator = wants_to_watch || penalties.contains(Penalties::SPEC);
    // A loaded game keeps each of its players' slots, for whoever comes under the same name.
    // The slot of a game for one is anybody's.
    let is_solo = level.world.entities.player_slots() == 1;
    let saved =
        level.world.shared.clients.iter().filter(|(_, it)| is_solo || it.name == info.get("name"));
    let saved = (saved.filter_map(|(entity, _)| level.world.player_id(entity)))
        .filter(|player| player.get() <= request.max_slots())
        .find(|&player| level.awaits(player) && endpoint.connection(player).is_none());
    check_password(&level.world, &info, wants_to_watch)?;
    if level.world.entities.player_slots() > request.max_slots() && !request.dialect().is_classic()
    {
        return Err("This server has more player slots than your client supports.".into());
    }
    let address = request.address.to_string();
    let mut shown = info.clone();
    for (key, value) in [("password", ""), ("spectator", ""), ("*spectator", flag(is_spectator))] {
        shown.set(key, value).map_err(|_| BAD_INFO)?;
    }
    if let Some(reason) = level.vet(&address, &shown.to_bytes(), request.dialect()) {
        return Err(Text::new(reason));
    }
    let Level { vm, world, .. } = level;
    if let Some(player) = saved.filter(|_| !is_spectator) {
        if !info.get("name").is_empty() {
            world
                .set_client_info(vm, entity_of(player), b"name", info.get("name"))
                .map_err(|_| BAD_INFO)?;
        }
        note_link(world, player, request, penalties);
        return Ok(player);
    } else if !world.has_room(is_spectator) {
        let refusal =
            if is_spectator { "This server has no room for another spectator." } else { FULL };
        return Err(refusal.into());
    }
    let mut slots = (1..=world.entities.player_slots()).filter_map(PlayerId::new);
    let player =
        (slots.find(|&slot| world.shared.clients.get(entity_of(slot)).is_none())).ok_or(FULL)?;
    if player.get() > request.max_slots() {
        return Err(Text::new(format!(
            "Your client's protocol has {} player slots, and those are taken.",
            request.max_slots()
        )));
    }

    let entity = entity_of(player);
    world.admit(entity);
    note_link(world, player, request, penalties);
    let mut store = || {
        world.set_client_info(vm, entity, b"name", info.get("name"))?;
        for (key, value) in info.iter() {
            let is_used_up = matches!(key.as_bytes(), b"name" | b"password" | b"spectator");
            if !is_used_up && world.may_set_info(entity, key, value) {
                world.set_client_info(vm, entity, key, value)?;
            }
        }
        world.set_client_info(vm, entity, b"*spectator", flag(is_spectator).as_bytes())
    };
    store().map(|()| player).map_err(|_| {
        world.vacate(entity);
        BAD_INFO.into()
    })
}

fn note_link(world: &mut World, player: PlayerId, request: &ConnectRequest, penalties: Penalties) {
    let client = world.shared.clients.occupy(entity_of(player));
    (client.address, client.dialect, client.is_vetted) =
        (Some(request.address), Some(request.dialect()), true);
    client.blobs.are_on = request.dialect().pext2.contains(Pext2::INFOBLOBS);
    client.penalties = penalties;
}

/// Gives the penalties of an address that may come in.
fn check_address(world: &World, address: IpAddr) -> Result<Penalties, Text> {
    let (shared, is_darkplaces) = (&world.shared, world.compat.darkplaces_clients);
    let refusal = match shared.filters.of(address).find(|it| it.penalties.contains(Penalties::BAN))
    {
        Some(ban) if shared.is_barred(address) => [b"You are banned. ", &ban.reason[..]].concat(),
        _ if shared.is_barred(address) => {
            "This server is only for the addresses that it lists.".into()
        }
        _ if shared.hosting.is_draining => "This server is about to stop.".into(),
        _ if world.var(ENGINE.sv_public).integer() >= -i32::from(is_darkplaces) => {
            return Ok(shared.filters.penalties(address));
        }
        _ if is_darkplaces => world.var(DARKPLACES.sv_public_rejectreason).text().to_vec(),
        _ => "This server is closed.".into(),
    };
    Err(Text::new(refusal.trim_ascii_end()))
}

fn flag(is_set: bool) -> &'static str {
    if is_set { "1" } else { "" }
}

fn check_password(world: &World, info: &Info, is_spectator: bool) -> Result<(), &'static str> {
    let (key, password, refusal) = match is_spectator {
        true => {
            ("spectator", ENGINE.spectator_password, "This server requires a spectator password.")
        }
        false => ("password", ENGINE.password, "This server requires a password."),
    };
    let (password, is_open) = (world.var(password).text(), !world.var(password).is_password());
    // A recording holds this verdict, and neither password.
    let verdict = world.shared.outside.ask(|| Ok(is_open || password.ct_eq(info.get(key)).into()));
    if verdict.unwrap_or(false) { Ok(()) } else { Err(refusal) }
}
