//! A game as a picture in time: where entities were, and what each player saw and held.
//!
//! Only changes are kept. Times are milliseconds from the start of the game, and places are whole
//! units. `page/src/types.d.ts` describes the JSON.

mod html;
mod plan;
mod stage;
mod viewer;

use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use serde::{Serialize, Serializer};

use self::plan::Plan;
use self::stage::Stage;
use self::viewer::State;
use super::Frame;
use super::text::{decode, shortened};

/// What a page needs to show a game. It serialises as JSON, and [`html`](Self::html) makes the page.
///
/// ```
/// use qs_runner::PlayerId;
/// use qs_server::tools::{Observer, Timeline};
/// use qs_server::{Game, demo, headless::Run};
///
/// let mut game = Game::new(demo::files());
/// game.queue("map atrium");
/// let run = Run::new(game, 1)?.unwrap();
/// let mut observer = Observer::new(run).until(std::time::Duration::from_secs(1));
/// observer.judge(PlayerId::new(1));
/// let mut timeline = Timeline::new();
/// while let Some(mut frame) = observer.next_frame() {
///     timeline.add(&mut frame);
/// }
/// assert!(timeline.html().starts_with("<!doctype html>"));
/// # Ok::<(), qs_server::Error>(())
/// ```
#[derive(Serialize)]
pub struct Timeline {
    version: u32,
    /// The least time between two places of an entity.
    interval: u64,
    is_full: bool,
    #[serde(flatten)]
    tables: Tables,
    #[serde(serialize_with = "values")]
    plans: IndexMap<bstr::BString, Plan>,
    levels: Vec<Stage>,
}

/// What levels refer to by number.
#[derive(Default, Serialize)]
struct Tables {
    #[serde(serialize_with = "items")]
    texts: IndexSet<String>,
    #[serde(serialize_with = "items")]
    states: IndexSet<State>,
    /// Roughly how many numbers have been kept.
    #[serde(skip)]
    size: usize,
}

fn items<S: Serializer>(set: &IndexSet<impl Serialize>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(set)
}

fn values<K, S: Serializer>(map: &IndexMap<K, impl Serialize>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(map.values())
}

impl Tables {
    fn text(&mut self, bytes: &[u8]) -> usize {
        let bytes = shortened(bytes);
        let (index, is_new) = self.texts.insert_full(decode(bytes));
        self.size += if is_new { bytes.len() } else { 0 };
        index
    }
}

impl Timeline {
    /// The most numbers that a timeline keeps, so that a browser can open it.
    const MAX_SIZE: usize = 20_000_000;

    /// An empty timeline, which notes where entities are ten times a second.
    pub fn new() -> Self {
        let (tables, plans, levels) = Default::default();
        Self { version: 1, interval: 100, is_full: false, tables, plans, levels }
    }

    /// Notes where entities are at most this often, in whole milliseconds. Whatever it is, no
    /// change in what a player sees or holds is missed.
    #[must_use]
    pub fn with_interval(self, interval: Duration) -> Self {
        Self { interval: interval.as_millis().clamp(1, u32::MAX.into()) as u64, ..self }
    }

    /// Adds a frame, unless the timeline [is full](Self::is_full). It follows the players that the
    /// observer [judges](super::Observer::judge).
    pub fn add(&mut self, frame: &mut Frame<'_>) {
        self.is_full |= self.tables.size > Self::MAX_SIZE;
        let (Some(id), Some(level), false) = (frame.level_id(), frame.level(), self.is_full) else {
            return;
        };
        let now = frame.elapsed().as_millis() as u64;
        let stage = match self.levels.last_mut() {
            Some(stage) if stage.id == id => stage,
            _ => {
                let entry = self.plans.entry(level.world.map.file().to_owned());
                let plan = entry.index();
                entry.or_insert_with(|| Plan::of(level, &mut self.tables.size));
                self.tables.size += Stage::SIZE;
                self.levels.push_mut(Stage::new(id, level, plan, now))
            }
        };
        stage.add(frame, now, self.interval, &mut self.tables);
    }

    /// Whether it has grown to all that a browser can open, and so left frames out.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// The time from its first frame to its last. `None` if no frame had a level.
    pub fn length(&self) -> Option<Duration> {
        // A recording's clock can step back.
        let length = self.levels.last()?.end.saturating_sub(self.levels.first()?.start);
        Some(Duration::from_millis(length))
    }

    /// One page that needs no other file and no network.
    pub fn html(&self) -> String {
        html::page(self)
    }
}

impl Default for Timeline {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Timeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Timeline").field("length", &self.length()).finish_non_exhaustive()
    }
}
