//! Reads every variant of the file.
//!
//! The header is a version, a CRC, an offset and a count for each of six sections, and the words
//! per entity. Version 7 adds more sections and a tag, which sets the width of the records.

use std::cell::Cell;

use bstr::BString;
use fixedbitset::FixedBitSet;
use nom::bytes::complete::take;
use nom::multi::count;
use nom::number::complete::{le_i32, le_u16, le_u32};
use nom::{IResult, Parser};

use super::{
    Definition, FunctionInfo, MAX_TABLE_BYTES, Opcode, Progs, RESERVED, RETURN, Role, Statement,
    TABLE_BYTES,
};
use crate::Type;

const MAX_FILE_BYTES: usize = 64 << 20;
/// What a statement counts for against [`MAX_TABLE_BYTES`], and what a record does beyond its names.
const STATEMENT_BYTES: usize = 16;
const RECORD_BYTES: usize = 64;
/// Past any file's globals, and low enough that no sum of such words overflows.
const FAR_WORD: u32 = 1 << 28;
const MAX_ENTITY_WORDS: usize = 1 << 16;
/// A longer name is cut, so that many records naming one long string take little time.
const MAX_NAME_BYTES: usize = 255;

const TAG_FTE_16: u32 = 0x021b_1461;
const TAG_FTE_32: u32 = 0x6516_7402;
const TAG_UHEXEN2: u32 = u32::from_le_bytes(*b"UH27");

