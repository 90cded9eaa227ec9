//! What a server browser is told of the game.

use std::time::Duration;

use qs_network::wire::{Endpoint, PlayerStatus, Status};
use qs_runner::PlayerId;
use quakec_vm::library::parse_int;
use quakec_vm::to_int;

use crate::Level;
use crate::console::ENGINE;

/// These go first, since a reply has room for only so many.
const MAIN_KEYS: [&str; 6] =
    ["hostname", "map", "maxclients", "*gamedir", "*version", "deathmatch"];

pub(super) fn status(now: Duration, level: &Level, endpoint: &Endpoint) -> Status {
    let Level { vm, world, .. } = level;
    let mut status = Status::default();
    for (entity, client) in world.shared.clients.iter() {
        let mut player = PlayerStatus::default();
        (player.user_id, player.is_spectator) = (client.user_id, client.is_spectator);
        if client.in_game() {
            player.frags = to_int(vm.get(entity, world.fields.frags));
        }
        if let Some(connection) =
            PlayerId::new(entity.number()).and_then(|it| endpoint.connection(it))
        {
            player.connected = now.saturating_sub(connection.connected_at());
            player.ping = connection.ping();
        }
        [player.name, player.skin, player.team] =
            ["name", "skin", "team"].map(|key| client.info.get(key).to_vec());
        player.colours = ["topcolor", "bottomcolor"]
            .map(|key| parse_int(client.info.get(key)).clamp(0, 13) as u8);
        status.players.push(player);
    }

    let info = &world.shared.console.vars.serverinfo;
    status.info = info.iter().map(|(key, value)| (key.to_vec(), value.to_vec())).collect();
    status.info.sort_by_key(|(key, _)| !MAIN_KEYS.iter().any(|main| main.as_bytes() == key));
    let playing = status.players.iter().filter(|player| !player.is_spectator).count().to_string();
    let summary: [(_, &[u8]); 6] = [
        ("gamename", b"FTE-Quake"),
        ("protocol", b"3w"),
        ("modname", world.shared.files.game()),
        ("clients", playing.as_bytes()),
        ("sv_maxclients", world.var(ENGINE.maxclients).text()),
        ("mapname", &world.name),
    ];
    status.summary = summary.map(|(key, value)| (key.into(), value.into())).into();
    status
}
