//! Which fields and globals a program's statements name, found without running it.

use rustc_hash::FxHashMap;

use super::{Definition, Opcode, Progs};
use crate::Location;

/// A function, and a statement in it.
type Place = (u32, u32);

/// The first statement that reads or writes each field and global of a program.
#[derive(Clone, Debug)]
pub struct Uses<'a> {
    progs: &'a Progs,
    fields: FxHashMap<u32, Place>,
    globals: Vec<Option<Place>>,
}

impl Uses<'_> {
    /// For one of [`Progs::fields`]. A field that is only reached through a variable has none.
    pub fn of_field(&self, field: &Definition) -> Option<Location> {
        self.first(field, |word| self.fields.get(&word).copied())
    }

    /// For one of [`Progs::globals`].
    pub fn of_global(&self, global: &Definition) -> Option<Location> {
        self.first(global, |word| *self.globals.get(word as usize)?)
    }

    fn first(&self, of: &Definition, place: impl Fn(u32) -> Option<Place>) -> Option<Location> {
        let words = of.offset..of.offset.saturating_add(of.kind.words());
        let (function, statement) = words.filter_map(place).min_by_key(|&(_, at)| at)?;
        Some(self.progs.location(&self.progs.functions[function as usize], statement as usize))
    }
}

impl Progs {
    /// Reads every statement once, to tell what is used from what is only declared.
    pub fn uses(&self) -> Uses<'_> {
        use Opcode::*;
        let (mut fields, mut globals) = (FxHashMap::default(), vec![None; self.globals.len()]);
        for body in self.bodies() {
            for index in body.statements {
                let (statement, place) =
                    (&self.statements[index], (body.function as u32, index as u32));
                for (_, operand) in statement.uses().filter(|(role, _)| role.is_global()) {
                    if let Some(first) = globals.get_mut(operand as usize) {
                        first.get_or_insert(place);
                    }
                }
                let holder = statement.operands[1] as usize;
                if let Some(
                    ADDRESS | LOAD_F | LOAD_V | LOAD_S | LOAD_ENT | LOAD_FLD | LOAD_FNC | LOAD_I
                    | LOAD_P | LOAD_I64 | STOREF_F | STOREF_V | STOREF_S | STOREF_I | STOREF_I64,
                ) = statement.opcode()
                    && !self.written.contains(holder)
                    && let Some(&field) = self.globals.get(holder)
                {
                    fields.entry(field).or_insert(place);
                }
            }
        }
        Uses { progs: self, fields, globals }
    }
}
