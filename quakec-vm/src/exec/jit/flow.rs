//! What becomes of each slot's value: whether it is needed at all, and in which kind of register.

use fixedbitset::FixedBitSet;

use super::unit::*;

/// These bound the time and memory of the analysis. Structured code settles in a few passes.
const MAX_SLOTS: usize = 4096;
const MAX_PASSES: usize = 32;

/// For each step, some sets of slots as it starts.
pub(super) struct Flow {
    /// Their values may yet be read, by this unit or by other code.
    pub live: Vec<FixedBitSet>,
    /// The unit reads them before it has to give up its registers.
    pub wanted: Vec<FixedBitSet>,
    /// It reads them as floats.
    pub floats: Vec<FixedBitSet>,
    /// How many ways lead to the step from compiled code, or from the interpreter.
    pub arrivals: Vec<u32>,
    pub shared: FixedBitSet,
    /// The shared slots that a pointer may name.
    pub exposed: FixedBitSet,
}

impl Expr {
    /// Visits each slot that it reads, with whether that is as a float.
    fn reads(&self, as_float: bool, visit: &mut impl FnMut(Slot, bool)) {
        match self {
            Self::Const(_) => {}
            Self::Slot(slot) => visit(*slot, as_float),
            Self::Apply(calc, operands) => {
                operands.iter().for_each(|operand| operand.reads(calc.takes_floats(), visit));
            }
        }
    }
}

impl Op {
    fn result(&self) -> Option<Slot> {
        match *self {
            Self::Set { to, .. }
            | Self::Locate { to, .. }
            | Self::Reach { to, .. }
            | Self::Element { to, .. }
            | Self::Fetch { to, .. }
            | Self::SameText { to, .. }
            | Self::Answer { to, .. }
            | Self::Pure { to, .. } => Some(to),
            _ => None,
        }
    }

    fn is_needless(&self, live: &FixedBitSet) -> bool {
        matches!(*self, Self::Set { to, .. } | Self::Fetch { to, .. } if !live[to])
    }

    /// `gives_float` is whether its result will be read as a float.
    fn reads(&self, gives_float: bool, visit: &mut impl FnMut(Slot, bool)) {
        match self {
            Self::Set { value, .. } => value.reads(gives_float, visit),
            Self::Pure { argument, .. } => argument.reads(true, visit),
            Self::Locate { entity: a, field: b, .. }
            | Self::NoteStore { entity: a, field_mask: FieldMask::Of { field: b, .. } }
            | Self::SameText { strings: [a, b], .. } => {
                [a, b].iter().for_each(|operand| operand.reads(false, visit));
            }
            Self::Reach { address: value, .. }
            | Self::Element { word: value, .. }
            | Self::Require(value)
            | Self::NoteStore { entity: value, field_mask: FieldMask::Known(_) }
            | Self::Call(Callee::Value(value)) => value.reads(false, visit),
            Self::Fetch { from, .. } => visit(from.address, false),
            Self::Put { to, value } => {
                visit(to.address, false);
                value.reads(false, visit);
            }
            _ => {}
        }
    }

    /// Whether other code may run or look at memory, or the program may fail, during it.
    fn shows_memory(&self) -> bool {
        match self {
            Self::Fetch { from: pointee, .. } | Self::Put { to: pointee, .. } => pointee.aliases,
            Self::Reach { .. } | Self::Element { .. } | Self::SameText { .. } => true,
            Self::Require(_) | Self::Checkpoint | Self::Call(_) | Self::Perform { .. } => true,
            _ => false,
        }
    }

    fn clobbers_registers(&self) -> bool {
        matches!(
            self,
            Self::Call(_) | Self::Perform { .. } | Self::SameText { .. } | Self::Pure { .. }
        )
    }
}

impl Uses {
    fn apply(&self, live: &mut FixedBitSet) {
        self.writes.iter().for_each(|&slot| live.remove(slot));
        live.extend(self.reads.iter().copied());
    }
}

