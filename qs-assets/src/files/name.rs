//! The names of a game's files: which are allowed, and how they match.

use bstr::ByteSlice;

use crate::Cause;
use crate::limits::MAX_NAME_LENGTH;

/// Checks a name or a pattern, and writes it with single forward slashes.
pub(super) fn clean(name: &[u8]) -> Result<Vec<u8>, Cause> {
    let refuse = |why| Err(Cause::BadName(why));
    if name.is_empty() {
        return refuse("the file name is empty");
    }
    if name.len() > MAX_NAME_LENGTH {
        return refuse("the file name is longer than 1024 bytes");
    }
    if matches!(name[0], b'/' | b'\\') || name.contains(&b':') || name.contains(&0) {
        return refuse("a file name must be relative to the game's folder");
    }
    let parts = || name.split(|byte| matches!(byte, b'/' | b'\\')).filter(|part| !part.is_empty());
    if parts().any(|part| matches!(part.trim_ascii_start(), [] | [b'.', ..])) {
        return refuse("no part of a file name may be blank or start with a dot");
    }
    Ok(bstr::join("/", parts()))
}

/// Whether a clean name fits a clean pattern. `*` and `?` do not match a slash.
pub(super) fn matches(pattern: &[u8], name: &[u8]) -> bool {
    let mut parts = name.split_str("/");
    pattern.split_str("/").all(|wanted| parts.next().is_some_and(|part| part_matches(wanted, part)))
        && parts.next().is_none()
}

/// Whether `name` fits a pattern in which `*` is any run of bytes and `?` any one, in any case.
pub fn part_matches(mut pattern: &[u8], mut name: &[u8]) -> bool {
    // Only the last star ever needs to take more, so there is one place to go back to.
    let mut retry = None;
    loop {
        (pattern, name) = match (pattern, name) {
            ([], []) => return true,
            ([b'*', after @ ..], _) => {
                retry = name.get(1..).map(|shorter| (pattern, shorter));
                (after, name)
            }
            ([wanted, after @ ..], [byte, rest @ ..])
                if *wanted == b'?' || wanted.eq_ignore_ascii_case(byte) =>
            {
                (after, rest)
            }
            _ => match retry {
                Some(place) => place,
                None => return false,
            },
        };
    }
}
