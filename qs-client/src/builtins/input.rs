//! The player's commands, keys and mouse.

use glam::{Mat3, Vec3};
use qs_server::{Builtins, World};
use quakec_vm::library::{angle_vectors, vector_angles};
use quakec_vm::{Rest, Str, to_int};

use crate::host::{Vm, host, store, string};
use crate::keys;

pub(super) fn register(table: &mut Builtins) {
    table.add(345, "getinputstate", getinputstate);
    table.add(638, "CL_RotateMoves", rotate_moves);

    table.add(340, "keynumtostring", |key: f32| keys::name(to_int(key)));
    table.alias(520, "keynumtostring_omgwtf", "keynumtostring");
    table.alias(609, "keynumtostring_menu", "keynumtostring");
    table.add(341, "stringtokeynum", |vm: &mut Vm, _: &mut World, name: Str| {
        keys::number(vm.text(name)).map_or(-1.0, f32::from)
    });
    table.alias(614, "stringtokeynum_menu", "stringtokeynum");
    table.add(342, "getkeybind", |vm: &mut Vm, world: &mut World, key: f32, _map: Rest| {
        string(vm, host(world).bindings.get(key as u16))
    });
    table.add(
        630,
        "setkeybind",
        |vm: &mut Vm, world: &mut World, key: f32, to: Str, _map: Rest| {
            host(world).bindings.set(key as u16, vm.text(to))
        },
    );
    table.add(
        521,
        "findkeysforcommand",
        |vm: &mut Vm, world: &mut World, command: Str, _: Rest| {
            let keys = host(world).bindings.keys_for(vm.text(command)).map(i32::from);
            keys.chain([-1; 5]).take(5).map(|key| format!(" '{key}'")).collect::<String>()
        },
    );
    table.alias(610, "findkeysforcommand_menu", "findkeysforcommand");
    table.add(
        0,
        "findkeysforcommandex",
        |vm: &mut Vm, world: &mut World, command: Str, _: Rest| {
            let keys = host(world).bindings.keys_for(vm.text(command));
            keys.map(|key| format!(" \"{}\"", keys::name(key.into()))).collect::<String>()
        },
    );
    // There is one map of keys.
    table.add(631, "getbindmaps", || Vec3::ZERO);
    table.add(632, "setbindmaps", |maps: Vec3| maps == Vec3::ZERO);

    table.add(343, "setcursormode", |_: &mut Vm, world: &mut World, is_on: f32, _image: Rest| {
        host(world).level.has_cursor = is_on != 0.0;
    });
    table.add(0, "getcursormode", |_: &mut Vm, world: &mut World, _: Rest| {
        host(world).level.has_cursor
    });
    table.add(603, "setmousetarget", |_: &mut Vm, world: &mut World, target: f32| {
        host(world).level.has_cursor = target == 2.0;
    });
    table.add(604, "getmousetarget", |_: &mut Vm, world: &mut World| {
        1.0 + f32::from(host(world).level.has_cursor)
    });
    table.add(344, "getmousepos", |_: &mut Vm, world: &mut World| {
        host(world).level.mouse.extend(0.0)
    });
    table.add(0, "setmousepos", |_: &mut Vm, world: &mut World, place: Vec3| {
        host(world).level.mouse = place.truncate();
    });
}

fn getinputstate(vm: &mut Vm, world: &mut World, sequence: f32, _seat: Option<f32>) -> bool {
    const CROUCH: u32 = 16;
    let (host, sequence) = (host(world), to_int(sequence) as u32);
    let is_held = host.state.paused && sequence >= host.state.acknowledged;
    let Some(sent) = host.commands.get(sequence).filter(|_| !is_held) else { return false };
    let (level, findings) = (&mut host.level, &mut host.findings);
    vm.spend(64);
    level
        .follower
        .asked(vm, sequence, host.time)
        .into_iter()
        .for_each(|it| findings.add_prediction(it));
    level.globals.store_input(vm, sent);
    if level.is_darkplaces {
        let top = if sent.command.buttons & CROUCH == 0 { 45.0 } else { 25.0 };
        store(vm, level.globals.pmove_mins, Vec3::new(-16.0, -16.0, -24.0));
        store(vm, level.globals.pmove_maxs, Vec3::new(16.0, 16.0, top));
    }
    true
}

/// Turns the commands that the server has yet to run, as after a portal.
fn rotate_moves(_: &mut Vm, world: &mut World, by: Vec3) {
    let (host, (forward, right, up)) = (host(world), angle_vectors(by));
    let (turn, done) = (Mat3::from_cols(forward, -right, up), host.state.acknowledged);
    for sent in host.commands.sent.iter_mut().filter(|it| it.command.sequence > done) {
        let (forward, _, up) = angle_vectors(sent.command.angles);
        sent.command.angles =
            vector_angles(turn * forward, Some(turn * up)) * Vec3::new(-1.0, 1.0, 1.0);
    }
}
