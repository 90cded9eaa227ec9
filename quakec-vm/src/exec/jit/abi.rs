//! What Rust and compiled code agree on: its signature, its statuses, and where things are.
//!
//! Compiled code gives a status. On any but [`RETURNED`], each compiled caller returns it too,
//! touching nothing. That loses no state, since at a call the machine is as the interpreter would
//! have left it.

use super::decode::{MAX_UNFRAMED_DEPTH, MAX_UNFRAMED_LOCALS};
use crate::exec::{Core, MAX_DEPTH};

/// Takes the core, its memory and a selector: the function that is called, or [`RESUME`] and the
/// index of a point.
pub(super) type Code = unsafe extern "C" fn(*mut Core, *mut u8, u32) -> u32;
pub(super) const RESUME: u32 = 1 << 30;

/// The call at `site` has returned, and has paid for that.
pub(super) const RETURNED: u32 = 0;
/// The same, and the budget has lost its slack.
pub(super) const RETURNED_LOW: u32 = 1;
/// The statement at `site` is done, and going on from it is counted.
pub(super) const DONE: u32 = 2;
/// The call at `site` has yet to begin.
pub(super) const CALLING: u32 = 3;
pub(super) const FAILED: u32 = 4;
pub(super) const MAX_EXITS: usize = 1 << 16;

/// The status for one of a unit's exits.
pub(super) fn exit_status(serial: u16, exit: usize) -> u32 {
    u32::from(serial) << 16 | exit as u32
}

/// Compiled code looks at the budget only at loops, returns and calls with frames, and runs only
/// while there is this much. A unit and a callee with no frame take less between them, so the
/// budget always runs out in the interpreter.
pub(super) const SLACK: u32 = 512;
/// Likewise it runs only while the stacks have room for the calls that have no frames.
pub(super) const MAX_NATIVE_DEPTH: usize = MAX_DEPTH - MAX_UNFRAMED_DEPTH as usize - 1;
pub(super) const STACK_MARGIN: u32 = MAX_UNFRAMED_DEPTH * MAX_UNFRAMED_LOCALS * 4;

/// Compiled code that is ready to run. Only [`Core::at_patchpoint`] makes one.
pub(crate) struct Native {
    pub(super) code: Code,
    pub(super) selector: u32,
}

/// Where compiled code finds the parts of a [`Core`].
pub(super) mod offsets {
    use std::mem::offset_of;

    use crate::exec::Core;
    use crate::memory::{Entities, Memory};

    pub(crate) const BUDGET: usize = offset_of!(Core, memory.budget);
    pub(crate) const ENTITY_COUNT: usize =
        offset_of!(Core, memory.entities) + Entities::COUNT_OFFSET;
    pub(crate) const TOP: usize = offset_of!(Core, memory) + Memory::TOP_OFFSET;
    pub(crate) const TABLE_CHANGED: usize = offset_of!(Core, memory.table_changed);
    pub(crate) const DEPTH: usize = offset_of!(Core, depth);
    pub(crate) const STACK_TOP: usize = offset_of!(Core, stack_top);
    pub(crate) const SITE: usize = offset_of!(Core, site.at);
    pub(crate) const CALLEE_AND_ARGUMENTS: usize = offset_of!(Core, site.callee);
    pub(crate) const SWITCH: [usize; 2] = [offset_of!(Core, switch.0), offset_of!(Core, switch.1)];
    pub(crate) const CLOCK_SEEN: usize = offset_of!(Core, clock_seen);
    pub(crate) const LINK: [usize; 2] =
        [offset_of!(Core, jit.link.call), offset_of!(Core, jit.link.to)];
    pub(crate) const DETOUR: usize = offset_of!(Core, jit.detour);
    pub(crate) const NATIVE_FLOOR: usize = offset_of!(Core, jit.native_floor);
    pub(crate) const SPILL: usize = offset_of!(Core, jit.spill);
}
