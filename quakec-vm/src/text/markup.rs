//! Removes colour codes and links from console text.

use bstr::ByteVec;

use super::print::formatted;
use super::{hex_digit, split_while};

/// Where Unicode's private area holds Quake's own characters.
const QUAKE_GLYPHS: u32 = 0xe000;

/// Appends a character in UTF-8, or else as a byte of Quake's set or failing that as markup.
pub(crate) fn append_character(out: &mut Vec<u8>, code: u32, utf8: bool) {
    match code {
        _ if utf8 => out.push_char(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)),
        _ if is_quake_byte(code) => out.push(code as u8),
        ..=0xffff => formatted(out, format_args!("^U{code:04x}")),
        _ => formatted(out, format_args!("^{{{code:x}}}")),
    }
}

fn is_quake_byte(code: u32) -> bool {
    code < 0x80 || code & !0xff == QUAKE_GLYPHS
}

fn hex_value(digits: &[u8]) -> u32 {
    digits.iter().filter_map(|&d| hex_digit(d)).fold(0, |all, digit| all << 4 | u32::from(digit))
}

/// What follows the code that `text` starts with, if that code only changes how text looks, as the
/// colour codes `^1` and `^xF80` do. With [`escaped_character`] a host reads text as `strdecolorize`
/// does.
///
/// ```
/// use quakec_vm::library::{escaped_character, skip_style};
///
/// assert_eq!(skip_style(b"^1red"), Some(&b"red"[..]));
/// assert_eq!(escaped_character(b"^U00e9t"), Some((0xe9, &b"t"[..])));
/// ```
pub fn skip_style(text: &[u8]) -> Option<&[u8]> {
    let is_colour = |byte: &u8| matches!(byte, b'0'..=b'9' | b'A'..=b'F' | b'-');
    match text {
        [b'^', b'x', r, g, b, rest @ ..] | [b'&', b'c', r, g, b, rest @ ..]
            if [r, g, b].into_iter().all(u8::is_ascii_hexdigit) =>
        {
            Some(rest)
        }
        [b'^', b'&', fore, back, rest @ ..] if is_colour(fore) && is_colour(back) => Some(rest),
        [b'^', b'0'..=b'9' | b'a' | b'b' | b'd' | b'h' | b'm' | b'r' | b's' | b'x', rest @ ..]
        | [b'&', b'r', rest @ ..] => Some(rest),
        _ => None,
    }
}

/// The code point that markup at the start of `text` stands for, and what follows. The markup is
/// `^^`, `^]`, `^U` with four hexadecimal digits, or `^{` with any number and `}`.
pub fn escaped_character(text: &[u8]) -> Option<(u32, &[u8])> {
    match text {
        [b'^', byte @ (b'^' | b']'), rest @ ..] => Some(((*byte).into(), rest)),
        [b'^', b'U', rest @ ..] => {
            let (digits, rest) = rest.split_at_checked(4)?;
            digits.iter().all(u8::is_ascii_hexdigit).then(|| (hex_value(digits), rest))
        }
        [b'^', b'{', rest @ ..] => {
            let (digits, rest) = split_while(rest, |byte| byte.is_ascii_hexdigit());
            Some((hex_value(digits), rest.strip_prefix(b"}").unwrap_or(rest)))
        }
        _ => None,
    }
}

/// Appends the characters that a console would show for `text`.
pub(crate) fn strip(out: &mut Vec<u8>, mut text: &[u8], utf8: bool) {
    // A first byte of 1 or 2 colours the whole line.
    if let [1 | 2, rest @ ..] = text {
        text = rest;
    }
    // After a byte that is not UTF-8, the rest is taken to be in Quake's characters.
    let mut decoding = utf8;
    let mut link = None;
    while let [byte, rest @ ..] = text {
        if let Some(rest) = skip_style(text) {
            text = rest;
        } else if let (None, Some(rest)) = (link, text.strip_prefix(b"^[")) {
            link = Some(out.len());
            out.push(b'[');
            text = rest;
        } else if let (Some(start), Some(rest)) = (link, text.strip_prefix(b"^]")) {
            // A link shows its label, and hides the info string after it.
            out.truncate(start + split_while(&out[start..], |byte| byte != b'\\').0.len());
            out.remove(start);
            (link, text) = (None, rest);
        } else {
            let plain = || match bstr::decode_utf8(text) {
                (Some(character), size) if decoding => (character.into(), &text[size..]),
                _ => {
                    decoding = false;
                    (quake_character(*byte), rest)
                }
            };
            let code;
            (code, text) = escaped_character(text).unwrap_or_else(plain);
            append_character(out, if utf8 || is_quake_byte(code) { code } else { 0x3f }, utf8);
        }
    }
}

/// Red letters become white.
fn quake_character(byte: u8) -> u32 {
    match byte {
        b'\t' | b'\n' | 0x0b | b'\r' | b' '..=b'~' | 0xa0.. => u32::from(byte & 0x7f),
        _ => QUAKE_GLYPHS | u32::from(byte),
    }
}
