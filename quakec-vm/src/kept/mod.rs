//! What the library's builtins keep in a machine between calls.

pub(crate) mod buffer;
mod dialect;
#[cfg(feature = "snapshots")]
mod image;
pub(crate) mod storage;
pub(crate) mod table;
pub(crate) mod tokens;

use glam::Vec3;

use crate::Global;
pub use dialect::Dialect;

/// It names no temporary string.
#[derive(Default)]
pub(crate) struct Kept {
    pub dialect: Dialect,
    /// `v_forward`, `v_right` and `v_up`, once they have been looked up.
    pub axes: Option<[Global<Vec3>; 3]>,
    pub tokens: tokens::Tokens,
    pub buffers: storage::Handles<buffer::Buffer>,
    pub tables: storage::Handles<table::Table>,
    pub game_state: table::Table,
    pub stored: storage::Allowance,
    /// Room to work in, so that a builtin need not allocate.
    pub scratch: Vec<u8>,
}
