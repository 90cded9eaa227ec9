//! What a server browser is told of the game.

use std::time::Duration;

use bstr::ByteSlice;
use qs_network::wire::{Endpoint, PlayerStatus, Status};
use qs_runner::PlayerId;
use quakec_vm::library::parse_int;
use quakec_vm::to_int;

use crate::Level;
use crate::console::{DARKPLACES, ENGINE};

/// These go first, since a reply has room for only so many.
const MAIN_KEYS: [&str; 6] =
    ["hostname", "map", "maxclients", "*gamedir", "*version", "deathmatch"];

/// Red, blue, yellow and pink, which browsers for Nexuiz and Xonotic know as teams 1 to 4.
const TEAM_COLOURS: [u8; 4] = [0x44, 0xdd, 0xcc, 0x99];
const OBSERVING: i32 = -666;

pub(super) fn status(
    now: Duration,
    level: &Level,
    endpoint: &Endpoint,
    is_for_master: bool,
) -> Status {
    let Level { vm, world, .. } = level;
    let (mut status, is_darkplaces) = (Status::default(), world.compat.darkplaces_clients);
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
        if is_darkplaces {
            player.status = world
                .fields
                .clientstatus
                .map_or(Vec::new(), |it| vm.text(vm.get(entity, it)).to_vec());
            let team = TEAM_COLOURS
                .iter()
                .position(|&it| it == client.colours && player.frags != OBSERVING);
            let has_teams = world.var(ENGINE.teamplay).integer() > 0
                && world.var(DARKPLACES.sv_status_show_teams).is_on();
            player.team_number = Some(team.map_or(0, |at| at as u8 + 1)).filter(|_| has_teams);
            // By a ping of 0 a browser knows a bot.
            player.ping = player.ping.max(Duration::from_millis((!client.is_bot).into()));
        }
        status.players.push(player);
    }

    let info = &world.shared.console.vars.serverinfo;
    status.info = info.iter().map(|(key, value)| (key.to_vec(), value.to_vec())).collect();
    status.info.sort_by_key(|(key, _)| !MAIN_KEYS.iter().any(|main| main.as_bytes() == key));
    let playing = status.players.iter().filter(|player| !player.is_spectator).count().to_string();
    let bots = world.shared.clients.iter().filter(|(_, it)| it.is_bot).count().to_string();
    let own = world.globals.worldstatus.map(|it| vm.text(vm.load(it))).unwrap_or_default();
    let version = world.var(ENGINE.com_protocolversion).text();
    let named =
        world.shared.files.manifest().protocol_name().fields_with(char::is_whitespace).next();
    // FTE's browser reads which protocols are spoken after the number. A dpmaster takes only the number.
    let spoken =
        [(ENGINE.sv_listen_qw, b'w'), (ENGINE.sv_listen_nq, b'n'), (ENGINE.sv_listen_dp, b'd')];
    let spoken = spoken.into_iter().filter(|it| world.var(it.0).is_on() && !is_for_master);
    let versions: Vec<_> = version.iter().copied().chain(spoken.map(|it| it.1)).collect();
    let darkplaces: [(_, &[u8]); 4] = [
        ("gamename", world.var(DARKPLACES.com_protocolname).text()),
        ("protocol", version),
        ("bots", bots.as_bytes()),
        ("qcstatus", &own[..own.len().min(255)]),
    ];
    let summary: [(_, &[u8]); 6] = [
        ("gamename", named.unwrap_or(b"FTE-Quake")),
        ("protocol", &versions),
        ("modname", world.shared.files.game()),
        ("clients", playing.as_bytes()),
        ("sv_maxclients", world.var(world.player_limit()).text()),
        ("mapname", &world.name),
    ];
    let pairs = darkplaces.into_iter().filter(|_| is_darkplaces).chain(summary);
    status.summary = pairs.map(|(key, value)| (key.into(), value.into())).collect();
    status
}
