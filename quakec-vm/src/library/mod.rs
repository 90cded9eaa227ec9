//! The builtins that need no world, and the parts of them that an engine needs too.
//!
//! [`register`] adds maths, vectors, conversion, strings, tokens, digests, string buffers, hash
//! tables, memory, JSON and reflection to a table. They give the results that FTE's server gives.
//! `crc16`, `digest_hex`, `digest_ptr`, `base64encode` and `base64decode` need the `digests` feature.
//!
//! ```
//! use quakec_vm::{Builtins, library};
//!
//! let mut table = Builtins::<()>::new();
//! library::register(&mut table);
//! assert_eq!(table.named("sprintf").map(|builtin| builtin.number()), Some(627));
//!
//! let mut text = Vec::new();
//! library::append_float(&mut text, library::parse_float("0.3 seconds"));
//! assert_eq!(text, b"0.30000001");
//! ```
//!
//! # Limits
//!
//! Past one of these, a builtin stops the program with [`Cause::Limit`](crate::Cause::Limit).
//!
//! | What | At most |
//! | --- | --- |
//! | A string or block that a builtin makes or reads through | 16 MiB |
//! | A width or precision in `strpad` and `sprintf` | 65,535 |
//! | Tokens in a line; bytes in a separator | 2<sup>20</sup>; 256 |
//! | String buffers; hash tables | 65,536 of each |
//! | The last index of a string buffer | 2<sup>20</sup> |
//! | All buffers and tables together | 256 MiB |
//! | Steps of wildcard matching in one `bufstr_find` | 2<sup>26</sup> |
//! | Values in a JSON text; levels of nesting | 2<sup>20</sup>; 128 |
//! | Keys in the text of an entity | 65,536 |
//!
//! Each 64 bytes that a builtin works through also add 1 to the runaway counter, against
//! [`Config::runaway_budget`](crate::Config::runaway_budget).
//!
//! # Where FTE differs
//!
//! - FTE cuts a long result to the size of a fixed buffer. Here it is whole, or refused.
//! - FTE's `ftos` writes `1.#INF` and `1.#NAN`. Here they are `inf` and `nan`, which `stof` reads.
//! - FTE's `strtolower` and `strtoupper` replace bytes that are not UTF-8. Here only ASCII letters
//!   change.
//! - FTE's `strncmp` ignores its second offset, its `getentityfieldstring` gives null for a vector
//!   whose `x` is 0, its `memptradd` refuses a negative offset, and its JSON leaves `\u` undecoded.

mod buffers;
mod characters;
mod conversion;
mod darkplaces;
#[cfg(feature = "digests")]
mod digests;
mod fields;
mod geometry;
mod info;
mod intrinsics;
mod json;
mod limits;
mod maths;
mod memory;
mod programs;
mod reflection;
mod rounded;
mod sprintf;
mod strings;
mod tables;
mod tokens;
mod values;
mod vectors;

pub use crate::kept::Dialect;
pub use crate::text::markup::{escaped_character, skip_style};
pub use crate::text::print::{append_float, append_vector};
pub use crate::text::scan::{parse_float, parse_int};
pub use buffers::StringBuffer;
pub use darkplaces::register_darkplaces;
pub use fields::entity_text;
pub use geometry::{angle_vectors, anglemod, length, normalize, vector_angles};
pub use maths::random;
pub use tables::GameState;
pub use tokens::set_tokens;
pub use values::{field_text, global_text, set_field_text, set_global_text};

use crate::{Builtins, Host, Machine};

/// Adds every builtin of the library. Add your own afterwards to replace any of them.
pub fn register<H: Host>(table: &mut Builtins<H>) {
    maths::register(table);
    vectors::register(table);
    conversion::register(table);
    sprintf::register(table);
    strings::register(table);
    info::register(table);
    tokens::register(table);
    #[cfg(feature = "digests")]
    digests::register(table);
    buffers::register(table);
    tables::register(table);
    memory::register(table);
    json::register(table);
    fields::register(table);
    programs::register(table);
    reflection::register(table);
    intrinsics::register(table);
}

/// Changes how a machine's builtins read text from now on.
pub fn set_dialect(machine: &mut Machine, dialect: Dialect) {
    machine.kept.dialect = dialect;
}
