//! Writes numbers with the digits that C's `printf` gives.

use std::io::Write;

use bstr::ByteSlice;
use glam::Vec3;

use crate::to_int;

/// Appends a float as `ftos` writes it: a whole number bare, any other with enough decimals to be
/// read back.
#[inline]
pub fn append_float(out: &mut Vec<u8>, x: f32) {
    let whole = to_int(x);
    if whole as f32 == x {
        return integer(out, whole.into());
    }
    let binary_exponent = ((x.to_bits() >> 23) & 0xff) as i32 - 127;
    let decimals = 8 - (binary_exponent as f32 * std::f32::consts::LOG10_2) as i32;
    fixed(out, x.into(), decimals.max(0) as usize);
    if decimals > 0 {
        trim_fraction(out);
    }
}

/// Appends a vector as `vtos` writes it: in single quotes, with six decimals to each part.
pub fn append_vector(out: &mut Vec<u8>, vector: Vec3) {
    for (before, part) in b"'  ".iter().zip(vector.to_array()) {
        out.push(*before);
        fixed(out, part.into(), 6);
    }
    out.push(b'\'');
}

pub(crate) fn formatted(out: &mut Vec<u8>, arguments: std::fmt::Arguments<'_>) {
    out.write_fmt(arguments).expect("a vector takes any write");
}

/// `%d`.
#[inline]
pub(crate) fn integer(out: &mut Vec<u8>, value: i64) {
    if value < 0 {
        out.push(b'-');
    }
    digits::<10>(out, value.unsigned_abs(), 1);
}

/// At least `least` digits in lower case, with leading zeros.
#[inline]
pub(crate) fn digits<const RADIX: u64>(out: &mut Vec<u8>, mut value: u64, least: usize) {
    let start = out.len();
    while value != 0 || out.len() - start < least {
        out.push(b"0123456789abcdef"[(value % RADIX) as usize]);
        value /= RADIX;
    }
    out[start..].reverse();
}

/// The digits of a number that has at most eight, and how many they are. It takes no branch.
#[inline]
pub(crate) fn packed_digits(value: u32) -> ([u8; 8], usize) {
    // Each step divides every lane at once, and puts the remainder in the lane's upper half.
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    let ones = tens | (twos - tens * 10) << 8;
    let zeros = (ones | 1 << 56).trailing_zeros() as usize / 8;
    (((ones | u64::from_le_bytes([b'0'; 8])) >> (zeros * 8)).to_le_bytes(), 8 - zeros)
}

/// Removes the zeros that end a fraction, and then a bare point.
fn trim_fraction(out: &mut Vec<u8>) {
    while out.pop_if(|byte| *byte == b'0').is_some() {}
    out.pop_if(|byte| *byte == b'.');
}

/// Writes the sign. Gives the size if it is finite, and otherwise writes its name.
fn begin(out: &mut Vec<u8>, x: f64) -> Option<f64> {
    if x.is_sign_negative() {
        out.push(b'-');
    }
    if !x.is_finite() {
        out.extend_from_slice(if x.is_nan() { b"nan" } else { b"inf" });
    }
    x.is_finite().then_some(x.abs())
}

/// No double has a digit other than 0 this far from its point.
const EXACT_DECIMALS: usize = 1100;

/// `%f`.
pub(crate) fn fixed(out: &mut Vec<u8>, x: f64, decimals: usize) {
    let Some(size) = begin(out, x) else { return };
    let scale = 10_u64.checked_pow(decimals as u32).filter(|_| decimals <= 12);
    // A float's 24 bits times 5^12 fit in a double, so the product is exact.
    match scale.filter(|&scale| f64::from(size as f32) == size && size * (scale as f64) < 1e18) {
        Some(scale) => {
            let scaled = (size * scale as f64).round_ties_even() as u64;
            digits::<10>(out, scaled, decimals + 1);
            if decimals > 0 {
                out.insert(out.len() - decimals, b'.');
            }
        }
        None => {
            formatted(out, format_args!("{size:.*}", decimals.min(EXACT_DECIMALS)));
            out.resize(out.len() + decimals.saturating_sub(EXACT_DECIMALS), b'0');
        }
    }
}

/// Writes the part of `%e` before the `e`, and gives the exponent.
fn significand(out: &mut Vec<u8>, size: f64, decimals: usize) -> i64 {
    formatted(out, format_args!("{size:.*e}", decimals.min(EXACT_DECIMALS)));
    let letter = out.rfind_byte(b'e').expect("the format has an exponent");
    let (power, _) = super::scan::signed(&out[letter + 1..], Some(10));
    out.truncate(letter);
    out.resize(letter + decimals.saturating_sub(EXACT_DECIMALS), b'0');
    power
}

fn exponent(out: &mut Vec<u8>, power: i64) {
    out.extend_from_slice(if power < 0 { b"e-" } else { b"e+" });
    digits::<10>(out, power.unsigned_abs(), 2);
}

/// `%e`.
pub(crate) fn scientific(out: &mut Vec<u8>, x: f64, decimals: usize) {
    let Some(size) = begin(out, x) else { return };
    let power = significand(out, size, decimals);
    exponent(out, power);
}

/// `%g`, or `%#g` without its forced point if `keep_zeros`.
pub(crate) fn general(out: &mut Vec<u8>, x: f64, precision: usize, keep_zeros: bool) {
    let Some(size) = begin(out, x) else { return };
    let (start, most) = (out.len(), precision.max(1) as i64 - 1);
    let power = significand(out, size, most as usize);
    let plain = (-4..=most).contains(&power);
    if plain {
        out.truncate(start);
        fixed(out, size, (most - power) as usize);
    }
    if !keep_zeros && out[start..].contains(&b'.') {
        trim_fraction(out);
    }
    if !plain {
        exponent(out, power);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_half_of_eight_digits_is_packed_as_it_is_written() {
        for value in (0..10_000).flat_map(|half| [half, half * 10_000, half * 10_000 + 9_999]) {
            let (digits, length) = super::packed_digits(value);
            assert_eq!(&digits[..length], value.to_string().as_bytes());
        }
    }
}
