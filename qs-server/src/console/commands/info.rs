//! `serverinfo` and `localinfo`.

use bstr::{BStr, BString};

use super::{LISTING_COST, print_line};
use crate::console::{Command, Console, Error, Info, Shell, VarFlags};

pub(crate) fn serverinfo(
    console: &mut Console,
    command: &Command,
    shell: &mut dyn Shell,
) -> Result<(), Error> {
    let request = request(console, command, &console.vars.serverinfo)?;
    let vars = &mut console.vars;
    match request {
        Request::List => list(&vars.serverinfo, shell),
        Request::Clear => {
            for key in settable_keys(&vars.serverinfo) {
                let flags = vars.find(&key).map(|id| vars[id].flags()).unwrap_or_default();
                if !flags.contains(VarFlags::SERVERINFO) {
                    vars.serverinfo.set(key, "")?;
                }
            }
        }
        Request::Set(key, value) => {
            if let Some(id) = vars.find(key) {
                vars.set(id, &value)?;
            }
            vars.serverinfo.set(key, value)?;
        }
    }
    Ok(())
}

pub(crate) fn localinfo(
    console: &mut Console,
    command: &Command,
    shell: &mut dyn Shell,
) -> Result<(), Error> {
    let request = request(console, command, &console.localinfo)?;
    let info = &mut console.localinfo;
    match request {
        Request::List => list(info, shell),
        Request::Clear => settable_keys(info).iter().try_for_each(|key| info.set(key, ""))?,
        Request::Set(key, value) => {
            command.expect_arguments(2..=2, "a key and one value")?;
            info.set(key, value)?;
        }
    }
    Ok(())
}

enum Request<'a> {
    List,
    Clear,
    Set(&'a BStr, BString),
}

fn request<'a>(console: &Console, command: &'a Command, info: &Info) -> Result<Request<'a>, Error> {
    if command.count() == 1 || command.word(1) == "*" {
        console.charge(LISTING_COST * info.bytes());
    }
    if command.count() == 1 {
        return Ok(Request::List);
    }
    command.expect_arguments(2.., "a key and a value")?;
    match (command.word(1), command.joined(2)) {
        (key, value) if key == "*" && value.is_empty() => Ok(Request::Clear),
        (key, _) if key.starts_with(b"*") => {
            Err(command.error(format_args!("only the engine sets `{key}`")))
        }
        (key, value) => Ok(Request::Set(key, value)),
    }
}

fn settable_keys(info: &Info) -> Vec<BString> {
    info.iter().filter(|(key, _)| !key.starts_with(b"*")).map(|(key, _)| key.into()).collect()
}

fn list(info: &Info, shell: &mut dyn Shell) {
    for (key, value) in info.iter() {
        print_line(shell, &[key, &[b' '; 20][key.len().min(19)..], value]);
    }
}
