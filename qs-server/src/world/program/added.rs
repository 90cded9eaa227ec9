//! Further programs in a level's machine.

use bstr::BString;
use quakec_vm::{Program, Result};

use crate::world::{Vm, World, cost};

/// The globals that all of a machine's programs have in common.
const SHARED: [&str; 3] = ["self", "other", "time"];

impl World {
    /// If the file cannot be loaded, it warns.
    pub(crate) fn add_program(&mut self, vm: &mut Vm, name: BString) -> Result<Option<Program>> {
        vm.spend(cost::ERRAND);
        let progs = self.shared.read_program(&name);
        match progs.and_then(|progs| Ok(vm.add_progs(progs, &SHARED)?)) {
            Ok(program) => {
                self.course.add_program(name);
                self.bind_autocvars(vm, program).map(|()| Some(program))
            }
            Err(error) => {
                self.shared.log.warn(format_args!("addprogs {name}: {error}"));
                Ok(None)
            }
        }
    }
}
