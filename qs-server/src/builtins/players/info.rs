//! The server's, the operator's and the players' info keys.

use bstr::BStr;
use qs_network::protocol::Dialect;
use quakec_vm::library::parse_float;
use quakec_vm::{Entity, Error, Pointer, Result, Str};

use crate::builtins::Builtins;
use crate::console::Info;
use crate::surface::{AnsweredKey, Kind};
use crate::world::Penalties;
use crate::world::{Vm, World, cost};

pub(super) fn register(table: &mut Builtins) {
    table.add(79, "logfrag", logfrag);
    table.add(80, "infokey", infokey);
    table.add(354, "serverkey", serverkey);
    table.add(0, "infokeyf", |vm: &mut Vm, world: &mut World, entity: Entity, key: Str| {
        let text = infokey(vm, world, entity, key)?;
        Result::Ok(parse_float(vm.text(text)))
    });
    table.add(0, "infokey_blob", infokey_blob);
    table.add(0, "serverkeyfloat", serverkeyfloat);
    table.add(0, "serverkeyblob", |vm: &mut Vm, world: &mut World, key, to, size| {
        copy_out(vm, world.shared.console.vars.serverinfo.get(vm.text(key)), to, size)
    });
    table.add(0, "getlocalinfo", |vm: &mut Vm, world: &mut World, key, to, size| {
        copy_out(vm, world.shared.console.localinfo.get(vm.text(key)), to, size)
    });
    table.add(0, "setserverkey", |vm: &mut Vm, world: &mut World, key, value, size| {
        copy_in(vm, &mut world.shared.console.vars.serverinfo, key, value, size)
    });
    table.add(0, "setlocalinfo", |vm: &mut Vm, world: &mut World, key, value, size| {
        copy_in(vm, &mut world.shared.console.localinfo, key, value, size)
    });
}

/// A player's key; or for the world the server's, and failing that the operator's.
fn stored<'a>(world: &'a World, entity: Entity, key: &[u8]) -> &'a BStr {
    let console = &world.shared.console;
    if entity.is_world() {
        let public = console.vars.serverinfo.get(key);
        return if public.is_empty() { console.localinfo.get(key) } else { public };
    }
    world.shared.clients.get(entity).map(|client| client.info.get(key)).unwrap_or_default()
}

fn infokey(vm: &mut Vm, world: &mut World, entity: Entity, key: Str) -> Result<Str> {
    let value = vm.build_string(|vm, out| append_value(world, entity, vm.text(key), out))?;
    if vm.text(value).is_empty() {
        world.shared.log.warn_if_unsupported(Kind::InfoKey, vm.text(key));
    }
    Ok(value)
}

fn append_value(world: &World, entity: Entity, key: &BStr, out: &mut Vec<u8>) {
    use AnsweredKey::*;
    let text: &[u8] = match (AnsweredKey::named(key), world.shared.clients.get(entity)) {
        (Some(ModelName), _) if entity.is_world() => world.map.file(),
        (Some(UserId), Some(client)) => &client.user_id.to_string().into_bytes(),
        (Some(Ping), Some(client)) => &client.ping.as_millis().to_string().into_bytes(),
        (Some(CsqcActive), Some(client)) if client.runs_csqc && !client.is_bot => b"1",
        (Some(CsqcActive), Some(_)) => b"0",
        (Some(Protocol), Some(client)) if client.is_bot => b"",
        (Some(Protocol), Some(client)) => protocol_name(client.dialect.unwrap_or(Dialect::FTE)),
        (Some(Vip), Some(client)) => flag(client, Penalties::VIP),
        (Some(Muted), Some(client)) => flag(client, Penalties::MUTE),
        (Some(Deaf), Some(client)) => flag(client, Penalties::DEAF),
        (Some(Crippled), Some(client)) => flag(client, Penalties::CRIPPLE),
        (Some(Cuffed), Some(client)) => flag(client, Penalties::CUFF),
        (Some(Lagged), Some(client)) => flag(client, Penalties::LAG),
        (Some(Ip), Some(client)) if client.is_bot => b"bot",
        (Some(Ip), Some(client)) if let Some(address) = client.address => {
            &address.ip().to_string().into_bytes()
        }
        (Some(Challenge), Some(_)) => b"0",
        (Some(Download), Some(_)) => b"-1",
        (Some(Credential), Some(_)) => b"",
        (None | Some(ModelName | Ip), _) | (_, None) => stored(world, entity, key),
    };
    out.extend_from_slice(text);
}

fn flag(client: &crate::world::Client, penalty: Penalties) -> &'static [u8] {
    if client.penalties.contains(penalty) { b"1" } else { b"" }
}

/// As FTE names it.
fn protocol_name(dialect: Dialect) -> &'static [u8] {
    use qs_network::protocol::Protocol;
    match dialect.version() {
        Protocol::NETQUAKE_VERSION => b"quake",
        Protocol::FITZQUAKE_VERSION => b"fitz666",
        Protocol::RMQ_VERSION => b"rmq999",
        Protocol::DARKPLACES_VERSION => b"dpp7",
        _ if dialect.is_classic() => b"quakeworld",
        _ => b"quakeworld+",
    }
}

fn serverkey(vm: &mut Vm, world: &mut World, key: Str) -> Result<Str> {
    let value = world.shared.console.vars.serverinfo.get(vm.text(key));
    if value.is_empty() { Ok(Str::NULL) } else { vm.new_string(value) }
}

fn serverkeyfloat(vm: &mut Vm, world: &mut World, key: Str, default: Option<f32>) -> f32 {
    let value = world.shared.console.vars.serverinfo.get(vm.text(key));
    if value.is_empty() { default.unwrap_or(0.0) } else { parse_float(value) }
}

fn infokey_blob(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    key: Str,
    to: Option<Pointer>,
    size: Option<i32>,
) -> Result<i32> {
    copy_out(vm, stored(world, entity, vm.text(key)), to, size)
}

/// Gives how many bytes were copied, or with no pointer how many there are.
fn copy_out(vm: &mut Vm, value: &[u8], to: Option<Pointer>, size: Option<i32>) -> Result<i32> {
    let Some(to) = to.filter(|to| !to.is_null()) else { return Ok(value.len() as i32) };
    let value = &value[..value.len().min(size.unwrap_or(0).max(0) as usize)];
    vm.spend(cost::copying(value.len()));
    vm.write_bytes(to, 0, value)?;
    Ok(value.len() as i32)
}

/// With no size, the value is a string.
fn copy_in(vm: &Vm, info: &mut Info, key: Str, value: Pointer, size: Option<i32>) -> Result<()> {
    let bytes = match size.map(|size| size as u32 as usize) {
        None => vm.text(Str::from_bits(value.to_bits())).to_vec(),
        Some(size) if size > Info::MAX_BYTES => {
            return Err(Error::limit("bytes in an info string", Info::MAX_BYTES));
        }
        Some(size) => {
            let mut bytes = vec![0; size];
            vm.read_bytes(value, 0, &mut bytes)?;
            bytes
        }
    };
    vm.spend(cost::LOOKUP + cost::copying(bytes.len()));
    info.set(vm.text(key), bytes).map_err(Error::refused)
}

fn logfrag(vm: &mut Vm, world: &mut World, killer: Entity, victim: Entity) {
    vm.spend(cost::printing(0));
    let name = |player| Some(world.shared.clients.get(player)?.info.get("name").to_owned());
    if let (Some(killer), Some(victim)) = (name(killer), name(victim)) {
        world.debug(format_args!("frag: \\{killer}\\{victim}\\\n"));
    }
}
