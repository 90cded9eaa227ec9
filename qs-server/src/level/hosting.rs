//! The commands of a public server, and the check that none of its guards is missing.

use bstr::ByteSlice;

use super::{admin, bans, demo_files};
use crate::console::{Command, ENGINE, Source, VarId};
use crate::surface::{HostCommand, Kind, guards};
use crate::world::{Penalties, Shared, World};
use crate::{Cause, Result};

const FLOOD: [VarId; 3] = [
    ENGINE.sv_floodprotect_messages,
    ENGINE.sv_floodprotect_interval,
    ENGINE.sv_floodprotect_silencetime,
];

/// Those that a game has registered for itself are its own.
fn named(shared: &Shared, command: &Command) -> Option<HostCommand> {
    HostCommand::named(command.name()).filter(|_| shared.console.meaning(command.name()).is_none())
}

/// Runs a command that needs no level, and gives whether it was one of these.
pub(super) fn run(shared: &mut Shared, command: &Command) -> bool {
    use HostCommand::*;
    let Some(which) = named(shared, command) else { return false };
    let outcome = match which {
        AddIp => bans::add(shared, command),
        Ban if is_range(command) => bans::ban_range(shared, command),
        RemoveIp => bans::remove(shared, command, Penalties::all()),
        Unban => bans::remove(shared, command, Penalties::BAN),
        WriteIp => bans::write_config(shared),
        FloodProt => flood(shared, command),
        SetMaster => set_masters(shared, command),
        RemoveDemo => demo_files::remove(shared, command.word(1)),
        Stop | Cancel => demo_files::stop(shared, which == Cancel),
        ListIp | BanList | DemoList | Heartbeat => {
            match which {
                ListIp => bans::list(shared, Penalties::all()),
                BanList => bans::list(shared, Penalties::BAN),
                DemoList => shared.log.print(shared.demo_list(usize::MAX)),
                _ => shared.hosting.wants_heartbeat = true,
            }
            Ok(())
        }
        Ban | Mute | StealthMute | Cuff | Cripple | Record | EasyRecord => return false,
    };
    if let Err(problem) = outcome {
        let problem = format!("{}: {problem}", command.word(0));
        shared.log.warn(&problem);
        if matches!(which, AddIp | Ban)
            && shared.console.is_starting()
            && command.source() == Source::Operator
        {
            shared.hosting.unguarded.push((b"addip".into(), problem));
        }
    }
    true
}

/// As [`run`], for those that need one.
pub(super) fn run_in_level(world: &mut World, command: &Command) -> bool {
    use HostCommand::*;
    let toggle = |world: &mut World, penalties| {
        let players = admin::named(world, command.word(1));
        bans::toggle(world, &players, penalties, command)
    };
    let outcome = match named(&world.shared, command) {
        Some(Ban) => toggle(world, Penalties::BAN),
        Some(Mute) => toggle(world, Penalties::MUTE),
        Some(StealthMute) => toggle(world, Penalties::MUTE | Penalties::STEALTH),
        Some(Cuff) => toggle(world, Penalties::CUFF),
        Some(Cripple) => toggle(world, Penalties::CRIPPLE),
        Some(Record) if command.count() < 2 => Err("it takes the demo's name".into()),
        Some(Record | EasyRecord) => demo_files::record(world, b"", command.word(1)),
        _ => return false,
    };
    outcome.unwrap_or_else(|problem| {
        world.shared.log.warn(format_args!("{}: {problem}", command.word(0)))
    });
    true
}

/// Fails if a served game's start-up has asked for a guard that qs does not give.
pub(crate) fn check_guards(shared: &Shared) -> Result<()> {
    let set = guards().filter_map(|name| {
        let (entry, var) =
            (Kind::Variable.unsupported(name.as_bytes())?, shared.console.variable(name)?);
        entry.restricts(var.text()).then(|| entry.to_string())
    });
    let mut missing = shared.hosting.unguarded.iter().map(|it| it.1.clone()).chain(set);
    match shared.hosting.is_guarded.then(|| missing.next()).flatten() {
        Some(problem) => Err(Cause::Unguarded(problem).into()),
        None => Ok(()),
    }
}

fn is_range(command: &Command) -> bool {
    let word = command.word(1);
    word.find_byteset(".:").is_some() && crate::world::parse_range(word).is_some()
}

fn flood(shared: &mut Shared, command: &Command) -> Result<(), String> {
    let vars = &mut shared.console.vars;
    if command.count() == 1 {
        let [most, interval, silence] = FLOOD.map(|id| vars[id].value());
        shared.log.print(format!(
            "More than {most} messages in {interval} s are silenced for {silence} s\n"
        ));
        return Ok(());
    } else if command.count() != 4 {
        return Err(
            "it takes a number of messages, their seconds, and the seconds of silence".into()
        );
    }
    (1..)
        .zip(FLOOD)
        .try_for_each(|(at, id)| vars.set(id, command.word(at)))
        .map_err(|it| it.to_string())
}

fn set_masters(shared: &mut Shared, command: &Command) -> Result<(), String> {
    if command.source() != Source::Operator {
        return Err("only the operator names masters".into());
    }
    let names = (1..command.count()).map(|at| command.word(at)).filter(|it| *it != "none");
    shared.hosting.masters = names.map(ToString::to_string).collect();
    shared.hosting.wants_heartbeat = true;
    Ok(())
}
