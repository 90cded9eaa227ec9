//! Making, finding, tracing and moving entities.

mod collision;
mod life;
mod movement;
mod search;

pub(super) use life::can_change;
pub(crate) use life::makestatic;
pub(super) use search::chain_field;

use super::Builtins;

pub(super) fn register(table: &mut Builtins) {
    collision::register(table);
    life::register(table);
    movement::register(table);
    search::register(table);
}
