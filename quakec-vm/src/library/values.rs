//! Fields and globals as the text of a map's entities and of a saved game.

use bstr::BString;
use glam::Vec3;

use crate::text::{print, quoting, scan, split_while};
use crate::{
    Definition, Double, Entity, Field, Function, Global, Machine, Result, Type, Variant, to_int,
};

/// Sets a field from a map's text for it, which has had its quotes and escapes removed.
///
/// Gives whether all the text was understood. A number is set from as much as was; a function or
/// field that does not exist sets nothing.
///
/// # Errors
///
/// If there is no room for another string.
#[doc(alias = "ED_ParseEpair")]
pub fn set_field_text(
    machine: &mut Machine,
    entity: Entity,
    field: &Definition,
    text: impl AsRef<[u8]>,
) -> Result<bool> {
    let Some((value, clean)) = parse(machine, field.kind, text.as_ref())? else { return Ok(false) };
    for (index, word) in (0..field.kind.words()).zip(value.0) {
        machine.set(entity, field_word(field, index), word);
    }
    Ok(clean)
}

/// Sets a global from text, as [`set_field_text`] sets a field.
///
/// # Errors
///
/// If there is no room for another string.
pub fn set_global_text(
    machine: &mut Machine,
    global: &Definition,
    text: impl AsRef<[u8]>,
) -> Result<bool> {
    let Some((value, clean)) = parse(machine, global.kind, text.as_ref())? else {
        return Ok(false);
    };
    for (index, word) in (0..global.kind.words()).zip(value.0) {
        let Some(global) = global_word(machine, global, index) else { return Ok(false) };
        machine.store(global, word);
    }
    Ok(clean)
}

/// A field's value as `getentityfieldstring` gives it, fit to stand between double quotes.
#[doc(alias = "PR_UglyValueString")]
pub fn field_text(machine: &Machine, entity: Entity, field: &Definition) -> BString {
    describe(machine, field.kind, field_value(machine, entity, field)).into()
}

/// A global's value, as [`field_text`] gives a field's.
pub fn global_text(machine: &Machine, global: &Definition) -> BString {
    let word = |index| global_word(machine, global, index).map_or(0, |word| machine.load(word));
    describe(machine, global.kind, Variant([0, 1, 2].map(word))).into()
}

/// A field's words, padded with zeros.
pub(super) fn field_value(machine: &Machine, entity: Entity, field: &Definition) -> Variant {
    Variant([0, 1, 2].map(|index| {
        if index < field.kind.words() { machine.get(entity, field_word(field, index)) } else { 0 }
    }))
}

fn field_word(field: &Definition, index: u32) -> Field<u32> {
    Field::at(field.offset.saturating_add(index))
}

fn global_word(machine: &Machine, global: &Definition, index: u32) -> Option<Global<u32>> {
    let globals = &machine.core.memory.globals;
    let word = globals.start.checked_add(global.offset)?.checked_add(index)?;
    (globals.contains(&word) && !machine.core.memory.marks.any_hidden(word, 1))
        .then(|| Global::at(word))
}

/// The value, and whether it took all the text.
fn parse(machine: &mut Machine, kind: Type, text: &[u8]) -> Result<Option<(Variant, bool)>> {
    let mut rest = text;
    let mut float = || {
        let number;
        (number, rest) = scan::float(rest);
        number
    };
    let value = match kind {
        Type::Float => Variant::of(float() as f32),
        Type::Double => Variant::of(Double(float())),
        Type::Vector => Variant::of(Vec3::new(float() as f32, float() as f32, float() as f32)),
        Type::Int | Type::Int64 => {
            let number;
            (number, rest) = scan::signed(text, None);
            Variant::of(number)
        }
        Type::Uint | Type::Uint64 | Type::Entity => {
            let number;
            (number, rest) = scan::unsigned(text.strip_prefix(b"entity ").unwrap_or(text), None);
            Variant::of(number)
        }
        Type::String => return Ok(Some((Variant::of(machine.new_string(text)?), true))),
        Type::Field => {
            let field = machine.field::<Variant>(text);
            return Ok(field.map(|field| (Variant::of(field), true)));
        }
        Type::Function => {
            return Ok(parse_function(machine, text).map(|function| (Variant::of(function), true)));
        }
        _ => return Ok(None),
    };
    Ok(Some((value, rest.iter().all(|byte| matches!(byte, b' ' | b'\t')))))
}

/// A name, after its program's number and a colon or not. The number alone is the null function.
fn parse_function(machine: &Machine, text: &[u8]) -> Option<Function> {
    match split_while(text, |byte| byte.is_ascii_digit()) {
        ([_, ..], b":") => Some(Function::NULL),
        ([_, ..], [b':', name @ ..]) => machine.function(name),
        _ => machine.function(text),
    }
}

fn describe(machine: &Machine, kind: Type, value: Variant) -> Vec<u8> {
    let mut text = Vec::new();
    let (out, word) = (&mut text, value.0[0]);
    let is_whole = |x: f32| to_int(x) as f32 == x;
    match kind {
        Type::String => quoting::escape(out, machine.text(machine.interpret(value)), b"\n\"\\"),
        Type::Float => match f32::from_bits(word) {
            x if is_whole(x) => print::append_float(out, x),
            x => print::fixed(out, x.into(), 6),
        },
        Type::Double => match machine.interpret::<Double>(value).0 {
            x if x as i64 as f64 == x => print::integer(out, x as i64),
            x => print::fixed(out, x, 6),
        },
        Type::Vector => {
            let parts = value.0.map(f32::from_bits);
            for part in parts {
                if parts.into_iter().all(is_whole) {
                    print::append_float(out, part);
                } else {
                    print::general(out, part.into(), 6, false);
                }
                out.push(b' ');
            }
            out.pop();
        }
        Type::Entity | Type::Int => print::integer(out, (word as i32).into()),
        Type::Uint => print::integer(out, word.into()),
        Type::Int64 => print::integer(out, machine.interpret(value)),
        Type::Uint64 => print::digits::<10>(out, machine.interpret(value), 1),
        Type::Pointer if word == 0 => out.push(b'0'),
        Type::Pointer => print::formatted(out, format_args!("{word:#x}")),
        Type::Function => {
            print::formatted(out, format_args!("{}:", word >> 24));
            if let Some(function) = machine.function_info(Function::from_bits(word)) {
                out.extend_from_slice(&function.name);
            }
        }
        Type::Field => {
            if let Some(field) = machine.fields.at(word) {
                out.extend_from_slice(&field.name);
            }
        }
        Type::Void | Type::Variant | Type::Opaque => print::formatted(out, format_args!("{kind}")),
    }
    text
}
