//! Hash tables: values of any type, found by a string.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::State;
use super::limits::{spend, with_scratch};
use super::storage::Allowance;
use crate::snapshot::{ensure, v1};
use crate::{Builtins, Error, Machine, Result, Str, Type, Variant, to_int};

const REPLACE: i32 = 256;
const KEEP_OTHERS: i32 = 512;
/// What an entry counts as, beyond its text.
const ENTRY_BYTES: usize = 256;

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(287, "hash_createtab", hash_createtab)
        .add(288, "hash_destroytab", hash_destroytab)
        .add(289, "hash_add", hash_add)
        .add(290, "hash_get", hash_get)
        .add(291, "hash_delete", hash_delete)
        .add(292, "hash_getkey", hash_getkey);
}

/// Hash table 0, in which a program keeps values from one level to the next.
#[derive(Clone, Debug, Default)]
pub struct GameState(Table);

impl GameState {
    /// A copy of a machine's table 0.
    pub fn of(machine: &Machine) -> Self {
        Self(machine.library.game_state.clone())
    }

    /// Replaces a machine's table 0. It fails if the machine's other tables leave no room.
    pub fn restore(self, machine: &mut Machine) -> Result<()> {
        let state = &mut machine.library;
        state.stored.resize(&mut state.game_state.bytes, self.0.bytes)?;
        state.game_state = self.0;
        Ok(())
    }
}

/// FTE lists entries by their bucket, and within that the newest first.
type Place = (u32, Reverse<u64>);

#[derive(Clone, Debug)]
struct Entry {
    place: Place,
    kind: i32,
    words: Variant,
    /// Stands in for `words` if this is a string.
    text: Option<Box<[u8]>>,
}

