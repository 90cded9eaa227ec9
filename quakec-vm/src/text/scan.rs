//! Reads a number from the start of some text, as C's `strtod` and `strtol` do.

use super::{hex_digit, split_while};

/// The number that `text` starts with, or 0, as `stof`. It may be hexadecimal.
#[inline]
#[doc(alias = "Q_atof")]
pub fn parse_float(text: impl AsRef<[u8]>) -> f32 {
    float(text.as_ref()).0 as f32
}

/// The decimal integer that `text` starts with, or 0, as `stoi`.
pub fn parse_int(text: impl AsRef<[u8]>) -> i32 {
    signed(text.as_ref(), Some(10)).0 as i32
}

/// Whether the number is negative, and what follows its sign.
fn sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn skip_space(text: &[u8]) -> &[u8] {
    split_while(text, |byte| matches!(byte, b' ' | b'\t'..=b'\r')).1
}

fn strip_hex_prefix(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(b"0x").or_else(|| text.strip_prefix(b"0X"))
}

/// A number and the text after it; or 0 and all the text.
pub(crate) fn float(text: &[u8]) -> (f64, &[u8]) {
    let (negative, body) = sign(skip_space(text));
    match strip_hex_prefix(body).and_then(hex).or_else(|| decimal(body)).or_else(|| named(body)) {
        Some((size, rest)) => (if negative { -size } else { size }, rest),
        None => (0.0, text),
    }
}

/// The digits before and after a point, and what follows; `None` if there are no digits.
#[inline]
fn mantissa(text: &[u8], is_digit: impl Fn(u8) -> bool) -> Option<(&[u8], &[u8], &[u8])> {
    let (whole, rest) = split_while(text, &is_digit);
    let (fraction, rest) =
        rest.strip_prefix(b".").map_or((&[][..], rest), |rest| split_while(rest, &is_digit));
    (whole.len() + fraction.len() > 0).then_some((whole, fraction, rest))
}

/// The exponent that `letter` introduces, or else 0, and what follows.
fn exponent(text: &[u8], letter: u8) -> (i64, &[u8]) {
    match text {
        [first, rest @ ..]
            if first.to_ascii_lowercase() == letter
                && sign(rest).1.first().is_some_and(u8::is_ascii_digit) =>
        {
            signed(rest, Some(10))
        }
        _ => (0, text),
    }
}

fn decimal(text: &[u8]) -> Option<(f64, &[u8])> {
    let (whole, fraction, rest) = mantissa(text, |byte| byte.is_ascii_digit())?;
    let (power, rest) = exponent(rest, b'e');
    // Up to 15 digits and their scale are exact as doubles, so one division rounds correctly.
    if power == 0 && whole.len() + fraction.len() <= 15 {
        let digits = whole.iter().chain(fraction).fold(0, |all, d| all * 10 + i64::from(d - b'0'));
        return Some((digits as f64 / 10_i64.pow(fraction.len() as u32) as f64, rest));
    }
    Some((str::from_utf8(&text[..text.len() - rest.len()]).ok()?.parse().ok()?, rest))
}

fn hex(text: &[u8]) -> Option<(f64, &[u8])> {
    let (whole, fraction, rest) = mantissa(text, |byte| byte.is_ascii_hexdigit())?;
    let (power, rest) = exponent(rest, b'p');
    let (mut bits, mut shift) = (0_u64, -4 * fraction.len() as i64);
    for digit in whole.iter().chain(fraction).filter_map(|&byte| hex_digit(byte)) {
        if bits >> 60 == 0 {
            bits = bits << 4 | u64::from(digit);
        } else {
            // A digit that does not fit can still break a tie.
            bits |= u64::from(digit != 0);
            shift += 4;
        }
    }
    Some((libm::scalbn(bits as f64, power.saturating_add(shift).clamp(-9999, 9999) as i32), rest))
}

fn named(text: &[u8]) -> Option<(f64, &[u8])> {
    let names = [("infinity", f64::INFINITY), ("inf", f64::INFINITY), ("nan", f64::NAN)];
    names.into_iter().find_map(|(name, value)| {
        let (start, rest) = text.split_at_checked(name.len())?;
        start.eq_ignore_ascii_case(name.as_bytes()).then_some((value, rest))
    })
}

/// With no `radix`, a leading `0x` or `0` chooses it. The size stops growing at 2^64.
fn integer(text: &[u8], radix: Option<u32>) -> (i128, &[u8]) {
    let (negative, body) = sign(skip_space(text));
    let hex = strip_hex_prefix(body).filter(|rest| rest.first().is_some_and(u8::is_ascii_hexdigit));
    let (radix, body) = match (radix, hex) {
        (None | Some(16), Some(digits)) => (16, digits),
        (None, None) => (if body.starts_with(b"0") { 8 } else { 10 }, body),
        (Some(radix), _) => (radix, body),
    };
    let (digits, rest) = split_while(body, |byte| char::from(byte).is_digit(radix));
    let size = (digits.iter().filter_map(|&byte| hex_digit(byte)))
        .fold(0, |size, digit| (size * i128::from(radix) + i128::from(digit)).min(1 << 64));
    (if negative { -size } else { size }, if digits.is_empty() { text } else { rest })
}

/// An integer, held to the type's range, and the text after it.
pub(crate) fn signed(text: &[u8], radix: Option<u32>) -> (i64, &[u8]) {
    let (value, rest) = integer(text, radix);
    (value.clamp(i64::MIN.into(), i64::MAX.into()) as i64, rest)
}

/// An integer and the text after it. A negative one wraps around.
pub(crate) fn unsigned(text: &[u8], radix: Option<u32>) -> (u64, &[u8]) {
    let (value, rest) = integer(text, radix);
    (if value.abs() >> 64 == 0 { value as u64 } else { u64::MAX }, rest)
}
