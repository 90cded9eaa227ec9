//! The statements of each function that can run, and their lines, for coverage and for breakpoints.

use fixedbitset::FixedBitSet;

use super::{Body, Opcode, Progs, RETURN, Role, Statement};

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

    /// FTEQCC has read on when it writes a jump or a return, and gives it the line of what follows.
    pub(super) fn mend_lines(&mut self) {
        let bodies = if self.lines.is_empty() { Vec::new() } else { self.bodies() };
        for at in bodies
            .iter()
            .flat_map(|it| (it.statements.start + 1..it.statements.end.saturating_sub(1)).rev())
        {
            let [before, own, after] = [at - 1, at, at + 1].map(|it| self.lines[it]);
            let jumps = |at: usize| self.statements[at].target(at).is_some();
            let is_return = self.verified(at) == Some(Opcode::RETURN);
            if (is_return || jumps(at)) && before < own && own == after {
                let Statement { operands: [operand, ..], .. } = self.statements[at];
                let is_call = self.verified(at - 1).and_then(Opcode::arguments).is_some();
                let feeds = self.statements[at - 1]
                    .uses()
                    .any(|it| matches!(it, (Role::Write(_), word) if word == operand));
                let is_goto = self.verified(at) == Some(Opcode::GOTO);
                let is_joined =
                    if is_goto { !jumps(at - 1) } else { feeds || is_call && operand == RETURN };
                if is_joined {
                    self.lines[at] = before;
                } else if is_return || is_goto {
                    self.lines[at] = (before + 1).min(own - 1);
                }
            }
        }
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
