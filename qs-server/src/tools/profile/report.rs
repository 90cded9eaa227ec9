//! [`Profile`]: what a profiler found, as tables and as folded stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter, from_fn};
use std::time::Duration;

use serde::Serialize;

use super::stacks::Stacks;
use crate::tools::text::columns;

/// Where a game's time and bytes went. It displays as short tables, and serializes with every row.
/// Times are in microseconds of the real clock.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// How many frames were played.
    pub frames: u64,
    /// The game time that they covered, in seconds.
    pub seconds: f64,
    /// The time in QuakeC functions, without their builtins.
    pub quakec_us: u64,
    /// The time in builtins.
    pub builtins_us: u64,
    /// The rest of the time in levels: physics, delivery and the console.
    pub server_us: u64,
    /// The time spent reading maps and programs.
    pub loading_us: u64,
    /// Each function and builtin that was called, the most costly first.
    pub functions: Vec<FunctionTime>,
    /// The updates of each entity class to all players, the most bytes first.
    pub classes: Vec<ClassBytes>,
    /// In order of number.
    pub players: Vec<PlayerBytes>,
    /// The players and bots, in order of number.
    pub player_times: Vec<PlayerTime>,
    #[serde(skip)]
    stacks: BTreeMap<String, u64>,
}

/// One function or builtin.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FunctionTime {
    /// Its name.
    pub name: String,
    /// Its source file, if the program tells.
    pub file: String,
    /// Whether it is a builtin.
    pub is_builtin: bool,
    /// Exactly how often it was called.
    pub calls: u64,
    /// The time in it alone.
    pub own_us: u64,
    /// The time in it and in all that it called.
    pub total_us: u64,
}

/// The time spent on one player's behalf, in QuakeC and in the engine.
///
/// `PlayerPreThink` and `PlayerPostThink` count with whatever runs them: a command in QuakeWorld's
/// physics or with `SV_RunClientCommand`, and a frame in NetQuake's.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlayerTime {
    /// Its number.
    pub player: u32,
    /// For its joining and leaving, and its commands and requests.
    pub commands_us: u64,
    /// For its turns in physics frames.
    pub physics_us: u64,
    /// For its packets: what it sees, `customizeentityforclient`, `SendEntity` and its stats.
    pub packets_us: u64,
    /// The part of those three that was in QuakeC and its builtins.
    pub quakec_us: u64,
}

/// What the `SendEntity` functions of one class wrote.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassBytes {
    /// The `classname`.
    pub class: String,
    /// How many updates were sent.
    pub updates: u64,
    /// Their bytes.
    pub bytes: u64,
}

/// What one player was sent, without ordinary entities and the protocol's own bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlayerBytes {
    /// Its number.
    pub player: u32,
    /// How many packets it had.
    pub packets: u64,
    /// The bytes of their entity updates.
    pub entities: u64,
    /// The bytes of their reliable messages.
    pub reliable: u64,
    /// The bytes of their other messages.
    pub datagram: u64,
    /// The updates by class, the most bytes first.
    pub classes: Vec<ClassBytes>,
}

impl Profile {
    pub(super) fn new(
        frames: u64,
        elapsed: Duration,
        stacks: &Stacks,
        classes: Vec<ClassBytes>,
        players: Vec<PlayerBytes>,
    ) -> Self {
        let functions = stacks.functions().map(|(name, [calls, own_us, total_us])| FunctionTime {
            name: name.function.clone(),
            file: name.file.clone(),
            is_builtin: name.is_builtin,
            calls,
            own_us,
            total_us,
        });
        let (mut functions, mut folded) = (Vec::from_iter(functions), stacks.folded());
        let player_times = stacks.players().into_iter().map(|(player, charges)| {
            let [commands_us, physics_us, packets_us] = charges.work;
            PlayerTime { player, commands_us, physics_us, packets_us, quakec_us: charges.quakec }
        });
        let [quakec_us, builtins_us] = [false, true].map(|is_builtin| {
            functions
                .iter()
                .filter(|it| it.is_builtin == is_builtin)
                .map(|it| it.own_us)
                .sum::<u64>()
        });
        let server_us = stacks.playing.saturating_sub(quakec_us + builtins_us);
        folded.extend([("(the server)".into(), server_us), ("(loading)".into(), stacks.loading)]);
        functions.sort_by_key(|it| Reverse((it.own_us, it.calls)));
        Self {
            frames,
            seconds: elapsed.as_secs_f64(),
            quakec_us,
            builtins_us,
            server_us,
            loading_us: stacks.loading,
            functions,
            classes,
            players,
            player_times: player_times.collect(),
            stacks: folded,
        }
    }

