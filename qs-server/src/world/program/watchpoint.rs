//! The word of memory whose changes a program has asked to have printed.

use bstr::BString;
use quakec_vm::{Machine, Pointer, Result, Str, Type};

use crate::world::World;

#[derive(Clone)]
pub(crate) struct Watchpoint {
    name: BString,
    kind: Type,
    address: Pointer,
    seen: u32,
}

fn word_at(machine: &Machine, address: Pointer) -> Result<u32> {
    let mut bytes = [0; 4];
    machine.read_bytes(address, 0, &mut bytes).map(|()| u32::from_le_bytes(bytes))
}

impl Watchpoint {
    pub(crate) fn new(
        machine: &Machine,
        name: BString,
        kind: Type,
        address: Pointer,
    ) -> Result<Self> {
        Ok(Self { name, kind, address, seen: word_at(machine, address)? })
    }
}

impl World {
    /// Prints a change since the last look.
    #[inline]
    pub(crate) fn check_watchpoint(&mut self, machine: &Machine) {
        let Some(Watchpoint { name, kind, address, seen }) = &mut self.watchpoint else { return };
        let Some(now) = word_at(machine, *address).ok().filter(|now| now != seen) else { return };
        let change = match (*kind, std::mem::replace(seen, now)) {
            (Type::Float, old) => {
                format!("from {} to {}", f32::from_bits(old), f32::from_bits(now))
            }
            // The old string may have been collected.
            (Type::String, _) => format!("to {:?}", machine.text(Str::from_bits(now))),
            (_, old) => format!("from {} to {}", old as i32, now as i32),
        };
        self.shared.log.print(format!("Watch point {name:?} changed {change}.\n"));
    }
}
