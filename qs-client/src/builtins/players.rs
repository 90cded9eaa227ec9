//! The player's stats, and the info keys of players and of the server.

use std::cmp::Reverse;

use bstr::ByteSlice;
use qs_network::ViewerId;
use qs_network::protocol::stat;
use qs_server::console::quote;
use qs_server::{Builtins, World};
use quakec_vm::library::{parse_float, parse_int};
use quakec_vm::{Error, Pointer, Result, Str, Type, Variant, to_int};

use crate::host::{Host, Vm, host, string};

pub(super) fn register(table: &mut Builtins) {
    table.add(330, "getstati", |vm: &mut Vm, world: &mut World, index: f32| {
        number(vm, world, index) as i32
    });
    table.add(331, "getstatf", getstatf);
    table.add(332, "getstats", getstats);
    table.add(0, "getplayerstat", |vm: &mut Vm, world: &mut World, slot: f32, index, kind: f32| {
        // Only a demo tells of the other players'.
        let is_own =
            host(world).state.player == ViewerId::new((to_int(slot) as u32).wrapping_add(1));
        Result::Ok(match Type::from_number(to_int(kind) as u32) {
            _ if !is_own => Variant::default(),
            Type::String => Variant::of(getstats(vm, world, index)?),
            Type::Float => Variant::of(number(vm, world, index) as f32),
            _ => Variant::of(number(vm, world, index) as i32),
        })
    });

    table.add(348, "getplayerkeyvalue", |vm: &mut Vm, world: &mut World, slot: f32, key: Str| {
        let value = player_key(host(world), slot, vm.text(key));
        string(vm, &value)
    });
    table.add(
        0,
        "getplayerkeyfloat",
        |vm: &mut Vm, world: &mut World, slot, key, or: Option<f32>| {
            float_or(&player_key(host(world), slot, vm.text(key)), or)
        },
    );
    table.add(0, "getplayerkeyblob", |vm: &mut Vm, world: &mut World, slot, key, to, size| {
        let value = player_key(host(world), slot, vm.text(key));
        blob(vm, &value, to, size)
    });
    table.add(354, "serverkey", |vm: &mut Vm, world: &mut World, key: Str| {
        let value = server_key(host(world), vm.text(key));
        string(vm, &value)
    });
    table.add(0, "serverkeyfloat", |vm: &mut Vm, world: &mut World, key: Str, or: Option<f32>| {
        float_or(&server_key(host(world), vm.text(key)), or)
    });
    table.add(0, "serverkeyblob", |vm: &mut Vm, world: &mut World, key: Str, to, size| {
        let value = server_key(host(world), vm.text(key));
        blob(vm, &value, to, size)
    });
    table.add(80, "infokey", |vm: &mut Vm, world: &mut World, entity: quakec_vm::Entity, key| {
        let host = host(world);
        let value = match crate::host::get(vm, entity, host.level.fields.entnum) {
            number @ 1.0.. => player_key(host, number - 1.0, vm.text(key)),
            _ => server_key(host, vm.text(key)),
        };
        string(vm, &value)
    });
    table.add(0, "getlocaluserinfo", |vm: &mut Vm, world: &mut World, _seat: f32, key: Str| {
        let host = host(world);
        let own = host.state.player.map_or(0.0, |it| it.get() as f32 - 1.0);
        let value = player_key(host, own, vm.text(key));
        string(vm, &value)
    });
    table.add(0, "setlocaluserinfo", |vm: &mut Vm, world: &mut World, _seat: f32, key, value| {
        let [key, value] = [key, value].map(|it: Str| quote(vm.text(it)));
        world.queue([b"\nsetinfo ", &key[..], b" ", &value, b"\n"].concat())
    });
}

fn index(vm: &mut Vm, index: f32) -> Option<u8> {
    let known = u8::try_from(to_int(index)).ok();
    if known.is_none() {
        vm.warn(format_args!("there is no stat {index}"));
    }
    known
}

fn number(vm: &mut Vm, world: &mut World, at: f32) -> f64 {
    index(vm, at).map_or(0.0, |index| host(world).state.stat(index))
}

