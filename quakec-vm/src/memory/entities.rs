//! Where entities lie in memory, and which writes to them the host wants to hear of.

use std::ops::Range;

use crate::{Config, Entity, Error, Result};

/// A set of fields whose writes a machine records. See [`Machine::watch`](crate::Machine::watch).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Watch(u8);

/// One bit for each watch, and [`PROTECTED`].
type Mask = u16;

const PROTECTED: Mask = 1 << 15;
const MAX_WATCHES: usize = 15;

/// A store needs attention only if its entity's mask and its field's mask share a bit. So a write
/// to a watched field costs more than another only once, until the host takes the record.
pub(crate) struct Entities {
    first_word: u32,
    stride: u32,
    /// 2^64 / `stride`, rounded up, to find a pointer's entity without dividing.
    reciprocal: u64,
    limit: u32,
    byte_limit: usize,
    /// The length of `entity_masks`, where compiled code can find it.
    count: u32,
    /// For each entity, the watches that have not recorded it yet, and whether it is protected.
    entity_masks: Vec<Mask>,
    /// For each word of an entity, the watches that it belongs to, and [`PROTECTED`].
    field_masks: Vec<Mask>,
    written: Vec<Vec<Entity>>,
    /// The watches whose stores always take the slow path, so that a hook hears of each.
    slow_watches: Mask,
}

impl Entities {
    /// An odd number of cache lines, so that one field of many entities spreads over the cache.
    pub(crate) fn stride(words: u64) -> u64 {
        (words.div_ceil(16) | 1) * 16
    }

    /// Makes the table, with the world in it.
    pub(crate) fn new(first_word: u32, stride: u32, config: &Config) -> Self {
        let limit = config.entities;
        // Compiled code has its address.
        let mut entity_masks = Vec::with_capacity(limit as usize);
        entity_masks.push(!PROTECTED);
        Self {
            first_word,
            stride,
            reciprocal: u64::MAX / u64::from(stride) + 1,
            limit,
            byte_limit: config.entity_bytes as usize,
            count: 1,
            entity_masks,
            field_masks: vec![PROTECTED; stride as usize],
            written: Vec::new(),
            slow_watches: 0,
        }
    }

    /// Moves the masks to where an earlier table of the same size had its own.
    pub(super) fn inherit(&mut self, mut earlier: Self) {
        earlier.entity_masks.clear();
        earlier.entity_masks.extend(&self.entity_masks);
        earlier.field_masks.copy_from_slice(&self.field_masks);
        (self.entity_masks, self.field_masks) = (earlier.entity_masks, earlier.field_masks);
    }

    #[inline]
    pub(crate) fn count(&self) -> u32 {
        self.count
    }

    pub(crate) fn words_each(&self) -> u32 {
        self.stride
    }

    pub(crate) fn add(&mut self) -> Result<Entity> {
        if self.count() == self.limit {
            return Err(Error::limit("entities", self.limit as usize));
        } else if (self.used().len() + self.stride as usize) * 4 > self.byte_limit {
            return Err(Error::limit("bytes of entities", self.byte_limit));
        }
        self.entity_masks.push(!PROTECTED);
        self.count += 1;
        Ok(Entity(self.count() - 1))
    }

    /// The words of all the entities that exist.
    pub(crate) fn used(&self) -> Range<usize> {
        self.first_word as usize..(self.first_word + self.count() * self.stride) as usize
    }

    #[inline]
    pub(crate) fn span(&self, entity: Entity) -> Option<Range<usize>> {
        let start = self.locate(entity.0, 0, self.stride)? as usize;
        Some(start..start + self.stride as usize)
    }

    /// The word where a field starts, if the entity exists and holds all `words` of it.
    #[inline(always)]
    pub(crate) fn locate(&self, entity: u32, field: u32, words: u32) -> Option<u32> {
        let inside = (entity as usize) < self.entity_masks.len()
            && field as usize + words as usize <= self.field_masks.len();
        inside.then(|| self.first_word + entity * self.field_masks.len() as u32 + field)
    }

    /// The watches that any of a field's words belongs to, and [`PROTECTED`].
    #[inline(always)]
    pub(crate) fn field_mask(&self, field: u32, words: u32) -> Option<Mask> {
        let masks = self.field_masks.get(field as usize..field as usize + words as usize)?;
        Some(masks.iter().fold(0, |all, mask| all | mask))
    }

    /// The watches that would record a store to this field, and whether it is refused. `None` if
    /// there is no such field.
    #[inline(always)]
    fn hits(&self, entity: u32, field: u32, words: u32) -> Option<Mask> {
        let entity_mask = self.entity_masks.get(entity as usize)?;
        Some(self.field_mask(field, words)? & entity_mask)
    }

    /// As [`locate`](Self::locate), if a store there needs neither refusing nor recording.
    #[inline(always)]
    pub(crate) fn locate_unwatched(&self, entity: u32, field: u32, words: u32) -> Option<u32> {
        self.hits(entity, field, words).filter(|&hits| hits == 0)?;
        self.locate(entity, field, words)
    }

    /// The entity that a word lies in, counted from the world's first.
    #[inline(always)]
    fn entity_at(&self, word: u32) -> u32 {
        ((u128::from(self.reciprocal) * u128::from(word)) >> 64) as u32
    }

    /// Whether a store of `words` at a byte address surely needs no recording.
    #[inline(always)]
    pub(crate) fn is_unwatched_address(&self, address: u32, words: u32) -> bool {
        let first = self.first_word * 4;
        if address < first {
            return address + words * 4 <= first;
        }
        let word = (address - first) / 4;
        let entity = self.entity_at(word);
        entity >= self.count()
            || address.is_multiple_of(4)
                && self.hits(entity, word - entity * self.stride, words) == Some(0)
    }

