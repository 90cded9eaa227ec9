//! What outlasts a level. It is moved into the current level, and back when that ends.

use qs_assets::Files;

use super::Clients;
use crate::console::Console;
use crate::output::Log;

#[derive(Default)]
pub(crate) struct Shared {
    pub console: Console,
    pub files: Files,
    pub log: Log,
    pub clients: Clients,
    pub serverflags: f32,
    /// The seed of the next level's random numbers.
    pub seed: u64,
}
