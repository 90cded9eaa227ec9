//! Builtins on string buffers.

use bstr::{BStr, ByteSlice};

use super::limits::build;
use crate::kept::Kept;
use crate::kept::buffer::{Buffer, Slot, size};
use crate::text::check_size;
use crate::text::wildcard::Matcher;
use crate::{Builtins, Error, Machine, Result, Str, to_int};

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(460, "buf_create", buf_create)
        .add(461, "buf_del", buf_del)
        .add(462, "buf_getsize", |machine: &mut Machine, handle: f32| {
            slots(machine, handle).len() as f32
        })
        .add(463, "buf_copy", buf_copy)
        .add(464, "buf_sort", buf_sort)
        .add(465, "buf_implode", buf_implode)
        .add(466, "bufstr_get", bufstr_get)
        .add(467, "bufstr_set", bufstr_set)
        .add(468, "bufstr_add", bufstr_add)
        .add(469, "bufstr_free", bufstr_free)
        .add(537, "bufstr_find", bufstr_find);
}

/// A program's string buffer, for a host's own builtins to read and fill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StringBuffer(f32);

impl StringBuffer {
    /// The buffer that `buf_create` gave this handle, if it still exists.
    pub fn find(machine: &Machine, handle: f32) -> Option<Self> {
        machine.kept.buffers.get(handle).map(|_| Self(handle))
    }

    /// Each slot's text, or `None` for a hole.
    pub fn slots(self, machine: &Machine) -> impl ExactSizeIterator<Item = Option<&BStr>> {
        slots(machine, self.0).iter().map(|slot| slot.as_deref().map(BStr::new))
    }

    /// Removes every slot.
    pub fn clear(self, machine: &mut Machine) {
        let state = &mut machine.kept;
        if let Some(buffer) = state.buffers.get_mut(self.0) {
            state.stored.release_all(std::mem::take(buffer).bytes());
        }
    }

    /// Adds a slot at the end, with `text` up to any NUL.
    ///
    /// # Errors
    ///
    /// If the buffer has been deleted, or has all the slots that it may, or buffers and tables all their bytes.
    pub fn push(self, machine: &mut Machine, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text.as_ref().split_str("\0").next().unwrap_or_default();
        let Kept { buffers, stored, .. } = &mut machine.kept;
        let buffer =
            buffers.get_mut(self.0).ok_or_else(|| Error::refused("the buffer was deleted"))?;
        buffer.put(stored, buffer.slots().len(), text).map(|added| machine.spend_bytes(added))
    }
}

/// A handle that names nothing is an empty buffer that cannot change.
fn slots(machine: &Machine, handle: f32) -> &[Slot] {
    machine.kept.buffers.get(handle).map_or(&[], Buffer::slots)
}

/// Charges for work on all of a buffer.
fn spend_on(machine: &Machine, handle: f32) {
    machine.spend_bytes(machine.kept.buffers.get(handle).map_or(0, Buffer::bytes));
}

fn put(machine: &mut Machine, handle: f32, index: usize, string: Str) -> Result<()> {
    let (text, Kept { buffers, stored, .. }) =
        (machine.core.memory.text(string), &mut machine.kept);
    let Some(buffer) = buffers.get_mut(handle) else { return Ok(()) };
    check_size(text.len())?;
    buffer.put(stored, index, text).map(|added| machine.spend_bytes(added))
}

/// The only kind is "string".
fn buf_create(machine: &mut Machine, kind: Option<Str>) -> Result<f32> {
    if kind.is_some_and(|kind| !machine.text(kind).eq_ignore_ascii_case(b"string")) {
        return Ok(-1.0);
    }
    machine.kept.buffers.add("string buffers", Buffer::default())
}

fn buf_del(machine: &mut Machine, handle: f32) {
    if let Some(buffer) = machine.kept.buffers.remove(handle) {
        machine.kept.stored.release_all(buffer.bytes());
    }
}

fn buf_copy(machine: &mut Machine, from: f32, to: f32) -> Result<()> {
    spend_on(machine, from);
    let state = &mut machine.kept;
    let (Some(source), Some(target)) = (state.buffers.get(from), state.buffers.get(to)) else {
        return Ok(());
    };
    state.stored.resize(&mut target.bytes(), source.bytes())?;
    let copy = source.clone();
    if let Some(target) = state.buffers.get_mut(to) {
        *target = copy;
    }
    Ok(())
}