/// With `first`, it gives `count` of the stat's bits.
fn getstatf(
    vm: &mut Vm,
    world: &mut World,
    at: f32,
    first: Option<f32>,
    count: Option<f32>,
) -> f32 {
    let value = number(vm, world, at);
    match (first.map(to_int), count.map_or(1, to_int)) {
        (Some(first @ 0..32), count @ 0..32) => {
            (value as i32 as u32 >> first & !(!0 << count)) as f32
        }
        _ => value as f32,
    }
}

/// DarkPlaces packs text into four stats.
fn getstats(vm: &mut Vm, world: &mut World, at: f32) -> Result<Str> {
    let (Some(first), Host { state, level, .. }) = (index(vm, at), host(world)) else {
        return Ok(Str::NULL);
    };
    if !level.is_darkplaces {
        return string(vm, state.text_stats.get(&first).map_or(&[], Vec::as_slice));
    }
    let bytes =
        (first..=first.saturating_add(3)).flat_map(|it| (state.stat(it) as i32).to_le_bytes());
    vm.new_string(bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>())
}

fn float_or(value: &[u8], or: Option<f32>) -> f32 {
    if value.is_empty() { or.unwrap_or(0.0) } else { parse_float(value) }
}

/// Copies as much as fits, and gives the whole length.
fn blob(vm: &mut Vm, value: &[u8], to: Option<Pointer>, size: Option<i32>) -> Result<i32> {
    if let (Some(to), Some(size @ 1..)) = (to.filter(|it| !it.is_null()), size) {
        vm.write_bytes(to, 0, &value[..value.len().min(size as usize)])?;
    }
    i32::try_from(value.len()).map_err(Error::refused)
}

/// A negative slot is a place on the scoreboard: -1 is the leader.
fn player_key(Host { state, level, .. }: &Host, slot: f32, key: &[u8]) -> Vec<u8> {
    let named = |it: &(_, &qs_network::wire::PlayerInfo)| it.1.userinfo.contains_key(&b"name"[..]);
    let found = match to_int(slot) {
        slot @ 0.. => {
            ViewerId::new(slot as u32 + 1).and_then(|id| state.players.get_key_value(&id))
        }
        place => {
            let mut ranked: Vec<_> = state.players.iter().filter(named).collect();
            ranked.sort_by_key(|(_, player)| Reverse(player.frags));
            ranked.get(!place as usize).copied()
        }
    };
    let Some((id, player)) = found.filter(named) else {
        let is_slot = (0..state.slots.into()).contains(&to_int(slot));
        return if is_slot && key == b"viewentity" {
            (to_int(slot) + 1).to_string().into()
        } else {
            Vec::new()
        };
    };
    let info = |key: &[u8]| player.userinfo.get(key).cloned().unwrap_or_default();
    let [top, bottom] = [&b"topcolor"[..], b"bottomcolor"].map(|it| parse_int(info(it)) & 15);
    let number = match key {
        b"viewentity" => id.get() as i32,
        b"frags" => player.frags.into(),
        b"ping" => player.ping.into(),
        b"pl" => player.loss.into(),
        b"userid" => player.user_id as i32,
        b"activetime" => player.connected as i32,
        b"entertime" | b"movementloss" | b"ignored" | b"vignored" | b"voipspeaking" => 0,
        b"voiploudness" => -1,
        b"colors" => top << 4 | bottom,
        b"topcolor" if level.is_darkplaces => top << 4,
        b"bottomcolor" if level.is_darkplaces => bottom << 4,
        // A client with no screen has no palette.
        b"topcolor_rgb" | b"bottomcolor_rgb" => return b"'1 1 1'".into(),
        _ => return info(key),
    };
    number.to_string().into()
}

fn server_key(Host { state, level, .. }: &Host, key: &[u8]) -> Vec<u8> {
    match key {
        b"constate" if state.acknowledged == 0 && state.stat(stat::HEALTH) == 0.0 => {
            "connecting".into()
        }
        b"constate" => "active".into(),
        b"pausestate" => u8::from(state.paused).to_string().into(),
        b"maxplayers" => state.slots.to_string().into(),
        b"protocol" if level.is_darkplaces => "NetQuake dpp7".into(),
        b"protocol" => "QuakeWorld FTE".into(),
        b"ip" | b"servername" => qs_network::wire::Links::SERVER.to_string().into(),
        _ => state.serverinfo.get(key.as_bytes()).cloned().unwrap_or_default(),
    }
}
