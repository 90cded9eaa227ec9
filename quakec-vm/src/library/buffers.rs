//! String buffers: lists of strings, with holes.

use bstr::{BStr, ByteSlice};

use super::limits::{build, check_size, spend};
use super::storage::Allowance;
use super::text::wildcard::Matcher;
use crate::snapshot::v1;
use crate::{Builtins, Error, Machine, Result, Str, to_int};

/// FTE allows the index 2^20.
const MAX_SLOTS: usize = (1 << 20) + 1;
/// What a slot and its allocation count as, beyond their text.
const SLOT_BYTES: usize = 32;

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

type Slot = Option<Box<[u8]>>;

#[derive(Default)]
pub(super) struct Buffer {
    slots: Vec<Slot>,
    /// No slot before this one is a hole.
    filled: usize,
    bytes: usize,
}

/// A program's string buffer, for a host's own builtins to read and fill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StringBuffer(f32);

impl StringBuffer {
    /// The buffer that `buf_create` gave this handle, if it still exists.
    pub fn find(machine: &Machine, handle: f32) -> Option<Self> {
        machine.library.buffers.get(handle).map(|_| Self(handle))
    }

    /// Each slot's text, or `None` for a hole.
    pub fn slots(self, machine: &Machine) -> impl ExactSizeIterator<Item = Option<&BStr>> {
        slots(machine, self.0).iter().map(|slot| slot.as_deref().map(BStr::new))
    }

    /// Removes every slot.
    pub fn clear(self, machine: &mut Machine) {
        let state = &mut machine.library;
        if let Some(buffer) = state.buffers.get_mut(self.0) {
            state.stored.release_all(std::mem::take(buffer).bytes);
        }
    }

    /// Adds a slot at the end, with `text` up to any NUL. It fails at a limit.
    pub fn push(self, machine: &mut Machine, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text.as_ref().split_str("\0").next().unwrap_or_default();
        put(machine, self.0, slots(machine, self.0).len(), text.into())
    }
}

/// A handle that names nothing is an empty buffer that cannot change.
fn slots(machine: &Machine, handle: f32) -> &[Slot] {
    machine.library.buffers.get(handle).map_or(&[], |buffer| &buffer.slots)
}

fn size(slot: &Slot) -> usize {
    slot.as_ref().map_or(0, |text| text.len())
}

/// Charges for work on all of a buffer.
fn spend_on(machine: &mut Machine, handle: f32) {
    spend(machine, machine.library.buffers.get(handle).map_or(0, |buffer| buffer.bytes));
}

fn put(machine: &mut Machine, handle: f32, index: usize, text: Box<[u8]>) -> Result<()> {
    spend(machine, text.len());
    let state = &mut machine.library;
    let Some(buffer) = state.buffers.get_mut(handle) else { return Ok(()) };
    if index >= MAX_SLOTS {
        return Err(Error::limit("strings in a buffer", MAX_SLOTS));
    }
    let new_slots = (index + 1).saturating_sub(buffer.slots.len());
    let added = new_slots * SLOT_BYTES + text.len();
    let wanted = buffer.bytes + added - buffer.slots.get(index).map_or(0, size);
    state.stored.resize(&mut buffer.bytes, wanted)?;
    buffer.slots.resize(buffer.slots.len() + new_slots, None);
    buffer.slots[index] = Some(text);
    spend(machine, new_slots * SLOT_BYTES);
    Ok(())
}

/// The only kind is "string".
fn buf_create(machine: &mut Machine, kind: Option<Str>) -> Result<f32> {
    if kind.is_some_and(|kind| !machine.text(kind).eq_ignore_ascii_case(b"string")) {
        return Ok(-1.0);
    }
    machine.library.buffers.add("string buffers", Buffer::default())
}

fn buf_del(machine: &mut Machine, handle: f32) {
    if let Some(buffer) = machine.library.buffers.remove(handle) {
        machine.library.stored.release_all(buffer.bytes);
    }
}