/// Why a file is not a program that can run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// A section lies past the end of the file.
    #[error("the file is cut short: its {section} need {needed} bytes, and it has {length}")]
    #[non_exhaustive]
    Cut {
        /// What the section holds.
        section: &'static str,
        /// How long the file would have to be.
        needed: u64,
        /// How long it is.
        length: usize,
    },
    /// The first word is this, and not a version that can run.
    #[error("not a QuakeC program of version 6 or 7: its version is {0}")]
    Version(u32),
    /// The file uses this part of the format, which no current compiler writes.
    #[error("programs with {0} are not supported")]
    Unsupported(&'static str),
    /// A limit of size or count was passed.
    #[error("too many {what}: the limit is {limit}")]
    #[non_exhaustive]
    Limit {
        /// What there was too much of, in the plural.
        what: &'static str,
        /// The most that is allowed.
        limit: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Narrow,
    WideStatements,
    Wide,
    /// Wide, with opcodes and types in the top half of their words.
    Hexen2,
}

#[derive(Clone, Copy)]
struct Section {
    offset: u32,
    count: u32,
}

/// Counts what the program's tables take, since many records can name one string.
#[derive(Default)]
struct Tally(Cell<usize>);

impl Tally {
    fn add(&self, bytes: usize) -> Result<(), LoadError> {
        self.0.set(self.0.get() + bytes);
        within(TABLE_BYTES, self.0.get(), MAX_TABLE_BYTES)
    }

    /// Empty once the limit is passed.
    fn name(&self, strings: &[u8], offset: u32) -> BString {
        let name = name(strings, offset);
        self.add(name.len()).map(|()| name).unwrap_or_default()
    }
}

type Parsed<'a, T> = IResult<&'a [u8], T>;

impl Progs {
    /// Parses a `progs.dat`.
    ///
    /// A bad statement or function is no error here: it stops the program only if it is reached.
    ///
    /// # Errors
    ///
    /// If the file is cut short, is of an unknown version, or is too large.
    #[doc(alias = "PR_LoadProgs")]
    pub fn parse(file: &[u8]) -> Result<Self, LoadError> {
        within("bytes in a program", file.len(), MAX_FILE_BYTES)?;
        let words = |name, offset, count| records(file, name, Section { offset, count }, 4, word);
        let version = words("header words", 0, 1)?[0];
        let header = match version {
            6 => words("header words", 0, 15)?,
            7 => words("header words", 0, 23)?,
            _ => return Err(LoadError::Version(version)),
        };
        let [statements, definitions, fields, functions, strings, globals] =
            [2, 4, 6, 8, 10, 12].map(|at| Section { offset: header[at], count: header[at + 1] });
        let layout = match header[15..] {
            [.., types, compressed, tag] => layout(types, compressed, tag)?,
            _ => Layout::Narrow,
        };
        let tally = &Tally::default();
        // The other compilers leave the rest of the header undefined.
        let (lines, imports) = match header[15..] {
            [_, lines, offset, count, .., TAG_FTE_16 | TAG_FTE_32] => {
                (lines, imports(file, Section { offset, count }, tally)?)
            }
            _ => (0, Vec::new()),
        };
        within("words in an entity", header[14] as usize, MAX_ENTITY_WORDS)?;

        let strings = slice(file, "strings", strings, 1)?;
        let (statement_bytes, definition_bytes) = match layout {
            Layout::Narrow => (8, 8),
            Layout::WideStatements => (16, 8),
            Layout::Wide | Layout::Hexen2 => (16, 12),
        };
        let counted = |name, section: Section, size, counts_for| {
            slice(file, name, section, size)?;
            tally.add(section.count as usize * counts_for).map(|()| section)
        };
        let read_definitions = |name, section| {
            let section = counted(name, section, definition_bytes, RECORD_BYTES)?;
            records(file, name, section, definition_bytes, |i| {
                definition(i, layout, strings, tally)
            })
        };
        let functions = counted("functions", functions, 36, RECORD_BYTES)?;
        let statements = counted("statements", statements, statement_bytes, STATEMENT_BYTES)?;
        let mut progs = Self {
            version,
            crc: header[1],
            statements: records(file, "statements", statements, statement_bytes, |input| {
                statement(input, layout)
            })?,
            definitions: read_definitions("global definitions", definitions)?,
            fields: read_definitions("field definitions", fields)?,
            functions: records(file, "functions", functions, 36, |i| function(i, strings, tally))?,
            globals: words("globals", globals.offset, globals.count)?,
            lines: match lines {
                0 => Vec::new(),
                offset => words("line numbers", offset, statements.count)?,
            },
            opcodes: Vec::new(),
            imports,
            strings: strings.to_vec(),
            entity_words: header[14],
            read: FixedBitSet::new(),
            written: FixedBitSet::new(),
            table_bytes: tally.0.get(),
            named: Default::default(),
        };
        within(TABLE_BYTES, progs.table_bytes, MAX_TABLE_BYTES)?;
        progs.globals.resize(progs.globals.len().max(RESERVED as usize), 0);
        // FTEQCC can count a last temporary among a function's locals and then leave it out.
        let end = progs.globals.len() as u32;
        for function in &mut progs.functions {
            if function.locals.start <= end && function.locals.end <= end + 3 {
                function.locals.end = function.locals.end.min(end);
            }
        }
        adopt_hexen2_calls(&mut progs.statements, layout);
        progs.opcodes = progs.check_statements();
        progs.mend_lines();
        (progs.read, progs.written) = progs.find_accesses();
        Ok(progs)
    }

    /// Takes line numbers from the compiler's `.lno` file, unless the program has its own or the
    /// file belongs to another build.
    #[must_use]
    pub fn with_line_numbers(mut self, lno: &[u8]) -> Self {
        let statements = self.statements.len();
        let counts = [self.definitions.len(), self.globals.len(), self.fields.len(), statements];
        let all = Section { offset: 0, count: statements as u32 + 6 };
        if let Ok(words) = records(lno, "line numbers", all, 4, word)
            && words[..2] == [u32::from_le_bytes(*b"LNOF"), 1]
            && words[2..6] == counts.map(|count| count as u32)
            && self.lines.is_empty()
        {
            self.lines = words[6..].to_vec();
            self.mend_lines();
        }
        self
    }
}

/// The layout of a version 7 file.
fn layout(types: u32, compressed: u32, tag: u32) -> Result<Layout, LoadError> {
    match tag {
        TAG_FTE_16 | TAG_FTE_32 if compressed != 0 => {
            Err(LoadError::Unsupported("compressed sections"))
        }
        TAG_FTE_16 | TAG_FTE_32 if types != 0 => Err(LoadError::Unsupported("a type table")),
        TAG_FTE_16 => Ok(Layout::Narrow),
        TAG_FTE_32 => Ok(Layout::Wide),
        TAG_UHEXEN2 => Ok(Layout::Hexen2),
        _ => Ok(Layout::WideStatements),
    }
}

/// The names of the bodiless functions, which lie end to end.
fn imports(file: &[u8], section: Section, tally: &Tally) -> Result<Vec<BString>, LoadError> {
    if section.count == 0 {
        return Ok(Vec::new());
    }
    slice(file, "bodiless functions", section, 1)?;
    tally.add(section.count as usize * RECORD_BYTES)?;
    let names = file[section.offset as usize..].split(|&byte| byte == 0);
    Ok(names.take(section.count as usize).map(|text| tally.name(text, 0)).collect())
}

fn within(what: &'static str, count: usize, limit: usize) -> Result<(), LoadError> {
    if count <= limit { Ok(()) } else { Err(LoadError::Limit { what, limit }) }
}

fn slice<'a>(
    file: &'a [u8],
    name: &'static str,
    section: Section,
    size: u64,
) -> Result<&'a [u8], LoadError> {
    let needed = u64::from(section.offset) + u64::from(section.count) * size;
    if needed > file.len() as u64 {
        return Err(LoadError::Cut { section: name, needed, length: file.len() });
    }
    Ok(&file[section.offset as usize..needed as usize])
}

