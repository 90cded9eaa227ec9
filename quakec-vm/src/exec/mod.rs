//! The interpreter, and the only `unsafe` code in the crate.
//!
//! Each statement becomes an [`Instr`] that holds its handler and its operands as offsets in
//! memory. A handler does its work and calls the next instruction's handler, which an optimised
//! build turns into a jump. Nothing relies on that: a back edge, a call, a return and every
//! [`BLOCK`]th statement return to the loop in [`Core::run`], so the native stack stays shallow in
//! any build. That loop is also where the runaway budget is counted.
//!
//! Handlers cover what is common and cannot fail. For the rest they stop, and safe code in
//! [`checked`] runs the statement.
//!
//! The handlers rely on these invariants, which [`code`] sets up:
//!
//! 1. The operands `a`, `b` and `c` of every instruction are the offsets of three words of memory.
//! 2. A jumping instruction's `d` leads to an instruction; an entry's `d` is a routine's index.
//! 3. An instruction that can fall through is followed by another, and a fused one by all its parts.
//! 4. A routine's locals and parameters lie in memory.
//! 5. Every instruction pointer in a [`Core`] points into its own code, which never moves.
#![allow(unsafe_code)]

mod checked;
mod code;
mod cursor;
mod ops;
mod select;

use std::ptr;
use std::sync::Arc;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use crate::error::StackTrace;
use crate::link::Plan;
use crate::memory::Memory;
use crate::progs::{Opcode, Progs};
use crate::{Cause, Config, Error, Function, Location, Mistake, Result, Warning};
use code::Code;

/// The most statements that run without a return to the loop.
const BLOCK: usize = 512;
/// How deep QuakeC calls may nest, and how deep calls from the host may.
const MAX_DEPTH: usize = 1024;

/// Runs instructions, and returns where to go on, or null after setting [`Core::stop`].
type Handler = unsafe fn(*const Instr, *mut u8, &mut Core) -> *const Instr;

#[derive(Clone, Copy)]
struct Instr {
    handler: Handler,
    a: u32,
    b: u32,
    c: u32,
    /// A jump's distance in bytes, a call's argument count, a bound, or a routine's index.
    d: i32,
}

/// Some words of memory.
#[derive(Clone, Copy, Default)]
struct Span {
    offset: u32,
    words: u32,
}

/// A function, as calls see it.
struct Routine {
    /// Null for a builtin, and for a function that cannot be entered.
    entry: *const Instr,
    body: *const Instr,
    locals: Span,
    always_saved: Span,
    parameter_words: [u8; 8],
    /// Whether a call is in progress, so that the next is a recursion.
    active: bool,
}

#[derive(Clone, Copy)]
struct Frame {
    /// The calling instruction.
    caller: *const Instr,
    routine: u32,
    was_active: bool,
    /// The locals that were saved, and where on the stack.
    saved: Span,
    stack: u32,
}

/// A call in progress, from QuakeC or from the host.
#[derive(Clone, Copy)]
struct Site {
    at: *const Instr,
    callee: u32,
    arguments: u32,
}

/// Why the handlers stopped.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    /// The callee of [`Core::site`] has no entry.
    Call,
    /// The callee of [`Core::site`] does not fit on the stacks.
    Overflow,
    /// The statement at [`Core::site`] needs the checked path.
    Checked,
    Halt,
}

/// What the host must do for the program to go on.
pub(crate) enum Event {
    /// Run the builtin with this function index, then [`Core::resume`].
    Builtin(usize),
    /// Nothing: its call has returned.
    Returned,
}

/// The words that `STATE` and its kin use, where the program defines them.
#[derive(Clone, Copy)]
struct StateWords {
    this: u32,
    time: u32,
    frame: u32,
    think: u32,
    nextthink: u32,
}

/// A program's memory and code, and the calls in progress.
pub(crate) struct Core {
    pub memory: Memory,
    pub progs: Arc<Progs>,
    pub warnings: Vec<Warning>,
    code: Code,
    routines: Vec<Routine>,
    frames: Box<[Frame; MAX_DEPTH]>,
    depth: usize,
    /// The first free byte of the stack of saved locals.
    stack_top: u32,
    site: Site,
    /// For each call from the host, the site that it interrupted and the depth at that moment.
    suspended: Vec<(Site, usize)>,
    stop: Stop,
    /// The last `SWITCH` and its operand.
    switch: (Opcode, u32),
    state: Option<StateWords>,
    budget: u32,
    full_budget: u32,
    random: Pcg32,
}

// SAFETY: the raw pointers lead only into `code`, which this value owns and never changes.
unsafe impl Send for Core {}

impl Core {
    pub fn new(progs: Arc<Progs>, config: &Config) -> Result<Self> {
        let plan = if config.optimise { Plan::lean(&progs) } else { Plan::plain(&progs) };
        let memory = Memory::new(&progs, plan.words, config)?;
        let (code, routines) = Code::new(&progs, &plan, memory.globals.start, config.optimise);
        let caller = code.host();
        let frame =
            Frame { caller, routine: 0, was_active: false, saved: Span::default(), stack: 0 };
        Ok(Self {
            warnings: Vec::new(),
            routines,
            frames: Box::new([frame; MAX_DEPTH]),
            depth: 0,
            stack_top: memory.stack.start,
            site: Site { at: caller, callee: 0, arguments: 0 },
            suspended: Vec::new(),
            stop: Stop::Call,
            switch: (Opcode::SWITCH_F, memory.globals.start * 4),
            state: checked::state_words(&progs, memory.globals.start),
            budget: config.budget,
            full_budget: config.budget,
            random: Pcg32::new(config.seed, 0),
            code,
            memory,
            progs,
        })
    }

