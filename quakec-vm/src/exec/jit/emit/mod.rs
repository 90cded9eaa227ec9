//! Writes a [`Unit`] as Cranelift's instructions.
//!
//! Steps are followed as trees that start where paths meet. Within a tree a value stays in a
//! register, and is stored only when something may look for it in memory. Where paths meet all
//! that is live is in memory, and in a loop the most wanted values come along in registers too.

mod access;
mod cache;
mod frames;
mod values;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, I8, I32, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, InstBuilder, JumpTableData, MemFlagsData, SigRef, Signature, Type,
    Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder};
use fixedbitset::FixedBitSet;

use super::abi::{self, offsets};
use super::flow::{Flow, joined};
use super::unit::*;
use cache::Cache;
use values::Held;

const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();
/// The most values that come along in registers where paths meet.
const MAX_CARRIED: usize = 14;

pub(super) fn signature(convention: CallConv, parameters: &[Type], results: &[Type]) -> Signature {
    let list = |types: &[Type]| types.iter().copied().map(AbiParam::new).collect();
    Signature { params: list(parameters), returns: list(results), call_conv: convention }
}

/// Fills a function whose signature is [`abi::Code`]'s, and gives its exits. `detour` is the
/// address of the code that calls a function and keeps every register.
pub(super) fn emit(
    builder: &mut FunctionBuilder<'_>,
    unit: &Unit,
    flow: &Flow,
    detour: usize,
) -> Vec<Exit> {
    let start = builder.create_block();
    builder.append_block_params_for_function_params(start);
    builder.switch_to_block(start);
    let &[core, memory, selector] = builder.block_params(start) else { unreachable!() };
    let [leave, epilogue] = [(); 2].map(|()| builder.create_block());
    let [status, budget] = [leave, epilogue].map(|block| builder.append_block_param(block, I32));
    builder.set_cold_block(leave);

    let mut emitter = Emitter {
        b: builder,
        unit,
        flow,
        core,
        memory,
        detour,
        leave,
        epilogue,
        signatures: Vec::new(),
        meetings: vec![None; unit.steps.len()],
        pending: Vec::new(),
        exits: Vec::new(),
        cache: Cache::default(),
        step: unit.entry,
        guard_exit: None,
        is_aside: false,
    };
    emitter.dispatch(selector);
    while let Some((block, cache, task)) = emitter.pending.pop() {
        emitter.b.switch_to_block(block);
        emitter.cache = cache;
        emitter.follow(task);
    }
    emitter.b.switch_to_block(epilogue);
    emitter.epilogue(budget);
    emitter.b.switch_to_block(leave);
    emitter.ins().return_(&[status]);
    emitter.b.seal_all_blocks();
    emitter.exits
}

enum Task {
    Take(Edge),
    Run(StepId),
}

/// A step where paths meet.
#[derive(Clone)]
struct Meeting {
    block: Block,
    carried: Vec<(Slot, Type)>,
}

struct Emitter<'a, 'f> {
    b: &'a mut FunctionBuilder<'f>,
    unit: &'a Unit,
    flow: &'a Flow,
    core: Value,
    memory: Value,
    detour: usize,
    /// Returns the status that it is given, and touches nothing.
    leave: Block,
    /// Returns from the function, and is given what is left of the budget.
    epilogue: Block,
    signatures: Vec<(Signature, SigRef)>,
    meetings: Vec<Option<Meeting>>,
    pending: Vec<(Block, Cache, Task)>,
    exits: Vec<Exit>,
    cache: Cache,
    step: StepId,
    /// Where this step's guards go when they fail.
    guard_exit: Option<(Reason, Block)>,
    /// Whether the current path is a rare one.
    is_aside: bool,
}

