//! Several programs in one machine: loading another, and finding names in each.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Machine;
use super::symbols::{Index, Symbols};
use crate::exec::Placement;
use crate::progs::{RESERVED, check_total_size};
use crate::{Definition, Error, Function, Global, Program, Progs, Result, Type, Value};

const MAX_PROGRAMS: usize = 1 << u8::BITS;

/// Programs. [`Vm::add_progs`](crate::Vm::add_progs) adds one.
impl Machine {
    /// Every program, in the order of loading.
    pub fn programs(&self) -> impl Iterator<Item = (Program, &Arc<Progs>)> {
        self.core.programs().map(|(program, loaded)| (program, &loaded.progs))
    }

    /// The function that this name holds now in one program, unless that is null.
    pub fn function_in(&self, program: Program, name: impl AsRef<[u8]>) -> Option<Function> {
        let function = match self.global_in(program, &name) {
            Some(global) => self.load(global),
            None => {
                let functions = self.core.program(program)?.progs.functions();
                let index =
                    self.symbols[program.index()].functions.get(functions, name.as_ref())?;
                Function::of(program, index as u32)
            }
        };
        Some(function).filter(|function: &Function| !function.is_null())
    }

    /// One program's global with this name and type. Any type serves as a
    /// [`Variant`](crate::Variant).
    pub fn global_in<T: Value>(
        &self,
        program: Program,
        name: impl AsRef<[u8]>,
    ) -> Option<Global<T>> {
        let (global, word) = self.find_global(program, name.as_ref())?;
        (global.kind.serves_as(T::TYPE) || T::TYPE == Type::Variant).then(|| Global::at(word))
    }

    /// A global's definition, and its word of memory.
    pub(crate) fn find_global(&self, program: Program, name: &[u8]) -> Option<(&Definition, u32)> {
        self.spend(1 + name.len() / 64);
        let loaded = self.core.program(program)?;
        let globals = loaded.progs.globals();
        let global = &globals[self.symbols[program.index()].globals.get(globals, name)?];
        let word = loaded.placement.checked_word(global.offset)?;
        (!self.core.memory.marks.any_hidden(word, global.kind.words())).then_some((global, word))
    }

    /// Changes nothing unless it succeeds.
    pub(crate) fn add_program(&mut self, progs: Arc<Progs>, shared: &[&str]) -> Result<Program> {
        self.spend_bytes(progs.table_bytes + progs.strings.len() + progs.globals.len() * 4);
        check_total_size(self.programs().map(|(_, loaded)| loaded).chain([&progs]))?;
        let number = u8::try_from(self.symbols.len());
        let program = Program(number.map_err(|_| Error::limit("programs", MAX_PROGRAMS))?);
        if !progs.globals().iter().any(|global| global.kind == Type::String) {
            return Err(Error::refused(
                "a program cannot be added without the definitions of its strings: \
                 compile it with less optimisation",
            ));
        }
        let mut fields = self.fields.clone();
        let field_offsets = fields.merge(progs.fields())?;
        let (strings, globals) = self.core.memory.add_program(&progs)?;
        self.fields = fields;

        let placement = Placement { globals, links: self.links(&progs, shared) };
        let own = placement.globals.start;
        for (global, value) in relocations(&progs, program, strings, &field_offsets) {
            self.core.memory.set(own + global, value);
        }
        for (global, offset) in progs.pointer_constants() {
            let word = placement.checked_word(offset / 4).unwrap_or(own + offset / 4);
            self.core.memory.set(own + global, word.wrapping_mul(4) + offset % 4);
        }
        self.symbols.push(Symbols::new(&progs));
        self.core.add_program(Arc::clone(&progs), placement);
        self.introduce(program);

        for name in &progs.imports {
            match (self.global_in(program, name), self.function(name)) {
                (Some(global), Some(function)) => self.store(global, function),
                _ => self.warn(format_args!("no program defines function `{name}`")),
            }
        }
        Ok(program)
    }

    /// Sets the globals that tell a program about its machine.
    pub(crate) fn introduce(&mut self, program: Program) {
        if let Some(global) = self.global_in(program, "thisprogs") {
            self.store(global, f32::from(program.0));
        } else if let Some(global) = self.global_in(program, "thisprogs") {
            self.store(global, i32::from(program.0));
        }
        // With this, a version 6 program reads its arrays by opcode instead of by binary search.
        if let Some(global) = self.global_in(program, "__ext__fasttrackarrays") {
            self.store(global, 1f32);
        }
    }

    /// The globals of `progs` that stand for an earlier program's, each with its word of memory.
    fn links(&self, progs: &Progs, shared: &[&str]) -> FxHashMap<u32, u32> {
        let main = self.core.memory.globals.start;
        let mut links: FxHashMap<_, _> = (0..RESERVED).zip(main..).collect();
        // A parameter may have a shared global's name.
        let locals = progs.local_words();
        let is_global =
            |it: &&Definition| it.saved || it.shared || !locals.contains(it.offset as usize);
        for global in progs.globals().iter().filter(is_global) {
            let is_shared = global.shared || shared.iter().any(|&name| global.name == name);
            let mut earlier =
                self.programs().filter_map(|(program, _)| self.find_global(program, &global.name));
            let partner =
                earlier.find(|(other, _)| other.kind == global.kind && (is_shared || other.shared));
            let Some((_, word)) = partner else { continue };
            // A file may define a vector at its very last word.
            let top = self.core.memory.top() / 4;
            for axis in (0..global.kind.words()).filter(|axis| word + axis + 3 <= top) {
                links.entry(global.offset.saturating_add(axis)).or_insert(word + axis);
            }
        }
        links
    }
}

/// The globals whose first value depends on where the program is loaded, each with that value.
fn relocations<'a>(
    progs: &'a Progs,
    program: Program,
    strings: u32,
    field_offsets: &'a [u32],
) -> impl Iterator<Item = (u32, u32)> + 'a {
    let field_names = Index::new(progs.fields());
    let mut moved = FxHashMap::default();
    for (field, &offset) in progs.fields().iter().zip(field_offsets) {
        for axis in (0..field.kind.words()).filter(|_| !field.name.is_empty()) {
            moved.entry(field.offset.wrapping_add(axis)).or_insert(offset + axis);
        }
    }
    progs.globals().iter().filter_map(move |global| {
        let value = *progs.globals.get(global.offset as usize)?;
        let value = match global.kind {
            // Two members of a union here may be apart in another program, so the name goes first.
            Type::Field => (field_names
                .get(progs.fields(), global.name.strip_prefix(b".").unwrap_or(&global.name)))
            .map(|index| field_offsets[index])
            .or(moved.get(&value).copied())?,
            _ if value == 0 => return None,
            Type::String | Type::Pointer if (value as usize) < progs.strings.len() => {
                strings + value
            }
            Type::Function => Function::of(program, value).0,
            _ => return None,
        };
        Some((global.offset, value))
    })
}
