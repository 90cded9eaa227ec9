//! The slow path: safe code for rare statements, and for common ones in their rare cases.

use bytemuck::Pod;
use glam::Vec3;

use super::ops::{Add, ClearBits, Divide, Multiply, SetBits, Subtract, Update, next_think};
use super::{Core, Float, Instr, Loaded, Placement, StateWords};
use crate::memory::{Marks, NOWHERE, STACK_WORDS};
use crate::progs::{Definition, Opcode};
use crate::{Cause, Entity, Error, Mistake, Pointer, Result, to_int};

pub(super) fn stack_full() -> Error {
    Error::limit("words on the stack of locals", STACK_WORDS as usize)
}

fn between(low: f32, high: f32, fraction: f32) -> f32 {
    low.plus(fraction.times(high.minus(low)))
}

fn offset_of(definitions: &[Definition], name: &str) -> Option<u32> {
    definitions.iter().find(|definition| definition.name == name).map(|found| found.offset)
}

pub(super) fn state_words(main: &Loaded, marks: &Marks) -> Option<StateWords> {
    let global = |name| {
        let word = main.placement.checked_word(offset_of(main.progs.globals(), name)?);
        word.filter(|&word| !marks.any_hidden(word, 1))
    };
    let field = |name| offset_of(main.progs.fields(), name);
    Some(StateWords {
        this: global("self")?,
        time: global("time")?,
        frame: field("frame")?,
        think: field("think")?,
        nextthink: field("nextthink")?,
        weaponframe: field("weaponframe"),
        cycle_wrapped: global("cycle_wrapped"),
    })
}

impl Core {
    /// Runs the statement at `site`, and gives the next.
    #[inline(never)]
    pub(super) fn run_slow(&mut self) -> Result<*const Instr> {
        let (program, index) = self.statement(self.site.at).ok_or(Cause::PastTheEnd)?;
        let (opcode, next) = (program.progs.verify(index)?, program.code.at(index + 1));
        let numbers = program.progs.statements[index].operands;
        let outcome = self.perform(opcode, program.code.operands(index), numbers);
        self.report_deferred_at(self.site.at);
        outcome.map(|()| next)
    }

