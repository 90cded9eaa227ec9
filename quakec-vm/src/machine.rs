//! A running program's state, as the host and its builtins read and write it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bstr::{BStr, BString, ByteSlice};
use rustc_hash::FxHashMap;

use crate::exec::{Core, Lookout};
use crate::progs::{PARAMETERS, RETURN};
use crate::symbols::{Fields, Symbols};
use crate::{
    Config, Definition, Entity, Field, Function, FunctionInfo, Global, Location, Mistake, Pointer,
    Profile, Program, Progs, Result, Str, Thread, Type, Value, Variant, Watch,
};

/// A program's globals, entities, strings and heap: all of a [`Vm`](crate::Vm) but its builtins.
///
/// No access can fail or panic. What does not exist reads as zero, and a write to it does nothing.
pub struct Machine {
    pub(crate) core: Core,
    pub(crate) library: crate::library::State,
    /// One for each program.
    pub(crate) symbols: Vec<Symbols>,
    pub(crate) fields: Fields,
    /// The word of each global that only the host has, by its name and size.
    pub(crate) declared: BTreeMap<(BString, u32), u32>,
    pub(crate) interned: FxHashMap<BString, Str>,
    pub(crate) scratch: Vec<u8>,
}

/// Names. Look each up once, and keep the handle.
impl Machine {
    pub(crate) fn new(progs: Arc<Progs>, config: &Config) -> Result<Self> {
        let core = Core::new(Arc::clone(&progs), config)?;
        let mut machine = Self {
            symbols: vec![Symbols::new(&progs)],
            fields: Fields::new(&progs, core.memory.entities.words_each()),
            core,
            library: Default::default(),
            declared: BTreeMap::new(),
            interned: FxHashMap::default(),
            scratch: Vec::new(),
        };
        machine.introduce(Program::MAIN);
        Ok(machine)
    }

    /// The main program.
    pub fn progs(&self) -> &Arc<Progs> {
        &self.core.main.progs
    }

    /// The function that this name holds now, in the first program where that is not null.
    pub fn function(&self, name: impl AsRef<[u8]>) -> Option<Function> {
        self.programs().find_map(|(program, _)| self.function_in(program, &name))
    }

    /// A function's name and kind, if it exists.
    pub fn function_info(&self, function: Function) -> Option<&FunctionInfo> {
        self.core.program(function.program())?.progs.functions().get(function.index())
    }

    /// The main program's global with this name and type. Any type serves as a [`Variant`].
    pub fn global<T: Value>(&self, name: impl AsRef<[u8]>) -> Option<Global<T>> {
        self.global_in(Program::MAIN, name)
    }

    /// The program's global with this name and type, or else memory that only the host uses.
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
        self.fields.names.get(name.as_ref())
    }

    /// The field with this name and type. Any type serves as a [`Variant`].
    pub fn field<T: Value>(&self, name: impl AsRef<[u8]>) -> Option<Field<T>> {
        let field = self.fields.named(name.as_ref())?;
        (field.kind.serves_as(T::TYPE) || T::TYPE == Type::Variant).then(|| Field::at(field.offset))
    }

    /// The field with this name and type, added if the program lacks it.
    ///
    /// It fails if [`Config::spare_field_words`] left no room.
    pub fn declare_field<T: Value>(&mut self, name: &str) -> Result<Field<T>> {
        self.field(name).map_or_else(|| self.fields.add(name, T::TYPE).map(Field::at), Ok)
    }
}

/// Globals and calls.
impl Machine {
    /// A global's value.
    #[inline]
    pub fn load<T: Value>(&self, global: Global<T>) -> T {
        self.core.memory.get(global.0)
    }

    /// Sets a global.
    #[inline]
    pub fn store<T: Value>(&mut self, global: Global<T>, value: T) {
        self.core.memory.set_global(global.0, value);
    }

