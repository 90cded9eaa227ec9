//! The builtins whose text is otherwise in DarkPlaces.

use bstr::ByteSlice;
use glam::Vec3;

use super::limits::rewrite;
use super::{characters, strings, tokens};
use crate::text::print;
use crate::{Builtins, Machine, Rest, Result, Str};

/// Replaces those of [`register`](super::register)'s builtins that give other text in DarkPlaces:
/// `ftos`, `vtos`, `str2chr`, `strlennocol`, `strdecolorize`, `strtolower`, `strtoupper`, `uri_escape` and
/// `tokenizebyseparator`.
pub fn register_darkplaces<H>(table: &mut Builtins<H>) {
    table
        .add(26, "ftos", ftos)
        .add(27, "vtos", vtos)
        .add(222, "str2chr", |machine: &mut Machine, string: Str, index: f32| {
            if index <= -1.0 { 0.0 } else { strings::str2chr(machine, string, Some(index)) }
        })
        .add(476, "strlennocol", |machine: &mut Machine, string: Str| {
            let plain = rewrite(machine, string, strip_colours::<false>)?;
            Ok::<_, crate::Error>(strings::strlen(machine, plain))
        })
        .add(477, "strdecolorize", |machine: &mut Machine, string: Str| {
            rewrite(machine, string, strip_colours::<true>)
        })
        .add(479, "tokenizebyseparator", |machine: &mut Machine, line: Str, given: Rest| {
            tokens::tokenizebyseparator(machine, line, given, true)
        })
        .add(480, "strtolower", change_case::<false>)
        .add(481, "strtoupper", change_case::<true>)
        .add(510, "uri_escape", |machine: &mut Machine, string: Str| {
            strings::uri_escape(machine, string, b"-._~!'()")
        });
}

fn ftos(machine: &mut Machine, x: f32) -> Result<Str> {
    if x as i32 as f32 == x && (x != 0.0 || x.is_sign_positive()) && x < 2e9 {
        return super::conversion::ftos(machine, x);
    }
    machine.build_string(|_, out| match x {
        _ if !x.is_finite() => print::append_float(out, x),
        _ => print::formatted(out, format_args!("{x:.*}", if x == 0.0 { 0 } else { 6 })),
    })
}

fn vtos(machine: &mut Machine, Vec3 { x, y, z }: Vec3) -> Result<Str> {
    machine.build_string(|_, out| print::formatted(out, format_args!("'{x:5.1} {y:5.1} {z:5.1}'")))
}

/// `^7` and `^xF80` are colours, and `^^` is a caret. Any other caret is itself.
fn strip_colours<const KEEPS_ESCAPES: bool>(mut text: &[u8], out: &mut Vec<u8>) {
    loop {
        text = match text {
            [b'^', b'0'..=b'9', rest @ ..] => rest,
            [b'^', b'x', r, g, b, rest @ ..]
                if [r, g, b].iter().all(|it| it.is_ascii_hexdigit()) =>
            {
                rest
            }
            [b'^', b'^', rest @ ..] => {
                out.extend_from_slice(if KEEPS_ESCAPES { b"^^" } else { b"^" });
                rest
            }
            [byte, rest @ ..] => {
                out.push(*byte);
                rest
            }
            [] => return,
        };
    }
}

/// Under `utf8_enable` it changes each letter that has one letter in the other case.
fn change_case<const UPPER: bool>(machine: &mut Machine, string: Str) -> Result<Str> {
    let is_utf8 =
        machine.kept.dialect.counts_characters && !characters::read(machine, string).is_ascii();
    let ascii = if UPPER { u8::to_ascii_uppercase } else { u8::to_ascii_lowercase };
    rewrite(machine, string, |text, out| {
        if !is_utf8 {
            return out.extend(text.iter().map(ascii));
        }
        for (start, end, letter) in text.char_indices() {
            let other: String = if UPPER {
                letter.to_uppercase().collect()
            } else {
                letter.to_lowercase().collect()
            };
            let is_one = other.chars().count() == 1 && letter != char::REPLACEMENT_CHARACTER;
            out.extend_from_slice(if is_one { other.as_bytes() } else { &text[start..end] });
        }
    })
}