    /// `a`, `b` and `c` are words of memory; `numbers` are the operands as the file has them.
    fn perform(&mut self, opcode: Opcode, [a, b, c]: [u32; 3], numbers: [u32; 3]) -> Result<()> {
        use Opcode::*;
        let [a_words, _, c_words] = opcode.roles().map(|role| role.words());
        let [a_int, b_int] = [a, b].map(|word| self.memory.get::<i32>(word));
        // A `STOREP` whose `c` is 0 has no index.
        let c_int: i32 = if numbers[2] == 0 { 0 } else { self.memory.get(c) };
        let [a_float, b_float] = [a, b].map(|word| self.memory.get::<f32>(word));
        match opcode {
            LOAD_F | LOAD_S | LOAD_ENT | LOAD_FLD | LOAD_FNC | LOAD_I | LOAD_P | LOAD_V
            | LOAD_I64 => match self.field(a_int, b_int, c_words) {
                Some(field) => self.copy(field, c, c_words),
                None => (c..c + c_words).for_each(|word| self.memory.set(word, 0)),
            },
            STOREF_F | STOREF_S | STOREF_I | STOREF_V | STOREF_I64 => {
                if let Some(field) = self.writable_field(a_int, b_int, c_words) {
                    self.copy(c, field, c_words);
                }
            }
            ADDRESS => {
                let field = self.writable_field(a_int, b_int, 1);
                self.memory.set(c, field.map_or(NOWHERE, |word| word * 4));
            }

            LOADP_F | LOADP_S | LOADP_ENT | LOADP_FLD | LOADP_FNC | LOADP_I | LOADP_V
            | LOADP_I64 => {
                for (word, index) in (c..c + c_words).zip(0..) {
                    self.memory.set(word, self.load::<u32>(a_int, b_int.wrapping_add(index))?);
                }
            }
            LOADP_ITOF => self.memory.set(c, self.load::<i32>(a_int, 0)? as f32),
            LOADP_FTOI => self.memory.set(c, to_int(self.load(a_int, 0)?)),
            LOADP_C => self.memory.set(c, f32::from(self.load::<u8>(a_int, to_int(b_float))?)),
            LOADP_U8 => self.memory.set(c, i32::from(self.load::<u8>(a_int, b_int)?)),
            LOADP_I8 => self.memory.set(c, i32::from(self.load::<i8>(a_int, b_int)?)),
            LOADP_U16 => self.memory.set(c, i32::from(self.load::<u16>(a_int, b_int)?)),
            LOADP_I16 => self.memory.set(c, i32::from(self.load::<i16>(a_int, b_int)?)),

            STOREP_F | STOREP_S | STOREP_ENT | STOREP_FLD | STOREP_FNC | STOREP_I | STOREP_V
            | STOREP_I64 => {
                // Onto its own value, it goes word by word as the handlers do.
                let address = (b_int as u32).wrapping_add_signed(c_int.wrapping_mul(4));
                if b_int >= 0 && (a * 4..(a + a_words) * 4).contains(&address) {
                    let store = |word| {
                        self.store(address as i32, word as i32, self.memory.get::<u32>(a + word))
                    };
                    return (0..a_words).try_for_each(store);
                }
                let words = [a, a + 1, a + 2].map(|word| self.memory.get::<u32>(word));
                let bytes = bytemuck::cast_slice(&words[..a_words as usize]);
                self.memory.write(Pointer(b_int as u32), c_int.wrapping_mul(4), bytes)?;
            }
            STOREP_IF => self.store(b_int, c_int, a_int as f32)?,
            STOREP_FI => self.store(b_int, c_int, to_int(a_float))?,
            STOREP_C => self.store(b_int, c_int, to_int(a_float) as u8)?,
            STOREP_I8 => self.store(b_int, c_int, a_int as u8)?,
            STOREP_I16 => self.store(b_int, c_int, a_int as u16)?,
            ADDSTOREP_F | ADDSTOREP_V => self.update::<Add>(opcode, a, b_int, c)?,
            SUBSTOREP_F | SUBSTOREP_V => self.update::<Subtract>(opcode, a, b_int, c)?,
            MULSTOREP_F | MULSTOREP_VF => self.update::<Multiply>(opcode, a, b_int, c)?,
            DIVSTOREP_F => self.update::<Divide>(opcode, a, b_int, c)?,
            BITSETSTOREP_F => self.update::<SetBits>(opcode, a, b_int, c)?,
            BITCLRSTOREP_F => self.update::<ClearBits>(opcode, a, b_int, c)?,

            LOADA_F | LOADA_S | LOADA_ENT | LOADA_FLD | LOADA_FNC | LOADA_I | LOADA_V
            | LOADA_I64 => {
                self.fetch(self.element(a, b_int, c_words)?, c, c_words)?;
            }
            FETCH_GBL_F | FETCH_GBL_S | FETCH_GBL_E | FETCH_GBL_FNC | FETCH_GBL_V => {
                let index = to_int(b_float);
                if index as u32 > self.memory.get(a.wrapping_sub(1)) {
                    return Err(Cause::BadIndex(index).into());
                }
                let element = self.element(a, index.wrapping_mul(c_words as i32), c_words)?;
                self.fetch(element, c, c_words)?;
            }
            GLOAD_F | GLOAD_S | GLOAD_ENT | GLOAD_FLD | GLOAD_FNC | GLOAD_I | GLOAD_V => {
                self.copy(self.numbered(a_int, c_words)?, c, c_words);
            }
            GSTOREP_F | GSTOREP_S | GSTOREP_ENT | GSTOREP_FLD | GSTOREP_FNC | GSTOREP_I
            | GSTOREP_V => {
                self.copy(a, self.numbered(b_int, a_words)?, a_words);
            }
            BOUNDCHECK if (numbers[2]..numbers[1]).contains(&(a_int as u32)) => {}
            BOUNDCHECK => return Err(Cause::BadIndex(a_int).into()),
            PUSH => {
                let top = u64::from(self.stack_top) + u64::from(a_int as u32) * 4;
                if top > u64::from(self.memory.stack.end) {
                    return Err(stack_full());
                }
                let [start, end] = [self.stack_top, top as u32].map(|at| self.memory.pushed(at));
                self.memory.zero(start / 4..end / 4);
                self.memory.set(c, start);
                self.stack_top = top as u32;
            }

            RAND0 | RAND1 | RAND2 => {
                let unit = self.random_fraction(0x8000);
                self.memory.set(
                    c,
                    match opcode {
                        RAND0 => unit,
                        RAND1 => unit.times(a_float),
                        _ => between(a_float, b_float, unit),
                    },
                );
            }
            RANDV0 | RANDV1 | RANDV2 => {
                let unit = Vec3::from_array([(); 3].map(|()| self.random_fraction(0x7fff)));
                let [a, b] = [a, b].map(|word| self.memory.get::<Vec3>(word));
                self.memory.set(
                    c,
                    match opcode {
                        RANDV0 => unit,
                        RANDV1 => unit * a,
                        _ => Vec3::from_array([0, 1, 2].map(|i| between(a[i], b[i], unit[i]))),
                    },
                );
            }

            STATE => {
                let frame = self.state()?.frame;
                self.set_state(b_int as u32, frame, a_float)?;
            }
            CSTATE => self.cycle(self.state()?.frame, a_float, b_float)?,
            CWSTATE => {
                let field = self.state()?.weaponframe;
                self.cycle(field.ok_or(Cause::Undefined("weaponframe"))?, a_float, b_float)?;
            }
            THINKTIME => {
                let words = self.state()?;
                let time = self.memory.get::<f32>(words.time).plus(b_float);
                self.put(a_int, words.nextthink, time.to_bits());
            }
            CASERANGE => return Err(Cause::StringRange.into()),
            _ => unreachable!("{opcode:?} has a handler that never stops"),
        }
        Ok(())
    }

