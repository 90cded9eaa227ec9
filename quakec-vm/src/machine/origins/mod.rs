//! For a tool: which fields a builtin's argument came from.

mod slice;

use super::Machine;
use crate::{Field, Location};

/// Reading the code behind a call.
impl Machine {
    /// The words of fields from which a builtin's argument may have been worked out, given the
    /// [`stack`](Self::stack) as it ran. Each is a path from `self`, as in `self.owner.health`.
    ///
    /// It follows variables, operators and parameters, and takes a call's result to come from its
    /// arguments. It does not follow conditions, pointers, or what a called function reads itself.
    /// Its work is bounded, so of a very large function or a deep stack it gives only a part.
    pub fn fields_behind(&self, stack: &[Location], argument: u32) -> Vec<Vec<Field<u32>>> {
        as_fields(slice::argument(&self.core, stack, argument))
    }

    /// As [`fields_behind`](Self::fields_behind), for each condition that stands before the calls of
    /// `stack` in their functions: the fields that may decide whether the builtin is called.
    pub fn fields_deciding(&self, stack: &[Location]) -> Vec<Vec<Field<u32>>> {
        as_fields(slice::conditions(&self.core, stack))
    }
}

fn as_fields(paths: slice::Paths) -> Vec<Vec<Field<u32>>> {
    let fields = paths.into_iter().filter(|path| !path.is_empty());
    fields.map(|path| path.into_iter().map(Field::at).collect()).collect()
}
