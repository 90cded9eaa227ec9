//! What keeps a builtin's time and memory bounded.

use std::borrow::Cow;

use crate::{Error, Machine, Rest, Result, Str};

/// The most bytes in a string or block that a builtin makes.
pub(super) const MAX_BYTES: usize = 16 << 20;
/// The widest padding, and the longest precision.
const MAX_WIDTH: usize = 65_535;
/// How many bytes of work cost as much of the runaway budget as one turn of a loop.
const BYTES_PER_TURN: usize = 16;

#[inline]
pub(super) fn check_size(bytes: usize) -> Result<usize> {
    if bytes > MAX_BYTES {
        return Err(Error::limit("bytes in a string or block", MAX_BYTES));
    }
    Ok(bytes)
}

pub(super) fn check_width(width: usize) -> Result<usize> {
    if width > MAX_WIDTH {
        return Err(Error::limit("characters of width or precision", MAX_WIDTH));
    }
    Ok(width)
}

/// Charges work on `bytes` to the runaway budget, so that a loop of slow builtins ends as soon as
/// a loop of quick ones.
#[inline]
pub(super) fn spend(machine: &mut Machine, bytes: usize) {
    machine.spend(bytes / BYTES_PER_TURN);
}

/// Lends `work` an empty buffer that keeps its capacity between calls.
#[inline]
pub(super) fn with_scratch<T>(
    machine: &mut Machine,
    work: impl FnOnce(&mut Machine, &mut Vec<u8>) -> T,
) -> T {
    let mut scratch = std::mem::take(&mut machine.library.scratch);
    scratch.clear();
    let result = work(machine, &mut scratch);
    machine.library.scratch = scratch;
    result
}

/// Makes a temporary string of what `write` appends.
#[inline]
pub(super) fn build(
    machine: &mut Machine,
    write: impl FnOnce(&Machine, &mut Vec<u8>) -> Result<()>,
) -> Result<Str> {
    with_scratch(machine, |machine, out| {
        write(machine, out)?;
        check_size(out.len())?;
        machine.new_string(out)
    })
}

/// Makes a temporary string from another's text, which `write` may read all of.
#[inline]
pub(super) fn rewrite(
    machine: &mut Machine,
    string: Str,
    write: impl FnOnce(&[u8], &mut Vec<u8>),
) -> Result<Str> {
    spend(machine, check_size(machine.text(string).len())?);
    machine.build_string(|machine, out| write(machine.text(string), out))
}

/// Gives what `read` finds in a string's text, which it may read all of.
#[inline]
pub(super) fn examine<T>(machine: &mut Machine, string: Str, read: impl FnOnce(&[u8]) -> T) -> T {
    let text = machine.text(string);
    let (size, result) = (text.len(), read(text));
    spend(machine, size);
    result
}

/// Appends the text of each remaining argument.
#[inline]
pub(super) fn append_all(machine: &Machine, rest: Rest, out: &mut Vec<u8>) -> Result<()> {
    for string in rest.values::<Str>(machine) {
        let text = machine.text(string);
        check_size(out.len() + text.len())?;
        out.extend_from_slice(text);
    }
    Ok(())
}

/// The text of the remaining arguments, copied only if there are several.
pub(super) fn joined(machine: &Machine, rest: Rest) -> Result<Cow<'_, [u8]>> {
    if rest.indices().len() == 1 {
        let text = machine.text(machine.argument(rest.indices().start));
        return check_size(text.len()).map(|_| Cow::Borrowed(&**text));
    }
    let mut text = Vec::new();
    append_all(machine, rest, &mut text)?;
    Ok(text.into())
}
