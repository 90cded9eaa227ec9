//! A game's bytes as text.

/// A byte that is not part of UTF-8 becomes the character with its number.
pub(crate) fn decode(bytes: impl AsRef<[u8]>) -> String {
    let chunks = bytes.as_ref().utf8_chunks();
    chunks.flat_map(|it| it.valid().chars().chain(it.invalid().iter().map(|&b| b.into()))).collect()
}

/// A game's text as one line that cannot steer a terminal. Control characters are escaped, and a
/// byte that is not part of UTF-8 counts as the character with its number.
///
/// ```
/// assert_eq!(qs_server::printable(b"caf\xe9\x1b[2J\x9b\n"), r"café\u{1b}[2J\u{9b}\n");
/// ```
pub fn printable(text: impl AsRef<[u8]>) -> String {
    let mut line = String::new();
    for character in decode(text).chars() {
        match character.is_control() {
            true => line.extend(character.escape_default()),
            false => line.push(character),
        }
    }
    line
}
