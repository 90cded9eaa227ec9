//! What fills a volume, and how Quake's contents numbers translate to it.

bitflags::bitflags! {
    /// What fills a volume, or as a mask, what stops a trace. The bits are FTE's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Contents: u32 {
        /// Rock.
        const SOLID = 1;
        /// Stops shots but not sight.
        const WINDOW = 1 << 1;
        /// Lava.
        const LAVA = 1 << 3;
        /// Slime.
        const SLIME = 1 << 4;
        /// Water.
        const WATER = 1 << 5;
        /// Can be climbed.
        const LADDER = 1 << 14;
        /// Stops players only.
        const PLAYER_CLIP = 1 << 16;
        /// Stops monsters only.
        const MONSTER_CLIP = 1 << 17;
        /// A current towards +x.
        const CURRENT_0 = 1 << 18;
        /// A current towards +y.
        const CURRENT_90 = 1 << 19;
        /// A current towards -x.
        const CURRENT_180 = 1 << 20;
        /// A current towards -y.
        const CURRENT_270 = 1 << 21;
        /// A current upwards.
        const CURRENT_UP = 1 << 22;
        /// A current downwards.
        const CURRENT_DOWN = 1 << 23;
        /// An entity's box.
        const BODY = 1 << 25;
        /// A dead entity's box.
        const CORPSE = 1 << 26;
        /// The sky.
        const SKY = 1 << 31;
        // Maps and programs may use any other bit.
        const _ = !0;
    }
}

impl Contents {
    /// What a trace reports as water. To Quake the sky is a fluid.
    pub const FLUID: Self = Self::WATER.union(Self::SLIME).union(Self::LAVA).union(Self::SKY);
    /// The mask that ignores entities' boxes.
    pub const STOPS_WORLD: Self = Self::SOLID.union(Self::WINDOW);
    /// The usual mask of a line.
    pub const STOPS_POINT: Self = Self::STOPS_WORLD.union(Self::BODY);
    /// The usual mask of a box.
    pub const STOPS_BOX: Self = Self::STOPS_POINT.union(Self::PLAYER_CLIP);

    /// Translates a Quake or Half-Life contents number (-1 is empty, -2 solid, -3 water and so on),
    /// as found in a leaf or in an entity's `.skin`. An unknown number gives `None`.
    pub const fn from_quake(number: i32) -> Option<Self> {
        const CLIP: Contents = Contents::PLAYER_CLIP.union(Contents::MONSTER_CLIP);
        Some(match number {
            -1 | -15 => Self::empty(),
            -2 => Self::SOLID,
            -3 => Self::WATER,
            -4 => Self::SLIME,
            -5 => Self::LAVA,
            -6 => Self::SKY,
            -8 => CLIP,
            -14..=-9 => Self::WATER.union(Self::current(number)),
            -16 => Self::LADDER,
            -17 => Self::MONSTER_CLIP,
            -18 => Self::PLAYER_CLIP,
            -19 => Self::CORPSE,
            _ => return None,
        })
    }

    const fn current(number: i32) -> Self {
        Self::from_bits_retain(Self::CURRENT_0.bits() << (-9 - number))
    }

    /// A leaf as a point query sees it.
    pub(crate) const fn of_leaf_at_point(number: i32) -> Self {
        match Self::from_quake(number) {
            Some(Self::SKY) => Self::SKY.union(Self::PLAYER_CLIP).union(Self::MONSTER_CLIP),
            Some(contents) => contents,
            None => Self::SOLID,
        }
    }

    /// A leaf as a trace sees it, which in FTE is not quite what a point query sees.
    pub(crate) const fn of_leaf_in_trace(number: i32) -> Self {
        match (number, Self::from_quake(number)) {
            (-8, _) => Self::PLAYER_CLIP,
            (-14..=-9, _) => Self::current(number),
            (-15, _) => Self::WINDOW,
            (_, Some(contents)) => contents,
            (_, None) => Self::SOLID,
        }
    }
}
