//! Decides when a function is compiled, and leads the interpreter to its code.
//!
//! Samples of the interpreter warm a function. A warm one is *probed*: each statement stops once,
//! to show that it has run. A hot one is compiled, and its entry and points then stop for good.
//! Exits to statements that had not run warm it again.

use std::ops::Range;
use std::sync::Arc;

use cranelift_codegen::isa::OwnedTargetIsa;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Notes;
use super::compiler::{self, Compiled, Worker};
use super::decode::{MAX_INLINED_BODY, MAX_STATEMENTS, decode};
use super::native::{Code, Native, RESUME, uncompiled};
use super::unit::{Exit, Layout, Reason};
use crate::exec::select::Choice;
use crate::exec::{self, Core, Instr, Intrinsic, Loaded};
use crate::memory::Constants;
use crate::progs::{RESERVED, Role};
use crate::{Config, Function, Jit, Program};

/// What an exit counts as, in turns of the interpreter.
const EXIT_TURNS: u32 = 8;
/// A guard that has failed this often is irregular.
const MAX_FAILURES: u8 = 32;
/// Bounds the code of one machine, at about 64 MiB.
const MAX_COMPILED_STEPS: usize = 1 << 20;

/// A function is compiled once it has run about as long as that takes: in turns, for a function
/// and for each of its statements that has run.
#[derive(Clone, Copy)]
struct Price {
    function: u32,
    statement: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Cold,
    /// Probed, and if it has code, that is out of date.
    Warm,
    /// Its unit is with the worker, or is running and covers all that is known.
    Hot,
}

#[derive(Clone, Default)]
struct Tier {
    stage: Stage,
    heat: u32,
    /// How many units it has had. Each makes the next wait twice as long.
    versions: u8,
    /// The unit that was last asked for, and the one that is in use; 0 for none.
    asked: u16,
    installed: u16,
}

/// What outlasts a unit's compiling.
struct Record {
    routine: u32,
    code: Code,
    /// The words that it takes for constants, sorted.
    constants: Vec<u32>,
    /// The statement of each point.
    points: Vec<usize>,
    /// Each with how often it was taken.
    exits: Vec<(Exit, u8)>,
}

pub struct Tiers {
    mode: Jit,
    target: OwnedTargetIsa,
    pub(super) worker: Option<Worker>,
    /// One for each of the main program's functions.
    intrinsics: Vec<Option<Intrinsic>>,
    /// What calling each of them runs, and last what calling any other does.
    targets: Box<[Code]>,
    /// One for each program.
    notes: Vec<Notes>,
    /// One for each routine.
    tiers: Vec<Tier>,
    /// By serial, from 1.
    records: Vec<Record>,
    points: FxHashMap<*const Instr, (u16, u32)>,
    steps: usize,
}

/// A function, in each of the ways that it is numbered.
#[derive(Clone, Copy)]
struct Place {
    routine: u32,
    program: usize,
    function: usize,
}

impl Core {
    pub fn start_jit(
        &mut self,
        config: &Config,
        intrinsics: impl Iterator<Item = Option<Intrinsic>>,
    ) {
        let is_wanted = config.optimise && config.jit != Jit::Off;
        let Some(target) = is_wanted.then(|| compiler::target(config.jit == Jit::Early)).flatten()
        else {
            return;
        };
        self.memory.constants = self.find_constants();
        let intrinsics: Vec<_> = intrinsics.collect();
        self.jit.tiers = Some(Box::new(Tiers {
            mode: config.jit,
            target,
            worker: None,
            targets: vec![uncompiled as Code; intrinsics.len() + 1].into(),
            intrinsics,
            notes: Vec::new(),
            tiers: Vec::new(),
            records: Vec::new(),
            points: FxHashMap::default(),
            steps: 0,
        }));
        self.introduce_to_jit();
        self.set_pause_mask();
    }

