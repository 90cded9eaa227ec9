//! The table of the engine's surface: each name by which a config, a program or a player reaches
//! the engine, and whether qs has it. There is a file for each kind of name.
//!
//! An implemented row makes the handle by which the engine uses it. The other rows make the
//! warnings and `check`'s findings, and all of them make [a page of the manual](surface_page).

/// Rows that make no handle: `Status "name name": "note";`. The note of a row that is not
/// implemented says why. `unless` lists the values of a variable that ask for what qs does anyway.
///
/// An unsupported row may repeat a name that has a handle and does only part of its work.
macro_rules! rows {
    ($($status:ident $names:literal: $note:literal $(unless $harmless:literal)?;)+) => {
        &[$(Row {
            status: $crate::surface::Status::$status,
            names: $names,
            note: $note,
            harmless: concat!($($harmless)?),
        },)+]
    };
}

/// Words that the engine acts on, as an enum. So a new row does not compile until a `match` has it.
macro_rules! dispatched {
    (#[doc = $note:literal] $set:ident { $($variant:ident = $($name:literal)|+;)+ }) => {
        #[doc = $note]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $set {
            $($variant,)+
        }

        impl $set {
            pub(crate) const ROW: Row = Row::implemented(concat!($($($name, " ",)+)+), $note);

            #[inline]
            pub(crate) fn named(name: &[u8]) -> Option<Self> {
                match str::from_utf8(name).ok()? {
                    $($($name)|+ => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}

/// A row's name in QuakeC, which is its name in Rust unless it gives another.
macro_rules! name {
    ($handle:ident) => {
        stringify!($handle)
    };
    ($handle:ident $name:literal) => {
        $name
    };
}

mod client_commands;
mod commands;
pub(crate) mod darkplaces;
mod extensions;
mod fields;
mod globals;
mod guards;
mod handle;
pub(crate) mod hooks;
mod info_keys;
mod page;
#[cfg(test)]
mod tests;
mod variables;

use std::fmt;
use std::sync::OnceLock;

use quakec_vm::{Location, Progs};
use rustc_hash::FxHashMap;

pub(crate) use client_commands::{Cheat, ClientCommand, DarkPlacesCommand, VoiceCommand};
pub(crate) use commands::{ConfigCommand, HostCommand, LevelCommand, ServerCommand};
pub(crate) use commands::{is_reserved_command, is_slow_command};
pub(crate) use fields::Fields;
pub(crate) use globals::{Globals, SPAWN_PARMS};
pub(crate) use guards::guards;
pub(crate) use handle::{VarFlags, VarId};
pub(crate) use hooks::Hooks;
pub(crate) use info_keys::AnsweredKey;
pub use page::surface_page;
pub(crate) use variables::{DEFINITIONS, ENGINE, is_engine_rule};

/// What a name is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Variable,
    Command,
    ClientCommand,
    Hook,
    Field,
    Global,
    InfoKey,
    Extension,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Status {
    Implemented,
    /// It has no meaning on a server.
    Meaningless,
    Unsupported,
}

/// One or more names of which the same is true.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Row {
    pub status: Status,
    names: &'static str,
    pub note: &'static str,
    harmless: &'static str,
}

impl Row {
    const fn implemented(names: &'static str, note: &'static str) -> Self {
        Self { status: Status::Implemented, names, note: note.trim_ascii(), harmless: "" }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split_ascii_whitespace()
    }

    /// Whether a variable with this text asks for nothing that qs does not do.
    pub(crate) fn is_harmless(&self, text: &[u8]) -> bool {
        let number = |text: &[u8]| str::from_utf8(text).ok()?.parse::<f32>().ok();
        let mut harmless = self.harmless.split_ascii_whitespace();
        text.is_empty()
            || harmless.any(|value| {
                value.as_bytes() == text
                    || number(text).is_some() && number(value.as_bytes()) == number(text)
            })
    }
}

/// One name. It displays as what qs has to say of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub kind: Kind,
    pub name: &'static str,
    pub row: &'static Row,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self.row.status {
            Status::Implemented => "is implemented",
            Status::Meaningless => "has no meaning on a server",
            Status::Unsupported => "is unsupported",
        };
        write!(f, "the {} `{}` {status}: {}", self.kind.noun(), self.name, self.row.note)
    }
}

