//! The small parsers that the binary formats share.

use bstr::ByteSlice;
use glam::Vec3;
use nom::bytes::complete::take;
use nom::number::complete::le_f32;
use nom::{IResult, Parser};

use crate::Cause;
use crate::error::at_most;

/// A field can fail only by being cut short, so the error holds nothing.
pub(crate) type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

pub(crate) fn vec3(input: &[u8]) -> Parsed<'_, Vec3> {
    (le_f32, le_f32, le_f32).map(Vec3::from).parse(input)
}

pub(crate) fn until_nul(text: &[u8]) -> &[u8] {
    &text[..text.find_byte(0).unwrap_or(text.len())]
}

/// Parses the next `part` of a file and moves past it.
pub(crate) fn next<'a, T>(
    input: &mut &'a [u8],
    part: &str,
    mut parser: impl Parser<&'a [u8], Output = T, Error = ()>,
) -> Result<T, Cause> {
    let (rest, value) = parser.parse(input).map_err(|_| Cause::damaged(part, "cut short"))?;
    *input = rest;
    Ok(value)
}

/// Takes `count` items of `size` bytes, if that many are left.
pub(crate) fn next_items<'a>(
    input: &mut &'a [u8],
    part: &str,
    count: u32,
    size: usize,
) -> Result<&'a [u8], Cause> {
    next(input, part, take((count as usize).saturating_mul(size)))
}

/// Parses a table of records of `size` bytes. A parser may leave the end of its record unread.
pub(crate) fn records<'a, T>(
    table: &'a [u8],
    part: &str,
    size: usize,
    mut parser: impl Parser<&'a [u8], Output = T, Error = ()>,
) -> Result<Vec<T>, Cause> {
    if !table.len().is_multiple_of(size) {
        let problem = format!("{} bytes is not a whole number of {size}-byte records", table.len());
        return Err(Cause::damaged(part, problem));
    }
    let mut parsed = Vec::with_capacity(table.len() / size);
    for mut record in table.chunks_exact(size) {
        parsed.push(next(&mut record, part, |input| parser.parse(input))?);
    }
    Ok(parsed)
}

/// As [`records`], if there are at most `limit`.
pub(crate) fn limited_records<'a, T>(
    table: &'a [u8],
    part: &str,
    (size, limit): (usize, usize),
    parser: impl Parser<&'a [u8], Output = T, Error = ()>,
) -> Result<Vec<T>, Cause> {
    at_most(part, table.len() / size, limit)?;
    records(table, part, size, parser)
}

/// The error for a file whose first bytes are those of no format that is read.
pub(crate) fn unknown_format(kind: &str, file: &[u8]) -> Cause {
    Cause::Unsupported(match file.first_chunk::<4>() {
        None => format!("too short to be a {kind}"),
        Some(magic) if magic.iter().all(u8::is_ascii_graphic) => {
            format!("unsupported {kind} format `{}`", magic.as_bstr())
        }
        Some(&magic) => format!("unsupported {kind} version {}", i32::from_le_bytes(magic)),
    })
}
