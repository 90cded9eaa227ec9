//! Commands that make, change and list variables.

use bstr::ByteSlice;

use super::print_line;
use crate::console::calculate::calculate;
use crate::console::name::fits;
use crate::console::number::leading_float;
use crate::console::{Command, Console, ENGINE, Error, Shell, Var, VarFlags, VarId};

type Outcome = Result<(), Error>;

/// A variable's name used as a command.
pub(crate) fn show_or_set(
    console: &mut Console,
    id: VarId,
    command: &Command,
    shell: &mut dyn Shell,
) -> Outcome {
    if command.count() > 1 {
        return console.vars.set(id, command.word_or_rest(1));
    }
    let var = console.readable(command.word(0), command.source());
    let var = var.ok_or_else(|| command.error("the game may not read this variable"))?;
    console.charge(var.default_text().len());
    let at_default = var.text() == var.default_text();
    let note: &[u8] = if at_default { b" (default)" } else { b"" };
    print_line(shell, &[b"\"", var.name(), b"\" is \"", var.text(), b"\"", note]);
    if !at_default {
        print_line(shell, &[b"Default: \"", var.default_text(), b"\""]);
    }
    Ok(())
}

pub(crate) fn set(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    command.expect_arguments(2.., "a variable and a value")?;
    if console.vars[ENGINE.dpcompat_set].is_on() {
        return assign(console, command, command.word(2), VarFlags::empty(), command.word(3));
    }
    let written = command.rest(2);
    let is_quoted = written.starts_with(b"\"") || written.starts_with(b"\\\"");
    let value = if is_quoted && command.count() == 3 {
        command.word(2).as_bytes()
    } else {
        written[..written.find("//").unwrap_or(written.len())].trim_ascii_end()
    };
    let comment = command.trailer().split_once_str("//").unwrap_or_default().1;
    assign(console, command, value, VarFlags::empty(), comment.trim_ascii())
}

pub(crate) fn set_calculated(
    console: &mut Console,
    command: &Command,
    _: &mut dyn Shell,
) -> Outcome {
    command.expect_arguments(2.., "a variable and an expression")?;
    let (value, _) = calculate(console, command.source(), command.rest(2))
        .map_err(|cause| command.error(cause))?;
    assign(console, command, &value, VarFlags::empty(), b"")
}

pub(crate) fn set_with_flags(
    console: &mut Console,
    command: &Command,
    _: &mut dyn Shell,
) -> Outcome {
    command.expect_arguments(2.., "a variable, a value and flags")?;
    let flags = command.word(3).iter().map(|letter| match letter {
        b'a' => Ok(VarFlags::ARCHIVE),
        b's' => Ok(VarFlags::SERVERINFO),
        // User info belongs to clients.
        b'u' => Ok(VarFlags::empty()),
        _ => Err(command.error("the flags are `a`, `s` and `u`")),
    });
    assign(console, command, command.word(2), flags.collect::<Result<_, _>>()?, command.word(4))
}

fn assign(
    console: &mut Console,
    command: &Command,
    value: &[u8],
    mut flags: VarFlags,
    description: &[u8],
) -> Outcome {
    if command.name().starts_with(b"seta") {
        flags |= VarFlags::ARCHIVE;
    }
    let id = find_or_define(console, command, value, description)?;
    console.vars.adopt(id, flags);
    console.vars.set(id, value)
}

fn find_or_define(
    console: &mut Console,
    command: &Command,
    default: &[u8],
    description: &[u8],
) -> Result<VarId, Error> {
    let name = command.word(1);
    if console.is_command(name) && console.vars.find(name).is_none() {
        return Err(command.error(format_args!("`{name}` is a command")));
    }
    console.vars.define(name, default, VarFlags::empty(), description)
}

fn existing(console: &Console, command: &Command, index: usize) -> Result<VarId, Error> {
    let name = command.word(index);
    console.vars.find(name).ok_or_else(|| command.error(format_args!("no variable `{name}`")))
}

