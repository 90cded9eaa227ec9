//! [`Watch`]: each change of some fields and globals, and what made it.

use std::sync::Arc;

use parking_lot::Mutex;
use quakec_vm::{Change, Hook, Machine, Trace};
use serde::Serialize;

use crate::expression::{Expression, Names, Scope};
use crate::places::Place;
use crate::session::{Extras, Rig, Session};
use crate::{Error, Launch, Need, Result, Side};

/// One frame's changes past this many are only counted.
const MAX_WRITES: usize = 1 << 16;

/// Plays a game, and gives each change at some places.
pub struct Watch {
    session: Session,
    writes: Arc<Mutex<(Vec<Write>, u64)>>,
}

/// One change.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Write {
    /// The end of its frame, in seconds from the start of the game.
    pub seconds: f64,
    /// Whose program it is in.
    pub side: Side,
    /// The global, or the entity and its field.
    pub place: String,
    /// The entity's number, if it is a field.
    pub entity: Option<u32>,
    /// The value before.
    pub old: String,
    /// The value after.
    pub new: String,
    /// The function that made it, or that called the builtin that did. `None` if the engine did.
    pub function: Option<String>,
    /// That function's source file.
    pub file: Option<String>,
    /// The line, if the program has line numbers.
    pub line: Option<u32>,
}

struct Watcher {
    side: Side,
    places: Arc<[Place]>,
    writes: Arc<Mutex<(Vec<Write>, u64)>>,
}

impl Hook for Watcher {
    fn trace(&self) -> Trace {
        Trace::Off
    }

    fn change(&mut self, machine: &mut Machine, change: &Change) {
        let Some(seen) = self.places.iter().find_map(|it| it.seen(self.side, machine, change))
        else {
            return;
        };
        let (writes, left_out) = &mut *self.writes.lock();
        if writes.len() == MAX_WRITES {
            return *left_out += 1;
        }
        // A compiler's own helpers, as for arrays, have a `*` in their names.
        let at = machine.stack().find(|it| !it.function.contains(&b'*'));
        writes.push(Write {
            seconds: 0.0,
            side: self.side,
            place: seen.place,
            entity: seen.entity.map(|it| it.number()),
            old: seen.old,
            new: seen.new,
            function: at.as_ref().map(|it| it.function.to_string()),
            file: at.as_ref().map(|it| it.file.to_string()),
            line: at.and_then(|it| it.line),
        });
    }
}

impl Watch {
    /// Each of `places` is a global or a field, such as `player(1).health`, `every("door").state` or
    /// `csqc(1, flash)`. An entity is looked for anew at each change.
    ///
    /// # Errors
    /// If a place is wrong, or the game cannot start.
    pub fn new(launch: &Launch, places: &[impl AsRef<str>]) -> Result<Self> {
        let mistake = |text: &str, problem| Error::Mistake(format!("`{text}`: {problem}"));
        let parse = |text: &str| Expression::parse(text).map_err(|it| mistake(text, it));
        let expressions: Vec<_> =
            places.iter().map(|it| parse(it.as_ref())).collect::<Result<_>>()?;
        let players = expressions.iter().map(Expression::players).max().unwrap_or(0);
        let names = Names::of(launch, players)?;
        let place = |it: &Expression| {
            Place::watched(it, Scope { side: names.first_side(), ..Scope::of_server(&names) })
                .map_err(|problem| mistake(it.text(), problem))
        };
        let places: Arc<[Place]> = expressions.iter().map(place).collect::<Result<_>>()?;

        let writes = Arc::<Mutex<_>>::default();
        let shared = Arc::clone(&writes);
        let rig = Rig::new(move |side, machine| {
            machine.set_hook(Watcher {
                side,
                places: Arc::clone(&places),
                writes: Arc::clone(&shared),
            });
            places.iter().for_each(|place| place.watch::<Watcher>(side, machine));
        });
        let play = launch(Need { players, is_trial: false })?;
        Ok(Self { session: Session::start(play, rig, Extras::default())?, writes })
    }

    /// Plays a frame, and gives its changes in order. `None` once the game is over.
    ///
    /// # Errors
    /// If a recording is damaged.
    pub fn next_frame(&mut self) -> Result<Option<Vec<Write>>> {
        let has_played = self.session.step()?;
        self.session.rig.shown.lock().clear();
        let mut writes = std::mem::take(&mut self.writes.lock().0);
        writes.iter_mut().for_each(|it| it.seconds = self.session.elapsed.as_secs_f64());
        Ok(has_played.then_some(writes))
    }

    /// How many changes were left out, of frames that had more than 65,536.
    pub fn left_out(&self) -> u64 {
        self.writes.lock().1
    }

    /// Stops the game if it still runs.
    ///
    /// # Errors
    /// With what ended the game or a client.
    pub fn finish(mut self) -> Result<()> {
        let failure = self.session.failure();
        failure.map_or(self.session.finish(), Err).map_err(|it| Error::Game(it.into()))
    }
}

impl std::fmt::Debug for Watch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Watch").field("frames", &self.session.frames).finish_non_exhaustive()
    }
}

impl std::fmt::Display for Write {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { seconds, side, place, old, new, .. } = self;
        write!(f, "{seconds:8.3}  ")?;
        if let Side::Client(player) = side {
            write!(f, "[{player}] ")?;
        }
        write!(f, "{place}: {old} -> {new}  ")?;
        let [function, file] =
            [&self.function, &self.file].map(|it| it.as_ref().map(qs_server::printable));
        match (function, file.filter(|it| !it.is_empty()), self.line) {
            (None, ..) => write!(f, "by the engine"),
            (Some(function), Some(file), Some(line)) => write!(f, "in {function} ({file}:{line})"),
            (Some(function), ..) => write!(f, "in {function}"),
        }
    }
}
