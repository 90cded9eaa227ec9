//! [`Clc`]: what a client tells a server.

use std::fmt;

use glam::{Vec2, Vec3};

use super::forms::{DecodeError, Reader, Result, Writer, angle_to_short, short_to_angle};
use super::show::{self, Show, show_fields};
use super::table::{DarkPlaces, Layouts, NetQuake, QuakeWorld, layouts, messages};
use super::{Arguments, Dialect, Protocol, TimedCommands};

messages! {
    /// A message from the client.
    #[allow(clippy::large_enum_variant, reason = "a message owns no memory")]
    pub enum Clc<'a> {
        /// Nothing.
        "clc_nop" Nop,
        /// The percentage of packets that the client loses, and its last three commands, oldest
        /// first. The checksum guards nothing, now that anybody can work it out.
        "clc_move" Move { checksum: u8, loss: u8, commands: [UserCommand; 3] },
        /// A console command.
        "clc_stringcmd" StringCmd { text: &'a [u8] },
        /// The client's ordinary entities are in step with the server's, as of this packet.
        "clc_delta" Delta { sequence: u8 },
        /// A spectator wants to be at this point.
        "clc_tmove" TMove { origin: Vec3 },
        /// CSQC calls a `CSEv_` function.
        "clcfte_qcrequest" QcRequest { arguments: Arguments<'a>, name: &'a [u8] },
        /// Where the cursor is on the screen, × 32,767, and what it points at.
        "clcfte_prydoncursor" PrydonCursor { x: i16, y: i16, start: Vec3, impact: Vec3, entity: u32 },
        /// A piece of speech. A client counts its utterances, and the pieces of each.
        "clcfte_voicechat" VoiceChat { generation: u8, sequence: u8, data: &'a [u8] },
        /// What stands for [`Move`](Self::Move) with [`Pext2::VRINPUTS`](super::Pext2::VRINPUTS).
        "clcfte_move" TimedMove { loss: u8, commands: TimedCommands<'a> },
        /// DarkPlaces' command, which has a [time](UserCommand::time) and no length.
        "clcdp_move" DarkPlacesMove { command: UserCommand },
        /// NetQuake's, whose time is that of the last packet that the client has had.
        "clcnq_move" NetQuakeMove { command: UserCommand },
        /// The client has this frame of `svc_entities`.
        "clc_ackframe" AckFrame { frame: u32 },
        /// The client has this part of its download.
        "clc_ackdownloaddata" AckDownloadData { offset: u32, length: u16 },
        /// The client leaves.
        "clc_disconnect" Disconnect,
        /// Bytes that go as they are.
        "opaque" Opaque { bytes: &'a [u8] },
    }
}

layouts! {
    QuakeWorld for Clc<'a> in dialect;
    1 Nop {};
    3 Move { checksum: byte, loss: byte, commands: commands };
    4 StringCmd { text: string };
    5 Delta { sequence: byte };
    6 TMove { origin: point };
    81 QcRequest { arguments: arguments, name: string };
    82 PrydonCursor { x: signed_short, y: signed_short, start: vector, impact: vector, entity: entity };
    83 VoiceChat { generation: byte, sequence: byte, data: counted } if data.len() <= 0xffff;
    85 TimedMove { loss & commands: timed_move };
}

layouts! {
    NetQuake for Clc<'a> in dialect;
    1 Nop {};
    2 Disconnect {};
    3 NetQuakeMove { command: netquake_command };
    4 StringCmd { text: string };
}

layouts! {
    DarkPlaces for Clc<'a> in dialect;
    1 Nop {};
    2 Disconnect {};
    3 DarkPlacesMove { command: darkplaces_command };
    4 StringCmd { text: string };
    50 AckFrame { frame: long };
    51 AckDownloadData { offset: long, length: short };
}

impl<'a> Clc<'a> {
    /// Appends the message, and gives whether the dialect has a form for it. If not, nothing is
    /// written. Values are rounded to that form, and text ends at its first NUL.
    pub fn encode(&self, dialect: Dialect, out: &mut Vec<u8>) -> bool {
        if let Self::Opaque { bytes } = self {
            out.extend_from_slice(bytes);
            return true;
        }
        match dialect.protocol {
            Protocol::QuakeWorld => QuakeWorld::write(self, &mut Writer::new(dialect, out)),
            Protocol::DarkPlaces => DarkPlaces::write(self, &mut Writer::new(dialect, out)),
            _ => NetQuake::write(self, &mut Writer::new(dialect, out)),
        }
    }

    /// Takes one message.
    ///
    /// # Errors
    ///
    /// The bytes are not one. A message has no length, so nothing after them can be read either.
    #[doc(alias = "SV_ExecuteClientMessage")]
    pub fn decode(input: &mut Reader<'a>) -> Result<Self> {
        let number = input.byte()?;
        let message = match input.dialect.protocol {
            Protocol::QuakeWorld => QuakeWorld::read(number, input)?,
            Protocol::DarkPlaces => DarkPlaces::read(number, input)?,
            _ => NetQuake::read(number, input)?,
        };
        message.ok_or(DecodeError::UnknownMessage(number))
    }
}

/// A player's view, movement and buttons for a moment. Start from the default.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "usercmd_t")]
pub struct UserCommand {
    /// The client's number for it. In QuakeWorld that is its packet's, and is not in the message.
    /// In DarkPlaces it is 0 if the client does not predict.
    pub sequence: u32,
    /// Pitch, yaw and roll, from -180 up to 180.
    pub angles: Vec3,
    /// The wanted speeds: forward, sideways and up.
    pub movement: Vec3,
    /// The buttons held. QuakeWorld sends the first 8.
    pub buttons: u32,
    /// An impulse up to 255, or 0 for none.
    pub impulse: u32,
    /// Its length. A server never lets them add up to more than the time since the client connected.
    pub msec: u8,
    /// The last that the client told of. It goes in [a message of its own](Clc::PrydonCursor).
    pub cursor: Cursor,
    /// What a DarkPlaces client takes the level's time to be as the command ends.
    pub time: Option<f32>,
}

/// A player's mouse cursor. Games also use it to carry values of their own.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cursor {
    /// Where it is on the screen, from -1 to 1.
    pub screen: Vec2,
    /// Where a line through it starts.
    pub start: Vec3,
    /// Where that line ends.
    pub impact: Vec3,
    /// The entity that the line meets. The number may be out of range.
    pub entity: u32,
}

impl Cursor {
    /// What the message has for an edge of the screen.
    pub(super) const SCALE: f32 = 32767.0;

    pub(crate) fn of_message([x, y]: [i16; 2], start: Vec3, impact: Vec3, entity: u32) -> Self {
        Self { screen: Vec2::new(x.into(), y.into()) * (1.0 / Self::SCALE), start, impact, entity }
    }
}

impl From<Cursor> for Clc<'_> {
    fn from(Cursor { screen, start, impact, entity }: Cursor) -> Self {
        let [x, y] = (screen * Cursor::SCALE).to_array().map(|it| it as i16);
        Self::PrydonCursor { x, y, start, impact, entity }
    }
}

show_fields!(UserCommand: angles, movement, buttons, impulse, msec, time);

impl Show for [UserCommand; 3] {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show::list(*self, f)
    }
}

