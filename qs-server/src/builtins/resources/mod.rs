//! Models, sounds, light styles and the faces of maps.

mod lightstyles;
mod models;
mod precache;
mod precached;
mod skeletons;
mod surfaces;

pub(super) use models::give_place;
pub(crate) use precache::{precache_model, precache_sound, setmodel};

use super::Builtins;

pub(super) fn register(table: &mut Builtins) {
    lightstyles::register(table);
    models::register(table);
    precache::register(table);
    precached::register(table);
    skeletons::register(table);
    surfaces::register(table);
}
