//! [`Debugger`]: stops a game anywhere, and goes forwards and backwards through it.

mod breakpoint;
mod console;
mod hunt;
mod timeline;
mod travel;
mod values;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use breakpoint::Breakpoint;
use breakpoint::Target;
use console::Console;
use hunt::{Follower, Hunt, Tick};
use parking_lot::Mutex;
use quakec_vm::{Call, Vm};
use serde::Serialize;
use timeline::Timeline;
pub use values::Shown;

use crate::expression::{Checked, Expression, Names, Scope};
use crate::places::Place;
use crate::session::Rig;
use crate::{Error, Need, Play, Result, Side, Sources};

/// A debugger of a run or a recording, for the server's program and for CSQC. It changes nothing of the
/// game, which it plays again as often as it needs.
pub struct Debugger {
    timeline: Timeline,
    hunt: Arc<Mutex<Hunt>>,
    names: Names,
    sources: Sources,
    console: Console,
    interruption: Arc<AtomicBool>,
    last_id: u32,
    /// Whether breakpoints count on the present way.
    breaks: bool,
    /// How many frames lie before the stop, and how far into the next it is.
    position: (u64, Tick),
    depth: Option<(Side, usize)>,
    /// The machine at the stop.
    machine: Option<Vm<()>>,
    stop: Stop,
}

/// Which way time runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// As the game ran.
    Forward,
    /// Towards its start.
    Backward,
}

/// How far a step goes. Without line numbers, each statement is a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// To the next line that runs.
    Into,
    /// To the next line of this function or of a caller.
    Over,
    /// To its caller.
    Out,
}

/// Where a debugger is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stop {
    /// Why it stopped there.
    pub reason: Reason,
    /// The end of its frame, from the start of the game.
    pub seconds: f64,
    /// That frame's number, from 1.
    pub frame: u64,
    /// Whose program it is in.
    pub side: Side,
    /// The calls in progress, innermost first.
    pub calls: Vec<Call>,
}

/// Why a debugger stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reason {
    /// Nothing has run.
    Start,
    /// A step has ended, before the statement that is shown.
    Step,
    /// It was [interrupted](Debugger::interruption).
    Pause,
    /// It is at a breakpoint, before the statement that is shown.
    Breakpoint {
        /// Which.
        id: u32,
    },
    /// The statement that is shown has just changed a watched place. With no call, the engine has.
    Change {
        /// The watchpoint.
        id: u32,
        /// The global, or the entity and its field.
        place: String,
        /// The value before.
        old: String,
        /// The value after.
        new: String,
    },
    /// The statement that is shown has failed.
    Error {
        /// How.
        message: String,
    },
    /// The game or its recording is over.
    End {
        /// What ended it, if something went wrong.
        error: Option<String>,
    },
}

impl Debugger {
    /// A debugger at the start of a game. That should have no data folder and no network, since what
    /// it does there cannot be taken back.
    ///
    /// # Errors
    /// If the game cannot start.
    pub fn new(
        launch: impl Fn(Need) -> Result<Play> + Send + Sync + 'static,
        sources: Sources,
    ) -> Result<Self> {
        let (names, hunt) =
            (Names::of(&launch, timeline::NEED.players)?, Arc::<Mutex<Hunt>>::default());
        let shared = Arc::clone(&hunt);
        let mut rig = Rig::new(move |side, machine| Follower::attach(&shared, side, machine));
        (rig.interprets, hunt.lock().statements) = (true, Arc::clone(&rig.clock));
        let side = names.first_side();
        Ok(Self {
            timeline: Timeline::new(Box::new(launch), rig),
            hunt,
            names,
            sources,
            console: Console::default(),
            interruption: Arc::default(),
            last_id: 0,
            breaks: false,
            position: (0, Tick::START),
            depth: None,
            machine: None,
            stop: Stop { reason: Reason::Start, seconds: 0.0, frame: 0, side, calls: Vec::new() },
        })
    }

    /// Where it is.
    pub fn stop(&self) -> &Stop {
        &self.stop
    }

    /// Runs to a breakpoint, a watched change, an error, or either end of the game.
    ///
    /// # Errors
    /// If the game cannot be played again.
    pub fn resume(&mut self, direction: Direction) -> Result<&Stop> {
        self.travel(direction, None).map(|()| &self.stop)
    }

    /// Takes a step within the program that it is stopped in, unless [`resume`](Self::resume) would stop first.
    ///
    /// # Errors
    /// As that.
    pub fn step(&mut self, direction: Direction, step: Step) -> Result<&Stop> {
        self.travel(direction, Some(step)).map(|()| &self.stop)
    }

    /// Goes to the first statement of the frame that passes `time`, past any breakpoint.
    ///
    /// # Errors
    /// As [`resume`](Self::resume).
    pub fn go_to(&mut self, time: Duration) -> Result<&Stop> {
        self.travel_to(time).map(|()| &self.stop)
    }

