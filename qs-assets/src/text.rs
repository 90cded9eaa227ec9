//! What the small text formats share.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_till1, take_while};
use nom::combinator::{iterator, not, opt};
use nom::sequence::{delimited, preceded};

use crate::binary::Parsed;

/// A text file's contents, however an editor saved it.
///
/// A byte-order mark is dropped, and UTF-16 becomes UTF-8. Text with no mark stays the bytes that it
/// is, since Quake's text need not be UTF-8.
///
/// ```
/// assert_eq!(*qs_assets::decode_text(b"\xff\xfeh\0i\0"), *b"hi");
/// assert_eq!(*qs_assets::decode_text(b"gold \x92\x93"), *b"gold \x92\x93");
/// ```
pub fn decode_text(file: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(file) {
        Some((encoding, _)) if encoding != UTF_8 => {
            encoding.decode_with_bom_removal(file).0.into_owned().into_bytes().into()
        }
        mark => file[mark.map_or(0, |(_, length)| length)..].into(),
    }
}

/// The lines that are not empty, whichever system's marks end them.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| matches!(byte, b'\r' | b'\n')).filter(|line| !line.is_empty())
}

/// The words of a line, up to a comment. Quotes keep spaces.
pub(crate) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    iterator(line, word).fuse()
}

fn word(input: &[u8]) -> Parsed<'_, &[u8]> {
    let blank = |byte: u8| byte <= b' ';
    let quoted = delimited(tag("\""), take_till(|byte| byte == b'"'), opt(tag("\"")));
    preceded((take_while(blank), not(tag("//"))), alt((quoted, take_till1(blank)))).parse(input)
}
