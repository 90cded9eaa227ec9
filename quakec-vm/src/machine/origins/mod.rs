//! For a debugger: which fields a builtin's argument came from, and who last changed a field.

mod slice;

use super::Machine;
use crate::{Entity, Field, Location, Result};

/// Debugging.
impl Machine {
    /// Notes from now on who changes one word of an entity. Every store to that field of any entity
    /// is then slow, and compiled code no longer runs. The first call takes a [watch](Self::watch).
    ///
    /// # Errors
    ///
    /// If that is one watch too many.
    #[doc(hidden)]
    pub fn follow(&mut self, entity: Entity, field: Field<u32>) -> Result<()> {
        let value = self.get(entity, field);
        self.core.follow(entity, field.0, value)
    }

    /// The statement that last changed a [followed](Self::follow) word, or called the builtin that
    /// did. `None` if the host changed it between calls, or nothing has.
    #[doc(hidden)]
    pub fn changed_by(&self, entity: Entity, field: Field<u32>) -> Option<&Location> {
        self.core.changed_by(entity, field.0)
    }

    /// The words of fields from which a builtin's argument may have been worked out, given the
    /// [`stack`](Self::stack) as it ran. Each is a path from `self`, as in `self.owner.health`.
    ///
    /// It follows variables, operators and parameters, and takes a call's result to come from its
    /// arguments. It does not follow conditions, pointers, or what a called function reads itself.
    #[doc(hidden)]
    pub fn fields_behind(&self, stack: &[Location], argument: u32) -> Vec<Vec<Field<u32>>> {
        as_fields(slice::argument(&self.core, stack, argument))
    }

    /// The same for each condition that stands before the calls of `stack`, in their functions.
    #[doc(hidden)]
    pub fn fields_deciding(&self, stack: &[Location]) -> Vec<Vec<Field<u32>>> {
        as_fields(slice::conditions(&self.core, stack))
    }
}

fn as_fields(paths: slice::Paths) -> Vec<Vec<Field<u32>>> {
    let fields = paths.into_iter().filter(|path| !path.is_empty());
    fields.map(|path| path.into_iter().map(Field::at).collect()).collect()
}