    /// The main program's words that some statement reads and none writes. The string table counts
    /// too, so that compiled code never writes it.
    fn find_constants(&self) -> Constants {
        let Loaded { progs, placement, homes, .. } = &self.main;
        let mut read = FixedBitSet::with_capacity(progs.globals.len() + 2);
        let mut written = read.clone();
        for (index, statement) in progs.statements.iter().enumerate() {
            let roles = progs.verified(index).map_or(&[Role::No; 3], |opcode| opcode.roles());
            for (&role, first) in roles.iter().zip(statement.operands.map(|word| word as usize)) {
                match role {
                    Role::Read(words) => read.extend(first..first + words as usize),
                    Role::Any3 => read.extend(first..first + 3),
                    Role::Write(words) | Role::Modify(words) => {
                        written.extend(first..first + words as usize);
                    }
                    _ => {}
                }
            }
        }
        written.extend(1..RESERVED as usize);
        for (function, home) in progs.functions().iter().zip(homes) {
            // Locals that have moved are read in their new place.
            let has_moved = home.start != function.locals.start;
            let words =
                if has_moved { function.locals.clone() } else { function.parameter_range() };
            if progs.can_enter(function) {
                written.extend(words.map(|word| word as usize));
            }
        }
        let mut constants = Constants::new(self.memory.stack.end / 4);
        let first = placement.globals.start;
        constants.mark(0..first);
        for word in read.difference(&written).map(|word| first + word as u32) {
            constants.mark(word..word + 1);
        }
        constants
    }

    /// Tells the JIT of the program that was loaded last.
    pub(in crate::exec) fn introduce_to_jit(&mut self) {
        let Some(tiers) = &mut self.jit.tiers else { return };
        let program = self.added.last_mut().unwrap_or(&mut self.main);
        let mut bodies = vec![0..0; program.progs.functions().len()];
        for body in
            program.progs.bodies().into_iter().filter(|it| it.statements.len() <= MAX_STATEMENTS)
        {
            bodies[body.function] = body.statements;
        }
        // One more, for the instruction past the end.
        let none = FixedBitSet::with_capacity(program.progs.statements.len() + 1);
        let mut notes = Notes { bodies, has_run: none.clone(), is_irregular: none };
        tiers.tiers.resize(self.routines.len(), Tier::default());
        if tiers.mode == Jit::Always {
            for (function, body) in notes.bodies.iter().enumerate().filter(|(_, it)| !it.is_empty())
            {
                notes.has_run.insert_range(body.clone());
                program.patch(body.clone(), false);
                program.patch_entry(function, true);
                tiers.tiers[program.first_routine as usize + function].stage = Stage::Warm;
            }
        }
        tiers.notes.push(notes);
    }

    pub fn compiled_functions(&self) -> usize {
        let tiers = self.jit.tiers.iter().flat_map(|tiers| &tiers.tiers);
        tiers.filter(|tier| tier.installed != 0).count()
    }

    /// How many turns apart the interpreter is to be sampled, if at all.
    pub(in crate::exec) fn sample_turns(&self) -> Option<u32> {
        self.jit.tiers.as_ref().map(|tiers| if tiers.mode == Jit::Hot { 256 } else { 2 })
    }

    /// Lends out the tiers, so that they and the rest of the core can be used together.
    fn with_tiers<T: Default>(&mut self, work: impl FnOnce(&mut Tiers, &mut Self) -> T) -> T {
        let Some(mut tiers) = self.jit.tiers.take() else { return T::default() };
        let result = work(&mut tiers, self);
        self.jit.tiers = Some(tiers);
        result
    }

    fn place(&self, routine: u32) -> Place {
        let (function, ..) = self.owner(routine);
        Place { routine, program: function.program().index(), function: function.index() }
    }

    fn loaded(&mut self, program: usize) -> &mut Loaded {
        if program == 0 { &mut self.main } else { &mut self.added[program - 1] }
    }

    /// The program of one of its instructions, and that instruction's index.
    fn locate(&self, ip: *const Instr) -> Option<(Program, &Loaded, usize)> {
        self.programs().find_map(|(number, loaded)| Some((number, loaded, loaded.code.index(ip)?)))
    }

    fn innermost(&self) -> Option<u32> {
        self.frames[..self.depth].last().map(|frame| frame.routine)
    }

    /// The interpreter has run for some turns, and is about to run `ip`.
    pub(in crate::exec) fn sample(&mut self, ip: *const Instr, turns: u32) {
        let entered = self.locate(ip).and_then(|(_, loaded, index)| loaded.code.entered(index));
        if let Some(routine) = entered.or(self.innermost()) {
            self.with_tiers(|tiers, core| tiers.warm(core, routine, turns));
        }
    }

