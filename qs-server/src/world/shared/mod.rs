//! What outlasts a level. It is moved into the current level, and back when that ends.

mod demos;
mod filters;
mod hosting;
mod kept;
mod loan;
mod roster;
mod shell;

use std::sync::Arc;

use quakec_vm::Progs;

pub(crate) use demos::{Demos, Sink, Take};
pub(crate) use filters::{Filter, FilterChange, Filters, Penalties, parse_range};
use hosting::Hosting;
pub(crate) use kept::Kept;
pub(crate) use loan::Loan;
pub(crate) use roster::{Client, Clients, Flood, Presence, SpawnParms};

use super::files::Store;
use crate::console::Console;
use crate::output::Log;
use crate::outside::Outside;

pub(crate) type BuiltinsChange = Arc<dyn Fn(&mut super::Builtins) + Send + Sync>;

pub(crate) type Preparation = Arc<dyn Fn(&mut quakec_vm::Machine) + Send + Sync>;

/// A value of any type that can be cloned.
pub(crate) trait Cloneable: std::any::Any + Send {
    fn boxed(&self) -> Box<dyn Cloneable>;
}

impl<T: std::any::Any + Send + Clone> Cloneable for T {
    fn boxed(&self) -> Box<dyn Cloneable> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Cloneable> {
    fn clone(&self) -> Self {
        (**self).boxed()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Shared {
    pub console: Console,
    pub files: Store,
    pub defaults: super::Defaults,
    /// The map that a command has just named, read while the last level could still go on.
    pub next_map: Option<(bstr::BString, qs_assets::Map)>,
    /// The date at which the server started, from 1970.
    pub start_date: std::time::Duration,
    /// Whether the operator lets programs send packets and look names up.
    pub may_reach_network: bool,
    /// Each HTTP request that is under way holds a clone.
    pub requests: Arc<()>,
    pub outside: Outside,
    pub kept: Kept,
    /// What every level's machine starts from.
    pub machine: quakec_vm::Config,
    /// The embedder's changes to every level's table.
    pub builtins: Vec<BuiltinsChange>,
    /// What a client keeps for its builtins.
    pub host: Option<Box<dyn Cloneable>>,
    /// What the embedder does to each machine.
    pub preparations: Vec<Preparation>,
    pub log: Log,
    pub clients: Clients,
    pub filters: Filters,
    pub demos: Demos,
    pub hosting: Hosting,
    pub serverflags: f32,
    /// Hash table 0, as the last level left it.
    pub game_state: quakec_vm::library::GameState,
    /// How many levels have been started afresh.
    pub levels_started: u64,
    /// The seed of the next level's random numbers.
    pub seed: u64,
}

impl Shared {
    pub(crate) fn prepare(&self, machine: &mut quakec_vm::Machine) {
        self.preparations.iter().for_each(|prepare| prepare(machine));
    }

    /// Warns of what the data folder has refused.
    pub(crate) fn report_file_failures(&mut self) {
        self.files.failures.drain(..).for_each(|failure| self.log.warn_of_loss(failure));
    }

    /// Reads a program, with its line numbers if they are beside it, and warns of what it needs
    /// that is unsupported.
    pub(crate) fn read_program(&mut self, file: &[u8]) -> crate::Result<Arc<Progs>> {
        let Self { files, outside, kept: Kept { programs, parsed, .. }, .. } = self;
        let progs = programs.get(files, file, |files| {
            let stem = bstr::ByteSlice::rsplit_once_str(file, ".").map_or(file, |(stem, _)| stem);
            let bytes = files.read(file)?;
            outside.note_program(file, &bytes);
            let lines = files.read_if_present([stem, b".lno"].concat())?.unwrap_or_default();
            let parse = || Progs::parse(&bytes).map(|it| it.with_line_numbers(&lines));
            let bad = |problem| crate::Cause::BadProgram { file: file.into(), problem };
            crate::Result::<_>::Ok(parsed.get([&bytes, &lines], parse).map_err(bad)?)
        })?;
        for (entry, _) in crate::surface::unsupported_in(&progs) {
            self.log.warn_of_unsupported(entry);
        }
        Ok(progs)
    }
}
