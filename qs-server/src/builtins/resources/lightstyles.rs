//! The patterns by which lights flicker.

use glam::Vec3;
use quakec_vm::library::parse_float;
use quakec_vm::{Error, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::world::{Vm, World, cost};

const MAX_LIGHT_STYLES: i32 = 0xffff;
const MAX_PATTERN: usize = 1024;

pub(super) fn register(table: &mut Builtins) {
    table.add(35, "lightstyle", lightstyle);
    table.add(
        0,
        "lightstylestatic",
        |vm: &mut Vm, world: &mut World, style, level: f32, colour| {
            let letter = vm.new_string([b'a' + to_int(level).clamp(0, 24) as u8])?;
            lightstyle(vm, world, style, letter, colour)
        },
    );
    table.add(0, "getlightstyle", getlightstyle);
    table.add(0, "getlightstylergb", getlightstylergb);
}

fn lightstyle(
    vm: &mut Vm,
    world: &mut World,
    style: f32,
    pattern: Str,
    colour: Option<Vec3>,
) -> Result<()> {
    vm.spend(cost::LOOKUP);
    let style = to_int(style);
    if vm.text(pattern).len() > MAX_PATTERN {
        return Err(Error::limit("bytes in a light style", MAX_PATTERN));
    } else if (0..MAX_LIGHT_STYLES).contains(&style) {
        world.outbox.set_lightstyle(style as u16, vm.text(pattern), colour);
    } else {
        vm.warn(format_args!("there is no light style {style}"));
    }
    Ok(())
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
