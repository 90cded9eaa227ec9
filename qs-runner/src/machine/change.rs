//! Starting a level, changing it, and ending the server.

use std::mem;

use tracing::warn;

use super::stage::Stage;
use super::{Runner, Status};
use crate::game::{
    Arrival, Change, ChangeKind, Departure, ErrorOf, Level, Levels, LoadedGame, Order, Origin,
    WholeGame,
};
use crate::value::{LevelId, Message, Text};

/// How many changes follow one another before the next has to wait for another step. A level that
/// restarts itself as it spawns would otherwise never give control back.
const MAX_CHANGES_IN_A_ROW: usize = 8;
/// How many levels may be kept or saved for a return.
const MAX_KEPT: usize = 256;

impl<G: Levels> Runner<G> {
    /// Runs the level's console, and follows its orders.
    pub(super) fn run_console(&mut self) -> Result<(), ErrorOf<G>> {
        for _ in 0..MAX_CHANGES_IN_A_ROW {
            let Some(stage) = &mut self.stage else { break };
            let order = stage.level.run_console(&mem::take(&mut self.typed))?;
            stage.remove_dropped(&mut self.players)?;
            match order {
                None => break,
                Some(Order::Quit) => self.end(None),
                Some(Order::Change(change)) => self.change(change)?,
                Some(Order::Save(name)) => {
                    let (level, entered_by) = (&mut stage.level, &stage.entered_by);
                    let game = WholeGame::new(level, entered_by, &self.kept, &self.saves);
                    self.levels.save_game(&name, game);
                }
                Some(Order::Load(name)) => _ = self.load(&name)?,
                Some(Order::Reload(name)) => {
                    if !self.load(&name)? {
                        self.restart()?;
                    }
                }
                Some(Order::Restart) => self.restart()?,
            }
        }
        Ok(())
    }

    /// Runs console text while the first level is held. Its orders choose what that level is.
    pub(super) fn run_held_console(&mut self, text: &[u8]) -> Result<(), ErrorOf<G>> {
        match self.levels.run_console(&[text, b"\n"].concat(), &mut self.typed)? {
            None => {}
            Some(Order::Quit) => self.end(None),
            Some(Order::Change(change)) => {
                self.options.first = Change { kind: ChangeKind::NewGame, ..change };
                self.options.saved_game = None;
            }
            Some(Order::Load(name)) => self.options.saved_game = Some(name),
            Some(order) => warn!("{order:?} needs a running level"),
        }
        Ok(())
    }

    /// Gives whether the saved game has replaced the running one.
    fn load(&mut self, name: &Text) -> Result<bool, ErrorOf<G>> {
        let current = self.stage.as_mut().map(|stage| &mut stage.level);
        let Some(game) = self.levels.load_game(name, current)? else { return Ok(false) };
        self.see_all_off(&game.entered_by.map, Departure::Replaced)?;
        self.empty_cache();
        self.start_loaded(game)?;
        Ok(true)
    }

    fn restart(&mut self) -> Result<(), ErrorOf<G>> {
        let Some(stage) = &self.stage else { return Ok(()) };
        self.change(Change { kind: ChangeKind::Restart, ..stage.entered_by.clone() })
    }

    fn change(&mut self, change: Change) -> Result<(), ErrorOf<G>> {
        let Some(stage) = &mut self.stage else { return Ok(()) };
        let through_landmark = change.kind == ChangeKind::NextLevel && change.landmark.is_some();
        let carried = self.levels.carry(&mut stage.level, change.kind)?;
        let mut why = Departure::Replaced;
        if through_landmark {
            for player in self.players.numbers() {
                stage.disconnect(&mut self.players, player)?;
            }
            let map = &stage.entered_by.map;
            if self.kept.len() + self.saves.len() >= MAX_KEPT && !self.saves.contains_key(map) {
                warn!("level {map:?} is not kept: the limit is {MAX_KEPT} levels");
            } else if let Some(save) = self.levels.save(&mut stage.level)? {
                self.saves.insert(map.clone(), save);
                why = Departure::Saved;
            } else {
                why = Departure::Kept;
            }
        }
        self.see_all_off(&change.map, why)?;
        if !through_landmark && change.kind != ChangeKind::Restart {
            self.empty_cache();
        }
        self.start(change, Some(carried))
    }

    /// Tells the players that `map` is next, and leaves the current level.
    fn see_all_off(&mut self, map: &Text, why: Departure) -> Result<(), ErrorOf<G>> {
        let Some(stage) = &mut self.stage else { return Ok(()) };
        stage.remove_dropped(&mut self.players)?;
        for player in self.players.numbers() {
            stage.see_off(&mut self.players, player);
        }
        self.players.send_all(&Message::Changing(map.clone()));
        self.leave(why)
    }

