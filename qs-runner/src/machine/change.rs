//! Starting a level, changing it, and ending the server.

use std::mem;

use super::stage::Stage;
use super::{Runner, Status};
use crate::game::{Arrival, Change, ChangeKind, Departure, ErrorOf, Level, Levels, Order, Origin};
use crate::value::{LevelId, Message, Text};

/// How many changes follow one another before the next has to wait for another step. A level that
/// restarts itself as it spawns would otherwise never give control back.
const MAX_CHANGES_IN_A_ROW: usize = 8;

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
                Some(Order::Restart) => {
                    let again = Change { kind: ChangeKind::Restart, ..stage.entered_by.clone() };
                    self.change(again)?;
                }
            }
        }
        Ok(())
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
            why = Departure::Kept;
            if let Some(save) = self.levels.save(&mut stage.level)? {
                self.saves.insert(stage.entered_by.map.clone(), save);
                why = Departure::Saved;
            }
        }
        stage.remove_dropped(&mut self.players)?;
        for player in self.players.numbers() {
            stage.see_off(&mut self.players, player);
        }
        self.players.send_all(&Message::Changing(change.map.clone()));

        self.leave(why)?;
        if !through_landmark && change.kind != ChangeKind::Restart {
            self.empty_cache();
        }
        self.start(change, Some(carried))
    }

    /// Makes current the level that `change` leads to, and sends it to the players.
    pub(super) fn start(
        &mut self,
        change: Change,
        carried: Option<G::Carried>,
    ) -> Result<(), ErrorOf<G>> {
        // A kept level leaves the cache. A save stays, and a restart returns to it.
        let kept = self.kept.remove(&change.map);
        let origin = match kept {
            Some(_) => Origin::Kept,
            None => self.saves.get(&change.map).map_or(Origin::Fresh, Origin::Saved),
        };
        let players = self.players.numbers();
        let arrival = Arrival { change: &change, players: &players, carried, origin };
        let level = match kept {
            Some(level) => level,
            None => self.levels.open(&arrival)?,
        };
        self.started = self.started.wrapping_add(1);
        let stage =
            self.stage.insert(Stage::new(level, LevelId::new(self.started), change.clone()));
        self.levels.enter(&mut stage.level, arrival)?;

        self.status = Status::Running;
        self.map = Some(change.map);
        // All are admitted first, so that the signon can tell each of the others.
        players.iter().for_each(|&player| stage.admit(&mut self.players, player));
        players.iter().for_each(|&player| stage.send_level(&mut self.players, player));
        Ok(())
    }

    /// Ends the server for good, by `quit` or by an error.
    pub(super) fn end(&mut self, error: Option<ErrorOf<G>>) {
        if let Some(stage) = &mut self.stage {
            stage.hand_over_events(&mut self.players);
        }
        let left = self.leave(if error.is_some() { Departure::Failed } else { Departure::Quit });
        self.empty_cache();
        self.levels.stop();
        self.players.seats.iter_mut().for_each(|seat| seat.in_game = false);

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
