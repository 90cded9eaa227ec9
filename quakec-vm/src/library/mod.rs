//! The builtins that need no world, and the parts of them that an engine needs too.
//!
//! [`register`] adds them to a table. They give the results that FTE's server gives.

mod buffers;
mod conversion;
mod dialect;
mod digests;
mod fields;
mod geometry;
mod info;
mod json;
mod limits;
mod maths;
mod memory;
mod reflection;
mod sprintf;
mod storage;
mod strings;
mod tables;
mod text;
mod tokens;
mod trigonometry;
mod values;
mod vectors;

pub use buffers::StringBuffer;
pub use dialect::{Dialect, set_dialect};
pub use fields::entity_text;
pub use geometry::{angle_vectors, anglemod, length, normalize, vector_angles};
pub use maths::random;
pub use tables::GameState;
pub use text::print::{append_float, append_vector};
pub use text::scan::{parse_float, parse_int};
pub use tokens::set_tokens;
pub use values::{field_text, global_text, set_field_text, set_global_text};

use crate::{Builtins, Host};

/// Adds every builtin of the library. Add your own afterwards to replace any of them.
pub fn register<H: Host>(table: &mut Builtins<H>) {
    maths::register(table);
    vectors::register(table);
    conversion::register(table);
    sprintf::register(table);
    strings::register(table);
    info::register(table);
    tokens::register(table);
    digests::register(table);
    buffers::register(table);
    tables::register(table);
    memory::register(table);
    json::register(table);
    fields::register(table);
    reflection::register(table);
}

/// What the builtins keep between calls. It names no temporary string.
#[derive(Default)]
pub(crate) struct State {
    dialect: Dialect,
    axes: Option<vectors::Axes>,
    tokens: tokens::Tokens,
    buffers: storage::Handles<buffers::Buffer>,
    tables: storage::Handles<tables::Table>,
    game_state: tables::Table,
    stored: storage::Allowance,
    /// Room to work in, kept so that a builtin need not allocate.
    scratch: Vec<u8>,
}
