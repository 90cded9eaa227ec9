//! Finds the locals that a function may read before it has set them.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::progs::{Body, Progs, Role};

/// A function with more locals is left alone, which keeps the analysis linear in the file's size.
const MAX_LOCALS: usize = 4096;
/// Structured code settles in two or three passes.
const MAX_PASSES: usize = 8;
/// Bounds the memory for one function's jump targets, in bits.
const MAX_ARRIVAL_BITS: usize = 1 << 26;

/// One bit for each of a function's locals.
pub(super) struct Usage {
    /// Set by a call or by a statement.
    pub written: FixedBitSet,
    /// Read, on some path, before it is set.
    pub read_unset: FixedBitSet,
    /// Those, and the two words that a value of unknown type drags along.
    pub exposed: FixedBitSet,
}

/// `None` if the function takes a local's address, or is too large or tangled to follow.
pub(super) fn usage(progs: &Progs, body: &Body) -> Option<Usage> {
    let function = &progs.functions()[body.function];
    let (locals, count) = (&function.locals, function.locals.len());
    if count > MAX_LOCALS || count * body.statements.len() > MAX_ARRIVAL_BITS {
        return None;
    }
    let is_local = |(_, operand): &(Role, u32)| locals.contains(operand);
    let span = |operand: u32, words: u32| {
        (operand - locals.start) as usize..count.min((operand - locals.start + words) as usize)
    };
    let none = FixedBitSet::with_capacity(count);
    let [mut written, mut read_unset, mut exposed, mut set] = [(); 4].map(|()| none.clone());
    let parameters = function.parameter_range().len().min(count);
    written.insert_range(..parameters);
    // For each jump target, the locals that every jump to it has set.
    let mut arrivals: FxHashMap<usize, FixedBitSet> = FxHashMap::default();
    let mut targets = FixedBitSet::with_capacity(body.statements.len());

    for _ in 0..MAX_PASSES {
        let mut settled = true;
        set.clear();
        set.insert_range(..parameters);
        for index in body.statements.clone() {
            if targets.contains(index - body.statements.start) {
                set.intersect_with(&arrivals[&index]);
            }
            let (opcode, statement) = (progs.verified(index), &progs.statements[index]);
            let roles = opcode.map_or(&[Role::No; 3], |opcode| opcode.roles());
            let uses = roles.iter().copied().zip(statement.operands.iter().copied());
            for (role, operand) in uses.clone().filter(is_local) {
                let (certain, possible) = match role {
                    Role::Array => return None,
                    Role::Read(words) | Role::Modify(words) => (words, words),
                    Role::Any3 => (1, 3),
                    _ => continue,
                };
                for word in span(operand, possible).filter(|&word| !set[word]) {
                    exposed.insert(word);
                    if word < span(operand, certain).end {
                        read_unset.insert(word);
                    }
                }
            }
            for (role, operand) in uses.filter(is_local) {
                if let Role::Write(words) | Role::Modify(words) = role {
                    for word in span(operand, words) {
                        set.insert(word);
                        written.insert(word);
                    }
                }
            }
            if roles.iter().any(|role| matches!(role, Role::Jump))
                && let Some(target) = statement.target(index)
            {
                let arrival = arrivals.entry(target).or_insert_with(|| {
                    settled &= target > index;
                    if body.statements.contains(&target) {
                        targets.insert(target - body.statements.start);
                    }
                    set.clone()
                });
                settled &= target > index || arrival.is_subset(&set);
                arrival.intersect_with(&set);
            }
            if !opcode.is_some_and(|opcode| opcode.falls_through()) {
                set.insert_range(..);
            }
        }
        if settled {
            return Some(Usage { written, read_unset, exposed });
        }
    }
    None
}
