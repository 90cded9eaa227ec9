//! Finds globals, fields and functions by name.

use std::hash::BuildHasher;

use bstr::BString;
use fixedbitset::FixedBitSet;
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

#[cfg(feature = "snapshots")]
use crate::image::{ensure, v1};
use crate::{Definition, Error, FunctionInfo, Progs, Result, Type};

pub(crate) trait Named {
    fn name(&self) -> &[u8];
}

impl Named for Definition {
    fn name(&self) -> &[u8] {
        &self.name
    }
}

impl Named for FunctionInfo {
    fn name(&self) -> &[u8] {
        &self.name
    }
}

/// Places in a list, by the names that are kept there. Where names repeat, the first wins.
#[derive(Clone, Default)]
pub(crate) struct Index {
    places: HashTable<u32>,
    /// A longer name, which a program may ask for, is not even hashed.
    longest: usize,
}

impl Index {
    pub(crate) fn new(list: &[impl Named]) -> Self {
        let mut index = Self { places: HashTable::with_capacity(list.len()), longest: 0 };
        (0..list.len()).for_each(|place| index.add(list, place));
        index
    }

    fn add(&mut self, list: &[impl Named], place: usize) {
        let (name, name_at) = (list[place].name(), |&at: &u32| list[at as usize].name());
        if !name.is_empty() {
            let hash = |name| FxBuildHasher.hash_one(name);
            let entry =
                self.places.entry(hash(name), |at| name_at(at) == name, |at| hash(name_at(at)));
            entry.or_insert(place as u32);
            self.longest = self.longest.max(name.len());
        }
    }

    pub(crate) fn get(&self, list: &[impl Named], name: &[u8]) -> Option<usize> {
        if name.len() > self.longest {
            return None;
        }
        let is_it = |&at: &u32| list.get(at as usize).is_some_and(|it| it.name() == name);
        self.places.find(FxBuildHasher.hash_one(name), is_it).map(|&place| place as usize)
    }
}

/// One program's names.
pub(crate) struct Symbols {
    pub globals: Index,
    pub functions: Index,
    /// The globals that are defined only as floats, and only as ints. Locals may overlap.
    floats: FixedBitSet,
    ints: FixedBitSet,
}

impl Symbols {
    pub(crate) fn new(progs: &Progs) -> Self {
        let only = |is_wanted: fn(Type) -> bool| {
            let [mut wanted, mut other] =
                [(); 2].map(|()| FixedBitSet::with_capacity(progs.globals.len()));
            for global in
                progs.globals().iter().filter(|it| (it.offset as usize) < progs.globals.len())
            {
                if is_wanted(global.kind) { &mut wanted } else { &mut other }
                    .insert(global.offset as usize);
            }
            wanted.difference_with(&other);
            wanted
        };
        Self {
            floats: only(|kind| kind == Type::Float),
            ints: only(|kind| kind.serves_as(Type::Int)),
            globals: Index::new(progs.globals()),
            functions: Index::new(progs.functions()),
        }
    }

    /// Whether a parameter is a float or an int, if it is either and the file says so.
    pub(crate) fn number_type(&self, function: &FunctionInfo, parameter: usize) -> Option<Type> {
        let (before, [1, ..]) = function.parameter_sizes().split_at_checked(parameter)? else {
            return None;
        };
        let word = function.locals.start as usize
            + before.iter().map(|&it| usize::from(it)).sum::<usize>();
        let kinds = [(&self.floats, Type::Float), (&self.ints, Type::Int)];
        kinds.into_iter().find_map(|(words, kind)| words.contains(word).then_some(kind))
    }
}

/// The fields of a machine's entities, which its programs and its host have in common.
#[derive(Clone)]
pub(crate) struct Fields {
    pub names: Index,
    pub definitions: Vec<Definition>,
    /// The first that has a name, for each word where any starts.
    by_offset: FxHashMap<u32, usize>,
    used_words: u32,
    room: u32,
}

impl Fields {
    /// A program's fields, in entities of `room` words.
    pub(crate) fn new(progs: &Progs, room: u32) -> Self {
        let named = progs.fields().iter().enumerate().filter(|(_, field)| !field.name.is_empty());
        Self {
            by_offset: named.rev().map(|(place, field)| (field.offset, place)).collect(),
            names: Index::new(progs.fields()),
            definitions: progs.fields().to_vec(),
            used_words: progs.entity_words,
            room,
        }
    }

