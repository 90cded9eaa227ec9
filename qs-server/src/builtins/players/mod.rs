//! Players and bots, and all that is sent to them.

mod clients;
mod effects;
mod info;
mod sounds;
mod stats;
mod write;

use super::Builtins;
use crate::world::Kind;

pub(super) fn register(table: &mut Builtins, kind: Kind) {
    clients::register(table, kind);
    effects::register(table);
    info::register(table);
    sounds::register(table);
    stats::register(table);
    write::register(table);
}
