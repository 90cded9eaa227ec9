//! Lengths and offsets under `utf8_enable`. A byte that is not UTF-8 counts as one character.

use std::ops::Range;

use bstr::decode_utf8;

use crate::{Machine, Result, Str};

/// Each character's offset and code.
fn characters(text: &[u8]) -> impl Iterator<Item = (usize, u32)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (start, &byte) = (offset, text.get(offset)?);
        let (code, size) = match decode_utf8(&text[start..]) {
            (Some(character), size) => (character.into(), size),
            (None, _) => (byte.into(), 1),
        };
        offset += size;
        Some((start, code))
    })
}

pub(super) fn count(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { characters(text).count() }
}

/// Where character `index` starts. One just past the last starts at the end.
pub(super) fn offset(text: &[u8], index: usize) -> Option<usize> {
    if text.get(..index).is_some_and(<[u8]>::is_ascii) {
        return Some(index);
    }
    characters(text).map(|(offset, _)| offset).chain([text.len()]).nth(index)
}

/// At most the first `most` characters.
pub(super) fn start(text: &[u8], most: usize) -> &[u8] {
    &text[..offset(text, most).unwrap_or(text.len())]
}

/// A string's text, for work on each of its bytes.
pub(super) fn read(machine: &Machine, string: Str) -> &[u8] {
    let text = machine.text(string);
    machine.spend_bytes(if text.is_ascii() { text.len() / 4 } else { 8 * text.len() });
    text
}

#[cold]
pub(super) fn length(machine: &Machine, string: Str) -> usize {
    count(read(machine, string))
}

/// The characters that `part` chooses, given how many there are.
#[cold]
pub(super) fn cut(
    machine: &mut Machine,
    string: Str,
    part: impl FnOnce(usize) -> Result<Range<usize>>,
) -> Result<Str> {
    let text = read(machine, string);
    let Range { start: first, end } = part(count(text))?;
    let bytes = start(text, first).len()..start(text, end).len();
    machine.core.memory.cut(string, |_| Ok(bytes))
}

#[cold]
pub(super) fn find(machine: &Machine, string: Str, needle: Str, first: usize) -> Option<usize> {
    let text = read(machine, string);
    let from = offset(text, first)?;
    let found = bstr::ByteSlice::find(&text[from..], machine.text(needle))?;
    Some(count(&text[..from + found]))
}

/// A negative index counts from the end.
#[cold]
pub(super) fn code(machine: &Machine, string: Str, index: isize) -> Option<u32> {
    let text = read(machine, string);
    let place = (if index < 0 { count(text) } else { 0 }).checked_add_signed(index)?;
    characters(&text[offset(text, place)?..]).next().map(|(_, code)| code)
}
