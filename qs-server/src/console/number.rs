//! The console's ways of reading and writing numbers.

use nom::Parser;
use nom::character::complete::{char, digit0, digit1, one_of};
use nom::combinator::{opt, recognize};

fn split_sign(text: &[u8]) -> (f64, &[u8]) {
    text.strip_prefix(b"-").map_or((1.0, text), |rest| (-1.0, rest))
}

fn hexadecimal(text: &[u8]) -> Option<f64> {
    let [b'0', b'x' | b'X', digits @ ..] = text else { return None };
    let digits = digits.iter().map_while(|&byte| char::from(byte).to_digit(16));
    Some(digits.fold(0.0, |sum, digit| sum * 16.0 + f64::from(digit)))
}

/// A variable's value, as Quake reads it: decimal with no exponent, `0x1f`, or `'c`.
pub(super) fn variable_value(text: &[u8]) -> f64 {
    let spaces = text.iter().take_while(|&&byte| byte == b' ').count();
    let (sign, text) = split_sign(&text[spaces..]);
    if let Some(value) = hexadecimal(text) {
        return sign * value;
    }
    if let [b'\'', byte, ..] = text {
        return sign * f64::from(byte.cast_signed());
    }
    let (mut value, mut decimals) = (0.0, None);
    for &byte in text {
        match byte {
            b'.' => decimals = Some(0),
            b'0'..=b'9' => {
                value = value * 10.0 + f64::from(byte - b'0');
                decimals = decimals.map(|count| count + 1);
            }
            _ => break,
        }
    }
    sign * (0..decimals.unwrap_or(0)).fold(value, |value, _| value / 10.0)
}

/// The number that `text` starts with, or 0, as C's `atof` reads it.
pub(super) fn leading_float(text: &[u8]) -> f64 {
    let text = text.trim_ascii_start();
    let (sign, unsigned) = split_sign(text);
    if let Some(value) = hexadecimal(unsigned) {
        return sign * value;
    }
    let plus_or_minus = || opt(one_of::<_, _, ()>("+-"));
    let exponent = (one_of("eE"), plus_or_minus(), digit1);
    recognize((plus_or_minus(), digit0, opt((char('.'), digit0)), opt(exponent)))
        .parse(text)
        .ok()
        .and_then(|(_, number)| str::from_utf8(number).ok()?.parse().ok())
        .unwrap_or(0.0)
}

/// A variable's value in DarkPlaces, which may be no number, or infinite.
pub(super) fn darkplaces_value(text: &[u8]) -> f64 {
    let (sign, unsigned) = split_sign(text.trim_ascii_start());
    match unsigned.get(..3) {
        Some(word) if word.eq_ignore_ascii_case(b"nan") => f64::NAN,
        Some(word) if word.eq_ignore_ascii_case(b"inf") => sign * f64::INFINITY,
        _ => leading_float(text),
    }
}

/// The whole number that `text` starts with, or 0, as C's `atoi` reads it.
pub(super) fn leading_integer(text: &[u8]) -> i32 {
    let number = nom::character::complete::i64::<_, ()>(text.trim_ascii_start());
    number.map_or(0, |(_, number)| number as i32)
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// At most six decimals: how a number is stored in a variable.
pub(super) fn fixed(value: f32) -> String {
    without_trailing_zeros(&format!("{value:.6}")).to_ascii_lowercase()
}

/// Six significant digits, as C's `%g`: how a calculation gives its result.
pub(crate) fn general(value: f32) -> String {
    let scientific = format!("{value:.5e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return scientific.to_ascii_lowercase();
    };
    match leading_integer(exponent.as_bytes()) {
        exponent @ -4..6 => {
            without_trailing_zeros(&format!("{value:.*}", (5 - exponent) as usize)).to_owned()
        }
        exponent => format!("{}e{exponent:+03}", without_trailing_zeros(digits)),
    }
}
