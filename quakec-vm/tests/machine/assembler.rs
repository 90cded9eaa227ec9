//! Assembles test programs into every variant of the file.
//!
//! A line or a `;` ends each item:
//!
//! | Item | Meaning |
//! | --- | --- |
//! | `float x`, `vector v = '1,2,3'`, `shared int i`, `pointer p = &x` | A global |
//! | `.float health` | A field |
//! | `builtin log 1`, `import other` | A builtin; a bodiless function |
//! | `fn f a v:3 / t` | A function with two parameters and one more local. `DONE` ends it. |
//! | `overlap` | Later functions share their locals |
//! | `again:` | A label |
//! | `ADD_F a 1 t`, `#300` | A statement |
//!
//! An operand is a name, `name+1`, `ret`, `arg0`, `>label`, a plain number `#7`, or a constant:
//! `1.5`, `7i`, `0x80000000`, `7l`, `1.5d`, `'1,2,3'` or `"text"`, in which `%20` is a byte.

use std::collections::HashMap;
use std::sync::LazyLock;

use quakec_vm::{Progs, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Version6,
    Fte16,
    Fte32,
    /// [`Fte16`](Self::Fte16), with line numbers.
    Debug,
    Kk7,
    Uhexen2,
}

pub(crate) const FORMATS: [Format; 6] = {
    use Format::*;
    [Version6, Fte16, Fte32, Debug, Kk7, Uhexen2]
};

const SAVED: u32 = 1 << 15;
const SHARED: u32 = 1 << 14;
const OVERLAPPED_WORDS: usize = 16;

/// Each opcode's number by name, read from a listing. The conformance cases check the numbers.
pub(crate) static OPCODES: LazyLock<HashMap<String, u32>> = LazyLock::new(|| {
    let source: String = (0..282).map(|number| format!("#{number};")).collect();
    let progs = Progs::parse(&assemble(&format!("fn all; {source}")).file(Format::Fte32)).unwrap();
    let listing = progs.disassemble().to_string();
    let names = listing.lines().skip(1).map(|line| line.split_whitespace().nth(1).unwrap());
    names.map(String::from).zip(0..282).filter(|(name, _)| name != "unknown").collect()
});

/// A file's sections. Records are plain words, so that a test can spoil them.
#[derive(Default)]
pub(crate) struct Assembly {
    pub statements: Vec<[u32; 4]>,
    /// First statement, first local, locals, profile, name, file, parameters, and their sizes.
    pub functions: Vec<[u32; 9]>,
    pub globals: Vec<u32>,
    pub entity_words: u32,
    definitions: Vec<[u32; 3]>,
    fields: Vec<[u32; 3]>,
    strings: Vec<u8>,
    lines: Vec<u32>,
    imports: Vec<String>,
    names: HashMap<String, u32>,
}

pub(crate) fn assemble(source: &str) -> Assembly {
    let items: Vec<(u32, Vec<&str>)> = (source.lines().zip(1..))
        .flat_map(|(text, line)| {
            text.split(';').map(move |i| (line, i.split_whitespace().collect()))
        })
        .collect();
    let mut out = Assembly {
        statements: vec![[0; 4]],
        lines: vec![0],
        functions: vec![[0; 9]],
        globals: vec![0; 28],
        strings: vec![0],
        ..Assembly::default()
    };
    out.names.extend((0..8).map(|index| (format!("arg{index}"), 4 + 3 * index)));
    out.names.insert("ret".into(), 1);
    let functions = items.iter().filter(|(_, words)| matches!(words[..], ["fn" | "builtin", ..]));
    for ((_, words), index) in functions.zip(1..) {
        out.define(Type::Function.number(), words[1], &[index]);
    }

    let mut overlap = None;
    for part in items.chunk_by(|_, (_, next)| next.first() != Some(&"fn")) {
        let (mut labels, mut jumps) = (HashMap::new(), Vec::new());
        for (line, words) in part {
            match words[..] {
                [] => {}
                ["overlap"] => overlap = Some(out.reserve(&[0; OVERLAPPED_WORDS])),
                ["fn", name, ref locals @ ..] => out.function(name, locals, overlap),
                [label] if label.ends_with(':') => {
                    labels.insert(label.trim_end_matches(':'), out.statements.len());
                }
                [first, ..] if first.starts_with(|c: char| c == '#' || c.is_uppercase()) => {
                    let mut statement = [0; 4];
                    for (place, word) in words.iter().enumerate() {
                        match word.strip_prefix('>') {
                            Some(label) => jumps.push((out.statements.len(), place, label)),
                            None => statement[place] = out.operand(word),
                        }
                    }
                    out.statements.push(statement);
                    out.lines.push(*line);
                }
                _ => out.declare(words),
            }
        }
        if part[0].1.first() == Some(&"fn") {
            out.statements.push([0; 4]);
            out.lines.push(out.lines[out.lines.len() - 1]);
        }
        for (from, place, label) in jumps {
            out.statements[from][place] = labels[label].wrapping_sub(from) as u32;
        }
    }
    out
}

