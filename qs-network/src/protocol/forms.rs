//! The forms that plain values take in a message. Numbers are little-endian.

use std::fmt;

use glam::Vec3;

use super::dialect::{Dialect, Pext, Protocol};

/// Why bytes are not a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DecodeError {
    /// They end in the middle of one.
    Truncated,
    /// The dialect has no message of this number.
    UnknownMessage(u8),
    /// The dialect has no temporary entity of this number. A game's CSQC may know it.
    UnknownTempEntity(u8),
    /// The message holds this, which qs does not read.
    Unsupported(&'static str),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => f.write_str("a message is cut short"),
            Self::UnknownMessage(number) => write!(f, "message {number} is unknown"),
            Self::UnknownTempEntity(number) => write!(f, "temporary entity {number} is unknown"),
            Self::Unsupported(what) => write!(f, "a message has {what}, which is not supported"),
        }
    }
}

impl std::error::Error for DecodeError {}

pub(super) type Result<T> = std::result::Result<T, DecodeError>;

/// Appends values to a buffer.
#[derive(Debug)]
#[doc(
    alias = "sizebuf_t",
    alias = "MSG_WriteByte",
    alias = "MSG_WriteCoord",
    alias = "MSG_WriteAngle"
)]
pub struct Writer<'a> {
    out: &'a mut Vec<u8>,
    dialect: Dialect,
}

/// Takes values from the front of some bytes. A read past their end is [`DecodeError::Truncated`].
#[derive(Debug, Clone)]
#[doc(alias = "MSG_ReadByte", alias = "MSG_ReadCoord", alias = "MSG_ReadAngle")]
pub struct Reader<'a> {
    bytes: &'a [u8],
    pub(super) dialect: Dialect,
}

impl<'a> Writer<'a> {
    /// A writer at the end of `out`.
    #[inline]
    pub fn new(dialect: Dialect, out: &'a mut Vec<u8>) -> Self {
        Self { out, dialect }
    }

    /// The dialect that it writes.
    #[inline]
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// All that the buffer holds.
    #[inline]
    pub fn written(&self) -> &[u8] {
        self.out
    }

    /// Bytes as they are.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.extend_from_slice(bytes);
        self
    }
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    pub fn new(dialect: Dialect, bytes: &'a [u8]) -> Self {
        Self { bytes, dialect }
    }

    /// The dialect that it reads. An `svc_serverdata` changes that.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// What it has yet to read.
    pub fn unread(&self) -> &'a [u8] {
        self.bytes
    }

    /// This many bytes.
    ///
    /// # Errors
    ///
    /// There are fewer.
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.bytes.split_off(..count).ok_or(DecodeError::Truncated)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.bytes.split_first_chunk().ok_or(DecodeError::Truncated)?;
        self.bytes = rest;
        Ok(*array)
    }

    pub(super) fn three<T>(&mut self, form: fn(&mut Self) -> Result<T>) -> Result<[T; 3]> {
        Ok([form(self)?, form(self)?, form(self)?])
    }

    /// One to four bytes, of which each top bit announces another.
    pub(super) fn flags(&mut self) -> Result<u32> {
        let mut flags = u32::from(self.byte()?);
        for shift in [8, 16, 24] {
            if flags >> (shift - 1) & 1 != 0 {
                flags |= u32::from(self.byte()?) << shift;
            }
        }
        Ok(flags)
    }

    pub(super) fn little_endian(&mut self, length: usize) -> Result<u32> {
        Ok(self.bytes(length)?.iter().rfold(0, |sum, &byte| sum << 8 | u32::from(byte)))
    }

    pub(super) fn optional<T>(
        &mut self,
        is_there: bool,
        form: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if is_there { form(self).map(Some) } else { Ok(None) }
    }
}

