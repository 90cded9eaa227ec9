//! Puts each change of some words of entities down to a place in the program.

use rustc_hash::FxHashMap;

use super::Core;
use crate::{Entity, Location, Result, Watch};

pub(super) struct Followed {
    watch: Watch,
    words: FxHashMap<Entity, Vec<Word>>,
}

struct Word {
    offset: u32,
    value: u32,
    changed_by: Option<Location>,
}

impl Core {
    pub(crate) fn follow(&mut self, entity: Entity, offset: u32, value: u32) -> Result<()> {
        // Compiled code notes no store's author.
        self.stop_jit();
        let followed = match &mut self.followed {
            Some(followed) => followed,
            none => {
                let watch = self.memory.entities.add_loud_watch()?;
                none.insert(Box::new(Followed { watch, words: FxHashMap::default() }))
            }
        };
        let words = followed.words.entry(entity).or_default();
        if words.iter().all(|word| word.offset != offset) {
            words.push(Word { offset, value, changed_by: None });
            self.memory.bait(followed.watch, offset, 1);
        }
        Ok(())
    }

    pub(crate) fn changed_by(&self, entity: Entity, offset: u32) -> Option<&Location> {
        let words = self.followed.as_ref()?.words.get(&entity)?;
        words.iter().find(|word| word.offset == offset)?.changed_by.as_ref()
    }

    /// Follows a store that may have set off a watch.
    #[inline]
    pub(crate) fn note_author(&mut self) {
        if self.followed.is_some() {
            self.note_changes();
        }
    }

    #[cold]
    fn note_changes(&mut self) {
        let Some(mut followed) = self.followed.take() else { return };
        while let Some(entity) = self.memory.entities.take_written(followed.watch) {
            let values = self.memory.entity_words(entity);
            for word in followed.words.get_mut(&entity).into_iter().flatten() {
                let value = values.get(word.offset as usize).copied().unwrap_or(0);
                if std::mem::replace(&mut word.value, value) != value {
                    word.changed_by = self.locations().next();
                }
            }
        }
        self.followed = Some(followed);
    }
}
