//! The interpreter and the JIT. With the block of memory that they run on, they are the only
//! `unsafe` code.
//!
//! Each statement becomes an [`Instr`] that holds its handler and its operands as offsets in
//! memory. A handler does its work and calls the next instruction's handler, which an optimised
//! build turns into a jump. Nothing relies on that. Every [`BLOCK`]th statement returns to the loop
//! in [`Core::run`], and so does a back edge, a call or a return that finds the native stack grown.
//! Those are also what the runaway counter counts.
//!
//! Handlers cover what is common and cannot fail. For the rest they stop, and safe code in
//! [`slow`] runs the statement.
//!
//! The handlers rely on these invariants, which [`code`] sets up:
//!
//! 1. The operands `a`, `b` and `c` of every instruction but an entry are the offsets of three words
//!    of memory.
//! 2. A jumping instruction's `d` leads to an instruction. An entry's `b` leads back to one, its `d`
//!    is a routine's index, and its `a` is the offset of that routine's parameters.
//! 3. An instruction that can fall through is followed by another, and a fused one by all its parts.
//! 4. A routine's locals and parameters lie in memory.
//! 5. Every instruction pointer in a [`Core`] points into the code of its own programs, which never
//!    moves and is never dropped before it.
//!
//! With the `checked` feature, [`checks`] tests them at each access.
#![allow(unsafe_code)]

mod answer;
mod calls;
mod checks;
mod code;
mod cursor;
mod float;
#[cfg(feature = "snapshots")]
mod image;
mod intrinsic;
#[cfg_attr(feature = "jit", path = "jit/mod.rs")]
#[cfg_attr(not(feature = "jit"), path = "no_jit.rs")]
mod jit;
mod locals;
mod ops;
mod pairs;
mod pause;
mod placement;
mod program;
mod report;
mod sampling;
mod select;
mod slow;
mod threads;
mod trace;

use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use glam::Vec3;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use rustc_hash::FxHashMap;

use crate::link::Plan;
use crate::memory::{Generation, Memory};
use crate::progs::{Opcode, Progs};
use crate::{Cause, Config, Error, Function, Program, Result, Warning};
pub use answer::Answer;
pub(crate) use float::{Float, dot};
pub(crate) use intrinsic::Intrinsic;
pub(crate) use placement::Placement;
pub(crate) use program::Loaded;
pub use threads::Thread;
use threads::Threads;
use trace::Tracing;
pub(crate) use trace::{Arrival, Step};

/// The most statements that run without a return to the loop.
const BLOCK: usize = 512;
/// How far handlers may grow the native stack before they return to the loop, besides one block.
const NATIVE_STACK_BYTES: usize = 8 << 10;
/// How deep QuakeC calls may nest.
const MAX_DEPTH: usize = 1024;

/// Runs instructions, and returns where to go on, or null after setting [`Core::stop`].
///
/// The floats are the last statement's result, if it gives one. Reading that back from memory takes
/// three times as long as an addition.
type Handler = unsafe fn(*const Instr, *mut u8, &mut Core, f32, f32, f32) -> *const Instr;

#[derive(Clone, Copy)]
struct Instr {
    handler: Handler,
    a: u32,
    b: u32,
    c: u32,
    /// A jump's distance in bytes, a call's argument count, a bound, or a routine's index.
    d: i32,
}

/// Some words of memory. Its alignment makes a copy one move.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
struct Span {
    offset: u32,
    words: u32,
}

impl Span {
    fn range(self) -> Range<u32> {
        self.offset / 4..self.offset / 4 + self.words
    }
}

/// A function, as calls see it.
#[derive(Default)]
struct Routine {
    locals: Span,
    /// The locals that its next call saves: all of them if that is a recursion.
    next_saved: Span,
    parameter_words: [u8; 8],
    /// Compiled code counts only while it is sampled.
    calls: u64,
}

#[derive(Clone, Copy)]
struct Frame {
    /// The calling instruction.
    caller: *const Instr,
    /// The locals that were saved at `stack`.
    saved: Span,
    routine: u32,
    stack: u32,
}

/// A call in progress, from QuakeC or from the host.
#[derive(Clone, Copy)]
#[repr(C)]
struct Site {
    at: *const Instr,
    callee: u32,
    arguments: u32,
}

/// What a call from the host interrupted.
#[derive(Clone, Copy)]
struct Suspended {
    site: Site,
    depth: usize,
    strings: Generation,
}

