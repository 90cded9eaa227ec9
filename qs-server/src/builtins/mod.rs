//! The builtins that need a world. The rest come from the machine's library.

mod clients;
mod collision;
mod console;
mod debug;
mod effects;
mod entities;
mod extensions;
mod file_search;
mod files;
mod info;
mod models;
mod movement;
mod outside;
mod precached;
mod programs;
pub(crate) mod reference;
mod resources;
mod search;
mod skeletons;
mod sounds;
mod surfaces;
mod time;
mod write;

use quakec_vm::library;

pub(crate) use debug::{coredump, print_entity};
pub(crate) use entities::makestatic;
pub(crate) use extensions::offers;
pub(crate) use programs::spare_field_words;
pub(crate) use resources::{precache_model, setmodel};

use crate::world::{Kind, World};

type Builtins = quakec_vm::Builtins<World>;

/// Every builtin that a program of this kind can call.
pub(crate) fn table(kind: Kind) -> Builtins {
    let mut table = Builtins::new();
    library::register(&mut table);
    clients::register(&mut table, kind);
    collision::register(&mut table);
    console::register(&mut table);
    debug::register(&mut table);
    effects::register(&mut table);
    entities::register(&mut table);
    files::register(&mut table);
    file_search::register(&mut table);
    movement::register(&mut table);
    extensions::register(&mut table);
    info::register(&mut table);
    outside::register(&mut table);
    precached::register(&mut table);
    programs::register(&mut table);
    search::register(&mut table);
    time::register(&mut table);
    models::register(&mut table);
    resources::register(&mut table);
    skeletons::register(&mut table);
    sounds::register(&mut table);
    surfaces::register(&mut table);
    write::register(&mut table);
    table
}
