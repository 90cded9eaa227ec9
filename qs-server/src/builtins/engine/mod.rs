//! The console, the clock, other programs and other machines.

mod console;
mod debug;
mod extensions;
pub(super) mod mvdsv;
mod outside;
mod programs;
mod time;

pub(super) use debug::describe;
pub(crate) use debug::{coredump, print_entity};
pub(crate) use extensions::{has_extension, offers};
pub(crate) use programs::spare_field_words;

use super::Builtins;

pub(super) fn register(table: &mut Builtins) {
    console::register(table);
    debug::register(table);
    extensions::register(table);
    mvdsv::register(table);
    outside::register(table);
    programs::register(table);
    time::register(table);
}
