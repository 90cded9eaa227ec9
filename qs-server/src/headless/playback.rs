//! Plays a script, a step at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use super::script::{Deed, Script};

/// How much of a script runs in a step, in bytes of its lines for each player that they name. The
/// lines past it wait for the next step.
const MAX_WORK: usize = 4 << 20;
/// What a line counts for, beside its bytes.
const OVERHEAD: usize = 64;

/// Gives the lines of a [`Script`] as they fall due.
#[derive(Clone, Debug, Default)]
pub struct Playback {
    script: std::sync::Arc<Script>,
    /// The lines that have yet to run, by time and then by place.
    due: BinaryHeap<Reverse<(Duration, usize)>>,
    players: u8,
}

impl Playback {
    /// For a game of `players` players.
    pub fn new(script: Script, players: u8) -> Self {
        let due =
            script.lines.iter().enumerate().map(|(at, line)| Reverse((line.time, at))).collect();
        Self { script: script.into(), due, players }
    }

    /// Gives `run` the lines that are due at `now`, each at most once.
    pub fn advance(&mut self, now: Duration, mut run: impl FnMut(&Deed)) {
        let mut work = 0;
        while work < MAX_WORK
            && let Some(&Reverse((time, at))) = self.due.peek().filter(|next| next.0.0 <= now)
        {
            self.due.pop();
            let line = &self.script.lines[at];
            let times = line.deed.players(self.players).count();
            work += times.max(1) * (line.length + OVERHEAD);
            run(&line.deed);
            if let Some((period, last)) = line.repeat {
                let late =
                    Duration::from_nanos(((now - time).as_nanos() % period.as_nanos()) as u64);
                let next = (now - late).checked_add(period).filter(|&next| next <= last);
                self.due.extend(next.map(|next| Reverse((next, at))));
            }
        }
    }
}
