//! [`Cvars`]: the console's variables, for a host on any thread.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::BString;
use parking_lot::Mutex;

use super::journal::Subject;
use super::{Console, Shell, Var, quote};
use crate::surface::DEFINITIONS;

/// A table of variables that a host keeps, and gives to [`Game::with_cvars`](crate::Game::with_cvars).
/// Clones share it. It can be read and written at any time, and never waits for a frame.
///
/// ```
/// use qs_server::{Game, console::Cvars, demo, headless::Run};
///
/// let cvars = Cvars::new();
/// cvars.set("hostname", "Night shift");
/// let mut game = Game::new(demo::files()).with_cvars(&cvars);
/// game.queue("map atrium");
/// let mut run = Run::new(game, 0)?.unwrap();
/// run.step();
/// assert!(cvars.is_running() && cvars.get("mapname").unwrap() == "atrium");
/// # Ok::<(), qs_server::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cvars(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    /// By lower-case name, as the game last had them.
    texts: BTreeMap<Vec<u8>, BString>,
    /// What the host has set, and the game has yet to take.
    waiting: BTreeMap<Vec<u8>, BString>,
    is_running: bool,
}

/// Some of the engine's variables have two names.
fn key(name: &[u8]) -> Vec<u8> {
    let name = name.to_ascii_lowercase();
    let known = DEFINITIONS.iter().find(|it| it.other_name.is_some_and(|it| it.as_bytes() == name));
    known.map_or(name, |known| known.name.to_ascii_lowercase().into())
}

impl Cvars {
    /// An empty table. It has the engine's variables once it is given to a game.
    pub fn new() -> Self {
        Self::default()
    }

    /// A variable's text, by its name in any case. Passwords are among them.
    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<BString> {
        let (state, name) = (self.0.lock(), key(name.as_ref()));
        state.waiting.get(&name).or_else(|| state.texts.get(&name)).cloned()
    }

    /// Sets a variable, as the operator's `set` does. The game has it before its next level spawns,
    /// or from the end of the frame. If the console refuses it, that is a warning, and the table goes back.
    pub fn set(&self, name: impl AsRef<[u8]>, text: impl AsRef<[u8]>) {
        self.0.lock().waiting.insert(key(name.as_ref()), text.as_ref().into());
    }

    /// Whether a server runs on this table: from its first level until it quits or fails.
    pub fn is_running(&self) -> bool {
        self.0.lock().is_running
    }

    pub(crate) fn set_running(&self, is_running: bool) {
        self.0.lock().is_running = is_running;
    }

    pub(super) fn show(&self, var: &Var, exists: bool) {
        let (texts, name) = (&mut self.0.lock().texts, var.name().to_ascii_lowercase());
        match exists {
            true => texts.insert(name, var.text().into()),
            false => texts.remove(&name),
        };
    }
}

impl Console {
    /// Runs a `set` for each change that the host has made.
    pub(crate) fn take_hosts_changes(&mut self, shell: &mut dyn Shell) {
        self.replay_operator(shell, |subject| matches!(subject, Subject::Variable { .. }));
        let Some(table) = self.vars.table.clone() else { return };
        let waiting = table.0.lock().waiting.clone();
        for (name, text) in waiting {
            let statement = bstr::join(" ", ["set".into(), quote(&name), quote(&text)]);
            self.run_for_operator(&statement, shell).map(drop).unwrap_or_else(|it| shell.warn(&it));
            self.work.take();
            // It stays readable meanwhile, and the host may have set it again.
            table.0.lock().waiting.retain(|other, newer| (other, &*newer) != (&name, &text));
        }
    }
}
