//! The settings of one machine.

/// When functions are compiled to machine code. Results do not depend on it.
///
/// Without the `jit` feature, or on a processor that Cranelift does not know, each is `Off`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Jit {
    /// Never.
    Off,
    /// Once they have run for about as long as compiling takes. A thread of the machine's own
    /// compiles the parts that have run, and the interpreter goes on meanwhile.
    #[default]
    Hot,
    /// As `Hot`, but almost at once and on the calling thread. It is for tests.
    Early,
    /// Whole, at their first call and on the calling thread. It is for tests.
    Always,
}

/// The settings of one machine. Memory up to its limits is reserved as address space, and costs
/// nothing until a program uses it. Globals, entities and the heap must fit in 2 GiB together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub(crate) seed: u64,
    pub(crate) entities: u32,
    pub(crate) entity_bytes: u32,
    pub(crate) spare_field_words: u32,
    pub(crate) heap_bytes: u32,
    pub(crate) string_bytes: u32,
    pub(crate) budget: u32,
    pub(crate) callback_stack_bytes: u32,
    pub(crate) optimise: bool,
    pub(crate) jit: Jit,
    /// Where a snapshot needs the entities to start.
    pub(crate) first_entity_word: Option<u32>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            seed: 0,
            entities: 32_768,
            entity_bytes: 512 << 20,
            spare_field_words: 0,
            heap_bytes: 256 << 20,
            string_bytes: 256 << 20,
            budget: 100_000_000,
            callback_stack_bytes: 1280 << 10,
            optimise: true,
            jit: Jit::Hot,
            first_entity_word: None,
        }
    }
}

impl Config {
    /// Seeds the random numbers. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Limits the entities, the world included. The default is 32,768.
    #[must_use]
    pub fn max_entities(self, entities: u32) -> Self {
        Self { entities: entities.max(1), ..self }
    }

    /// Limits the memory of the entities that exist. The default is 512 MiB.
    #[must_use]
    pub fn max_entity_bytes(self, entity_bytes: u32) -> Self {
        Self { entity_bytes, ..self }
    }

    /// Leaves room in each entity for [`Machine::declare_field`](crate::Machine::declare_field).
    /// The default is 0.
    #[must_use]
    pub fn spare_field_words(self, spare_field_words: u32) -> Self {
        Self { spare_field_words, ..self }
    }

    /// Limits the heap. The default is 256 MiB.
    #[must_use]
    pub fn max_heap_bytes(self, heap_bytes: u32) -> Self {
        Self { heap_bytes, ..self }
    }

    /// Limits the temporary strings that are in use at once, and apart from them the interned ones. The
    /// default is 256 MiB.
    #[must_use]
    pub fn max_string_bytes(self, string_bytes: u32) -> Self {
        Self { string_bytes, ..self }
    }

    /// Limits the loop iterations, calls and returns in one call from the host, those made by its
    /// builtins included. Slow work [counts](crate::Machine::spend) too. The default is 100,000,000.
    #[must_use]
    pub fn runaway_budget(self, budget: u32) -> Self {
        Self { budget, ..self }
    }

    /// Limits the native stack that builtins take by calling back into the machine, one within
    /// another. The default is 1,280 KiB, which fits a thread of 2 MB. An optimised build reaches the
    /// limit of 1,024 nested calls first, unless a builtin has a very large frame.
    #[must_use]
    pub fn max_callback_stack_bytes(self, callback_stack_bytes: u32) -> Self {
        Self { callback_stack_bytes, ..self }
    }

    /// Chooses when functions are compiled. The default is [`Jit::Hot`].
    #[must_use]
    pub fn jit(self, jit: Jit) -> Self {
        Self { jit, ..self }
    }

    /// With `false`, nothing is compiled, statements run one at a time and every call saves all its
    /// locals. Results and snapshots are the same: it is the reference that the optimisations are
    /// tested against.
    #[must_use]
    pub fn optimise(self, optimise: bool) -> Self {
        Self { optimise, ..self }
    }
}
