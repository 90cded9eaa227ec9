//! The builtins that need a world. The rest come from the machine's library.

mod clients;
mod collision;
mod console;
mod entities;
mod file_search;
mod files;
mod movement;
mod resources;
mod sounds;
mod write;

use quakec_vm::library;

use crate::world::{Kind, World};

type Builtins = quakec_vm::Builtins<World>;

/// Every builtin that a program of this kind can call.
pub(crate) fn table(kind: Kind) -> Builtins {
    let mut table = Builtins::new();
    library::register(&mut table);
    clients::register(&mut table, kind);
    collision::register(&mut table);
    console::register(&mut table);
    entities::register(&mut table);
    files::register(&mut table);
    file_search::register(&mut table);
    movement::register(&mut table);
    resources::register(&mut table);
    sounds::register(&mut table);
    write::register(&mut table);
    table
}
