//! The console's own commands.

mod info;
mod script;
mod variables;

pub(super) use script::{Aliases, call_alias};
pub(super) use variables::show_or_set;

use super::{Command, Console, Error, Shell};

pub(super) type Handler = fn(&mut Console, &Command, &mut dyn Shell) -> Result<(), Error>;

/// What a byte counts for in a table whose entries may have only a few.
const LISTING_COST: usize = 8;

/// FTE's commands. No alias or variable can take their names.
pub(super) const COMMANDS: &[(&str, Handler)] = &[
    ("alias", script::alias),
    ("aliaslist", script::list_aliases),
    ("apropos", variables::search),
    ("cmdlist", script::list_commands),
    ("cvar_lockdefaults", variables::lock_defaults),
    ("cvar_resettodefaults_all", variables::reset_all),
    ("cvar_resettodefaults_nosaveonly", variables::reset_all),
    ("cvar_resettodefaults_saveonly", variables::reset_all),
    ("cvarlist", variables::list),
    ("cvarreset", variables::reset),
    ("defer", script::defer),
    ("echo", script::echo),
    ("exec", script::exec),
    ("if", script::branch),
    ("in", script::defer),
    ("inc", variables::increase),
    ("localinfo", info::localinfo),
    ("newalias", script::alias),
    ("serverinfo", info::serverinfo),
    ("set", variables::set),
    ("set_calc", variables::set_calculated),
    ("seta", variables::set),
    ("seta_calc", variables::set_calculated),
    ("setfl", variables::set_with_flags),
    ("toggle", variables::toggle),
    ("vstr", script::run_variable),
    ("wait", script::wait),
];

/// Other engines' commands. A game made for FTE may use these names, so they give way.
pub(super) const FALLBACKS: &[(&str, Handler)] =
    &[("reset", variables::reset), ("unalias", script::unalias), ("unset", variables::unset)];

pub(super) fn find(table: &[(&str, Handler)], name: &[u8]) -> Option<Handler> {
    table.iter().find(|row| name.eq_ignore_ascii_case(row.0.as_bytes())).map(|row| row.1)
}

/// Prints a line made of pieces that need not be UTF-8.
fn print_line(shell: &mut dyn Shell, pieces: &[&[u8]]) {
    let mut line = pieces.concat();
    line.push(b'\n');
    shell.print(&line);
}