    /// The word of the running program's global with this number.
    fn numbered(&self, number: i32, words: u32) -> Result<u32> {
        let placement = self.statement(self.site.at).map(|(program, _)| &program.placement);
        let fits = |placement: &&Placement| {
            number as u32 as usize + words as usize <= placement.globals.len()
        };
        Ok(placement.filter(fits).ok_or(Cause::BadIndex(number))?.word(number as u32))
    }

    /// Copies word by word, as the handlers do.
    fn copy(&mut self, from: u32, to: u32, words: u32) {
        for word in 0..words {
            self.memory.set_global(to + word, self.memory.get::<u32>(from + word));
        }
    }

    /// As [`copy`](Self::copy), from an array's element, which may have strayed.
    fn fetch(&mut self, from: u32, to: u32, words: u32) -> Result<()> {
        for word in 0..words {
            let bits: u32 = self.load(from as i32 * 4, word as i32)?;
            self.memory.set_global(to + word, bits);
        }
        Ok(())
    }

    /// The word of a field, or a warning.
    fn field(&mut self, entity: i32, field: i32, words: u32) -> Option<u32> {
        let (entity, field) = (entity as u32, field as u32);
        let word = self.memory.entities.locate(entity, field, words);
        if word.is_none() && self.is_first_mistake_here() {
            let exists = entity < self.memory.entities.count();
            self.warn(if exists { Mistake::NoField(field) } else { Mistake::NoEntity(entity) });
        }
        word
    }

    /// The word of a field, recorded as written, or a warning.
    fn writable_field(&mut self, entity: i32, field: i32, words: u32) -> Option<u32> {
        let word = self.field(entity, field, words)?;
        let (entity, field) = (entity as u32, field as u32);
        if self.memory.entities.is_protected(Entity(entity)) {
            if self.is_first_mistake_here() {
                self.memory.budget.sweep(size_of_val(self.main.progs.fields()));
                let known = self.main.progs.fields().iter().filter(|known| !known.name.is_empty());
                let name =
                    known.map(|known| (known.offset, &known.name)).find(|(at, _)| *at == field);
                let field = name.map_or_else(|| field.to_string().into(), |(_, name)| name.clone());
                self.warn(Mistake::ReadOnly { entity, field });
            }
            return None;
        }
        self.memory.entities.note(entity, field, words);
        Some(word)
    }

