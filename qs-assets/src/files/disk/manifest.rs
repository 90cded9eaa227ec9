//! Reads FTE's manifest, `default.fmf`: a game's name, folders and settings, one to a line.

use bstr::{BString, ByteVec};

use crate::files::manifest::Manifest;
use crate::text::{decode_text, lines, words};

/// A manifest, and the folders that it names.
#[derive(Default)]
pub(super) struct Parsed {
    pub manifest: Manifest,
    pub base_games: Vec<BString>,
    pub games: Vec<BString>,
}

/// Lines that are for clients or for downloads are passed over.
pub(super) fn parse(text: &[u8]) -> Parsed {
    let Parsed { mut manifest, mut base_games, mut games } = Parsed::default();
    for line in lines(&decode_text(text)).map(<[u8]>::trim_ascii) {
        let mut words = words(line);
        let Some(command) = words.next() else { continue };
        let argument = words.next().unwrap_or_default().into();
        match command.strip_prefix(b"*").unwrap_or(command).to_ascii_lowercase().as_slice() {
            b"game" => manifest.game = argument,
            b"name" => manifest.name = argument,
            b"protocolname" => manifest.protocol_name = argument,
            b"basegame" => base_games.push(argument),
            b"gamedir" => games.push(argument),
            b"defaultexec" => manifest.before_configs = [&argument[..], b"\n"].concat().into(),
            [b'-', ..] => push_line(&mut manifest.before_configs, &line[1..]),
            [b'+', ..] => push_line(&mut manifest.after_configs, &line[1..]),
            b"set" | b"seta" | b"alias" => push_line(&mut manifest.after_configs, line),
            _ => {}
        }
    }
    Parsed { manifest, base_games, games }
}

fn push_line(text: &mut BString, line: &[u8]) {
    text.push_str(line);
    text.push(b'\n');
}
