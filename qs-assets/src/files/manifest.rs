//! A game's name and settings.

use bstr::{BStr, BString, ByteSlice};

/// An engine whose defaults a game counts on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// FTE, or one of id's.
    #[default]
    Fte,
    /// DarkPlaces.
    DarkPlaces,
}

/// What a game's manifest, `default.fmf`, tells a server. A game of a known kind has one built in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    pub(super) game: BString,
    pub(super) name: BString,
    pub(super) protocol_name: BString,
    pub(super) engine: Engine,
    pub(super) before_configs: BString,
    pub(super) after_configs: BString,
}

impl Manifest {
    /// The game's short name, from `game`.
    pub fn game(&self) -> &BStr {
        self.game.as_bstr()
    }

    /// The game's title, from `name`.
    pub fn name(&self) -> &BStr {
        self.name.as_bstr()
    }

    /// The name by which server browsers know the game, from `protocolname`.
    pub fn protocol_name(&self) -> &BStr {
        self.protocol_name.as_bstr()
    }

    /// The engine that the game was made for.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// Console text to run before the game's default config: `defaultexec`, and lines after a `-`.
    pub fn before_configs(&self) -> &BStr {
        self.before_configs.as_bstr()
    }

    /// Console text to run after it: `set`, `seta` and `alias` lines, and lines after a `+`.
    pub fn after_configs(&self) -> &BStr {
        self.after_configs.as_bstr()
    }
}
