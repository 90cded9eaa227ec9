//! Builtins on the heap and on pointers.

use super::limits::with_scratch;
use crate::text::check_size;
use crate::{Builtins, Error, Machine, Pointer, Result, Variant, to_int};

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(384, "memalloc", memalloc)
        .add(385, "memfree", memfree)
        .add(386, "memcpy", memcpy)
        .add(387, "memfill8", memfill8)
        .add(388, "memgetval", memgetval)
        .add(389, "memsetval", memsetval)
        .add(390, "memptradd", memptradd)
        .add(0, "createbuffer", createbuffer)
        .add(0, "memrealloc", memrealloc)
        .add(0, "memcmp", memcmp);
}

/// Checks a size that the program gave, and charges for a quick pass over that many bytes.
fn charge(machine: &mut Machine, size: i32) -> Result<usize> {
    let size = usize::try_from(size)
        .map_err(|_| Error::refused(format_args!("size {size} is negative")))?;
    machine.core.memory.budget.sweep(check_size(size)?);
    Ok(size)
}

/// Appends `size` bytes from `offset` bytes past a pointer.
pub(super) fn read(
    machine: &mut Machine,
    pointer: Pointer,
    offset: Option<i32>,
    size: i32,
    out: &mut Vec<u8>,
) -> Result<()> {
    let start = out.len();
    out.resize(start + charge(machine, size)?, 0);
    if size == 0 {
        Ok(())
    } else {
        machine.read_bytes(pointer, offset.unwrap_or(0), &mut out[start..])
    }
}

fn write(machine: &mut Machine, pointer: Pointer, offset: Option<i32>, bytes: &[u8]) -> Result<()> {
    if bytes.is_empty() { Ok(()) } else { machine.write_bytes(pointer, offset.unwrap_or(0), bytes) }
}

fn memalloc(machine: &mut Machine, size: i32) -> Result<Pointer> {
    let size = charge(machine, size)?;
    machine.allocate(size)
}

pub(super) fn memfree(machine: &mut Machine, block: Pointer) {
    if !block.is_null() && !machine.free(block) {
        machine.warn(format_args!("memfree: no block starts at {:#x}", block.to_bits()));
    }
}

fn memrealloc(machine: &mut Machine, old: Pointer, size: i32) -> Result<Pointer> {
    if old.is_null() {
        return memalloc(machine, size);
    }
    let old_size = (machine.block_size(old))
        .ok_or_else(|| Error::refused(format_args!("no block starts at {:#x}", old.to_bits())))?;
    let new = memalloc(machine, size)?;
    memcpy(machine, new, old, size.min(old_size as i32), None, None)?;
    machine.free(old);
    Ok(new)
}

/// The blocks may overlap. FTE documents the two offsets the other way round.
fn memcpy(
    machine: &mut Machine,
    to: Pointer,
    from: Pointer,
    size: i32,
    from_offset: Option<i32>,
    to_offset: Option<i32>,
) -> Result<()> {
    with_scratch(machine, |machine, bytes| {
        read(machine, from, from_offset, size, bytes)?;
        write(machine, to, to_offset, bytes)
    })
}

/// The difference between the first bytes that differ. The offsets are in `memcpy`'s order.
fn memcmp(
    machine: &mut Machine,
    a: Pointer,
    b: Pointer,
    size: i32,
    b_offset: Option<i32>,
    a_offset: Option<i32>,
) -> Result<i32> {
    with_scratch(machine, |machine, bytes| {
        read(machine, a, a_offset, size, bytes)?;
        read(machine, b, b_offset, size, bytes)?;
        let (a, b) = bytes.split_at(bytes.len() / 2);
        let differing = a.chunks(256).zip(b.chunks(256)).filter(|(a, b)| a != b);
        let pairs = differing.flat_map(|(a, b)| a.iter().zip(b));
        let mut differences = pairs.map(|(&a, &b)| i32::from(a) - i32::from(b));
        Ok(differences.find(|&difference| difference != 0).unwrap_or(0))
    })
}

fn memfill8(
    machine: &mut Machine,
    to: Pointer,
    value: i32,
    size: i32,
    offset: Option<i32>,
) -> Result<()> {
    with_scratch(machine, |machine, bytes| {
        bytes.resize(charge(machine, size)?, value as u8);
        write(machine, to, offset, bytes)
    })
}

/// `count` units of `unit` bytes, which must come to a whole number of words.
fn aligned_offset(count: f32, unit: f32) -> Result<i32> {
    let bytes = to_int(count * unit);
    if bytes as f32 != count * unit || bytes % 4 != 0 {
        return Err(Error::refused(format_args!("offset {count} is not a whole number of words")));
    }
    Ok(bytes)
}

fn memgetval(machine: &mut Machine, from: Pointer, index: f32) -> Result<Variant> {
    let mut word = [0; 4];
    machine.read_bytes(from, aligned_offset(index, 4.0)?, &mut word)?;
    Ok(Variant::of(u32::from_le_bytes(word)))
}

fn memsetval(machine: &mut Machine, to: Pointer, index: f32, value: Variant) -> Result<()> {
    machine.write_bytes(to, aligned_offset(index, 4.0)?, &value.0[0].to_le_bytes())
}

fn memptradd(base: Pointer, bytes: f32) -> Result<Pointer> {
    let offset = aligned_offset(bytes, 1.0)?;
    // Such a pointer is an index, so a sum would name some other string.
    if offset != 0 && (base.to_bits() as i32).is_negative() {
        return Err(Error::refused("a string or temporary buffer cannot be offset"));
    }
    Ok(Pointer::from_bits(base.to_bits().wrapping_add_signed(offset)))
}

/// Zeroed memory that lasts as a temporary string does.
fn createbuffer(machine: &mut Machine, size: i32) -> Result<Pointer> {
    if size <= 0 {
        return Ok(Pointer::NULL);
    }
    let size = charge(machine, size)?;
    Ok(Pointer::from_bits(machine.build_string(|_, out| out.resize(size + 1, 0))?.to_bits()))
}
