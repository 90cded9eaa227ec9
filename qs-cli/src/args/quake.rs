//! Quake's own arguments, which no GNU-style parser accepts.

use std::ffi::{OsStr, OsString};
use std::net::IpAddr;
use std::path::PathBuf;

use qs_server::console::quote;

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

#[derive(Debug, Default, PartialEq)]
pub(crate) struct QuakeArgs {
    pub basedir: Option<PathBuf>,
    pub games: Vec<Vec<u8>>,
    pub addresses: Vec<IpAddr>,
    pub port: Option<u16>,
    pub no_stdin: bool,
    /// What `-usehome` or `-nohome` said.
    pub uses_home: Option<bool>,
    /// Whether a switch has named one of DarkPlaces' games.
    pub is_darkplaces: bool,
    /// Console lines, in order.
    pub lines: Vec<Vec<u8>>,
}

impl QuakeArgs {
    pub(crate) fn names_folder(&self) -> bool {
        self.basedir.is_some() || !self.games.is_empty()
    }

    /// Takes Quake's arguments out of a command line, and gives the rest.
    pub(crate) fn split(
        args: impl IntoIterator<Item = OsString>,
    ) -> Result<(Self, Vec<OsString>), String> {
        let (mut quake, mut rest) = (Self::default(), Vec::new());
        let mut args = args.into_iter().peekable();
        while let Some(arg) = args.next() {
            let mut value = || {
                let value = args.next_if(|next| !starts_argument(next));
                value.ok_or_else(|| format!("{} needs a value", arg.display()))
            };
            match arg.as_encoded_bytes() {
                b"-basedir" => quake.basedir = Some(value()?.into()),
                b"-game" => quake.games.push(value()?.into_encoded_bytes()),
                b"-port" => {
                    let port = value()?.to_str().and_then(|port| port.parse::<u16>().ok());
                    let port = port.ok_or("-port needs a number from 0 to 65535")?;
                    quake.lines.push(format!("sv_port {port}").into());
                    quake.port = Some(port);
                }
                b"-ip" => {
                    let address = value()?.to_str().and_then(|address| address.parse().ok());
                    quake.addresses.push(address.ok_or("-ip needs an IPv4 or IPv6 address")?);
                }
                switch
                    if let Some((_, settings)) =
                        DARKPLACES_GAMES.iter().find(|it| it.0.as_bytes() == switch) =>
                {
                    quake.is_darkplaces = true;
                    quake.games.insert(0, b"data".into());
                    quake.lines.splice(..0, settings.iter().map(|it| format!("set {it}").into()));
                }
                b"-nostdin" => quake.no_stdin = true,
                b"-nohome" => quake.uses_home = Some(false),
                b"-usehome" => _ = quake.uses_home.get_or_insert(true),
                // Start scripts have these, and they ask for what is always so.
                b"-noupdates" => {}
                b"-dedicated" => {
                    let slots = args
                        .next_if(|next| next.to_str().is_some_and(|it| it.parse::<u8>().is_ok()));
                    quake
                        .lines
                        .extend(slots.map(|it| format!("set maxplayers {}", it.display()).into()));
                }
                b"-sessionid" => _ = value()?,
                [b'+', command @ ..] => {
                    // As in Quake, `"+set a 1"` in one argument is a whole line.
                    let mut line = command.to_vec();
                    while let Some(word) = args.next_if(|next| !starts_argument(next)) {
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
        Ok((quake, rest))
    }
}

/// A signed number is a value, not an option.
fn starts_argument(arg: &OsStr) -> bool {
    match arg.as_encoded_bytes() {
        [b'-' | b'+', b'0'..=b'9' | b'.', ..] => false,
        bytes => matches!(bytes, [b'-' | b'+', _, ..]),
    }
}
