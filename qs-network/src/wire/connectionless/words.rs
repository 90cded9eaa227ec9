//! Splits a line of the protocol into words and numbers.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_till1, take_while};
use nom::combinator::opt;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

/// A run of printable bytes, or whatever stands in quotes.
pub(super) fn word(input: &[u8]) -> IResult<&[u8], &[u8]> {
    let quoted = delimited(tag("\""), take_till(|byte| byte == b'"'), opt(tag("\"")));
    let bare = take_till1(|byte| byte <= b' ');
    preceded(take_while(|byte| byte <= b' '), alt((quoted, bare))).parse(input)
}

pub(in crate::wire) fn words(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let found;
        (line, found) = word(line).ok()?;
        Some(found)
    })
}

/// The low 32 bits of a signed decimal, or of `0x` and hexadecimal digits.
pub(in crate::wire) fn number(word: &[u8]) -> Option<u32> {
    let text = str::from_utf8(word).ok()?;
    let parsed = text.strip_prefix("0x").map_or(text.parse(), |hex| i64::from_str_radix(hex, 16));
    parsed.ok().map(|number| number as u32)
}