fn records<'a, T>(
    file: &'a [u8],
    name: &'static str,
    section: Section,
    size: u64,
    record: impl FnMut(&'a [u8]) -> Parsed<'a, T>,
) -> Result<Vec<T>, LoadError> {
    let bytes = slice(file, name, section, size)?;
    let parsed = count(record, section.count as usize).parse(bytes);
    Ok(parsed.map(|(_, records)| records).unwrap_or_else(|_| unreachable!("sizes were checked")))
}

fn word(input: &[u8]) -> Parsed<'_, u32> {
    le_u32(input)
}

fn half(input: &[u8]) -> Parsed<'_, u32> {
    le_u16.map(u32::from).parse(input)
}

fn statement(input: &[u8], layout: Layout) -> Parsed<'_, Statement> {
    let (rest, (number, a, b, c)) = match layout {
        Layout::Narrow => (half, half, half, half).parse(input)?,
        _ => (word, word, word, word).parse(input)?,
    };
    let number = if layout == Layout::Hexen2 { number >> 16 } else { number };
    let mut statement = Statement { number, operands: [a, b, c] };
    let jump = statement.uses().position(|(role, _)| role == Role::Jump);
    if let (Layout::Narrow, Some(jump)) = (layout, jump) {
        statement.operands[jump] = i32::from(statement.operands[jump] as i16) as u32;
    }
    Ok((rest, statement))
}

fn definition<'a>(
    input: &'a [u8],
    layout: Layout,
    strings: &[u8],
    tally: &Tally,
) -> Parsed<'a, Definition> {
    const SAVED: u32 = 1 << 15;
    const SHARED: u32 = 1 << 14;
    let (rest, (kind, offset, name_at)) = match layout {
        Layout::Narrow | Layout::WideStatements => (half, half, word).parse(input)?,
        Layout::Wide => (word, word, word).parse(input)?,
        Layout::Hexen2 => (word.map(|kind| kind >> 16), word, word).parse(input)?,
    };
    let definition = Definition {
        name: tally.name(strings, name_at),
        kind: Type::from_number(kind & !(SAVED | SHARED)),
        offset,
        saved: kind & SAVED != 0,
        shared: kind & SHARED != 0,
    };
    Ok((rest, definition))
}

fn function<'a>(input: &'a [u8], strings: &[u8], tally: &Tally) -> Parsed<'a, FunctionInfo> {
    let (rest, (first_statement, start, locals, _profile, name_at, file_at, parameters, sizes)) =
        (le_i32, word, word, word, word, word, le_i32, take(8usize)).parse(input)?;
    let start = start.min(FAR_WORD);
    let function = FunctionInfo {
        name: tally.name(strings, name_at),
        file: tally.name(strings, file_at),
        first_statement,
        locals: start..start + locals.min(FAR_WORD),
        parameter_words: std::array::from_fn(|index| sizes[index]),
        parameters: parameters.clamp(0, 8) as u8,
    };
    Ok((rest, function))
}

pub(super) fn name(strings: &[u8], offset: u32) -> BString {
    let tail = strings.get(offset as usize..).unwrap_or_default();
    crate::bytes::until_nul(&tail[..tail.len().min(MAX_NAME_BYTES)]).into()
}

/// Hexen 2 gave id's call opcodes arguments, so its files are told apart by their use.
fn adopt_hexen2_calls(statements: &mut [Statement], layout: Layout) {
    let calls = Opcode::CALL1 as u32..=Opcode::CALL8 as u32;
    let randoms = Opcode::RAND0 as u32..=Opcode::RANDV2 as u32;
    let has_argument = |s: &Statement| calls.contains(&s.number) && s.operands[1] != 0;
    if layout != Layout::Hexen2 && !statements.iter().any(has_argument) {
        return;
    }
    for statement in statements {
        if calls.contains(&statement.number) {
            statement.number += Opcode::CALL1H as u32 - Opcode::CALL1 as u32;
        } else if randoms.contains(&statement.number) && statement.operands[2] == 0 {
            statement.operands[2] = RETURN;
        }
    }
}
