//! Decides when a function is compiled, and leads the interpreter to its code.
//!
//! Samples of the interpreter warm a function. A warm one is *probed*: each statement stops once,
//! to show that it has run. A hot one is compiled, and its entry and points then stop for good.
//! Exits to statements that had not run warm it again. A unit that is given up is kept, and taken
//! up again if what it assumes holds once more, as it does in the next level.

use std::ops::Range;
use std::sync::Arc;

use cranelift_codegen::isa::OwnedTargetIsa;
use rustc_hash::FxHashMap;

use super::Notes;
use super::abi::{Code, Native, RESUME};
use super::compiler::{Compiled, Worker};
use super::decode::{MAX_INLINED_BODY, decode};
use super::runtime::uncompiled;
use super::unit::{Exit, Layout};
use crate::Jit;
use crate::exec::{Core, Instr, Intrinsic, Loaded};

/// Bounds the code of one machine. A step of a real game takes some 50 bytes.
const MAX_COMPILED_STEPS: usize = 1 << 20;
/// How far the runaway counter runs before anything is warmed: a few milliseconds, which is what
/// starting Cranelift takes.
const WARM_UP_COUNTS: u32 = 300_000;

/// A function is compiled once it has run about as long as that takes: in counts, for a function
/// and for each of its statements that has run.
#[derive(Clone, Copy)]
struct Price {
    function: u32,
    statement: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Stage {
    #[default]
    Cold,
    /// Probed, and if it has code, that is out of date.
    Warm,
    /// Its unit is with the worker, or is running and covers all that is known.
    Hot,
}

#[derive(Clone, Default)]
pub(super) struct Tier {
    pub stage: Stage,
    heat: u32,
    /// How many units it has had. Each makes the next wait twice as long.
    versions: u8,
    /// The unit that was last asked for, and the one that is in use; 0 for none.
    pub asked: u16,
    pub installed: u16,
    /// Its units that have been compiled, oldest first.
    compiled: Vec<u16>,
    /// Whether it has lost its unit, and those have not been looked through since.
    may_revive: bool,
}

/// What outlasts a unit's compiling.
pub(super) struct Record {
    pub routine: u32,
    code: Code,
    layout: Layout,
    /// The words that it takes for constants, sorted. One of the world's stands for that field's
    /// watches.
    constants: Vec<u32>,
    /// Those watches, in the same order.
    field_masks: Vec<Option<u16>>,
    /// The statement of each point.
    points: Vec<usize>,
    /// Each with how often it was taken.
    pub exits: Vec<(Exit, u8)>,
}

/// The watches of each field among some sorted constants.
fn field_masks<'a>(core: &'a Core, constants: &'a [u32]) -> impl Iterator<Item = Option<u16>> + 'a {
    let (entities, world) = (&core.memory.entities, core.memory.entities.used().start as u32);
    constants.iter().filter_map(move |it| Some(entities.field_mask(it.checked_sub(world)?, 1)))
}

impl Record {
    /// Whether all that it assumes is so.
    fn holds(&self, core: &Core, layout: Layout) -> bool {
        let mut globals = self.constants.iter().take_while(|&&word| word < layout.entities[0]);
        self.layout == layout
            && globals.all(|&word| core.memory.marks.any_constant(word, 1))
            && field_masks(core, &self.constants).eq(self.field_masks.iter().copied())
    }
}

pub(super) struct Tiers {
    pub mode: Jit,
    target: OwnedTargetIsa,
    pub worker: Option<Worker>,
    /// One for each of the main program's functions.
    pub intrinsics: Vec<Option<Intrinsic>>,
    /// What calling each of them runs, and last what calling any other does.
    pub targets: Box<[Code]>,
    /// One for each program.
    pub notes: Vec<Notes>,
    /// One for each routine.
    pub tiers: Vec<Tier>,
    /// By serial, from 1.
    pub records: Vec<Record>,
    points: FxHashMap<*const Instr, (u16, u32)>,
    steps: usize,
    warm_up: u32,
}

/// A function, in each of the ways that it is numbered.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub routine: u32,
    pub program: usize,
    pub function: usize,
}

impl Tiers {
    pub(super) fn new(
        mode: Jit,
        target: OwnedTargetIsa,
        intrinsics: Vec<Option<Intrinsic>>,
    ) -> Self {
        Self {
            mode,
            target,
            worker: None,
            targets: vec![uncompiled as Code; intrinsics.len() + 1].into(),
            intrinsics,
            notes: Vec::new(),
            tiers: Vec::new(),
            records: Vec::new(),
            points: FxHashMap::default(),
            steps: 0,
            warm_up: if mode == Jit::Hot { WARM_UP_COUNTS } else { 0 },
        }
    }

    /// Forgets the added programs, and starts each function's count of mishaps afresh.
    pub(super) fn keep_main(&mut self, routines: usize) {
        self.notes.truncate(1);
        self.tiers.truncate(routines);
        self.tiers.iter_mut().for_each(|tier| tier.versions = 0);
        self.records.iter_mut().flat_map(|it| &mut it.exits).for_each(|exit| exit.1 = 0);
    }

    pub(super) fn is_half_full(&self) -> bool {
        self.steps > MAX_COMPILED_STEPS / 2 || self.records.len() > usize::from(u16::MAX / 2)
    }