    /// Whether any watch has yet to hear of a store to this field.
    #[inline(always)]
    pub(crate) fn is_awaited(&self, entity: u32, field: u32, words: u32) -> bool {
        self.hits(entity, field, words).unwrap_or(0) & !PROTECTED != 0
    }

    /// Records a store to a field, and gives whether any watch had yet to hear of it.
    #[inline]
    pub(crate) fn note(&mut self, entity: u32, field: u32, words: u32) -> bool {
        let hits = self.hits(entity, field, words).unwrap_or(0) & !PROTECTED;
        if hits != 0 {
            self.record(Entity(entity), hits);
        }
        hits != 0
    }

    /// Records a store to a field, and gives whether its handler may now make it.
    #[inline]
    pub(crate) fn record_early(&mut self, entity: u32, field: u32, words: u32) -> bool {
        let hits =
            self.hits(entity, field, words).filter(|it| it & (PROTECTED | self.slow_watches) == 0);
        hits.map(|watches| self.record(Entity(entity), watches)).is_some()
    }

    /// Records a store to any run of the memory's words.
    pub(crate) fn note_words(&mut self, words: Range<u32>) {
        let end = words.end.min(self.used().end as u32).saturating_sub(self.first_word);
        let mut word = words.start.saturating_sub(self.first_word);
        while word < end {
            let entity = self.entity_at(word);
            let field = word - entity * self.stride;
            let count = (self.stride - field).min(end - word);
            self.note(entity, field, count);
            word += count;
        }
    }

    /// Records a store to every field of an entity that exists.
    pub(crate) fn note_all(&mut self, entity: Entity) {
        let watches = (1 << self.written.len()) - 1;
        self.record(entity, self.entity_masks[entity.index()] & watches);
    }

    #[inline]
    pub(crate) fn record(&mut self, entity: Entity, mut watches: Mask) {
        self.entity_masks[entity.index()] &= !watches;
        while watches != 0 {
            self.written[watches.trailing_zeros() as usize].push(entity);
            watches &= watches - 1;
        }
    }

    pub(crate) fn add_watch(&mut self) -> Result<Watch> {
        if self.written.len() == MAX_WATCHES {
            return Err(Error::limit("watches", MAX_WATCHES));
        }
        self.written.push(Vec::new());
        Ok(Watch(self.written.len() as u8 - 1))
    }

    pub(crate) fn add_slow_watch(&mut self) -> Result<Watch> {
        self.add_watch().inspect(|watch| self.slow_watches |= 1 << watch.0)
    }

    /// Adds some words of every entity to a watch, and gives whether it lacked any.
    pub(super) fn watch_field(&mut self, watch: Watch, field: u32, words: u32) -> bool {
        let mut is_new = false;
        if usize::from(watch.0) < self.written.len() {
            for mask in self.field_masks.iter_mut().skip(field as usize).take(words as usize) {
                is_new |= *mask & 1 << watch.0 == 0;
                *mask |= 1 << watch.0;
            }
        }
        is_new
    }

    /// Takes every field out of a watch. Compiled code may go on recording stores to them.
    pub(crate) fn empty_watch(&mut self, watch: Watch) {
        self.field_masks.iter_mut().for_each(|mask| *mask &= !(1 << watch.0));
    }

    #[inline]
    pub(crate) fn written(&self, watch: Watch) -> &[Entity] {
        self.written.get(usize::from(watch.0)).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub(crate) fn take_written(&mut self, watch: Watch) -> Option<Entity> {
        let entity = self.written.get_mut(usize::from(watch.0))?.pop()?;
        self.entity_masks[entity.index()] |= 1 << watch.0;
        Some(entity)
    }

    pub(crate) fn is_protected(&self, entity: Entity) -> bool {
        self.entity_masks.get(entity.index()).is_some_and(|mask| mask & PROTECTED != 0)
    }

    pub(crate) fn protect(&mut self, entity: Entity, protected: bool) {
        if let Some(mask) = self.entity_masks.get_mut(entity.index()) {
            *mask = *mask & !PROTECTED | if protected { PROTECTED } else { 0 };
        }
    }
}

/// The watches: those of each entity and of each field, what they have recorded, and the slow ones.
#[cfg(feature = "snapshots")]
pub(super) struct Masks([Vec<Mask>; 2], Vec<Vec<Entity>>, Mask);

#[cfg(feature = "snapshots")]
impl Entities {
    pub(super) fn masks(&self) -> Masks {
        let masks = [self.entity_masks.clone(), self.field_masks.clone()];
        Masks(masks, self.written.clone(), self.slow_watches)
    }

    pub(super) fn set_masks(&mut self, Masks([entities, fields], written, slow): &Masks) {
        self.entity_masks.copy_from_slice(entities);
        self.field_masks.copy_from_slice(fields);
        (self.written, self.slow_watches) = (written.clone(), *slow);
    }
}

/// What compiled code reads.
#[cfg(feature = "jit")]
impl Entities {
    pub(crate) const COUNT_OFFSET: usize = std::mem::offset_of!(Self, count);
    pub(crate) const PROTECTED: Mask = PROTECTED;

    /// The masks of the entities and of the fields, which never move.
    pub(crate) fn tables(&self) -> [&[Mask]; 2] {
        [&self.entity_masks, &self.field_masks]
    }

    /// The word after the last entity that there can be.
    pub(crate) fn end(&self) -> u32 {
        self.first_word + self.limit * self.stride
    }
}
