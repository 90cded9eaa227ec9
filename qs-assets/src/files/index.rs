//! The names of files that come as a set: in a pak, a pk3 or memory.

use std::cmp::Ordering;
use std::fmt::{self, Debug};
use std::sync::Arc;

use super::name;

/// A clean name as it is spelt, which compares without regard to case. Clones share the bytes.
#[derive(Clone)]
pub(super) struct Name(pub Arc<[u8]>);

fn compare(one: &[u8], other: &[u8]) -> Ordering {
    // Neighbours share their folders.
    let words = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0);
    let same = 8 * words.take_while(|(one, other)| one == other).count();
    let [one, other] = [one, other].map(|name| name[same..].iter().map(u8::to_ascii_lowercase));
    one.cmp(other)
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(&self.0, &other.0)
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl Eq for Name {}

/// Each name with its file's number, sorted by name. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Index(Arc<[(Name, usize)]>);

impl Index {
    /// Leaves out folders and names that could not be asked for. Of two alike, the first stays.
    pub(super) fn new<'a>(names: impl Iterator<Item = &'a [u8]>) -> Self {
        let files = names.enumerate().filter(|(_, name)| !name.ends_with(b"/"));
        let mut index: Vec<_> = files
            .filter_map(|(number, name)| Some((Name(name::clean(name).ok()?.into()), number)))
            .collect();
        index.sort_unstable();
        index.dedup_by(|later, first| later.0 == first.0);
        Self(index.into())
    }

    pub(super) fn find(&self, name: &[u8]) -> Option<usize> {
        let place = self.0.binary_search_by(|(known, _)| compare(&known.0, name)).ok()?;
        Some(self.0[place].1)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &Name> {
        self.0.iter().map(|(name, _)| name)
    }
}

impl Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index").field("files", &self.0.len()).finish_non_exhaustive()
    }
}
