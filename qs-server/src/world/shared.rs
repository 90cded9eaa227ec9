//! What outlasts a level. It is moved into the current level, and back when that ends.

use super::Clients;
use super::files::Store;
use crate::console::Console;
use crate::output::Log;

#[derive(Default)]
pub(crate) struct Shared {
    pub console: Console,
    pub files: Store,
    pub log: Log,
    pub clients: Clients,
    pub serverflags: f32,
    /// Hash table 0, as the last level left it.
    pub game_state: quakec_vm::library::GameState,
    /// How many levels have been started afresh.
    pub levels_started: u64,
    /// The seed of the next level's random numbers.
    pub seed: u64,
}

impl Shared {
    /// Warns of what the data folder has refused.
    pub fn report_file_failures(&mut self) {
        self.files.failures.drain(..).for_each(|failure| self.log.warn(failure));
    }
}