    pub(crate) fn named(&self, name: &[u8]) -> Option<&Definition> {
        Some(&self.definitions[self.names.get(&self.definitions, name)?])
    }

    pub(crate) fn at(&self, offset: u32) -> Option<&Definition> {
        Some(&self.definitions[*self.by_offset.get(&offset)?])
    }

    /// Adds a field, with a vector's components, and gives its offset.
    pub(crate) fn add(&mut self, name: &str, kind: Type) -> Result<u32> {
        let offset = self.take_words(kind.words())?;
        self.name(name.into(), kind, offset);
        if kind == Type::Vector {
            for (axis, offset) in ["x", "y", "z"].into_iter().zip(offset..) {
                self.name(format!("{name}_{axis}").into(), Type::Float, offset);
            }
        }
        Ok(offset)
    }

    /// Finds or adds each of another program's fields, and gives their offsets here, in order.
    pub(crate) fn merge(&mut self, fields: &[Definition]) -> Result<Vec<u32>> {
        let known = |field: &Definition| {
            let known = self.named(&field.name)?;
            let is_first_axis = (known.kind, field.kind) == (Type::Vector, Type::Float);
            (known.kind == field.kind || is_first_axis).then_some(known.offset)
        };
        let mut offsets: Vec<_> = fields.iter().map(known).collect();
        // Known fields go first and wide ones next, so that a component or another member of a
        // union finds its words. The order of offsets keeps a new array in one piece.
        let mut order: Vec<_> = (0..fields.len()).collect();
        order.sort_by_key(|&at| {
            (offsets[at].is_none(), fields[at].offset, !fields[at].kind.words())
        });
        let mut moved = FxHashMap::default();
        for at in order {
            let (field, is_new) = (&fields[at], offsets[at].is_none());
            let words = (0..field.kind.words()).map(|word| field.offset.wrapping_add(word));
            let overlapped = moved.get(&field.offset).copied().filter(|&start: &u32| {
                words.clone().zip(start..).all(|(word, to)| moved.get(&word) == Some(&to))
            });
            let offset = match offsets[at].or(overlapped) {
                Some(offset) => offset,
                None => self.take_words(field.kind.words())?,
            };
            if offset >= self.room {
                return Err(self.full());
            }
            for (word, to) in words.zip(offset..) {
                moved.entry(word).or_insert(to);
            }
            if is_new && !field.name.is_empty() {
                self.name(field.name.clone(), field.kind, offset);
            }
            offsets[at] = Some(offset);
        }
        Ok(offsets.into_iter().flatten().collect())
    }

    fn take_words(&mut self, words: u32) -> Result<u32> {
        if self.used_words + words > self.room {
            return Err(self.full());
        }
        self.used_words += words;
        Ok(self.used_words - words)
    }

    fn full(&self) -> Error {
        Error::limit("words in an entity", self.room as usize)
    }

    fn name(&mut self, name: BString, kind: Type, offset: u32) {
        if !name.is_empty() {
            self.by_offset.entry(offset).or_insert(self.definitions.len());
        }
        self.definitions.push(Definition { name, kind, offset, saved: false, shared: false });
        self.names.add(&self.definitions, self.definitions.len() - 1);
    }
}

#[cfg(feature = "snapshots")]
impl Fields {
    pub(crate) fn image(&self, main: &Progs) -> v1::Fields {
        let added = self.definitions[main.fields().len()..].iter();
        let added = added.map(|field| (field.name.to_vec(), field.kind.number(), field.offset));
        v1::Fields { added: added.collect(), used_words: self.used_words }
    }

    /// Adds to the main program's fields.
    pub(crate) fn restore(&mut self, image: v1::Fields) -> Result<()> {
        let inside = image.added.iter().all(|&(_, _, offset)| offset < self.room);
        ensure(inside && image.used_words <= self.room, "fields")?;
        self.used_words = image.used_words;
        for (name, kind, offset) in image.added {
            self.name(name.into(), Type::from_number(kind), offset);
        }
        Ok(())
    }
}
