//! Finds which functions use each global.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::progs::{Body, Opcode, PADDING, Progs, RESERVED, Role};

/// One bit for each global.
pub(super) struct Census {
    /// Among the locals of more than one function.
    pub shared: FixedBitSet,
    /// May carry a value from one function to another. Compilers put constants, temporaries and
    /// even `self` among a function's locals.
    pub pinned: FixedBitSet,
    /// May change while the program runs.
    pub variable: FixedBitSet,
    /// Its address is taken outside the function that owns it.
    pub addressed: FixedBitSet,
    /// Copied by another function, as the second or third word of a value of unknown type.
    pub dragged: FixedBitSet,
}

fn indices(words: Range<u32>) -> Range<usize> {
    words.start as usize..words.end as usize
}

impl Census {
    /// `None` if any function could use any word: the program indexes all its globals, control
    /// passes from one body into another, or a `CASE` may test what another function switched on.
    pub(super) fn take(progs: &Progs, bodies: &[Body]) -> Option<Self> {
        let none = FixedBitSet::with_capacity(progs.globals.len() + PADDING as usize);
        let mut owned = none.clone();
        let [shared, pinned, addressed, dragged] = [(); 4].map(|()| none.clone());
        let variable = progs.written.clone();
        let mut census = Self { shared, pinned, variable, addressed, dragged };

        let pointees = progs.pointer_constants().map(|(_, offset)| offset / 4);
        for word in (0..RESERVED).chain(pointees).filter(|&word| (word as usize) < owned.len()) {
            census.pinned.insert(word as usize);
            census.variable.insert(word as usize);
            census.addressed.insert(word as usize);
        }
        // The host and other programs may use these.
        for global in progs.globals().iter().filter(|global| global.saved || global.shared) {
            if (global.offset as usize) < progs.globals.len() {
                let words = global.offset..global.offset + global.kind.words();
                census.pinned.insert_range(indices(words.clone()));
                census.variable.insert_range(indices(words));
                census.dragged.insert_range(indices(global.offset..global.offset + 3));
            }
        }
        for body in bodies {
            let locals = indices(progs.functions()[body.function].locals.clone());
            census.shared.extend(locals.filter(|&word| owned.put(word)));
            census.count(progs, body)?;
        }
        Some(census)
    }

    fn count(&mut self, progs: &Progs, body: &Body) -> Option<()> {
        let function = &progs.functions()[body.function];
        let mut note = |words: Range<u32>| {
            if words.start < function.locals.start || words.end > function.locals.end {
                indices(words).for_each(|word| self.pinned.insert(word));
            }
        };
        if !function.parameter_range().is_empty() {
            note(function.parameter_range());
        }
        let last = body.statements.clone().next_back()?;
        if progs.verified(last).is_some_and(Opcode::falls_through) {
            return None;
        }
        let is_case =
            |index| matches!(progs.verified(index), Some(Opcode::CASE | Opcode::CASERANGE));
        if is_case(body.statements.start) {
            return None;
        }
        for index in body.statements.clone() {
            let Some(opcode) = progs.verified(index) else { continue };
            let statement = &progs.statements[index];
            let leads_to_case = opcode.falls_through() && !is_case(index) && is_case(index + 1)
                || !opcode.is_switch() && statement.target(index).is_some_and(is_case);
            if opcode.indexes_all_globals() || leads_to_case {
                return None;
            }
            for (&role, &operand) in opcode.roles().iter().zip(&statement.operands) {
                if role == Role::Array {
                    let array =
                        operand.saturating_sub(opcode.reads_array_length().into())..operand + 1;
                    for word in array.filter(|word| !function.locals.contains(word)) {
                        self.addressed.insert(word as usize);
                        note(word..word + 1);
                    }
                    self.variable.insert(operand as usize);
                } else if role == Role::Any3 {
                    let is_own =
                        |word: &u32| [operand, *word].iter().all(|w| function.locals.contains(w));
                    let others = (operand + 1..operand + 3).filter(|word| !is_own(word));
                    self.dragged.extend(others.map(|word| word as usize));
                }
                match role {
                    Role::No | Role::Number => {}
                    Role::Jump if body.statements.contains(&statement.target(index)?) => {}
                    Role::Jump => return None,
                    _ => note(operand..operand + role.words()),
                }
            }
        }
        Some(())
    }

    /// Notes that a function may read these locals as its caller left them.
    pub(super) fn pin_shared(&mut self, words: impl Iterator<Item = usize>) {
        for word in words.filter(|&word| self.shared[word]) {
            self.pinned.insert(word);
        }
    }
}
