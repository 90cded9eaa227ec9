//! [`Profile`]: what a profiler found, as tables and as folded stacks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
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
        let functions = stacks.calls.iter().map(|(name, &calls)| FunctionTime {
            name: name.function.clone(),
            file: name.file.clone(),
            is_builtin: name.is_builtin,
            calls,
            own_us: 0,
            total_us: 0,
        });
        let (mut functions, mut folded) = (Vec::from_iter(functions), BTreeMap::new());
        let is_separator = |it: char| it == ';' || it.is_whitespace() || it.is_control();
        for (stack, &time) in &stacks.times {
            stack.last().into_iter().for_each(|&at| functions[at].own_us += time);
            // A recursion counts once.
            BTreeSet::from_iter(stack).into_iter().for_each(|&at| functions[at].total_us += time);
            let names = stack.iter().map(|&at| functions[at].name.replace(is_separator, "_"));
            *folded.entry(Vec::from_iter(names).join(";")).or_default() += time;
        }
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
            stacks: folded,
        }
    }

    /// A line for each stack with its microseconds, such as `think;fire;traceline 1200`: what
    /// flame-graph tools read.
    pub fn folded(&self) -> impl Display {
        let stacks = self.stacks.iter().filter(|&(_, &time)| time > 0);
        from_fn(move |f| stacks.clone().try_for_each(|(stack, time)| writeln!(f, "{stack} {time}")))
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
            let name = match is_builtin || it.file.is_empty() {
                true => it.name.clone(),
                false => format!("{} ({})", it.name, it.file),
            };
            [self.share(it.own_us), ms(it.own_us), ms(it.total_us), it.calls.to_string(), name]
        });
        table(f, ["own", "own ms", "total ms", "calls", kind], rows)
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

fn ms(microseconds: u64) -> String {
    format!("{:.1}", microseconds as f64 / 1000.0)
}

/// All columns but the last are of numbers. With no rows it writes nothing.
fn table<const N: usize>(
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