/// Declares forms: for each, how a value is written, and how it is read.
macro_rules! forms {
    ($(
        $(#[$doc:meta])*
        $vis:vis $name:ident: $type:ty =
            |$out:ident, $value:pat_param| $write:expr,
            |$input:ident| $read:expr;
    )+) => {
        impl<'a> Writer<'_> {
            $($(#[$doc])*
            #[inline]
            $vis fn $name(&mut self, value: $type) -> &mut Self {
                let ($out, $value) = (&mut *self, value);
                $write;
                self
            })+
        }

        #[allow(clippy::missing_errors_doc, reason = "the type's doc gives the one error")]
        impl<'a> Reader<'a> {
            $($(#[$doc])*
            #[inline]
            $vis fn $name(&mut self) -> Result<$type> {
                let $input = self;
                $read
            })+
        }
    };
}

forms! {
    /// One byte.
    pub byte: u8 = |w, x| w.out.push(x), |r| r.array().map(u8::from_le_bytes);
    /// Two bytes.
    pub short: u16 = |w, x| w.bytes(&x.to_le_bytes()), |r| r.array().map(u16::from_le_bytes);
    /// Four bytes.
    pub long: u32 = |w, x| w.bytes(&x.to_le_bytes()), |r| r.array().map(u32::from_le_bytes);
    /// A 32-bit float.
    pub float: f32 = |w, x| w.long(x.to_bits()), |r| r.long().map(f32::from_bits);
    /// A 64-bit float.
    pub double: f64 = |w, x| w.bytes(&x.to_le_bytes()), |r| r.array().map(f64::from_le_bytes);

    /// Big-endian in as few bytes as it needs. Each leading 1 bit announces another byte.
    #[doc(alias = "WriteUInt64")]
    pub varint: u64 =
        |w, x| {
            let more = (x.checked_ilog2().unwrap_or(0) / 7).min(8);
            let first = (0xff00_u16 >> more) as u8 | x.checked_shr(8 * more).unwrap_or(0) as u8;
            w.byte(first).bytes(&x.to_be_bytes()[8 - more as usize..])
        },
        |r| {
            let first = r.byte()?;
            let more = first.leading_ones();
            let high = u64::from(first) & 0xff >> more;
            Ok(r.bytes(more as usize)?.iter().fold(high, |sum, &it| sum << 8 | u64::from(it)))
        };

    /// Text up to its first NUL, and a NUL.
    pub string: &'a [u8] =
        |w, text| w.bytes(text.split(|&byte| byte == 0).next().unwrap_or_default()).byte(0),
        |r| {
            let length = r.bytes.iter().position(|&byte| byte == 0).ok_or(DecodeError::Truncated)?;
            Ok(&r.bytes(length + 1)?[..length])
        };

    /// A float, or without [`Pext::FLOATCOORDS`] 16-bit eighths.
    pub coord: f32 =
        |w, x| if has_floats(w.dialect) { w.float(x) } else { w.short(round(x * 8.0) as u16) },
        |r| if has_floats(r.dialect) { r.float() } else { Ok(f32::from(r.signed_short()?) / 8.0) };
    /// Three coordinates.
    pub point: Vec3 =
        |w, p| w.coord(p.x).coord(p.y).coord(p.z),
        |r| r.three(Self::coord).map(Vec3::from);

    /// Degrees in 16 bits, or without [`Pext::FLOATCOORDS`] in 8. They read from -180 up to 180.
    pub angle: f32 =
        |w, degrees| if has_floats(w.dialect) {
            w.short(round(degrees * (65536.0 / 360.0)) as u16)
        } else {
            w.byte(round(degrees * (256.0 / 360.0)) as u8)
        },
        |r| r.short_angle().map(short_to_angle);

    /// An entity's number: two bytes, or for FTE's client from 32,768 up three.
    pub entity: u32 =
        |w, number| if number < 0x8000 || w.dialect.protocol != Protocol::QuakeWorld || w.dialect.is_classic() {
            w.short(number as u16)
        } else {
            w.short((number >> 8) as u16 | 0x8000).byte(number as u8)
        },
        |r| match u32::from(r.short()?) {
            first if first < 0x8000 || r.dialect.protocol != Protocol::QuakeWorld || r.dialect.is_classic() => Ok(first),
            first => Ok((first & 0x7fff) << 8 | u32::from(r.byte()?)),
        };

    pub(super) flag: bool = |w, x| w.byte(x.into()), |r| Ok(r.byte()? != 0);
    pub(super) signed_short: i16 = |w, x| w.short(x as u16), |r| Ok(r.short()? as i16);
    pub(super) signed_long: i32 = |w, x| w.long(x as u32), |r| Ok(r.long()? as i32);
    /// An index that its row has found to fit in a byte.
    pub(super) low_byte: u16 = |w, x| w.byte(x as u8), |r| r.byte().map(u16::from);
    /// A byte in the room of two.
    pub(super) wide_byte: u8 = |w, x| w.short(x.into()), |r| Ok(r.short()? as u8);
    pub(super) colour: [u8; 3] = |w, x| w.bytes(&x), |r| r.array();
    pub(super) direction: [i8; 3] =
        |w, x| w.bytes(&x.map(i8::cast_unsigned)),
        |r| Ok(r.array()?.map(u8::cast_signed));
    pub(super) shorts: [i16; 3] =
        |w, [x, y, z]| w.signed_short(x).signed_short(y).signed_short(z),
        |r| r.three(Self::signed_short);
    /// Three floats in every dialect.
    pub(super) vector: Vec3 =
        |w, v| w.float(v.x).float(v.y).float(v.z),
        |r| r.three(Self::float).map(Vec3::from);
    pub(super) angles: Vec3 =
        |w, a| w.angle(a.x).angle(a.y).angle(a.z),
        |r| r.three(Self::angle).map(Vec3::from);
    /// Three angles of 16 bits in every dialect.
    pub(super) turn: Vec3 =
        |w, a| w.shorts(a.to_array().map(|degrees| round(degrees * (65536.0 / 360.0)) as i16)),
        |r| Ok(r.three(Self::short)?.map(short_to_angle).into());
    /// As `angle`, at 65,536 to the turn.
    pub(super) short_angle: u16 =
        |w, x| if has_floats(w.dialect) { w.short(x) } else { w.byte((x.wrapping_add(128) >> 8) as u8) },
        |r| if has_floats(r.dialect) { r.short() } else { Ok(r.low_byte()? << 8) };
    /// Up to 65,535 bytes after their count.
    pub(super) counted: &'a [u8] =
        |w, x| w.short(x.len() as u16).bytes(x),
        |r| r.short().and_then(|count| r.bytes(count.into()));
    /// Bytes whose end only their reader knows.
    pub(super) rest: &'a [u8] = |w, x| w.bytes(x), |r| r.bytes(r.bytes.len());
}

#[inline]
fn has_floats(dialect: Dialect) -> bool {
    dialect.pext.contains(Pext::FLOATCOORDS)
}

/// Half away from zero.
#[inline]
pub(super) fn round(x: f32) -> i32 {
    truncate(if x >= 0.0 { x + 0.5 } else { x - 0.5 })
}

/// As x86 does it, where whatever is out of range gives the lowest integer.
#[inline]
fn truncate(x: f32) -> i32 {
    if x < 2_147_483_648.0 { x as i32 } else { i32::MIN }
}

/// Degrees at 65,536 to the turn.
#[doc(alias = "ANGLE2SHORT")]
#[inline]
pub fn angle_to_short(degrees: f32) -> u16 {
    // This rounds exactly as `round` does, which on most processors is a call.
    let steps = degrees * (65536.0 / 360.0);
    truncate(steps + 0.5_f32.next_down().copysign(steps)) as u16
}

/// The reverse of [`angle_to_short`], from -180 up to 180.
#[doc(alias = "SHORT2ANGLE")]
#[inline]
pub fn short_to_angle(short: u16) -> f32 {
    f32::from(short as i16) * (360.0 / 65536.0)
}
