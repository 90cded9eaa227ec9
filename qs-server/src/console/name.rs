//! Names that ignore case: as keys of a table, and against patterns.

use std::hash::{Hash, Hasher};

use indexmap::{Equivalent, IndexMap};
use rustc_hash::FxBuildHasher;

/// A longer pattern fits nothing. Each name costs as much as its length times the pattern's.
const MAX_PATTERN: usize = 255;

/// A table in insertion order, to be searched with a [`Caseless`].
pub(super) type NameMap<T> = IndexMap<Name, T, FxBuildHasher>;

/// An owned key. It keeps the case in which it was first written.
#[derive(Clone, Debug)]
pub(super) struct Name(pub Box<[u8]>);

/// A borrowed key, so that a search allocates nothing.
pub(super) struct Caseless<'a>(pub &'a [u8]);

impl Hash for Caseless<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The two cases of a letter differ in one bit, so eight bytes are folded at once.
        const CASE_BITS: u64 = u64::from_ne_bytes([0x20; 8]);
        for word in self.0.as_chunks().0 {
            state.write_u64(u64::from_le_bytes(*word) | CASE_BITS);
        }
        let tail = match self.0.last_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => self.0.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        state.write_u64(tail | CASE_BITS);
    }
}

impl Equivalent<Name> for Caseless<'_> {
    #[inline]
    fn equivalent(&self, key: &Name) -> bool {
        *self.0 == *key.0 || self.0.eq_ignore_ascii_case(&key.0)
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Caseless(&self.0).hash(state);
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        Caseless(&self.0).equivalent(other)
    }
}

impl Eq for Name {}

/// Whether `name` fits a pattern in which `*` is any run of bytes and `?` any one.
pub(super) fn fits(pattern: &[u8], name: &[u8]) -> bool {
    pattern.len() <= MAX_PATTERN && qs_assets::part_matches(pattern, name)
}

/// As [`fits`], but a pattern with no wildcard is a prefix.
pub(crate) fn selects(pattern: &[u8], name: &[u8]) -> bool {
    if pattern.iter().take(MAX_PATTERN).any(|byte| b"*?".contains(byte)) {
        fits(pattern, name)
    } else {
        name.starts_with(pattern)
    }
}