    /// A line for each stack with its microseconds, such as `think;fire;traceline 1200`: what
    /// flame-graph tools read.
    pub fn folded(&self) -> impl Display {
        folded(&self.stacks)
    }

    /// The tables, with at most `rows` functions, builtins and classes each.
    pub fn tables(&self, rows: usize) -> impl Display {
        from_fn(move |f| {
            let (frames, seconds) = (self.frames, self.seconds);
            writeln!(
                f,
                "{frames} frames, {seconds:.3} s of game time, took {} ms:",
                ms(self.all_us())
            )?;
            let [quakec, builtins, server, loading] =
                [self.quakec_us, self.builtins_us, self.server_us, self.loading_us]
                    .map(|it| self.share(it));
            writeln!(
                f,
                "QuakeC {quakec}, builtins {builtins}, the server {server}, loading {loading}."
            )?;
            self.write_times(f, "function", false, rows)?;
            self.write_times(f, "builtin", true, rows)?;
            self.write_players(f)?;
            self.write_bytes(f, rows)
        })
    }

    fn all_us(&self) -> u64 {
        self.quakec_us + self.builtins_us + self.server_us + self.loading_us
    }

    fn share(&self, time: u64) -> String {
        format!("{:.1}%", 100.0 * time as f64 / self.all_us().max(1) as f64)
    }

    fn write_times(
        &self,
        f: &mut Formatter<'_>,
        kind: &str,
        is_builtin: bool,
        rows: usize,
    ) -> fmt::Result {
        let functions = self.functions.iter().filter(|it| it.is_builtin == is_builtin).take(rows);
        let rows = functions.map(|it| {
            let name = with_file(&it.name, if is_builtin { "" } else { &it.file });
            [self.share(it.own_us), ms(it.own_us), ms(it.total_us), it.calls.to_string(), name]
        });
        table(f, ["own", "own ms", "total ms", "calls", kind], rows)
    }

    fn write_players(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = self.player_times.iter().map(|it| {
            let all = it.commands_us + it.physics_us + it.packets_us;
            let [time, quakec, commands, physics, packets] =
                [all, it.quakec_us, it.commands_us, it.physics_us, it.packets_us].map(ms);
            [self.share(all), time, quakec, commands, physics, packets, it.player.to_string()]
        });
        table(f, ["share", "ms", "in QuakeC", "commands", "physics", "packets", "player"], rows)
    }

    fn write_bytes(&self, f: &mut Formatter<'_>, rows: usize) -> fmt::Result {
        let rate = |bytes: u64| format!("{:.0}", bytes as f64 / self.seconds.max(0.001));
        let name =
            |it: &ClassBytes| if it.class.is_empty() { "(none)" } else { &it.class }.to_owned();
        let classes = self.classes.iter().take(rows);
        let classes = classes
            .map(|it| [it.bytes.to_string(), rate(it.bytes), it.updates.to_string(), name(it)]);
        table(f, ["bytes", "bytes/s", "updates", "class"], classes)?;
        let players = self.players.iter().map(|it| {
            let [player, packets, entities, reliable, datagram] =
                [it.player.into(), it.packets, it.entities, it.reliable, it.datagram]
                    .map(|it| it.to_string());
            let top =
                it.classes.iter().take(3).map(|class| format!("{} {}", name(class), class.bytes));
            let rate = rate(it.entities + it.reliable + it.datagram);
            [player, packets, rate, entities, reliable, datagram, Vec::from_iter(top).join(", ")]
        });
        table(
            f,
            ["player", "packets", "bytes/s", "entities", "reliable", "datagram", "most from"],
            players,
        )
    }
}

pub(super) fn folded(stacks: &BTreeMap<String, u64>) -> impl Display {
    let stacks = stacks.iter().filter(|&(_, &time)| time > 0);
    from_fn(move |f| stacks.clone().try_for_each(|(stack, time)| writeln!(f, "{stack} {time}")))
}

pub(super) fn with_file(function: &str, file: &str) -> String {
    if file.is_empty() { function.into() } else { format!("{function} ({file})") }
}

fn ms(microseconds: u64) -> String {
    format!("{:.1}", microseconds as f64 / 1000.0)
}

/// All columns but the last are of numbers. With no rows it writes nothing.
pub(super) fn table<const N: usize>(
    f: &mut Formatter<'_>,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows = Vec::from_iter([headings.map(String::from)].into_iter().chain(rows).map(Vec::from));
    if rows.len() == 1 {
        return Ok(());
    }
    writeln!(f)?;
    columns(f, &rows, |column| column + 1 < N)
}

impl Display for Profile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.tables(15).fmt(f)
    }
}
