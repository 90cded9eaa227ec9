//! What a handler works with. The unchecked accesses that rest on the invariants are all here or
//! in the call sequence.

use std::sync::atomic::{Ordering, compiler_fence};

use bytemuck::Pod;

use super::{Core, Instr, Stop};
use crate::memory::Memory;
use crate::progs::{PARAMETERS, RETURN};

/// The current instruction, with the machine that it runs on.
pub(super) struct Cursor<'a> {
    pub ip: *const Instr,
    memory: *mut u8,
    pub core: &'a mut Core,
    /// The result of the last operation that [gives](Op::GIVES) one.
    pub latest: [f32; 3],
    /// Whether operands `a` and `b` are that result. It is constant once a handler is inlined.
    pub fed: [bool; 2],
}

/// What an operation leaves to be done.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    /// Run the following instruction, which the cursor is now at.
    Next,
    /// Run the instruction that the cursor was moved to.
    Jump,
    /// As `Jump`, to where the machine may have been before: count it, and mind the native stack.
    Far,
    /// Return to the loop, which [`Core::stop`] tells why.
    Stop,
}

/// The work of one statement, or of a few.
///
/// # Safety
///
/// `run` looks at no more than `STATEMENTS` instructions, and uses each only as the invariants
/// allow for one that was translated for this operation. Unless it stops, it leaves the cursor at
/// an instruction of the same core. It keeps the invariants of that core.
pub(super) unsafe trait Op: 'static {
    /// How many statements it covers.
    const STATEMENTS: usize = 1;
    /// How many words of its result `c` it also leaves in [`Cursor::latest`].
    const GIVES: u32 = 0;

    fn run(cx: &mut Cursor<'_>) -> Flow;
}

/// The native stack pointer, or 0 where it cannot be read. The address of a variable would do, but
/// taking one keeps calls from becoming jumps.
#[inline(always)]
pub(super) fn native_stack() -> usize {
    #[allow(unused_mut, unused_assignments)]
    let mut pointer = 0;
    // SAFETY: each only copies a register.
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags));
    }
    pointer
}

/// Runs `O` and what follows it.
///
/// # Safety
///
/// `ip` is an instruction of `core` that was translated for `O`, and `memory` is `core`'s.
pub(super) unsafe fn handler<O: Op>(
    ip: *const Instr,
    memory: *mut u8,
    core: &mut Core,
    x: f32,
    y: f32,
    z: f32,
) -> *const Instr {
    let mut cx = Cursor { ip, memory, core, latest: [x, y, z], fed: [false; 2] };
    let flow = O::run(&mut cx);
    let [x, y, z] = cx.latest;
    if flow != Flow::Stop {
        cx.core.check_instr(cx.ip);
    }
    // Each arm has a call of its own, so that each has its own entry in the branch predictor.
    match flow {
        // SAFETY: by invariant 3 an instruction follows.
        Flow::Next => unsafe { ((*cx.ip).handler)(cx.ip, memory, cx.core, x, y, z) },
        // SAFETY: by invariants 2 and 5 the target is an instruction.
        Flow::Jump => unsafe { ((*cx.ip).handler)(cx.ip, memory, cx.core, x, y, z) },
        Flow::Far
            if *cx.core.memory.budget.left() > cx.core.pause_at
                && native_stack() > cx.core.native_floor =>
        {
            *cx.core.memory.budget.left() -= 1;
            // SAFETY: as for `Jump`.
            unsafe { ((*cx.ip).handler)(cx.ip, memory, cx.core, x, y, z) }
        }
        Flow::Far => {
            std::hint::cold_path();
            cx.ip
        }
        Flow::Stop => std::ptr::null(),
    }
}

/// Runs `O` alone.
///
/// # Safety
///
/// As for [`handler`].
pub(super) unsafe fn last_handler<O: Op>(
    ip: *const Instr,
    memory: *mut u8,
    core: &mut Core,
    x: f32,
    y: f32,
    z: f32,
) -> *const Instr {
    let mut cx = Cursor { ip, memory, core, latest: [x, y, z], fed: [false; 2] };
    if O::run(&mut cx) == Flow::Stop { std::ptr::null() } else { cx.ip }
}

/// Three words of memory that an operand names, and their value if it is at hand. Only a
/// [`Cursor`] makes one.
#[derive(Clone, Copy)]
pub(super) struct Operand(*mut u8, Option<[f32; 3]>);

