//! [`Profiler`]: where a game's time and bytes go.

mod report;
mod stacks;
mod traffic;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
pub use report::{ClassBytes, FunctionTime, PlayerBytes, Profile};
use stacks::Stacks;
use traffic::Traffic;

use super::Observer;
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
pub struct Profiler {
    microseconds: Arc<AtomicU64>,
}

impl Profiler {
    /// A profiler on the real clock, which a thread reads for as long as the profiler lasts.
    pub fn new() -> Self {
        let (microseconds, start) = (Arc::<AtomicU64>::default(), Instant::now());
        let clock = Arc::downgrade(&microseconds);
        std::thread::spawn(move || {
            let now = || start.elapsed().as_micros() as u64;
            while clock.upgrade().map(|clock| clock.store(now(), Ordering::Relaxed)).is_some() {
                std::thread::sleep(TICK);
            }
        });
        Self { microseconds }
    }

    /// A profiler on a clock that the caller moves.
    pub fn with_clock(microseconds: Arc<AtomicU64>) -> Self {
        Self { microseconds }
    }

    /// Plays a game to its end, and gives how that [ended](Observer::finish) too. A replay's frames
    /// are not compared, since that would be timed with them.
    pub fn profile(self, mut observer: Observer) -> (Profile, Result<()>) {
        let stacks = Arc::new(Mutex::new(Stacks::new(self.microseconds)));
        observer.attach(stacks.clone());
        observer.stop_comparing();
        let (mut traffic, mut frames, mut elapsed) = (Traffic::default(), 0, Duration::ZERO);
        while let Some(frame) = observer.next_frame() {
            traffic.add(&frame);
            (frames, elapsed) = (frame.number(), frame.elapsed());
        }
        let ending = observer.finish();
        let ((classes, players), stacks) = (traffic.finish(), stacks.lock());
        (Profile::new(frames, elapsed, &stacks, classes, players), ending)
    }
}

impl Default for Profiler {
    fn default() -> Self {
        Self::new()
    }
}
