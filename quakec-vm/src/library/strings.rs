//! Builtins that measure, join, cut, compare and change strings.

use bstr::ByteSlice;

use super::characters;
use super::limits::{build, check_width, examine, rewrite, with_scratch};
use crate::bytes::position;
use crate::text::check_size;
use crate::text::{hex_digit, markup, print};
use crate::{Builtins, Machine, Rest, Result, Str, to_int};

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(114, "strlen", strlen)
        .add(115, "strcat", strcat)
        .add(116, "substring", substring)
        // Every string lasts while something holds it.
        .add(118, "strzone", strcat)
        .add(119, "strunzone", |_: Str| {})
        .add(221, "strstrofs", strstrofs)
        .add(222, "str2chr", str2chr)
        .add(223, "chr2str", chr2str)
        .add(224, "strconv", strconv)
        .add(225, "strpad", strpad)
        .add(228, "strncmp", compare::<false>)
        .add(229, "strcasecmp", compare::<true>)
        .add(230, "strncasecmp", compare::<true>)
        .add(476, "strlennocol", strlennocol)
        .add(477, "strdecolorize", strdecolorize)
        .add(480, "strtolower", |machine: &mut Machine, string: Str| {
            rewrite(machine, string, |text, out| {
                out.extend(text.iter().map(u8::to_ascii_lowercase))
            })
        })
        .add(481, "strtoupper", |machine: &mut Machine, string: Str| {
            rewrite(machine, string, |text, out| {
                out.extend(text.iter().map(u8::to_ascii_uppercase))
            })
        })
        .add(484, "strreplace", replace::<false>)
        .add(485, "strireplace", replace::<true>)
        .add(510, "uri_escape", |machine: &mut Machine, string: Str| {
            uri_escape(machine, string, b"-._~")
        })
        .add(511, "uri_unescape", uri_unescape)
        .add(0, "strtrim", strtrim)
        .add(0, "memstrsize", memstrsize);
}

#[inline]
pub(super) fn strlen(machine: &mut Machine, string: Str) -> f32 {
    if machine.kept.dialect.counts_characters {
        return characters::length(machine, string) as f32;
    }
    memstrsize(machine, string)
}

#[inline]
fn memstrsize(machine: &mut Machine, string: Str) -> f32 {
    machine.core.memory.unread_text(string).len() as u32 as f32
}

#[inline]
fn strcat(machine: &mut Machine, parts: Rest) -> Result<Str> {
    match parts.indices().len().min(8) {
        1 => copy(machine, machine.argument(0)),
        count => machine.core.memory.join_parameters(count, check_size),
    }
}

/// It shares the bytes if it can.
#[inline]
fn copy(machine: &mut Machine, string: Str) -> Result<Str> {
    machine.core.memory.cut(string, |size| Ok(0..check_size(size)?))
}

/// A negative start counts from the end. A length of -1 reaches the end, and -2 stops one short.
#[inline]
fn substring(machine: &mut Machine, string: Str, start: f32, length: f32) -> Result<Str> {
    let part = move |size| {
        let (size, start, length) = (size as i64, to_int(start), to_int(length));
        let start = i64::from(start) + if start < 0 { size } else { 0 };
        let length = i64::from(length) + if length < 0 { size - start + 1 } else { 0 };
        let start = start.max(0).min(size);
        let length = check_size(length.max(0).min(size - start) as usize)?;
        Ok(start as usize..start as usize + length)
    };
    if machine.kept.dialect.counts_characters {
        return characters::cut(machine, string, part);
    }
    machine.core.memory.cut(string, part)
}

/// Where `needle` first occurs. Most texts are too short to repay preparing a search.
#[inline(always)]
fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [byte] => position(text, *byte),
        _ => find_several(text, needle),
    }
}

fn find_several(text: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [first, rest @ ..] if text.len() < 64 => (text.windows(needle.len()))
            .position(|window| window[0] == *first && window[1..].iter().eq(rest)),
        _ => text.find(needle),
    }
}

