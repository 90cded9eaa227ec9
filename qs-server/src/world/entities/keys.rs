//! Sets an entity's fields from its keys in a map's text.

use std::borrow::Cow;

use bstr::{BStr, ByteSlice};
use glam::Vec3;
use quakec_vm::library::{parse_float, set_field_text};
use quakec_vm::{Entity, Machine, Result, Type};

use crate::world::{World, cost};

/// What a key sets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key {
    /// The field with this index.
    Field(usize),
    Yaw,
    /// The number of a particle effect.
    Effect,
    /// Nothing: it is for the map's tools, or for clients.
    ForOthers,
    Unknown,
}

impl Key {
    pub(crate) fn of(vm: &Machine, key: &[u8]) -> Self {
        let index = match key {
            [b'_', ..] => return Self::ForOthers,
            b"angle" => return Self::Yaw,
            // `light` is also the name of a spawn function.
            b"light" => vm.field_index(key).or_else(|| vm.field_index("light_lev")),
            _ => vm.field_index(key),
        };
        index.map(Self::Field).unwrap_or(match key {
            b"traileffect" | b"emiteffect" => Self::Effect,
            b"sky" | b"fog" | b"skyroom" => Self::ForOthers,
            _ => Self::Unknown,
        })
    }
}

impl World {
    pub(crate) fn set_keys(
        &mut self,
        machine: &mut Machine,
        entity: Entity,
        written: &qs_assets::Entity<'_>,
    ) -> Result<()> {
        written.pairs().try_for_each(|(key, value)| self.set_key(machine, entity, key, value))
    }

    fn set_key(
        &mut self,
        vm: &mut Machine,
        entity: Entity,
        key: &BStr,
        value: &BStr,
    ) -> Result<()> {
        vm.spend(cost::LOOKUP);
        match Key::of(vm, key) {
            Key::Field(index) => match vm.fields()[index].clone() {
                field if field.kind == Type::String => {
                    set_field_text(vm, entity, &field, unescape_again(value))?;
                }
                field => _ = set_field_text(vm, entity, &field, value)?,
            },
            Key::Yaw => vm.set(entity, self.fields.angles, Vec3::new(0.0, parse_float(value), 0.0)),
            Key::Effect if !value.is_empty() => {
                let number = f32::from(self.effects.add(value)?.get());
                let field = vm.field([key.as_bytes(), b"num"].concat());
                field.into_iter().for_each(|field| vm.set(entity, field, number));
            }
            Key::ForOthers => {}
            Key::Effect | Key::Unknown => self.debug(format_args!("'{key}' is not a field\n")),
        }
        Ok(())
    }
}

/// FTE reads escapes once in cutting the text into words, and a few again in storing a string.
fn unescape_again(mut text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let mut out = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return out.into(),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b'r', rest @ ..] => (b'\r', rest),
            [b'\\', byte @ (b'\'' | b'"'), rest @ ..] | [byte, rest @ ..] => (*byte, rest),
        };
        out.push(byte);
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_line_breaks_and_quotes_are_unescaped_again() {
        assert_eq!(*super::unescape_again(br#"a\nb\'\"\t\\n\"#), *b"a\nb'\"\\t\\\n\\");
    }
}
