//! Entities, their fields, and watches on those.

use super::Machine;
use crate::value::sealed::Moment;
use crate::{Entity, Field, Mistake, Result, Value, Watch};

/// One entity's fields. Reading many through it is quicker than [`Machine::get`] for each.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "edict_t")]
pub struct Edict<'a> {
    words: &'a [u32],
    moment: Moment,
}

impl Edict<'_> {
    /// A field's value.
    #[inline(always)]
    pub fn get<T: Value>(self, field: Field<T>) -> T {
        let words = self.words.get(field.0 as usize..field.0 as usize + T::TYPE.words() as usize);
        words.map_or_else(T::default, |words| T::decode(words, self.moment))
    }
}

/// Entities. The machine only stores them: which are in use is the host's business.
impl Machine {
    /// How many entities exist. The world always does.
    #[inline]
    #[doc(alias = "num_edicts")]
    pub fn entity_count(&self) -> u32 {
        self.core.memory.entities.count()
    }

    /// Adds an entity whose fields are all zero.
    ///
    /// # Errors
    ///
    /// At [`max_entities`](crate::Config::max_entities) or
    /// [`max_entity_bytes`](crate::Config::max_entity_bytes).
    #[doc(alias = "ED_Alloc")]
    pub fn add_entity(&mut self) -> Result<Entity> {
        let entity = self.core.memory.entities.add()?;
        self.clear_entity(entity);
        Ok(entity)
    }

    /// Sets all of an entity's fields to zero.
    #[doc(alias = "ED_ClearEdict")]
    pub fn clear_entity(&mut self, entity: Entity) {
        self.core.memory.clear_entity(entity);
        self.check_watchpoints();
    }

    /// Copies all of one entity's fields to another.
    pub fn copy_entity(&mut self, from: Entity, to: Entity) {
        let memory = &mut self.core.memory;
        if let (Some(source), Some(target)) = (memory.entities.span(from), memory.entities.span(to))
        {
            memory.budget.sweep(source.len() * 4);
            memory.copy_words(source.start as u32..source.end as u32, target.start as u32);
            memory.entities.note_all(to);
            self.check_watchpoints();
        } else {
            self.core.warn(Mistake::NoEntity(from.0.max(to.0)));
        }
    }

    /// All of an entity's words, which a field's [offset](crate::Definition::offset) indexes.
    #[inline]
    pub fn entity_words(&self, entity: Entity) -> &[u32] {
        self.core.memory.entity_words(entity)
    }

    /// An entity's fields, to read. Those of one that does not exist are all zero.
    #[inline]
    pub fn edict(&self, entity: Entity) -> Edict<'_> {
        Edict { words: self.entity_words(entity), moment: self.core.memory.moment() }
    }

    /// A field's value.
    #[inline]
    #[doc(alias = "GetEdictFieldValue")]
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
    #[inline(always)]
    pub fn set<T: Value>(&mut self, entity: Entity, field: Field<T>, value: T) {
        let (value, memory) = (self.live_or_null(value), &mut self.core.memory);
        let Some(word) = memory.entities.locate(entity.0, field.0, T::TYPE.words()) else {
            return self.refuse_store(entity, field.0);
        };
        memory.set(word, value);
        if memory.entities.is_awaited(entity.0, field.0, T::TYPE.words()) {
            self.note_store(entity, field.0, T::TYPE.words());
        }
    }

    #[inline(never)]
    fn note_store(&mut self, entity: Entity, field: u32, words: u32) {
        self.core.memory.entities.note(entity.0, field, words);
        self.check_watchpoints();
    }

    #[cold]
    fn refuse_store(&mut self, entity: Entity, field: u32) {
        let exists = entity.0 < self.entity_count();
        self.core.warn(if exists { Mistake::NoField(field) } else { Mistake::NoEntity(entity.0) });
    }

    /// Whether the program's stores to this entity are skipped, with a warning.
    pub fn is_protected(&self, entity: Entity) -> bool {
        self.core.memory.entities.is_protected(entity)
    }

    /// Starts or stops skipping the program's stores to this entity.
    pub fn protect(&mut self, entity: Entity, protected: bool) {
        self.core.memory.entities.protect(entity, protected);
    }

    /// Makes an empty set of fields whose writes are recorded.
    ///
    /// A host that keeps something derived from fields asks [`take_written`](Self::take_written)
    /// what to read again. Every write counts: the program's, through a pointer or not, and the
    /// host's. Adding, clearing or copying to an entity writes all its fields.
    ///
    /// # Errors
    ///
    /// If the machine has 15 watches.
    pub fn watch(&mut self) -> Result<Watch> {
        self.core.memory.entities.add_watch()
    }

    /// Adds a field to a watch.
    pub fn watch_field<T: Value>(&mut self, watch: Watch, field: Field<T>) {
        self.core.memory.watch_field(watch, field.0, T::TYPE.words());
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
