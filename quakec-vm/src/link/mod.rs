//! Decides, before a program runs, where its locals live and which of them a call must save.
//!
//! In QuakeC locals are globals. A call saves all the callee's locals and a return restores them,
//! which a program can observe in three ways: by recursion, by reading a local before setting it,
//! and by sharing words with another function. The machine sees recursion at run time. This module
//! finds the other two, and ends the sharing where it can by giving a function words of its own.
//!
//! A pointer that strayed into those locals would find whatever the interpreter or compiled code had
//! left there. So the locals of a function that never takes their address are *hidden*: through a
//! pointer they read as zero, and cannot be written.

mod census;
mod flow;
mod live;

use std::cell::OnceCell;
use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::progs::{Body, PADDING, Progs};
use census::Census;
use live::Liveness;

/// Where one function's locals live.
pub(crate) struct Home {
    /// The first local's word, counted from the first global. It may lie past the file's globals.
    pub start: u32,
    /// The locals, counted from `start`, that a call saves even when it is no recursion.
    pub always_saved: Range<u32>,
    /// The locals that only the function itself reads, and only after it has set them. They may live
    /// in registers, and their words hold nothing of use between calls. It writes no others but
    /// those that it always saves.
    pub private: FixedBitSet,
    /// Its statements, if they were analysed, and what is worked out from them on demand.
    analysed: Option<(Body, OnceCell<Liveness>)>,
}

impl Home {
    /// Whether the function may read a private local's value after this statement.
    pub(crate) fn is_live_after(&self, progs: &Progs, statement: usize, local: usize) -> bool {
        self.analysed.as_ref().is_some_and(|(body, liveness)| {
            let liveness = liveness.get_or_init(|| Liveness::new(progs, body, &self.private));
            liveness.is_live_after(statement, local)
        })
    }
}

/// Where every function's locals live.
pub(crate) struct Plan {
    /// One for each function.
    pub homes: Vec<Home>,
    /// The words needed for the globals and the moved locals, with the padding that lets any
    /// operand be read as a vector.
    pub words: u32,
    /// Those among them that no pointer reaches.
    pub hidden: FixedBitSet,
}

/// Bounds the time and memory that a file with many functions of many locals can ask for.
const MAX_ANALYSED_LOCALS: usize = 1 << 22;
/// The same, for the bits of every function's [`Liveness`].
const MAX_LIVENESS_BITS: usize = 1 << 31;

impl Plan {
    /// The main program's plan. A program can tell one layout from another, so without `optimise`
    /// it is the same, and only calls differ: they save every local.
    pub(crate) fn new(progs: &Progs, optimise: bool) -> Self {
        let mut plan = Self::lean(progs);
        for (home, function) in plan.homes.iter_mut().zip(progs.functions()).filter(|_| !optimise) {
            home.always_saved = 0..function.locals.len() as u32;
        }
        plan
    }

    /// The file's own layout, in which a call saves every local and a pointer reaches any.
    pub(crate) fn plain(progs: &Progs) -> Self {
        let home = |locals: &Range<u32>| Home {
            start: locals.start,
            always_saved: 0..locals.end - locals.start,
            private: FixedBitSet::new(),
            analysed: None,
        };
        Self {
            homes: progs.functions().iter().map(|function| home(&function.locals)).collect(),
            words: progs.globals.len() as u32 + PADDING,
            hidden: FixedBitSet::new(),
        }
    }

    /// A layout that behaves as the plain one does, and saves less.
    fn lean(progs: &Progs) -> Self {
        let mut plan = Self::plain(progs);
        let bodies = progs.bodies();
        let locals = |body: &Body| {
            let Range { start, end } = progs.functions()[body.function].locals;
            start as usize..end as usize
        };
        if bodies.iter().map(|body| locals(body).len()).sum::<usize>() > MAX_ANALYSED_LOCALS {
            return plan;
        }
        let Some(mut census) = Census::take(progs, &bodies) else { return plan };

        let mut visible = FixedBitSet::with_capacity(plan.words as usize);
        let (mut usages, mut bits) = (Vec::new(), 0);
        for body in bodies.into_iter().filter(|body| !locals(body).is_empty()) {
            let words = locals(&body);
            let size = words.len() * body.statements.len();
            let is_plain = census.addressed.contains_any_in_range(words.clone())
                || bits + size > MAX_LIVENESS_BITS;
            match (!is_plain).then(|| flow::usage(progs, &body)).flatten() {
                Some(usage) => {
                    census.pin_shared(usage.read_unset.ones().map(|local| words.start + local));
                    usages.push((body, usage));
                    bits += size;
                }
                None => {
                    visible.insert_range(words.clone());
                    census.pin_shared(words);
                }
            }
        }
        visible.extend(census.pinned.intersection(&census.variable));

        let first_moved = plan.words as usize;
        for (body, usage) in usages {
            let (words, home) = (locals(&body), &mut plan.homes[body.function]);
            let moves = census.shared.contains_any_in_range(words.clone())
                && !census.pinned.contains_any_in_range(words.clone());
            if moves {
                home.start = plan.words;
                plan.words += words.len() as u32 + PADDING;
            }
            let is_saved = |&local: &usize| match words.start + local {
                word if census.pinned[word] => visible[word],
                word if !moves && (census.shared[word] || census.dragged[word]) => {
                    usage.written[local]
                }
                _ => usage.written[local] && usage.exposed[local],
            };
            home.private = usage.written.ones().filter(|local| !is_saved(local)).collect();
            let mut saved = (0..words.len()).filter(is_saved);
            home.always_saved = saved
                .next()
                .map_or(0..0, |first| first as u32..saved.next_back().unwrap_or(first) as u32 + 1);
            plan.hidden.extend(words.filter(|&word| !visible[word]));
            home.analysed = Some((body, OnceCell::new()));
        }
        plan.hidden.extend(first_moved..plan.words as usize);
        plan
    }
}
