//! The numbers of players and of levels.

use std::fmt;

/// A player's number, from 1 to 255. It is also the player's slot and entity.
pub type PlayerId = qs_network::ViewerId;

/// Which of a runner's levels is meant. It counts up from 1 with each level started or resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LevelId(u32);

impl LevelId {
    /// The level with this number, as a client names it.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// The level's number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for LevelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