    /// Compiled code has had to stop because `callee` has none.
    pub(super) fn warm_by_exit(&mut self, callee: Function) {
        let program = self.program(callee.program());
        let program = program.filter(|program| !program.entry(callee.index()).is_null());
        if let Some(routine) = program.map(|program| program.first_routine + callee.index() as u32)
        {
            self.with_tiers(|tiers, core| tiers.warm(core, routine, EXIT_TURNS));
        }
    }

    pub(in crate::exec) fn discard_compiled(&mut self) {
        self.with_tiers(|tiers, core| tiers.discard(core, |_| true));
    }

    /// The code for the call from the host that was just opened, if it is ready to run.
    #[inline(always)]
    pub(in crate::exec) fn compiled_callee(&mut self) -> Option<Native> {
        let tiers = self.jit.tiers.as_ref()?;
        let targets = &tiers.targets[..tiers.intrinsics.len()];
        let code = *targets.get(self.site.callee as usize)?;
        let is_compiled = tiers.tiers[self.site.callee as usize].installed != 0;
        (is_compiled && self.is_calm() && self.has_room()).then_some(Native { code, selector: 0 })
    }

    /// Acts on [`Stop::Attend`](exec::Stop::Attend). Gives code to run, or else runs the
    /// instruction and gives where to go on.
    #[inline(never)]
    pub(in crate::exec) fn attend(&mut self) -> Result<Native, *const Instr> {
        let ip = self.jit.attended;
        let was_abandoned = std::mem::take(&mut self.jit.abandoned) == ip;
        let native = self.with_tiers(|tiers, core| tiers.code_at(core, ip));
        match native.filter(|_| !was_abandoned && self.is_calm() && self.has_room()) {
            Some(native) => {
                // The code pays for its own call.
                *self.memory.budget.left() += u32::from(native.selector < RESUME);
                Ok(native)
            }
            None => Err(self.interpret_attended()),
        }
    }

    /// Runs the instruction that stopped for the JIT, and gives where to go on.
    pub(in crate::exec) fn interpret_attended(&mut self) -> *const Instr {
        let ip = self.jit.attended;
        let (number, program, index) = self.locate(ip).expect("by the interpreter's invariant 5");
        let handler = match program.code.entered(index) {
            Some(routine) => Choice::entry(self.owner(routine).2),
            None => {
                let handler = exec::code::Code::unfused(&program.progs, index);
                self.with_tiers(|tiers, core| tiers.probed(core, number.index(), index));
                handler
            }
        };
        if self.lookout.is_some() {
            self.native_floor = usize::MAX;
        }
        let memory = self.memory.base();
        // SAFETY: the handler is the one for this instruction alone, and `memory` is this core's.
        unsafe { handler(ip, memory, self, 0.0, 0.0, 0.0) }
    }

    /// Gives frames to the calls that had none at an exit, and gives where to go on.
    pub(super) fn take_exit(&mut self, serial: u16, exit: u16) -> *const Instr {
        self.with_tiers(|tiers, core| {
            let record = &mut tiers.records[usize::from(serial) - 1];
            let (place, (exit, failures)) =
                (core.place(record.routine), &mut record.exits[usize::from(exit)]);
            if exit.reason == Reason::Declined {
                return core.loaded(place.program).entry(place.function);
            }
            // The frames cost nothing more, and going on is free.
            let budget = *core.memory.budget.left() - exit.turns + 1;
            for call in &exit.calls {
                if let Some(statement) = call.caller {
                    core.site.at = core.loaded(place.program).code.at(statement);
                }
                core.push_frame(call.routine);
                for &(spilled, word) in &call.locals {
                    core.memory.set(word, core.jit.spill[spilled as usize]);
                }
            }
            *core.memory.budget.left() = budget;
            core.poll_clock(None);

            let (statement, reason) = (exit.statement, exit.reason);
            *failures = failures.saturating_add(1);
            let is_irregular = reason == Reason::Guard && *failures >= MAX_FAILURES;
            if is_irregular {
                tiers.notes[place.program].is_irregular.insert(statement);
            }
            if is_irregular || reason == Reason::Cold {
                let tier = &mut tiers.tiers[place.routine as usize];
                if tier.asked == serial {
                    tier.stage = Stage::Warm;
                }
                tiers.warm(core, place.routine, EXIT_TURNS);
            }
            core.loaded(place.program).code.at(statement)
        })
    }
}

