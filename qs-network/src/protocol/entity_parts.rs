//! The fields of an entity's delta that have layouts of their own.

use std::fmt;

use super::forms::{DecodeError, Reader, Result, Writer};
use super::show::{Show, show_fields};
use super::{Dialect, Pext2, PredInfo, RenderFlags, Solid};

#[inline]
pub(super) fn has_exact_boxes(dialect: Dialect) -> bool {
    dialect.pext2.contains(Pext2::NEWSIZEENCODING)
}

/// A byte of flags says which of these follow: three wanted speeds, the movetype, the velocity along
/// the ground, that upwards, and the milliseconds.
impl PredInfo {
    pub(super) fn write(&self, out: &mut Writer<'_>) {
        let [forward, side, up] = self.movement.map(|speed| speed != 0);
        let (flat, vertical) = (self.velocity[..2] != [0; 2], self.velocity[2] != 0);
        let present = [forward, side, up, true, flat, vertical, self.msec != 0];
        out.byte(present.into_iter().rev().fold(0, |bits, bit| bits << 1 | u8::from(bit)));
        for speed in self.movement.into_iter().filter(|&speed| speed != 0) {
            out.signed_short(speed);
        }
        out.byte(
            self.movetype & 63 | u8::from(self.jump_held) << 6 | u8::from(self.on_ground) << 7,
        );
        for (speed, _) in self.velocity.into_iter().zip([flat, flat, vertical]).filter(|it| it.1) {
            out.signed_short(speed);
        }
        if self.msec != 0 {
            out.byte(self.msec);
        }
    }

    pub(super) fn read(input: &mut Reader<'_>) -> Result<Self> {
        let flags = input.byte()?;
        let has = |bit: u8| flags >> bit & 1 != 0;
        if has(7) {
            return Err(DecodeError::Unsupported("a player's view angles or weapon frame"));
        }
        let speeds = |input: &mut Reader<'_>, bits: [u8; 3]| {
            let mut speeds = [0; 3];
            for axis in (0..3).filter(|&axis| has(bits[axis])) {
                speeds[axis] = input.signed_short()?;
            }
            Ok(speeds)
        };
        let movement = speeds(input, [0, 1, 2])?;
        let kind = input.optional(has(3), Reader::byte)?.unwrap_or(0);
        Ok(Self {
            movetype: kind & 63,
            jump_held: kind & 64 != 0,
            on_ground: kind & 128 != 0,
            movement,
            velocity: speeds(input, [4, 4, 5])?,
            msec: input.optional(has(6), Reader::byte)?.unwrap_or(0),
        })
    }
}

show_fields!(PredInfo: movetype, on_ground, jump_held, movement, velocity, msec);

/// With exact boxes, a byte says what follows. Without them a short holds three sides in eighths.
impl Solid {
    const NAMED: [Self; 4] = [Self::NOT, Self::MODEL, Self(0x8020_1810), Self(0x8040_1820)];
    const IN_SHORT: u8 = 16;
    const IN_LONG: u8 = 32;
    const LOWEST_TOP: u32 = 32768 - 32;

    pub(super) fn write(self, out: &mut Writer<'_>) {
        let exact = has_exact_boxes(out.dialect());
        let eighths = |units: u32, most| (units / 8).min(most) as u16;
        match self {
            Self::NOT | Self::MODEL if exact => out.flag(self == Self::MODEL),
            Self(packed) if exact => out.byte(Self::IN_LONG).long(packed),
            Self::NOT | Self::MODEL => out.short(self.0 as u16),
            Self(packed) => out.short(
                eighths(packed & 255, 31)
                    | eighths(packed >> 8 & 255, 31) << 5
                    | eighths((packed >> 16).saturating_sub(Self::LOWEST_TOP), 63) << 10,
            ),
        };
    }

    pub(super) fn read(input: &mut Reader<'_>) -> Result<Self> {
        match input.optional(has_exact_boxes(input.dialect), Reader::byte)? {
            Some(Self::IN_LONG) => input.long().map(Self),
            None | Some(Self::IN_SHORT) => Ok(match Self(input.short()?.into()) {
                named @ (Self::NOT | Self::MODEL) => named,
                Self(short) => {
                    let [radius, down, top] =
                        [short & 31, short >> 5 & 31, short >> 10].map(|it| it * 8);
                    Self(radius | down << 8 | (top + Self::LOWEST_TOP) << 16)
                }
            }),
            Some(name) => (Self::NAMED.get(usize::from(name)).copied())
                .ok_or(DecodeError::Unsupported("an unknown kind of solid")),
        }
    }
}

impl Show for Solid {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NOT => f.write_str("not"),
            Self::MODEL => f.write_str("model"),
            Self(packed) => [packed & 255, packed >> 8 & 255, (packed >> 16).wrapping_sub(32768)]
                .map(u32::cast_signed)
                .show(f),
        }
    }
}

impl Show for RenderFlags {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bits().show(f)
    }
}