/// No name in the table is longer.
const MAX_NAME: usize = 64;

impl Kind {
    const ALL: [Self; 8] = [
        Self::Variable,
        Self::Command,
        Self::ClientCommand,
        Self::Hook,
        Self::Field,
        Self::Global,
        Self::InfoKey,
        Self::Extension,
    ];

    fn noun(self) -> &'static str {
        match self {
            Self::Variable => "cvar",
            Self::Command => "command",
            Self::ClientCommand => "client command",
            Self::Hook => "hook",
            Self::Field => "field",
            Self::Global => "global",
            Self::InfoKey => "info key",
            Self::Extension => "extension",
        }
    }

    fn rows(self) -> Vec<&'static Row> {
        match self {
            Self::Variable => (DEFINITIONS.iter().chain(darkplaces::DEFINITIONS).map(|it| &it.row))
                .chain(variables::ROWS)
                .chain(darkplaces::ROWS)
                .collect(),
            Self::Command => commands::SETS.iter().chain(commands::ROWS).collect(),
            Self::ClientCommand => {
                client_commands::SETS.iter().chain(client_commands::ROWS).collect()
            }
            Self::Hook => {
                globals::declared(true).chain(hooks::HANDLES).chain(hooks::ROWS).collect()
            }
            Self::Field => {
                [&fields::DECLARED, &fields::OPTIONAL].into_iter().chain(fields::ROWS).collect()
            }
            Self::Global => globals::declared(false).chain(globals::ROWS).collect(),
            Self::InfoKey => [&AnsweredKey::ROW].into_iter().chain(info_keys::ROWS).collect(),
            Self::Extension => extensions::ROWS.iter().collect(),
        }
    }

    /// Only the console and `checkextension` take a name in any case.
    fn is_caseless(self) -> bool {
        matches!(self, Self::Variable | Self::Command | Self::Extension)
    }

    /// Of two rows for one name, the later counts.
    fn index(self) -> &'static FxHashMap<Vec<u8>, Entry> {
        static INDEX: [OnceLock<FxHashMap<Vec<u8>, Entry>>; Kind::ALL.len()] =
            [const { OnceLock::new() }; _];
        INDEX[self as usize].get_or_init(|| {
            let key = |name: &str| {
                if self.is_caseless() { name.to_ascii_lowercase() } else { name.into() }
            };
            let of =
                |row: &'static Row| row.names().map(move |name| Entry { kind: self, name, row });
            self.rows().into_iter().flat_map(of).map(|it| (key(it.name).into(), it)).collect()
        })
    }

    /// Each name once, in alphabetical order.
    pub(crate) fn entries(self) -> Vec<Entry> {
        let mut entries: Vec<_> = self.index().values().copied().collect();
        entries.sort_by_cached_key(|it| (it.name.to_ascii_lowercase(), it.name));
        entries
    }

    pub(crate) fn find(self, name: &[u8]) -> Option<Entry> {
        if !self.is_caseless() {
            return self.index().get(name).copied();
        }
        let mut buffer = [0; MAX_NAME];
        let key = buffer.get_mut(..name.len())?;
        key.copy_from_slice(name);
        key.make_ascii_lowercase();
        self.index().get(&*key).copied()
    }

    pub(crate) fn unsupported(self, name: &[u8]) -> Option<Entry> {
        self.find(name).filter(|it| it.row.status == Status::Unsupported)
    }
}

/// The unsupported hooks that a program defines, and the unsupported fields and globals that its
/// code uses, with the first place that does. Many programs declare all of FTE's, and use few.
pub(crate) fn unsupported_in(progs: &Progs) -> Vec<(Entry, Option<Location>)> {
    let bodies = progs.functions().iter().filter(|function| function.builtin().is_none());
    let hooks = bodies.filter_map(|function| Kind::Hook.unsupported(&function.name));
    let uses = std::cell::LazyCell::new(|| progs.uses());
    let fields = progs.fields().iter().filter_map(|field| {
        Some((Kind::Field.unsupported(&field.name)?, Some(uses.of_field(field)?)))
    });
    let globals = progs.globals().iter().filter_map(|global| {
        Some((Kind::Global.unsupported(&global.name)?, Some(uses.of_global(global)?)))
    });
    hooks.map(|hook| (hook, None)).chain(fields).chain(globals).collect()
}
