//! What outlasts a level, and makes the next.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use qs_network::Program;
use tracing::warn;

use super::change::{Change, ChangeKind};
use super::level::{Level, Order};
use crate::value::{PlayerId, Text};

/// The error of a game's levels.
pub type ErrorOf<G> = <<G as Levels>::Level as Program>::Error;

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

    /// Runs console text, which ends in a newline, while the first level is
    /// [held](crate::Options::held). So the variables that it sets count as that level spawns.
    ///
    /// What needs a level, or follows an order, is added to `for_level` as whole lines, and goes to
    /// [`Level::run_console`]. By default all of it does, as suits a game whose levels alone have a
    /// console. A change or a load takes the place of the first level, which stays held.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn run_console(
        &mut self,
        text: &[u8],
        for_level: &mut Vec<u8>,
    ) -> Result<Option<Order>, ErrorOf<Self>> {
        for_level.extend_from_slice(text);
        Ok(None)
    }

    /// Makes a level that has not yet run. For [`Origin::Saved`], the console variables of the save
    /// apply from here.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn open(&mut self, arrival: &Arrival<'_, Self>) -> Result<Self::Level, ErrorOf<Self>>;

    /// Makes `level` current, as its [`Origin`] says, and leaves its clocks where it goes on from.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn enter(
        &mut self,
        level: &mut Self::Level,
        arrival: Arrival<'_, Self>,
    ) -> Result<(), ErrorOf<Self>>;

    /// Gathers what a change of this kind carries, running `SetChangeParms` if it calls for that.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn carry(
        &mut self,
        level: &mut Self::Level,
        kind: ChangeKind,
    ) -> Result<Self::Carried, ErrorOf<Self>>;

    /// Saves a level that is left through a landmark. With `None` the level is kept as it stands.
    /// While 256 other levels are kept or saved, this is not called, and the level is released.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn save(&mut self, _level: &mut Self::Level) -> Result<Option<Self::Save>, ErrorOf<Self>> {
        Ok(None)
    }

    /// Carries out [`Order::Save`]. The game goes on whatever happens, so report
    /// a failure through the level.
    fn save_game(&mut self, name: &Text, _game: WholeGame<'_, Self>) {
        warn!("{name:?} is not saved: the game has no `Levels::save_game`");
    }

    /// Reads a saved game for [`Order::Load`], or with no `current` level for
    /// [`Options::saved_game`](crate::Options::saved_game). With `None` it is refused, and the
    /// running game goes on. Otherwise that is left, and the new level is entered as
    /// [`Origin::Loaded`].
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn load_game(
        &mut self,
        name: &Text,
        _current: Option<&mut Self::Level>,
    ) -> Result<Option<LoadedGame<Self>>, ErrorOf<Self>> {
        warn!("{name:?} is not loaded: the game has no `Levels::load_game`");
        Ok(None)
    }

    /// `level` is no longer current. That holds even if this fails.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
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

impl<'a, G: Levels + ?Sized> WholeGame<'a, G> {
    /// The runner makes these. This is for a [`Levels`] that wraps another, and for tests.
    pub fn new(
        level: &'a mut G::Level,
        entered_by: &'a Change,
        kept: &'a BTreeMap<Text, G::Level>,
        saves: &'a BTreeMap<Text, G::Save>,
    ) -> Self {
        Self { level, entered_by, kept, saves }
    }
}

impl<G: Levels + ?Sized> fmt::Debug for WholeGame<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WholeGame").field("entered_by", self.entered_by).finish_non_exhaustive()
    }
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

impl<G: Levels + ?Sized> fmt::Debug for LoadedGame<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoadedGame").field("entered_by", &self.entered_by).finish_non_exhaustive()
    }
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

impl<'a, G: Levels + ?Sized> Arrival<'a, G> {
    /// The runner makes these. This is for a [`Levels`] that wraps another, and for tests.
    pub fn new(
        change: &'a Change,
        players: &'a [PlayerId],
        carried: Option<G::Carried>,
        origin: Origin<'a, G::Save>,
    ) -> Self {
        Self { change, players, carried, origin }
    }
}

impl<G: Levels + ?Sized> fmt::Debug for Arrival<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arrival")
            .field("change", self.change)
            .field("players", &self.players)
            .finish_non_exhaustive()
    }
}

/// Where an entered level's state comes from.
#[derive(Debug, PartialEq, Eq)]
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