fn type_named(name: &str) -> Type {
    match name {
        "function" => Type::Function,
        "pointer" => Type::Pointer,
        "long" => Type::Int64,
        "double" => Type::Double,
        _ => (0..14).map(Type::from_number).find(|kind| kind.to_string() == name).expect(name),
    }
}

impl Assembly {
    fn string(&mut self, text: &str) -> u32 {
        let (start, mut pieces) = (self.strings.len() as u32, text.split('%'));
        self.strings.extend(pieces.next().unwrap().bytes());
        for (byte, rest) in pieces.map(|piece| piece.split_at(2)) {
            self.strings.push(u8::from_str_radix(byte, 16).expect(text));
            self.strings.extend(rest.bytes());
        }
        self.strings.push(0);
        start
    }

    fn reserve(&mut self, words: &[u32]) -> u32 {
        self.globals.extend(words);
        (self.globals.len() - words.len()) as u32
    }

    fn define(&mut self, kind: u32, name: &str, words: &[u32]) -> u32 {
        let definition = [kind, self.reserve(words), self.string(name)];
        self.definitions.push(definition);
        self.names.insert(name.into(), definition[1]);
        definition[1]
    }

    /// Gives each word of every function's locals a definition, as an int.
    pub(crate) fn name_locals(&mut self) {
        let words = self.functions.iter().flat_map(|it| it[1]..it[1] + it[2]);
        for word in std::collections::BTreeSet::from_iter(words) {
            let definition = [Type::Int.number(), word, self.string(&format!("local{word}"))];
            self.definitions.push(definition);
        }
    }

    /// Gives the latest local of this name a definition, as a float.
    pub(crate) fn name_local(&mut self, name: &str) {
        let definition = [Type::Float.number(), self.names[name], self.string(name)];
        self.definitions.push(definition);
    }

    fn declare(&mut self, words: &[&str]) {
        match *words {
            ["builtin", name, number] => {
                let (first, name) = (-number.parse::<i32>().unwrap() as u32, self.string(name));
                self.functions.push([first, 0, 0, 0, name, 0, 0, 0, 0]);
            }
            ["import", name] => {
                self.define(Type::Function.number(), name, &[0]);
                self.imports.push(name.into());
            }
            ["shared", ref rest @ ..] => {
                self.declare(rest);
                self.definitions.last_mut().unwrap()[0] |= SHARED;
            }
            [kind, name] if kind.starts_with('.') => {
                let kind = type_named(&kind[1..]);
                self.field(kind, name, self.entity_words);
                for axis in (0..3).filter(|_| kind == Type::Vector) {
                    let name = format!("{name}_{}", ["x", "y", "z"][axis]);
                    self.field(Type::Float, &name, self.entity_words + axis as u32);
                }
                self.entity_words += kind.words();
            }
            [kind, name] | [kind, name, "=", _] => {
                let kind = type_named(kind);
                let mut value = words.get(3).map_or(Vec::new(), |text| self.constant(text).1);
                value.resize(kind.words() as usize, 0);
                self.define(kind.number() | SAVED, name, &value);
            }
            _ => panic!("cannot assemble {words:?}"),
        }
    }

    fn field(&mut self, kind: Type, name: &str, offset: u32) {
        let field = [kind.number(), offset, self.string(name)];
        self.fields.push(field);
        self.define(Type::Field.number(), name, &[offset]);
    }

    fn function(&mut self, name: &str, locals: &[&str], overlap: Option<u32>) {
        let start = overlap.unwrap_or(self.globals.len() as u32);
        let parameters = locals.iter().take_while(|&&local| local != "/").count();
        let (mut sizes, mut words) = ([0; 8], 0);
        for (index, local) in locals.iter().enumerate().filter(|(_, local)| **local != "/") {
            let (local, size) = local
                .split_once(':')
                .map_or((*local, 1), |(name, size)| (name, size.parse().unwrap()));
            self.names.insert(local.into(), start + words);
            words += size;
            if index < parameters {
                sizes[index] = size as u8;
            }
        }
        self.globals.resize(self.globals.len().max((start + words) as usize), 0);
        let (first, name, file) =
            (self.statements.len() as u32, self.string(name), self.string("test.qc"));
        let [low, high] = bytemuck::cast(sizes);
        self.functions.push([first, start, words, 0, name, file, parameters as u32, low, high]);
    }