    /// Sets a field as the host would, even of a protected entity.
    fn put(&mut self, entity: i32, field: u32, bits: u32) {
        if let Some(word) = self.field(entity, field as i32, 1) {
            self.memory.entities.note(entity as u32, field, 1);
            self.memory.set(word, bits);
        }
    }

    fn load<T: Pod>(&self, pointer: i32, index: i32) -> Result<T> {
        let mut value = T::zeroed();
        let offset = index.wrapping_mul(size_of::<T>() as i32);
        if pointer as u32 != NOWHERE {
            self.memory.read(
                Pointer(pointer as u32),
                offset,
                bytemuck::bytes_of_mut(&mut value),
            )?;
        }
        Ok(value)
    }

    fn store<T: Pod>(&mut self, pointer: i32, index: i32, value: T) -> Result<()> {
        let offset = index.wrapping_mul(size_of::<T>() as i32);
        if pointer as u32 == NOWHERE {
            return Ok(());
        }
        self.memory.write(Pointer(pointer as u32), offset, bytemuck::bytes_of(&value))
    }

    fn update<U: Update>(&mut self, opcode: Opcode, by: u32, pointer: i32, to: u32) -> Result<()> {
        let [by_words, _, to_words] = opcode.roles().map(|role| role.words());
        let scalar = self.memory.get(by);
        for index in 0..to_words.max(1) {
            let by = if by_words == 1 { scalar } else { self.memory.get(by + index) };
            let new = U::apply(self.load(pointer, index as i32)?, by);
            self.store(pointer, index as i32, new)?;
            if U::GIVES_RESULT {
                self.memory.set(to + index, new);
            }
        }
        Ok(())
    }

    /// The word `index` past `array`, if `words` from there on are globals of the same program.
    fn element(&self, array: u32, index: i32, words: u32) -> Result<u32> {
        let word = array.wrapping_add_signed(index);
        let mut all = self.programs().map(|(_, program)| &program.placement.globals);
        let inside = all.any(|globals| {
            globals.contains(&array) && globals.contains(&word) && word + words <= globals.end
        });
        if inside { Ok(word) } else { Err(Cause::BadIndex(index).into()) }
    }

    fn random_fraction(&mut self, denominator: u16) -> f32 {
        (self.random_bits() & 0x7fff) as f32 / f32::from(denominator)
    }

    fn state(&self) -> Result<StateWords> {
        self.state.ok_or_else(|| Cause::Undefined("self, time, frame, think and nextthink").into())
    }

    fn set_state(&mut self, think: u32, frame_field: u32, frame: f32) -> Result<()> {
        let words = self.state()?;
        let this = self.memory.get(words.this);
        self.put(this, words.nextthink, next_think(self.memory.get(words.time)).to_bits());
        self.put(this, words.think, think);
        self.put(this, frame_field, frame.to_bits());
        Ok(())
    }

    /// Steps a frame field from `first` to `last` and round again, with the running function as
    /// the think.
    fn cycle(&mut self, field: u32, first: f32, last: f32) -> Result<()> {
        let this = self.memory.get(self.state()?.this);
        let Some(word) = self.field(this, field as i32, 1) else { return Ok(()) };
        let (low, high, step) = if first > last { (last, first, -1.0) } else { (first, last, 1.0) };
        let outside = |frame: f32| frame < low || frame > high;
        let frame: f32 = self.memory.get(word);
        let wrapped = !outside(frame) && outside(frame + step);
        if let Some(flag) = self.state()?.cycle_wrapped {
            self.memory.set_global(flag, f32::from(wrapped));
        }
        let running = self.running().0;
        self.set_state(running, field, if wrapped || outside(frame) { first } else { frame + step })
    }
}
