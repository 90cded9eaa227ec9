//! A client's commands and requests, in the runner's terms.

use qs_network::protocol::{Argument, UserCommand};

use crate::value::{Buttons, Command, Request, Text, Value};

pub(super) fn command(sent: UserCommand) -> Command {
    let mut command = Command::new(sent.sequence, sent.msec.into());
    (command.angles, command.movement) = (sent.angles, sent.movement);
    command.buttons = Buttons::from_bits_retain(sent.buttons);
    (command.impulse, command.cursor, command.time) = (sent.impulse, sent.cursor, sent.time);
    command
}

/// `None` if it has a value of a type that is not supported.
pub(super) fn request(name: Vec<u8>, arguments: Vec<Argument>) -> Option<Request> {
    Some(Request::new(name, arguments.into_iter().map(value).collect::<Option<Vec<_>>>()?))
}

fn value(argument: Argument) -> Option<Value> {
    Some(match argument {
        Argument::String(text) => Value::String(Text::new(text)),
        Argument::Float(float) => Value::Float(float),
        Argument::Vector(vector) => Value::Vector(vector),
        Argument::Entity(number) => Value::Entity(number),
        Argument::Integer(integer) => Value::Integer(integer),
        _ => return None,
    })
}
