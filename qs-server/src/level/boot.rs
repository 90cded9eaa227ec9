//! What the console runs before the first level: the game's configs, then the command line.

use bstr::{BString, ByteSlice, ByteVec};
use qs_runner::Order;

use super::commands::{self, next_command};
use crate::console::{self, Console, ENGINE, Meaning, Source};
use crate::surface::{LevelCommand, ServerCommand, is_reserved_command};
use crate::world::Shared;
use crate::{Error, Result};

/// A game may name its first map by one of these aliases. The first that starts a level counts.
const STARTING_ALIASES: [&str; 3] = ["dedicated_start", "startmap_dm", "startmap_sp"];
/// The server's commands that DarkPlaces has too, and one of ours. Its games make aliases of the others' names.
const DARKPLACES_COMMANDS: [&str; 11] = [
    "changelevel",
    "kick",
    "load",
    "map",
    "quit",
    "save",
    "say",
    "status",
    "stuffcmds",
    "sv_drain",
    "tell",
];
/// The first maps of Quake, Quake 3 and Half-Life.
const STARTING_MAPS: [&str; 3] = ["start", "q3dm1", "c0a0"];

/// Runs the start-up text until it starts the first level or quits. What follows stays queued.
pub(crate) fn boot(shared: &mut Shared, command_line: &[BString]) -> Result<Option<Order>> {
    check_folders(shared)?;
    describe_game(shared)?;
    super::bans::recall(shared)?;
    shared.console.begin_start_up(command_line)?;
    let mut texts = vec![startup_text(shared, command_line)];
    texts.extend(STARTING_ALIASES.map(BString::from));
    let maps = STARTING_MAPS.iter().filter(|map| shared.files.contains(format!("maps/{map}.bsp")));
    texts.extend(maps.map(|map| format!("map {map}").into()));

    for text in texts {
        let is_alias = STARTING_ALIASES.iter().any(|alias| text == *alias);
        if is_alias && shared.console.meaning(&text) != Some(Meaning::Alias) {
            continue;
        }
        shared.console.append(Source::Operator, [&text[..], b"\n"].concat())?;
        if let Some(order) = run_queue(shared)? {
            return Ok(Some(order));
        }
    }
    Ok(None)
}

pub(crate) fn passed_over(error: &qs_assets::Error) -> String {
    format!("passed over {error}")
}

fn check_folders(Shared { files, log, .. }: &mut Shared) -> Result<()> {
    files.passed_over().for_each(|error| log.warn(passed_over(error)));
    // A container makes a folder where it was told to mount a file that is missing.
    match files.game_paths().map(|game| game.join("server.cfg")).find(|path| path.is_dir()) {
        Some(path) => {
            let problem = format!("{}: it is a folder", path.display());
            Err(console::Error::Config { file: "server.cfg".into(), problem }.into())
        }
        None => Ok(()),
    }
}

/// Tells the console what the server and the game's files are.
fn describe_game(shared: &mut Shared) -> Result<()> {
    let Shared { console, files, defaults, log, .. } = shared;
    log.has_plain_carets = defaults.is_darkplaces;
    if defaults.is_darkplaces {
        console.vars.become_darkplaces()?;
    }
    let names = ServerCommand::ROW.names().chain(LevelCommand::ROW.names());
    names
        .filter(|name| is_reserved_command(name.as_bytes()))
        .filter(|name| !defaults.is_darkplaces || DARKPLACES_COMMANDS.contains(name))
        .try_for_each(|name| console.register(name))?;
    let vars = &mut console.vars;
    vars.force(ENGINE.fs_game, files.game())?;
    vars.force(ENGINE.com_fullgamename, files.manifest().name())?;
    vars.force(ENGINE.registered, if files.contains("gfx/pop.lmp") { "1" } else { "0" })?;
    Ok(vars.serverinfo.set("*gamedir", files.game())?)
}

/// `+set` also runs before the configs, so that they can test it, and after them, so that it wins
/// wherever `+map` stands.
fn startup_text(shared: &Shared, command_line: &[BString]) -> BString {
    let sets = command_line.iter().filter(|line| is_plain_set(&shared.console, line));
    let sets: BString = sets.flat_map(|line| [&line[..], b"\n"].concat()).collect();
    let exec = |file| shared.files.contains(file).then(|| format!("exec {file}\n"));
    // A client's configs are full of commands that no server has.
    let quietly = |text: &[u8]| [b"cl_warncmd 0\n", text, b"\ncl_warncmd 1\n"].concat();

    let mut text = BString::from("alias restart map_restart\n");
    text.push_str(quietly(&shared.defaults.before(shared.files.manifest())));
    text.push_str(&sets);
    if shared.defaults.is_darkplaces {
        let [before, after] = start_up_script(shared);
        text.push_str(quietly(&before));
        let names = |word: &str| command_line.iter().any(|line| line.contains_str(word));
        let is_loose = shared.files.origin("server.cfg").is_some_and(|it| it.archive.is_none());
        let has_starter = shared.files.contains("quake.rc") && !names("map ");
        if is_loose
            && !names("server.cfg")
            && !has_starter
            && shared.defaults.always_runs_server_cfg
        {
            text.push_str("exec server.cfg\n");
        }
        text.push_str(&sets);
        text.push_str(bstr::join("\n", command_line));
        text.push_str([&b"\n"[..], &quietly(&after)].concat());
        return text;
    }
    match (exec("server.cfg"), exec("quake.rc").or_else(|| exec("default.cfg"))) {
        (Some(own), _) => text.push_str(own),
        (None, shared) => text.push_str(quietly(shared.unwrap_or_default().as_bytes())),
    }
    text.push_str(exec("ftesrv.cfg").unwrap_or_default());
    text.push_str(&sets);
    text.push_str(bstr::join("\n", command_line));
    text
}

/// What DarkPlaces runs before the command line and after it: `quake.rc`, around its `stuffcmds`.
pub(crate) fn start_up_script(shared: &Shared) -> [Vec<u8>; 2] {
    let file = shared.files.config(b"quake.rc", true).ok().flatten();
    let script = console::plain_text(&file.unwrap_or(b"exec default.cfg".into()));
    let before =
        script.lines_with_terminator().take_while(|line| line.trim_ascii() != b"stuffcmds");
    let (before, after) = script.split_at(before.map(<[u8]>::len).sum());
    [before, after].map(Vec::from)
}

fn is_plain_set(console: &Console, line: &[u8]) -> bool {
    let command = console.split(line);
    matches!(command.name(), b"set" | b"seta")
        && command.count() == 3
        && line.find_byteset(";\n").is_none()
}

/// With no clock yet, no text waits. It fails if the only maps that were named cannot be loaded.
fn run_queue(shared: &mut Shared) -> Result<Option<Order>> {
    const MAX_WAITS: u32 = 1000;
    let mut bad_map: Option<Error> = None;
    shared.console.change_clock();
    for frame in 0..MAX_WAITS {
        // Each step back is a new frame in which no time passes, so that nothing deferred runs.
        while let Some(command) = next_command(shared, -f64::from(frame)) {
            match commands::run_without_level(shared, &command) {
                Ok(None) => {}
                Ok(order) => {
                    bad_map.into_iter().for_each(|error| shared.log.warn(error));
                    return Ok(order);
                }
                Err(error) => bad_map.replace(error).into_iter().for_each(|e| shared.log.warn(e)),
            }
        }
        shared.console.check_start_up()?;
    }
    bad_map.map_or(Ok(None), Err)
}
