//! Decides which statements and functions may run.

use std::fmt;

use fixedbitset::FixedBitSet;

use super::{FunctionInfo, Opcode, PADDING, Progs, Role};
use crate::{Cause, Location};

/// A statement or function that would stop the program if it were reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Defect {
    /// The error that reaching it gives.
    pub cause: Cause,
    /// Where it is.
    pub location: Location,
}

impl fmt::Display for Defect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.cause, self.location)
    }
}

impl Progs {
    /// All that fails verification: the functions, then the statements of the other functions.
    pub fn defects(&self) -> impl Iterator<Item = Defect> {
        let malformed = (self.functions.iter().skip(1))
            .filter(|function| function.builtin().is_none() && !self.can_enter(function))
            .map(|function| Defect {
                cause: Cause::MalformedFunction(function.name.clone()),
                location: self.location(function, function.first_statement as usize),
            });
        let statements = self.bodies().into_iter().flat_map(move |body| {
            body.statements.filter_map(move |index| {
                let cause = self.verify(index).err()?;
                let location = self.location(&self.functions[body.function], index);
                Some(Defect { cause, location })
            })
        });
        malformed.chain(statements)
    }

    /// As [`verified`](Self::verified), with the reason.
    pub(crate) fn verify(&self, index: usize) -> Result<Opcode, Cause> {
        let statement = &self.statements[index];
        self.verified(index).ok_or_else(|| match statement.opcode() {
            Some(opcode) => Cause::BadOperand(opcode.name()),
            None => Cause::BadOpcode(statement.number),
        })
    }

    /// The statement's opcode, if it is known and all its operands lie inside the program.
    #[inline]
    pub(crate) fn verified(&self, index: usize) -> Option<Opcode> {
        self.opcodes[index]
    }

    /// Only an operand's first word is checked, because compilers move the last scalar as a
    /// vector. Whoever lays the globals out leaves [`PADDING`] after them.
    pub(super) fn check_statements(&self) -> Vec<Option<Opcode>> {
        let checked = self.statements.iter().enumerate().map(|(index, statement)| {
            let inside = statement.uses().all(|(role, operand)| match role {
                Role::Jump => statement.target(index).is_some_and(|to| to < self.statements.len()),
                _ => !role.is_global() || (operand as usize) < self.globals.len(),
            });
            statement.opcode().filter(|_| inside)
        });
        checked.collect()
    }

    /// The globals that whatever may run reads, and those that it writes.
    pub(super) fn find_accesses(&self) -> (FixedBitSet, FixedBitSet) {
        let mut read = FixedBitSet::with_capacity(self.globals.len() + PADDING as usize);
        let mut written = read.clone();
        for (statement, opcode) in self.statements.iter().zip(&self.opcodes) {
            let roles = opcode.map_or(&[Role::No; 3], Opcode::roles);
            for (&role, &first) in roles.iter().zip(&statement.operands) {
                let (set, words) = match role {
                    Role::Read(words) => (&mut read, words),
                    Role::Any3 => (&mut read, 3),
                    Role::Write(words) | Role::Modify(words) => (&mut written, words),
                    _ => continue,
                };
                (first..first + words).for_each(|word| set.insert(word as usize));
            }
        }
        for function in self.functions.iter().filter(|function| self.can_enter(function)) {
            written.extend(function.parameter_range().map(|word| word as usize));
        }
        (read, written)
    }

    /// Whether the function has a body, and that body and its locals lie inside the program.
    pub(crate) fn can_enter(&self, function: &FunctionInfo) -> bool {
        let used = [function.locals.clone(), function.parameter_range()];
        function.builtin().is_none()
            && (function.first_statement as usize) < self.statements.len()
            && function.parameter_sizes().iter().all(|&words| words <= 3)
            && used.iter().all(|words| words.is_empty() || words.end as usize <= self.globals.len())
    }
}
