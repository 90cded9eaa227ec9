//! Memory in a snapshot.

use std::ops::Range;

use super::Memory;
use crate::image::{ensure, v1};
use crate::{Entity, Result};

/// What the host has asked to hear of.
pub(crate) struct Watches {
    entities: super::entities::Masks,
    table_changed: bool,
    broken_promises: u64,
}

impl Memory {
    pub(crate) fn watches(&self) -> Watches {
        Watches {
            entities: self.entities.masks(),
            table_changed: self.table_changed,
            // No text is relied on any more, which the host must hear of.
            broken_promises: self.temporary.broken_promises + 1,
        }
    }

    /// For memory that has just been restored.
    pub(crate) fn set_watches(&mut self, watches: &Watches) {
        self.entities.set_masks(&watches.entities);
        (self.table_changed, self.temporary.broken_promises) =
            (watches.table_changed, watches.broken_promises);
    }

    pub(crate) fn layout(&self) -> v1::Layout {
        v1::Layout {
            globals: self.globals.start,
            entities: self.entities.used().start as u32,
            entity_words: self.entities.words_each(),
            heap: self.heap.used().start / 4..self.heap.end() / 4,
        }
    }

    /// Between calls, the stack and the moved or private locals hold nothing that a program can read.
    pub(crate) fn image(&self) -> v1::Memory {
        let Self { words, globals, entities, heap, temporary, permanent, .. } = self;
        let (blocks, gaps) = heap.image();
        let copy = |range: Range<u32>| {
            let mut copy = words[range.start as usize..range.end as usize].to_vec();
            let leftovers = self.leftovers.iter().filter(|word| range.contains(word));
            leftovers.for_each(|word| copy[(word - range.start) as usize] = 0);
            copy
        };
        v1::Memory {
            program: copy(0..globals.end),
            entities: words[entities.used()].to_vec(),
            protected: (0..entities.count()).map(|at| entities.is_protected(Entity(at))).collect(),
            heap: copy(heap.used().start / 4..heap.top() / 4),
            blocks,
            gaps,
            temporary: temporary.image(),
            permanent: permanent.image(),
        }
    }

    /// Fills new memory that has the image's layout. `reserved` are words that are yet to be
    /// [released](Self::release).
    pub(crate) fn restore(&mut self, image: v1::Memory, reserved: &[Range<u32>]) -> Result<()> {
        let v1::Memory { program, entities, protected, heap, blocks, gaps, temporary, permanent } =
            image;
        for (number, protected) in (0..).zip(protected) {
            let entity = if number == 0 { Entity::WORLD } else { self.entities.add()? };
            self.entities.protect(entity, protected);
        }
        self.heap.restore(heap.len() * 4, &blocks, &gaps, reserved)?;
        let heap_words = self.heap.used().start as usize / 4..self.top() as usize / 4;
        for (words, place) in [
            (program, 0..self.globals.end as usize),
            (entities, self.entities.used()),
            (heap, heap_words),
        ] {
            ensure(words.len() == place.len(), "memory")?;
            let globals = self.globals.start as usize..self.globals.end as usize;
            let all = place.clone().zip(&words);
            let changed =
                all.filter(|&(at, &word)| globals.contains(&at) && self.words[at] != word);
            changed.for_each(|(at, _)| self.marks.thaw(at as u32..at as u32 + 1));
            self.words[place].copy_from_slice(&words);
        }
        self.temporary.restore(temporary)?;
        self.permanent.restore(permanent)
    }
}