/// Only the first `prefix` bytes count, if that is positive.
fn buf_sort(machine: &mut Machine, handle: f32, prefix: f32, backward: f32) {
    let Kept { buffers, stored, .. } = &mut machine.kept;
    let Some(buffer) = buffers.get_mut(handle) else { return };
    let work = buffer.bytes() * (buffer.slots().len() + 1).ilog2() as usize;
    let prefix = if to_int(prefix) > 0 { prefix as usize } else { usize::MAX };
    buffer.sort(stored, prefix, to_int(backward) != 0);
    machine.spend_bytes(work);
}

/// Holes are skipped, and no glue comes before the first byte.
fn buf_implode(machine: &mut Machine, handle: f32, glue: Str) -> Result<Option<Str>> {
    spend_on(machine, handle);
    let implode = |machine: &Machine, out: &mut Vec<u8>| {
        let glue = machine.text(glue);
        for text in slots(machine, handle).iter().flatten() {
            let glue = if out.is_empty() { &[][..] } else { glue };
            check_size(out.len() + glue.len() + text.len())?;
            out.extend_from_slice(glue);
            out.extend_from_slice(text);
        }
        Ok(())
    };
    StringBuffer::find(machine, handle).map(|_| build(machine, implode)).transpose()
}

fn bufstr_get(machine: &mut Machine, handle: f32, index: f32) -> Result<Str> {
    let buffer = machine.kept.buffers.get(handle);
    match buffer.and_then(|buffer| buffer.slots().get(to_int(index) as usize)) {
        Some(Some(text)) => machine.core.memory.add_temporary(text),
        _ => Ok(Str::NULL),
    }
}

fn bufstr_set(machine: &mut Machine, handle: f32, index: f32, string: Str) -> Result<()> {
    if index > -1.0 {
        return put(machine, handle, index as usize, string);
    }
    machine.warn(format_args!("bufstr_set: there is no index {index}"));
    Ok(())
}

/// Fills the first hole, unless `at_end`. Gives the index.
fn bufstr_add(machine: &mut Machine, handle: f32, string: Str, at_end: f32) -> Result<f32> {
    let Some(buffer) = machine.kept.buffers.get_mut(handle) else { return Ok(-1.0) };
    let (index, passed) =
        if to_int(at_end) == 0 { buffer.first_hole() } else { (buffer.slots().len(), 0) };
    machine.spend_bytes(passed);
    put(machine, handle, index, string)?;
    Ok(index as f32)
}

fn bufstr_free(machine: &mut Machine, handle: f32, index: f32) {
    if let Some(buffer) = machine.kept.buffers.get_mut(handle) {
        buffer.free(&mut machine.kept.stored, to_int(index) as usize);
    }
}

/// `rule` is 1 for the whole text, 2 for its start, 3 for its end and 4 for any part. Otherwise
/// the pattern has wildcards.
fn bufstr_find(
    machine: &mut Machine,
    handle: f32,
    pattern: Str,
    rule: f32,
    start: Option<f32>,
    step: Option<f32>,
) -> Result<f32> {
    let (Ok(start), step @ 1..) =
        (usize::try_from(start.map_or(0, to_int)), step.map_or(1, to_int))
    else {
        return Ok(-1.0);
    };
    let pattern = machine.text(pattern).as_bytes();
    check_size(pattern.len())?;
    let (mut wildcards, mut work, mut found) = (Matcher::new(pattern), pattern.len(), -1.0);
    let candidates = slots(machine, handle).iter().enumerate().skip(start).step_by(step as usize);
    for (index, slot) in candidates {
        work += 1 + size(slot).min(pattern.len());
        let Some(text) = slot.as_deref() else { continue };
        let matches = match to_int(rule) {
            1 => text == pattern,
            2 => text.starts_with(pattern),
            3 => text.ends_with(pattern),
            4 => {
                work += text.len();
                text.len() >= pattern.len() && text.contains_str(pattern)
            }
            _ => wildcards.matches(text)?,
        };
        if matches {
            found = index as f32;
            break;
        }
    }
    machine.spend_bytes(work + wildcards.steps());
    Ok(found)
}