/// A command is a byte of these flags, the flagged fields, and its length. The first six fields are
/// shorts. One that is left out keeps the value of the command before, and the first starts from 0.
const COMMAND_FLAGS: [u8; 8] = [1, 128, 2, 4, 8, 16, 32, 64];

fn has_fine_aim(dialect: Dialect) -> bool {
    dialect.is_proquake || dialect.protocol == Protocol::FitzQuake
}

impl Writer<'_> {
    fn netquake_command(&mut self, command: UserCommand) -> &mut Self {
        let form = if has_fine_aim(self.dialect()) { Self::turn } else { Self::angles };
        form(self.float(command.time.unwrap_or(0.0)), command.angles);
        self.shorts(command.movement.to_array().map(|it| it as i16));
        self.byte(command.buttons as u8).byte(command.impulse as u8)
    }

    fn darkplaces_command(&mut self, command: UserCommand) -> &mut Self {
        let Cursor { screen, start, impact, entity } = command.cursor;
        self.long(command.sequence).float(command.time.unwrap_or(0.0)).turn(command.angles);
        self.shorts(command.movement.to_array().map(|it| it as i16));
        self.long(command.buttons).byte(command.impulse as u8);
        (screen * Cursor::SCALE)
            .to_array()
            .into_iter()
            .for_each(|it| _ = self.signed_short(it as i16));
        self.vector(start).vector(impact).entity(entity)
    }

    fn commands(&mut self, commands: [UserCommand; 3]) -> &mut Self {
        self.command_deltas(&commands)
    }

    pub(super) fn command_deltas(&mut self, commands: &[UserCommand]) -> &mut Self {
        let mut last = [0; 8];
        for command in commands {
            let [pitch, yaw, roll] = command.angles.to_array().map(angle_to_short);
            let [forward, side, up] = command.movement.to_array().map(|it| it as i16 as u16);
            let [buttons, impulse] = [command.buttons, command.impulse].map(|it| it as u16 & 255);
            let fields = [pitch, yaw, roll, forward, side, up, buttons, impulse];
            let changed = (0..8).filter(|&at| fields[at] != last[at]);
            self.byte(changed.clone().map(|at| COMMAND_FLAGS[at]).sum());
            for at in changed {
                if at < 6 {
                    self.short(fields[at])
                } else {
                    self.low_byte(fields[at])
                };
            }
            self.byte(command.msec);
            last = fields;
        }
        self
    }
}