impl Operand {
    #[inline(always)]
    pub(super) fn get<T: Pod>(self) -> T {
        const { assert!(size_of::<T>() <= 12) };
        if let Some([value, ..]) = self.1
            && let Ok(value) = bytemuck::try_cast(value)
        {
            return value;
        }
        // SAFETY: the three words are in memory, and any bits are a `T`.
        unsafe { self.0.cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub(super) fn set<T: Pod>(self, value: T) {
        const { assert!(size_of::<T>() <= 12) };
        // SAFETY: the three words are in memory, to which no reference is live.
        unsafe { self.0.cast::<T>().write_unaligned(value) }
    }

    #[inline(always)]
    pub(super) fn component(self, index: usize) -> f32 {
        match self.1 {
            Some(vector) => vector[index],
            None => self.word(index).get(),
        }
    }

    /// One of the three words. A vector is always moved by its words: a wider load of what was
    /// just stored word by word would stall the processor.
    #[inline(always)]
    pub(super) fn word(self, index: usize) -> Word {
        assert!(index < 3);
        Word(self.0.wrapping_add(index * 4).cast())
    }
}

/// One word of memory, not always aligned. Only a [`Cursor`] or an [`Operand`] makes one.
#[derive(Clone, Copy)]
pub(super) struct Word(*mut u32);

impl Word {
    #[inline(always)]
    pub(super) fn get<T: Pod>(self) -> T {
        const { assert!(size_of::<T>() == 4) };
        // SAFETY: the word is in memory, and any bits are a `T`.
        unsafe { self.0.cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub(super) fn set<T: Pod>(self, value: T) {
        const { assert!(size_of::<T>() == 4) };
        // SAFETY: the word is in memory, to which no reference is live.
        unsafe { self.0.cast::<T>().write_unaligned(value) }
    }
}

/// `N` words of memory whose address was checked. Only a [`Cursor`] makes one.
#[derive(Clone, Copy)]
pub(super) struct Place<const N: usize>(*mut u8);

impl<const N: usize> Place<N> {
    #[inline(always)]
    pub(super) fn word(self, index: usize) -> Word {
        assert!(index < N);
        Word(self.0.wrapping_add(index * 4).cast())
    }

    #[inline(always)]
    pub(super) fn copy_to(self, to: Operand) {
        (0..N).for_each(|index| to.word(index).set(self.word(index).get::<u32>()));
    }

    #[inline(always)]
    pub(super) fn copy_from(self, from: Operand) {
        (0..N).for_each(|index| self.word(index).set(from.word(index).get::<u32>()));
    }
}

impl Cursor<'_> {
    #[inline(always)]
    pub(super) fn instr(&self) -> &Instr {
        self.core.check_instr(self.ip);
        // SAFETY: an operation looks at an instruction only before it has moved on, or at the
        // later parts that invariant 3 gives it.
        unsafe { &*self.ip }
    }

    /// The byte at `offset`, which is not checked: using the pointer takes a proof.
    #[inline(always)]
    pub(super) fn raw(&self, offset: u32) -> *mut u8 {
        self.memory.wrapping_add(offset as usize)
    }

    #[inline(always)]
    fn operand(&self, first: *mut u8, value: Option<[f32; 3]>) -> Operand {
        self.core.check_bytes(first, 12);
        Operand(first, value)
    }

    #[inline(always)]
    fn place<const N: usize>(&self, first: *mut u8) -> Place<N> {
        self.core.check_bytes(first, N * 4);
        Place(first)
    }

    /// By invariant 1.
    #[inline(always)]
    pub(super) fn a(&self) -> Operand {
        self.operand(self.raw(self.instr().a), self.fed[0].then_some(self.latest))
    }

    #[inline(always)]
    pub(super) fn b(&self) -> Operand {
        self.operand(self.raw(self.instr().b), self.fed[1].then_some(self.latest))
    }

    #[inline(always)]
    pub(super) fn c(&self) -> Operand {
        self.operand(self.raw(self.instr().c), None)
    }

    /// The last `SWITCH`'s operand, which it took from an instruction.
    #[inline(always)]
    pub(super) fn switched(&self) -> Operand {
        self.operand(self.raw(self.core.switch.1), None)
    }

    /// Every program has the globals for a result and for eight parameters.
    #[inline(always)]
    pub(super) fn result(&self) -> Operand {
        self.operand(
            self.word_at(self.core.memory.globals.start).wrapping_add(RETURN as usize * 4),
            None,
        )
    }

    #[inline(always)]
    pub(super) fn parameter(&self, index: usize) -> Operand {
        assert!(index < 8);
        let words = PARAMETERS as usize + index * 3;
        self.operand(self.word_at(self.core.memory.globals.start).wrapping_add(words * 4), None)
    }

    #[inline(always)]
    fn word_at(&self, word: u32) -> *mut u8 {
        self.memory.wrapping_add(word as usize * 4)
    }

    /// `N` of the main program's globals, from a word of memory on.
    #[inline(always)]
    pub(super) fn global<const N: usize>(&self, word: u32) -> Option<Place<N>> {
        let globals = &self.core.memory.globals;
        let inside = word >= globals.start && word as usize + N <= globals.end as usize;
        inside.then(|| self.place(self.word_at(word)))
    }

    /// As [`global`](Self::global), for an array's element, which may have strayed.
    #[inline(always)]
    pub(super) fn element<const N: usize>(&self, word: u32) -> Option<Place<N>> {
        self.global(word).filter(|_| !self.core.memory.marks.any_hidden(word, N as u32))
    }

    /// A field that exists.
    #[inline(always)]
    pub(super) fn field<const N: usize>(&self, entity: u32, field: u32) -> Option<Place<N>> {
        let word = self.core.memory.entities.locate(entity, field, N as u32)?;
        Some(self.place(self.word_at(word)))
    }

    /// A field that can be written with no more ado, and its address.
    #[inline(always)]
    pub(super) fn unwatched_field<const N: usize>(
        &self,
        entity: u32,
        field: u32,
    ) -> Option<(Place<N>, u32)> {
        let word = self.core.memory.entities.locate_unwatched(entity, field, N as u32)?;
        Some((self.place(self.word_at(word)), word * 4))
    }

    /// What a pointer names, if it can be read with no more ado.
    #[inline(always)]
    pub(super) fn visible_pointee<const N: usize>(&self, address: u32) -> Option<Place<N>> {
        self.pointee(address).filter(|_| !self.core.memory.marks.any_hidden_at(address, N as u32))
    }

    /// What a pointer into memory names.
    #[inline(always)]
    fn pointee<const N: usize>(&self, address: u32) -> Option<Place<N>> {
        let inside = address as usize + N * 4 <= self.core.memory.top() as usize;
        inside.then(|| self.place(self.raw(address)))
    }

    /// What a pointer names, if it can be written with no more ado.
    #[inline(always)]
    pub(super) fn unwatched_pointee<const N: usize>(&self, address: u32) -> Option<Place<N>> {
        // The string table, with the null pointer, lies before the globals.
        let place =
            self.pointee(address).filter(|_| address / 4 >= self.core.memory.globals.start)?;
        let Memory { entities, marks, .. } = &self.core.memory;
        let is_plain = address.is_multiple_of(4) && !marks.any(address / 4, N as u32);
        (entities.is_unwatched_address(address, N as u32) && is_plain).then_some(place)
    }

    /// Asks about strings, and warns of a bad one while the statement is known.
    #[inline(always)]
    pub(super) fn test_strings(&mut self, test: impl FnOnce(&Memory) -> bool) -> bool {
        let holds = test(&self.core.memory);
        self.core.report_deferred_at(self.ip);
        holds
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Flow {
        self.ip = self.ip.wrapping_add(1);
        Flow::Next
    }

    /// Takes the jump of an instruction that has one.
    #[inline(always)]
    pub(super) fn jump(&mut self) -> Flow {
        self.ip = self.ip.wrapping_byte_offset(self.instr().d as isize);
        Flow::Jump
    }

    #[inline(always)]
    pub(super) fn jump_if(&mut self, condition: bool) -> Flow {
        if !condition {
            return self.next();
        }
        // Keeps this a branch. As a conditional move it would delay every later instruction.
        compiler_fence(Ordering::SeqCst);
        self.jump()
    }

    #[inline(always)]
    pub(super) fn stop(&mut self, stop: Stop) -> Flow {
        self.core.stop = stop;
        Flow::Stop
    }

    /// Leaves the current statement, of which nothing has been done, to the slow path.
    #[inline(always)]
    pub(super) fn slow(&mut self) -> Flow {
        std::hint::cold_path();
        self.core.site.at = self.ip;
        self.stop(Stop::Slow)
    }

    /// As [`slow`](Self::slow), for a store to `N` words of field `b` of entity `a`.
    #[inline(always)]
    pub(super) fn slow_store<const N: usize>(&mut self) -> Flow {
        std::hint::cold_path();
        self.core.site.at = self.ip;
        self.stop(Stop::Store { words: N as u8 })
    }
}
