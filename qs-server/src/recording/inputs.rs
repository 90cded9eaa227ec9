//! A runner's inputs as entries, and back.

use glam::Vec3;
use qs_runner::{Buttons, Command, Input, Request, Text, Value};

use super::v1::{self, Entry};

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

fn stored_value(value: &Value) -> Option<v1::Value> {
    Some(match value {
        Value::Float(float) => v1::Value::Float(*float),
        Value::Vector(vector) => v1::Value::Vector(vector.to_array()),
        Value::Integer(integer) => v1::Value::Integer(*integer),
        Value::String(text) => v1::Value::String(text.to_vec()),
        Value::Entity(number) => v1::Value::Entity(*number),
        _ => return None,
    })
}

pub(crate) fn request(name: Vec<u8>, values: Vec<v1::Value>) -> Request {
    let values = values.into_iter().map(|value| match value {
        v1::Value::Float(float) => Value::Float(float),
        v1::Value::Vector(vector) => Value::Vector(vector.into()),
        v1::Value::Integer(integer) => Value::Integer(integer),
        v1::Value::String(text) => Value::String(Text::new(text)),
        v1::Value::Entity(number) => Value::Entity(number),
    });
    Request::new(Text::new(name), values)
}

pub(crate) fn stored_command(command: &Command) -> v1::Command {
    let [angles, movement] =
        [command.angles, command.movement].map(|it| it.to_array().map(f32::to_bits));
    v1::Command { angles, movement, buttons: command.buttons.bits(), impulse: command.impulse }
}

/// Fills in a command that the clock has timed.
pub(crate) fn command(stored: &v1::Command, command: &mut Command) {
    [command.angles, command.movement] =
        [stored.angles, stored.movement].map(|it| Vec3::from(it.map(f32::from_bits)));
    (command.buttons, command.impulse) =
        (Buttons::from_bits_retain(stored.buttons), stored.impulse);
}
