//! Which files a program's name for one may reach.

use bstr::{BString, ByteSlice};

use super::Store;

/// A name that a program may use.
pub(crate) struct Sandboxed {
    /// Under `data/`: what is written, and read first.
    pub own: BString,
    /// The game's file, which is read if there is no other.
    fallback: Option<BString>,
}

/// Whether a file is the operator's configuration, which may hold passwords.
pub(crate) fn is_private(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    let name = name.trim_end_with(|last| last == '/');
    name.ends_with(b".cfg") && (!name.contains(&b'/') || name.starts_with(b"configs/"))
}

impl Sandboxed {
    pub(crate) fn new(name: &[u8]) -> Option<Self> {
        if name.contains(&b'\\') || name.contains_str("..") || !Store::is_allowed(name) {
            return None;
        }
        let sandboxed = match name.starts_with(b"data/") {
            true => Self { own: name.into(), fallback: None },
            false => Self {
                own: [b"data/", name].concat().into(),
                fallback: (!is_private(name)).then(|| name.into()),
            },
        };
        Store::is_allowed(&sandboxed.own).then_some(sandboxed)
    }

    /// The file that a read would open.
    pub(crate) fn existing(&self, store: &Store) -> Option<BString> {
        [&self.own].into_iter().chain(&self.fallback).find(|name| store.contains(name)).cloned()
    }
}
