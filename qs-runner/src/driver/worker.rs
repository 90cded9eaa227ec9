//! What a runner's thread does: takes jobs, steps in real time, and passes on the results.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Instant;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use parking_lot::Mutex;
use tracing::warn;

use super::subscription::{Feed, RecvError};
use crate::game::{ErrorOf, Levels};
use crate::machine::{Options, Runner};
use crate::value::{Gathered, Handoff, Input, Message, PlayerId, Text};

const PANICKED: &str = "SV_Error: the game panicked\n";

type Visit<G> = Box<dyn FnOnce(&mut Runner<G>) + Send>;

pub(super) enum Job<G: Levels> {
    Input(Input),
    Subscribe(PlayerId, Feed),
    Visit(Visit<G>),
}

/// The handoffs as their takers see them.
#[derive(Default)]
pub(super) struct Table {
    handoffs: BTreeMap<PlayerId, Gathered>,
    map: Option<Text>,
    ended: Option<Text>,
}

impl Table {
    pub(super) fn take(&mut self, player: PlayerId) -> Handoff {
        let taken = self.handoffs.get_mut(&player).map(Gathered::take).unwrap_or_default();
        Handoff { map: self.map.clone(), ended: self.ended.clone(), ..taken }
    }
}

pub(super) struct Worker {
    table: Arc<Mutex<Table>>,
    feeds: BTreeMap<PlayerId, Feed>,
    /// A feed that waits while earlier inputs run, since their messages are not for it.
    newcomer: Option<Feed>,
    inputs: Vec<Input>,
    epoch: Instant,
}

impl Worker {
    pub(super) fn new(table: Arc<Mutex<Table>>) -> Self {
        let (feeds, newcomer, inputs) = Default::default();
        Self { table, feeds, newcomer, inputs, epoch: Instant::now() }
    }

    /// Runs until nobody can send another job, even if the game panics.
    pub(super) fn run<G: Levels>(
        mut self,
        levels: G,
        options: Options,
        inbox: &Receiver<Job<G>>,
    ) -> (G, Option<ErrorOf<G>>) {
        // The runner goes with the panic, so nothing that it left half done is used again.
        let play = AssertUnwindSafe(|| self.play(Runner::new(levels, options), inbox));
        panic::catch_unwind(play).unwrap_or_else(|cause| {
            self.table.lock().ended = Some(PANICKED.into());
            // A channel keeps the jobs that nobody takes, and whoever waits on one would never wake.
            let later = inbox.iter().filter_map(|job| match job {
                Job::Subscribe(_, feed) => Some(feed),
                _ => None,
            });
            for mut feed in self.feeds.into_values().chain(self.newcomer).chain(later) {
                _ = feed.send(&Message::Ended(PANICKED.into()));
            }
            panic::resume_unwind(cause)
        })
    }

    fn play<G: Levels>(
        &mut self,
        mut runner: Runner<G>,
        inbox: &Receiver<Job<G>>,
    ) -> (G, Option<ErrorOf<G>>) {
        self.publish(&mut runner);
        loop {
            let first = match runner.next_step() {
                Some(at) => inbox.recv_deadline(self.epoch + at),
                None => inbox.recv().map_err(RecvTimeoutError::from),
            };
            if matches!(first, Err(RecvTimeoutError::Disconnected)) {
                break;
            }
            // Only what has already arrived, so that a flood of inputs cannot hold off the frame.
            for job in first.into_iter().chain(inbox.try_iter().take(inbox.len())) {
                self.take(&mut runner, job);
            }
            self.step(&mut runner);
        }
        runner.clear_messages();
        runner.quit();
        self.publish(&mut runner);
        runner.finish()
    }

    fn take<G: Levels>(&mut self, runner: &mut Runner<G>, job: Job<G>) {
        match job {
            Job::Input(input) => self.inputs.push(input),
            Job::Subscribe(player, feed) => {
                self.newcomer = Some(feed);
                self.catch_up(runner);
                self.feeds.extend(self.newcomer.take().map(|feed| (player, feed)));
                self.inputs.push(Input::Subscribe(player));
            }
            Job::Visit(visit) => {
                self.catch_up(runner);
                visit(runner);
            }
        }
    }

    fn catch_up<G: Levels>(&mut self, runner: &mut Runner<G>) {
        if !self.inputs.is_empty() {
            self.step(runner);
        }
    }

    fn step<G: Levels>(&mut self, runner: &mut Runner<G>) {
        runner.step(self.epoch.elapsed(), self.inputs.drain(..));
        self.publish(runner);
    }

    /// Handoffs go first, so that whoever has read a message finds the handoff at least as new.
    fn publish<G: Levels>(&mut self, runner: &mut Runner<G>) {
        let mut table = self.table.lock();
        (table.map, table.ended) = runner.map_and_ended();
        table.handoffs.retain(|&player, _| runner.has_slot(player));
        for (player, handoff) in runner.handoffs() {
            table.handoffs.entry(player).or_default().append(handoff);
        }
        drop(table);
        for (player, message) in runner.messages() {
            let Some(feed) = self.feeds.get_mut(&player) else { continue };
            let sent = feed.send(message);
            if sent == Err(RecvError::Lagged) {
                warn!("player {player} is sent no more: {}", RecvError::Lagged);
            }
            if sent.is_err() || *message == Message::Dropped {
                self.feeds.remove(&player);
            }
        }
    }
}
