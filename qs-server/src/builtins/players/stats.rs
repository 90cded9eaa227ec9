//! Naming the values that a player's CSQC is kept told of.

use quakec_vm::{Field, Pointer, Rest, Result, Variant, to_int};

use crate::builtins::Builtins;
use crate::world::{StatSource, Vm, World};

pub(super) fn register(table: &mut Builtins) {
    table.add(232, "clientstat", clientstat);
    table.add(233, "globalstat", globalstat);
    table.add(0, "pointerstat", pointerstat);
}

fn clientstat(vm: &mut Vm, world: &mut World, number: f32, kind: f32, field: Field<Variant>) {
    define_stat(vm, world, number, kind, StatSource::Field(field));
}

fn globalstat(vm: &mut Vm, world: &mut World, number: f32, kind: f32, name: Rest) -> Result<()> {
    let name = name.text(vm)?;
    match vm.global::<Variant>(&name) {
        Some(global) => pointerstat(vm, world, number, kind, global.pointer()),
        None => vm.warn(format_args!("there is no global `{name}` to make a stat of")),
    }
    Ok(())
}

fn pointerstat(vm: &mut Vm, world: &mut World, number: f32, kind: f32, pointer: Pointer) {
    define_stat(vm, world, number, kind, StatSource::Memory(pointer));
}

fn define_stat(vm: &mut Vm, world: &mut World, number: f32, kind: f32, source: StatSource) {
    if let Err(problem) = world.stats.define(vm, to_int(number), to_int(kind), source) {
        vm.warn(problem);
    }
}