#[inline]
fn strstrofs(machine: &mut Machine, string: Str, needle: Str, start: Option<f32>) -> f32 {
    let start = start.map_or(0, to_int) as usize;
    if machine.kept.dialect.counts_characters {
        return characters::find(machine, string, needle, start).map_or(-1.0, |it| it as f32);
    }
    let Some(tail) = machine.core.memory.unread_text(string).get(start..) else { return -1.0 };
    let needle = machine.text(needle);
    let found = find(tail, needle);
    // A search takes many bytes at a step.
    machine.spend_bytes(found.unwrap_or(tail.len()) / 4 + needle.len());
    found.map_or(-1.0, |place| (start + place) as u32 as f32)
}

/// A negative index counts from the end.
#[inline]
pub(super) fn str2chr(machine: &mut Machine, string: Str, index: Option<f32>) -> f32 {
    let index = index.map_or(0, to_int) as isize;
    if machine.kept.dialect.counts_characters {
        return characters::code(machine, string, index).unwrap_or(0) as f32;
    }
    let text = machine.core.memory.unread_text(string);
    let place = (if index < 0 { text.len() } else { 0 }).wrapping_add_signed(index);
    text.get(place).map_or(0.0, |&byte| byte.into())
}

fn chr2str(machine: &mut Machine, codes: Rest) -> Result<Str> {
    machine.build_string(|machine, out| {
        for code in codes.values(machine).map(to_int) {
            match code {
                ..0x80 => out.push(code as u8),
                0x80..=0xff if !machine.kept.dialect.counts_characters => out.push(code as u8),
                _ => markup::append_character(out, code as u32, machine.kept.dialect.utf8),
            }
        }
    })
}

/// Changes case, and moves letters and digits between the colours of Quake's character set.
///
/// `case` is 1 for lower and 2 for upper. A colour is 1 for white and 2 for red; 3 and 4 are the
/// two golds of digits; 5 and 6 alternate letters. Anything else changes nothing.
fn strconv(
    machine: &mut Machine,
    case: f32,
    letters: f32,
    digits: f32,
    parts: Rest,
) -> Result<Str> {
    const RED: u8 = 0x80;
    const ZEROS: [u8; 4] = [b'0', b'0' | RED, 0x12, 0x12 | RED];
    let [case, letters, digits] = [case, letters, digits].map(to_int);
    let zero = ZEROS.get((digits as usize).wrapping_sub(1));
    let convert = |place: usize, byte: u8| {
        let plain = byte & !RED;
        if let Some(old) = ZEROS.iter().find(|&&zero| (zero..zero + 10).contains(&byte)) {
            return byte - old + zero.unwrap_or(old);
        }
        let red = match letters {
            1 | 2 if plain >= 0x10 => letters == 2,
            5 | 6 if plain.is_ascii_alphabetic() => place.is_multiple_of(2) == (letters == 5),
            _ => byte >= RED,
        };
        let cased = match case {
            1 => plain.to_ascii_lowercase(),
            2 => plain.to_ascii_uppercase(),
            _ => plain,
        };
        if red { cased | RED } else { cased }
    };
    build(machine, |machine, out| {
        parts.append_text(machine, out)?;
        out.iter_mut().enumerate().for_each(|(place, byte)| *byte = convert(place, *byte));
        Ok(())
    })
}

/// A negative width puts the spaces first.
fn strpad(machine: &mut Machine, width: f32, parts: Rest) -> Result<Str> {
    let size = check_width(width.abs() as usize)?;
    build(machine, |machine, out| {
        parts.append_text(machine, out)?;
        let missing = size.saturating_sub(out.len());
        out.resize(out.len() + missing, b' ');
        if width < 0.0 {
            out.rotate_right(missing);
        }
        Ok(())
    })
}

