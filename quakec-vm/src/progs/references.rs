//! Which functions a program's statements name, found without running it.

use bstr::{BStr, ByteSlice};
use fixedbitset::FixedBitSet;

use super::{Opcode, PARAMETERS, Progs, RESERVED, Role, Statement};
use crate::bytes::until_nul;
use crate::{Location, Type};

/// So that many calls with one long string take little time.
const MAX_TEXT_BYTES: usize = 1024;

/// A statement that calls a function by name, or takes it as a value.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    progs: &'a Progs,
    caller: u32,
    callee: u32,
    statement: u32,
    /// For a call, the first word of each argument that is a constant, and 0 for the others.
    arguments: Option<[u32; 8]>,
}

impl<'a> Reference<'a> {
    /// The function that holds the statement, by its place in [`Progs::functions`].
    pub fn caller(&self) -> usize {
        self.caller as usize
    }

    /// The function that it names, likewise.
    pub fn callee(&self) -> usize {
        self.callee as usize
    }

    /// Where the statement is.
    pub fn location(&self) -> Location {
        self.progs.location(&self.progs.functions[self.caller()], self.statement as usize)
    }

    /// Whether it calls the function. Otherwise it stores, passes or tests it.
    pub fn is_call(&self) -> bool {
        self.arguments.is_some()
    }

    /// An argument of the call, if it is a constant and reads as a string of 1 to 1,024 bytes. A
    /// file does not say what type a parameter has, so you must know.
    pub fn text_argument(&self, index: usize) -> Option<&'a BStr> {
        let (before, text) = self.progs.strings.split_at_checked(self.word(index)? as usize)?;
        let text = until_nul(&text[..text.len().min(MAX_TEXT_BYTES + 1)]).as_bstr();
        (!before.is_empty() && (1..=MAX_TEXT_BYTES).contains(&text.len())).then_some(text)
    }

    /// An argument of the call, if it is a constant and reads as a function.
    pub fn function_argument(&self, index: usize) -> Option<usize> {
        self.progs.function_number(self.word(index)?)
    }

    fn word(&self, index: usize) -> Option<u32> {
        self.arguments?.get(index).copied()
    }
}

impl Progs {
    /// Every statement that names a function, in order. A variable stands for its first value, and
    /// a call through a field or an array names nothing.
    pub fn references(&self) -> Vec<Reference<'_>> {
        let holders = self.function_holders();
        let value = |global: u32| self.globals.get(global as usize).copied();
        let constant =
            |global| value(global).filter(|_| !self.written.contains(global as usize)).unwrap_or(0);
        let function = |global: u32| {
            self.function_number(value(global).filter(|_| holders.contains(global as usize))?)
        };

        let mut references = Vec::new();
        for body in self.bodies() {
            let mut pending = [0; 8];
            for index in body.statements {
                let statement = &self.statements[index];
                let mut call = None;
                if let Some(count) = statement.opcode().and_then(Opcode::arguments) {
                    // Hexen 2's calls carry their first two arguments.
                    let carried = statement.uses().skip(1).filter(|(role, _)| *role == Role::Any3);
                    pending.iter_mut().zip(carried).for_each(|(it, (_, at))| *it = constant(at));
                    pending[count as usize..].fill(0);
                    call = Some(std::mem::take(&mut pending));
                } else if let Some((argument, source)) = passed(statement) {
                    pending[argument] = source.map_or(0, constant);
                }
                for (place, (role, operand)) in statement.uses().enumerate() {
                    let is_read = role.is_global() && !matches!(role, Role::Write(_));
                    references.extend(function(operand).filter(|_| is_read).map(|to| Reference {
                        progs: self,
                        caller: body.function as u32,
                        callee: to as u32,
                        statement: index as u32,
                        arguments: call.filter(|_| place == 0),
                    }));
                }
            }
        }
        references
    }

    /// The globals that hold functions. An optimising compiler leaves out their definitions.
    fn function_holders(&self) -> FixedBitSet {
        let defined = self.definitions.iter().filter(|global| global.kind == Type::Function);
        let used = self.statements.iter().filter(|statement| {
            statement.opcode().is_some_and(|opcode| {
                opcode.arguments().is_some()
                    || matches!(opcode, Opcode::STORE_FNC | Opcode::STOREP_FNC)
            })
        });
        let states = self.statements.iter().filter(|it| it.opcode() == Some(Opcode::STATE));
        (defined.map(|global| global.offset))
            .chain(used.map(|statement| statement.operands[0]))
            .chain(states.map(|statement| statement.operands[1]))
            .map(|global| global as usize)
            .filter(|global| (RESERVED as usize..self.globals.len()).contains(global))
            .collect()
    }

    fn function_number(&self, word: u32) -> Option<usize> {
        Some(word as usize).filter(|number| (1..self.functions.len()).contains(number))
    }
}

/// The argument that a statement sets, and the global that it copies there, if it only copies.
fn passed(statement: &Statement) -> Option<(usize, Option<u32>)> {
    use Opcode::{STORE_F, STORE_FNC, STORE_I, STORE_S, STORE_V};
    let (_, target) = statement.uses().find(|(role, _)| matches!(role, Role::Write(_)))?;
    let word = target.checked_sub(PARAMETERS).filter(|word| target < RESERVED && word % 3 == 0)?;
    let copies = matches!(statement.opcode()?, STORE_F | STORE_V | STORE_S | STORE_FNC | STORE_I);
    Some((word as usize / 3, copies.then_some(statement.operands[0])))
}
