//! Whoever is told of the lookups in a game's files.

use std::fmt;
use std::sync::Arc;

/// What a [witness](crate::Files::set_witness) is told was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lookup {
    /// A file's bytes.
    Read,
    /// A file's size, which comes as 8 bytes, little-endian.
    Size,
    /// Whether a file exists. The answer is empty if it does.
    Presence,
    /// The names that fit a pattern, which come with a NUL between each two.
    List,
}

type Listener = dyn Fn(Lookup, &[u8], Option<&[u8]>) + Send + Sync;

#[derive(Clone, Default)]
pub(super) struct Witness(pub Option<Arc<Listener>>);

impl Witness {
    pub(super) fn tell<B: AsRef<[u8]>>(
        &self,
        lookup: Lookup,
        name: &[u8],
        answer: impl FnOnce() -> Option<B>,
    ) {
        if let Some(listener) = &self.0 {
            listener(lookup, name, answer().as_ref().map(B::as_ref));
        }
    }
}

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Witness").field(&self.0.is_some()).finish()
    }
}