impl Entry {
    fn bytes(&self, key: &[u8]) -> usize {
        ENTRY_BYTES + 2 * key.len() + self.text.as_ref().map_or(0, |text| text.len())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    /// Each key's entries, oldest first. Players can choose keys, hence the standard hasher.
    entries: HashMap<Box<[u8]>, Vec<Entry>>,
    listing: BTreeMap<Place, Box<[u8]>>,
    /// The last index listed, so that listing them all takes linear time.
    bookmark: Option<(usize, Place)>,
    /// How many buckets FTE would have. It decides only the order of the listing.
    buckets: u32,
    default_kind: i32,
    added: u64,
    bytes: usize,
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
    fn next_place(&self, key: &[u8]) -> Place {
        let mix = |hash: u32, &byte: &u8| {
            hash.wrapping_mul(9).wrapping_add(hash >> 28).wrapping_add_signed((byte as i8).into())
        };
        (key.iter().fold(0, mix) % self.buckets, Reverse(self.added))
    }

    fn add(&mut self, stored: &mut Allowance, key: &[u8], entry: Entry) -> Result<()> {
        let wanted = self.bytes + entry.bytes(key);
        stored.resize(&mut self.bytes, wanted)?;
        self.listing.insert(entry.place, key.into());
        self.entries.entry(key.into()).or_insert_with(|| Vec::with_capacity(1)).push(entry);
        (self.added, self.bookmark) = (self.added + 1, None);
        Ok(())
    }

    /// Removes a key's newest entry.
    fn remove(&mut self, stored: &mut Allowance, key: &[u8]) -> Option<Entry> {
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
    fn key_at(&mut self, index: usize) -> Option<(&[u8], usize)> {
        let bookmark = self.bookmark.filter(|&(marked, _)| marked <= index);
        let (start, from) = bookmark.unwrap_or((0, (0, Reverse(u64::MAX))));
        let steps = (index < self.listing.len()).then(|| index - start)?;
        let (&place, key) = self.listing.range(from..).nth(steps)?;
        self.bookmark = Some((index, place));
        Some((key, steps))
    }
}

fn find(state: &mut State, handle: f32) -> Result<(&mut Table, &mut Allowance)> {
    let table = if to_int(handle) == 0 {
        Some(&mut state.game_state)
    } else {
        state.tables.get_mut(handle)
    };
    let table = table.ok_or_else(|| Error::refused(format_args!("there is no table {handle}")))?;
    Ok((table, &mut state.stored))
}

/// Runs `work` with a key's text held apart from the machine.
fn with_key<T>(machine: &mut Machine, key: Str, work: impl FnOnce(&mut Machine, &[u8]) -> T) -> T {
    with_scratch(machine, |machine, text| {
        text.extend_from_slice(machine.text(key));
        spend(machine, text.len());
        work(machine, text)
    })
}

fn value(machine: &mut Machine, entry: Entry) -> Result<Variant> {
    entry.text.map_or(Ok(entry.words), |text| machine.new_string(text).map(Variant::of))
}

fn hash_createtab(machine: &mut Machine, size: f32, kind: Option<f32>) -> Result<f32> {
    let buckets = if to_int(size) < 4 { 64 } else { size as u32 };
    let kind = kind.map(to_int).filter(|&kind| kind != 0);
    let default_kind = kind.unwrap_or(Type::Vector.number() as i32);
    machine.library.tables.add("hash tables", Table { buckets, default_kind, ..Table::default() })
}

/// Table 0 cannot be destroyed.
fn hash_destroytab(machine: &mut Machine, handle: f32) -> Result<()> {
    let state = &mut machine.library;
    find(state, handle)?;
    if let Some(table) = state.tables.remove(handle) {
        state.stored.release_all(table.bytes);
    }
    Ok(())
}

/// The low byte of `flags` is the value's type. An empty key adds nothing.
fn hash_add(
    machine: &mut Machine,
    handle: f32,
    key: Str,
    words: Variant,
    flags: Option<f32>,
) -> Result<()> {
    let flags = flags.map_or(0, to_int);
    with_key(machine, key, |machine, key| {
        let (table, _) = find(&mut machine.library, handle)?;
        if key.is_empty() {
            return Ok(());
        }
        let kind = if flags & 0xff == 0 { table.default_kind } else { flags & 0xff };
        let mut entry = Entry { place: table.next_place(key), kind, words, text: None };
        if Type::from_number(kind as u32) == Type::String {
            entry.text = Some(machine.text(machine.interpret(words)).to_vec().into());
            entry.words = Variant::default();
        }
        spend(machine, entry.bytes(key));
        let (table, stored) = find(&mut machine.library, handle)?;
        if flags & KEEP_OTHERS == 0 || flags & REPLACE != 0 {
            table.remove(stored, key);
        }
        table.add(stored, key, entry)
    })
}

/// Gives the key's `index`th newest value, among those of type `kind` unless that is 0.
fn hash_get(
    machine: &mut Machine,
    handle: f32,
    key: Str,
    fallback: Option<Variant>,
    kind: Option<f32>,
    index: Option<f32>,
) -> Result<Variant> {
    let [kind, index] = [kind, index].map(|number| number.map_or(0, to_int));
    let Machine { library, core, .. } = machine;
    let (key, (table, _)) = (core.memory.text(key), find(library, handle)?);
    let mut work = key.len();
    let found = (table.entries.get(key).into_iter().flatten().rev())
        .inspect(|_| work += size_of::<Variant>())
        .filter(|entry| kind == 0 || entry.kind == kind)
        .nth(index.max(0) as usize);
    let value = match found {
        Some(Entry { text: Some(text), .. }) => Variant::of(core.memory.add_temporary(text)?),
        Some(entry) => entry.words,
        None => fallback.unwrap_or_default(),
    };
    spend(machine, work);
    Ok(value)
}

fn hash_delete(machine: &mut Machine, handle: f32, key: Str) -> Result<Option<Variant>> {
    with_key(machine, key, |machine, key| {
        let (table, stored) = find(&mut machine.library, handle)?;
        table.remove(stored, key).map(|entry| value(machine, entry)).transpose()
    })
}

fn hash_getkey(machine: &mut Machine, handle: f32, index: f32) -> Result<Str> {
    with_scratch(machine, |machine, text| {
        let (table, _) = find(&mut machine.library, handle)?;
        let Some((key, steps)) = table.key_at(to_int(index) as usize) else { return Ok(Str::NULL) };
        text.extend_from_slice(key);
        spend(machine, steps * size_of::<Place>());
        machine.new_string(text)
    })
}

/// Snapshots.
impl Table {
    pub fn image(&self) -> v1::Table {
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

    pub fn restore(image: v1::Table, stored: &mut Allowance) -> Result<Self> {
        let v1::Table { buckets, default_kind, entries } = image;
        ensure(buckets > 0, "hash tables")?;
        let mut table = Self { buckets, default_kind, ..Self::default() };
        for v1::Entry { key, kind, words, text } in entries {
            let (place, words, text) =
                (table.next_place(&key), Variant(words), text.map(Box::from));
            table.add(stored, &key, Entry { place, kind, words, text })?;
        }
        Ok(table)
    }
}