    /// What the last call returned.
    #[inline]
    pub fn returned<T: Value>(&self) -> T {
        self.core.memory.get(self.core.memory.globals.start + RETURN)
    }

    #[inline]
    pub(crate) fn set_returned<T: Value>(&mut self, value: T) {
        self.core.memory.set(self.core.memory.globals.start + RETURN, value);
    }

    /// How many arguments the running builtin was given.
    #[inline]
    pub fn argument_count(&self) -> usize {
        self.core.arguments()
    }

    /// One of the eight parameter slots. A call back into QuakeC overwrites them.
    #[inline]
    pub fn argument<T: Value>(&self, index: usize) -> T {
        if index < 8 { self.core.memory.get(self.parameter(index)) } else { T::default() }
    }

    /// Sets one of the eight parameter slots: how a builtin gives an `__out` parameter.
    pub fn set_argument<T: Value>(&mut self, index: usize, value: T) {
        if index < 8 {
            self.core.memory.set(self.parameter(index), value);
        }
    }

    #[inline]
    pub(crate) fn parameter(&self, index: usize) -> u32 {
        self.core.memory.globals.start + PARAMETERS + index as u32 * 3
    }

    /// Reads the words of a parameter or result as a `T`.
    #[inline]
    pub fn interpret<T: Value>(&self, value: Variant) -> T {
        T::decode(&value.0[..T::TYPE.words() as usize], self.entity_count())
    }

    /// Whether a call from the host is in progress.
    pub fn is_running(&self) -> bool {
        self.core.is_running()
    }

    /// The QuakeC calls in progress, innermost first.
    pub fn stack(&self) -> impl Iterator<Item = Location> {
        self.core.locations()
    }

    /// Waits for `global` to hold an entity other than the world and `ignored` at a call, a return
    /// or the turn of a loop. Until that [`sighting`](Self::sighting), calls are slower.
    pub fn look_out(&mut self, global: Global<Entity>, ignored: Entity) {
        (self.core.lookout, self.core.sighting) = (Some(Lookout { word: global.0, ignored }), None);
    }

    /// The entity that [`look_out`](Self::look_out) was waiting for, once it has come.
    pub fn sighting(&self) -> Option<Entity> {
        self.core.sighting
    }

    /// Stops waiting for a sighting, and forgets any.
    pub fn stop_looking_out(&mut self) {
        (self.core.lookout, self.core.sighting) = (None, None);
    }

    /// Copies the QuakeC calls that led to the running builtin, back to the innermost call from
    /// the host, with their locals. [`Vm::resume`](crate::Vm::resume) runs the copy.
    ///
    /// This is `fork`. A builtin that then returns [`Abandoned`](crate::Cause::Abandoned) is
    /// `sleep`. Up to 16,384 threads can wait, and their locals count against the heap.
    pub fn capture(&mut self) -> Result<Thread> {
        self.core.capture()
    }

    /// Ends a thread without running it.
    pub fn discard(&mut self, thread: Thread) {
        self.core.discard(thread);
    }

    /// Counts a builtin's work as this many turns of a loop, so that a loop of slow builtins runs
    /// out of [budget](Config::runaway_budget) as soon as any other. Reading a string is counted
    /// already.
    #[inline]
    pub fn spend(&self, turns: usize) {
        self.core.memory.budget.spend(turns);
    }

    /// Gives the host a warning, with the place that the program has reached.
    pub fn warn(&mut self, message: impl ToString) {
        self.core.warn(Mistake::Builtin(message.to_string()));
    }

    /// The next bits of the machine's seeded random numbers.
    #[inline]
    pub fn random_bits(&mut self) -> u32 {
        self.core.random_bits()
    }
}

/// Measuring.
impl Machine {
    /// Starts counting calls, and charging `clock` to them. Results do not change.
    ///
    /// The host advances the clock, in any unit, usually from a thread that wakes each millisecond.
    /// The machine looks at it around builtins and calls from the host, and now and then between.
    pub fn start_profile(&mut self, clock: Arc<AtomicU64>) {
        self.core.start_profile(clock);
    }

