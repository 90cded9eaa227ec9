//! Prints a program's statements for people.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::parse::name;
use super::{Body, Definition, Opcode, PARAMETERS, Progs, RESERVED, RETURN, Role};
use crate::Type;

impl Progs {
    /// A listing of every function that has a body.
    #[doc(alias = "PR_PrintStatement")]
    pub fn disassemble(&self) -> impl Display + '_ {
        Listing::new(self, self.bodies())
    }

    /// A listing of one function, if it has a body.
    pub fn disassemble_function(&self, name: impl AsRef<[u8]>) -> Option<impl Display + '_> {
        let named = |body: &Body| self.functions[body.function].name == name.as_ref();
        Some(Listing::new(self, vec![self.bodies().into_iter().find(named)?]))
    }
}

struct Listing<'a> {
    progs: &'a Progs,
    bodies: Vec<Body>,
    /// The definitions that start at each word. `None` where functions disagree on a shared local.
    names: FxHashMap<(u32, bool), Option<&'a Definition>>,
}

impl<'a> Listing<'a> {
    fn new(progs: &'a Progs, bodies: Vec<Body>) -> Self {
        let mut names = FxHashMap::default();
        for global in progs.globals() {
            let entry = names.entry((global.offset, global.kind == Type::Vector));
            entry
                .and_modify(|known: &mut Option<&Definition>| {
                    // A vector field shares its first word with its `_x`.
                    *known = known.filter(|k| k.name == global.name || k.kind == Type::Field);
                })
                .or_insert(Some(global));
        }
        Self { progs, bodies, names }
    }

    fn statement(&self, f: &mut Formatter<'_>, index: usize) -> fmt::Result {
        let statement = &self.progs.statements[index];
        let Some(opcode) = statement.opcode() else {
            return writeln!(f, "{index:7}  unknown opcode {}", statement.number);
        };
        write!(f, "{index:7}  {}", opcode.name())?;
        let mut gap = 14usize.saturating_sub(opcode.name().len()) + 1;
        for (place, (role, operand)) in statement.uses().enumerate() {
            let unused_index = place == 2 && opcode.name().starts_with("STOREP");
            let unused = operand == 0 && (unused_index || !opcode.falls_through());
            if role == Role::No || (unused && role != Role::Jump) {
                continue;
            }
            match std::mem::take(&mut gap) {
                0 => f.write_str(", ")?,
                gap => write!(f, "{:gap$}", "")?,
            }
            match role {
                Role::Jump => write!(f, "-> {}", index as i64 + i64::from(operand as i32))?,
                Role::Number => write!(f, "{operand}")?,
                _ => self.global(f, opcode, role, operand)?,
            }
        }
        match self.progs.line(index) {
            Some(line) if self.progs.line(index - 1) != Some(line) => {
                writeln!(f, "  ; line {line}")
            }
            _ => writeln!(f),
        }
    }

    fn global(&self, f: &mut Formatter<'_>, opcode: Opcode, role: Role, word: u32) -> fmt::Result {
        let part = |offset: u32| ["", "_y", "_z"][offset as usize % 3];
        match word {
            0 => return f.write_str("0"),
            RETURN..PARAMETERS => return write!(f, "return{}", part(word - RETURN)),
            PARAMETERS..RESERVED => {
                let offset = word - PARAMETERS;
                return write!(f, "arg{}{}", offset / 3, part(offset));
            }
            _ => {}
        }
        let as_vector = role.words() == 3 || role == Role::Any3;
        let named = |vector| self.names.get(&(word, vector)).copied().flatten();
        let definition = named(as_vector).or(named(!as_vector));
        if let Some(global) = definition.filter(|g| !g.name.is_empty() && g.name != "IMMEDIATE") {
            return write!(f, "{}", global.name);
        }
        let words = self.progs.globals.get(word as usize..).unwrap_or_default();
        if words.is_empty() || self.progs.written.contains(word as usize) {
            return write!(f, "@{word}");
        }
        match (definition.map(|global| global.kind), words) {
            (Some(Type::String), _) => write!(f, "{:?}", name(&self.progs.strings, words[0])),
            (_, &[x, y, z, ..]) if role.words() == 3 => {
                let [x, y, z] = [x, y, z].map(f32::from_bits);
                write!(f, "'{x} {y} {z}'")
            }
            (None | Some(Type::Function), _)
                if opcode.arguments().is_some() && role == Role::Read(1) =>
            {
                match self.progs.functions.get(words[0] as usize) {
                    Some(function) if !function.name.is_empty() => write!(f, "{}", function.name),
                    function => match function.and_then(|function| function.builtin()) {
                        Some(number) => write!(f, "#{number}"),
                        None => write!(f, "@{word}"),
                    },
                }
            }
            // Most constants have no definition, but an int seldom looks like a likely float.
            _ if words[0] == 0 || (1e-9..1e12).contains(&f32::from_bits(words[0]).abs()) => {
                write!(f, "{}", f32::from_bits(words[0]))
            }
            (Some(Type::Float), _) => write!(f, "{:e}", f32::from_bits(words[0])),
            _ => write!(f, "{}i", words[0] as i32),
        }
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for body in &self.bodies {
            let function = &self.progs.functions[body.function];
            write!(f, "{}:", function.name)?;
            if !function.file.is_empty() {
                write!(f, "  ; {}", function.file)?;
            }
            writeln!(f)?;
            body.statements.clone().try_for_each(|index| self.statement(f, index))?;
        }
        Ok(())
    }
}
