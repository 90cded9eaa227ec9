//! Quake's own arguments, which no GNU-style parser accepts.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use qs_server::console::quote;
use qs_server::qs_assets::Switches;

/// Start scripts have these, and they ask for what is always so, or tune what qs does not have.
const IDLE: &str =
    "-nocdaudio -noerrormsg -noipx -nojoy -nolan -nopriority -nosound -noupdates -quake";
const IDLE_WITH_VALUE: &str = "-heapsize -mem -sessionid -zone";

/// A client's, for its window, its devices and its crashes.
const WINDOWS: &str = "-current -dinput -forceqmenu -fullscreen -nodumpstack -nogamma -nomouse \
    -nomtex -noplugins -nosse -notriggers -safe -startwindowed -window";
const WINDOWS_WITH_VALUE: &str = "-bpp -conheight -conwidth -density -height -particles -sndspeed \
    -sspeed -width";

/// DarkPlaces' switches, each with the variables that it sets.
const DARKPLACES_GAMES: [(&str, &[&str]); 2] = [
    (
        "-nexuiz",
        &[
            "com_protocolname Nexuiz",
            "sv_gameplayfix_q2airaccelerate 1",
            "sv_gameplayfix_stepmultipletimes 1",
        ],
    ),
    ("-xonotic", &["com_protocolname Xonotic", "sv_qcstats 1"]),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct QuakeArgs {
    pub basedir: Option<PathBuf>,
    pub games: Vec<Vec<u8>>,
    pub switches: Switches,
    pub logs_console: bool,
    pub addresses: Vec<String>,
    pub port: Option<u16>,
    pub no_stdin: bool,
    /// What `-usehome` or `-nohome` said.
    pub uses_home: Option<bool>,
    /// The one of DarkPlaces' games that a switch has named.
    pub darkplaces_game: Option<&'static str>,
    /// Console lines, in order.
    pub lines: Vec<Vec<u8>>,
}

impl QuakeArgs {
    pub(crate) fn names_folder(&self) -> bool {
        self.basedir.is_some()
            || !self.games.is_empty()
            || !self.switches.base_games.is_empty()
            || self.switches.manifest.is_some()
    }

    /// Takes Quake's arguments out of a command line, and gives the rest.
    pub(crate) fn split(
        args: impl IntoIterator<Item = OsString>,
    ) -> Result<(Self, Vec<OsString>), String> {
        let (mut quake, mut rest) = (Self::default(), Vec::<OsString>::new());
        let mut args = args.into_iter().peekable();
        while let Some(arg) = args.next() {
            let is_client = rest.get(1).is_some_and(|command| command == "client");
            let is_in = |list: &str| list.split(' ').any(|it| arg == it);
            let mut value = || {
                let value = args.next_if(|next| !starts_argument(next));
                value.ok_or_else(|| format!("{} needs a value", arg.display()))
            };
            match arg.as_encoded_bytes() {
                b"-basedir" => quake.basedir = Some(value()?.into()),
                b"-game" => quake.games.push(value()?.into_encoded_bytes()),
                b"-basegame" => quake.switches.base_games.push(value()?.into_encoded_bytes()),
                b"-manifest" => quake.switches.manifest = Some(value()?.into()),
                b"-homedir" | b"-userdir" => quake.switches.home = Some(value()?.into()),
                b"-hipnotic" | b"-rogue" => {
                    quake.games.insert(0, arg.as_encoded_bytes()[1..].into())
                }
                b"-condebug" => quake.logs_console = true,
                b"-cheats" => quake.lines.insert(0, b"set sv_cheats 1".into()),
                b"-port" | b"-svport" => {
                    let port = value()?.to_str().and_then(|port| port.parse::<u16>().ok());
                    let port = port.ok_or("-port needs a number from 0 to 65535")?;
                    quake.lines.push(format!("sv_port {port}").into());
                    quake.port = Some(port);
                }
                b"-ip" => quake.addresses.push(value()?.to_string_lossy().into()),
                switch
                    if let Some((name, settings)) =
                        DARKPLACES_GAMES.iter().find(|it| it.0.as_bytes() == switch) =>
                {
                    quake.darkplaces_game = Some(&name[1..]);
                    quake.games.insert(0, b"data".into());
                    quake.lines.splice(..0, settings.iter().map(|it| format!("set {it}").into()));
                }
                b"-nostdin" => quake.no_stdin = true,
                b"-nohome" => quake.uses_home = Some(false),
                b"-usehome" => _ = quake.uses_home.get_or_insert(true),
                _ if is_in(IDLE) || is_client && is_in(WINDOWS) => {}
                _ if is_in(IDLE_WITH_VALUE) || is_client && is_in(WINDOWS_WITH_VALUE) => {
                    _ = value()?
                }
                b"-dedicated" => {
                    let slots = args
                        .next_if(|next| next.to_str().is_some_and(|it| it.parse::<u8>().is_ok()));
                    let set = |slots: OsString| {
                        ["maxplayers", "maxclients"]
                            .map(|name| format!("set {name} {}", slots.display()).into())
                    };
                    quake.lines.extend(slots.into_iter().flat_map(set));
                }
                [b'+', command @ ..] => {
                    // As in Quake, `"+set a 1"` in one argument is a whole line.
                    let mut line = command.to_vec();
                    let has_operands = rest.get(1).is_some_and(|it| it == "test" || it == "watch");
                    let most = if has_operands { words_of(command) } else { usize::MAX };
                    for word in std::iter::from_fn(|| args.next_if(|next| !starts_argument(next)))
                        .take(most)
                    {
                        line.push(b' ');
                        line.extend_from_slice(&quote(word.as_encoded_bytes()));
                    }
                    quake.lines.push(line);
                }
                [b'-', b'a'..=b'z', _, ..] => {
                    return Err(format!("unknown option '{}'", arg.display()));
                }
                _ => rest.push(arg),
            }
        }
        // A manifest is looked for in the base folder first.
        let in_base = quake
            .basedir
            .as_ref()
            .zip(quake.switches.manifest.as_ref())
            .map(|(base, name)| base.join(name));
        quake.switches.manifest =
            in_base.filter(|it| it.exists()).or(quake.switches.manifest.take());
        Ok((quake, rest))
    }
}

/// How many words a `+COMMAND` takes, where files or expressions may follow it.
fn words_of(command: &[u8]) -> usize {
    match command {
        _ if command.contains(&b' ') => 0,
        b"set" | b"seta" | b"alias" | b"serverinfo" | b"localinfo" | b"defer" => 2,
        _ => 1,
    }
}

/// A signed number is a value, not an option.
fn starts_argument(arg: &OsStr) -> bool {
    match arg.as_encoded_bytes() {
        [b'-' | b'+', b'0'..=b'9' | b'.', ..] => false,
        bytes => matches!(bytes, [b'-' | b'+', _, ..]),
    }
}
