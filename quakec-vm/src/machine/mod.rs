//! A running program's state, as the host and its builtins read and write it.

mod calls;
mod entities;
mod hooks;
mod origins;
mod programs;
mod strings;
mod symbols;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use bstr::BString;
use rustc_hash::FxHashMap;

use crate::exec::Core;
use crate::kept::Kept;
use crate::memory::DeferredFault;
use crate::progs::{PARAMETERS, RETURN};
use crate::{
    Config, Definition, Field, Function, FunctionInfo, Global, Location, Mistake, Program, Progs,
    Result, Str, Thread, Type, Value, Variant,
};
pub use calls::{Call, Variable};
pub use entities::Edict;
use hooks::Hooks;
pub use hooks::{Change, Hook, Trace, Watchpoint};
use symbols::Fields;
pub(crate) use symbols::Symbols;

/// How many bytes that a builtin works through add 1 to the runaway counter.
const BYTES_PER_COUNT: usize = 64;

/// A program's globals, entities, strings and heap: all of a [`Vm`](crate::Vm) but its builtins.
///
/// No access can panic. What does not exist reads as zero, and a write to it is a warning. After any
/// use of a string that has been collected, the call in progress or else the next one fails.
pub struct Machine {
    pub(crate) core: Core,
    pub(crate) kept: Kept,
    /// One for each program.
    pub(crate) symbols: Vec<Symbols>,
    pub(crate) fields: Fields,
    /// The word of each global that only the host has, by its name and size.
    pub(crate) declared: BTreeMap<(BString, u32), u32>,
    pub(crate) interned: FxHashMap<BString, Str>,
    pub(crate) scratch: Vec<u8>,
    pub(crate) hooks: Hooks,
    pub(crate) free: fixedbitset::FixedBitSet,
    pub(crate) config: Config,
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine")
            .field("programs", &self.symbols.len())
            .field("entities", &self.entity_count())
            .field("is_running", &self.is_running())
            .finish_non_exhaustive()
    }
}

/// Names. Look each up once, and keep the handle.
impl Machine {
    pub(crate) fn new(progs: Arc<Progs>, config: &Config) -> Result<Self> {
        let symbols = Symbols::new(&progs);
        Ok(Self::of(Core::new(progs, config)?, symbols, config))
    }

    /// A new machine with this one's code. It is idle, and `config` gives the same layout.
    pub(crate) fn renew(mut self, config: &Config) -> Result<Self> {
        Ok(Self::of(self.core.renew(config)?, self.symbols.swap_remove(0), config))
    }

    fn of(core: Core, symbols: Symbols, config: &Config) -> Self {
        let mut machine = Self {
            symbols: vec![symbols],
            fields: Fields::new(&core.main.progs, core.memory.entities.words_each()),
            core,
            kept: Kept::default(),
            declared: BTreeMap::new(),
            interned: FxHashMap::default(),
            scratch: Vec::new(),
            hooks: Hooks::default(),
            free: Default::default(),
            config: config.clone(),
        };
        machine.introduce(Program::MAIN);
        machine
    }

    /// The main program.
    pub fn progs(&self) -> &Arc<Progs> {
        &self.core.main.progs
    }

    /// The function that this name holds now, in the first program where that is not null.
    #[doc(alias("ED_FindFunction", "PR_FindFunction"))]
    pub fn function(&self, name: impl AsRef<[u8]>) -> Option<Function> {
        self.programs().find_map(|(program, _)| self.function_in(program, &name))
    }

    /// A function's name and kind, if it exists.
    pub fn function_info(&self, function: Function) -> Option<&FunctionInfo> {
        self.core.program(function.program())?.progs.functions().get(function.index())
    }

    /// The main program's global with this name and type. Any type serves as a [`Variant`].
    #[doc(alias("ED_FindGlobal", "PR_FindGlobal"))]
    pub fn global<T: Value>(&self, name: impl AsRef<[u8]>) -> Option<Global<T>> {
        self.global_in(Program::MAIN, name)
    }

    /// The program's global with this name and type, or else memory that only the host uses.
    ///
    /// # Errors
    ///
    /// If the program lacks it and the heap is full.
    pub fn declare_global<T: Value>(&mut self, name: &str) -> Result<Global<T>> {
        let key = (name.into(), T::TYPE.words());
        if let Some(global) = self.global(name).or(self.declared.get(&key).copied().map(Global::at))
        {
            return Ok(global);
        }
        let word = self.allocate(T::TYPE.words() as usize * 4)?.0 / 4;
        self.declared.insert(key, word);
        Ok(Global::at(word))
    }

    /// The main program's fields, then those that the host and other programs added.
    pub fn fields(&self) -> &[Definition] {
        &self.fields.definitions
    }

    /// The place in [`fields`](Self::fields) of the first with this name.
    pub fn field_index(&self, name: impl AsRef<[u8]>) -> Option<usize> {
        self.fields.names.get(&self.fields.definitions, name.as_ref())
    }

    /// The field with this name and type. Any type serves as a [`Variant`].
    #[doc(alias = "ED_FindField")]
    pub fn field<T: Value>(&self, name: impl AsRef<[u8]>) -> Option<Field<T>> {
        let field = self.fields.named(name.as_ref())?;
        (field.kind.serves_as(T::TYPE) || T::TYPE == Type::Variant).then(|| Field::at(field.offset))
    }

    /// The field with this name and type, added if the program lacks it.
    ///
    /// # Errors
    ///
    /// If the program lacks it and [`Config::spare_field_words`] left no room.
    pub fn declare_field<T: Value>(&mut self, name: &str) -> Result<Field<T>> {
        self.field(name).map_or_else(|| self.fields.add(name, T::TYPE).map(Field::at), Ok)
    }
}

