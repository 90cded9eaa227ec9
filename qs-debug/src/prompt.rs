//! [`Prompt`]: a debugger's commands, as lines of text.

use std::fmt::Write;
use std::time::Duration;

use qs_server::printable;
use quakec_vm::{Call, Location};
use serde_json::{Value, json};

use crate::Direction::{Backward, Forward};
use crate::error::unknown;
use crate::{Breakpoint, Debugger, Error, Reason, Result, Shown, Side, Step};

/// Each with its short form, what follows it, and what it does.
const COMMANDS: [(&str, &str, &str, &str); 25] = [
    ("break", "b", "FILE:LINE or FUNCTION [if CONDITION]", "Stop there"),
    ("watch", "w", "PLACE [if CONDITION]", "Stop at each change of a global or a field"),
    ("breakpoints", "", "", "List the breakpoints and watchpoints"),
    ("delete", "d", "[N]", "Remove one, or all"),
    ("continue", "c", "", "Run on to the next stop"),
    ("step", "s", "", "Go to the next line that runs"),
    ("next", "n", "", "Go to the next line of this function"),
    ("finish", "", "", "Go on until this function has returned"),
    ("reverse-continue", "rc", "", "Run back to the last stop"),
    ("reverse-step", "rs", "", "Go back to the last line that ran"),
    ("reverse-next", "rn", "", "Go back to the last line of this function"),
    ("reverse-finish", "rf", "", "Go back to the call of this function"),
    ("goto", "", "SECONDS", "Go to a time, earlier or later"),
    ("backtrace", "bt", "", "List the calls in progress"),
    ("frame", "f", "N", "Look at one of those calls"),
    ("up", "", "", "Look at its caller"),
    ("down", "", "", "Look at what it called"),
    ("list", "l", "", "Show the source around it"),
    ("locals", "", "", "Show its arguments and locals"),
    ("print", "p", "EXPRESSION", "Show a value"),
    ("fields", "", "ENTITY", "Show an entity's fields that are not zero"),
    ("globals", "", "[TEXT]", "Show the globals, or those with TEXT in their names"),
    ("entities", "", "[TEXT]", "List the entities, or those with TEXT in their classes"),
    ("help", "h", "", "Show this"),
    ("quit", "q", "", "Leave"),
];

/// Runs a [`Debugger`] by commands like gdb's.
#[derive(Debug)]
pub struct Prompt {
    debugger: Debugger,
    /// The call that is looked at, from 0 for the innermost.
    level: usize,
}

/// The answer to a command.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// For a person, after any text of the game's. It is safe for a terminal.
    pub text: String,
    /// The same, for a program.
    pub json: Value,
    /// Whether the command was `quit`.
    pub is_last: bool,
}

fn reply(text: String, json: Value) -> Reply {
    Reply {
        text: text.lines().map(|it| printable(it.replace('\t', "    ")) + "\n").collect(),
        json,
        is_last: false,
    }
}

fn values(all: Vec<Shown>) -> Reply {
    let lines = all.iter().map(|it| format!("{} = {}\n", it.name, it.value));
    reply(
        if all.is_empty() { "There is none.".into() } else { lines.collect() },
        json!({ "values": all }),
    )
}

fn location(Location { function, file, line, statement, .. }: &Location) -> Value {
    json!({ "function": function.to_string(), "file": file.to_string(), "line": line, "statement": statement })
}

impl Prompt {
    /// A prompt for a debugger.
    pub fn new(debugger: Debugger) -> Self {
        Self { debugger, level: 0 }
    }

