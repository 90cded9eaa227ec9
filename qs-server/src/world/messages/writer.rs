//! The forms that values take in a message.

use glam::Vec3;
use quakec_vm::{Entity, Error, Result, to_int};

/// The first byte of each message that the engine writes.
pub(crate) mod svc {
    pub(crate) const SET_VIEW: u8 = 5;
    pub(crate) const SOUND: u8 = 6;
    pub(crate) const PRINT: u8 = 8;
    pub(crate) const STUFF_TEXT: u8 = 9;
    pub(crate) const FRAGS: u8 = 14;
    pub(crate) const PARTICLE: u8 = 18;
    pub(crate) const DAMAGE: u8 = 19;
    pub(crate) const STATIC_ENTITY: u8 = 20;
    pub(crate) const TEMP_ENTITY: u8 = 23;
    pub(crate) const PAUSE: u8 = 24;
    pub(crate) const CENTERPRINT: u8 = 26;
    pub(crate) const STATIC_SOUND: u8 = 29;
    pub(crate) const STAT: u8 = 38;
    pub(crate) const MUZZLE_FLASH: u8 = 39;
    pub(crate) const USER_INFO: u8 = 40;
    pub(crate) const SET_INFO: u8 = 51;
    pub(crate) const LONG_SOUND: u8 = 55;
    pub(crate) const SPRITE: u8 = 74;
    pub(crate) const WIDE_SPRITE: u8 = 75;
    pub(crate) const PRECACHE: u8 = 77;
    pub(crate) const TRAIL_PARTICLES: u8 = 80;
    pub(crate) const POINT_PARTICLES: u8 = 81;
    pub(crate) const ONE_POINT_PARTICLE: u8 = 82;
    pub(crate) const WIDE_STATIC_SOUND: u8 = 94;
}

/// Appends values to a message, little-endian.
pub(crate) struct Writer<'a> {
    pub out: &'a mut Vec<u8>,
    /// `sv_bigcoords`: floats and 16-bit turns, rather than 16-bit eighths and 8-bit turns.
    pub big_coords: bool,
}

/// Half away from zero.
fn round(x: f32) -> i32 {
    to_int(if x >= 0.0 { x + 0.5 } else { x - 0.5 })
}

impl Writer<'_> {
    /// The longest message that a program can write in one go.
    const MAX: usize = 1 << 18;

    /// Fails if a program has written too much.
    #[inline]
    pub(crate) fn check_length(&self) -> Result<()> {
        if self.out.len() > Self::MAX {
            return Err(Error::limit("bytes in a message", Self::MAX));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub(crate) fn byte(&mut self, value: u8) -> &mut Self {
        self.out.push(value);
        self
    }

    #[inline]
    pub(crate) fn short(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    #[inline]
    pub(crate) fn long(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    #[inline]
    pub(crate) fn float(&mut self, value: f32) -> &mut Self {
        self.long(value.to_bits())
    }

    /// Big-endian in as few bytes as it needs. Each leading 1 bit announces another byte.
    pub(crate) fn varint(&mut self, value: u64) -> &mut Self {
        let more = (value.checked_ilog2().unwrap_or(0) / 7).min(8);
        let first = (0xff00_u16 >> more) as u8 | value.checked_shr(8 * more).unwrap_or(0) as u8;
        self.byte(first).bytes(&value.to_be_bytes()[8 - more as usize..])
    }

    /// Text up to its first NUL, and a NUL.
    pub(crate) fn string(&mut self, text: &[u8]) -> &mut Self {
        self.bytes(text.split(|&byte| byte == 0).next().unwrap_or_default()).byte(0)
    }

    #[inline]
    pub(crate) fn coord(&mut self, value: f32) -> &mut Self {
        if self.big_coords { self.float(value) } else { self.short(round(value * 8.0) as u16) }
    }

    pub(crate) fn point(&mut self, point: Vec3) -> &mut Self {
        self.coord(point.x).coord(point.y).coord(point.z)
    }

    #[inline]
    pub(crate) fn angle(&mut self, degrees: f32) -> &mut Self {
        if self.big_coords {
            self.short(round(degrees * (65536.0 / 360.0)) as u16)
        } else {
            self.byte(round(degrees * (256.0 / 360.0)) as u8)
        }
    }

    /// A player slot, which clients count from 0.
    pub(crate) fn slot(&mut self, player: Entity) -> &mut Self {
        self.byte((player.number() - 1) as u8)
    }

    /// Every entity's number is below 32,768, where a third byte would begin.
    #[inline]
    pub(crate) fn entity(&mut self, entity: Entity) -> &mut Self {
        self.short(entity.number() as u16)
    }
}