impl Loaded {
    fn patch(&mut self, statements: Range<usize>, stops: bool) {
        statements.for_each(|index| self.code.patch(&self.progs, index, stops));
    }

    fn patch_entry(&mut self, function: usize, stops: bool) {
        self.code.patch_entry(&self.progs.functions()[function], self.entries[function], stops);
    }
}

impl Tiers {
    fn price(&self) -> Price {
        match self.mode {
            Jit::Hot => Price { function: 2000, statement: 150 },
            Jit::Always => Price { function: 0, statement: 0 },
            _ => Price { function: 4, statement: 0 },
        }
    }

    fn warm(&mut self, core: &mut Core, routine: u32, turns: u32) {
        let (place, price) = (core.place(routine), self.price());
        let (notes, tier) = (&self.notes[place.program], &mut self.tiers[routine as usize]);
        let body = notes.bodies[place.function].clone();
        let cost =
            |statements: usize| u64::from(price.function + price.statement * statements as u32);
        if tier.stage != Stage::Hot && !body.is_empty() {
            tier.heat = tier.heat.saturating_add(turns);
            let heat = u64::from(tier.heat);
            if tier.stage == Stage::Cold && heat * 4 >= cost(body.len()) {
                self.probe(core, place);
            } else if tier.stage == Stage::Warm
                && heat >> tier.versions.min(32) >= cost(notes.has_run.count_ones(body))
            {
                self.ask(core, place);
            }
        }
        while let Some(compiled) = self.worker.as_mut().and_then(Worker::take) {
            self.install(core, compiled);
        }
    }

    fn probe(&mut self, core: &mut Core, place: Place) {
        let tier = &mut self.tiers[place.routine as usize];
        (tier.stage, tier.heat) = (Stage::Warm, tier.heat / 2);
        let body = self.notes[place.program].bodies[place.function].clone();
        core.loaded(place.program).patch(body, true);
    }

    /// A statement that stopped is about to run.
    fn probed(&mut self, core: &mut Core, program: usize, index: usize) {
        if self.notes[program].has_run.put(index) {
            return;
        }
        let loaded = core.loaded(program);
        loaded.patch(index..index + 1, false);
        // A small callee is probed with its caller, so that it can be inlined.
        if program == 0 && loaded.progs.verified(index).is_some_and(|it| it.arguments().is_some()) {
            let [callee, ..] = loaded.code.operands(index);
            let function = core.memory.get::<u32>(callee) as usize;
            let body = self.notes[0].bodies.get(function).map_or(0, Range::len);
            if (1..=MAX_INLINED_BODY).contains(&body) && self.tiers[function].stage == Stage::Cold {
                self.probe(core, core.place(function as u32));
            }
        }
    }

    fn ask(&mut self, core: &mut Core, place: Place) {
        let notes = &self.notes[place.program];
        let tier = &mut self.tiers[place.routine as usize];
        (tier.stage, tier.heat, tier.asked) = (Stage::Hot, 0, 0);
        tier.versions = tier.versions.saturating_add(1);
        let Ok(serial) = u16::try_from(self.records.len() + 1) else { return };
        let Some((_, program)) = core.programs().nth(place.program) else { return };
        let layout = Self::layout(core, program, &self.targets);
        let decoded = (self.steps < MAX_COMPILED_STEPS).then(|| {
            decode(core, program, notes, &self.intrinsics, place.function, (serial, layout))
        });
        let Some((unit, constants)) = decoded.flatten() else { return };

        tier.asked = serial;
        self.steps += unit.steps.len();
        let points = unit.points.iter().map(|&point| unit.steps[point].statement).collect();
        let (routine, exits) = (place.routine, Vec::new());
        self.records.push(Record { routine, code: uncompiled, constants, points, exits });
        if self.worker.is_none() {
            let start = if self.mode == Jit::Hot { Worker::spawn } else { Worker::inline };
            self.worker = start(Arc::clone(&self.target));
        }
        self.worker.iter_mut().zip([unit]).for_each(|(worker, unit)| worker.submit(unit));
    }

