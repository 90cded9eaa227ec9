//! A move from one level to another.

use crate::value::Text;

/// A move to another level.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The next map. Kept levels and saves are found by these exact bytes.
    pub map: Text,
    /// The landmark to arrive at, which the program reads as `startspot`.
    pub landmark: Option<Text>,
    /// What is carried.
    pub kind: ChangeKind,
}

impl Change {
    /// The console's `map`.
    pub fn new_game(map: impl Into<Text>) -> Self {
        Self { map: map.into(), landmark: None, kind: ChangeKind::NewGame }
    }

    /// The console's `changelevel`.
    pub fn next_level(map: impl Into<Text>) -> Self {
        Self { kind: ChangeKind::NextLevel, ..Self::new_game(map) }
    }

    /// The same change, arriving at `landmark`.
    #[must_use]
    pub fn through(self, landmark: impl Into<Text>) -> Self {
        Self { landmark: Some(landmark.into()), ..self }
    }
}

/// How much of a game goes on in the next level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Only the players go on. Kept levels and saves are forgotten.
    NewGame,
    /// The players go on with what `SetChangeParms` gives them. Through a landmark the level left
    /// is kept or saved; with none, kept levels and saves are forgotten.
    NextLevel,
    /// The players start again with what they came with. Kept levels and saves stay.
    Restart,
}
