//! Starts and ends the demo in the data folder: by command, and for each match.

use bstr::ByteSlice;

use crate::console::{ENGINE, Var};
use crate::world::files::DemoLimits;
use crate::world::{PrintLevel, Shared, Sink, World};

const MAX_STEM: usize = 120;

/// With an empty `name`, it is made from the players, the map and the date.
pub(super) fn record(world: &mut World, prefix: &[u8], name: &[u8]) -> Result<(), String> {
    _ = stop(&mut world.shared, false);
    let name = if name.is_empty() {
        match_name(world)
    } else {
        name.strip_suffix(b".mvd").unwrap_or(name).into()
    };
    let [before, after] =
        [ENGINE.sv_demoPrefix, ENGINE.sv_demoSuffix].map(|id| world.var(id).text());
    let stem = file_stem(&[before, prefix, &name, after].concat());
    let limits = DemoLimits {
        folder_bytes: bytes(world.var(ENGINE.sv_demoMaxDirSize)),
        folder_files: world.var(ENGINE.sv_demoMaxDirCount).value() as u64,
        file_bytes: bytes(world.var(ENGINE.sv_demoMaxSize)),
        clears_old: world.var(ENGINE.sv_demoClearOld).is_on(),
    };
    let shared = &mut *world.shared;
    let (name, file) = shared
        .files
        .create_demo(shared.demo_folder(), &stem, &limits)
        .map_err(|it| it.to_string())?;
    shared.demos.sinks.extend(file.map(|file| Sink::new(file, Some(name.clone()))));
    (shared.demos.recording, shared.demos.is_auto) = (Some(name.clone()), false);
    // By this key a game knows that it is being recorded.
    shared.console.vars.serverinfo.set("serverdemo", &name).map_err(|it| it.to_string())?;
    world.print_to_all(PrintLevel::HIGH, format!("The server records {name}\n").as_bytes());
    Ok(())
}

pub(super) fn stop(shared: &mut Shared, removes: bool) -> Result<(), String> {
    let name = shared.demos.recording.take().ok_or("no demo is being recorded")?;
    shared.demos.end(&mut shared.log, |sink| sink.file.is_some());
    _ = shared.console.vars.serverinfo.set("serverdemo", "");
    if removes {
        return remove(shared, &name);
    }
    shared.log.print(format!("Recorded {name}\n"));
    Ok(())
}

pub(super) fn remove(shared: &mut Shared, name: &[u8]) -> Result<(), String> {
    let name = [name.strip_suffix(b".mvd").unwrap_or(name), b".mvd"].concat();
    if shared.demos.recording.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(&name)) {
        return stop(shared, true);
    }
    shared.files.remove_demo(shared.demo_folder(), &name).map_err(|it| it.to_string())?;
    shared.log.print(format!("Removed {}\n", name.as_bstr()));
    Ok(())
}

/// `sv_demoAutoRecord`: a match starts once there are so many players, and ends with its level or its last player.
#[inline]
pub(super) fn follow_matches(world: &mut World) {
    let fewest = world.var(ENGINE.sv_demoAutoRecord).integer().unsigned_abs() as usize;
    if fewest == 0 {
        return;
    }
    let shared = &mut *world.shared;
    let count = shared.clients.iter().filter(|(_, it)| it.in_game() && !it.is_spectator).count();
    if count == 0 && std::mem::take(&mut shared.demos.has_auto_run) && shared.demos.is_auto {
        _ = stop(shared, false);
    } else if count >= fewest
        && shared.demos.recording.is_none()
        && !std::mem::replace(&mut shared.demos.has_auto_run, true)
    {
        let prefix = world.var(ENGINE.sv_demoAutoPrefix).text().to_vec();
        match record(world, &prefix, b"") {
            Ok(()) => world.shared.demos.is_auto = true,
            Err(problem) => world.shared.log.warn(format_args!("sv_demoAutoRecord: {problem}")),
        }
    }
}

fn match_name(world: &World) -> Vec<u8> {
    let players = world.shared.clients.iter().filter(|(_, it)| !it.is_spectator);
    let names: Vec<_> = players.map(|(_, it)| &it.name).collect();
    let who = match &names[..] {
        [one, other] => [&b"duel_"[..], one, b"_vs_", other].concat(),
        _ => format!(
            "{}_{}",
            if world.var(ENGINE.teamplay).is_on() { "team" } else { "ffa" },
            names.len()
        )
        .into(),
    };
    let date = chrono::DateTime::from_timestamp(world.shared.date() as i64, 0).unwrap_or_default();
    let who = &who[..who.len().min(MAX_STEM / 2)];
    [who, b"_", &world.name, date.format("_%Y%m%d-%H%M%S").to_string().as_bytes()].concat()
}

/// Text that means the same to every file system and shell. Quake's red letters become plain.
fn file_stem(text: &[u8]) -> String {
    let plain = |(at, byte): (usize, &u8)| match char::from(byte & 127) {
        letter if letter.is_ascii_alphanumeric() || at > 0 && "-+".contains(letter) => letter,
        _ => '_',
    };
    text.iter().enumerate().take(MAX_STEM).map(plain).collect()
}

/// A size in kilobytes, or with `mb` or `gb` after it.
fn bytes(var: &Var) -> u64 {
    let unit = var.text().iter().find(|it| it.is_ascii_alphabetic()).map(u8::to_ascii_lowercase);
    let shift = match unit {
        Some(b'b') => 0,
        Some(b'm') => 20,
        Some(b'g') => 30,
        Some(b't') => 40,
        _ => 10,
    };
    (f64::from(var.value()) * (1_u64 << shift) as f64) as u64
}
