//! What a player may be called.

use bstr::{BString, ByteSlice};

const MAX_NAME: usize = 31;
/// DarkPlaces leaves room for colour codes.
const MAX_LONG_NAME: usize = 127;

/// A name without what would pass for chat, a command, a variable or another key.
pub(super) fn tidy_name(wanted: &[u8], is_darkplaces: bool) -> BString {
    let (most, barred): (_, &[u8]) = match is_darkplaces {
        true => (MAX_LONG_NAME - 2, b";\\$\"\r\n\0\xff"),
        false => (MAX_NAME, b":;\\$\"\r\n\0\xff"),
    };
    let allowed: Vec<u8> = wanted.iter().copied().filter(|byte| !barred.contains(byte)).collect();
    // Quake's red blanks are also bytes of UTF-8, where they must stay.
    let is_utf8 = allowed.is_utf8();
    let is_blank = |byte: &u8| *byte == b' ' || !is_utf8 && matches!(byte, 0x8a | 0x8d | 0xa0);
    // A first byte of 1 or 2 colours a whole line as chat.
    let mut name: Vec<u8> =
        allowed.into_iter().skip_while(|byte| is_blank(byte) || *byte <= 2).collect();
    name.truncate(name.to_str().map_or(most, |text| text.floor_char_boundary(most)));
    while name.pop_if(|byte| is_blank(byte)).is_some() {}
    if is_darkplaces {
        close_colours(&mut name);
    }
    name.into()
}

/// Keeps a name's colour from what is printed after it.
fn close_colours(name: &mut Vec<u8>) {
    let (mut rest, mut is_coloured) = (&name[..], false);
    while let Some(at) = rest.find_byte(b'^') {
        match rest[at + 1..] {
            [] => {
                name.truncate(name.len() - 1);
                break;
            }
            [digit @ b'0'..=b'9', ..] => is_coloured = digit != b'7',
            [b'x', r, g, b, ..] if [r, g, b].iter().all(u8::is_ascii_hexdigit) => {
                is_coloured = true
            }
            _ => {}
        }
        rest = &rest[at + 2..];
    }
    name.extend(if is_coloured { &b"^7"[..] } else { b"" });
}

#[test]
fn a_tidy_name_keeps_its_letters_closes_its_colours_and_stays_as_it_is() {
    let long = "é".repeat(40);
    for (wanted, is_darkplaces, name) in [
        (" voilà ", false, "voilà"),
        (&long, false, &long[..30]),
        ("a: b;", false, "a b"),
        ("[x]:^1red", true, "[x]:^1red^7"),
        ("^xF00red^", true, "^xF00red^7"),
        ("^1a^7b^^", true, "^1a^7b^^"),
    ] {
        assert_eq!(tidy_name(wanted.as_bytes(), is_darkplaces), name);
        assert_eq!(tidy_name(name.as_bytes(), is_darkplaces), name);
    }
    assert_eq!(tidy_name(b"\xa0\xe1\x8d", false), b"\xe1"[..]);
}
