//! Where a command's results go.

pub(crate) mod file;
pub(crate) mod report;
mod spool;
pub(crate) mod streams;
pub(crate) mod terminal;
