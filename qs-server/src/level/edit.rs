//! [`Edit`]: what a test does to a level between frames, in a form that a recording can hold.

use bstr::BString;
use qs_runner::Value;
use quakec_vm::{Entity, Machine, Variant};

use super::Level;

/// A change that no player could make. Give it to [`Run::edit`](crate::headless::Run::edit) or
/// [`Server::edit`](crate::serve::Server::edit). One that does not fit the program is a warning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    /// Sets a global.
    Global(BString, Value),
    /// Sets an entity's field. A new place, size or `solid` counts at once, as after `setorigin`.
    Field(Entity, BString, Value),
    /// Calls a function with an entity as `self`. An error in it ends the game.
    Call(Entity, BString, Vec<Value>),
}

impl Edit {
    /// Puts a player at a point.
    pub fn place(player: qs_runner::PlayerId, origin: glam::Vec3) -> Self {
        Self::Field(Entity::new(player.get()), "origin".into(), Value::Vector(origin))
    }
}

fn words(machine: &mut Machine, value: &Value) -> quakec_vm::Result<Vec<u32>> {
    Ok(match value {
        Value::Float(float) => vec![float.to_bits()],
        Value::Vector(vector) => vector.to_array().map(f32::to_bits).into(),
        Value::Integer(integer) => vec![*integer as u32],
        Value::Entity(number) => vec![*number],
        Value::String(text) => vec![machine.new_string(&text[..])?.to_bits()],
        _ => Vec::new(),
    })
}

impl Level {
    pub(crate) fn edit(&mut self, edit: &Edit) -> crate::Result<()> {
        let (Edit::Global(name, _) | Edit::Field(_, name, _) | Edit::Call(_, name, _)) = edit;
        match self.try_edit(edit) {
            Ok(true) => {}
            Ok(false) => {
                self.world
                    .shared
                    .log
                    .warn(format_args!("the program has no such `{name}` to set or call"));
            }
            Err(error) => return Err(self.failure.get_or_insert(error).clone().into()),
        }
        Ok(())
    }

    fn try_edit(&mut self, edit: &Edit) -> quakec_vm::Result<bool> {
        const MAX_ARGUMENTS: usize = 8;
        let Self { vm, world, .. } = self;
        match edit {
            Edit::Global(name, value) => {
                let words = words(vm, value)?;
                let found = vm.typed_global(name).filter(|it| it.0.words() as usize == words.len());
                let Some((_, global)) = found else { return Ok(false) };
                (0..).zip(words).for_each(|(at, word)| vm.store(global.skip(at), word));
            }
            Edit::Field(entity, name, value) => {
                let words = words(vm, value)?;
                let fits = |&index: &usize| vm.fields()[index].kind.words() as usize == words.len();
                let found = vm.field_index(name).filter(fits).and(vm.field::<Variant>(name));
                let Some(field) = found else { return Ok(false) };
                (0..).zip(words).for_each(|(at, word)| vm.set(*entity, field.skip(at), word));
                let stem = name.split(|&byte| byte == b'_').next();
                if matches!(stem, Some(b"origin" | b"mins" | b"maxs" | b"solid"))
                    && world.entities.is_live(*entity)
                {
                    world.link(vm, *entity);
                }
            }
            Edit::Call(this, name, values) => {
                let function = vm.function(name).filter(|_| values.len() <= MAX_ARGUMENTS);
                let Some(function) = function else { return Ok(false) };
                let mut arguments = vec![Variant::default(); values.len()];
                for (argument, value) in arguments.iter_mut().zip(values) {
                    argument.0.iter_mut().zip(words(vm, value)?).for_each(|(to, word)| *to = word);
                }
                world.steps.reset();
                world.set_time(vm, world.clock.time);
                vm.store(world.globals.this, *this);
                vm.call(world, function, &arguments[..])?;
            }
        }
        Ok(true)
    }
}
