//! Finds the private locals that a function may yet read, after each of its statements.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::progs::{Body, Opcode, Progs, Role};

/// One bit for each statement and local.
pub(super) struct Liveness {
    statements: Range<usize>,
    locals: usize,
    bits: FixedBitSet,
}

impl Liveness {
    /// Follows each read back to the statements that set the local, so it visits no bit twice.
    pub(super) fn new(progs: &Progs, body: &Body, private: &FixedBitSet) -> Self {
        let (locals, statements) = (&progs.functions()[body.function].locals, &body.statements);
        let uses = |index: usize| {
            let roles = progs.verified(index).map_or(&[Role::No; 3], Opcode::roles);
            let operands = roles.iter().zip(progs.statements[index].operands);
            operands.filter(|(_, operand)| locals.contains(operand)).map(|(&role, operand)| {
                let first = (operand - locals.start) as usize;
                let words = if role == Role::Any3 { 3 } else { role.words() as usize };
                (matches!(role, Role::Write(_)), first..first + words)
            })
        };
        let mut jumps: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for index in statements.clone().filter(|&index| progs.verified(index).is_some()) {
            if let Some(target) = progs.statements[index].target(index) {
                jumps.entry(target).or_default().push(index);
            }
        }
        let sources = |index: usize| {
            let falls = index > statements.start
                && progs.verified(index - 1).is_some_and(Opcode::falls_through);
            jumps.get(&index).into_iter().flatten().copied().chain(falls.then(|| index - 1))
        };

        let mut bits = FixedBitSet::with_capacity(statements.len() * locals.len());
        let mut wanted = Vec::new();
        for index in statements.clone() {
            let read = uses(index).filter(|(writes, _)| !writes).flat_map(|(_, words)| words);
            wanted
                .extend(read.filter(|&local| private.contains(local)).map(|local| (index, local)));
        }
        // Each statement is followed once for a local: as one that reads it, or as one that passes.
        let mut followed = bits.clone();
        let bit = |index: usize, local| (index - statements.start) * locals.len() + local;
        while let Some((index, local)) = wanted.pop() {
            if followed.put(bit(index, local)) {
                continue;
            }
            for source in sources(index) {
                bits.insert(bit(source, local));
                if !uses(source).any(|(writes, words)| writes && words.contains(&local)) {
                    wanted.push((source, local));
                }
            }
        }
        Self { statements: statements.clone(), locals: locals.len(), bits }
    }

    pub(super) fn is_live_after(&self, statement: usize, local: usize) -> bool {
        self.statements.contains(&statement)
            && self.bits[(statement - self.statements.start) * self.locals + local]
    }
}
