//! Finds the locals that a function may read before it has set them.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::progs::{Body, Progs, Role};

/// A function with more locals is left alone, which keeps the analysis linear in the file's size.
const MAX_LOCALS: usize = 4096;
/// Structured code settles in two or three passes.
const MAX_PASSES: usize = 8;

pub(super) struct Usage {
    /// Whether some path reads a local that it has not set. The two words that follow a value of
    /// unknown type do not count, since a scalar drags them along.
    pub reads_unset: bool,
    /// The locals that the function writes and that its next call may read before writing.
    pub must_restore: Range<u32>,
}

/// `None` if the function takes a local's address, or is too large or tangled to follow.
pub(super) fn usage(progs: &Progs, body: &Body) -> Option<Usage> {
    let function = &progs.functions()[body.function];
    let (locals, count) = (&function.locals, function.locals.len());
    if count > MAX_LOCALS {
        return None;
    }
    // An operand that is no local gives no words.
    let span = |operand: u32, words: u32| match locals.contains(&operand) {
        true => {
            (operand - locals.start) as usize..count.min((operand - locals.start + words) as usize)
        }
        false => 0..0,
    };
    let none = FixedBitSet::with_capacity(count);
    let (mut written, mut exposed, mut set) = (none.clone(), none.clone(), none);
    let mut reads_unset = false;
    // For each jump target, the locals that every jump to it has set.
    let mut arrivals: FxHashMap<usize, FixedBitSet> = FxHashMap::default();

    for _ in 0..MAX_PASSES {
        let mut settled = true;
        set.clear();
        set.insert_range(..function.parameter_range().len());
        for index in body.statements.clone() {
            if let Some(arrival) = arrivals.get(&index) {
                set.intersect_with(arrival);
            }
            let opcode = progs.verified(index);
            let statement = &progs.statements[index];
            for (role, operand) in statement.uses().filter(|_| opcode.is_some()) {
                let (certain, possible) = match role {
                    Role::Array if locals.contains(&operand) => return None,
                    Role::Read(words) | Role::Modify(words) => (words, words),
                    Role::Any3 => (1, 3),
                    _ => continue,
                };
                reads_unset |= span(operand, certain).any(|word| !set[word]);
                exposed.extend(span(operand, possible).filter(|&word| !set[word]));
            }
            for (role, operand) in statement.uses().filter(|_| opcode.is_some()) {
                if let Role::Write(words) | Role::Modify(words) = role {
                    set.extend(span(operand, words));
                    written.extend(span(operand, words));
                }
            }
            if let Some(target) = opcode.and_then(|_| statement.target(index)) {
                let arrival = arrivals.entry(target).or_insert_with(|| {
                    settled &= target > index;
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
            exposed.intersect_with(&written);
            let must_restore = match (exposed.minimum(), exposed.maximum()) {
                (Some(first), Some(last)) => first as u32..last as u32 + 1,
                _ => 0..0,
            };
            return Some(Usage { reads_unset, must_restore });
        }
    }
    None
}
