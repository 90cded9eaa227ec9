//! Builtins by which a program calls functions by name, asks what it has, and stops itself.

use super::limits::examine;
use crate::{Builtins, Cause, Error, Function, Host, Machine, Rest, Result, Str, Vm};

pub(super) fn register<H: Host>(table: &mut Builtins<H>) {
    table
        .add(10, "error", error)
        .add(100, "builtin_find", |vm: &mut Vm<H>, _: &mut H, name: Str| {
            examine(vm, name, |name| vm.builtins().named(name).is_some())
        })
        .add(605, "callfunction", |vm: &mut Vm<H>, host: &mut H, _: Rest| callfunction(vm, host))
        .add(607, "isfunction", |machine: &mut Machine, name: Str| {
            machine.function(machine.text(name)).is_some()
        })
        .add(0, "checkbuiltin", |vm: &mut Vm<H>, _: &mut H, function: Function| {
            let number = vm.function_info(function).and_then(|info| info.builtin());
            number.is_some() && vm.is_callable(function)
        });
}

fn error(machine: &mut Machine, message: Rest) -> Result<()> {
    Err(Cause::Program(message.text(machine)?).into())
}

/// The name comes after the arguments. If no function has it, nothing happens.
fn callfunction<H: Host>(vm: &mut Vm<H>, host: &mut H) -> Result<()> {
    let count = (vm.argument_count().min(8).checked_sub(1))
        .ok_or_else(|| Error::refused("no function was named"))?;
    let name = vm.argument(count);
    let Some(function) = vm.function(vm.text(name)) else { return Ok(()) };
    vm.call_placed(host, function, count)
}