/// Globals and calls.
impl Machine {
    /// A global's value.
    #[inline]
    pub fn load<T: Value>(&self, global: Global<T>) -> T {
        let memory = &self.core.memory;
        if T::TYPE != Type::Variant {
            return memory.get(global.0);
        }
        // A smaller value may be followed by locals.
        let words = [0, 1, 2].map(|word| global.0.saturating_add(word));
        let visible = |word| if memory.marks.any_hidden(word, 1) { 0 } else { memory.get(word) };
        self.interpret(Variant(words.map(visible)))
    }

    /// Sets a global.
    #[inline]
    pub fn store<T: Value>(&mut self, global: Global<T>, value: T) {
        self.core.memory.set_global(global.0, self.live_or_null(value));
    }

    /// The host's value, or null for a string that has been collected.
    #[inline(always)]
    pub(crate) fn live_or_null<T: Value>(&self, value: T) -> T {
        if value.as_string().is_some_and(|string| self.core.memory.is_collected(string)) {
            self.core.memory.note(DeferredFault::Collected);
            return T::default();
        }
        value
    }

    /// What the last call returned.
    #[inline]
    #[doc(alias = "OFS_RETURN")]
    pub fn returned<T: Value>(&self) -> T {
        self.core.memory.get(self.core.memory.globals.start + RETURN)
    }

    #[inline]
    pub(crate) fn set_returned<T: Value>(&mut self, value: T) {
        self.core.memory.set(self.core.memory.globals.start + RETURN, self.live_or_null(value));
    }

    /// How many arguments the running builtin was given.
    #[inline]
    #[doc(alias = "pr_argc")]
    pub fn argument_count(&self) -> usize {
        self.core.arguments()
    }

    /// One of the eight parameter slots. A call back into QuakeC overwrites them.
    #[inline]
    #[doc(alias = "OFS_PARM0")]
    pub fn argument<T: Value>(&self, index: usize) -> T {
        if index < 8 { self.core.memory.get(self.parameter(index)) } else { T::default() }
    }

    /// Sets one of the eight parameter slots: how a builtin gives an `__out` parameter.
    pub fn set_argument<T: Value>(&mut self, index: usize, value: T) {
        if index < 8 {
            self.core.memory.set(self.parameter(index), self.live_or_null(value));
        } else {
            self.warn(format_args!("there is no parameter {index}"));
        }
    }

    #[inline]
    pub(crate) fn parameter(&self, index: usize) -> u32 {
        self.core.memory.globals.start + PARAMETERS + index as u32 * 3
    }

    /// Reads the words of a parameter or result as a `T`.
    #[inline]
    pub fn interpret<T: Value>(&self, value: Variant) -> T {
        T::decode(&value.0[..T::TYPE.words() as usize], self.core.memory.moment())
    }

    /// Whether a call from the host is in progress.
    pub fn is_running(&self) -> bool {
        self.core.is_running()
    }

    /// The QuakeC calls in progress, innermost first.
    #[doc(alias = "PR_StackTrace")]
    pub fn stack(&self) -> impl Iterator<Item = Location> {
        self.core.locations()
    }

    /// As [`stack`](Self::stack), but only each call's program and statement, which is cheaper.
    pub fn call_sites(&self) -> impl Iterator<Item = (crate::Program, u32)> {
        self.core.call_sites()
    }

    /// Copies the QuakeC calls that led to the running builtin, back to the innermost call from
    /// the host, with their locals. [`Vm::resume`](crate::Vm::resume) runs the copy.
    ///
    /// This is `fork`. A builtin that then returns [`Abandoned`](crate::Cause::Abandoned) is
    /// `sleep`.
    ///
    /// # Errors
    ///
    /// If 16,384 threads are waiting, or the heap has no room for the locals.
    #[doc(alias = "PR_ForkStack")]
    pub fn capture(&mut self) -> Result<Thread> {
        self.core.capture()
    }

    /// Ends a thread without running it.
    pub fn discard(&mut self, thread: Thread) {
        self.core.discard(thread);
    }

    /// Adds a builtin's work to the runaway counter, so that a loop of slow builtins runs out of
    /// [budget](Config::runaway_budget) as soon as any other. A count is what one iteration of a loop
    /// adds, and stands for some tens of nanoseconds.
    ///
    /// If that uses up the budget, the program stops once the builtin has returned. Between calls
    /// from the host it has no effect.
    #[inline]
    pub fn spend(&self, counts: usize) {
        self.core.memory.budget.spend(counts);
    }

    /// The runaway counter: how much of its [budget](Config::runaway_budget) the running call from the
    /// host has used, or the one that has just returned. With it a host can bound a whole frame.
    #[inline]
    pub fn runaway_count(&self) -> u32 {
        self.core.runaway_count()
    }

    /// As [`spend`](Self::spend), for work on each of so many bytes: 1 for every 64. Merely
    /// reading, writing or clearing the machine's memory is counted already.
    #[inline]
    pub fn spend_bytes(&self, bytes: usize) {
        self.spend(bytes / BYTES_PER_COUNT);
    }

    /// Gives the host a warning, with the place that the program has reached.
    pub fn warn(&mut self, message: impl fmt::Display) {
        self.core.warn(Mistake::Builtin(message.to_string()));
    }

    /// The next bits of the machine's seeded random numbers.
    #[inline]
    pub fn random_bits(&mut self) -> u32 {
        self.core.random_bits()
    }

    /// How many functions run as machine code just now.
    pub fn compiled_functions(&self) -> usize {
        self.core.compiled_functions()
    }
}