    /// The names of its commands.
    pub fn commands() -> impl Iterator<Item = &'static str> {
        COMMANDS.iter().map(|it| it.0)
    }

    /// Runs a line. One that is empty or starts with `#` does nothing, and has no JSON.
    ///
    /// # Errors
    /// If the command is wrong, or the game cannot be played again.
    pub fn run(&mut self, line: &str) -> Result<Reply> {
        let line = line.trim_start_matches('\u{feff}').trim();
        let (word, rest) =
            line.split_once(char::is_whitespace).map_or((line, ""), |it| (it.0, it.1.trim()));
        if word.is_empty() || word.starts_with('#') {
            return Ok(Reply::default());
        }
        let known = COMMANDS.iter().find(|it| it.0 == word || it.1 == word);
        let (name, _, usage, _) =
            *known.ok_or_else(|| Error::Mistake(unknown("command", word, Self::commands())))?;
        let misused = || {
            Error::Mistake(format!(
                "`{name}` takes {}",
                if usage.is_empty() { "nothing" } else { usage }
            ))
        };
        if usage.is_empty() != rest.is_empty() && !usage.starts_with('[') {
            return Err(misused());
        }
        let (subject, condition) =
            rest.split_once(" if ").map_or((rest, None), |it| (it.0.trim(), Some(it.1)));
        let (debugger, level) = (&mut self.debugger, self.level);
        let direction = if name.starts_with("reverse") { Backward } else { Forward };
        match name.trim_start_matches("reverse-") {
            "continue" => debugger.resume(direction)?,
            "step" => debugger.step(direction, Step::Into)?,
            "next" => debugger.step(direction, Step::Over)?,
            "finish" => debugger.step(direction, Step::Out)?,
            "goto" => {
                let time = rest.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
                debugger.go_to(time.ok_or_else(misused)?)?
            }
            "break" => {
                return Ok(breakpoints(&[
                    match subject.rsplit_once(':').and_then(|it| Some((it.0, it.1.parse().ok()?))) {
                        Some((file, line)) => debugger.break_at_line(file, line, condition)?,
                        None => debugger.break_at_function(subject, condition)?,
                    },
                ]));
            }
            "watch" => return Ok(breakpoints(&[debugger.watch(subject, level, condition)?])),
            _ => return self.look(name, rest)?.ok_or_else(misused),
        };
        self.level = 0;
        Ok(self.describe_stop())
    }

    /// `None` if `rest` is not what the command takes.
    fn look(&mut self, name: &str, rest: &str) -> Result<Option<Reply>> {
        let (debugger, level) = (&mut self.debugger, self.level);
        Ok(Some(match name {
            "delete" if rest.is_empty() => {
                debugger.breakpoints().iter().for_each(|it| _ = debugger.delete(it.id));
                breakpoints(&[])
            }
            "delete" if !rest.parse().is_ok_and(|id| debugger.delete(id)) => {
                return Err(Error::Mistake(format!("there is no breakpoint `{rest}`")));
            }
            "delete" | "breakpoints" => breakpoints(&debugger.breakpoints()),
            "backtrace" => {
                let calls = &debugger.stop().calls;
                let lines = calls
                    .iter()
                    .zip(0..)
                    .map(|(it, level): (_, u32)| format!("#{level} {}\n", it.location));
                let text =
                    if calls.is_empty() { "No QuakeC is running.".into() } else { lines.collect() };
                reply(
                    text,
                    json!({ "calls": Vec::from_iter(calls.iter().map(|it| location(&it.location))) }),
                )
            }
            "frame" => return rest.parse().ok().map(|level| self.choose(level, 0)).transpose(),
            "up" => self.choose(level + 1, 0)?,
            "down" => self.choose(level.wrapping_sub(1), 0)?,
            "list" => self.choose(level, 5)?,
            "locals" => values(debugger.locals(level)),
            "print" => values(vec![debugger.evaluate(rest, level)?]),
            "fields" => values(debugger.fields(rest, level)?),
            "globals" => values(
                debugger.globals()?.into_iter().filter(|it| it.name.contains(rest)).collect(),
            ),
            "entities" => values(
                debugger.entities()?.into_iter().filter(|it| it.value.contains(rest)).collect(),
            ),
            "help" => {
                let line = |(name, short, usage, about): &(&str, &str, &str, &str)| {
                    format!("{short:2} {:42} {about}\n", format!("{name} {usage}"))
                };
                reply(
                    COMMANDS.iter().map(line).collect(),
                    json!({ "commands": Vec::from_iter(Self::commands()) }),
                )
            }
            _ => Reply { is_last: true, ..Reply::default() },
        }))
    }

    fn choose(&mut self, level: usize, around: u32) -> Result<Reply> {
        let call = self
            .debugger
            .stop()
            .calls
            .get(level)
            .ok_or(Error::Mistake("there is no such call".into()))?;
        self.level = level;
        let source = self.source(call, around);
        Ok(reply(
            format!("#{level} {}\n{source}", call.location),
            json!({ "call": location(&call.location), "source": source }),
        ))
    }

    fn source(&self, call: &Call, around: u32) -> String {
        let text = self.debugger.source_of(call).and_then(|path| std::fs::read(path).ok());
        let Some((own, text)) = call.location.line.zip(text) else { return String::new() };
        let text = String::from_utf8_lossy(&text);
        let near = text.lines().zip(1..).filter(|(_, number)| own.abs_diff(*number) <= around);
        near.map(|(text, number)| {
            format!("{number:5} {} {text}\n", if number == own { '>' } else { ' ' })
        })
        .collect()
    }

    fn describe_stop(&mut self) -> Reply {
        let (output, stop) = (self.debugger.take_output(), self.debugger.stop());
        let mut text = output.clone();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        _ = write!(text, "{:.3} s: ", stop.seconds);
        if let (Side::Client(player), false) = (stop.side, stop.calls.is_empty()) {
            _ = write!(text, "[{player}] ");
        }
        _ = match &stop.reason {
            Reason::Start => write!(text, "the start of the game"),
            Reason::End { error: None } => write!(text, "the end of the game"),
            Reason::End { error: Some(error) } => write!(text, "the game has failed: {error}"),
            Reason::Step => Ok(()),
            Reason::Pause => write!(text, "paused "),
            Reason::Breakpoint { id } => write!(text, "breakpoint {id} "),
            Reason::Change { place, old, new, .. } => {
                write!(
                    text,
                    "{place}: {old} -> {new} {}",
                    if stop.calls.is_empty() { "by the engine" } else { "" }
                )
            }
            Reason::Error { message } => write!(text, "error: {message} "),
        };
        let at = stop.calls.first().map(|it| &it.location);
        text.extend(
            stop.calls.first().map(|it| format!("in {}\n{}", it.location, self.source(it, 0))),
        );
        let json = json!({
            "output": output,
            "reason": stop.reason,
            "seconds": stop.seconds,
            "frame": stop.frame,
            "side": stop.side,
            "call": at.map(location),
        });
        reply(text, json)
    }
}

fn breakpoints(all: &[Breakpoint]) -> Reply {
    let lines = all.iter().map(|it| format!("{}: {}\n", it.id, it.text));
    reply(
        if all.is_empty() { "There is no breakpoint.".into() } else { lines.collect() },
        json!({ "breakpoints": all }),
    )
}
