//! What a caller on the QTV port asks, and whether it may watch.

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use md4::{Digest, Md4};
use sha2::Sha256;
use subtle::ConstantTimeEq;

/// The best first. FTE offers the first, and ezQuake the others.
const METHODS: [&str; 3] = ["SHA2_256", "MD4", "PLAIN"];

#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Begin,
    Challenge(&'static str),
    Refuse(&'static str),
}

pub(crate) fn values<'a>(request: &'a [u8], key: &'a str) -> impl Iterator<Item = &'a [u8]> {
    let texts = request
        .lines()
        .filter_map(move |line| line.strip_prefix(key.as_bytes())?.strip_prefix(b":"));
    texts.map(|text| text.trim_ascii().trim_with(|it| it == '"'))
}

/// A stream shows every player as it happens, so with no password it is for this machine alone.
pub(crate) fn judge(request: &[u8], challenge: &str, password: &[u8], is_local: bool) -> Verdict {
    let is_ours = request.starts_with(b"QTV\n")
        && values(request, "VERSION").any(|it| it == b"1" || it.starts_with(b"1."));
    let offers = |method: &str| values(request, "AUTH").any(|it| it == method.as_bytes());
    let method = METHODS.into_iter().find(|method| offers(method));
    let signed = [challenge.as_bytes(), password].concat();
    let word = |&word: &[u8; 4]| format!("{:X}", u32::from_le_bytes(word));
    let expected = match method {
        Some("SHA2_256") => BASE64_STANDARD.encode(Sha256::digest(signed)).into_bytes(),
        Some("MD4") => {
            Md4::digest(signed).as_chunks().0.iter().map(word).collect::<String>().into()
        }
        _ => password.into(),
    };
    match values(request, "PASSWORD").find(|it| !it.is_empty()) {
        _ if !is_ours => Verdict::Refuse("This port speaks version 1 of QTV."),
        _ if password.is_empty() && !is_local => {
            Verdict::Refuse("This server has no qtv_password, so only its own machine may watch.")
        }
        _ if password.is_empty() || password.eq_ignore_ascii_case(b"none") => Verdict::Begin,
        Some(given) if given.ct_eq(&expected).into() => Verdict::Begin,
        Some(_) => Verdict::Refuse("That is the wrong password."),
        None => method.map_or(
            Verdict::Refuse("This server needs a password, by SHA2_256, MD4 or PLAIN."),
            Verdict::Challenge,
        ),
    }
}

#[test]
fn a_stream_needs_the_password_or_else_this_machine() {
    let verdict = |password: &str, lines: &str, is_local| {
        judge(
            format!("QTV\nVERSION: 1.00\n{lines}\n").as_bytes(),
            "a",
            password.as_bytes(),
            is_local,
        )
    };
    assert_eq!(
        [verdict("", "", true), verdict("none", "", false)],
        [Verdict::Begin, Verdict::Begin]
    );
    assert!(matches!(verdict("", "", false), Verdict::Refuse(_)));
    assert_eq!(verdict("bc", "AUTH: PLAIN\nAUTH: MD4\n", true), Verdict::Challenge("MD4"));
    // RFC 1320's digest of `abc`, as four little-endian words.
    let signed = "AUTH: MD4\nPASSWORD: \"7A0148A452D821AFE80AC15F9D72A67A\"\n";
    let ftes = "AUTH: SHA2_256\nPASSWORD: \"ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=\"\n";
    assert_eq!(verdict("bc", ftes, false), Verdict::Begin);
    assert_eq!(verdict("bc", signed, false), Verdict::Begin);
    assert_eq!(verdict("bc", "AUTH: PLAIN\nPASSWORD: bc\n", false), Verdict::Begin);
    for lines in [signed, "", "AUTH: NONE\nPASSWORD: \n", "AUTH: PLAIN\nPASSWORD: bc\n"] {
        assert!(matches!(verdict("other", lines, true), Verdict::Refuse(_)), "{lines}");
    }
}
