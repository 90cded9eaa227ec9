//! The builtins that need a world. The rest come from the machine's library.

pub(crate) mod csqc;
mod darkplaces;
mod engine;
mod entities;
mod files;
mod players;
pub(crate) mod reference;
mod resources;

use quakec_vm::library;

pub(crate) use engine::{coredump, has_extension, offers, print_entity, spare_field_words};
pub(crate) use entities::makestatic;
pub(crate) use resources::{precache_model, setmodel};

use crate::console::ENGINE;
use crate::world::{Builtins, Compat, Shared};

/// The numbers and names that older engines had for these builtins.
const OBSOLETE: [(u32, &str, &str); 13] = [
    (0, "tq_zone", "strzone"),
    (0, "tq_unzone", "strunzone"),
    (0, "tq_strlen", "strlen"),
    (0, "tq_strcat", "strcat"),
    (83, "tq_substring", "substring"),
    (84, "tq_stof", "stof"),
    (85, "tq_stov", "stov"),
    (86, "tq_fopen", "fopen"),
    (87, "tq_fclose", "fclose"),
    (88, "tq_fgets", "fgets"),
    (89, "tq_fputs", "fputs"),
    (0, "tj_cvar_string", "cvar_string"),
    (103, "qsg_cvar_string", "cvar_string"),
];

/// Every builtin that a program of this kind can call.
pub(crate) fn table(compat: Compat) -> Builtins {
    let mut table = Builtins::new();
    library::register(&mut table);
    engine::register(&mut table);
    entities::register(&mut table);
    files::register(&mut table);
    players::register(&mut table, compat);
    resources::register(&mut table);
    darkplaces::register_own(&mut table);
    if compat.darkplaces_builtins {
        darkplaces::replace(&mut table);
    }
    for (number, obsolete, name) in OBSOLETE {
        table.alias(number, obsolete, name);
    }
    engine::mvdsv::name(&mut table, false);
    if compat.rerelease_builtins {
        players::take_rerelease_numbers(&mut table);
    }
    table
}

/// The same, with the operator's and the embedder's changes.
pub(crate) fn table_of_game(compat: Compat, shared: &Shared) -> Builtins {
    let mut table = table(compat);
    if compat.has_user_cmd && shared.console.vars[ENGINE.pr_imitatemvdsv].value() > 0.0 {
        engine::mvdsv::name(&mut table, true);
    }
    shared.builtins.iter().for_each(|change| change(&mut table));
    table
}
