//! Memory in a snapshot.

use std::ops::Range;

use super::Memory;
use crate::snapshot::{ensure, v1};
use crate::{Entity, Result};

impl Memory {
    pub fn layout(&self) -> v1::Layout {
        v1::Layout {
            globals: self.globals.start,
            entities: self.entities.used().start as u32,
            entity_words: self.entities.words_each(),
            heap: self.heap.used().start / 4..self.words.len() as u32,
        }
    }

    /// Between calls, the stack and the moved locals hold nothing that a program can read.
    pub fn image(&self) -> v1::Memory {
        let Self { words, globals, entities, heap, temporary, permanent, .. } = self;
        let (blocks, gaps) = heap.image();
        v1::Memory {
            program: words[..globals.end as usize].to_vec(),
            entities: words[entities.used()].to_vec(),
            protected: (0..entities.count()).map(|at| entities.is_protected(Entity(at))).collect(),
            heap: words[heap.used().start as usize / 4..heap.top() as usize / 4].to_vec(),
            blocks,
            gaps,
            temporary: temporary.image(),
            permanent: permanent.image(),
        }
    }

    /// Fills new memory that has the image's layout. `reserved` are words that are yet to be
    /// [released](Self::release).
    pub fn restore(&mut self, image: v1::Memory, reserved: &[Range<u32>]) -> Result<()> {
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
            self.words[place].copy_from_slice(&words);
        }
        self.temporary.restore(temporary)?;
        self.permanent.restore(permanent)
    }
}
