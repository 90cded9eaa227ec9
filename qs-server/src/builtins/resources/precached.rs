//! Asking about the models and sounds that a level has.

use quakec_vm::{Result, Str, to_int};

use super::precache::{precache_model, precache_sound};
use crate::builtins::Builtins;
use crate::world::{Names, Vm, World};

pub(super) fn register(table: &mut Builtins) {
    table.add(
        200,
        "getmodelindex",
        |vm: &mut Vm, world: &mut World, name, only_ask: Option<f32>| {
            if only_ask.unwrap_or(0.0) == 0.0 {
                precache_model(vm, world, name)?;
            }
            Result::Ok(
                world.models.modelindex(number_of(world.models.names(), vm.text(name)) as usize),
            )
        },
    );
    table.add(286, "resourcestatus", resourcestatus);
    table.add(334, "modelnameforindex", |vm: &mut Vm, world: &mut World, number: f32| {
        world.model_name(number).map_or(Ok(Str::NULL), |name| vm.new_string(name))
    });
    table.add(0, "getsoundindex", |vm: &mut Vm, world: &mut World, name, only_ask: Option<f32>| {
        if only_ask.unwrap_or(0.0) == 0.0 {
            precache_sound(vm, world, name)?;
        }
        Result::Ok(number_of(&world.sounds, vm.text(name)))
    });
    table.add(0, "soundnameforindex", |vm: &mut Vm, world: &mut World, number: f32| {
        name_of(vm, &world.sounds, number)
    });
}

fn number_of(names: &Names, name: &[u8]) -> f32 {
    names.find(name).map_or(0.0, |number| number.get().into())
}

fn name_of(vm: &mut Vm, names: &Names, number: f32) -> Result<Str> {
    names.name(to_int(number) as usize).map_or(Ok(Str::NULL), |name| vm.new_string(name))
}

fn resourcestatus(vm: &mut Vm, world: &mut World, kind: f32, load: f32, name: Str) -> f32 {
    const UNSUPPORTED: f32 = -1.0;
    const UNKNOWN: f32 = 0.0;
    const NOT_LOADED: f32 = 1.0;
    const FAILED: f32 = 3.0;
    const LOADED: f32 = 4.0;
    match (to_int(kind), number_of(world.models.names(), vm.text(name)) as usize) {
        (0, 0) => UNKNOWN,
        (0, number) if number <= world.map.models().len() => LOADED,
        (0, number) if to_int(load) == 0 && !world.models.was_read(number) => NOT_LOADED,
        (0, number) => world.model_file(number).map_or(FAILED, |_| LOADED),
        (1, _) => world.sounds.find(vm.text(name)).map_or(UNKNOWN, |_| NOT_LOADED),
        _ => UNSUPPORTED,
    }
}