fn buf_copy(machine: &mut Machine, from: f32, to: f32) -> Result<()> {
    spend_on(machine, from);
    let state = &mut machine.library;
    let (Some(source), Some(target)) = (state.buffers.get(from), state.buffers.get(to)) else {
        return Ok(());
    };
    let mut bytes = target.bytes;
    state.stored.resize(&mut bytes, source.bytes)?;
    let copy = Buffer { slots: source.slots.clone(), filled: source.filled, bytes };
    if let Some(target) = state.buffers.get_mut(to) {
        *target = copy;
    }
    Ok(())
}

/// Closes the holes. Only the first `prefix` bytes count, if that is positive; ties keep their order.
fn buf_sort(machine: &mut Machine, handle: f32, prefix: f32, backward: f32) {
    fn key(slot: &Slot, prefix: usize) -> Option<&[u8]> {
        slot.as_deref().map(|text| text.get(..prefix).unwrap_or(text))
    }
    let state = &mut machine.library;
    let Some(buffer) = state.buffers.get_mut(handle) else { return };
    let (before, work) = (buffer.slots.len(), buffer.bytes);
    buffer.slots.retain(Option::is_some);
    buffer.slots.shrink_to_fit();
    buffer.filled = buffer.slots.len();
    state.stored.release(&mut buffer.bytes, (before - buffer.filled) * SLOT_BYTES);
    let prefix = if to_int(prefix) > 0 { prefix as usize } else { usize::MAX };
    let backward = to_int(backward) != 0;
    buffer.slots.sort_by(|a, b| {
        let order = key(a, prefix).cmp(&key(b, prefix));
        if backward { order.reverse() } else { order }
    });
    spend(machine, work * (before + 1).ilog2() as usize);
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
    let buffer = machine.library.buffers.get(handle);
    match buffer.and_then(|buffer| buffer.slots.get(to_int(index) as usize)) {
        Some(Some(text)) => machine.core.memory.add_temporary(text),
        _ => Ok(Str::NULL),
    }
}

fn bufstr_set(machine: &mut Machine, handle: f32, index: f32, string: Str) -> Result<()> {
    if index > -1.0 {
        return put(machine, handle, index as usize, machine.text(string).as_bytes().into());
    }
    machine.warn(format_args!("bufstr_set: there is no index {index}"));
    Ok(())
}

/// Fills the first hole, unless `at_end`. Gives the index.
fn bufstr_add(machine: &mut Machine, handle: f32, string: Str, at_end: f32) -> Result<f32> {
    let Some(buffer) = machine.library.buffers.get_mut(handle) else { return Ok(-1.0) };
    let mut index = buffer.slots.len();
    if to_int(at_end) == 0 {
        let passed = buffer.slots[buffer.filled..].iter().take_while(|slot| slot.is_some()).count();
        buffer.filled += passed;
        index = buffer.filled;
        spend(machine, passed);
    }
    put(machine, handle, index, machine.text(string).as_bytes().into())?;
    Ok(index as f32)
}

/// Leaves a hole, even at the end.
fn bufstr_free(machine: &mut Machine, handle: f32, index: f32) {
    let (state, index) = (&mut machine.library, to_int(index) as usize);
    if let Some(buffer) = state.buffers.get_mut(handle)
        && let Some(slot) = buffer.slots.get_mut(index)
    {
        state.stored.release(&mut buffer.bytes, size(&slot.take()));
        buffer.filled = buffer.filled.min(index);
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
    spend(machine, work + wildcards.steps());
    Ok(found)
}

/// Snapshots.
impl Buffer {
    pub fn image(&self) -> v1::Buffer {
        self.slots.iter().map(|slot| slot.as_deref().map(<[u8]>::to_vec)).collect()
    }

    pub fn restore(image: v1::Buffer, stored: &mut Allowance) -> Result<Self> {
        let slots: Vec<Slot> = image.into_iter().map(|slot| slot.map(Box::from)).collect();
        let mut bytes = 0;
        stored.resize(&mut bytes, slots.iter().map(|slot| SLOT_BYTES + size(slot)).sum())?;
        Ok(Self { slots, filled: 0, bytes })
    }
}
