//! Plays one test with one seed.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use qs_server::Edit;
use qs_server::qs_runner::{self, Text};
use qs_server::recording::Recorder;
use quakec_vm::{Entity, Type};

use super::parse::{Deed, Line, Span};
use super::{Failure, Outcome, Test};
use crate::expression::{Builtin, Checked, Expression, Names, Scene, Scope, Value};
use crate::places::Place;
use crate::session::{Extras, Rig, Session};
use crate::{Coverage, Error, Launch, Need, Result};

/// How much of the end of the console's text an outcome keeps.
const KEPT_OUTPUT: usize = 16 << 10;

/// A recording in memory.
#[derive(Clone, Default)]
struct Tape(Arc<Mutex<io::Cursor<Vec<u8>>>>);

impl io::Write for Tape {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Tape {
    fn recorder(&self, name: &str) -> Recorder {
        let tape = self.clone();
        Recorder::new(name, self.clone()).with_overwriting(move |offset, bytes| {
            let mut tape = tape.0.lock();
            let place = tape.get_mut().get_mut(offset as usize..).unwrap_or_default();
            io::Write::write_all(&mut &mut *place, bytes)
        })
    }
}

/// A line that is still to run or to be decided.
struct Pending<'a> {
    line: &'a Line,
    due: Duration,
}

impl Pending<'_> {
    /// Its first turn after `now`, if it has another.
    fn again(self, now: Duration) -> Option<Self> {
        let (period, last) = self.line.repeat?;
        let late = Duration::from_nanos(((now - self.due).as_nanos() % period.as_nanos()) as u64);
        let due = (now - late).checked_add(period)?;
        last.is_none_or(|last| due <= last).then_some(Self { due, ..self })
    }
}

pub(super) fn run(
    test: &Test,
    launch: &Launch,
    names: &Names,
    more_seed: u64,
    coverage: Option<&Coverage>,
) -> Result<Outcome> {
    let counts = test.expressions().any(|it| it.calls(&[Builtin::Statements, Builtin::Calls]));
    let own = (counts || coverage.is_some()).then(Coverage::new);
    let counter = own.as_ref().map(Coverage::counter);
    let rig = Rig::new(move |_, machine| counter.iter().for_each(|it| it(machine)));
    let (tape, shown) = (Tape::default(), Arc::clone(&rig.shown));
    let extras = Extras {
        script: test.script.clone(),
        more_seed,
        recorder: Some(tape.recorder(&test.file)),
    };
    let play = launch(Need { players: test.players(), is_trial: false })?;
    let mut outcome = Outcome {
        file: test.file.clone(),
        seed: play.seed().wrapping_add(more_seed),
        seconds: 0.0,
        expectations: 0,
        failure: None,
        output: String::new(),
        recording: Vec::new(),
    };
    let stopped = |message| Failure { line: None, message, values: Vec::new() };
    let verdict = match Session::start(play, rig, extras) {
        Ok(mut session) => {
            let mut player = Player {
                session: &mut session,
                names,
                coverage: own.as_ref(),
                outcome: &mut outcome,
            };
            let verdict = player.play(test);
            outcome.seconds = session.elapsed.as_secs_f64();
            let ending = session.finish().map_err(stopped);
            verdict.and(ending)
        }
        Err(Error::Game(error)) => {
            Err(stopped(error.downcast_ref().map_or(error.to_string(), crate::session::describe)))
        }
        Err(mistake) => return Err(mistake),
    };
    keep_end(&mut outcome.output, &mut shown.lock());
    if let Err(failure) = verdict {
        outcome.failure = Some(failure);
        outcome.recording = std::mem::take(tape.0.lock().get_mut());
    }
    coverage.zip(own).into_iter().for_each(|(all, own)| all.take_from(&own));
    Ok(outcome)
}

fn keep_end(output: &mut String, shown: &mut Vec<(u64, String)>) {
    output.extend(shown.drain(..).map(|it| it.1));
    output.drain(..output.ceil_char_boundary(output.len().saturating_sub(KEPT_OUTPUT)));
}

struct Player<'a> {
    session: &'a mut Session,
    names: &'a Names,
    coverage: Option<&'a Coverage>,
    outcome: &'a mut Outcome,
}

