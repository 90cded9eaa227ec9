//! Players and bots, and all that is sent to them.

mod clients;
mod effects;
mod info;
mod pictures;
mod rerelease;
mod sounds;
mod stats;
mod write;

pub(super) use effects::temporary;
pub(super) use rerelease::take_numbers as take_rerelease_numbers;

use super::Builtins;
use crate::world::Compat;

pub(super) fn register(table: &mut Builtins, compat: Compat) {
    clients::register(table, compat);
    effects::register(table);
    info::register(table);
    pictures::register(table);
    rerelease::register(table, compat);
    sounds::register(table);
    stats::register(table);
    write::register(table);
}