/// Why the handlers stopped.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    /// The callee of [`Core::site`] has no entry in the main program.
    Call,
    /// The callee of [`Core::site`] does not fit on the stacks.
    Overflow,
    /// The statement at [`Core::site`] needs the slow path.
    Slow,
    /// That statement stores to a field that is watched, protected or missing.
    Store {
        words: u8,
    },
    /// The JIT has asked to hear of an instruction.
    #[cfg(feature = "jit")]
    Patchpoint,
    /// A pause has taken a sample for the hooks.
    Sampled,
    Halt,
}

/// What the host must do for the program to go on.
pub(crate) enum Event {
    /// Run the builtin [`Core::callee`], then [`Core::resume`].
    Builtin,
    /// Run compiled code, which may call builtins.
    Native(jit::Native),
    /// Tell the hooks, and have [`Core::proceed`] or [`Core::advance`] go on.
    Hooks,
    /// Nothing: its call has returned.
    Returned,
}

/// A core with its builtins and their host.
pub(crate) trait BuiltinRunner {
    /// Always the same place.
    fn core(&mut self) -> &mut Core;

    /// Runs [`Core::callee`].
    fn call_builtin(&mut self) -> Result<()>;
}

/// The words that `STATE` and its kin use, where the program defines them.
#[derive(Clone, Copy)]
struct StateWords {
    this: u32,
    time: u32,
    frame: u32,
    think: u32,
    nextthink: u32,
    weaponframe: Option<u32>,
    cycle_wrapped: Option<u32>,
}

/// A program's memory and code, and the calls in progress.
pub(crate) struct Core {
    pub memory: Memory,
    pub main: Loaded,
    added: Vec<Loaded>,
    pub warnings: Vec<Warning>,
    /// The statements that have a warning in the queue.
    warned: Vec<*const Instr>,
    /// Those of every program, end to end.
    routines: Vec<Routine>,
    frames: Box<[Frame; MAX_DEPTH]>,
    depth: usize,
    /// The first free byte of the stack of saved locals.
    stack_top: u32,
    site: Site,
    /// One for each call from the host.
    suspended: Vec<Suspended>,
    /// How many there have been. Each overwrites the parameters.
    pub calls_opened: u32,
    /// The native stack's address at the outermost callback, and how far from it the others may be.
    first_callback: usize,
    callback_stack_bytes: usize,
    stop: Stop,
    /// The last `SWITCH` and its operand.
    switch: (Opcode, u32),
    state: Option<StateWords>,
    full_budget: u32,
    /// Handlers return to the loop once the native stack has grown down to here.
    native_floor: usize,
    /// They also return once the budget is down to this, for a sample.
    pause_at: u32,
    /// The pauses come up to this many counts apart. All bits are set if there are none.
    pause_mask: u32,
    /// Varies the counts to the next pause, so that they keep in step with no loop.
    pause_phase: u32,
    /// The clock that is being sampled, and its time at the last poll.
    clock: Option<Arc<AtomicU64>>,
    clock_seen: u64,
    #[cfg(feature = "jit")]
    jit: jit::State,
    /// By the bits of a constant string. None is ever dropped, since compiled code may read it.
    pub answers: FxHashMap<u32, Answer>,
    optimise: bool,
    threads: Threads,
    random: Pcg32,
    pub tracing: Tracing,
}

// SAFETY: the raw pointers lead only into its programs' code, which this value owns, and to
// the stack of a call from the host, which borrows it.
unsafe impl Send for Core {}

impl Core {
    pub(crate) fn new(progs: Arc<Progs>, config: &Config) -> Result<Self> {
        let plan = Plan::new(&progs, config.optimise);
        let mut memory = Memory::new(&progs, plan.words, plan.hidden.ones(), config)?;
        let placement = Placement { globals: memory.globals.clone(), links: Default::default() };
        let mut routines = Vec::new();
        let main = Loaded::new(progs, plan, placement, &mut memory, config.optimise, &mut routines);
        Ok(Self::of(main, routines, memory, config))
    }

    /// A new core with this one's code. It is idle, and `config` gives the same layout.
    pub(crate) fn renew(mut self, config: &Config) -> Result<Self> {
        self.stop_sampling();
        self.discard_compiled();
        let Self { main, mut routines, .. } = self;
        let mut memory = Memory::new(&main.progs, main.words, std::iter::empty(), config)?;
        memory.inherit(self.memory);
        routines.truncate(main.progs.functions().len());
        let mut core = Self { frames: self.frames, ..Self::of(main, routines, memory, config) };
        #[cfg(feature = "jit")]
        core.inherit_jit(self.jit);
        core.set_pause_mask();
        Ok(core)
    }

