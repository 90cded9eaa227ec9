//! A runner on a thread of its own, in real time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Instant;
use std::{fmt, io, panic};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, select};
use parking_lot::Mutex;

use crate::game::{ErrorOf, Levels};
use crate::machine::{Options, Runner};
use crate::value::{Handoff, Input, Message, PlayerId, Text};

/// How many jobs may wait for the thread before a sender has to wait too.
const MAX_JOBS: usize = 1024;
/// How many messages a subscriber may leave unread.
const MAX_UNREAD: usize = 1024;
/// As a main thread has: a game's callbacks nest deeply.
const STACK_BYTES: usize = 8 << 20;

type Visit<G> = Box<dyn FnOnce(&mut Runner<G>) + Send>;

enum Job<G: Levels> {
    Input(Input),
    Subscribe(PlayerId, Sender<Message>),
    Visit(Visit<G>),
    Stop,
}

/// The handoffs as their takers see them.
#[derive(Default)]
struct Table {
    handoffs: BTreeMap<PlayerId, Handoff>,
    map: Option<Text>,
    ended: Option<Text>,
}

/// A [`Runner`] that follows real time on its own thread. Any number of threads may share it.
///
/// It stays up after the server has ended, to say why. Dropping it quits and waits for the thread.
pub struct RunnerThread<G: Levels> {
    jobs: Sender<Job<G>>,
    table: Arc<Mutex<Table>>,
    /// Carries nothing, and closes when the thread ends.
    alive: Receiver<()>,
    thread: Option<JoinHandle<(G, Option<ErrorOf<G>>)>>,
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
        let table = Arc::new(Mutex::new(Table::default()));
        let shared = Arc::clone(&table);
        let builder = thread::Builder::new().name("qs-runner".into()).stack_size(STACK_BYTES);
        let (life, alive) = bounded(0);
        let thread = builder.spawn(move || {
            let _life = life;
            Worker::new(Runner::new(levels, options), shared).run(&inbox)
        })?;
        Ok(Self { jobs, table, alive, thread: Some(thread) })
    }

    /// Queues an input. This waits only while 1024 others are queued.
    pub fn send(&self, input: Input) {
        self.queue(Job::Input(input));
    }

    /// A channel of the player's messages, starting with the level as it stands. It replaces the
    /// player's earlier one, and closes after [`Message::Dropped`] or with the thread.
    ///
    /// A subscriber that leaves 1024 messages unread is cut off: the channel closes after those,
    /// and the player stays in the game. Subscribing again starts its delivery afresh.
    pub fn subscribe(&self, player: PlayerId) -> Receiver<Message> {
        let (sender, receiver) = bounded(MAX_UNREAD);
        self.queue(Job::Subscribe(player, sender));
        receiver
    }

    /// A player's handoff as of the last server frame. This never waits for a frame to end.
    pub fn take(&self, player: PlayerId) -> Handoff {
        let mut table = self.table.lock();
        let taken = table.handoffs.get_mut(&player).map(Handoff::take).unwrap_or_default();
        Handoff { map: table.map.clone(), ended: table.ended.clone(), ..taken }
    }

    /// Runs `visit` on the runner's thread, after every input sent before, and waits for its result.
    /// `None` if the game has panicked.
    pub fn with<R: Send + 'static>(
        &self,
        visit: impl FnOnce(&mut Runner<G>) -> R + Send + 'static,
    ) -> Option<R> {
        let (sender, result) = bounded(1);
        self.queue(Job::Visit(Box::new(move |runner| drop(sender.send(visit(runner))))));
        select! {
            recv(result) -> result => result.ok(),
            recv(self.alive) -> _ => result.try_recv().ok(),
        }
    }

    /// Runs the queued inputs, then does as [`Runner::finish`].
    ///
    /// # Panics
    ///
    /// With the game's own panic, if it had one.
    pub fn finish(mut self) -> (G, Option<ErrorOf<G>>) {
        let result = self.join().expect("only `finish` and `drop` join the thread");
        result.unwrap_or_else(|cause| panic::resume_unwind(cause))
    }
}

impl<G: Levels> RunnerThread<G> {
    fn queue(&self, job: Job<G>) {
        // Only a panic of the game ends the thread early, and `finish` reports that.
        drop(self.jobs.send(job));
    }

    fn join(&mut self) -> Option<thread::Result<(G, Option<ErrorOf<G>>)>> {
        self.queue(Job::Stop);
        self.thread.take().map(JoinHandle::join)
    }
}

impl<G: Levels> Drop for RunnerThread<G> {
    fn drop(&mut self) {
        self.join();
    }
}

impl<G: Levels> fmt::Debug for RunnerThread<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunnerThread").finish_non_exhaustive()
    }
}

/// The thread's side.
struct Worker<G: Levels> {
    runner: Runner<G>,
    table: Arc<Mutex<Table>>,
    subscribers: BTreeMap<PlayerId, Sender<Message>>,
    inputs: Vec<Input>,
    epoch: Instant,
}

impl<G: Levels> Worker<G> {
    fn new(runner: Runner<G>, table: Arc<Mutex<Table>>) -> Self {
        let (subscribers, inputs) = Default::default();
        Self { runner, table, subscribers, inputs, epoch: Instant::now() }
    }

    fn run(mut self, inbox: &Receiver<Job<G>>) -> (G, Option<ErrorOf<G>>) {
        self.publish();
        'running: loop {
            let first = match self.runner.next_step() {
                Some(at) => inbox.recv_deadline(self.epoch + at),
                None => inbox.recv().map_err(RecvTimeoutError::from),
            };
            let first = match first {
                Ok(job) => Some(job),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            // Only what has already arrived, so that a flood of inputs cannot hold off the frame.
            for job in first.into_iter().chain(inbox.try_iter().take(inbox.len())) {
                if !matches!(job, Job::Input(_)) && !self.inputs.is_empty() {
                    self.step();
                }
                match job {
                    Job::Input(input) => self.inputs.push(input),
                    Job::Subscribe(player, sender) => {
                        self.subscribers.insert(player, sender);
                        self.inputs.push(Input::Subscribe(player));
                    }
                    Job::Visit(visit) => visit(&mut self.runner),
                    Job::Stop => break 'running,
                }
            }
            self.step();
        }
        self.runner.clear_messages();
        self.runner.quit();
        self.publish();
        self.runner.finish()
    }

    fn step(&mut self) {
        self.runner.step(self.epoch.elapsed(), self.inputs.drain(..));
        self.publish();
    }

    /// Handoffs go first, so that whoever has read a message finds the handoff at least as new.
    fn publish(&mut self) {
        let mut table = self.table.lock();
        (table.map, table.ended) = self.runner.map_and_ended();
        table.handoffs.retain(|&player, _| self.runner.is_seated(player));
        for (player, handoff) in self.runner.take_each() {
            table.handoffs.entry(player).or_default().merge(handoff);
        }
        drop(table);
        for (player, message) in self.runner.messages() {
            let Some(subscriber) = self.subscribers.get(&player) else { continue };
            if subscriber.try_send(message.clone()).is_err() || *message == Message::Dropped {
                self.subscribers.remove(&player);
            }
        }
    }
}