/// With case, the difference between the first bytes that differ. Without, only its sign.
fn compare<const IGNORE_CASE: bool>(
    machine: &mut Machine,
    a: Str,
    b: Str,
    length: Option<f32>,
    a_start: Option<f32>,
    b_start: Option<f32>,
) -> f32 {
    let part = |string, start: Option<f32>| {
        let (start, length) =
            (start.map_or(0, to_int) as usize, length.map_or(-1, to_int) as usize);
        if machine.kept.dialect.counts_characters {
            let text = characters::read(machine, string);
            return characters::start(&text[characters::start(text, start).len()..], length);
        }
        let tail = machine.core.memory.unread_text(string).get(start..).unwrap_or_default();
        tail.get(..length).unwrap_or(tail)
    };
    let (a, b) = (part(a, a_start), part(b, b_start));
    let rank = |byte: &u8| match IGNORE_CASE {
        true => i32::from(byte.to_ascii_uppercase() as i8),
        false => i32::from(*byte),
    };
    let same = a.iter().zip(b).take_while(|(a, b)| rank(a) == rank(b)).count();
    let difference = a.get(same).map_or(0, rank) - b.get(same).map_or(0, rank);
    machine.spend_bytes(same);
    (if IGNORE_CASE { difference.signum() } else { difference }) as f32
}

fn strlennocol(machine: &mut Machine, string: Str) -> Result<f32> {
    let utf8 = machine.kept.dialect.utf8;
    check_size(machine.text(string).len())?;
    with_scratch(machine, |machine, out| {
        examine(machine, string, |text| markup::strip(out, text, utf8));
        spend_on_markup(machine, string);
        Ok(out.len() as f32)
    })
}

fn strdecolorize(machine: &mut Machine, string: Str) -> Result<Str> {
    let utf8 = machine.kept.dialect.utf8;
    spend_on_markup(machine, string);
    rewrite(machine, string, |text, out| markup::strip(out, text, utf8))
}

/// Reading colour codes takes four times as long as other work on each byte.
fn spend_on_markup(machine: &Machine, string: Str) {
    machine.spend_bytes(3 * machine.text(string).len());
}

fn replace<const IGNORE_CASE: bool>(
    machine: &mut Machine,
    old: Str,
    new: Str,
    subject: Str,
) -> Result<Str> {
    machine.spend_bytes(check_size(machine.text(old).len() + machine.text(subject).len())?);
    build(machine, |machine, out| {
        let [old, new, subject] = [old, new, subject].map(|string| machine.text(string).as_bytes());
        let lowered = IGNORE_CASE.then(|| [old, subject].map(<[u8]>::to_ascii_lowercase));
        let (old, searched) = lowered.as_ref().map_or((old, subject), |[old, text]| (old, text));
        let mut done = 0;
        while let Some(gap) = find(&searched[done..], old).filter(|_| !old.is_empty()) {
            check_size(out.len() + gap + new.len())?;
            out.extend_from_slice(&subject[done..done + gap]);
            out.extend_from_slice(new);
            done += gap + old.len();
        }
        out.extend_from_slice(&subject[done..]);
        Ok(())
    })
}

pub(super) fn uri_escape(machine: &mut Machine, string: Str, plain: &[u8]) -> Result<Str> {
    rewrite(machine, string, |text, out| {
        for &byte in text {
            if byte.is_ascii_alphanumeric() || plain.contains(&byte) {
                out.push(byte);
            } else {
                print::formatted(out, format_args!("%{byte:02X}"));
            }
        }
    })
}

fn uri_unescape(machine: &mut Machine, string: Str) -> Result<Str> {
    rewrite(machine, string, |mut text, out| {
        while let Some(&byte) = text.split_off_first() {
            if let (b'%', &[high, low, ref rest @ ..]) = (byte, text)
                && let (Some(high), Some(low)) = (hex_digit(high), hex_digit(low))
            {
                out.push(high << 4 | low);
                text = rest;
            } else {
                out.push(byte);
            }
        }
    })
}

fn strtrim(machine: &mut Machine, string: Str) -> Result<Str> {
    rewrite(machine, string, |text, out| {
        const SPACE: &[u8] = b" \t\n\r";
        if let (Some(first), Some(last)) =
            (text.find_not_byteset(SPACE), text.rfind_not_byteset(SPACE))
        {
            out.extend_from_slice(&text[first..=last]);
        }
    })
}
