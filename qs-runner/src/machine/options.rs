//! How a runner starts.

use crate::game::Change;
use crate::value::Text;

/// The first level, and how to run it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub(super) first: Change,
    pub(super) saved_game: Option<Text>,
    pub(super) held: bool,
    pub(super) pause_when_empty: bool,
}

impl Options {
    /// A new game on `map`, loaded at once and paused until a player is in.
    pub fn new(map: impl Into<Text>) -> Self {
        Self { first: Change::new_game(map), saved_game: None, held: false, pause_when_empty: true }
    }

    /// As [`new`](Self::new), but going on with a saved game. If the game's
    /// [`load_game`](crate::Levels::load_game) refuses it, the server quits.
    pub fn saved_game(name: impl Into<Text>) -> Self {
        Self { saved_game: Some(name.into()), ..Self::new("") }
    }

    /// The landmark that the first level is entered by.
    #[must_use]
    pub fn landmark(self, landmark: impl Into<Text>) -> Self {
        Self { first: self.first.through(landmark), ..self }
    }

    /// Whether the first level waits for [`Input::Load`](crate::Input::Load). Players who subscribe
    /// before that have their slots reserved as it starts.
    #[must_use]
    pub fn held(self, held: bool) -> Self {
        Self { held, ..self }
    }

    /// Whether a level is paused while no player is in the game. A dedicated server turns this off.
    #[must_use]
    pub fn pause_when_empty(self, pause_when_empty: bool) -> Self {
        Self { pause_when_empty, ..self }
    }
}
