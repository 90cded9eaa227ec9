//! A runner's inputs as entries, and back.

use glam::Vec3;
use qs_runner::{Buttons, Command, Input, Request, Text, Value};

use super::format::{self, Entry};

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

pub(crate) fn request(name: Vec<u8>, values: Vec<format::Value>) -> Request {
    let values = values.into_iter().map(|value| match value {
        format::Value::Float(float) => Value::Float(float),
        format::Value::Vector(vector) => Value::Vector(vector.into()),
        format::Value::Integer(integer) => Value::Integer(integer),
        format::Value::String(text) => Value::String(Text::new(text)),
        format::Value::Entity(number) => Value::Entity(number),
    });
    Request::new(Text::new(name), values)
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
