//! Reading and writing text. Nothing here knows of a machine.

pub(crate) mod json;
pub(crate) mod markup;
pub(crate) mod print;
pub(crate) mod quoting;
pub(crate) mod scan;
pub(crate) mod wildcard;
pub(crate) mod words;

use crate::{Error, Result};

/// The most bytes in a string or block that a builtin makes or reads through.
const MAX_BYTES: usize = 16 << 20;

#[inline]
pub(crate) fn check_size(bytes: usize) -> Result<usize> {
    if bytes > MAX_BYTES {
        return Err(Error::limit("bytes in a string or block", MAX_BYTES));
    }
    Ok(bytes)
}

/// The value of a hexadecimal digit.
pub(crate) fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

/// Splits off the longest start of `text` whose bytes all pass `test`.
#[inline]
pub(crate) fn split_while(text: &[u8], test: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|&byte| !test(byte)).unwrap_or(text.len()))
}
