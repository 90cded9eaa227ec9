//! Walks back from a call, through its callers, to the loads of fields that reach an argument.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::exec::{Core, Loaded};
use crate::progs::{Opcode, PARAMETERS, RETURN, Role};
use crate::{FunctionInfo, Location};

/// Bounds on one question, which no program can make slow or deep.
const MAX_STEPS: usize = 50_000;
const MAX_DEPTH: usize = 24;
const MAX_CALLERS: usize = 8;

/// Each is the fields that lead from `self`, and so is empty for `self` itself.
pub(super) type Paths = BTreeSet<Vec<u32>>;

#[derive(Clone, Copy, PartialEq)]
enum Want {
    /// Whatever one word was worked out from.
    Word,
    /// The same for a value of unknown size, by its first word.
    Whole,
    /// Only what the word is a copy of.
    Entity,
}

/// A function that is stopped at a call.
struct Frame<'a> {
    program: &'a Loaded,
    function: &'a FunctionInfo,
    body: Range<usize>,
    call: usize,
    this: Option<u32>,
    /// The statements that jump to each.
    jumps: FxHashMap<usize, Vec<usize>>,
}

struct Walk<'a> {
    core: &'a Core,
    steps: usize,
    depth: usize,
}

pub(super) fn argument(core: &Core, stack: &[Location], index: u32) -> Paths {
    let frames = frames(core, stack);
    let Some(innermost) = frames.first().filter(|_| index < 8) else { return Paths::new() };
    Walk { core, steps: 0, depth: 0 }.argument(&frames, innermost.call, index, 0, Want::Word)
}

pub(super) fn conditions(core: &Core, stack: &[Location]) -> Paths {
    let (frames, mut paths) = (frames(core, stack), Paths::new());
    let mut walk = Walk { core, steps: 0, depth: 0 };
    for (inner, frame) in frames.iter().enumerate() {
        for at in frame.body.start..frame.call {
            let statement = &frame.program.progs.statements[at];
            if let [(Role::Read(_), tested), (Role::Jump, _), _] =
                Vec::from_iter(statement.uses())[..]
            {
                paths.extend(walk.value(&frames[inner..], at, tested, Want::Whole));
            }
        }
    }
    paths
}

fn frames<'a>(core: &'a Core, stack: &[Location]) -> Vec<Frame<'a>> {
    stack.iter().take(MAX_CALLERS).map_while(|location| Frame::at(core, location)).collect()
}

impl<'a> Frame<'a> {
    fn at(core: &'a Core, location: &Location) -> Option<Self> {
        let call = location.statement as usize;
        core.programs().find_map(|(_, program)| {
            let progs = &program.progs;
            let body = progs.bodies().into_iter().find(|body| body.statements.contains(&call))?;
            let (function, body) = (&progs.functions()[body.function], body.statements);
            let this = progs.globals().iter().find(|it| it.name == "self").map(|it| it.offset);
            let mut jumps: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for at in body.clone() {
                progs.statements[at]
                    .target(at)
                    .into_iter()
                    .for_each(|to| jumps.entry(to).or_default().push(at));
            }
            (function.name == location.function).then_some(Self {
                program,
                function,
                body,
                call,
                this,
                jumps,
            })
        })
    }

    /// The globals that a statement sets.
    fn result(&self, at: usize) -> Range<u32> {
        let statement = &self.program.progs.statements[at];
        if statement.opcode().and_then(Opcode::arguments).is_some() {
            return RETURN..RETURN + 3;
        }
        let written =
            statement.uses().find(|(role, _)| matches!(role, Role::Write(_) | Role::Modify(_)));
        written.map_or(0..0, |(role, global)| global..global.saturating_add(role.words()))
    }

    fn before(&self, at: usize) -> impl Iterator<Item = usize> {
        let falls = |&at: &usize| {
            self.program.progs.statements[at].opcode().is_some_and(Opcode::falls_through)
        };
        let previous = (at > self.body.start).then(|| at - 1).filter(falls);
        previous.into_iter().chain(self.jumps.get(&at).into_iter().flatten().copied())
    }

    /// Which parameter a global is part of, and which of its words.
    fn parameter(&self, global: u32) -> Option<(u32, u32)> {
        let sizes = self.function.parameter_sizes().iter().zip(0..);
        let mut words =
            sizes.flat_map(|(&size, index)| (0..size.into()).map(move |word| (index, word)));
        words.nth(global.checked_sub(self.function.locals.start)? as usize)
    }
}

