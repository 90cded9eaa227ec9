//! A runner on a thread of its own, in real time.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{fmt, io, panic};

use crossbeam_channel::{Sender, TrySendError, bounded};
use parking_lot::Mutex;

use super::subscription::{self, Subscription};
use super::worker::{Job, Table, Worker};
use crate::game::{ErrorOf, Levels};
use crate::machine::{Options, Runner};
use crate::value::{Handoff, Input, PlayerId, Snapshot};

/// How many jobs may wait for the thread before a sender has to wait too.
const MAX_JOBS: usize = 1024;
/// As a main thread has: a game's callbacks nest deeply.
const STACK_BYTES: usize = 8 << 20;

/// A [`Runner`] that follows real time on its own thread. Any number of threads may share it.
///
/// It stays up after the server has ended, to say why. A panic of the game ends the server as an
/// error does, with the reason `SV_Error: the game panicked`. Dropping it runs the queued inputs,
/// quits, and waits for the thread to end.
pub struct RunnerThread<G: Levels> {
    // Dropped in this order: closing the channel is what ends the thread.
    jobs: Sender<Job<G>>,
    thread: Joined<(G, Option<ErrorOf<G>>)>,
    table: Arc<Mutex<Table>>,
}

impl<G: Levels + Send + 'static> RunnerThread<G>
where
    ErrorOf<G>: Send,
{
    /// Starts the thread, which loads the first level unless that is held. Levels never leave the
    /// thread, so they need not be `Send`.
    ///
    /// # Errors
    ///
    /// The system could not make a thread.
    pub fn spawn(levels: G, options: Options) -> io::Result<Self> {
        let (jobs, inbox) = bounded(MAX_JOBS);
        let table = Arc::<Mutex<Table>>::default();
        let worker = Worker::new(Arc::clone(&table));
        let builder = thread::Builder::new().name("qs-runner".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn(move || worker.run(levels, options, &inbox))?;
        Ok(Self { jobs, thread: Joined(Some(thread)), table })
    }

    /// Queues an input. This waits only while 1,024 others are queued.
    ///
    /// # Panics
    ///
    /// On the runner's own thread, which would wait for itself.
    pub fn send(&self, input: Input) {
        self.queue(Job::Input(input));
    }

    /// Queues an input without waiting, from any thread.
    ///
    /// # Errors
    ///
    /// Gives the input back if 1,024 others are queued.
    pub fn try_send(&self, input: Input) -> Result<(), Input> {
        match self.jobs.try_send(Job::Input(input)) {
            Err(TrySendError::Full(Job::Input(input))) => Err(input),
            _ => Ok(()),
        }
    }

    /// The player's messages, starting with the level as it stands. This ends the player's earlier
    /// subscription, and itself ends after [`Message::Dropped`](crate::Message::Dropped) or with
    /// the runner.
    ///
    /// # Panics
    ///
    /// On the runner's own thread, which would wait for itself.
    pub fn subscribe(&self, player: PlayerId) -> Subscription {
        let (feed, subscription) = subscription::channel();
        self.queue(Job::Subscribe(player, feed));
        subscription
    }

    /// A player's handoff as of the last server frame. This never waits for a frame to end.
    pub fn take(&self, player: PlayerId) -> Handoff {
        self.table.lock().take(player)
    }

    /// As [`Runner::snapshot`], after every input sent before.
    ///
    /// # Panics
    ///
    /// On the runner's own thread, which would wait for itself.
    pub fn snapshot(&self) -> Option<Snapshot> {
        self.with(Runner::snapshot)?
    }

    /// Runs `visit` on the runner's thread, after every input sent before, and waits for its result.
    /// `None` if the game has panicked, or `visit` does.
    ///
    /// # Panics
    ///
    /// On the runner's own thread, which would wait for itself.
    pub fn with<R: Send + 'static>(
        &self,
        visit: impl FnOnce(&mut Runner<G>) -> R + Send + 'static,
    ) -> Option<R> {
        let (sender, result) = bounded(1);
        self.queue(Job::Visit(Box::new(move |runner| drop(sender.send(visit(runner))))));
        result.recv().ok()
    }

    /// Runs the queued inputs, then does as [`Runner::finish`].
    ///
    /// # Panics
    ///
    /// With the game's own panic, if it had one, and on the runner's own thread.
    pub fn finish(self) -> (G, Option<ErrorOf<G>>) {
        let Self { jobs, mut thread, .. } = self;
        drop(jobs);
        thread.join().expect(OWN_THREAD).unwrap_or_else(|cause| panic::resume_unwind(cause))
    }

    fn queue(&self, job: Job<G>) {
        assert!(!self.thread.is_current(), "{OWN_THREAD}");
        // This cannot fail: the thread takes jobs for as long as there is a sender.
        drop(self.jobs.send(job));
    }
}

impl<G: Levels> fmt::Debug for RunnerThread<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunnerThread").finish_non_exhaustive()
    }
}

const OWN_THREAD: &str = "a runner's thread cannot wait for itself";

/// A thread that is waited for when this is dropped.
struct Joined<T>(Option<JoinHandle<T>>);

impl<T> Joined<T> {
    fn is_current(&self) -> bool {
        self.0.as_ref().is_some_and(|handle| handle.thread().id() == thread::current().id())
    }

    /// `None` on the thread itself, which is left to end in its own time.
    fn join(&mut self) -> Option<thread::Result<T>> {
        if self.is_current() { None } else { self.0.take().map(JoinHandle::join) }
    }
}

impl<T> Drop for Joined<T> {
    fn drop(&mut self) {
        self.join();
    }
}