    /// Starts what the options name.
    pub(super) fn start_first(&mut self) -> Result<(), ErrorOf<G>> {
        let Some(name) = &self.options.saved_game else {
            return self.start(self.options.first.clone(), None);
        };
        match self.levels.load_game(name, None)? {
            Some(game) => self.start_loaded(game)?,
            None => self.end(None),
        }
        Ok(())
    }

    fn start_loaded(&mut self, game: LoadedGame<G>) -> Result<(), ErrorOf<G>> {
        let LoadedGame { level, entered_by: change, kept, saves } = game;
        (self.kept, self.saves) = (kept, saves);
        let players = self.players.numbers();
        let arrival = Arrival::new(&change, &players, None, Origin::Loaded);
        self.started = self.started.wrapping_add(1);
        let stage =
            self.stage.insert(Stage::new(level, LevelId::new(self.started), change.clone()));
        self.levels.enter(&mut stage.level, arrival)?;
        // With this sample, the first frame can measure framerates.
        stage.animation.sample(&stage.level, stage.level.clock().time);
        self.welcome(change.map);
        Ok(())
    }

    /// Makes current the level that `change` leads to.
    fn start(&mut self, change: Change, carried: Option<G::Carried>) -> Result<(), ErrorOf<G>> {
        // A kept level leaves the cache. A save stays, and a restart returns to it.
        let kept = self.kept.remove(&change.map);
        let origin = match kept {
            Some(_) => Origin::Kept,
            None => self.saves.get(&change.map).map_or(Origin::Fresh, Origin::Saved),
        };
        let players = self.players.numbers();
        let arrival = Arrival::new(&change, &players, carried, origin);
        let level = match kept {
            Some(level) => level,
            None => self.levels.open(&arrival)?,
        };
        self.started = self.started.wrapping_add(1);
        let stage =
            self.stage.insert(Stage::new(level, LevelId::new(self.started), change.clone()));
        self.levels.enter(&mut stage.level, arrival)?;
        self.welcome(change.map);
        Ok(())
    }

    /// Sends the players the level that has just been entered.
    fn welcome(&mut self, map: Text) {
        let Some(stage) = &mut self.stage else { return };
        self.status = Status::Running;
        self.map = Some(map);
        let players = self.players.numbers();
        // All are admitted first, so that the signon can tell each of the others.
        players.iter().for_each(|&player| stage.admit(&mut self.players, player));
        players.iter().for_each(|&player| stage.send_level(&mut self.players, player));
    }

    /// Ends the server for good, by `quit` or by an error.
    pub(super) fn end(&mut self, error: Option<ErrorOf<G>>) {
        if let Some(stage) = &mut self.stage {
            stage.hand_over_events(&mut self.players);
        }
        let left = self.leave(if error.is_some() { Departure::Failed } else { Departure::Quit });
        self.empty_cache();
        self.levels.stop();
        self.players.slots.iter_mut().for_each(|slot| slot.in_game = false);

        self.error = error.or(left.err());
        let (status, reason) = match &self.error {
            Some(error) => {
                let reason = [b"SV_Error: ", &*self.levels.describe(error), b"\n"].concat();
                (Status::Failed, Text::new(reason))
            }
            None => (Status::Quit, Text::new("quit\n")),
        };
        self.status = status;
        self.ended = Some(reason);
        if let Some(farewell) = self.farewell() {
            self.players.send_all(&farewell);
        }
    }

    /// What a subscriber is told once the server has ended.
    pub(super) fn farewell(&self) -> Option<Message> {
        match self.status {
            Status::Quit => Some(Message::Quit),
            _ => self.ended.clone().map(Message::Ended),
        }
    }

    /// Keeps or releases the current level.
    fn leave(&mut self, why: Departure) -> Result<(), ErrorOf<G>> {
        let Some(Stage { mut level, entered_by, .. }) = self.stage.take() else { return Ok(()) };
        let left = self.levels.leave(&mut level, why);
        if why == Departure::Kept {
            self.kept.insert(entered_by.map, level);
        } else {
            self.levels.release(level);
        }
        left
    }

    fn empty_cache(&mut self) {
        mem::take(&mut self.kept).into_values().for_each(|level| self.levels.release(level));
        mem::take(&mut self.saves).into_values().for_each(|save| self.levels.forget(save));
    }
}