impl Walk<'_> {
    /// In each of these, the statement is of the first of `frames`, and the rest are its callers.
    fn argument(
        &mut self,
        frames: &[Frame<'_>],
        call: usize,
        index: u32,
        word: u32,
        want: Want,
    ) -> Paths {
        let statement = &frames[0].program.progs.statements[call];
        // Hexen 2's calls name their first two arguments themselves.
        let named =
            statement.uses().nth(index as usize + 1).filter(|(role, _)| *role == Role::Any3);
        let global = named.map_or(PARAMETERS + 3 * index, |(_, global)| global);
        self.value(frames, call, global.saturating_add(word), want)
    }

    /// Where a global's value comes from, as it stands before a statement.
    fn value(&mut self, frames: &[Frame<'_>], at: usize, global: u32, want: Want) -> Paths {
        let (frame, mut paths) = (&frames[0], Paths::new());
        if frame.this == Some(global) {
            return [Vec::new()].into();
        } else if self.depth == MAX_DEPTH {
            return paths;
        }
        self.depth += 1;
        let (mut pending, mut visited) = (vec![at], FxHashSet::default());
        while let Some(at) = pending.pop().filter(|_| self.steps < MAX_STEPS) {
            self.steps += 1;
            if at == frame.body.start
                && let (Some((index, word)), [_, caller, ..]) = (frame.parameter(global), frames)
            {
                paths.extend(self.argument(&frames[1..], caller.call, index, word, want));
            }
            for earlier in frame.before(at).filter(|&earlier| visited.insert(earlier)) {
                if frame.result(earlier).contains(&global) {
                    paths.extend(self.result(frames, earlier, global, want));
                } else {
                    pending.push(earlier);
                }
            }
        }
        self.depth -= 1;
        paths
    }

    /// Where the value that a statement gives a global comes from.
    fn result(&mut self, frames: &[Frame<'_>], at: usize, global: u32, want: Want) -> Paths {
        use Opcode::*;
        let (frame, result) = (&frames[0], frames[0].result(at));
        let statement = &frame.program.progs.statements[at];
        let (Some(opcode), [a, b, _]) = (statement.opcode(), statement.operands) else {
            return Paths::new();
        };
        let (size, word) = (result.len() as u32, global - result.start);
        let words = if want == Want::Whole { 0..size } else { word..word + 1 };
        if matches!(
            opcode,
            LOAD_F | LOAD_V | LOAD_S | LOAD_ENT | LOAD_FLD | LOAD_FNC | LOAD_I | LOAD_I64
        ) {
            let Some(field) = self.constant(frame, b) else { return Paths::new() };
            let holders = self.value(frames, at, a, Want::Entity);
            let path =
                |holder: &Vec<u32>, word| [&holder[..], &[field.saturating_add(word)]].concat();
            return words.flat_map(|word| holders.iter().map(move |it| path(it, word))).collect();
        } else if want == Want::Entity && !matches!(opcode, STORE_F | STORE_V | STORE_ENT | STORE_I)
        {
            return Paths::new();
        } else if let Some(count) = opcode.arguments() {
            return (0..count)
                .flat_map(|index| self.argument(frames, at, index, 0, Want::Whole))
                .collect();
        }
        let want = if want == Want::Entity { want } else { Want::Word };
        let read =
            statement.uses().filter(|(role, _)| matches!(role, Role::Read(_) | Role::Modify(_)));
        let inputs = read.flat_map(|(role, global)| {
            // An operation on vectors works on each component apart.
            let words = if role.words() == size { words.clone() } else { 0..role.words() };
            words.map(move |word| global.saturating_add(word))
        });
        inputs.flat_map(|input| self.value(frames, at, input, want)).collect()
    }

    /// A global's value, if the function neither owns nor sets it.
    fn constant(&mut self, frame: &Frame<'_>, global: u32) -> Option<u32> {
        self.steps += frame.body.len() / 16;
        let varies = frame.function.locals.contains(&global)
            || frame.body.clone().any(|at| frame.result(at).contains(&global));
        Some(
            self.core.memory.get(frame.program.placement.checked_word(global).filter(|_| !varies)?),
        )
    }
}