    fn price(&self) -> Price {
        match self.mode {
            Jit::Hot => Price { function: 2000, statement: 130 },
            Jit::Always => Price { function: 0, statement: 0 },
            _ => Price { function: 4, statement: 0 },
        }
    }

    pub(super) fn warm(&mut self, core: &mut Core, routine: u32, counts: u32) {
        self.warm_up = self.warm_up.saturating_sub(counts);
        if self.warm_up > 0 {
            return;
        }
        let (place, price) = (core.place(routine), self.price());
        if std::mem::take(&mut self.tiers[routine as usize].may_revive) {
            self.revive(core, place);
        }
        let (notes, tier) = (&self.notes[place.program], &mut self.tiers[routine as usize]);
        let body = notes.bodies[place.function].clone();
        let cost =
            |statements: usize| u64::from(price.function + price.statement * statements as u32);
        if tier.stage != Stage::Hot && !body.is_empty() {
            tier.heat = tier.heat.saturating_add(counts);
            let heat = u64::from(tier.heat);
            if tier.stage == Stage::Cold && heat * 4 >= cost(body.len()) {
                self.probe(core, place);
            } else if tier.stage == Stage::Warm
                && heat >> tier.versions.min(32) >= cost(notes.has_run.count_ones(body))
                && !self.revive(core, place)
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
    pub(super) fn probed(&mut self, core: &mut Core, program: usize, index: usize) {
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

    /// Gives a function that has no unit the newest of its old ones that is right, if any is.
    fn revive(&mut self, core: &mut Core, place: Place) -> bool {
        let tier = &mut self.tiers[place.routine as usize];
        let Some((_, program)) = core.programs().nth(place.program) else { return false };
        let layout = Self::layout(core, program, &self.targets);
        let holds = |serial: &u16| self.records[usize::from(*serial) - 1].holds(core, layout);
        let mut spares = tier.compiled.iter().copied().filter(|_| tier.installed == 0);
        let Some(serial) = spares.rfind(holds) else { return false };
        (tier.stage, tier.heat, tier.asked) = (Stage::Hot, 0, serial);
        self.lead_to(core, place, serial);
        true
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
        let (code, field_masks) = (uncompiled, field_masks(core, &constants).collect());
        self.records.push(Record { routine, code, layout, constants, field_masks, points, exits });
        if self.worker.is_none() {
            let start = if self.mode == Jit::Hot { Worker::spawn } else { Worker::inline };
            self.worker = start(Arc::clone(&self.target));
        }
        self.worker.iter_mut().zip([unit]).for_each(|(worker, unit)| worker.submit(unit));
    }

    fn layout(core: &Core, program: &Loaded, targets: &[Code]) -> Layout {
        let (memory, entities) = (&core.memory, &core.memory.entities);
        let [entity_masks, field_masks] =
            entities.tables().map(|table| table.as_ptr().expose_provenance());
        Layout {
            instrs: program.code.at(0).expose_provenance(),
            frames: core.frames.as_ptr().expose_provenance(),
            routines: core.routines.as_ptr().expose_provenance(),
            targets: targets.as_ptr().expose_provenance(),
            functions: targets.len() as u32 - 1,
            entity_masks,
            field_masks,
            marks: memory.marks.table().as_ptr().expose_provenance(),
            hidden_end: memory.marks.hidden_bytes.end,
            clock: core.clock.as_ref().map_or(0, |clock| clock.as_ptr().expose_provenance()),
            entities: [entities.used().start as u32, entities.end()],
            entity_words: entities.words_each(),
            stack_end: memory.stack.end,
        }
    }

    fn install(&mut self, core: &mut Core, Compiled { serial, address, exits }: Compiled) {
        let record = &mut self.records[usize::from(serial) - 1];
        let address = std::ptr::with_exposed_provenance::<()>(address);
        // SAFETY: the compiler gave the function this signature.
        record.code = unsafe { std::mem::transmute::<*const (), Code>(address) };
        record.exits = exits.into_iter().map(|exit| (exit, 0)).collect();
        // An added program's routine may be another's by now.
        let (routine, is_main) = (record.routine, record.routine < record.layout.functions);
        let Some(tier) = self.tiers.get_mut(routine as usize) else { return };
        if is_main || tier.asked == serial {
            tier.compiled.push(serial);
        }
        if tier.asked == serial {
            self.lead_to(core, core.place(routine), serial);
        }
    }

    fn lead_to(&mut self, core: &mut Core, place: Place, serial: u16) {
        self.uninstall(core, place);
        self.tiers[place.routine as usize].installed = serial;
        let record = &self.records[usize::from(serial) - 1];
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
    pub(super) fn discard(&mut self, core: &mut Core, is_wrong: impl Fn(&Record) -> bool) {
        core.jit.epoch += 1;
        for index in 0..self.records.len() {
            let (record, serial) = (&self.records[index], index as u16 + 1);
            let routine = record.routine;
            let Some(tier) = self.tiers.get_mut(routine as usize) else { continue };
            if (tier.asked == serial || tier.installed == serial) && is_wrong(record) {
                (tier.stage, tier.asked, tier.may_revive) = (Stage::Warm, 0, true);
                self.uninstall(core, core.place(routine));
            }
        }
    }

    /// The code that can take over at an instruction.
    pub(super) fn code_at(&mut self, core: &mut Core, ip: *const Instr) -> Option<Native> {
        if !core.memory.marks.thawed.is_empty() {
            let thawed = std::mem::take(&mut core.memory.marks.thawed);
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
