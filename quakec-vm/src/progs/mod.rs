//! A compiled program, as its file holds it.

mod disassemble;
mod opcode;
mod outline;
mod parse;
mod references;
mod uses;
mod verify;

use std::ops::Range;
use std::sync::Arc;

use bstr::BString;
use fixedbitset::FixedBitSet;

pub(crate) use opcode::{Opcode, Role};
pub use outline::{Outline, Reachable};
pub use parse::LoadError;
pub use references::Reference;
pub use uses::Uses;
pub use verify::Defect;

use crate::{Error, Location, Result, Type};

/// The global that holds a function's result.
pub(crate) const RETURN: u32 = 1;
/// The global that holds the first of eight parameters, of three words each.
pub(crate) const PARAMETERS: u32 = 4;
/// The first global that is the program's own.
pub(crate) const RESERVED: u32 = 28;
/// The words after the last global, which let any operand be taken as a vector.
pub(crate) const PADDING: u32 = 2;

/// Bounds the memory that parsing and translating take, for one program and for all of a machine's.
const MAX_TABLE_BYTES: usize = 64 << 20;
const TABLE_BYTES: &str = "bytes of statements, definitions and names";

pub(crate) fn check_total_size<'a>(programs: impl Iterator<Item = &'a Arc<Progs>>) -> Result<()> {
    if programs.map(|progs| progs.table_bytes).sum::<usize>() > MAX_TABLE_BYTES {
        return Err(Error::limit(TABLE_BYTES, MAX_TABLE_BYTES));
    }
    Ok(())
}

/// A parsed `progs.dat`. Any number of machines can run one.
#[derive(Clone, Debug)]
#[doc(alias = "dprograms_t")]
pub struct Progs {
    version: u32,
    crc: u32,
    definitions: Vec<Definition>,
    fields: Vec<Definition>,
    functions: Vec<FunctionInfo>,
    lines: Vec<u32>,
    /// For each statement, its opcode if it may run.
    opcodes: Vec<Option<Opcode>>,
    /// The functions that it declares and leaves to another program to define.
    pub(crate) imports: Vec<BString>,
    pub(crate) statements: Vec<Statement>,
    pub(crate) strings: Vec<u8>,
    pub(crate) globals: Vec<u32>,
    pub(crate) entity_words: u32,
    /// The globals that a statement may read, and those that a statement or a call writes.
    pub(crate) read: FixedBitSet,
    pub(crate) written: FixedBitSet,
    /// What it counts for against [`MAX_TABLE_BYTES`].
    pub(crate) table_bytes: usize,
    named: std::sync::OnceLock<FixedBitSet>,
}

/// A named global or field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "ddef_t")]
pub struct Definition {
    /// Its name, which an optimising compiler may leave empty.
    pub name: BString,
    /// Its type.
    pub kind: Type,
    /// Its first word, among the globals or within an entity.
    pub offset: u32,
    /// Whether a saved game keeps it.
    pub saved: bool,
    /// Whether the programs in one machine share it.
    pub shared: bool,
}

impl Definition {
    /// Whether its author named it. A compiler's own names have a `*`.
    pub(crate) fn is_named(&self) -> bool {
        !self.name.is_empty() && self.name != "IMMEDIATE" && !self.name.contains(&b'*')
    }
}

/// A function's entry in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "dfunction_t")]
pub struct FunctionInfo {
    /// Its name.
    pub name: BString,
    /// Its source file, which an optimising compiler may leave empty.
    pub file: BString,
    pub(crate) first_statement: i32,
    pub(crate) locals: Range<u32>,
    pub(crate) parameter_words: [u8; 8],
    pub(crate) parameters: u8,
}

impl FunctionInfo {
    /// The builtin's number, or 0 for one bound by name. `None` if it has a body.
    pub fn builtin(&self) -> Option<u32> {
        (self.first_statement <= 0).then_some(self.first_statement.unsigned_abs())
    }

    /// How many parameters it declares, up to the eight that have slots.
    pub fn parameter_count(&self) -> usize {
        self.parameters.into()
    }

    /// The size of each parameter, in words.
    pub(crate) fn parameter_sizes(&self) -> &[u8] {
        &self.parameter_words[..usize::from(self.parameters)]
    }

    /// The globals that a call copies the arguments into.
    pub(crate) fn parameter_range(&self) -> Range<u32> {
        let words: u32 = self.parameter_sizes().iter().copied().map(u32::from).sum();
        self.locals.start..self.locals.start + words
    }
}

