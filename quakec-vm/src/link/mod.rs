//! Decides, before a program runs, where its locals live and which of them a call must save.
//!
//! In QuakeC locals are globals. A call saves all the callee's locals and a return restores them,
//! which a program can observe in three ways: by recursion, by reading a local before setting it,
//! and by sharing words with another function. The machine sees recursion at run time. This module
//! finds the other two, and ends the sharing where it can by giving a function words of its own.

mod census;
mod flow;

use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::progs::{PADDING, Progs};
use census::Census;

/// Where one function's locals live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Home {
    /// The first local's word, counted from the first global. It may lie past the file's globals.
    pub start: u32,
    /// The locals, counted from `start`, that a call saves even when it is no recursion.
    pub always_saved: Range<u32>,
    /// The locals that only the function itself reads, and only after it has set them. They may live
    /// in registers, and their words hold nothing of use between calls. It writes no others but
    /// those that it always saves.
    pub private: FixedBitSet,
    /// Whether a pointer may name one of its locals.
    pub addressed: bool,
}

/// Where every function's locals live.
pub(crate) struct Plan {
    /// One for each function.
    pub homes: Vec<Home>,
    /// The words needed for the globals and the moved locals, with the padding that lets any
    /// operand be read as a vector.
    pub words: u32,
}

/// Bounds the time and memory that a file with many functions of many locals can ask for.
const MAX_ANALYSED_LOCALS: usize = 1 << 22;

impl Plan {
    pub(crate) fn new(progs: &Progs, optimise: bool) -> Self {
        if optimise { Self::lean(progs) } else { Self::plain(progs) }
    }

    /// The file's own layout, in which a call saves every local.
    fn plain(progs: &Progs) -> Self {
        let home = |locals: &Range<u32>| Home {
            start: locals.start,
            always_saved: 0..locals.end - locals.start,
            private: FixedBitSet::new(),
            addressed: !locals.is_empty(),
        };
        Self {
            homes: progs.functions().iter().map(|function| home(&function.locals)).collect(),
            words: progs.globals.len() as u32 + PADDING,
        }
    }

    /// A layout that behaves as the plain one does, and saves less.
    fn lean(progs: &Progs) -> Self {
        let mut plan = Self::plain(progs);
        let bodies = progs.bodies();
        let locals = |function: usize| {
            let Range { start, end } = progs.functions()[function].locals;
            start as usize..end as usize
        };
        if bodies.iter().map(|body| locals(body.function).len()).sum::<usize>()
            > MAX_ANALYSED_LOCALS
        {
            return plan;
        }
        let Some(mut census) = Census::take(progs, &bodies) else { return plan };

        let mut usages = Vec::new();
        for body in bodies.iter().filter(|body| !locals(body.function).is_empty()) {
            let words = locals(body.function);
            match flow::usage(progs, body) {
                Some(usage) => {
                    census.pin_shared(usage.read_unset.ones().map(|local| words.start + local));
                    usages.push((body.function, usage));
                }
                None => {
                    census.addressed.insert_range(words.clone());
                    census.pin_shared(words);
                }
            }
        }
        for (function, usage) in usages {
            let (words, home) = (locals(function), &mut plan.homes[function]);
            let moves = census.shared.contains_any_in_range(words.clone())
                && !census.pinned.contains_any_in_range(words.clone());
            if moves {
                home.start = plan.words;
                plan.words += words.len() as u32 + PADDING;
            }
            let is_saved = |&local: &usize| match words.start + local {
                word if census.pinned[word] => census.variable[word],
                word if !moves && (census.shared[word] || census.dragged[word]) => {
                    usage.written[local]
                }
                _ => usage.written[local] && usage.exposed[local],
            };
            home.addressed = census.addressed.contains_any_in_range(words.clone());
            home.private = usage.written.ones().filter(|local| !is_saved(local)).collect();
            let mut saved = (0..words.len()).filter(is_saved);
            home.always_saved = saved
                .next()
                .map_or(0..0, |first| first as u32..saved.next_back().unwrap_or(first) as u32 + 1);
        }
        plan
    }
}
