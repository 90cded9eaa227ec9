//! The 72 bits that tell `SendEntity` what changed.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};

/// What changed of an entity: 72 bits whose meaning the game chooses. QuakeC gets them in three
/// pieces of 24, the most that a float holds exactly.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SendFlags([u32; 3]);

const PIECE: u32 = 0xff_ffff;

impl SendFlags {
    /// No bit.
    pub const NONE: Self = Self([0; 3]);
    /// Every bit: what an entity is sent with to a viewer that lacks it.
    pub const ALL: Self = Self([PIECE; 3]);

    /// The low 72 bits of `bits`.
    #[inline]
    pub const fn from_bits(bits: u128) -> Self {
        Self::from_pieces([bits as u32, (bits >> 24) as u32, (bits >> 48) as u32])
    }

    /// The low 24 bits of each piece, lowest piece first.
    #[inline]
    pub const fn from_pieces([low, middle, high]: [u32; 3]) -> Self {
        Self([low & PIECE, middle & PIECE, high & PIECE])
    }

    /// Reads a `SendFlags` field: `None` for zero, else its whole part in two's complement.
    ///
    /// A value such as 0.5 has no bits, yet counts as flagged when `SendFlags` is cleared.
    #[inline]
    pub fn from_field(value: f32) -> Option<Self> {
        // From 2^95 up a float's lowest bit is past the 72. Infinities and NaN have none either.
        const NO_LOW_BITS: f32 = (1u128 << 95) as f32;
        let whole = match value.abs() {
            0.0 => return None,
            ..16_777_216.0 => i128::from(value as i32),
            ..NO_LOW_BITS => value as i128,
            _ => 0,
        };
        Some(Self::from_bits(whole as u128))
    }

    /// The bits as one number.
    #[inline]
    pub const fn bits(self) -> u128 {
        self.0[0] as u128 | (self.0[1] as u128) << 24 | (self.0[2] as u128) << 48
    }

    /// The three pieces, lowest first.
    #[inline]
    pub const fn pieces(self) -> [u32; 3] {
        self.0
    }

    /// Whether no bit is set.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0[0] | self.0[1] | self.0[2] == 0
    }

    /// Whether a bit is set in both.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.bits() & other.bits() != 0
    }

    /// Whether every bit of `other` is set.
    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.bits() & other.bits() == other.bits()
    }
}

impl BitAnd for SendFlags {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|piece| self.0[piece] & other.0[piece]))
    }
}

impl BitOr for SendFlags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|piece| self.0[piece] | other.0[piece]))
    }
}

impl BitOrAssign for SendFlags {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// `all`, the lowest piece alone, or the three pieces as `1/2/3`.
impl fmt::Display for SendFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [PIECE, PIECE, PIECE] => f.write_str("all"),
            [low, 0, 0] => write!(f, "{low}"),
            [low, middle, high] => write!(f, "{low}/{middle}/{high}"),
        }
    }
}

impl fmt::Debug for SendFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SendFlags({self})")
    }
}
