//! What keeps a builtin's time and memory bounded.

use std::borrow::Cow;

use crate::text::check_size;
use crate::{Error, Machine, Rest, Result, Str};

/// The widest padding, and the longest precision.
const MAX_WIDTH: usize = 65_535;

pub(super) fn check_width(width: usize) -> Result<usize> {
    if width > MAX_WIDTH {
        return Err(Error::limit("characters of width or precision", MAX_WIDTH));
    }
    Ok(width)
}

/// Lends `work` an empty buffer that keeps its capacity between calls.
#[inline]
pub(super) fn with_scratch<T>(
    machine: &mut Machine,
    work: impl FnOnce(&mut Machine, &mut Vec<u8>) -> T,
) -> T {
    let mut scratch = std::mem::take(&mut machine.kept.scratch);
    scratch.clear();
    let result = work(machine, &mut scratch);
    machine.kept.scratch = scratch;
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
    machine.spend_bytes(check_size(machine.text(string).len())?);
    build(machine, |machine, out| {
        write(machine.text(string), out);
        Ok(())
    })
}

/// Gives what `read` finds in a string's text, which it may read all of.
#[inline]
pub(super) fn examine<T>(machine: &Machine, string: Str, read: impl FnOnce(&[u8]) -> T) -> T {
    let text = machine.text(string);
    machine.spend_bytes(text.len());
    read(text)
}

/// The text of the remaining arguments, copied only if there are several.
pub(super) fn joined(machine: &Machine, rest: Rest) -> Result<Cow<'_, [u8]>> {
    if rest.indices().len() == 1 {
        let text = machine.text(machine.argument(rest.indices().start));
        return check_size(text.len()).map(|_| Cow::Borrowed(&**text));
    }
    Ok(Vec::from(rest.text(machine)?).into())
}