    fn layout(core: &Core, program: &Loaded, targets: &[Code]) -> Layout {
        let (memory, entities) = (&core.memory, &core.memory.entities);
        let [traps, baits] = entities.tables().map(|table| table.expose_provenance());
        Layout {
            instrs: program.code.at(0).expose_provenance(),
            frames: core.frames.as_ptr().expose_provenance(),
            routines: core.routines.as_ptr().expose_provenance(),
            targets: targets.as_ptr().expose_provenance(),
            functions: targets.len() as u32 - 1,
            traps,
            baits,
            constants: memory.constants.table().expose_provenance(),
            clock: core.profiler.as_ref().map_or(0, |it| it.clock.as_ptr().expose_provenance()),
            globals: [memory.globals.start, memory.globals.end],
            entities: [entities.used().start as u32, entities.end()],
            entity_words: entities.words_each(),
            stack_end: memory.stack.end,
        }
    }

    fn install(&mut self, core: &mut Core, Compiled { serial, address, exits }: Compiled) {
        let place = core.place(self.records[usize::from(serial) - 1].routine);
        if self.tiers[place.routine as usize].asked != serial {
            return;
        }
        self.uninstall(core, place);
        self.tiers[place.routine as usize].installed = serial;
        let record = &mut self.records[usize::from(serial) - 1];
        let address = std::ptr::with_exposed_provenance::<()>(address);
        // SAFETY: the compiler gave the function this signature.
        record.code = unsafe { std::mem::transmute::<*const (), Code>(address) };
        record.exits = exits.into_iter().map(|exit| (exit, 0)).collect();
        if place.program == 0 {
            self.targets[place.function] = record.code;
        }
        let program = core.loaded(place.program);
        program.patch_entry(place.function, true);
        for (&statement, point) in record.points.iter().zip(RESUME..) {
            program.patch(statement..statement + 1, true);
            self.points.insert(program.code.at(statement), (serial, point));
        }
    }

    /// Stops leading to a function's code, which stays where it is for the calls under way.
    fn uninstall(&mut self, core: &mut Core, place: Place) {
        let serial = std::mem::take(&mut self.tiers[place.routine as usize].installed);
        let Some(index) = usize::from(serial).checked_sub(1) else { return };
        if place.program == 0 {
            self.targets[place.function] = uncompiled;
        }
        let program = core.loaded(place.program);
        program.patch_entry(place.function, self.mode == Jit::Always);
        for &statement in &self.records[index].points {
            program.patch(statement..statement + 1, false);
            self.points.remove(&program.code.at(statement));
        }
    }

    /// Gives up the units that have become wrong, whether in use or still with the worker.
    fn discard(&mut self, core: &mut Core, is_wrong: impl Fn(&Record) -> bool) {
        core.jit.epoch += 1;
        for index in 0..self.records.len() {
            let (record, serial) = (&self.records[index], index as u16 + 1);
            let (routine, tier) = (record.routine, &mut self.tiers[record.routine as usize]);
            if (tier.asked == serial || tier.installed == serial) && is_wrong(record) {
                (tier.stage, tier.asked) = (Stage::Warm, 0);
                self.uninstall(core, core.place(routine));
            }
        }
    }

    /// The code that can take over at an instruction.
    fn code_at(&mut self, core: &mut Core, ip: *const Instr) -> Option<Native> {
        if !core.memory.constants.thawed.is_empty() {
            let thawed = std::mem::take(&mut core.memory.constants.thawed);
            let has = |record: &Record, word| record.constants.binary_search(word).is_ok();
            self.discard(core, |record| thawed.iter().any(|word| has(record, word)));
        }
        let (_, program, index) = core.locate(ip)?;
        let (serial, selector) = match program.code.entered(index) {
            Some(routine) => {
                if self.mode == Jit::Always {
                    self.warm(core, routine, 0);
                }
                (self.tiers[routine as usize].installed, 0)
            }
            None => *self.points.get(&ip)?,
        };
        let record = self.records.get(usize::from(serial).checked_sub(1)?)?;
        // A program can jump from one function into another.
        let is_own = selector < RESUME || core.innermost() == Some(record.routine);
        is_own.then_some(Native { code: record.code, selector })
    }
}
