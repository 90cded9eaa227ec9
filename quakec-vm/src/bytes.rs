//! Searching and comparing short texts, for which a call of `memchr` or `memcmp` costs most.

use bstr::ByteSlice;

/// Where `byte` first occurs.
#[inline(always)]
pub(crate) fn position(bytes: &[u8], byte: u8) -> Option<usize> {
    match bytes.first_chunk() {
        Some(chunk) => in_chunk(chunk, byte).or_else(|| position_from(bytes, chunk.len(), byte)),
        None => bytes.iter().position(|&other| other == byte),
    }
}

#[inline(always)]
pub(crate) fn in_chunk(chunk: &[u8; 16], byte: u8) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xff;
    let others = u128::from_le_bytes(*chunk) ^ (ONES * u128::from(byte));
    // The lowest byte that is zero is the first to borrow.
    let found = others.wrapping_sub(ONES) & !others & (ONES << 7);
    (found != 0).then(|| found.trailing_zeros() as usize / 8)
}

#[inline(never)]
fn position_from(bytes: &[u8], start: usize, byte: u8) -> Option<usize> {
    Some(start + bytes[start..].find_byte(byte)?)
}

/// As the slice's method. Two moves that overlap cover a short prefix.
#[inline(always)]
pub(crate) fn starts_with(bytes: &[u8], prefix: &[u8]) -> bool {
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    bytes.get(..prefix.len()).is_some_and(|start| match prefix.len() {
        2..4 => same_ends::<2>(start, prefix),
        4..8 => same_ends::<4>(start, prefix),
        8..=16 => same_ends::<8>(start, prefix),
        _ => start == prefix,
    })
}

/// The bytes before the first NUL.
#[inline(always)]
pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..position(bytes, 0).unwrap_or(bytes.len())]
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_prefix_of_any_length_is_compared_at_every_place() {
        for (length, place) in (0..20).flat_map(|length| (0..20).map(move |at| (length, at))) {
            let mut bytes = [1; 20];
            bytes[place] = 2;
            assert_eq!(super::starts_with(&bytes, &[1; 20][..length]), place >= length);
            assert_eq!(super::starts_with(&bytes[..length], &bytes[..place]), place <= length);
        }
    }

    #[test]
    fn a_byte_is_found_at_any_place_among_any_others() {
        for (wanted, other) in [(0, 1), (0, 0x80), (0, 0xff), (b' ', 0), (0x80, 0x81), (0xff, 0x7f)]
        {
            for (length, place) in
                (0..40).flat_map(|length| (0..=length).map(move |at| (length, at)))
            {
                let bytes: Vec<_> =
                    (0..length).map(|at| if at < place { other } else { wanted }).collect();
                assert_eq!(super::position(&bytes, wanted), (place < length).then_some(place));
            }
        }
    }
}
