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

type Test = dyn Fn(&[u8]) -> bool + Send + Sync;
type Listener = dyn Fn(Lookup, &[u8], Option<&[u8]>) + Send + Sync;

#[derive(Clone, Default)]
pub(super) struct Witness {
    pub listener: Option<Arc<Listener>>,
    pub is_hidden: Option<Arc<Test>>,
}

impl Witness {
    pub(super) fn tell<B: AsRef<[u8]>>(
        &self,
        lookup: Lookup,
        name: &[u8],
        answer: impl FnOnce() -> Option<B>,
    ) {
        if let Some(listener) = &self.listener {
            listener(lookup, name, answer().as_ref().map(B::as_ref));
        }
    }
}

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Witness").field(&self.listener.is_some()).finish()
    }
}
