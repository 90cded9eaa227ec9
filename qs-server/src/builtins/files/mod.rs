//! The files that a program reads, writes and lists.

mod contents;
mod search;

use super::Builtins;

pub(super) fn register(table: &mut Builtins) {
    contents::register(table);
    search::register(table);
}
