//! [`StatementCounts`]: how many QuakeC statements a game ran, as tables and as folded stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter, from_fn};
use std::time::Duration;

use serde::Serialize;

use super::report::{folded, table, with_file};
use super::stacks::Stacks;

/// How many QuakeC statements a game ran. It is exact, and the same on every machine. It displays as
/// short tables, and serializes with every row.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StatementCounts {
    /// How many frames were played.
    pub frames: u64,
    /// The game time that they covered, in seconds.
    pub seconds: f64,
    /// The statements of all functions.
    pub statements: u64,
    /// Each function that was called, the most statements first.
    pub functions: Vec<FunctionStatements>,
    /// The players and bots, in order of number.
    pub players: Vec<PlayerStatements>,
    #[serde(skip)]
    stacks: BTreeMap<String, u64>,
}

/// The statements of one function.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FunctionStatements {
    /// Its name.
    pub name: String,
    /// Its source file, if the program tells.
    pub file: String,
    /// How often it was called.
    pub calls: u64,
    /// Its own statements.
    pub own: u64,
    /// Those, and the statements of all that it called.
    pub total: u64,
}

/// The statements that ran on one player's behalf, divided as a [`PlayerTime`](super::PlayerTime) is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlayerStatements {
    /// Its number.
    pub player: u32,
    /// For its joining and leaving, and its commands and requests.
    pub commands: u64,
    /// For its turns in physics frames.
    pub physics: u64,
    /// For its packets.
    pub packets: u64,
}

impl StatementCounts {
    pub(super) fn new(frames: u64, elapsed: Duration, stacks: &Stacks) -> Self {
        let called = stacks.functions().filter(|(name, _)| !name.is_builtin);
        let functions = called.map(|(name, [calls, own, total])| {
            let (name, file) = (name.function.clone(), name.file.clone());
            FunctionStatements { name, file, calls, own, total }
        });
        let mut functions = Vec::from_iter(functions);
        functions.sort_by_key(|it| Reverse((it.own, it.calls)));
        let players = stacks.players().into_iter().map(|(player, charges)| {
            let [commands, physics, packets] = charges.work;
            PlayerStatements { player, commands, physics, packets }
        });
        Self {
            frames,
            seconds: elapsed.as_secs_f64(),
            statements: stacks.playing,
            functions,
            players: players.collect(),
            stacks: stacks.folded(),
        }
    }

    /// A line for each stack with its statements, such as `think;fire 1200`: what flame-graph tools
    /// read.
    pub fn folded(&self) -> impl Display {
        folded(&self.stacks)
    }

    /// The tables, with at most `rows` functions.
    pub fn tables(&self, rows: usize) -> impl Display {
        from_fn(move |f| {
            let Self { frames, seconds, statements, .. } = *self;
            let share = |count| format!("{:.1}%", 100.0 * count as f64 / statements.max(1) as f64);
            writeln!(
                f,
                "{frames} frames, {seconds:.3} s of game time, ran {statements} statements."
            )?;
            let functions = self.functions.iter().take(rows).map(|it| {
                let [own, total, calls] = [it.own, it.total, it.calls].map(|it| it.to_string());
                [share(it.own), own, total, calls, with_file(&it.name, &it.file)]
            });
            table(f, ["own", "statements", "total", "calls", "function"], functions)?;
            let players = self.players.iter().map(|it| {
                let all = it.commands + it.physics + it.packets;
                let [count, commands, physics, packets] =
                    [all, it.commands, it.physics, it.packets].map(|it| it.to_string());
                [share(all), count, commands, physics, packets, it.player.to_string()]
            });
            table(f, ["share", "statements", "commands", "physics", "packets", "player"], players)
        })
    }
}

impl Display for StatementCounts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.tables(15).fmt(f)
    }
}