    fn of(main: Loaded, routines: Vec<Routine>, memory: Memory, config: &Config) -> Self {
        let caller = main.code.host();
        let frame = Frame { caller, saved: Span::default(), routine: 0, stack: 0 };
        Self {
            added: Vec::new(),
            warnings: Vec::new(),
            warned: Vec::new(),
            routines,
            frames: Box::new([frame; MAX_DEPTH]),
            depth: 0,
            stack_top: memory.stack.start,
            site: Site { at: caller, callee: 0, arguments: 0 },
            suspended: Vec::new(),
            calls_opened: 0,
            first_callback: 0,
            callback_stack_bytes: config.callback_stack_bytes as usize,
            stop: Stop::Call,
            switch: (Opcode::SWITCH_F, memory.globals.start * 4),
            state: slow::state_words(&main, &memory.marks),
            full_budget: config.budget,
            random: Pcg32::new(config.seed, 0),
            native_floor: usize::MAX,
            pause_at: 0,
            pause_mask: u32::MAX,
            pause_phase: 0,
            clock: None,
            clock_seen: 0,
            #[cfg(feature = "jit")]
            jit: jit::State::default(),
            answers: FxHashMap::default(),
            optimise: config.optimise,
            threads: Threads::default(),
            tracing: Tracing::new(caller),
            memory,
            main,
        }
    }

    /// The builtin that is to run, or is running.
    #[inline]
    pub(crate) fn callee(&self) -> Function {
        Function(self.site.callee)
    }

    pub(crate) fn random_bits(&mut self) -> u32 {
        self.random.next_u32()
    }

    /// How many arguments the running builtin was given.
    #[inline]
    pub(crate) fn arguments(&self) -> usize {
        self.site.arguments as usize
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.suspended.is_empty()
    }

