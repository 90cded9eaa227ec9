//! One index over all archives and memory, so that a lookup does not ask each in turn.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use bstr::ByteSlice;

use super::index::{Index, Name};
use super::name;

/// For each name, the place in the search path of the strongest source that has it.
#[derive(Clone, Default)]
pub(super) struct Catalogue(BTreeMap<Name, usize>);

impl Catalogue {
    pub(super) fn add(&mut self, index: &Index, place: usize) {
        if self.0.is_empty() {
            self.0 = index.names().map(|name| (name.clone(), place)).collect();
            return;
        }
        for name in index.names() {
            // A map keeps its old key, which may be spelt otherwise.
            if self.0.insert(name.clone(), place).is_some() {
                self.0.remove(name);
                self.0.insert(name.clone(), place);
            }
        }
    }

    pub(super) fn find(&self, name: &[u8]) -> Option<usize> {
        self.0.get(&Name(name.into())).copied()
    }

    pub(super) fn list<'a>(&'a self, pattern: &'a [u8]) -> impl Iterator<Item = (&'a [u8], usize)> {
        let fixed = &pattern[..pattern.find_byteset("*?").unwrap_or(pattern.len())];
        (self.0.range(Name(fixed.into())..))
            .map(|(name, &place)| (&name.0[..], place))
            .take_while(|(name, _)| {
                name.get(..fixed.len()).is_some_and(|start| start.eq_ignore_ascii_case(fixed))
            })
            .filter(|(name, _)| name::matches(pattern, name))
    }
}

impl Debug for Catalogue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Catalogue").field("files", &self.0.len()).finish_non_exhaustive()
    }
}
