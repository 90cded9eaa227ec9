//! The variables that a program has named by constant strings, so that no name is read twice.

use quakec_vm::{Machine, Str};

use crate::console::VarId;
use crate::world::World;

/// How many bytes of the program's strings share an entry. Few names are shorter.
const SPACING: u32 = 8;
/// No constant is this string.
const VACANT: Str = Str::from_bits(u32::MAX);

/// Indexed by a string's address. The names in one function lie together, and so do their entries.
#[derive(Clone, Default)]
pub(crate) struct KnownVars(Vec<(Str, VarId)>);

impl World {
    /// The variable that this string has named before. It may have been unset since.
    #[inline]
    pub(crate) fn known_var(&self, machine: &Machine, name: Str) -> Option<VarId> {
        let (known, id) = *self.known_vars.0.get((name.to_bits() / SPACING) as usize)?;
        (known == name && machine.is_constant(name)).then_some(id)
    }

    /// The variable that a string names.
    pub(crate) fn find_var(&mut self, machine: &mut Machine, name: Str) -> Option<VarId> {
        let vars = &self.shared.console.vars;
        if let Some(id) = self.known_var(machine, name).filter(|&id| vars.exists(id)) {
            return Some(id);
        }
        let id = vars.find(machine.text(name))?;
        self.remember_var(machine, name, id);
        Some(id)
    }

    /// No name loses its entry, so `cvar` costs the same of the budget whether compiled or not.
    pub(crate) fn remember_var(&mut self, machine: &mut Machine, name: Str, id: VarId) {
        if machine.is_constant(name) {
            let (entries, place) = (&mut self.known_vars.0, (name.to_bits() / SPACING) as usize);
            entries.resize(entries.len().max(place + 1), (VACANT, id));
            if entries[place].0 == VACANT {
                entries[place] = (name, id);
                machine.keep_answer(name, self.shared.console.vars.answer(id));
            }
        }
    }
}
