//! Builtins that list an entity's fields, and read and write them as text.

use bstr::{BString, ByteSlice};

use super::values::{field_text, field_value, set_field_text};
use crate::text::check_size;
use crate::text::words::{EntityWord, entity_word};
use crate::text::{print, scan};
use crate::{
    Builtins, Definition, Entity, Error, Field, Machine, Result, Str, Type, Variant, to_int,
};

const MAX_PAIRS: usize = 65_536;

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(496, "numentityfields", |machine: &mut Machine| machine.fields().len() as f32)
        .add(497, "entityfieldname", |machine: &mut Machine, index: f32| {
            field_at(machine, index).map(|field| field.name.clone())
        })
        .add(498, "entityfieldtype", |machine: &mut Machine, index: f32| {
            field_at(machine, index).map(|field| field.kind.number() as f32)
        })
        .add(499, "getentityfieldstring", getentityfieldstring)
        .add(500, "putentityfieldstring", putentityfieldstring)
        .add(613, "parseentitydata", parseentitydata)
        .add(0, "findentityfield", |machine: &mut Machine, name: Str| {
            machine.field_index(machine.text(name)).map(|index| index as f32)
        })
        .add(0, "entityfieldref", |machine: &mut Machine, index: f32| {
            field_at(machine, index).map(|field| Field::<Variant>::at(field.offset))
        })
        .add(0, "generateentitydata", |machine: &mut Machine, entity: Entity| {
            entity_text(machine, entity)
        });
}

/// An entity's fields that are not zero, in the form of a map's entity, as `generateentitydata`.
///
/// # Errors
///
/// If the text would be over 16 MiB.
#[doc(alias = "ED_Write")]
pub fn entity_text(machine: &Machine, entity: Entity) -> Result<BString> {
    machine.spend_bytes(size_of_val(machine.fields()));
    let mut text = b"{\n".to_vec();
    for field in machine.fields().iter().filter(|field| is_set(machine, entity, field)) {
        let is_component = matches!(field.name[..], [_, .., b'_', b'x'..=b'z']);
        // A class's members share their place with a field whose name starts with the colons.
        let is_member = field.name.find("::").is_some_and(|place| place > 0);
        if !field.name.is_empty() && !is_component && !is_member {
            let value = limited_text(machine, entity, field)?;
            text.extend([&b"\""[..], &field.name, b"\" \"", &value, b"\"\n"].into_iter().flatten());
            check_size(text.len())?;
        }
    }
    text.extend_from_slice(b"}\n");
    Ok(text.into())
}

fn limited_text(machine: &Machine, entity: Entity, field: &Definition) -> Result<BString> {
    if field.kind == Type::String {
        check_size(machine.text(machine.get(entity, Field::at(field.offset))).len())?;
    }
    let text = field_text(machine, entity, field);
    machine.spend_bytes(check_size(text.len())?);
    Ok(text)
}

fn field_at(machine: &Machine, index: f32) -> Option<&Definition> {
    machine.fields().get(to_int(index) as usize)
}

fn is_set(machine: &Machine, entity: Entity, field: &Definition) -> bool {
    field_value(machine, entity, field) != Variant::default()
}

/// Null if the field is zero.
fn getentityfieldstring(
    machine: &mut Machine,
    index: f32,
    entity: Entity,
) -> Result<Option<BString>> {
    let field = field_at(machine, index).filter(|field| is_set(machine, entity, field));
    field.map(|field| limited_text(machine, entity, field)).transpose()
}

/// Whether the field was set. Any text will do for a number.
fn putentityfieldstring(
    machine: &mut Machine,
    index: f32,
    entity: Entity,
    text: Str,
) -> Result<bool> {
    let Some(field) = field_at(machine, index).cloned() else { return Ok(false) };
    machine.spend_bytes(check_size(machine.text(text).len())?);
    let text = machine.text(text).to_vec();
    let understood = set_field_text(machine, entity, &field, text)?;
    let can_fail = matches!(
        field.kind,
        Type::Function | Type::Field | Type::Pointer | Type::Void | Type::Variant | Type::Opaque
    );
    Ok(understood || !can_fail)
}

/// Sets the fields in the first braces after `start`, and gives the offset after those, or else 0.
fn parseentitydata(
    machine: &mut Machine,
    entity: Entity,
    string: Str,
    start: Option<f32>,
) -> Result<f32> {
    let size = check_size(machine.text(string).len())?;
    let mut text =
        &machine.text(string).as_bytes()[size.min(start.map_or(0, to_int).max(0) as usize)..];
    let before = text.len();
    let pairs = read_pairs(&mut text);
    if pairs.as_ref().is_some_and(|pairs| pairs.len() > MAX_PAIRS) {
        return Err(Error::limit("keys in an entity", MAX_PAIRS));
    }
    let (left, more) = (text.len(), start.is_none() && text.iter().any(|&byte| byte > b' '));
    // Each word is copied, and a word may be one byte.
    machine.spend_bytes(4 * if start.is_none() { before } else { before - left });
    if start.is_none() && before > 0 && (pairs.is_none() || more) {
        machine.warn("parseentitydata: the text is not one entity in braces");
    }
    let Some(pairs) = pairs else { return Ok(0.0) };
    for (key, value) in pairs {
        set_pair(machine, entity, key.trim_ascii_end(), value)?;
    }
    Ok((size - left) as f32)
}

/// Takes one entity's keys and values. Blocks within it, such as brushes, are passed over.
/// It stops at one pair more than the limit.
fn read_pairs(text: &mut &[u8]) -> Option<Vec<(Vec<u8>, Vec<u8>)>> {
    entity_word(text).filter(|word| *word == EntityWord::Open)?;
    let (mut pairs, mut inner_blocks) = (Vec::new(), 0);
    loop {
        match entity_word(text)? {
            EntityWord::Close if inner_blocks == 0 => return Some(pairs),
            EntityWord::Close => inner_blocks -= 1,
            EntityWord::Open => inner_blocks += 1,
            EntityWord::Text(_) if inner_blocks > 0 => {}
            EntityWord::Text(key) => {
                let EntityWord::Text(value) = entity_word(text)? else { return None };
                pairs.push((key, value));
                if pairs.len() > MAX_PAIRS {
                    return Some(pairs);
                }
            }
        }
    }
}

/// Applies the rules of a map's keys: `_` starts a comment, `angle` is a yaw, and `light` may be
/// `light_lev`.
fn set_pair(machine: &mut Machine, entity: Entity, key: &[u8], mut value: Vec<u8>) -> Result<()> {
    let index = match key {
        [b'_', ..] => None,
        b"angle" if let Some(angles) = machine.field_index("angles") => {
            let yaw = scan::float(&value).0;
            value = b"0 ".into();
            print::fixed(&mut value, yaw, 6);
            Some(angles)
        }
        b"light" => machine.field_index(key).or_else(|| machine.field_index("light_lev")),
        _ => machine.field_index(key),
    };
    if let Some(field) = index.map(|index| machine.fields()[index].clone()) {
        set_field_text(machine, entity, &field, value)?;
    }
    Ok(())
}