pub(crate) fn toggle(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    command.expect_arguments(1.., "a variable")?;
    let id = find_or_define(console, command, b"0", b"")?;
    let var = &console.vars[id];
    console.charge(var.text().len() + var.default_text().len());
    let text = match command.count() {
        2 => if var.value() == 0.0 { "1" } else { "0" }.into(),
        _ if var.text() != command.word(2) => command.word(2).to_owned(),
        3 => var.default_text().to_owned(),
        _ => command.word(3).to_owned(),
    };
    console.vars.set(id, text)
}

pub(crate) fn increase(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    command.expect_arguments(1..=2, "a variable, and perhaps an amount")?;
    let id = existing(console, command, 1)?;
    let amount = if command.count() == 3 { leading_float(command.word(2)) as f32 } else { 1.0 };
    console.vars.set_value(id, console.vars[id].value() + amount)
}

pub(crate) fn unset(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    command.expect_arguments(1.., "a variable")?;
    (1..command.count()).try_for_each(|index| {
        let id = existing(console, command, index)?;
        console.vars.remove(id)
    })
}

pub(crate) fn reset(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    command.expect_arguments(1..=1, "a variable or a pattern")?;
    let pattern = command.word(1);
    match console.vars.find(pattern) {
        Some(id) => reset_one(console, id),
        None => reset_where(console, |var| fits(pattern, var.name())),
    }
}

pub(crate) fn reset_all(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    reset_where(console, |var| match command.name() {
        b"cvar_resettodefaults_saveonly" => var.flags().contains(VarFlags::ARCHIVE),
        b"cvar_resettodefaults_nosaveonly" => !var.flags().contains(VarFlags::ARCHIVE),
        _ => true,
    })
}

fn reset_where(console: &mut Console, wanted: impl Fn(&Var) -> bool) -> Outcome {
    console.charge(console.vars.bytes());
    let mut ids = console.vars.list(b"", b"");
    ids.retain(|&id| wanted(&console.vars[id]));
    ids.into_iter().try_for_each(|id| reset_one(console, id))
}

fn reset_one(console: &mut Console, id: VarId) -> Outcome {
    if console.vars[id].flags().contains(VarFlags::READ_ONLY) {
        return Ok(());
    }
    let default = console.vars[id].default_text().to_owned();
    console.charge(default.len());
    console.vars.set(id, default)
}

pub(crate) fn lock_defaults(console: &mut Console, _: &Command, _: &mut dyn Shell) -> Outcome {
    console.charge(console.vars.bytes());
    console.vars.lock_defaults()
}

pub(crate) fn list(console: &mut Console, command: &Command, shell: &mut dyn Shell) -> Outcome {
    command.expect_arguments(0..=1, "at most a pattern")?;
    for var in readable(console, command, command.word(1)) {
        print_line(shell, &[var.name(), b" \"", var.text(), b"\""]);
    }
    Ok(())
}

pub(crate) fn search(console: &mut Console, command: &Command, shell: &mut dyn Shell) -> Outcome {
    command.expect_arguments(1.., "something to look for")?;
    let wanted = command.joined(1).to_ascii_lowercase();
    let mentions =
        |text: &[u8]| text.len() >= wanted.len() && text.to_ascii_lowercase().contains_str(&wanted);
    for var in readable(console, command, b"") {
        if mentions(var.name()) || mentions(var.description()) {
            print_line(shell, &[var.name(), b" \"", var.text(), b"\" ", var.description()]);
        }
    }
    Ok(())
}

fn readable<'a>(console: &'a Console, command: &Command, pattern: &[u8]) -> Vec<&'a Var> {
    console.charge(console.vars.bytes());
    let ids = console.vars.list(pattern, b"").into_iter();
    ids.filter_map(|id| console.readable(console.vars[id].name(), command.source())).collect()
}
