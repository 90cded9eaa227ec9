//! For a debugger: which fields a builtin's argument came from, and who last changed a field.

mod slice;

use rustc_hash::FxHashMap;

use crate::exec::Core;
use crate::{Entity, Field, Location, Machine, Result, Watch};

/// The words whose changes are put down to a place in the program.
pub(crate) struct Followed {
    watch: Watch,
    words: FxHashMap<Entity, Vec<Word>>,
}

struct Word {
    offset: u32,
    value: u32,
    changed_by: Option<Location>,
}

impl Machine {
    /// Notes from now on who changes one word of an entity. Every store to that field of any entity
    /// is then slow, and compiled code no longer runs. The first call takes a [watch](Self::watch).
    pub fn follow(&mut self, entity: Entity, field: Field<u32>) -> Result<()> {
        let value = self.get(entity, field);
        // Compiled code notes no store's author.
        self.core.stop_jit();
        let memory = &mut self.core.memory;
        let followed = match &mut memory.followed {
            Some(followed) => followed,
            none => {
                let watch = memory.entities.add_loud_watch()?;
                none.insert(Box::new(Followed { watch, words: FxHashMap::default() }))
            }
        };
        let (watch, words) = (followed.watch, followed.words.entry(entity).or_default());
        if words.iter().all(|word| word.offset != field.0) {
            words.push(Word { offset: field.0, value, changed_by: None });
            memory.bait(watch, field.0, 1);
        }
        Ok(())
    }

    /// The statement that last changed a [followed](Self::follow) word, or called the builtin that
    /// did. `None` if the host changed it between calls, or nothing has.
    pub fn changed_by(&self, entity: Entity, field: Field<u32>) -> Option<&Location> {
        let words = self.core.memory.followed.as_ref()?.words.get(&entity)?;
        words.iter().find(|word| word.offset == field.0)?.changed_by.as_ref()
    }

    /// The words of fields from which a builtin's argument may have been worked out, given the
    /// [`stack`](Self::stack) as it ran. Each is a path from `self`, as in `self.owner.health`.
    ///
    /// It follows variables, operators and parameters, and takes a call's result to come from its
    /// arguments. It does not follow conditions, pointers, or what a called function reads itself.
    pub fn fields_behind(&self, stack: &[Location], argument: u32) -> Vec<Vec<Field<u32>>> {
        as_fields(slice::argument(&self.core, stack, argument))
    }

    /// The same for each condition that stands before the calls of `stack`, in their functions.
    pub fn fields_deciding(&self, stack: &[Location]) -> Vec<Vec<Field<u32>>> {
        as_fields(slice::conditions(&self.core, stack))
    }
}

fn as_fields(paths: slice::Paths) -> Vec<Vec<Field<u32>>> {
    let fields = paths.into_iter().filter(|path| !path.is_empty());
    fields.map(|path| path.into_iter().map(Field::at).collect()).collect()
}

impl Core {
    /// Follows a store that may have set off a watch.
    #[inline]
    pub(crate) fn note_author(&mut self) {
        if self.memory.followed.is_some() {
            self.note_changes();
        }
    }

    #[cold]
    fn note_changes(&mut self) {
        let Some(mut followed) = self.memory.followed.take() else { return };
        while let Some(entity) = self.memory.entities.take_written(followed.watch) {
            let values = self.memory.entity_words(entity);
            for word in followed.words.get_mut(&entity).into_iter().flatten() {
                let value = values.get(word.offset as usize).copied().unwrap_or(0);
                if std::mem::replace(&mut word.value, value) != value {
                    word.changed_by = self.locations().next();
                }
            }
        }
        self.memory.followed = Some(followed);
    }
}