impl Flow {
    /// Analyses a unit, and takes out the operations whose results are never read.
    /// `None` if it is too large or tangled.
    pub(super) fn new(unit: &mut Unit) -> Option<Self> {
        if unit.slots.len() > MAX_SLOTS {
            return None;
        }
        let order = successors_first(unit);
        let mut shared = FixedBitSet::with_capacity(unit.slots.len());
        let is_shared = |&slot: &Slot| matches!(unit.slots[slot], Storage::Shared { .. });
        shared.extend((0..unit.slots.len()).filter(is_shared));
        // A return restores the saved locals.
        let saved = unit.framing.map_or(0..0, |framing| framing.always_saved.range());
        let (mut returned, mut exposed) = (shared.clone(), shared.clone());
        for (slot, storage) in unit.slots.iter().enumerate() {
            if let Storage::Shared { word, is_hidden } = storage {
                returned.set(slot, !saved.contains(word));
                exposed.set(slot, !is_hidden);
            }
        }

        let before_end = |unit: &Unit, step: &Step, live: &mut FixedBitSet| {
            live.extend(step.kept.iter().copied());
            match &step.end {
                End::Goto(_) => {}
                End::Branch { test, .. } => test.reads(false, &mut |slot, _| live.insert(slot)),
                End::Return => live.union_with(&returned),
                End::Cold { uses, .. } => {
                    uses.apply(live);
                    live.union_with(&shared);
                    let spilled = unit.chain(step.scope).flat_map(|scope| &scope.spilled);
                    live.extend(spilled.filter(|local| !local.is_private).map(|local| local.slot));
                }
            }
        };
        let before = |op: &Op, live: &mut FixedBitSet| {
            // That a shared word goes unread may rest on a constant. If that changes during a call,
            // the interpreter goes on, and needs the locals that the word is made from.
            if op.is_needless(live) && !op.result().is_some_and(|slot| shared[slot]) {
                return;
            }
            op.result().into_iter().for_each(|slot| live.remove(slot));
            op.reads(false, &mut |slot, _| live.insert(slot));
            if let Op::Perform { uses, .. } = op {
                uses.apply(live);
            }
            if op.shows_memory() {
                live.union_with(&shared);
            }
        };
        let live = solve(unit, &order, |step, live| {
            before_end(unit, step, live);
            step.ops.iter().rev().for_each(|op| before(op, live));
        })?;
        for &id in &order {
            let mut after = joined(&unit.steps[id], &live);
            before_end(unit, &unit.steps[id], &mut after);
            let ops = &mut unit.steps[id].ops;
            for index in (0..ops.len()).rev() {
                let is_needless = ops[index].is_needless(&after);
                before(&ops[index], &mut after);
                if is_needless {
                    ops.remove(index);
                }
            }
        }

        let reads = |only_floats: bool| {
            solve(unit, &order, |step, set| {
                match &step.end {
                    End::Cold { .. } => set.clear(),
                    End::Branch { test, .. } if !only_floats => {
                        test.reads(false, &mut |slot, _| set.insert(slot));
                    }
                    _ => {}
                }
                for op in step.ops.iter().rev() {
                    let gives_float = op.result().is_some_and(|slot| set[slot]);
                    op.result().into_iter().for_each(|slot| set.remove(slot));
                    if !only_floats && op.clobbers_registers() {
                        set.clear();
                    }
                    op.reads(gives_float, &mut |slot, as_float| {
                        set.set(slot, set[slot] || as_float || !only_floats);
                    });
                }
            })
        };
        let (wanted, floats) = (reads(false)?, reads(true)?);
        Some(Self { wanted, floats, arrivals: arrivals(unit), live, shared, exposed })
    }
}

/// The union of the sets of a step's successors.
pub(super) fn joined(step: &Step, sets: &[FixedBitSet]) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(sets[0].len());
    step.edges().for_each(|edge| set.union_with(&sets[edge.to]));
    set
}

/// Works backwards until nothing changes. `transfer` turns the set after a step into that before.
fn solve(
    unit: &Unit,
    order: &[StepId],
    transfer: impl Fn(&Step, &mut FixedBitSet),
) -> Option<Vec<FixedBitSet>> {
    let mut set = FixedBitSet::with_capacity(unit.slots.len());
    let mut sets = vec![set.clone(); unit.steps.len()];
    for _ in 0..MAX_PASSES {
        let mut has_changed = false;
        for &id in order {
            set.clear();
            unit.steps[id].edges().for_each(|edge| set.union_with(&sets[edge.to]));
            transfer(&unit.steps[id], &mut set);
            has_changed |= set != sets[id];
            std::mem::swap(&mut set, &mut sets[id]);
        }
        if !has_changed {
            return Some(sets);
        }
    }
    None
}

fn entrances(unit: &Unit) -> impl Iterator<Item = StepId> {
    unit.points.iter().copied().chain([unit.entry])
}

/// The steps that can be reached, each after its successors but for those on a loop.
fn successors_first(unit: &Unit) -> Vec<StepId> {
    let (mut order, mut seen) = (Vec::new(), FixedBitSet::with_capacity(unit.steps.len()));
    let mut stack: Vec<_> = entrances(unit).map(|id| (id, false)).collect();
    while let Some((id, is_done)) = stack.pop() {
        if is_done {
            order.push(id);
        } else if !seen.put(id) {
            stack.push((id, true));
            stack.extend(unit.steps[id].edges().map(|edge| (edge.to, false)));
        }
    }
    order
}

fn arrivals(unit: &Unit) -> Vec<u32> {
    let mut arrivals = vec![0; unit.steps.len()];
    let mut stack: Vec<_> = entrances(unit).collect();
    while let Some(id) = stack.pop() {
        arrivals[id] += 1;
        if arrivals[id] == 1 && !unit.steps[id].is_cold() {
            stack.extend(unit.steps[id].edges().map(|edge| edge.to));
        }
    }
    arrivals
}
