//! The console's own commands.

mod info;
mod script;
mod variables;

pub(super) use script::{Aliases, call_alias};
pub(super) use variables::show_or_set;

use super::{Command, Console, Error, Shell};
use crate::surface::ConfigCommand;

type Handler = fn(&mut Console, &Command, &mut dyn Shell) -> Result<(), Error>;

/// What a byte counts for in a table whose entries may have only a few.
const LISTING_COST: usize = 8;

pub(super) fn handler(command: ConfigCommand) -> Handler {
    use ConfigCommand::*;
    match command {
        Alias => script::alias,
        AliasList => script::list_aliases,
        Apropos => variables::search,
        CmdList => script::list_commands,
        CvarList => variables::list,
        CvarReset => variables::reset,
        Defer => script::defer,
        Echo => script::echo,
        Exec => script::exec,
        If => script::branch,
        Inc => variables::increase,
        LocalInfo => info::localinfo,
        LockDefaults => variables::lock_defaults,
        ResetAll => variables::reset_all,
        ServerInfo => info::serverinfo,
        Set => variables::set,
        SetCalc => variables::set_calculated,
        SetFl => variables::set_with_flags,
        Toggle => variables::toggle,
        Unalias => script::unalias,
        Unset => variables::unset,
        Vstr => script::run_variable,
        Wait => script::wait,
    }
}

/// Prints a line made of pieces that need not be UTF-8.
fn print_line(shell: &mut dyn Shell, pieces: &[&[u8]]) {
    let mut line = pieces.concat();
    line.push(b'\n');
    shell.print(&line);
}
