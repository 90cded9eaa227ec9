//! One program of a machine: its code, and where its globals lie.

use std::ptr;
use std::sync::Arc;

use super::code::Code;
use super::{Core, Instr, Placement, Routine};
use crate::link::{Home, Plan};
use crate::memory::Memory;
use crate::progs::Progs;
use crate::{Function, FunctionInfo, Program};

pub(crate) struct Loaded {
    pub progs: Arc<Progs>,
    pub placement: Placement,
    pub(super) code: Code,
    /// For each function, its first instruction. Null for a builtin, and for a malformed function.
    pub(super) entries: Vec<*const Instr>,
    /// The index of its null function among the machine's routines.
    pub(super) first_routine: u32,
    pub(super) homes: Vec<Home>,
    /// How many words its globals and locals take.
    pub(super) words: u32,
}

impl Loaded {
    /// Translates a program whose `plan.words` lie in `memory`, and appends its routines.
    pub(super) fn new(
        progs: Arc<Progs>,
        plan: Plan,
        placement: Placement,
        memory: &mut Memory,
        fuse: bool,
        routines: &mut Vec<Routine>,
    ) -> Self {
        let memory_words = memory.top() / 4;
        let in_memory =
            |word: u32, words: u32| word as usize + words as usize <= memory_words as usize;
        assert!(in_memory(placement.globals.start, plan.words), "invariants 1 and 4");
        assert!(placement.links.values().all(|&word| in_memory(word, 3)), "invariant 1");
        let first_routine = routines.len() as u32;
        let (code, entries) = Code::new(&progs, &plan, &placement, fuse, routines);
        for home in &plan.homes {
            let first = placement.globals.start + home.start;
            memory.leftovers.extend(home.private.ones().map(|local| first + local as u32));
        }
        // Compiled code would not see a write from this program.
        placement.links.values().for_each(|&word| memory.marks.thaw(word..word + 3));
        Self {
            progs,
            placement,
            code,
            entries,
            first_routine,
            homes: plan.homes,
            words: plan.words,
        }
    }

    #[inline(always)]
    pub(super) fn entry(&self, index: usize) -> *const Instr {
        self.entries.get(index).copied().unwrap_or(ptr::null())
    }
}

impl Core {
    pub(crate) fn programs(&self) -> impl Iterator<Item = (Program, &Loaded)> {
        let all = std::iter::once(&self.main).chain(&self.added);
        all.enumerate().map(|(number, loaded)| (Program(number as u8), loaded))
    }

    #[inline]
    pub(crate) fn program(&self, program: Program) -> Option<&Loaded> {
        match program.index().checked_sub(1) {
            None => Some(&self.main),
            Some(index) => self.added.get(index),
        }
    }

    /// Adds a program whose globals are already in memory. They lie in the heap, where nothing is
    /// hidden from a pointer, so they keep the file's layout.
    pub(crate) fn add_program(&mut self, progs: Arc<Progs>, placement: Placement) {
        let plan = Plan::plain(&progs);
        // The routines may move.
        self.discard_compiled();
        let Self { memory, routines, optimise, .. } = self;
        self.added.push(Loaded::new(progs, plan, placement, memory, *optimise, routines));
        self.introduce_to_jit();
    }

    /// The routine of the innermost frame.
    pub(super) fn innermost(&self) -> Option<u32> {
        self.frames[..self.depth].last().map(|frame| frame.routine)
    }

    /// The innermost QuakeC function that is running; null if there is none.
    pub(crate) fn running(&self) -> Function {
        self.innermost().map_or(Function::NULL, |routine| self.owner(routine).0)
    }

    /// The function that a routine stands for.
    pub(super) fn owner(&self, routine: u32) -> (Function, &Loaded, &FunctionInfo) {
        let earlier = self.programs().filter(|(_, loaded)| loaded.first_routine <= routine);
        let (program, loaded) = earlier.last().unwrap_or((Program::MAIN, &self.main));
        let index = routine - loaded.first_routine;
        (Function::of(program, index), loaded, &loaded.progs.functions()[index as usize])
    }

    /// The program of one of its instructions, and that instruction's index.
    pub(super) fn locate(&self, ip: *const Instr) -> Option<(Program, &Loaded, usize)> {
        self.programs().find_map(|(number, loaded)| Some((number, loaded, loaded.code.index(ip)?)))
    }

    /// The program and the statement that an instruction stands for.
    pub(super) fn statement(&self, ip: *const Instr) -> Option<(&Loaded, usize)> {
        self.programs().find_map(|(_, loaded)| Some((loaded, loaded.code.statement(ip)?)))
    }
}