    /// Ends the profile and gives it. It is empty if none was started.
    pub fn take_profile(&mut self) -> Profile {
        self.core.take_profile()
    }

    /// How many functions run as machine code just now.
    pub fn compiled_functions(&self) -> usize {
        self.core.compiled_functions()
    }
}

/// Entities. The machine only stores them: which are in use is the host's business.
impl Machine {
    /// How many entities exist. The world always does.
    #[inline]
    pub fn entity_count(&self) -> u32 {
        self.core.memory.entities.count()
    }

    /// Adds an entity whose fields are all zero.
    pub fn add_entity(&mut self) -> Result<Entity> {
        let entity = self.core.memory.entities.add()?;
        self.clear_entity(entity);
        Ok(entity)
    }

    /// Sets all of an entity's fields to zero.
    pub fn clear_entity(&mut self, entity: Entity) {
        self.core.memory.entity_words_mut(entity).fill(0);
        self.core.note_author();
    }

    /// Copies all of one entity's fields to another.
    pub fn copy_entity(&mut self, from: Entity, to: Entity) {
        let memory = &mut self.core.memory;
        if let (Some(source), Some(target)) = (memory.entities.span(from), memory.entities.span(to))
        {
            memory.copy_words(source.start as u32..source.end as u32, target.start as u32);
            memory.entities.note_all(to);
            self.core.note_author();
        }
    }

    /// All of an entity's words, which [`Definition::offset`] indexes.
    pub fn entity_words(&self, entity: Entity) -> &[u32] {
        self.core.memory.entity_words(entity)
    }

    /// A field's value.
    #[inline]
    pub fn get<T: Value>(&self, entity: Entity, field: Field<T>) -> T {
        let memory = &self.core.memory;
        let word = memory.entities.locate(entity.0, field.0, T::TYPE.words());
        word.map_or_else(T::default, |word| memory.get(word))
    }

    /// A hint that a field will soon be read. It has no effect but on speed.
    #[inline]
    pub fn prefetch<T: Value>(&self, entity: Entity, field: Field<T>) {
        let memory = &self.core.memory;
        memory.entities.locate(entity.0, field.0, 1).inspect(|&word| memory.prefetch(word));
    }

    /// Sets a field, even of a protected entity.
    #[inline]
    pub fn set<T: Value>(&mut self, entity: Entity, field: Field<T>, value: T) {
        let memory = &mut self.core.memory;
        if let Some(word) = memory.entities.locate(entity.0, field.0, T::TYPE.words()) {
            let is_news = memory.entities.note(entity.0, field.0, T::TYPE.words());
            memory.set(word, value);
            if is_news {
                self.core.note_author();
            }
        }
    }

    /// Whether the program's stores to this entity are skipped, with a warning.
    pub fn is_protected(&self, entity: Entity) -> bool {
        self.core.memory.entities.is_protected(entity)
    }

    /// Starts or stops skipping the program's stores to this entity.
    pub fn protect(&mut self, entity: Entity, protected: bool) {
        self.core.memory.entities.protect(entity, protected);
    }

    /// Makes an empty set of fields whose writes are recorded. A machine can have 15.
    ///
    /// A host that keeps something derived from fields asks [`take_written`](Self::take_written)
    /// what to read again. Every write counts: the program's, through a pointer or not, and the
    /// host's. Adding, clearing or copying to an entity writes all its fields.
    pub fn watch(&mut self) -> Result<Watch> {
        self.core.memory.entities.add_watch()
    }

    /// Adds a field to a watch.
    pub fn watch_field<T: Value>(&mut self, watch: Watch, field: Field<T>) {
        self.core.memory.bait(watch, field.0, T::TYPE.words());
    }

    /// The entities that [`take_written`](Self::take_written) has yet to give.
    #[inline]
    pub fn written(&self, watch: Watch) -> &[Entity] {
        self.core.memory.entities.written(watch)
    }

