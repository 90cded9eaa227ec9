//! The builtins that need a world. The rest come from the machine's library.

mod engine;
mod entities;
mod files;
mod players;
pub(crate) mod reference;
mod resources;

use quakec_vm::library;

pub(crate) use engine::{coredump, offers, print_entity, spare_field_words};
pub(crate) use entities::makestatic;
pub(crate) use resources::{precache_model, setmodel};

use crate::world::{Builtins, Compat, Shared};

/// Every builtin that a program of this kind can call.
pub(crate) fn table(compat: Compat) -> Builtins {
    let mut table = Builtins::new();
    library::register(&mut table);
    engine::register(&mut table);
    entities::register(&mut table);
    files::register(&mut table);
    players::register(&mut table, compat);
    resources::register(&mut table);
    table
}

/// The same, with the embedder's changes.
pub(crate) fn table_of_game(compat: Compat, shared: &Shared) -> Builtins {
    let mut table = table(compat);
    shared.builtins.iter().for_each(|change| change(&mut table));
    table
}
