//! Reads the messages in a client's packet.

use glam::Vec3;
use nom::bytes::complete::{tag, take, take_till};
use nom::combinator::{cond, fail};
use nom::number::complete::{le_f32, le_i16, le_i32, le_u16, u8 as byte};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use crate::wire::event::{Argument, UserCommand};

const MAX_ARGUMENTS: usize = 8;

pub(super) enum Message<'a> {
    Nothing,
    /// The share of packets that the client has lost, and its last three commands, oldest first.
    Move(u8, [UserCommand; 3]),
    Line(&'a [u8]),
    /// The client's ordinary entities are in step with the server's.
    HoldsEntities,
    Teleport(Vec3),
    Request(&'a [u8], Vec<Argument>),
}

pub(super) fn message(input: &[u8]) -> IResult<&[u8], Message<'_>> {
    let (input, kind) = byte(input)?;
    match kind {
        1 => Ok((input, Message::Nothing)),
        3 => {
            // The checksum guards nothing, now that anybody can work it out.
            let (input, (_, loss)) = (byte, byte).parse(input)?;
            let (input, oldest) = command(input, UserCommand::default())?;
            let (input, older) = command(input, oldest)?;
            let (input, newest) = command(input, older)?;
            Ok((input, Message::Move(loss, [oldest, older, newest])))
        }
        4 => string.map(Message::Line).parse(input),
        5 => byte.map(|_| Message::HoldsEntities).parse(input),
        6 => vector.map(Message::Teleport).parse(input),
        81 => request(input),
        // A client sends its cursor even to a server that did not ask for it.
        82 => (take(4_usize), vector, vector, entity).map(|_| Message::Nothing).parse(input),
        _ => fail().parse(input),
    }
}

fn string(input: &[u8]) -> IResult<&[u8], &[u8]> {
    terminated(take_till(|byte| byte == 0), tag("\0")).parse(input)
}

fn vector(input: &[u8]) -> IResult<&[u8], Vec3> {
    (le_f32, le_f32, le_f32).map(Vec3::from).parse(input)
}

fn entity(input: &[u8]) -> IResult<&[u8], u32> {
    let (input, first) = le_u16(input)?;
    let (input, low) = cond(first >= 0x8000, byte).parse(input)?;
    Ok((input, low.map_or(first.into(), |low| u32::from(first & 0x7fff) << 8 | u32::from(low))))
}

/// A field that is left out keeps the value of the command before.
fn command(input: &[u8], mut command: UserCommand) -> IResult<&[u8], UserCommand> {
    let (mut input, flags) = byte(input)?;
    let UserCommand { angles, movement, buttons, impulse, .. } = &mut command;
    for (vector, bits, unit) in
        [(angles, [1, 128, 2], 360.0 / 65536.0), (movement, [4, 8, 16], 1.0)]
    {
        for axis in (0..3).filter(|&axis| flags & bits[axis] != 0) {
            (input, vector[axis]) = le_i16.map(|value| f32::from(value) * unit).parse(input)?;
        }
    }
    for (field, _) in [(buttons, 32), (impulse, 64)].into_iter().filter(|it| flags & it.1 != 0) {
        (input, *field) = byte.map(u32::from).parse(input)?;
    }
    (input, command.msec) = byte(input)?;
    Ok((input, command))
}

fn request(mut input: &[u8]) -> IResult<&[u8], Message<'_>> {
    let mut arguments = Vec::new();
    while arguments.len() <= MAX_ARGUMENTS {
        let (rest, kind) = byte(input)?;
        let skip = |bytes: usize| take(bytes).map(|_| Argument::Other).parse(rest);
        let argument;
        (input, argument) = match (kind, arguments.last()) {
            (0, _) => {
                let (rest, name) = string(rest)?;
                return Ok((rest, Message::Request(name, arguments)));
            }
            (1, _) => string.map(|text| Argument::String(text.into())).parse(rest)?,
            (2, _) => le_f32.map(Argument::Float).parse(rest)?,
            (3, _) => vector.map(Argument::Vector).parse(rest)?,
            (4, _) => entity.map(Argument::Entity).parse(rest)?,
            (8, _) => le_i32.map(Argument::Integer).parse(rest)?,
            // Bytes behind a pointer, which the value before it counts.
            (7, Some(&Argument::Integer(length))) => skip(length as u32 as usize)?,
            // A 64-bit integer, in which each leading 1 bit announces another byte.
            (10 | 11, _) => skip(1 + byte(rest)?.1.leading_ones() as usize)?,
            (12, _) => skip(8)?,
            // Which of a split screen's players it is from. There is only one.
            (200.., _) => {
                input = rest;
                continue;
            }
            _ => skip(4)?,
        };
        arguments.push(argument);
    }
    fail().parse(input)
}