impl<'f> Emitter<'_, 'f> {
    fn ins(&mut self) -> FuncInstBuilder<'_, 'f> {
        self.b.ins()
    }

    fn int(&mut self, bits: u32) -> Value {
        self.ins().iconst(I32, i64::from(bits))
    }

    fn address(&mut self, address: usize) -> Value {
        self.ins().iconst(I64, address as i64)
    }

    fn load_core(&mut self, kind: Type, offset: usize) -> Value {
        self.b.ins().load(kind, MEMORY, self.core, offset as i32)
    }

    fn store_core(&mut self, offset: usize, value: Value) {
        self.b.ins().store(MEMORY, value, self.core, offset as i32);
    }

    fn cold_block(&mut self) -> Block {
        let block = self.b.create_block();
        self.b.set_cold_block(block);
        block
    }

    /// A block for more of the current path.
    fn next_block(&mut self) -> Block {
        if self.is_aside { self.cold_block() } else { self.b.create_block() }
    }

    /// Goes on in a new block if `flag` is not 0, and otherwise to `other`.
    fn unless(&mut self, flag: Value, other: Block) {
        let next = self.next_block();
        self.ins().brif(flag, next, &[], other, &[]);
        self.b.switch_to_block(next);
    }

    fn call(&mut self, code: Value, arguments: &[Value], result: Option<Type>) -> Option<Value> {
        self.call_by(self.b.func.signature.call_conv, code, arguments, result)
    }

    fn call_by(
        &mut self,
        convention: CallConv,
        code: Value,
        arguments: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        let types: Vec<_> = arguments.iter().map(|&x| self.b.func.dfg.value_type(x)).collect();
        let wanted = signature(convention, &types, result.as_slice());
        let known = self.signatures.iter().find(|(known, _)| *known == wanted).map(|known| known.1);
        let signature = known.unwrap_or_else(|| {
            let signature = self.b.import_signature(wanted.clone());
            self.signatures.push((wanted, signature));
            signature
        });
        let call = self.ins().call_indirect(signature, code, arguments);
        self.b.inst_results(call).first().copied()
    }

    /// Starts a call, or goes on with one at the point that `selector` names.
    fn dispatch(&mut self, selector: Value) {
        let mut points = Vec::new();
        for &to in &self.unit.points {
            let block = self.cold_block();
            self.pending.push((block, Cache::default(), Task::Take(Edge { to, counts: 0 })));
            points.push(self.b.func.dfg.block_call(block, &[]));
        }
        if let Some((&last, others)) = points.split_last() {
            let resume = self.cold_block();
            let starts =
                self.ins().icmp_imm_u(IntCC::UnsignedLessThan, selector, i64::from(abi::RESUME));
            self.unless(starts, resume);
            let start = self.b.current_block().expect("`unless` made it");
            self.b.switch_to_block(resume);
            let point = self.ins().iadd_imm_s(selector, -i64::from(abi::RESUME));
            let table = self.b.create_jump_table(JumpTableData::new(last, others));
            self.ins().br_table(point, table);
            self.b.switch_to_block(start);
        }
        self.prologue();
        self.follow(Task::Run(self.unit.entry));
    }

    /// Emits one path to its end, and leaves the paths that branch off for later.
    fn follow(&mut self, mut task: Task) {
        loop {
            self.step = match task {
                Task::Run(id) => id,
                Task::Take(Edge { to, counts }) => {
                    self.cache.counts += counts;
                    if self.unit.steps[to].is_cold() {
                        return self.exit(to, Reason::Cold);
                    } else if self.flow.arrivals[to] > 1 {
                        return self.meet(to);
                    }
                    to
                }
            };
            let step = &self.unit.steps[self.step];
            self.guard_exit = None;
            self.tidy();
            step.ops.iter().for_each(|op| self.operate(op));
            task = Task::Take(match step.end {
                End::Goto(edge) => edge,
                End::Branch { ref test, taken, otherwise } => self.branch(test, taken, otherwise),
                End::Return => {
                    self.flush_for_return();
                    self.cache.counts += 1;
                    let left = self.budget_left();
                    self.b.ins().jump(self.epilogue, &[left.into()]);
                    return;
                }
                End::Cold { .. } => unreachable!("an edge to a cold step is an exit"),
            });
        }
    }

    /// Gives the edge to go on with.
    fn branch(&mut self, test: &Expr, taken: Edge, otherwise: Edge) -> Edge {
        let (flag, is_negated) = match self.evaluate(test, I32) {
            Held::Const(holds) => return if holds != 0 { taken } else { otherwise },
            held => self.flag(held),
        };
        if [taken, otherwise].iter().any(|edge| self.unit.steps[edge.to].is_cold()) {
            self.flush_old();
        }
        let (set, clear) = if is_negated { (otherwise, taken) } else { (taken, otherwise) };
        let [if_set, if_clear] =
            [set, clear].map(|edge| match self.unit.steps[edge.to].is_cold() {
                true => self.cold_block(),
                false => self.b.create_block(),
            });
        self.ins().brif(flag, if_set, &[], if_clear, &[]);
        let mut other = self.cache.clone();
        other.learn(flag, true);
        self.pending.push((if_set, other, Task::Take(set)));
        self.cache.learn(flag, false);
        self.b.switch_to_block(if_clear);
        clear
    }

    fn meet(&mut self, id: StepId) {
        let Meeting { block, carried } = self.meetings[id].clone().unwrap_or_else(|| self.plan(id));
        self.cache.keep(&self.flow.live[id]);
        self.flush(|_| true);
        let values = carried.iter().map(|&(slot, kind)| self.value(&Expr::Slot(slot), kind));
        let mut arguments: Vec<_> = values.map(BlockArg::from).collect();
        match self.unit.steps[id].carries {
            true => arguments.push(self.budget_left().into()),
            false => self.pay(),
        }
        self.ins().jump(block, &arguments);
    }

    fn plan(&mut self, id: StepId) -> Meeting {
        let (block, mut cache, mut carried) = (self.b.create_block(), Cache::default(), Vec::new());
        if self.unit.steps[id].carries {
            // A global that this path has not touched is as cheap to load afterwards.
            let is_worthwhile =
                |&slot: &Slot| !self.flow.exposed[slot] || self.cache.is_dirty(slot);
            for slot in self.flow.wanted[id].ones().filter(is_worthwhile).take(MAX_CARRIED) {
                let kind = if self.flow.floats[id][slot] { F32 } else { I32 };
                cache.remember(slot, Held::of(self.b.append_block_param(block, kind), kind));
                carried.push((slot, kind));
            }
            cache.budget = Some(self.b.append_block_param(block, I32));
        }
        self.pending.push((block, cache, Task::Run(id)));
        self.meetings[id].insert(Meeting { block, carried }).clone()
    }

    /// The budget, less what the path so far has cost.
    fn budget_left(&mut self) -> Value {
        let budget = self.cache.budget.unwrap_or_else(|| self.load_core(I32, offsets::BUDGET));
        match self.cache.counts {
            0 => budget,
            counts => {
                let counts = self.int(counts);
                self.ins().isub(budget, counts)
            }
        }
    }

    /// Brings the budget in memory up to date.
    fn pay(&mut self) {
        if self.cache.counts > 0 || self.cache.budget.is_some() {
            let left = self.budget_left();
            self.store_core(offsets::BUDGET, left);
            (self.cache.budget, self.cache.counts) = (None, 0);
        }
    }

    /// Ends the block by handing the step to the interpreter.
    fn exit(&mut self, id: StepId, reason: Reason) {
        let (step, live) = (&self.unit.steps[id], &self.flow.live[id]);
        let cache = self.cache.clone();
        self.cache.keep(live);
        self.flush(|_| true);
        if let Some(budget) = self.cache.budget {
            self.store_core(offsets::BUDGET, budget);
        }
        self.cache = cache;

        let mut calls: Vec<_> =
            self.unit.chain(step.scope).map(|it| self.unframed(it, live)).collect();
        if self.unit.framing.is_some() {
            calls.pop();
        }
        calls.reverse();
        self.leave_by(Exit { statement: step.statement, reason, counts: self.cache.counts, calls });
    }

    fn leave_by(&mut self, exit: Exit) {
        let status = self.int(abi::exit_status(self.unit.serial, self.exits.len()));
        self.exits.push(exit);
        self.b.ins().jump(self.leave, &[status.into()]);
    }

    fn unframed(&self, scope: &Scope, live: &FixedBitSet) -> Unframed {
        let locals = scope.spilled.iter().filter(|local| live[local.slot]);
        let locals = locals.filter_map(|local| match self.unit.slots[local.slot] {
            Storage::Spill(word) => Some((word, local.word)),
            _ => None,
        });
        let caller = scope.caller.map(|(_, statement)| statement);
        Unframed { routine: scope.routine, caller, locals: locals.collect() }
    }

    /// Goes on if `flag` is not 0, and otherwise leaves this step to the interpreter.
    fn guard(&mut self, flag: Value, reason: Reason) {
        if let Some((_, exit)) = self.guard_exit.filter(|&(known, _)| known == reason) {
            return self.unless(flag, exit);
        }
        self.flush_old();
        let (exit, next) = (self.cold_block(), self.next_block());
        self.ins().brif(flag, next, &[], exit, &[]);
        self.b.switch_to_block(exit);
        self.exit(self.step, reason);
        self.b.switch_to_block(next);
        self.guard_exit = Some((reason, exit));
    }

    /// The type in which the rest of the unit wants a slot that this step sets.
    fn wanted_type(&self, slot: Slot) -> Type {
        let mut edges = self.unit.steps[self.step].edges();
        if edges.any(|edge| self.flow.floats[edge.to][slot]) { F32 } else { I32 }
    }

    fn operate(&mut self, op: &Op) {
        match *op {
            Op::Set { to, ref value } => {
                let held = self.evaluate(value, self.wanted_type(to));
                self.cache.set(to, held);
            }
            Op::Locate { to, ref entity, ref field, words } => {
                self.locate(to, entity, field, words)
            }
            Op::NoteStore { ref entity, ref field_mask } => self.note_store(entity, field_mask),
            Op::Reach { to, ref address, words, writing } => {
                self.reach(to, address, words, writing)
            }
            Op::Element { to, ref word, words, ref within } => {
                self.element(to, word, words, within)
            }
            Op::Fetch { to, from } => self.fetch(to, from),
            Op::Put { to, ref value } => self.put(to, value),
            Op::SameText { to, ref strings } => self.same_text(to, strings),
            Op::Require(ref test) => {
                let held = self.evaluate(test, I32);
                let flag = self.truth(held);
                self.guard(flag, Reason::Guard);
            }
            Op::Pure { to, function, ref argument } => {
                let (argument, function) = (self.value(argument, F32), self.address(function));
                self.cache.forget_clean();
                let result = self.call(function, &[argument], Some(F32));
                self.cache.set(to, Held::Float(result.expect("it has one")));
            }
            Op::Answer { to, address } => {
                let address = self.address(address);
                let bits = self.ins().atomic_load(I32, MemFlagsData::trusted(), address);
                let value = self.ins().bitcast(F32, MemFlagsData::new(), bits);
                let is_number = self.ins().fcmp(FloatCC::Ordered, value, value);
                let has_changed = self.load_core(I8, offsets::TABLE_CHANGED);
                let flag = self.ins().icmp(IntCC::UnsignedGreaterThan, is_number, has_changed);
                self.guard(flag, Reason::Guard);
                self.cache.set(to, Held::Float(value));
            }
            Op::Switch { opcode, word } => {
                for (offset, bits) in offsets::SWITCH.into_iter().zip([opcode, word * 4]) {
                    let value = self.int(bits);
                    self.store_core(offset, value);
                }
            }
            Op::Checkpoint => {
                let budget = self.budget_left();
                let slack = i64::from(abi::SLACK);
                let flag = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, budget, slack);
                self.guard(flag, Reason::Pause);
            }
            Op::Poll => {
                let clock = self.address(self.unit.layout.clock);
                let now = self.ins().atomic_load(I64, MemFlagsData::trusted(), clock);
                let seen = self.load_core(I64, offsets::CLOCK_SEEN);
                let flag = self.ins().icmp(IntCC::Equal, now, seen);
                self.guard(flag, Reason::Pause);
            }
            Op::Count(routine) => self.count(routine),
            Op::Call(ref callee) => {
                let step = &self.unit.steps[self.step];
                let mut live = joined(step, &self.flow.live);
                live.extend(step.kept.iter().copied());
                self.call_out(callee, &live);
            }
            Op::Perform { handler, .. } => self.perform(handler),
        }
    }
}
