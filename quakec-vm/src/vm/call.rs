//! Takes a call from the host from one event to the next, and runs its builtins.

use super::{Builtins, Host, Vm};
use crate::Result;
use crate::exec::{BuiltinRunner, Core, Event};

/// A call from the host, with all that its builtins need.
pub(super) struct Call<'a, H> {
    pub vm: &'a mut Vm<H>,
    pub host: &'a mut H,
    pub builtins: &'a Builtins<H>,
}

impl<H: Host> Call<'_, H> {
    #[inline(always)]
    pub(super) fn complete(&mut self, mut event: Event) -> Result<()> {
        // Most calls into compiled code return from it, and so need no jump through the table.
        if let Event::Native(native) = event {
            event = native.run(self)?;
            if let Event::Returned = event {
                return Ok(());
            }
        }
        loop {
            event = match event {
                Event::Builtin => self.call_builtin().and_then(|()| self.core().resume())?,
                Event::Native(native) => native.run(self)?,
                Event::Hooks => self.vm.run_hooked()?,
                Event::Returned => return Ok(()),
            };
        }
    }
}

impl<H: Host> BuiltinRunner for Call<'_, H> {
    #[inline(always)]
    fn core(&mut self) -> &mut Core {
        &mut self.vm.core
    }

    #[inline(always)]
    fn call_builtin(&mut self) -> Result<()> {
        let Self { vm, host, builtins } = self;
        let function = vm.core.callee();
        let builtin = vm.binding(function).and_then(|index| builtins.at(index));
        // Compiled code makes no call for an intrinsic, and nothing must depend on that.
        if (!vm.core.warnings.is_empty() || vm.core.memory.is_collection_urgent())
            && builtin.is_none_or(|builtin| builtin.intrinsic.is_none())
        {
            vm.report_queued(host);
            if vm.core.memory.is_collection_urgent() {
                vm.core.collect_in_call();
            }
        }
        let builtin = builtin.ok_or_else(|| vm.unbound(function))?;
        let outcome = if vm.core.tracing.is_on {
            std::hint::cold_path();
            vm.before_builtin(function);
            let outcome = builtin.call(vm, host);
            vm.after_builtin(function);
            outcome
        } else {
            builtin.call(vm, host)
        };
        vm.core.report_deferred().and(outcome)
    }
}
