//! The commands of `clcfte_move`, which have times in place of lengths, and room for more controls.

use std::fmt;

use glam::{Vec2, Vec3};

use super::forms::{DecodeError, Reader, Result, Writer, angle_to_short, short_to_angle};
use super::show::{self, Show, show_fields};
use super::{Cursor, Dialect, UserCommand};

/// What only a client with [`Pext2::VRINPUTS`](super::Pext2::VRINPUTS) tells of. Start from the default.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    /// The weapon that the player has chosen, by the game's own number.
    pub weapon: u32,
    /// How brightly the player is lit.
    pub light_level: u32,
    /// The headset, the right hand and the left hand.
    pub devices: [Device; 3],
}

/// A headset or a controller.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Device {
    /// Which of the vectors the client knows.
    pub status: u32,
    /// Where it points, in degrees.
    pub angles: Vec3,
    /// How fast it turns.
    pub avelocity: Vec3,
    /// Where it is.
    pub origin: Vec3,
    /// How fast it moves.
    pub velocity: Vec3,
    /// The weapon in that hand.
    pub weapon: u32,
}

/// A command, with the moment at which it ends.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TimedCommand {
    /// The level's time by the client's reckoning, in milliseconds.
    pub time: u32,
    /// It has neither a number nor a length.
    pub command: UserCommand,
    /// The rest of the player's input.
    pub controls: Controls,
}

show_fields!(TimedCommand: time, command);

/// Commands that lie encoded in a buffer, oldest first.
#[derive(Clone, Copy)]
pub struct TimedCommands<'a> {
    count: u8,
    bytes: &'a [u8],
}

// The flags of the message.
const HAS_LOSS: u64 = 1;
const HAS_DELAY: u64 = 1 << 1;
const HAS_SEATS: u64 = 1 << 2;
const HAS_COUNT: u64 = 1 << 3;
const HAS_ACKS: u64 = 1 << 4;
const USUAL_COUNT: u64 = 3;

// The flags of a command, by bit. What is left out is as in the command before.
const ANGLES: [u8; 3] = [0, 1, 2];
const SPEEDS: [u8; 3] = [3, 4, 7];
const BUTTONS: u8 = 5;
const IMPULSE: u8 = 6;
/// Angles are whole shorts and not steps of a byte; speeds are any number and not fives.
const WHOLE_ANGLES: u8 = 8;
const WHOLE_SPEEDS: u8 = 9;
const WEAPON: u8 = 10;
const CURSOR: u8 = 11;
const LIGHT_LEVEL: u8 = 12;
const DEVICES: [u8; 3] = [13, 14, 15];
/// A developer's client adds the length that it reckons with.
const LENGTH: u8 = 18;
const EVERYTHING: u64 = 0xffff;
/// A device has a flag for each of its fields.
const WHOLE_DEVICE: u64 = 0x3f;

impl<'a> TimedCommands<'a> {
    /// Encodes up to 255 commands over whatever `buffer` holds.
    pub fn pack(commands: impl IntoIterator<Item = TimedCommand>, buffer: &'a mut Vec<u8>) -> Self {
        buffer.clear();
        let (mut count, mut time) = (0, 0);
        for command in commands.into_iter().take(u8::MAX.into()) {
            command.write(time, &mut Writer::new(Dialect::FTE, buffer));
            (count, time) = (count + 1, command.time);
        }
        Self { count, bytes: buffer }
    }

    /// The commands, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = TimedCommand> + use<'a> {
        let (mut input, mut last) =
            (Reader::new(Dialect::FTE, self.bytes), TimedCommand::default());
        (0..self.count).map(move |_| {
            _ = last.read_next(&mut input);
            last
        })
    }
}

impl TimedCommand {
    fn write(&self, last_time: u32, out: &mut Writer<'_>) {
        let Self { time, command, controls } = self;
        let turn = |angles: Vec3| angles.to_array().map(|it| angle_to_short(it) as i16);
        out.varint(EVERYTHING).varint(time.wrapping_sub(last_time).into());
        out.shorts(turn(command.angles));
        for speed in command.movement.to_array().map(|it| i64::from(it as i16)) {
            out.varint((speed << 1 ^ speed >> 63) as u64);
        }
        for number in [command.buttons, command.impulse, controls.weapon] {
            out.varint(number.into());
        }
        let Cursor { screen, start, impact, entity } = command.cursor;
        let [x, y] = (screen * Cursor::SCALE).round().to_array().map(|it| it as i16);
        out.signed_short(x).signed_short(y).vector(start).vector(impact).entity(entity);
        out.varint(controls.light_level.into());
        for device in controls.devices {
            out.varint(WHOLE_DEVICE).varint(device.status.into());
            out.shorts(turn(device.angles)).shorts(turn(device.avelocity));
            out.vector(device.origin).vector(device.velocity).varint(device.weapon.into());
        }
    }

