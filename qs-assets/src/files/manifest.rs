//! A game's name and settings.

use bstr::{BStr, BString, ByteSlice};

/// What a game's manifest, `default.fmf`, tells a server. A game of a known kind has one built in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    pub(super) game: BString,
    pub(super) name: BString,
    pub(super) protocol_name: BString,
    pub(super) engine_defaults: &'static str,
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

    /// Console text that sets the rules of play of the engine that a known kind of game was made
    /// for, where they are not FTE's. It runs first.
    pub fn engine_defaults(&self) -> &'static str {
        self.engine_defaults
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