    fn operand(&mut self, text: &str) -> u32 {
        if let Some(number) = text.strip_prefix('#') {
            return number.parse::<i64>().unwrap() as u32;
        }
        if text.starts_with(char::is_uppercase) && !self.names.contains_key(text) {
            return *OPCODES.get(text).expect(text);
        }
        let (name, skip) = text.split_once('+').unwrap_or((text, "0"));
        if let Some(word) = self.names.get(name) {
            return word + skip.parse::<u32>().unwrap();
        }
        let (kind, words) = self.constant(text);
        let word = self.define(kind.number(), "IMMEDIATE", &words);
        self.names.insert(text.into(), word);
        word
    }

    fn constant(&mut self, text: &str) -> (Type, Vec<u32>) {
        let float = |text: &str| text.parse::<f32>().expect(text).to_bits();
        let halves = |bits: u64| vec![bits as u32, (bits >> 32) as u32];
        let (first, rest) = text.split_at(1);
        let (most, last) = text.split_at(text.len() - 1);
        match (first, last) {
            ("\"", _) => (Type::String, vec![self.string(text.trim_matches('"'))]),
            ("'", _) => (Type::Vector, text.trim_matches('\'').split(',').map(float).collect()),
            ("&", _) => (Type::Pointer, vec![(1 << 31) | (self.operand(rest) * 4)]),
            _ if text.starts_with("0x") => {
                (Type::Int, vec![u32::from_str_radix(&text[2..], 16).unwrap()])
            }
            (_, "i") => (Type::Int, vec![most.parse::<i32>().expect(text) as u32]),
            (_, "l") => (Type::Int64, halves(most.parse::<i64>().expect(text) as u64)),
            (_, "d") => (Type::Double, halves(most.parse::<f64>().expect(text).to_bits())),
            _ => (Type::Float, vec![float(text)]),
        }
    }

    pub(crate) fn file(&self, format: Format) -> Vec<u8> {
        use Format::*;
        let pack = |low: u32, high: u32| (low & 0xffff) | (high << 16);
        let statements = self.statements.iter().flat_map(|&[opcode, a, b, c]| match format {
            Version6 | Fte16 | Debug => vec![pack(opcode, a), pack(b, c)],
            Fte32 | Kk7 => vec![opcode, a, b, c],
            Uhexen2 => vec![opcode << 16, a, b, c],
        });
        let definitions = |records: &[[u32; 3]]| {
            let words = records.iter().flat_map(|&[kind, offset, name]| match format {
                Fte32 => vec![kind, offset, name],
                Uhexen2 => vec![kind << 16, offset, name],
                _ => vec![pack(kind, offset), name],
            });
            (bytes(words), records.len())
        };
        let mut header = vec![if format == Version6 { 6 } else { 7 }, 5927];
        let mut file = vec![0; if format == Version6 { 60 } else { 92 }];
        let mut append = |(section, count): (Vec<u8>, usize)| {
            file.extend(&section);
            [(file.len() - section.len()) as u32, count as u32]
        };
        header.extend(append((bytes(statements), self.statements.len())));
        header.extend(append(definitions(&self.definitions)));
        header.extend(append(definitions(&self.fields)));
        header.extend(append((bytes(self.functions.concat()), self.functions.len())));
        header.extend(append((self.strings.clone(), self.strings.len())));
        let imports = self.imports.iter().flat_map(|name| name.bytes().chain([0])).collect();
        let imports = append((imports, self.imports.len()));
        header.extend(append((bytes(self.globals.clone()), self.globals.len())));
        header.push(self.entity_words);
        if format != Version6 {
            let lines = if format == Debug { append((bytes(self.lines.clone()), 0))[0] } else { 0 };
            let tag = match format {
                Fte32 => 0x6516_7402,
                Kk7 => u32::from_le_bytes(*b"KKQW"),
                Uhexen2 => u32::from_le_bytes(*b"UH27"),
                _ => 0x021b_1461,
            };
            header.extend([0, lines, imports[0], imports[1], 0, 0, 0, tag]);
        }
        file[..header.len() * 4].copy_from_slice(&bytes(header));
        file
    }

    pub(crate) fn lno(&self) -> Vec<u8> {
        let counts =
            [self.definitions.len(), self.globals.len(), self.fields.len(), self.statements.len()];
        let header = [u32::from_le_bytes(*b"LNOF"), 1].into_iter().chain(counts.map(|n| n as u32));
        bytes(header.chain(self.lines.clone()))
    }

    /// The program, with its line numbers.
    pub(crate) fn progs(&self) -> Progs {
        Progs::parse(&self.file(Format::Fte32)).unwrap().with_line_numbers(&self.lno())
    }
}

fn bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
