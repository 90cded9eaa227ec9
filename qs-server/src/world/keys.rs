//! Sets an entity's fields from its keys in a map's text.

use std::borrow::Cow;

use bstr::{BStr, ByteSlice};
use glam::Vec3;
use quakec_vm::library::{parse_float, set_field_text};
use quakec_vm::{Entity, Machine, Result, Type};

use super::World;

impl World {
    pub fn set_keys(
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
        let index = match key.as_bytes() {
            // A leading underscore marks a key for the map's tools.
            [b'_', ..] => return Ok(()),
            b"angle" => {
                vm.set(entity, self.fields.angles, Vec3::new(0.0, parse_float(value), 0.0));
                return Ok(());
            }
            // `light` is also the name of a spawn function.
            b"light" => vm.field_index(key).or_else(|| vm.field_index("light_lev")),
            _ => vm.field_index(key),
        };
        match (index.map(|index| vm.fields()[index].clone()), key.as_bytes()) {
            (Some(field), _) if field.kind == Type::String => {
                set_field_text(vm, entity, &field, unescape_again(value))?;
            }
            (Some(field), _) => _ = set_field_text(vm, entity, &field, value)?,
            (None, b"traileffect" | b"emiteffect") if !value.is_empty() => {
                let number = f32::from(self.effects.add(value)?.get());
                let field = vm.field([key.as_bytes(), b"num"].concat());
                field.into_iter().for_each(|field| vm.set(entity, field, number));
            }
            // Clients read these from the map.
            (None, b"sky" | b"fog" | b"skyroom") => {}
            (None, _) => self.debug(format_args!("'{key}' is not a field\n")),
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
