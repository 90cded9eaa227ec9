//! Builtins that reach the other programs of a machine by name, and `abort`.

use crate::text::check_size;
use crate::{
    Builtins, Cause, Error, Function, Global, Host, Machine, Program, Rest, Result, Str, Variant,
    Vm, to_int,
};

pub(super) fn register<H: Host>(table: &mut Builtins<H>) {
    table.add(201, "externcall", |vm: &mut Vm<H>, host: &mut H, which, name, _: Rest| {
        externcall(vm, host, which, name)
    });
    table.add(203, "externvalue", externvalue);
    table.add(204, "externset", externset);
    table.add(211, "abort", abort);
}

/// Tries the programs that `which` stands for: one by its number, all from the first for -2, and all
/// from the last for -3. FTE's "current" one, -1, is the main one, since its builtins run there.
fn search<T>(machine: &Machine, which: f32, find: impl Fn(Program) -> Option<T>) -> Option<T> {
    let all = machine.programs().map(|(program, _)| program);
    match to_int(which) {
        -1 => find(Program::MAIN),
        -2 => all.filter_map(find).next(),
        -3 => all.filter_map(find).last(),
        number => find(Program::new(number.try_into().ok()?)),
    }
}

fn function(machine: &Machine, which: f32, name: &[u8]) -> Option<Function> {
    search(machine, which, |program| machine.function_in(program, name))
}

/// Calls a function by name, or else `MissingFunc` with that name before the arguments.
fn externcall<H: Host>(vm: &mut Vm<H>, host: &mut H, which: f32, name: Str) -> Result<Variant> {
    let text = vm.text(name);
    check_size(text.len())?;
    let (callee, first) = (function(vm, which, text).map(|callee| (callee, 2)))
        .or_else(|| Some((function(vm, which, b"MissingFunc")?, 1)))
        .ok_or_else(|| Error::refused(format_args!("there is no function `{text}`")))?;
    let count = vm.argument_count().saturating_sub(first);
    for index in 0..count {
        let argument: Variant = vm.argument(first + index);
        vm.set_argument(index, argument);
    }
    vm.call_placed(host, callee, count)?;
    Ok(vm.returned())
}

/// A global's value, its address if the name starts with `&`, or else a function of that name.
fn externvalue(machine: &mut Machine, which: f32, name: Rest) -> Result<Option<Variant>> {
    let name = name.text(machine)?;
    let global =
        |name: &[u8]| search(machine, which, |program| machine.global_in::<Variant>(program, name));
    Ok(match name.strip_prefix(b"&") {
        Some(name) => global(name).map(|global| Variant::of(global.pointer())),
        None => (global(&name).map(|global| machine.load(global)))
            .or_else(|| function(machine, which, &name).map(Variant::of)),
    })
}

/// Sets as many words as the global has. A name that is no global is ignored.
fn externset(machine: &mut Machine, which: f32, value: Variant, name: Rest) -> Result<()> {
    let name = name.text(machine)?;
    let found = search(machine, which, |program| machine.find_global(program, &name));
    let Some((words, start)) = found.map(|(global, word)| (global.kind.words(), word)) else {
        return Ok(());
    };
    for (word, bits) in (start..start + words).zip(value.0) {
        machine.store(Global::at(word), bits);
    }
    Ok(())
}

/// Returns `result` from every QuakeC call, back to the host or the builtin that made them.
fn abort(machine: &mut Machine, result: Option<Variant>) -> Result<()> {
    machine.set_returned(result.unwrap_or_default());
    Err(Cause::Abandoned.into())
}
