//! Asking about the models, sounds and light styles that a level has.

use glam::Vec3;
use quakec_vm::library::parse_float;
use quakec_vm::{Result, Str, to_int};

use super::Builtins;
use super::resources::{precache_model, precache_sound};
use crate::world::{Names, Vm, World};

pub(super) fn register(table: &mut Builtins) {
    table.add(
        200,
        "getmodelindex",
        |vm: &mut Vm, world: &mut World, name, only_ask: Option<f32>| {
            if only_ask.unwrap_or(0.0) == 0.0 {
                precache_model(vm, world, name)?;
            }
            Result::Ok(number_of(&world.models.names, vm.text(name)))
        },
    );
    table.add(286, "resourcestatus", resourcestatus);
    table.add(334, "modelnameforindex", |vm: &mut Vm, world: &mut World, number: f32| {
        name_of(vm, &world.models.names, number)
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
    table.add(0, "getlightstyle", getlightstyle);
    table.add(0, "getlightstylergb", getlightstylergb);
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
    match (to_int(kind), number_of(&world.models.names, vm.text(name)) as usize) {
        (0, 0) => UNKNOWN,
        (0, number) if number <= world.map.models().len() => LOADED,
        (0, number) if to_int(load) == 0 && !world.models.was_read(number) => NOT_LOADED,
        (0, number) => world.model_file(number).map_or(FAILED, |_| LOADED),
        (1, _) => world.sounds.find(vm.text(name)).map_or(UNKNOWN, |_| NOT_LOADED),
        _ => UNSUPPORTED,
    }
}

/// A style's pattern and colour, if it was set.
fn style(world: &World, number: f32) -> Option<(&[u8], Vec3)> {
    let style = world.outbox.lightstyle(to_int(number).try_into().ok()?)?;
    Some((&style.pattern, style.colour.unwrap_or(Vec3::ONE)))
}

fn getlightstyle(
    vm: &mut Vm,
    world: &mut World,
    number: f32,
    _colour: Option<Vec3>,
) -> Result<Str> {
    let style = style(world, number);
    vm.set_argument(1, style.map_or(Vec3::ZERO, |(_, colour)| colour));
    style.map_or(Ok(Str::NULL), |(pattern, _)| vm.new_string(pattern))
}

/// As FTE's, it counts a letter's brightness in 256ths: `m` is 12 of them.
fn getlightstylergb(_: &mut Vm, world: &mut World, number: f32) -> Vec3 {
    let (pattern, colour) = style(world, number).unwrap_or_default();
    let brightness = match pattern {
        [] => 0,
        [b'=', level @ ..] => to_int(parse_float(level) * 256.0),
        _ => {
            i32::from(pattern[(world.clock.time * 10.0) as usize % pattern.len()]) - i32::from(b'a')
        }
    };
    colour * (brightness as f32 / 256.0)
}
