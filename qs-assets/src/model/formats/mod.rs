//! A reader for each format of animated model.

pub(super) mod alias;
pub(super) mod dpm;
pub(super) mod iqm;
pub(super) mod md3;
pub(super) mod md5;
mod parts;
pub(super) mod studio;
pub(super) mod zym;