    pub fn random_bits(&mut self) -> u32 {
        self.random.next_u32()
    }

    /// How many arguments the running builtin was given.
    #[inline]
    pub fn arguments(&self) -> usize {
        self.site.arguments as usize
    }

    pub fn is_running(&self) -> bool {
        !self.suspended.is_empty()
    }

    /// Opens a call from the host, which [`start`](Self::start) runs and
    /// [`finish`](Self::finish) must close.
    #[inline]
    pub fn open(&mut self, function: Function, arguments: usize) -> Result<()> {
        if self.suspended.is_empty() {
            self.budget = self.full_budget;
            self.memory.collect_when_due();
        } else if self.suspended.len() == MAX_DEPTH {
            return Err(Cause::TooDeep(MAX_DEPTH).into());
        }
        self.suspended.push((self.site, self.depth));
        self.site = Site { at: self.code.host(), callee: function.0, arguments: arguments as u32 };
        Ok(())
    }

    /// Closes the innermost call from the host, returning from whatever it left running.
    #[inline]
    pub fn finish(&mut self) {
        let Some((site, depth)) = self.suspended.pop() else { return };
        self.site = site;
        while self.depth > depth {
            self.depth -= 1;
            let Frame { routine, was_active, saved, stack, .. } = self.frames[self.depth];
            self.memory.copy_words(stack / 4..stack / 4 + saved.words, saved.offset / 4);
            self.routines[routine as usize].active = was_active;
            self.stack_top = stack;
        }
    }

    #[inline]
    pub fn start(&mut self) -> Result<Event> {
        let routine = self.routines.get(self.site.callee as usize);
        self.run(routine.map_or(ptr::null(), |routine| routine.entry))
    }

    /// Goes on after a builtin.
    #[inline]
    pub fn resume(&mut self) -> Result<Event> {
        self.run(self.site.at.wrapping_add(1))
    }

    /// Runs from `ip`, or if that is null makes the call at `site`.
    #[inline]
    fn run(&mut self, mut ip: *const Instr) -> Result<Event> {
        loop {
            let (memory, mut budget) = (self.memory.base(), self.budget);
            while !ip.is_null() {
                if budget == 0 {
                    return Err(self.runaway(ip));
                }
                budget -= 1;
                // SAFETY: `ip` is an instruction of this core (invariants 3 and 5), and `memory`
                // is its memory, to which no reference is live.
                ip = unsafe { ((*ip).handler)(ip, memory, self) };
            }
            self.budget = budget;
            match std::mem::replace(&mut self.stop, Stop::Call) {
                Stop::Call => return Ok(Event::Builtin(self.site.callee as usize)),
                Stop::Halt => return Ok(Event::Returned),
                Stop::Overflow => return Err(self.overflow()),
                Stop::Checked => {
                    ip = self.run_checked()?;
                    self.budget += 1;
                }
            }
        }
    }

    /// Counts a builtin's work as this many turns of a loop.
    #[inline]
    pub fn spend(&mut self, turns: usize) {
        self.budget = (self.budget as usize).saturating_sub(turns) as u32;
    }

    #[cold]
    fn runaway(&mut self, ip: *const Instr) -> Error {
        self.budget = 0;
        if self.code.statement(ip).is_some() {
            self.site.at = ip;
        }
        Cause::Runaway(self.full_budget).into()
    }

    #[cold]
    fn overflow(&self) -> Error {
        match self.depth {
            MAX_DEPTH => Cause::TooDeep(MAX_DEPTH).into(),
            _ => checked::stack_full(),
        }
    }

    /// The calls in progress, innermost first.
    pub fn locations(&self) -> impl Iterator<Item = Location> {
        let mut at = self.site.at;
        let mut interrupted = self.suspended.iter().rev().map(|(site, _)| site.at);
        self.frames[..self.depth].iter().rev().map(move |frame| {
            while at == self.code.host()
                && let Some(outer) = interrupted.next()
            {
                at = outer;
            }
            let function = &self.progs.functions()[frame.routine as usize];
            let statement = self.code.statement(std::mem::replace(&mut at, frame.caller));
            let statement = statement.unwrap_or(function.first_statement as usize);
            Location {
                function: function.name.clone(),
                file: function.file.clone(),
                line: self.progs.line(statement),
                statement: statement as u32,
            }
        })
    }

    /// Gives `error` the stack, unless an inner call already did.
    #[cold]
    pub fn traced(&self, mut error: Error) -> Error {
        if error.stack().is_empty() {
            error.0.stack = StackTrace(self.locations().collect());
        }
        error
    }

    /// Queues a warning for the host. A loop that makes the same mistake queues it once.
    #[cold]
    pub fn warn(&mut self, mistake: Mistake) {
        const MAX_QUEUED: usize = 64;
        if self.warnings.len() < MAX_QUEUED {
            let warning = Warning { mistake, location: self.locations().next() };
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}
