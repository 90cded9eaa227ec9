//! [`Profiler`]: where a game's time and bytes go.

mod counter;
mod report;
mod samples;
mod stacks;
mod statements;
mod traffic;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
pub use report::{ClassBytes, FunctionTime, PlayerBytes, PlayerTime, Profile};
use stacks::{Stacks, Unit};
pub use statements::{FunctionStatements, PlayerStatements, StatementCounts};
use traffic::Traffic;

use super::{Frame, Observer};
use crate::Result;

/// How often the clock moves. Each move is charged to whatever is running.
const TICK: Duration = Duration::from_micros(500);

/// Counts every call and byte of a game, and samples its time.
///
/// ```
/// use qs_server::{Game, demo, headless::Run, tools::{Observer, Profiler}};
///
/// let mut game = Game::new(demo::files());
/// game.queue("map atrium");
/// let (profile, ending) = Profiler::new().profile(Observer::new(Run::new(game, 1)?.unwrap()));
/// ending?;
/// assert!(profile.functions.iter().any(|it| it.name == "worldspawn" && it.calls == 2));
/// # Ok::<(), qs_server::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Profiler {
    /// The caller's clock, in microseconds.
    clock: Option<Arc<AtomicU64>>,
}

impl Profiler {
    /// A profiler on the real clock, which a thread reads while a game is profiled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a clock that the caller moves, in place of the real one.
    #[must_use]
    pub fn with_clock(mut self, microseconds: Arc<AtomicU64>) -> Self {
        self.clock = Some(microseconds);
        self
    }

    /// Plays a game to its end, and gives how that [ended](Observer::finish) too. A replay's frames
    /// are not compared, since that would be timed with them.
    ///
    /// # Panics
    /// If it is on the real clock, and the system cannot start a thread.
    pub fn profile(self, observer: Observer) -> (Profile, Result<()>) {
        if let Some(clock) = self.clock {
            return sample(observer, clock);
        }
        let (clock, start) = (&Arc::<AtomicU64>::default(), Instant::now());
        thread::scope(|scope| {
            // A panic drops the sender too.
            let (_playing, ended) = mpsc::channel::<()>();
            let tick = move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    clock.store(start.elapsed().as_micros() as u64, Ordering::Relaxed);
                }
            };
            let ticker = thread::Builder::new().name("qs-profiler".into());
            ticker.spawn_scoped(scope, tick).expect("the profiler needs a thread");
            sample(observer, Arc::clone(clock))
        })
    }

    /// Plays a game as [`profile`](Self::profile) does, and counts its QuakeC statements. It takes no
    /// times, since the program then runs a statement at a time, and so many times slower.
    pub fn count_statements(observer: Observer) -> (StatementCounts, Result<()>) {
        let stacks = Arc::new(Mutex::new(Stacks::new(Arc::default(), Unit::Statements)));
        let (frames, elapsed, ending) = play(observer, &stacks, |_| {});
        (StatementCounts::new(frames, elapsed, &stacks.lock()), ending)
    }
}

fn sample(observer: Observer, clock: Arc<AtomicU64>) -> (Profile, Result<()>) {
    let stacks = Arc::new(Mutex::new(Stacks::new(clock, Unit::Microseconds)));
    let mut traffic = Traffic::default();
    let (frames, elapsed, ending) = play(observer, &stacks, |frame| traffic.add(frame));
    let ((classes, players), stacks) = (traffic.finish(), stacks.lock());
    (Profile::new(frames, elapsed, &stacks, classes, players), ending)
}

/// Gives the count of frames, their length, and how the game ended.
fn play(
    mut observer: Observer,
    stacks: &Arc<Mutex<Stacks>>,
    mut look: impl FnMut(&Frame<'_>),
) -> (u64, Duration, Result<()>) {
    observer.attach(stacks.clone());
    observer.stop_comparing();
    let (mut frames, mut elapsed) = (0, Duration::ZERO);
    while let Some(frame) = observer.next_frame() {
        look(&frame);
        (frames, elapsed) = (frame.number(), frame.elapsed());
    }
    (frames, elapsed, observer.finish())
}
