//! The statements of each function that can run, for coverage and for breakpoints.

use fixedbitset::FixedBitSet;

use super::{Body, Opcode, Progs};

/// A function that has a body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// Its place in [`Progs::functions`].
    pub function: usize,
    /// Those that some way through it reaches, in order.
    pub statements: Vec<Reachable>,
}

/// A statement of an [`Outline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reachable {
    /// Its index in the program.
    pub index: u32,
    /// Its source line, if the program has line numbers.
    pub line: Option<u32>,
    /// Whether a test decides if the next statement follows it.
    pub is_branch: bool,
}

impl Progs {
    /// Every function that has a body, in the order of their statements.
    pub fn outline(&self) -> Vec<Outline> {
        self.bodies().into_iter().map(|body| self.outline_of(body)).collect()
    }

    fn outline_of(&self, Body { function, statements }: Body) -> Outline {
        let first = statements.start;
        let (mut reached, mut open) = (FixedBitSet::with_capacity(statements.len()), vec![first]);
        let ways = |index: usize| {
            let opcode = self.verified(index);
            let jump = opcode.and_then(|_| self.statements[index].target(index));
            [jump, opcode.is_some_and(Opcode::falls_through).then_some(index + 1)]
        };
        while let Some(index) = open.pop() {
            if statements.contains(&index) && !reached.put(index - first) {
                open.extend(ways(index).into_iter().flatten());
            }
        }
        let reachable = |index: usize| Reachable {
            index: index as u32,
            line: self.line(index),
            is_branch: matches!(ways(index), [Some(jump), Some(next)] if jump != next),
        };
        Outline { function, statements: reached.ones().map(|it| reachable(first + it)).collect() }
    }
}