    /// Measures the stack and does not count calls, since a host's frames may be of any size.
    #[inline(never)]
    fn admit_callback(&mut self) -> Result<()> {
        let marker = 0_u8;
        let here = ptr::from_ref(std::hint::black_box(&marker)).addr();
        if self.suspended.len() == 1 {
            self.first_callback = here;
        }
        if self.first_callback.abs_diff(here) > self.callback_stack_bytes {
            return Err(Cause::CallbacksTooDeep(self.callback_stack_bytes).into());
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn runaway_count(&self) -> u32 {
        self.full_budget - self.memory.budget.remaining()
    }

    /// Takes back what has been spent since so much was left.
    pub(crate) fn restore_budget(&mut self, left: u32) {
        *self.memory.budget.left() = left.min(self.full_budget);
    }

    /// Opens a call from the host, which [`start`](Self::start) runs and
    /// [`finish`](Self::finish) must close.
    #[inline(always)]
    pub(crate) fn open(&mut self, function: Function, arguments: usize) -> Result<()> {
        self.report_deferred()?;
        if self.suspended.is_empty() {
            *self.memory.budget.left() = self.full_budget;
            self.memory.collect_when_due();
        } else {
            self.admit_callback()?;
        }
        self.plan_pause(0);
        self.calls_opened = self.calls_opened.wrapping_add(1);
        let strings = self.memory.generation();
        self.suspended.push(Suspended { site: self.site, depth: self.depth, strings });
        self.site =
            Site { at: self.main.code.host(), callee: function.0, arguments: arguments as u32 };
        Ok(())
    }

    /// Closes the innermost call from the host, returning from whatever it left running.
    #[inline]
    pub(crate) fn finish(&mut self) {
        let Some(Suspended { site, depth, .. }) = self.suspended.pop() else { return };
        self.site = site;
        if self.depth > depth {
            self.unwind(depth);
        }
    }

    #[cold]
    fn unwind(&mut self, depth: usize) {
        while self.depth > depth {
            self.depth -= 1;
            let frame = self.frames[self.depth];
            self.restore_locals(&frame);
            self.routines[frame.routine as usize].next_saved = frame.saved;
            self.stack_top = frame.stack;
        }
    }

    /// Does what the call at `site` does to enter a routine, but for its parameters. The stacks
    /// must have room.
    fn push_frame(&mut self, index: u32) {
        let (routine, stack) = (&mut self.routines[index as usize], self.stack_top);
        let saved = std::mem::replace(&mut routine.next_saved, routine.locals);
        self.stack_top += routine.locals.words * 4;
        self.frames[self.depth] = Frame { caller: self.site.at, saved, routine: index, stack };
        self.depth += 1;
        self.memory.copy_words(saved.range(), stack / 4);
    }

    fn restore_locals(&mut self, frame: &Frame) {
        let stack = frame.stack / 4;
        self.memory.copy_words(stack..stack + frame.saved.words, frame.saved.offset / 4);
    }

    #[inline]
    pub(crate) fn start(&mut self) -> Result<Event> {
        if let Some(native) = self.compiled_callee() {
            return Ok(Event::Native(native));
        }
        self.stop = Stop::Call;
        self.run(self.main.entry(self.site.callee as usize))
    }

    /// Goes on after a builtin.
    #[inline]
    pub(crate) fn resume(&mut self) -> Result<Event> {
        self.run(self.site.at.wrapping_add(1))
    }

    /// Runs from `ip`, or if that is null acts on `stop`.
    #[inline(always)]
    fn run(&mut self, ip: *const Instr) -> Result<Event> {
        self.run_with(ip, Vec3::ZERO)
    }

    /// As [`run`](Self::run), with the result of the statement before.
    #[inline(always)]
    fn run_with(&mut self, mut ip: *const Instr, mut result: Vec3) -> Result<Event> {
        self.native_floor = cursor::native_stack().wrapping_sub(NATIVE_STACK_BYTES);
        loop {
            if self.tracing.is_on {
                std::hint::cold_path();
                if !ip.is_null() && self.has_news() {
                    self.tracing.next = ip;
                    return Ok(Event::Hooks);
                }
            }
            while !ip.is_null() {
                ip = self.dispatch(ip, result)?;
            }
            // Two tests predict better than one jump through a table.
            if self.stop == Stop::Call && self.callee().program() == Program::MAIN {
                return Ok(Event::Builtin);
            } else if self.stop == Stop::Halt {
                return Ok(Event::Returned);
            }
            #[cfg(feature = "jit")]
            if self.stop == Stop::Patchpoint {
                match self.at_patchpoint() {
                    Ok(native) => return Ok(Event::Native(native)),
                    Err(next) => ip = next,
                }
                continue;
            }
            ip = self.recover()?;
            if ip.is_null() {
                return Ok(Event::Builtin);
            }
            result = self.memory.get(self.stopped().c / 4);
        }
    }

    /// Runs handlers from `ip`, which is not null, until they return.
    #[inline(always)]
    fn dispatch(&mut self, ip: *const Instr, result: Vec3) -> Result<*const Instr> {
        if *self.memory.budget.left() <= self.pause_at && self.pause(ip)? {
            return Ok(ptr::null());
        }
        *self.memory.budget.left() -= 1;
        self.check_instr(ip);
        let memory = self.memory.base();
        // SAFETY: `ip` is an instruction of this core (invariants 3 and 5), and `memory` is its
        // memory, to which no reference is live.
        Ok(unsafe { ((*ip).handler)(ip, memory, self, result.x, result.y, result.z) })
    }

    /// Does what the handlers stopped for, and gives where to go on: null for a builtin.
    #[inline(never)]
    fn recover(&mut self) -> Result<*const Instr> {
        let stop = self.stop;
        let next = match stop {
            Stop::Call => {
                let program = self.program(self.callee().program());
                return Ok(program.map_or(ptr::null(), |p| p.entry(self.callee().index())));
            }
            Stop::Overflow => return Err(self.overflow()),
            Stop::Sampled => return Ok(self.tracing.next),
            Stop::Store { words } if self.record_early(words.into()) => self.site.at,
            _ => self.run_slow()?,
        };
        if next == self.site.at || !self.ends_block() {
            self.refund();
        }
        Ok(next)
    }

    /// Makes the next dispatch free: it only goes on with the same run of statements.
    #[inline(always)]
    fn refund(&mut self) {
        *self.memory.budget.left() += 1;
    }

    /// Whether the statement at `site` is the last of a block.
    fn ends_block(&self) -> bool {
        self.statement(self.site.at).is_some_and(|(_, index)| code::ends_block(index))
    }

    #[inline]
    fn stopped(&self) -> Instr {
        self.check_instr(self.site.at);
        // SAFETY: by invariant 5.
        unsafe { *self.site.at }
    }

    /// Records the store at `site` for its watches, and gives whether its handler can now do it.
    #[inline]
    fn record_early(&mut self, words: u32) -> bool {
        let Instr { a, b, .. } = self.stopped();
        self.memory.entities.record_early(self.memory.get(a / 4), self.memory.get(b / 4), words)
    }

    #[cold]
    fn runaway(&mut self, ip: *const Instr) -> Error {
        let reached = self.programs().find_map(|(_, program)| program.code.destination(ip));
        let host = self.main.code.host();
        let returned = (ip == host.wrapping_add(1)).then_some(host);
        self.site.at = reached.or(returned).unwrap_or(self.site.at);
        Cause::Runaway(self.full_budget).into()
    }

    #[cold]
    fn overflow(&self) -> Error {
        match self.depth {
            MAX_DEPTH => Cause::TooDeep(MAX_DEPTH).into(),
            _ => slow::stack_full(),
        }
    }
}
