//! Players and bots, and all that is sent to them.

mod clients;
mod effects;
mod info;
mod sounds;
mod stats;
mod write;

use super::Builtins;
use crate::world::Compat;

pub(super) fn register(table: &mut Builtins, compat: Compat) {
    clients::register(table, compat);
    effects::register(table);
    info::register(table);
    sounds::register(table);
    stats::register(table);
    write::register(table);
}
