//! The formats of map, told apart by their first bytes.

/// The layout of a map's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MapFormat {
    /// Quake's version 29.
    Bsp29,
    /// Quake's, with 32-bit indices and bounds: `BSP2`.
    Bsp2,
    /// Quake's, with 32-bit indices only: `2PSB`.
    Bsp2Rmq,
    /// Half-Life's version 30, with hulls of other sizes and one for crouching.
    Bsp30,
    /// Quake 3's `IBSP`, version 46 or 47: brushes and patches in place of hulls.
    Quake3,
    /// That of Quake 64 in the re-release: version 29, with a scale for each texture.
    Quake64,
    /// Raven's `RBSP`: Quake 3's, with four light styles for each face.
    Rbsp,
    /// Qfusion's `FBSP`: Raven's, with larger lightmaps.
    Fbsp,
}

impl MapFormat {
    /// Whether it is Quake 3's, or one that differs from that only in its lighting.
    pub fn is_like_quake3(self) -> bool {
        matches!(self, Self::Quake3 | Self::Rbsp | Self::Fbsp)
    }

    pub(crate) fn of(file: &[u8]) -> Option<Self> {
        match file.first_chunk()? {
            [29, 0, 0, 0] => Some(Self::Bsp29),
            b" 46Q" => Some(Self::Quake64),
            b"BSP2" => Some(Self::Bsp2),
            b"2PSB" => Some(Self::Bsp2Rmq),
            [30, 0, 0, 0] => Some(Self::Bsp30),
            b"IBSP" => Some(Self::Quake3),
            b"RBSP" => Some(Self::Rbsp),
            b"FBSP" => Some(Self::Fbsp),
            _ => None,
        }
    }
}

impl std::fmt::Display for MapFormat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Bsp29 => "BSP29",
            Self::Bsp2 => "BSP2",
            Self::Bsp2Rmq => "2PSB",
            Self::Bsp30 => "BSP30",
            Self::Quake3 => "IBSP",
            Self::Quake64 => "Q64",
            Self::Rbsp => "RBSP",
            Self::Fbsp => "FBSP",
        })
    }
}