/// One statement. A jump's operand is a signed distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Statement {
    pub number: u32,
    pub operands: [u32; 3],
}

impl Statement {
    pub(crate) fn opcode(&self) -> Option<Opcode> {
        Opcode::from_number(self.number)
    }

    /// Each operand with its role; nothing for an unknown opcode.
    pub(crate) fn uses(&self) -> impl Iterator<Item = (Role, u32)> {
        let roles = self.opcode().map_or(&[Role::No; 3], Opcode::roles);
        // By reference: a copy of the array stalls each time that it is read back.
        roles.iter().copied().zip(self.operands.iter().copied())
    }

    /// Where the statement jumps to, if it is at `index`. The target may not exist.
    pub(crate) fn target(&self, index: usize) -> Option<usize> {
        let (_, distance) = self.uses().find(|(role, _)| *role == Role::Jump)?;
        Some(index.wrapping_add_signed(distance as i32 as isize))
    }
}

/// A function that has statements, and those up to the next such function.
#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub function: usize,
    pub statements: Range<usize>,
}

impl Progs {
    /// The file's format version: 6 or 7.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The checksum of the system definitions: 5927 for NetQuake, 54730 for QuakeWorld.
    pub fn crc(&self) -> u32 {
        self.crc
    }

    /// The named globals, locals among them.
    pub fn globals(&self) -> &[Definition] {
        &self.definitions
    }

    /// The entity fields.
    pub fn fields(&self) -> &[Definition] {
        &self.fields
    }

    /// The functions and builtins, by index. The first is the null function.
    pub fn functions(&self) -> &[FunctionInfo] {
        &self.functions
    }

    /// Whether a word of the globals is part of one that has a name.
    pub(crate) fn is_named(&self, word: u32) -> bool {
        let find = || {
            let named = self.definitions.iter().filter(|it| it.is_named());
            let words = named.flat_map(|it| (it.offset as usize..).take(it.kind.words() as usize));
            words.filter(|&word| word < self.globals.len()).collect()
        };
        self.named.get_or_init(find).contains(word as usize)
    }

    /// Its constant strings and its names.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.strings.split(|&byte| byte == 0)
    }

    /// How many statements there are.
    pub fn statement_count(&self) -> usize {
        self.statements.len()
    }

    /// A statement's source line, if the program has line numbers.
    pub fn line(&self, statement: usize) -> Option<u32> {
        self.lines.get(statement).copied()
    }

    pub(crate) fn location(&self, function: &FunctionInfo, statement: usize) -> Location {
        Location {
            function: function.name.clone(),
            file: function.file.clone(),
            line: self.line(statement),
            statement: statement as u32,
        }
    }

    /// The functions that can be entered, in the order of their statements.
    pub(crate) fn bodies(&self) -> Vec<Body> {
        let mut bodies: Vec<Body> = (self.functions.iter().enumerate().skip(1))
            .filter(|(_, info)| self.can_enter(info))
            .map(|(function, info)| {
                let start = info.first_statement as usize;
                Body { function, statements: start..start }
            })
            .collect();
        bodies.sort_by_key(|body| body.statements.start);
        let mut end = self.statements.len();
        for body in bodies.iter_mut().rev() {
            body.statements.end = std::mem::replace(&mut end, body.statements.start);
        }
        bodies
    }

    /// The globals that are among some function's locals.
    pub(crate) fn local_words(&self) -> FixedBitSet {
        let entered = self.functions.iter().filter(|info| self.can_enter(info));
        let mut runs: Vec<_> = entered.map(|info| info.locals.clone()).collect();
        runs.sort_unstable_by_key(|run| run.start);
        let (mut words, mut end) = (FixedBitSet::new(), 0);
        for run in runs.into_iter().filter(|run| !run.is_empty()) {
            words.extend((run.start.max(end)..run.end).map(|word| word as usize));
            end = end.max(run.end);
        }
        words
    }

    /// The pointer globals that start as a byte offset into the globals, each with that offset.
    pub(crate) fn pointer_constants(&self) -> impl Iterator<Item = (u32, u32)> {
        let pointers = self.definitions.iter().filter(|global| global.kind == Type::Pointer);
        pointers.filter_map(|global| {
            let offset = self.globals.get(global.offset as usize)?.checked_sub(1 << 31)?;
            Some((global.offset, offset))
        })
    }
}