    /// Becomes the next command.
    fn read_next(&mut self, input: &mut Reader<'_>) -> Result<()> {
        let Self { time, command, controls } = self;
        let flags = input.varint()?;
        if flags & !(EVERYTHING | 1 << LENGTH) != 0 {
            return Err(DecodeError::Unsupported("an unknown field of a command"));
        }
        let has = |bit: u8| flags >> bit & 1 != 0;
        *time = time.wrapping_add(input.varint()? as u32);
        input.optional(has(LENGTH), Reader::varint)?;
        for axis in (0..3).filter(|&axis| has(ANGLES[axis])) {
            command.angles[axis] = short_to_angle(match has(WHOLE_ANGLES) {
                true => input.short()?,
                false => angle_to_short(command.angles[axis])
                    .wrapping_add_signed((input.byte()? as i8).into()),
            });
        }
        for axis in (0..3).filter(|&axis| has(SPEEDS[axis])) {
            command.movement[axis] = f32::from(match has(WHOLE_SPEEDS) {
                true => input.varint().map(|it| (it >> 1) as i16 ^ -((it & 1) as i16))?,
                false => i16::from(input.byte()? as i8) * 5,
            });
        }
        number(input, has(BUTTONS), &mut command.buttons)?;
        number(input, has(IMPULSE), &mut command.impulse)?;
        number(input, has(WEAPON), &mut controls.weapon)?;
        if has(CURSOR) {
            let screen = Vec2::new(input.signed_short()?.into(), input.signed_short()?.into());
            let (start, impact, entity) = (input.vector()?, input.vector()?, input.entity()?);
            command.cursor = Cursor { screen: screen / Cursor::SCALE, start, impact, entity };
        }
        number(input, has(LIGHT_LEVEL), &mut controls.light_level)?;
        let devices = controls.devices.iter_mut().zip(DEVICES);
        devices.filter(|(_, bit)| has(*bit)).try_for_each(|(device, _)| device.read_next(input))
    }
}

impl Device {
    fn read_next(&mut self, input: &mut Reader<'_>) -> Result<()> {
        let flags = input.varint()?;
        let has = |bit: u8| flags >> bit & 1 != 0;
        number(input, has(0), &mut self.status)?;
        for (bit, angles) in [(1, &mut self.angles), (2, &mut self.avelocity)] {
            *angles = input.optional(has(bit), Reader::turn)?.unwrap_or(*angles);
        }
        for (bit, vector) in [(3, &mut self.origin), (4, &mut self.velocity)] {
            *vector = input.optional(has(bit), Reader::vector)?.unwrap_or(*vector);
        }
        number(input, has(5), &mut self.weapon)
    }
}

fn number(input: &mut Reader<'_>, is_there: bool, value: &mut u32) -> Result<()> {
    *value = input.optional(is_there, Reader::varint)?.map_or(*value, |it| it as u32);
    Ok(())
}

impl Writer<'_> {
    pub(super) fn timed_move(&mut self, loss: u8, commands: TimedCommands<'_>) -> &mut Self {
        self.varint(HAS_COUNT | HAS_LOSS).varint(commands.count.into()).byte(loss);
        self.bytes(commands.bytes)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn timed_move(&mut self) -> Result<(u8, TimedCommands<'a>)> {
        let flags = self.varint()?;
        let seats = self.optional(flags & HAS_SEATS != 0, Self::varint)?.unwrap_or(1);
        let count = self.optional(flags & HAS_COUNT != 0, Self::varint)?.unwrap_or(USUAL_COUNT);
        let (1, Ok(count), 0) = (seats, u8::try_from(count), flags / (2 * HAS_ACKS)) else {
            return Err(DecodeError::Unsupported("a split screen, or too many commands"));
        };
        let loss = self.optional(flags & HAS_LOSS != 0, Self::byte)?.unwrap_or(0);
        self.optional(flags & HAS_DELAY != 0, Self::byte)?;
        // The channel's header acknowledges the same packets.
        let acks = self.optional(flags & HAS_ACKS != 0, Self::varint)?.unwrap_or(0);
        (0..acks).try_for_each(|_| self.long().map(drop))?;
        let (all, mut command) = (self.unread(), TimedCommand::default());
        (0..count).try_for_each(|_| command.read_next(self))?;
        Ok((loss, TimedCommands { count, bytes: &all[..all.len() - self.unread().len()] }))
    }
}

impl PartialEq for TimedCommands<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes || self.iter().eq(other.iter())
    }
}

impl fmt::Debug for TimedCommands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl Show for TimedCommands<'_> {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show::list(self.iter(), f)
    }
}