    /// Takes one entity with a watched field that may have been written since it was last taken.
    #[inline]
    pub fn take_written(&mut self, watch: Watch) -> Option<Entity> {
        self.core.memory.entities.take_written(watch)
    }
}

/// Strings and the heap.
impl Machine {
    /// A string's bytes, up to its first NUL. Null is empty; so, with a warning, is a bad value.
    #[inline]
    pub fn text(&self, string: Str) -> &BStr {
        self.core.memory.text(string).as_bstr()
    }

    /// Whether a string is one of the main program's own, and no pointer has written to those. So
    /// long as it is, whatever the host has worked out from its text holds.
    #[inline]
    pub fn is_constant(&self, string: Str) -> bool {
        self.core.memory.is_constant(string)
    }

    /// Whether two strings have the same text. Null is empty.
    #[inline]
    pub fn same_text(&self, a: Str, b: Str) -> bool {
        a == b || self.core.memory.same_text(a, b)
    }

    /// Whether a string's text will stay as it is until the [epoch](Self::text_epoch) changes or
    /// the string is collected. That is never so for a bad value, or for bytes that a program
    /// uses as a buffer.
    #[inline]
    pub fn rely_on_text(&mut self, string: Str) -> bool {
        self.core.memory.rely_on(string)
    }

    /// A number that changes when a pointer writes to text that the host
    /// [relies on](Self::rely_on_text).
    #[inline]
    pub fn text_epoch(&self) -> u64 {
        self.core.memory.text_epoch()
    }

    /// Makes a temporary string. Bytes after a NUL can be reached through it as a pointer.
    #[inline]
    pub fn new_string(&mut self, text: impl AsRef<[u8]>) -> Result<Str> {
        self.core.memory.add_temporary(text.as_ref())
    }

    /// Makes a temporary string of what `write` appends, without allocating.
    #[inline]
    pub fn build_string(&mut self, write: impl FnOnce(&Self, &mut Vec<u8>)) -> Result<Str> {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        write(self, &mut text);
        let string = self.new_string(&text);
        self.scratch = text;
        string
    }

    /// A read-only string that lasts as long as the machine. The same text gives the same value.
    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> Result<Str> {
        let text = text.as_ref().as_bstr();
        if let Some(&string) = self.interned.get(text) {
            return Ok(string);
        }
        let string = self.core.memory.add_permanent(text)?;
        self.interned.insert(text.into(), string);
        Ok(string)
    }

    /// Frees the temporary strings that no word of memory names, unless QuakeC is running, and
    /// gives how many are left. The machine does this by itself, at the start of a call.
    pub fn collect_strings(&mut self) -> usize {
        if !self.is_running() {
            self.core.memory.collect();
        }
        self.core.memory.temporary_count()
    }

    /// Takes a zeroed block from the heap.
    pub fn allocate(&mut self, bytes: usize) -> Result<Pointer> {
        self.core.memory.allocate(bytes)
    }

    /// The size of the heap block that starts here, which may be more than was asked for.
    pub fn block_size(&self, block: Pointer) -> Option<usize> {
        self.core.memory.block_size(block)
    }

    /// Gives a block back to the heap. False if no block starts here.
    pub fn free(&mut self, block: Pointer) -> bool {
        self.core.memory.free(block)
    }

    /// Fills `out` from `offset` bytes past a pointer. A temporary string is followed by zeros.
    pub fn read_bytes(&self, pointer: Pointer, offset: i32, out: &mut [u8]) -> Result<()> {
        self.core.memory.read(pointer, offset, out)
    }

    /// Writes `offset` bytes past a pointer. A temporary string grows for it, up to 1 MiB.
    pub fn write_bytes(&mut self, pointer: Pointer, offset: i32, bytes: &[u8]) -> Result<()> {
        self.core.memory.write(pointer, offset, bytes).map(|()| self.core.note_author())
    }
}
