//! [`Cache`]: what was made of archived files, for as long as they stay the same.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};

use bstr::{BString, ByteSlice};

use super::source::Source;
use super::{Files, Lookup, name};

/// What a name leads to.
#[derive(Clone, Debug)]
enum Edition {
    Missing,
    Archived(Arc<Source>, u64),
}

impl PartialEq for Edition {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Missing, Self::Missing) => true,
            (Self::Archived(a, x), Self::Archived(b, y)) => Arc::ptr_eq(a, b) && x == y,
            _ => false,
        }
    }
}

impl Edition {
    /// `None` if the file could change unnoticed.
    fn of(files: &Files, name: &[u8]) -> Option<Self> {
        let name = name::clean(name).ok()?;
        let Some((place, spelling)) = files.locate(&name) else { return Some(Self::Missing) };
        let source = &files.sources[place];
        let edition = source.contents.edition().filter(|_| !source.contents.is_link(&spelling))?;
        Some(Self::Archived(Arc::clone(source), edition))
    }
}

#[derive(Clone, Debug)]
struct Entry<T> {
    value: T,
    /// Every name that was looked up to make it.
    sources: Vec<(BString, Edition)>,
    is_used: bool,
}

/// Keeps what was made of a game's files, such as a model, so that the next level need not inflate
/// and parse them again.
///
/// It never gives what a fresh read would not. So it keeps only what came from one archive,
/// notices a file that has been replaced or added, and does nothing while the files have a
/// [witness](Files::set_witness).
#[derive(Clone, Debug)]
pub struct Cache<T>(BTreeMap<BString, Entry<T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Clone> Cache<T> {
    /// What `read` gives for the file `name`. It must look at nothing but the files that it is given.
    ///
    /// # Errors
    /// Those of `read`, which are not kept.
    pub fn get<E>(
        &mut self,
        files: &Files,
        name: &[u8],
        read: impl FnOnce(&Files) -> Result<T, E>,
    ) -> Result<T, E> {
        if files.witness.listener.is_some() {
            return read(files);
        }
        let holds = |(name, then): &(BString, _)| Edition::of(files, name).as_ref() == Some(then);
        if let Some(entry) = self.0.get_mut(name.as_bstr())
            && entry.sources.iter().all(holds)
        {
            entry.is_used = true;
            return Ok(entry.value.clone());
        }
        self.0.remove(name.as_bstr());

        let (before, mut watched) = (Edition::of(files, name), files.clone());
        let (looked_up, lookups) = mpsc::channel();
        watched.set_witness(move |lookup, name, answer| {
            _ = looked_up.send((lookup, name.into(), answer.is_some()));
        });
        let value = read(&watched)?;
        // Only the main file's archive is known not to have changed while it was read.
        let source = |(lookup, name, was_found): (Lookup, BString, bool)| {
            let edition = if was_found { before.clone()? } else { Edition::Missing };
            let holds = lookup != Lookup::List && Edition::of(files, &name)? == edition;
            holds.then_some((name, edition))
        };
        if let Some(mut sources) = lookups.try_iter().map(source).collect::<Option<Vec<_>>>() {
            sources.dedup();
            self.0.insert(name.into(), Entry { value: value.clone(), sources, is_used: true });
        }
        Ok(value)
    }

    /// Drops what nobody has asked for since this was last called.
    pub fn forget_unused(&mut self) {
        self.0.retain(|_, entry| std::mem::take(&mut entry.is_used));
    }
}
