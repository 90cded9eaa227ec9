//! Turns the statements of a function that have run into a [`Unit`], and inlines small callees.

mod arithmetic;
mod calls;
mod control;
mod statements;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Notes;
use super::unit::*;
use crate::exec::code::{Code, ends_block, is_far};
use crate::exec::{BLOCK, Core, Intrinsic, Loaded, Span};
use crate::progs::{Opcode, PARAMETERS, Role};
pub(super) use calls::MAX_INLINED_BODY;

/// A longer function stays with the interpreter, so that asking for one takes little time.
pub(super) const MAX_STATEMENTS: usize = 16 * BLOCK;
/// The words of the spill area that hold values within one statement.
const SCRATCH_WORDS: u32 = 2;
/// The most locals of a call that has no frame.
pub(super) const MAX_UNFRAMED_LOCALS: u32 = 48;
/// How deep calls without frames may nest.
pub(super) const MAX_UNFRAMED_DEPTH: u32 = 4;
pub(super) const SPILL_WORDS: usize =
    (SCRATCH_WORDS + MAX_UNFRAMED_DEPTH * MAX_UNFRAMED_LOCALS) as usize;

/// A unit, and the words whose values it has taken for constants, sorted.
pub(super) fn decode(
    core: &Core,
    program: &Loaded,
    notes: &Notes,
    intrinsics: &[Option<Intrinsic>],
    function: usize,
    (serial, layout): (u16, Layout),
) -> Option<(Unit, Vec<u32>)> {
    [false, true].into_iter().find_map(|framed| {
        let unit = Unit {
            serial,
            layout,
            slots: Vec::new(),
            scopes: Vec::new(),
            steps: Vec::new(),
            entry: 0,
            points: Vec::new(),
            framing: None,
        };
        let mut decoder = Decoder {
            core,
            program,
            notes,
            intrinsics,
            unit,
            slots: FxHashMap::default(),
            constants: Vec::new(),
            allowance: calls::Allowance::default(),
        };
        decoder.root(function, framed)?;
        let Decoder { unit, mut constants, .. } = decoder;
        constants.sort_unstable();
        constants.dedup();
        Some((unit, constants))
    })
}

struct Decoder<'a> {
    core: &'a Core,
    program: &'a Loaded,
    notes: &'a Notes,
    intrinsics: &'a [Option<Intrinsic>],
    unit: Unit,
    /// By whether they are in the spill area, and their word.
    slots: FxHashMap<(bool, u32), Slot>,
    constants: Vec<u32>,
    allowance: calls::Allowance,
}

/// One call's statements, while they are decoded.
struct Body {
    scope: ScopeId,
    function: usize,
    statements: Range<usize>,
    first_step: StepId,
    /// Where an inlined call goes on.
    returns_to: Option<Edge>,
    /// Whether it has a frame. If not, it can make no call that is not inlined.
    is_framed: bool,
    /// Whether a pointer could tell that its locals are not in memory.
    hides_pointees: bool,
    /// Its named locals, and what the calls that it is inlined into [keep](Step::kept).
    kept: Vec<Slot>,
    /// For each statement: whether a jump leads to it, and whether one leads back to it.
    landings: Vec<bool>,
    headers: Vec<bool>,
    looped: Vec<bool>,
    /// For each `CASE`, the `SWITCH` that leads to it.
    switches: FxHashMap<usize, usize>,
}

