//! Reading and writing text. Nothing here knows of a machine.

pub(super) mod json;
pub(super) mod markup;
pub(super) mod print;
pub(super) mod quoting;
pub(super) mod scan;
pub(super) mod wildcard;
pub(super) mod words;

/// The value of a hexadecimal digit.
pub(super) fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

/// Splits off the longest start of `text` whose bytes all pass `test`.
#[inline]
pub(super) fn split_while(text: &[u8], test: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|&byte| !test(byte)).unwrap_or(text.len()))
}