    /// What another thread sets to make it stop soon.
    pub fn interruption(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.interruption)
    }

    /// The game's text and warnings up to the furthest stop, that have not been taken.
    pub fn take_output(&mut self) -> String {
        std::mem::take(&mut self.console.ready)
    }

    /// How much game time it has played in all, with what it played again.
    pub fn played(&self) -> Duration {
        self.timeline.played
    }

    /// The source file of one of the stop's calls, if that can be found.
    pub fn source_of(&self, call: &Call) -> Option<std::path::PathBuf> {
        let (_, progs) =
            self.machine.as_ref()?.programs().nth(call.function.program().number().into())?;
        self.sources.find(progs, &call.location.file)
    }

    /// Stops at a line of a file, of which the end of the path is enough.
    ///
    /// # Errors
    /// If there is no such code, or the condition is wrong.
    pub fn break_at_line(
        &mut self,
        file: &str,
        line: u32,
        condition: Option<&str>,
    ) -> Result<Breakpoint> {
        let target = Target::line(&self.names, &self.sources, file, line);
        self.add(target, condition)
    }

    /// Stops as a function starts, or before a builtin runs.
    ///
    /// # Errors
    /// If there is none of that name, or the condition is wrong.
    pub fn break_at_function(&mut self, name: &str, condition: Option<&str>) -> Result<Breakpoint> {
        self.add(self.names.check_function(name).map(|()| Target::Function(name.into())), condition)
    }

    /// Stops at each change of a place, as a [`Watch`](crate::Watch) has them. If its entity has a value in
    /// the call at `level` of the stop, as `self` or a local has, then it is that one entity from now on.
    ///
    /// # Errors
    /// If the place or the condition is wrong.
    pub fn watch(
        &mut self,
        place: &str,
        level: usize,
        condition: Option<&str>,
    ) -> Result<Breakpoint> {
        let target = self.place(place, level).map(Target::Change);
        self.add(target, condition)
    }

    /// A text for a place that [`watch`](Self::watch) takes for the same one at any stop of this program.
    pub(crate) fn name_place(&mut self, text: &str, level: usize) -> Result<String> {
        let place = self.place(text, level).map_err(Error::Mistake)?;
        Ok(text_in(place.side, &Place { side: Side::Server, ..place }.to_string()))
    }

    fn place(&mut self, text: &str, level: usize) -> Checked<Place> {
        let mut place = Place::watched(&Expression::parse(text)?, self.scope(level))?;
        if let Some(owner) = place.owner.as_ref().filter(|it| it.uses_names()) {
            let owner = text_in(place.side, owner.text());
            if let Ok(Shown { entity: Some(number @ 1..), .. }) = self.evaluate(&owner, level) {
                place.owner = Some(Expression::parse(&format!("entity({number})"))?);
            }
        }
        Ok(place)
    }

    fn add(&mut self, target: Checked<Target>, condition: Option<&str>) -> Result<Breakpoint> {
        let checked = target.and_then(|target| {
            let condition =
                condition.filter(|it| !it.trim().is_empty()).map(Expression::parse).transpose()?;
            condition.iter().try_for_each(|it| target.check(&self.names, it))?;
            Ok((target, condition))
        });
        let (target, condition) = checked.map_err(Error::Mistake)?;
        let (mut text, line) = match &target {
            Target::Line(files, line) => (format!("{}:{line}", files[0].1), Some(*line)),
            Target::Function(name) => (name.clone(), None),
            Target::Change(place) => (format!("changes of {place}"), None),
        };
        text.extend(condition.iter().map(|it| format!(" if {}", it.text())));
        self.last_id += 1;
        let breakpoint = Breakpoint { id: self.last_id, text, line, target, condition };
        self.hunt.lock().breakpoints.push(breakpoint.clone());
        Ok(breakpoint)
    }

    /// Its breakpoints and watchpoints.
    pub fn breakpoints(&self) -> Vec<Breakpoint> {
        self.hunt.lock().breakpoints.clone()
    }

    /// Removes one, and gives whether it had that.
    pub fn delete(&mut self, id: u32) -> bool {
        self.hunt.lock().breakpoints.extract_if(.., |it| it.id == id).count() > 0
    }

    fn scope(&self, level: usize) -> Scope<'_> {
        let locals = self.stop.calls.get(level).map_or(&[][..], |it| &it.variables);
        Scope { names: &self.names, side: self.stop.side, locals }
    }
}

fn text_in(side: Side, text: &str) -> String {
    match side {
        Side::Server => format!("server({text})"),
        Side::Client(player) => format!("csqc({player}, {text})"),
    }
}

impl std::fmt::Debug for Debugger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Debugger").field("stop", &self.stop).finish_non_exhaustive()
    }
}
