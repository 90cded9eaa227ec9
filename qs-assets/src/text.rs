//! What the small text formats share.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_till1, take_while};
use nom::combinator::{iterator, not, opt};
use nom::sequence::{delimited, preceded};

use crate::binary::Parsed;

pub(crate) fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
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
