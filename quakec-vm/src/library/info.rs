//! Builtins on info strings, which have the form `\key\value\key\value`.

use std::ops::Range;

use bstr::ByteSlice;

use super::limits::{build, joined, with_scratch};
use crate::text::check_size;
use crate::{Builtins, Machine, Rest, Result, Str};

const MAX_KEY: usize = 255;
const MAX_INFO: usize = 4095;

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table.add(226, "infoadd", infoadd).add(227, "infoget", infoget);
}

/// The place of the first pair with this key, and its value.
fn find<'a>(info: &'a [u8], key: &[u8]) -> Option<(Range<usize>, &'a [u8])> {
    let mut start = 0;
    loop {
        let pair = &info[start..];
        let (name, rest) = pair.strip_prefix(b"\\").unwrap_or(pair).split_once_str("\\")?;
        let (value, rest) = rest.split_at(rest.find_byte(b'\\').unwrap_or(rest.len()));
        let end = info.len() - rest.len();
        if name == key {
            return Some((start..end, value));
        }
        start = end;
    }
}

fn infoget(machine: &mut Machine, info: Str, key: Str) -> Result<Str> {
    machine.spend_bytes(machine.text(info).len());
    build(machine, |machine, out| {
        if let Some((_, value)) = find(machine.text(info), machine.text(key)) {
            out.extend_from_slice(value);
        }
        Ok(())
    })
}

/// Moves the key to the end, or removes it if the value is empty. A refusal changes nothing.
fn infoadd(machine: &mut Machine, info: Str, key: Str, value: Rest) -> Result<Str> {
    with_scratch(machine, |machine, out| {
        let (old, value) = (machine.text(info), joined(machine, value)?);
        let work = check_size(old.len())? + value.len();
        if let Err(reason) = set(out, old, machine.text(key), &value) {
            out.clear();
            out.extend_from_slice(old);
            machine.warn(format_args!("infoadd: {reason}"));
        }
        machine.spend_bytes(work);
        machine.new_string(out)
    })
}

fn set(out: &mut Vec<u8>, info: &[u8], key: &[u8], value: &[u8]) -> Result<(), String> {
    if key.len() > MAX_KEY {
        return Err(format!("a key may have at most {MAX_KEY} bytes"));
    }
    if [key, value].iter().any(|text| text.find_byteset(b"\\\"").is_some()) {
        return Err("a key or value may not hold a backslash or a double quote".into());
    }
    out.extend_from_slice(info);
    if let Some((pair, _)) = find(info, key) {
        out.drain(pair);
    }
    if !value.is_empty() {
        // Line ends and other control bytes are dropped.
        out.extend([b"\\", key, b"\\", value].into_iter().flatten().filter(|&&byte| byte > b'\r'));
        if out.len() > MAX_INFO {
            return Err(format!("an info string may have at most {MAX_INFO} bytes"));
        }
    }
    Ok(())
}