impl Player<'_> {
    fn play(&mut self, test: &Test) -> Result<(), Failure> {
        let stopped = |message| Failure { line: None, message, values: Vec::new() };
        let mut pending =
            Vec::from_iter(test.lines.iter().map(|line| Pending { line, due: line.time }));
        let is_endless =
            |it: &Pending<'_>| matches!(it.line.repeat, Some((_, None))) && it.due > it.line.time;
        let mut began = None;
        while began < Some(test.script.end()) || !pending.iter().all(is_endless) {
            let began = *began.insert(self.session.elapsed);
            let has_played = self.session.step().map_err(|it| stopped(it.to_string()))?;
            keep_end(&mut self.outcome.output, &mut self.session.rig.shown.lock());
            let (mismatch, has_clients) = self.session.look(None, |world| {
                let mut found =
                    world.clients.iter().zip(1..).flat_map(|(it, n): (_, u32)| {
                        it.findings().mismatches.first().zip(Some(n))
                    });
                (
                    found.next().map(|(it, player)| format!("player {player}: {it}")),
                    !world.clients.is_empty(),
                )
            });
            if let Some(message) = self.session.failure().or(mismatch) {
                return Err(stopped(message));
            } else if !has_played {
                return pending
                    .iter()
                    .find(|it| !is_endless(it))
                    .map_or(Ok(()), |it| Err(self.too_late(it)));
            } else if has_clients && self.session.elapsed.is_zero() {
                // The clock starts when all have entered the game.
                continue;
            }
            for next in std::mem::take(&mut pending) {
                let is_done = next.due <= began && self.run_line(&next, began)?;
                pending.extend(if is_done { next.again(began) } else { Some(next) });
            }
        }
        Ok(())
    }

    fn too_late(&self, pending: &Pending<'_>) -> Failure {
        let message = match &pending.line.deed {
            Deed::Expect(expression, _) => {
                format!("the game ended before `{}` was decided", expression.text())
            }
            _ => "the game ended before this line".into(),
        };
        Failure { line: Some(pending.line.number), message, values: Vec::new() }
    }

    /// Gives whether the line is done with.
    fn run_line(&mut self, pending: &Pending<'_>, now: Duration) -> Result<bool, Failure> {
        let (line, names) = (pending.line, self.names);
        let failure = |message, values| Failure { line: Some(line.number), message, values };
        let Deed::Expect(expression, span) = &line.deed else {
            let edit = self
                .session
                .look(self.coverage, |world| edit(&line.deed, names, Scene::between_frames(world)));
            let edited = edit.and_then(|edit| self.session.edit(&edit));
            return edited.map(|()| true).map_err(|it| failure(it, Vec::new()));
        };
        let is_done = self.session.look(self.coverage, |world| {
            let scene = Scene::between_frames(world);
            let holds = scene.evaluate(expression).is_ok_and(|it| it.is_true());
            let (Span::Within(length) | Span::For(length)) = *span;
            let is_last = now >= pending.due.saturating_add(length);
            let how = match *span {
                Span::Within(_) if holds || !is_last => return Ok(holds),
                Span::For(_) if holds => return Ok(is_last),
                _ if length.is_zero() => String::new(),
                Span::Within(_) => format!(" within {} s", length.as_secs_f64()),
                Span::For(_) => format!(" for {} s", length.as_secs_f64()),
            };
            let (scene, inner) = scene.entered(expression);
            let value = |it: &Expression| {
                (it.text().into(), scene.show(it).unwrap_or_else(|why| format!("<{why}>")))
            };
            let values = inner.operands().into_iter().map(value);
            Err(failure(format!("expected {}{how}", expression.text()), values.collect()))
        })?;
        self.outcome.expectations += u64::from(is_done);
        Ok(is_done)
    }
}

fn edit(deed: &Deed, names: &Names, scene: Scene<'_>) -> Checked<Edit> {
    let entity = |expression: &Expression| match scene.evaluate(expression)? {
        Value::Entity(entity) => scene.require(entity),
        _ => Err(format!("`{}` is no entity", expression.text())),
    };
    match deed {
        Deed::Set(target, value) => {
            let place = Place::of(target, Scope::of_server(names))?;
            let mut value = scene.evaluate(value)?;
            if value.kind() != place.value_kind() {
                return Err(format!("`{}` cannot be {}", target.text(), value.kind()));
            }
            if let (Some(axis), &Value::Number(number), crate::expression::Form::Member(whole, _)) =
                (place.axis, &value, &target.form)
                && let Value::Vector(mut vector) = scene.evaluate(whole)?
            {
                vector[axis] = number as f32;
                value = Value::Vector(vector);
            }
            let (name, value) = (place.name.into(), stored(value, place.kind));
            Ok(match &place.owner {
                Some(owner) => Edit::Field(entity(owner)?, name, value),
                None => Edit::Global(name, value),
            })
        }
        Deed::Call(name, arguments, this) => {
            let machine = scene.machine()?;
            let kinds =
                machine.function(name).map(|it| machine.parameter_types(it)).unwrap_or_default();
            let kinds = kinds.into_iter().chain(std::iter::repeat(None));
            let value = |(argument, kind): (&Expression, Option<Type>)| match scene
                .evaluate(argument)?
            {
                value if kind.is_some_and(|it| crate::expression::Kind::of(it) != value.kind()) => {
                    Err(format!(
                        "`{name}` does not take {} for `{}`",
                        value.kind(),
                        argument.text()
                    ))
                }
                value => Ok(stored(value, kind.unwrap_or(Type::Float))),
            };
            let values = arguments.iter().zip(kinds).map(value).collect::<Checked<_>>()?;
            Ok(Edit::Call(
                this.as_ref().map_or(Ok(Entity::WORLD), entity)?,
                name.as_str().into(),
                values,
            ))
        }
        Deed::Expect(..) => Err("an expectation changes nothing".into()),
    }
}

fn stored(value: Value, kind: Type) -> qs_runner::Value {
    match value {
        Value::Number(number) if kind == Type::Float => qs_runner::Value::Float(number as f32),
        Value::Number(number) => qs_runner::Value::Integer(number as i64 as i32),
        Value::Vector(vector) => qs_runner::Value::Vector(vector),
        Value::Text(text) => qs_runner::Value::String(Text::new(&text[..])),
        Value::Entity(entity) => qs_runner::Value::Entity(entity.number()),
        Value::Function(function) => qs_runner::Value::Integer(function.to_bits() as i32),
    }
}
