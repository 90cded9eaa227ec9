//! Finds globals, fields and functions by name.

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use crate::{Definition, Function, Progs, Type};

/// Names to indices. Where names repeat, the first wins.
type Index = FxHashMap<BString, usize>;

pub(crate) struct Symbols {
    globals: Index,
    functions: Index,
    field_names: Index,
    fields: Vec<Definition>,
    field_words: u32,
}

fn index<'a>(names: impl Iterator<Item = &'a BString>) -> Index {
    let mut index = Index::default();
    for (place, name) in names.enumerate().filter(|(_, name)| !name.is_empty()) {
        if !index.contains_key(name) {
            index.insert(name.clone(), place);
        }
    }
    index
}

impl Symbols {
    pub fn new(progs: &Progs) -> Self {
        Self {
            globals: index(progs.globals().iter().map(|global| &global.name)),
            functions: index(progs.functions().iter().map(|function| &function.name)),
            field_names: index(progs.fields().iter().map(|field| &field.name)),
            fields: progs.fields().to_vec(),
            field_words: progs.entity_words,
        }
    }

    pub fn global(&self, name: &[u8]) -> Option<usize> {
        self.globals.get(name.as_bstr()).copied()
    }

    pub fn function(&self, name: &[u8]) -> Option<Function> {
        self.functions.get(name.as_bstr()).map(|&index| Function(index as u32))
    }

    pub fn field(&self, name: &[u8]) -> Option<usize> {
        self.field_names.get(name.as_bstr()).copied()
    }

    pub fn fields(&self) -> &[Definition] {
        &self.fields
    }

    /// Adds a field to entities of `room` words, and gives its offset.
    pub fn add_field(&mut self, name: &str, kind: Type, room: u32) -> Option<u32> {
        let offset = self.field_words;
        self.field_words = Some(offset + kind.words()).filter(|&words| words <= room)?;
        self.name_field(name.into(), kind, offset);
        if kind == Type::Vector {
            for (axis, offset) in ["x", "y", "z"].into_iter().zip(offset..) {
                self.name_field(format!("{name}_{axis}").into(), Type::Float, offset);
            }
        }
        Some(offset)
    }

    fn name_field(&mut self, name: BString, kind: Type, offset: u32) {
        self.field_names.entry(name.clone()).or_insert(self.fields.len());
        self.fields.push(Definition { name, kind, offset, saved: false, shared: false });
    }
}
