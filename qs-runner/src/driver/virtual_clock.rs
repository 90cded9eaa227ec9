//! A runner stepped as fast as the machine allows, with scripted players.

use std::fmt;
use std::time::Duration;

use crate::game::{Clock, ErrorOf, Level, Levels, Tics};
use crate::machine::{Options, Runner, Status, pace};
use crate::value::{Command, Input, PlayerId};

/// A runner on a clock of its own making, so that every run is the same.
///
/// A step is one command for each player and exactly one physics frame of `sv_mintic`. The players
/// are subscribed, run CSQC, and begin each level at its first step. No level waits for
/// a player. Read what a step sent from [`runner`](Self::runner).
pub struct VirtualClock<G: Levels> {
    runner: Runner<G>,
    players: u8,
    late: Vec<PlayerId>,
    elapsed: Duration,
    sequence: u32,
}

impl<G: Levels> VirtualClock<G> {
    /// A clock with players 1 to `players`. Its first step loads the first level.
    pub fn new(levels: G, options: Options, players: u8) -> Self {
        let runner = Runner::new(levels, options.held(true).pause_when_empty(false));
        Self { runner, players, late: Vec::new(), elapsed: Duration::ZERO, sequence: 0 }
    }

    /// Keeps a player out of the first step. An [`Input::Subscribe`] brings it in.
    pub fn hold_back(&mut self, player: PlayerId) {
        self.late.push(player);
    }

    /// The same clock for a [copy](Runner::copy) of its runner.
    pub fn with_runner(&self, runner: Runner<G>) -> Self {
        Self { runner, late: self.late.clone(), ..*self }
    }

    /// Runs a step in which every player stands still. Returns whether the server still runs.
    pub fn step(&mut self) -> bool {
        self.step_with(|_, _| {}, [])
    }

    /// Runs a step in which `script` fills in each player's command, and `inputs` follow the
    /// commands. Returns whether the server still runs.
    pub fn step_with(
        &mut self,
        mut script: impl FnMut(PlayerId, &mut Command),
        inputs: impl IntoIterator<Item = Input>,
    ) -> bool {
        let runner = &mut self.runner;
        let players = (1..=self.players.into()).filter_map(PlayerId::new);
        runner.clear_messages();
        if runner.status() == Status::Held {
            let present = players.clone().filter(|player| !self.late.contains(player));
            present.for_each(|player| runner.handle(Input::Subscribe(player)));
            runner.handle(Input::Load);
        }
        let (Some(id), Some(level)) = (runner.level_id(), runner.level_mut()) else { return false };

        let (length, duration) = tic(level.tics());
        let (clock, duration) = (level.clock(), pace::times(duration, pace::speed(level).recip()));
        // A fresh level's host clock is ahead. It waits for physics, and so never goes back.
        level.set_clock(Clock { host: clock.host.max(clock.time + length), ..clock });
        let before = self.elapsed;
        self.elapsed = before.saturating_add(duration);
        let msec = u32::try_from(self.elapsed.as_millis() - before.as_millis()).unwrap_or(u32::MAX);
        self.sequence = self.sequence.wrapping_add(1);

        for player in players.clone() {
            if runner.has_slot(player) && !runner.is_in_game(player) {
                runner.handle(Input::Begin { player, level: id, csqc: true });
            }
        }
        for player in players {
            if runner.is_in_game(player) {
                let mut command = Command::new(self.sequence, msec);
                script(player, &mut command);
                runner.handle(Input::Command(player, command));
            }
        }
        inputs.into_iter().for_each(|input| runner.handle(input));
        // A level that the inputs have just started waits for its players.
        if runner.level_id() == Some(id) {
            runner.end_fixed_frame(length);
        }
        runner.status() == Status::Running
    }

    /// The length of all the steps so far, each to the nearest microsecond.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The runner, with the last step's [messages](Runner::messages).
    pub fn runner(&self) -> &Runner<G> {
        &self.runner
    }

    /// The runner, to take its handoffs or change its game.
    pub fn runner_mut(&mut self) -> &mut Runner<G> {
        &mut self.runner
    }

    /// See [`Runner::finish`].
    pub fn finish(self) -> (G, Option<ErrorOf<G>>) {
        self.runner.finish()
    }
}

impl<G: Levels> fmt::Debug for VirtualClock<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VirtualClock")
            .field("runner", &self.runner)
            .field("elapsed", &self.elapsed)
            .finish_non_exhaustive()
    }
}

/// A step's length as physics takes it, and in whole microseconds, which shed the float's rounding.
/// An `sv_mintic` that would never move the clock gives way to the default.
fn tic(tics: Tics) -> (f64, Duration) {
    let usable = tics.min.is_finite() && tics.min >= 1e-6;
    let length = f64::from(if usable { tics.min } else { Tics::default().min });
    (length, Duration::from_micros((length * 1e6).round() as u64))
}
