//! `poke_ssqc`: reads and writes the program's globals and fields from the console.

use bstr::{BString, ByteSlice};
use quakec_vm::library::{field_text, global_text, set_field_text, set_global_text};
use quakec_vm::{Definition, Entity, Type};

use crate::world::{Vm, World};

enum Place {
    Global(Definition),
    Field(Entity, Definition),
}

/// Takes `PLACE` or `PLACE=VALUE`, and gives what the place then holds. The value is only ever data.
pub(super) fn poke(vm: &mut Vm, world: &World, text: &[u8]) -> Result<BString, String> {
    let (path, value) = text.split_once_str("=").map_or((text, None), |(it, to)| (it, Some(to)));
    let place = find(vm, world, path.trim_ascii())?;
    if let Some(value) = value.map(<[u8]>::trim_ascii) {
        let quoted = |mark: &[u8]| value.strip_prefix(mark)?.strip_suffix(mark);
        let value = quoted(b"\"").or_else(|| quoted(b"'")).unwrap_or(value);
        let is_clean = match &place {
            Place::Global(global) => set_global_text(vm, global, value),
            Place::Field(entity, field) => set_field_text(vm, *entity, field, value),
        };
        if !is_clean.map_err(|error| error.to_string())? {
            return Err(format!("`{}` is no value for `{}`", value.as_bstr(), path.as_bstr()));
        }
    }
    Ok(read(vm, &place))
}

fn read(vm: &Vm, place: &Place) -> BString {
    match place {
        Place::Global(global) => global_text(vm, global),
        Place::Field(entity, field) => field_text(vm, *entity, field),
    }
}

/// A global or an entity's number, and then any number of `.field`.
fn find(vm: &Vm, world: &World, path: &[u8]) -> Result<Place, String> {
    let named = |all: &[Definition], noun, name: &[u8]| {
        let found = all.iter().find(|it| it.name == name && !name.is_empty()).cloned();
        found.ok_or_else(|| format!("the program has no {noun} `{}`", name.as_bstr()))
    };
    let Some((owner, field)) = path.rsplit_once_str(".") else {
        return named(vm.progs().globals(), "global", path).map(Place::Global);
    };
    const MAX_STEPS: usize = 16;
    if path.split_str(".").count() > MAX_STEPS {
        return Err(format!("a place is limited to {MAX_STEPS} names"));
    }
    let number = match owner.iter().all(u8::is_ascii_digit) {
        true => owner.into(),
        false => match find(vm, world, owner)? {
            ref place @ (Place::Global(ref it) | Place::Field(_, ref it))
                if it.kind == Type::Entity =>
            {
                read(vm, place)
            }
            _ => BString::default(),
        },
    };
    let entity = number.to_str().ok().and_then(|it| it.parse().ok()).map(Entity::new);
    let entity = entity.filter(|&it| it.is_world() || world.entities.is_live(it));
    let entity = entity.ok_or_else(|| format!("`{}` is no entity", owner.as_bstr()))?;
    Ok(Place::Field(entity, named(vm.fields(), "field", field)?))
}
