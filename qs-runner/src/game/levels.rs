//! What outlasts a level, and makes the next.

use std::collections::BTreeMap;
use std::fmt::Display;

use qs_network::Program;

use super::Level;
use crate::value::{PlayerId, Text};

/// The error of a game's levels.
pub(crate) type ErrorOf<G> = <<G as Levels>::Level as Program>::Error;

/// A game: the maker of levels, and the owner of what outlasts them, such as console variables.
///
/// At most one level is current. It becomes so with [`enter`](Self::enter), and stops with exactly
/// one [`leave`](Self::leave), even if entering failed. So long-lived state can be moved into the
/// level by the one and back by the other. A change of level calls, in order:
///
/// 1. [`carry`](Self::carry);
/// 2. through a landmark, [`Level::disconnect`] for each player and then [`save`](Self::save);
/// 3. [`leave`](Self::leave), and [`release`](Self::release) for each level that is not kept;
/// 4. [`open`](Self::open), unless the next level is a kept one;
/// 5. [`enter`](Self::enter), and then [`Level::admit`] for each player.
pub trait Levels {
    /// A level of this game.
    type Level: Level + Program<Error: Display>;
    /// What one level hands to the next, such as spawn parameters and `serverflags`.
    type Carried;
    /// A level as saved by a program that saves levels itself.
    type Save;

    /// Makes a level that has not yet run. For [`Origin::Saved`], the console variables of the save
    /// apply from here.
    fn open(&mut self, arrival: &Arrival<'_, Self>) -> Result<Self::Level, ErrorOf<Self>>;

    /// Makes `level` current, as its [`Origin`] says, and leaves its clocks where it goes on from.
    fn enter(
        &mut self,
        level: &mut Self::Level,
        arrival: Arrival<'_, Self>,
    ) -> Result<(), ErrorOf<Self>>;

    /// Gathers what a change of this kind carries, running `SetChangeParms` if it calls for that.
    fn carry(
        &mut self,
        level: &mut Self::Level,
        kind: ChangeKind,
    ) -> Result<Self::Carried, ErrorOf<Self>>;

    /// Saves a level that is left through a landmark. With `None` the level is kept as it stands.
    fn save(&mut self, _level: &mut Self::Level) -> Result<Option<Self::Save>, ErrorOf<Self>> {
        Ok(None)
    }

    /// Carries out [`Order::Save`](crate::Order::Save). The game goes on whatever happens, so report
    /// a failure through the level.
    fn save_game(&mut self, _name: &Text, _game: WholeGame<'_, Self>) {}

    /// Reads a saved game for [`Order::Load`](crate::Order::Load), or with no `current` level for
    /// [`Options::saved_game`](crate::Options::saved_game). With `None` it is refused, and the
    /// running game goes on. Otherwise that is left, and the new level is entered as
    /// [`Origin::Loaded`].
    fn load_game(
        &mut self,
        _name: &Text,
        _current: Option<&mut Self::Level>,
    ) -> Result<Option<LoadedGame<Self>>, ErrorOf<Self>> {
        Ok(None)
    }

    /// `level` is no longer current. That holds even if this fails, which ends the server.
    fn leave(&mut self, _level: &mut Self::Level, _why: Departure) -> Result<(), ErrorOf<Self>> {
        Ok(())
    }

    /// Disposes of a level that will not run again. It is not current.
    fn release(&mut self, _level: Self::Level) {}

    /// Disposes of a save that no level will return to. One that a newer save of its map replaces
    /// is only dropped.
    fn forget(&mut self, _save: Self::Save) {}

    /// The server has ended, every level is released, and none will follow.
    fn stop(&mut self) {}

    /// What players are told of an error. By default, its first line.
    fn describe(&self, error: &ErrorOf<Self>) -> Text {
        error.to_string().lines().next().unwrap_or_default().into()
    }
}

/// All of a game that a runner holds.
#[non_exhaustive]
pub struct WholeGame<'a, G: Levels + ?Sized> {
    /// The current level.
    pub level: &'a mut G::Level,
    /// The change that led to it, which a restart repeats.
    pub entered_by: &'a Change,
    /// The kept levels, by map.
    pub kept: &'a BTreeMap<Text, G::Level>,
    /// The levels that the program saved, by map.
    pub saves: &'a BTreeMap<Text, G::Save>,
}

/// A [`WholeGame`] that has been read back.
#[non_exhaustive]
pub struct LoadedGame<G: Levels + ?Sized> {
    /// The level to go on with.
    pub level: G::Level,
    /// The change that led to it.
    pub entered_by: Change,
    /// The kept levels, by map.
    pub kept: BTreeMap<Text, G::Level>,
    /// The levels that the program saved, by map.
    pub saves: BTreeMap<Text, G::Save>,
}

impl<G: Levels + ?Sized> LoadedGame<G> {
    /// A game of one level, with none kept or saved.
    pub fn new(level: G::Level, entered_by: Change) -> Self {
        Self { level, entered_by, kept: BTreeMap::new(), saves: BTreeMap::new() }
    }
}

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

/// All that a level is started with.
#[non_exhaustive]
pub struct Arrival<'a, G: Levels + ?Sized> {
    /// The map, the landmark and the kind of change. The first level is a new game.
    pub change: &'a Change,
    /// The slots reserved for the runner's players, in order. Whatever was carried for another of
    /// its players is stale: that one was dropped during the change.
    pub players: &'a [PlayerId],
    /// What the level before handed on. `None` for the first level, and for a saved game's.
    pub carried: Option<G::Carried>,
    /// Where the level's state comes from.
    pub origin: Origin<'a, G::Save>,
}

/// Where an entered level's state comes from.
#[derive(Debug)]
pub enum Origin<'a, Save> {
    /// Spawn the map and run the settling frames, to [`Clock::SETTLED`](crate::Clock::SETTLED).
    Fresh,
    /// Start afresh, then restore this save and take its time.
    Saved(&'a Save),
    /// The level was kept, and goes on as it was left.
    Kept,
    /// The level is a saved game's, and goes on as it was saved.
    Loaded,
}

/// Why a level is no longer current.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Departure {
    /// It is kept for a return.
    Kept,
    /// It has been saved, and is released next.
    Saved,
    /// Another level replaces it, and it is released next.
    Replaced,
    /// The server quits.
    Quit,
    /// An error ends the server, perhaps before the level had started. Run no more of its program.
    Failed,
}