impl Decoder<'_> {
    fn root(&mut self, function: usize, framed: bool) -> Option<()> {
        let routine = self.program.first_routine + function as u32;
        if framed {
            let locals = self.core.routines[routine as usize].locals;
            let saved = &self.program.homes[function].always_saved;
            let always_saved = match saved.len() as u32 {
                0 => Span::default(),
                words => Span { offset: locals.offset + saved.start * 4, words },
            };
            self.unit.framing = Some(Framing { locals, always_saved, recurses: false });
        }
        self.unit.entry = self.call(function, None, framed, false)?;
        Some(())
    }

    /// Decodes one call of a function, and gives the step that enters it. `None` if it is not to
    /// have a frame and needs one, or cannot be compiled at all.
    fn call(
        &mut self,
        function: usize,
        caller: Option<(&Body, usize, Edge)>,
        is_framed: bool,
        looped: bool,
    ) -> Option<StepId> {
        let (info, home) =
            (&self.program.progs.functions()[function], &self.program.homes[function]);
        let statements = self.notes.bodies[function].clone();
        let scope = self.unit.scopes.len();
        let routine = self.program.first_routine + function as u32;
        let first_local = self.program.placement.globals.start + home.start;
        let outer = caller.map(|(body, statement, _)| (body.scope, statement));
        self.unit.scopes.push(Scope { routine, caller: outer, spilled: Vec::new() });

        let mut ops = Vec::new();
        if self.core.is_sampling() {
            ops.push(Op::Count(routine));
        }
        if !is_framed {
            self.spill_locals(function, scope, &mut ops)?;
        }
        let first_parameter = self.core.memory.globals.start + PARAMETERS;
        let sizes = info.parameter_sizes().iter().zip(0..);
        let words =
            sizes.flat_map(|(&size, at)| (0..size.into()).map(move |word: u32| at * 3 + word));
        for (word, local) in words.zip(first_local..) {
            let value = self.read(scope, first_parameter + word);
            ops.push(Op::Set { to: self.slot(scope, local), value });
        }

        let entry = self.unit.steps.len();
        let is_visible = |word| !self.core.memory.marks.any_hidden(word, 1);
        let is_addressed = self.core.routines[routine as usize].locals.range().any(is_visible);
        let mut body = Body {
            scope,
            function,
            kept: caller.map_or(Vec::new(), |(body, statement, _)| self.kept(body, statement)),
            first_step: entry + 1,
            returns_to: caller.map(|(_, _, edge)| edge),
            is_framed,
            hides_pointees: !is_framed && is_addressed
                || caller.is_some_and(|(body, ..)| body.hides_pointees),
            landings: vec![false; statements.len()],
            headers: vec![false; statements.len()],
            looped: vec![looped; statements.len()],
            switches: FxHashMap::default(),
            statements,
        };
        self.survey(&mut body)?;
        // An error shows those that have names.
        let named = home
            .private
            .ones()
            .filter(|&it| self.program.progs.is_named(info.locals.start + it as u32));
        let first = self.program.placement.globals.start + home.start;
        for local in Vec::from_iter(named) {
            body.kept.push(self.slot(scope, first + local as u32));
        }
        let step = |statement, ops, end| Step {
            statement,
            scope,
            carries: false,
            ops,
            end,
            kept: Vec::new(),
        };
        let first = End::Goto(Edge { to: body.first_step, counts: 0 });
        self.unit.steps.push(step(body.statements.start, ops, first));
        let blank = |statement| step(statement, Vec::new(), End::Return);
        self.unit.steps.extend(body.statements.clone().map(blank));
        for (offset, index) in body.statements.clone().enumerate() {
            let (id, mut ops) = (body.first_step + offset, Vec::new());
            let end = match self.program.progs.verified(index) {
                Some(opcode) if self.notes.has_run[index] => {
                    if body.headers[offset] {
                        ops.push(Op::Checkpoint);
                        self.unit.points.push(id);
                    }
                    let returns = matches!(opcode, Opcode::RETURN | Opcode::DONE);
                    let leaves = returns || opcode.arguments().is_some();
                    if self.core.is_sampling() && (leaves || body.headers[offset]) {
                        ops.push(Op::Poll);
                    }
                    self.statement(&body, index, opcode, &mut ops)?
                }
                _ => self.cold(&body, index),
            };
            let kept = match self.program.progs.verified(index) {
                Some(opcode) if opcode.arguments().is_some() => self.kept(&body, index),
                Some(Opcode::RETURN | Opcode::DONE) => Vec::new(),
                _ => body.kept.clone(),
            };
            let step = &mut self.unit.steps[id];
            (step.ops, step.end, step.kept) = (ops, end, kept);
            step.carries |= body.looped[offset] || !is_framed;
        }
        Some(entry)
    }

    /// What a statement that calls must [keep](Step::kept).
    fn kept(&mut self, body: &Body, statement: usize) -> Vec<Slot> {
        let (program, mut kept) = (self.program, body.kept.clone());
        let home = &program.homes[body.function];
        let first = program.placement.globals.start + home.start;
        let is_live = |&local: &usize| home.is_live_after(&program.progs, statement, local);
        let live = home.private.ones().filter(is_live);
        kept.extend(live.map(|local| self.slot(body.scope, first + local as u32)));
        let spilled = self.unit.scopes[body.scope].spilled.iter();
        kept.extend(spilled.filter(|local| !local.is_private).map(|local| local.slot));
        kept
    }

    /// Gives a call without a frame its own copy of each local that it might change.
    fn spill_locals(&mut self, function: usize, scope: ScopeId, ops: &mut Vec<Op>) -> Option<()> {
        let home = &self.program.homes[function];
        let count = self.program.progs.functions()[function].locals.len() as u32;
        let depth = self.unit.chain(scope).count() as u32 - u32::from(self.unit.framing.is_some());
        if count > MAX_UNFRAMED_LOCALS || depth > MAX_UNFRAMED_DEPTH {
            return None;
        }
        let mut spilled = Vec::new();
        for local in 0..count {
            let word = self.program.placement.globals.start + home.start + local;
            let is_private = home.private.contains(local as usize);
            if is_private || home.always_saved.contains(&local) && !self.is_constant(word) {
                let slot = self.spill(SCRATCH_WORDS + (depth - 1) * MAX_UNFRAMED_LOCALS + local);
                if !is_private {
                    ops.push(Op::Set { to: slot, value: self.read(scope, word) });
                }
                spilled.push(Spilled { word, slot, is_private });
            }
        }
        self.unit.scopes[scope].spilled = spilled;
        Some(())
    }

    /// Finds a body's landings, loops and cases. `None` if it has a loop and no frame, or a `CASE`
    /// that can be reached otherwise than from one `SWITCH`.
    fn survey(&self, body: &mut Body) -> Option<()> {
        let (progs, start) = (&self.program.progs, body.statements.start);
        let is_case = |index: usize| {
            body.statements.contains(&index)
                && matches!(progs.verified(index), Some(Opcode::CASE | Opcode::CASERANGE))
        };
        let mut is_tangled = is_case(start);
        for index in body.statements.clone() {
            let Some(opcode) = progs.verified(index) else { continue };
            is_tangled |= opcode.falls_through() && !is_case(index) && is_case(index + 1);
            let target = progs.statements[index].target(index);
            let Some(target) = target.filter(|to| body.statements.contains(to)) else { continue };
            body.landings[target - start] = true;
            if target <= index && self.notes.has_run[index] && self.notes.has_run[target] {
                body.headers[target - start] = true;
                // A `CASE` jumps back, but is no loop.
                if !is_case(index) {
                    body.looped[target - start..=index - start].fill(true);
                }
                is_tangled |= !body.is_framed;
            }
            for case in (target..).take_while(|&case| is_case(case)) {
                is_tangled |= !opcode.is_switch() || body.switches.insert(case, index).is_some();
                if is_tangled {
                    return None;
                }
            }
        }
        if is_tangled { None } else { Some(()) }
    }

    fn cold(&mut self, body: &Body, index: usize) -> End {
        let (mut uses, mut edges) = (self.uses(body, index), Vec::new());
        let Some(opcode) = self.program.progs.verified(index) else {
            return End::Cold { uses, edges };
        };
        if let Some(&switch) = body.switches.get(&index) {
            uses.reads.extend(self.uses(body, switch).reads);
        }
        let target = self.program.progs.statements[index].target(index);
        for to in target.into_iter().chain(opcode.falls_through().then_some(index + 1)) {
            edges.push(self.edge(body, to, 0));
        }
        edges.extend(body.returns_to.filter(|_| matches!(opcode, Opcode::RETURN | Opcode::DONE)));
        End::Cold { uses, edges }
    }

    fn uses(&mut self, body: &Body, index: usize) -> Uses {
        let mut uses = Uses::default();
        let Some(opcode) = self.program.progs.verified(index) else { return uses };
        for (&role, first) in opcode.roles().iter().zip(self.operands(index)) {
            for word in first..first + if role == Role::Any3 { 3 } else { role.words() } {
                // Every shared word counts as read.
                if self.spilled(body.scope, word).is_some() || self.is_private(word) {
                    let slot = self.slot(body.scope, word);
                    if matches!(role, Role::Write(_)) { &mut uses.writes } else { &mut uses.reads }
                        .push(slot);
                }
            }
        }
        uses
    }

    /// The words of memory that a statement's operands name.
    fn operands(&self, index: usize) -> [u32; 3] {
        let [a, b, c] = self.program.code.operands(index);
        if Code::single(&self.program.progs, index).swaps { [b, a, c] } else { [a, b, c] }
    }

    /// The way to the next statement.
    fn onward(&mut self, body: &Body, index: usize) -> Edge {
        self.edge(body, index + 1, ends_block(index).into())
    }

    /// The way that a statement's jump takes.
    fn jump(&mut self, body: &Body, index: usize) -> Option<Edge> {
        let target = self.program.progs.statements[index].target(index)?;
        let is_goto = self.program.progs.verified(index) == Some(Opcode::GOTO);
        let pays_for_block = ends_block(index) && !is_goto;
        Some(self.edge(body, target, u32::from(pays_for_block) + u32::from(is_far(index, target))))
    }

    fn edge(&mut self, body: &Body, to: usize, counts: u32) -> Edge {
        if body.statements.contains(&to) {
            return Edge { to: body.first_step + to - body.statements.start, counts };
        }
        // A program that leaves a body has no private locals, so nothing more need be known.
        let end = End::Cold { uses: Uses::default(), edges: Vec::new() };
        let (ops, kept) = Default::default();
        let step = Step { statement: to, scope: body.scope, carries: false, ops, end, kept };
        self.unit.steps.push(step);
        Edge { to: self.unit.steps.len() - 1, counts }
    }

    fn is_constant(&self, word: u32) -> bool {
        self.core.memory.marks.any_constant(word, 1)
    }

    /// Whether a word is a private local of the unit's own function, in its frame.
    fn is_private(&self, word: u32) -> bool {
        let function = self.unit.scopes[0].routine - self.program.first_routine;
        self.unit.framing.is_some_and(|Framing { locals, .. }| {
            let private = &self.program.homes[function as usize].private;
            locals.range().contains(&word) && private.contains((word - locals.offset / 4) as usize)
        })
    }

    fn spilled(&self, scope: ScopeId, word: u32) -> Option<Slot> {
        let mut all = self.unit.chain(scope).flat_map(|scope| &scope.spilled);
        all.find(|local| local.word == word).map(|local| local.slot)
    }

    fn read(&mut self, scope: ScopeId, word: u32) -> Expr {
        if self.is_constant(word) {
            self.constants.push(word);
            return Expr::Const(self.core.memory.get(word));
        }
        Expr::Slot(self.slot(scope, word))
    }

    fn slot(&mut self, scope: ScopeId, word: u32) -> Slot {
        self.spilled(scope, word).unwrap_or_else(|| {
            let storage = match self.is_private(word) {
                true => Storage::Private(word),
                false => {
                    Storage::Shared { word, is_hidden: self.core.memory.marks.any_hidden(word, 1) }
                }
            };
            self.intern((false, word), storage)
        })
    }

    fn spill(&mut self, word: u32) -> Slot {
        self.intern((true, word), Storage::Spill(word))
    }

    fn intern(&mut self, key: (bool, u32), storage: Storage) -> Slot {
        *self.slots.entry(key).or_insert_with(|| {
            self.unit.slots.push(storage);
            self.unit.slots.len() - 1
        })
    }
}