impl Reader<'_> {
    fn netquake_command(&mut self) -> Result<UserCommand> {
        Ok(UserCommand {
            time: Some(self.float()?),
            angles: if has_fine_aim(self.dialect) { self.turn()? } else { self.angles()? },
            movement: self.shorts()?.map(f32::from).into(),
            buttons: self.byte()?.into(),
            impulse: self.byte()?.into(),
            ..UserCommand::default()
        })
    }

    fn darkplaces_command(&mut self) -> Result<UserCommand> {
        Ok(UserCommand {
            sequence: self.long()?,
            time: Some(self.float()?),
            angles: self.turn()?,
            movement: self.shorts()?.map(f32::from).into(),
            buttons: self.long()?,
            impulse: self.byte()?.into(),
            msec: 0,
            cursor: Cursor::of_message(
                [self.signed_short()?, self.signed_short()?],
                self.vector()?,
                self.vector()?,
                self.entity()?,
            ),
        })
    }

    fn commands(&mut self) -> Result<[UserCommand; 3]> {
        self.command_deltas()
    }

    pub(super) fn command_deltas<const N: usize>(&mut self) -> Result<[UserCommand; N]> {
        let (mut commands, mut fields) = ([UserCommand::default(); N], [0; 8]);
        for command in &mut commands {
            let flags = self.byte()?;
            for at in (0..8).filter(|&at| flags & COMMAND_FLAGS[at] != 0) {
                fields[at] = if at < 6 { self.short()? } else { self.low_byte()? };
            }
            let [pitch, yaw, roll, forward, side, up, buttons, impulse] = fields;
            command.angles = [pitch, yaw, roll].map(short_to_angle).into();
            command.movement = [forward, side, up].map(|it| f32::from(it as i16)).into();
            (command.buttons, command.impulse) = (buttons.into(), impulse.into());
            command.msec = self.byte()?;
        }
        Ok(commands)
    }
}
