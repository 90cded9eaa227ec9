//! Quotes text so that it is read back as one word.

/// Appends `text` with a backslash before each byte in `special`.
pub(crate) fn escape(out: &mut Vec<u8>, text: &[u8], special: &[u8]) {
    for &byte in text {
        if !special.contains(&byte) {
            out.push(byte);
            continue;
        }
        let letter = match byte {
            b'\n' => b'n',
            b'\r' => b'r',
            b'\t' => b't',
            other => other,
        };
        out.extend_from_slice(&[b'\\', letter]);
    }
}

/// Appends `text` in quotes. What plain quotes cannot hold opens with `\"` and has C's escapes.
pub(crate) fn quote(out: &mut Vec<u8>, text: &[u8], darkplaces: bool) {
    let awkward = |&byte: &u8| byte == b'\n' || byte == b'\r' || byte == b'"' && !darkplaces;
    let (opening, special): (&[u8], &[u8]) = if text.iter().any(awkward) {
        (b"\\\"", b"\n\r\t'\"\\$")
    } else {
        (b"\"", if darkplaces { b"\"\\" } else { b"" })
    };
    out.extend_from_slice(opening);
    escape(out, text, special);
    out.push(b'"');
}
