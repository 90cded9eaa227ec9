//! Tests: scripts with expectations.

mod parse;
mod report;
mod run;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;

use parking_lot::Mutex;
use parse::{Deed, Line};
use qs_server::headless::{Script, ScriptError};
pub use report::{Failure, Outcome, junit};

use crate::expression::{Expression, Names};
use crate::{Coverage, Error, Launch, Result};

/// Each of a test's own lines is looked at in every frame.
const MAX_LINES: usize = 1 << 16;

/// A [`Script`] that also has lines to `expect`, `set` and `call`.
#[derive(Clone, Debug)]
pub struct Test {
    file: String,
    script: Script,
    lines: Vec<Line>,
}

type Claim<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<bool, String>;

impl Test {
    /// Reads a file.
    ///
    /// # Errors
    /// If it cannot be read, and as [`parse`](Self::parse).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref().display().to_string(), |claim| Script::open_with(path, claim))
    }

    /// Reads a test's text, however an editor saved it. `file` names it.
    ///
    /// # Errors
    /// At the first line that is wrong, or if it expects nothing.
    pub fn parse(file: &str, text: impl AsRef<[u8]>) -> Result<Self> {
        Self::read(file.into(), |claim| Script::parse_with(file, text.as_ref(), claim))
    }

    fn read(
        file: String,
        read: impl FnOnce(Claim<'_>) -> Result<Script, ScriptError>,
    ) -> Result<Self> {
        let mut lines = Vec::new();
        let script = read(&mut |number, text| {
            let line = Line::parse(number, &String::from_utf8_lossy(text))?;
            if line.is_some() && lines.len() == MAX_LINES {
                return Err(format!("a test can have {MAX_LINES} lines to expect, set and call"));
            }
            Ok(line.map(|line| lines.push(line)).is_some())
        })?;
        if !lines.iter().any(|it| matches!(it.deed, Deed::Expect(..))) {
            return Err(Error::Mistake(format!(
                "{file}: it has no `expect`, so it could not fail"
            )));
        }
        let end = lines.iter().map(Line::end).fold(script.end(), Ord::max);
        let runs_once = |it: &&Line| matches!(it.repeat, Some((period, None)) if it.time.saturating_add(period) > end);
        if let Some(Line { number, .. }) = lines.iter().find(runs_once) {
            return Err(Error::Mistake(format!(
                "{file}:{number}: the test would end before it repeats; give an `until`"
            )));
        }
        Ok(Self { file, script, lines })
    }

    fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.lines.iter().flat_map(Line::expressions)
    }

    fn players(&self) -> u8 {
        self.expressions().map(Expression::players).fold(self.script.players(), u8::max)
    }

    fn check(&self, names: &Names) -> Result<()> {
        self.script.check_players(names.players)?;
        self.lines.iter().try_for_each(|line| {
            let checked = line.check(names);
            checked.map_err(|problem| {
                Error::Mistake(format!("{}:{}: {problem}", self.file, line.number))
            })
        })
    }
}

/// Tests of one game, which run side by side.
#[derive(Clone, Debug)]
pub struct Suite {
    tests: Vec<Test>,
    seeds: u64,
    threads: NonZeroUsize,
    coverage: Option<Coverage>,
}

impl Suite {
    /// Each test runs once, and as many at once as there are cores.
    pub fn new(tests: impl IntoIterator<Item = Test>) -> Self {
        let threads = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self { tests: tests.into_iter().collect(), seeds: 1, threads, coverage: None }
    }

    /// Runs each test with this many seeds, from the game's own up, or until one fails.
    #[must_use]
    pub fn with_seeds(self, seeds: u32) -> Self {
        Self { seeds: seeds.max(1).into(), ..self }
    }

    /// Runs no more than this many at once.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// Counts what each test runs with its first seed.
    #[must_use]
    pub fn with_coverage(self, coverage: &Coverage) -> Self {
        Self { coverage: Some(coverage.clone()), ..self }
    }

    /// Gives each test's outcome in order, and tells `report` of each as soon as it can. With several
    /// seeds, that is the outcome of the lowest that fails, or else of the first.
    ///
    /// # Errors
    /// Before any test is played, if one is wrong or the game cannot start.
    pub fn run(&self, launch: &Launch, mut report: impl FnMut(&Outcome)) -> Result<Vec<Outcome>> {
        let players = self.tests.iter().map(Test::players).max().unwrap_or(0);
        let names = Names::of(launch, players)?;
        self.tests.iter().try_for_each(|test| test.check(&names))?;

        let (next, jobs) = (AtomicU64::new(0), self.tests.len() as u64 * self.seeds);
        let failed = Mutex::new(vec![u64::MAX; self.tests.len()]);
        let (sender, finished) = mpsc::channel();
        let work = |sender: mpsc::Sender<_>| {
            for job in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|it| *it < jobs)
            {
                let (index, seed) = ((job / self.seeds) as usize, job % self.seeds);
                let coverage = self.coverage.as_ref().filter(|_| seed == 0);
                let is_needed = seed < failed.lock()[index];
                let outcome =
                    is_needed.then(|| run::run(&self.tests[index], launch, &names, seed, coverage));
                if matches!(outcome, Some(Err(_) | Ok(Outcome { failure: Some(_), .. }))) {
                    let lowest = &mut failed.lock()[index];
                    *lowest = seed.min(*lowest);
                }
                if sender.send((index, seed, outcome)).is_err() {
                    break;
                }
            }
        };
        std::thread::scope(|scope| {
            for sender in vec![sender; self.threads.get().min(jobs as usize)] {
                let thread = std::thread::Builder::new().stack_size(8 << 20);
                thread.spawn_scoped(scope, || work(sender)).map_err(|it| Error::Game(it.into()))?;
            }
            // For each test: how many of its seeds are back, and the outcome that counts so far.
            let mut tallies: Vec<(u64, Option<(u64, Outcome)>)> = vec![(0, None); self.tests.len()];
            let mut outcomes = Vec::new();
            for (index, seed, outcome) in finished {
                let (count, best) = &mut tallies[index];
                *count += 1;
                let rank = |(seed, outcome): &(u64, Outcome)| (outcome.failure.is_none(), *seed);
                *best = best
                    .take()
                    .into_iter()
                    .chain(outcome.transpose()?.map(|it| (seed, it)))
                    .min_by_key(rank);
                while let Some((count, best)) = tallies.get_mut(outcomes.len())
                    && *count == self.seeds
                    && let Some((_, outcome)) = best.take()
                {
                    report(&outcome);
                    outcomes.push(outcome);
                }
            }
            Ok(outcomes)
        })
    }
}
