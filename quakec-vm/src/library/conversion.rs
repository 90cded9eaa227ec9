//! Builtins that turn one type into another.

use glam::Vec3;

use super::limits::{examine, joined};
use crate::text::{print, scan, split_while};
use crate::{Builtins, Entity, Machine, Rest, Result, Str, to_int};

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(26, "ftos", ftos)
        .add(27, "vtos", |machine: &mut Machine, vector: Vec3| {
            machine.build_string(|_, out| print::append_vector(out, vector))
        })
        .add(65, "etos", etos)
        .add(81, "stof", |machine: &mut Machine, string: Str| {
            examine(machine, string, |text| scan::parse_float(text))
        })
        .add(117, "stov", stov)
        .add(259, "stoi", |machine: &mut Machine, string: Str| {
            examine(machine, string, |text| scan::parse_int(text))
        })
        .add(260, "itos", |machine: &mut Machine, value: i32| {
            machine.build_string(|_, out| print::integer(out, value.into()))
        })
        .add(261, "stoh", |machine: &mut Machine, string: Str| {
            examine(machine, string, |text| scan::unsigned(text, Some(16)).0 as i32)
        })
        .add(262, "htos", |machine: &mut Machine, value: i32| {
            machine.build_string(|_, out| print::digits::<16>(out, (value as u32).into(), 8))
        })
        .add(0, "ftoi", to_int)
        .add(0, "itof", |value: i32, shift: Option<f32>, count: Option<f32>| {
            shift.map_or(value as f32, |shift| bit_field(value as u32, shift, count))
        })
        .add(0, "ftou", |x: f32| to_long(x.into()) as u32)
        .add(0, "utof", |value: u32, shift: Option<f32>, count: Option<f32>| {
            shift.map_or(value as f32, |shift| bit_field(value, shift, count))
        });
}

/// Most numbers are whole and short, and their digits fit in a register.
#[inline]
pub(super) fn ftos(machine: &mut Machine, x: f32) -> Result<Str> {
    let whole = to_int(x) as u32;
    if whole >= 100_000_000 || whole as f32 != x {
        return any_ftos(machine, x);
    }
    let (digits, length) = print::packed_digits(whole);
    machine.core.memory.add_text::<8>(&digits, length)
}

#[inline(never)]
fn any_ftos(machine: &mut Machine, x: f32) -> Result<Str> {
    machine.build_string(|_, out| print::append_float(out, x))
}

/// Truncates as x86 does: a NaN, or a number too large, gives `i64::MIN`.
pub(super) fn to_long(x: f64) -> i64 {
    if x.abs() < i64::MAX as f64 { x as i64 } else { i64::MIN }
}

/// Without a `count`, as many bits as a float holds.
fn bit_field(value: u32, shift: f32, count: Option<f32>) -> f32 {
    let mask = match count.map_or(24, to_int) {
        32 => u32::MAX,
        count => 1_u32.wrapping_shl(count as u32) - 1,
    };
    (value.wrapping_shr(to_int(shift) as u32) & mask) as f32
}

fn etos(machine: &mut Machine, entity: Entity) -> Result<Str> {
    machine.build_string(|_, out| {
        out.extend_from_slice(b"entity ");
        print::integer(out, entity.number().into());
    })
}

/// Reads up to three numbers, in single quotes or not, and stops at a word that is none.
fn stov(machine: &mut Machine, parts: Rest) -> Result<Vec3> {
    let whole = joined(machine, parts)?;
    let mut text = whole.strip_prefix(b"'").unwrap_or(&whole);
    let mut vector = [0.0; 3];
    for part in &mut vector {
        text = split_while(text, |byte| matches!(byte, b' ' | b'\t')).1;
        *part = scan::parse_float(text);
        if *part == 0.0 && !matches!(text, [b'-' | b'+' | b'0'..=b'9', ..]) {
            break;
        }
        text = split_while(text, |byte| !matches!(byte, b' ' | b'\t' | b'\'')).1;
    }
    let size = whole.len();
    machine.spend_bytes(size);
    Ok(vector.into())
}
