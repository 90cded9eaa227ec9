//! A hash table: values of any type, found by a string and listed in FTE's order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::storage::Allowance;
#[cfg(feature = "snapshots")]
use crate::image::{ensure, v1};
use crate::{Result, Type, Variant};

/// What an entry counts as, beyond its text.
const ENTRY_BYTES: usize = 256;

/// FTE lists entries by their bucket, and within that the newest first.
pub(crate) type Place = (u32, Reverse<u64>);

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub place: Place,
    pub kind: i32,
    pub words: Variant,
    /// Stands in for `words` if this is a string.
    pub text: Option<Box<[u8]>>,
}

impl Entry {
    pub(crate) fn bytes(&self, key: &[u8]) -> usize {
        ENTRY_BYTES + 2 * key.len() + self.text.as_ref().map_or(0, |text| text.len())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    /// Each key's entries, oldest first. Players can choose keys, hence the standard hasher.
    entries: HashMap<Box<[u8]>, Vec<Entry>>,
    listing: BTreeMap<Place, Box<[u8]>>,
    /// The last index listed, so that listing them all takes linear time.
    bookmark: Option<(usize, Place)>,
    /// How many buckets FTE would have. It decides only the order of the listing.
    buckets: u32,
    pub default_kind: i32,
    added: u64,
    pub bytes: usize,
}

/// Table 0 as it starts.
impl Default for Table {
    fn default() -> Self {
        Self {
            entries: HashMap::new(),
            listing: BTreeMap::new(),
            bookmark: None,
            buckets: 256,
            default_kind: Type::String.number() as i32,
            added: 0,
            bytes: 0,
        }
    }
}

impl Table {
    pub(crate) fn new(buckets: u32, default_kind: i32) -> Self {
        Self { buckets, default_kind, ..Self::default() }
    }

    /// A key's entries, newest first.
    #[inline]
    pub(crate) fn get(&self, key: &[u8]) -> impl Iterator<Item = &Entry> + use<'_> {
        self.entries.get(key).into_iter().flatten().rev()
    }

    pub(crate) fn next_place(&self, key: &[u8]) -> Place {
        let mix = |hash: u32, &byte: &u8| {
            hash.wrapping_mul(9).wrapping_add(hash >> 28).wrapping_add_signed((byte as i8).into())
        };
        (key.iter().fold(0, mix) % self.buckets, Reverse(self.added))
    }

    pub(crate) fn add(&mut self, stored: &mut Allowance, key: &[u8], entry: Entry) -> Result<()> {
        let wanted = self.bytes + entry.bytes(key);
        stored.resize(&mut self.bytes, wanted)?;
        self.listing.insert(entry.place, key.into());
        self.entries.entry(key.into()).or_insert_with(|| Vec::with_capacity(1)).push(entry);
        (self.added, self.bookmark) = (self.added + 1, None);
        Ok(())
    }

    /// Removes a key's newest entry.
    pub(crate) fn remove(&mut self, stored: &mut Allowance, key: &[u8]) -> Option<Entry> {
        let entries = self.entries.get_mut(key)?;
        let entry = entries.pop()?;
        entries.shrink_to(2 * entries.len());
        if entries.is_empty() {
            self.entries.remove(key);
            self.entries.shrink_to(4 * self.entries.len());
        }
        self.listing.remove(&entry.place);
        self.bookmark = None;
        stored.release(&mut self.bytes, entry.bytes(key));
        Some(entry)
    }

    /// The key at an index of the listing, and how many were passed to find it.
    pub(crate) fn key_at(&mut self, index: usize) -> Option<(&[u8], usize)> {
        let bookmark = self.bookmark.filter(|&(marked, _)| marked <= index);
        let (start, from) = bookmark.unwrap_or((0, (0, Reverse(u64::MAX))));
        let steps = (index < self.listing.len()).then(|| index - start)?;
        let (&place, key) = self.listing.range(from..).nth(steps)?;
        self.bookmark = Some((index, place));
        Some((key, steps))
    }
}

#[cfg(feature = "snapshots")]
impl Table {
    pub(crate) fn image(&self) -> v1::Table {
        let mut all: Vec<_> = (self.entries.iter())
            .flat_map(|(key, entries)| entries.iter().map(move |entry| (key, entry)))
            .collect();
        all.sort_unstable_by_key(|(_, entry)| entry.place.1.0);
        let entries =
            all.into_iter().map(|(key, Entry { place: _, kind, words, text })| v1::Entry {
                key: key.to_vec(),
                kind: *kind,
                words: words.0,
                text: text.as_deref().map(<[u8]>::to_vec),
            });
        let (buckets, default_kind) = (self.buckets, self.default_kind);
        v1::Table { buckets, default_kind, entries: entries.collect() }
    }

    pub(crate) fn restore(image: v1::Table, stored: &mut Allowance) -> Result<Self> {
        let v1::Table { buckets, default_kind, entries } = image;
        ensure(buckets > 0, "hash tables")?;
        let mut table = Self::new(buckets, default_kind);
        for v1::Entry { key, kind, words, text } in entries {
            let (place, words, text) =
                (table.next_place(&key), Variant(words), text.map(Box::from));
            table.add(stored, &key, Entry { place, kind, words, text })?;
        }
        Ok(table)
    }
}
