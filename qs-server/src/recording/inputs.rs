//! A runner's inputs as entries, and back.

use glam::Vec3;
use qs_runner::{Buttons, Command, Input, Request, Text, Value};
use quakec_vm::Entity;

use super::format::{self, Entry};
use crate::Edit;

/// `None` for an input that neither a script nor an operator gives.
pub(crate) fn entry(input: &Input) -> Option<Entry> {
    Some(match input {
        Input::Console(_) => Entry::Console(Vec::new()),
        Input::ClientCommand(player, line) => {
            Entry::ClientCommand(player.get() as u8, line.to_vec())
        }
        Input::Request(player, request) => Entry::Request {
            player: player.get() as u8,
            name: request.name.to_vec(),
            values: request.values.iter().map(stored_value).collect::<Option<_>>()?,
        },
        Input::Subscribe(player) => Entry::Join(player.get() as u8),
        Input::Leave(player) => Entry::Leave(player.get() as u8),
        _ => return None,
    })
}

pub(crate) fn stored_edit(edit: &Edit) -> Option<Entry> {
    Some(match edit {
        Edit::Global(name, value) => Entry::SetGlobal(name.to_vec(), stored_value(value)?),
        Edit::Field(entity, name, value) => {
            Entry::SetField(entity.number(), name.to_vec(), stored_value(value)?)
        }
        Edit::Call(this, name, values) => {
            let values = values.iter().map(stored_value).collect::<Option<_>>()?;
            Entry::Call(this.number(), name.to_vec(), values)
        }
    })
}

pub(crate) fn edit(entry: Entry) -> Option<Edit> {
    Some(match entry {
        Entry::SetGlobal(name, stored) => Edit::Global(name.into(), value(stored)),
        Entry::SetField(entity, name, stored) => {
            Edit::Field(Entity::new(entity), name.into(), value(stored))
        }
        Entry::Call(this, name, values) => {
            Edit::Call(Entity::new(this), name.into(), values.into_iter().map(value).collect())
        }
        _ => return None,
    })
}

fn stored_value(value: &Value) -> Option<format::Value> {
    Some(match value {
        Value::Float(float) => format::Value::Float(*float),
        Value::Vector(vector) => format::Value::Vector(vector.to_array()),
        Value::Integer(integer) => format::Value::Integer(*integer),
        Value::String(text) => format::Value::String(text.to_vec()),
        Value::Entity(number) => format::Value::Entity(*number),
        _ => return None,
    })
}

fn value(stored: format::Value) -> Value {
    match stored {
        format::Value::Float(float) => Value::Float(float),
        format::Value::Vector(vector) => Value::Vector(vector.into()),
        format::Value::Integer(integer) => Value::Integer(integer),
        format::Value::String(text) => Value::String(Text::new(text)),
        format::Value::Entity(number) => Value::Entity(number),
    }
}

pub(crate) fn request(name: Vec<u8>, values: Vec<format::Value>) -> Request {
    Request::new(Text::new(name), values.into_iter().map(value))
}

pub(crate) fn stored_command(command: &Command) -> format::Command {
    let [angles, movement] =
        [command.angles, command.movement].map(|it| it.to_array().map(f32::to_bits));
    format::Command { angles, movement, buttons: command.buttons.bits(), impulse: command.impulse }
}

/// Fills in a command that the clock has timed.
pub(crate) fn command(stored: &format::Command, command: &mut Command) {
    [command.angles, command.movement] =
        [stored.angles, stored.movement].map(|it| Vec3::from(it.map(f32::from_bits)));
    (command.buttons, command.impulse) =
        (Buttons::from_bits_retain(stored.buttons), stored.impulse);
}
