//! Pictures that a program puts on players' screens, each under a label.

use quakec_vm::{Entity, Result, Str, to_int};

use super::clients::require_slot;
use crate::builtins::Builtins;
use crate::world::{Svc, Vm, World, cost};

pub(super) fn register(table: &mut Builtins) {
    table.add(104, "showpic", showpic).add(105, "hidepic", hidepic);
    table.add(106, "movepic", movepic).add(107, "changepic", changepic);
    table.alias(108, "showpicent", "showpic").alias(109, "hidepicent", "hidepic");
}

/// A zone is the corner, edge or middle that a place counts from. From a middle it has a bias.
fn place(x: f32, y: f32, zone: f32) -> (i16, i16, u8) {
    let zone = to_int(zone) as u8;
    let biased = |value, zones: [u8; 3]| {
        to_int(if zones.contains(&zone) { value + 8000.0 } else { value }) as i16
    };
    (biased(x, [4, 5, 6]), biased(y, [4, 7, 8]), zone)
}

/// With no player, it goes to all.
fn send(vm: &Vm, world: &mut World, player: Option<Entity>, message: Svc<'_>) -> Result<()> {
    player.map_or(Ok(()), |player| require_slot(world, player))?;
    let bytes = message.to_bytes(world.messages.dialect());
    vm.spend(cost::LOOKUP + world.cost_of_telling_all(bytes.len()));
    match player {
        Some(player) => world.tell(player, message),
        None => world.tell_all(message),
    }
    Ok(())
}

#[allow(clippy::too_many_arguments, reason = "they are the builtin's")]
fn showpic(
    vm: &mut Vm,
    world: &mut World,
    label: Str,
    picture: Str,
    x: f32,
    y: f32,
    zone: f32,
    player: Option<Entity>,
) -> Result<()> {
    let ((x, y, zone), label, picture) = (place(x, y, zone), vm.text(label), vm.text(picture));
    send(vm, world, player, Svc::ShowPic { label, picture, x, y, zone })
}

fn hidepic(vm: &mut Vm, world: &mut World, label: Str, player: Option<Entity>) -> Result<()> {
    send(vm, world, player, Svc::HidePic { label: vm.text(label) })
}

fn movepic(
    vm: &mut Vm,
    world: &mut World,
    label: Str,
    x: f32,
    y: f32,
    zone: f32,
    player: Option<Entity>,
) -> Result<()> {
    let (x, y, zone) = place(x, y, zone);
    send(vm, world, player, Svc::MovePic { label: vm.text(label), x, y, zone })
}

fn changepic(
    vm: &mut Vm,
    world: &mut World,
    label: Str,
    picture: Str,
    player: Option<Entity>,
) -> Result<()> {
    send(vm, world, player, Svc::UpdatePic { label: vm.text(label), picture: vm.text(picture) })
}
