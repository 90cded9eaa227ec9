//! FTE's manifest, `default.fmf`: a game's name, folders and settings, one to a line.

use bstr::{BStr, BString, ByteSlice, ByteVec};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_till1, take_while};
use nom::combinator::{not, opt};
use nom::sequence::{delimited, preceded};

use crate::binary::Parsed;
use crate::entities::without_byte_order_mark;

/// What a game's manifest tells a server. A game of a known kind has one built in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    game: BString,
    name: BString,
    protocol_name: BString,
    before_configs: BString,
    after_configs: BString,
    pub(super) base_games: Vec<BString>,
    pub(super) games: Vec<BString>,
}

impl Manifest {
    /// Lines that are for clients or for downloads are passed over.
    pub(super) fn parse(text: &[u8]) -> Self {
        let mut manifest = Self::default();
        for line in without_byte_order_mark(text).lines().map(<[u8]>::trim_ascii) {
            let Ok((rest, command)) = word(line) else { continue };
            let argument = word(rest).map_or(&[][..], |(_, argument)| argument).into();
            match command.strip_prefix(b"*").unwrap_or(command).to_ascii_lowercase().as_slice() {
                b"game" => manifest.game = argument,
                b"name" => manifest.name = argument,
                b"protocolname" => manifest.protocol_name = argument,
                b"basegame" => manifest.base_games.push(argument),
                b"gamedir" => manifest.games.push(argument),
                b"defaultexec" => manifest.before_configs = [&argument[..], b"\n"].concat().into(),
                [b'-', ..] => push_line(&mut manifest.before_configs, &line[1..]),
                [b'+', ..] => push_line(&mut manifest.after_configs, &line[1..]),
                b"set" | b"seta" | b"alias" => push_line(&mut manifest.after_configs, line),
                _ => {}
            }
        }
        manifest
    }

    /// The game's short name, from `game`.
    pub fn game(&self) -> &BStr {
        self.game.as_bstr()
    }

    /// The game's title, from `name`.
    pub fn name(&self) -> &BStr {
        self.name.as_bstr()
    }

    /// The name by which server browsers know the game, from `protocolname`.
    pub fn protocol_name(&self) -> &BStr {
        self.protocol_name.as_bstr()
    }

    /// Console text to run before the game's default config: `defaultexec`, and lines after a `-`.
    pub fn before_configs(&self) -> &BStr {
        self.before_configs.as_bstr()
    }

    /// Console text to run after it: `set`, `seta` and `alias` lines, and lines after a `+`.
    pub fn after_configs(&self) -> &BStr {
        self.after_configs.as_bstr()
    }
}

fn push_line(text: &mut BString, line: &[u8]) {
    text.push_str(line);
    text.push(b'\n');
}

/// The next word of a line, quoted or bare. It fails at the line's end or at a comment.
pub(super) fn word(input: &[u8]) -> Parsed<'_, &[u8]> {
    let blank = |byte: u8| byte <= b' ';
    let quoted = delimited(tag("\""), take_till(|byte| byte == b'"'), opt(tag("\"")));
    preceded((take_while(blank), not(tag("//"))), alt((quoted, take_till1(blank)))).parse(input)
}
