//! The three ways in which Quake splits text into words.

use bstr::ByteSlice;

use super::{hex_digit, split_while};

/// Whose rules split a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// The console's: only spaces part words.
    Console,
    /// `tokenize`'s: punctuation is a word, and single quotes group too.
    QuakeC,
}

fn after_block_comment(text: &[u8]) -> Option<&[u8]> {
    Some(text.strip_prefix(b"/*")?.split_once_str("*/").map_or(&[], |(_, rest)| rest))
}

fn after_line_comment(text: &[u8]) -> Option<&[u8]> {
    Some(split_while(text.strip_prefix(b"//")?, |byte| byte != b'\n').1)
}

/// Appends the first byte and all that `continues` it, and gives the rest.
fn bare<'a>(out: &mut Vec<u8>, text: &'a [u8], continues: impl Fn(u8) -> bool) -> &'a [u8] {
    let (word, rest) = text.split_at(1 + split_while(&text[1..], continues).0.len());
    out.extend_from_slice(word);
    rest
}

/// Appends a line's next word, and gives what follows it. A line's end is a word.
pub(crate) fn command_word<'a>(
    out: &mut Vec<u8>,
    mut text: &'a [u8],
    syntax: Syntax,
    darkplaces_quotes: bool,
) -> Option<&'a [u8]> {
    let quakec = syntax == Syntax::QuakeC;
    loop {
        text = split_while(text, |byte| byte <= b' ' && byte != b'\n').1;
        let block = || if quakec { None } else { after_block_comment(text) };
        let Some(rest) = after_line_comment(text).or_else(block) else { break };
        text = rest;
    }
    let stands_alone = |byte: u8| {
        quakec
            && matches!(byte, b'{' | b'}' | b'(' | b')' | b'[' | b']' | b'\'' | b':' | b',' | b';')
    };
    Some(match text {
        [] => return None,
        [b'\\', b'"', rest @ ..] => c_string(out, rest),
        [b'"', rest @ ..] if darkplaces_quotes => quoted(out, rest, b'"', b'\\'),
        [b'"', rest @ ..] => quoted(out, rest, b'"', b'"'),
        [b'\'', rest @ ..] if quakec => quoted(out, rest, b'\'', b'\''),
        [byte, ..] if *byte == b'\n' || stands_alone(*byte) => bare(out, text, |_| false),
        _ => bare(out, text, |byte| byte > b' ' && !stands_alone(byte)),
    })
}

/// Reads up to a closing `quote`. An `escape` protects a quote or another escape.
fn quoted<'a>(out: &mut Vec<u8>, mut text: &'a [u8], quote: u8, escape: u8) -> &'a [u8] {
    while let Some(&byte) = text.split_off_first() {
        match text {
            [next, rest @ ..] if byte == escape && (*next == quote || *next == escape) => {
                out.push(*next);
                text = rest;
            }
            _ if byte == quote => break,
            _ => out.push(byte),
        }
    }
    text
}

/// The byte that a backslash and this letter stand for, in every syntax that has escapes.
fn escaped(letter: u8) -> Option<u8> {
    match letter {
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'"' | b'\\' => Some(letter),
        _ => None,
    }
}

/// Reads up to a closing quote, with C's escapes.
fn c_string<'a>(out: &mut Vec<u8>, mut text: &'a [u8]) -> &'a [u8] {
    while let Some(&byte) = text.split_off_first().filter(|&&byte| byte != b'"') {
        if byte != b'\\' {
            out.push(byte);
            continue;
        }
        match text.split_off_first() {
            None | Some(b'\n') => {}
            Some(b'\r') => text = text.strip_prefix(b"\n").unwrap_or(text),
            Some(b'x') => {
                let digits = text.iter().take(2).map_while(|&byte| hex_digit(byte));
                let (value, count) =
                    digits.fold((0, 0), |(all, n), digit| (all << 4 | digit, n + 1));
                text = &text[count..];
                if value == 0 || value == b'"' {
                    break;
                }
                out.push(value);
            }
            Some(&letter @ (b'$' | b'\'')) => out.push(letter),
            Some(&letter) => out.push(escaped(letter).unwrap_or(b'?')),
        }
    }
    text
}

/// A word of an entity's text.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum EntityWord {
    Open,
    Close,
    Text(Vec<u8>),
}

/// Takes the next word from an entity's text.
pub(crate) fn entity_word(text: &mut &[u8]) -> Option<EntityWord> {
    loop {
        *text = split_while(text, |byte| byte <= b' ').1;
        let Some(rest) = after_line_comment(text).or_else(|| after_block_comment(text)) else {
            break;
        };
        *text = rest;
    }
    let stands_alone = |byte: u8| b"{}()':,".contains(&byte);
    let mut word = Vec::new();
    *text = match *text {
        [] => return None,
        [brace @ (b'{' | b'}'), rest @ ..] => {
            *text = rest;
            return Some(if *brace == b'{' { EntityWord::Open } else { EntityWord::Close });
        }
        [b'"', rest @ ..] => entity_string(&mut word, rest),
        [first, ..] => bare(&mut word, text, |byte| {
            !stands_alone(*first) && byte > b' ' && byte != b'"' && !stands_alone(byte)
        }),
    };
    Some(EntityWord::Text(word))
}

fn entity_string<'a>(out: &mut Vec<u8>, mut text: &'a [u8]) -> &'a [u8] {
    while let Some(&byte) = text.split_off_first() {
        match (byte, text.first().copied().and_then(escaped)) {
            (b'"', _) => break,
            // Map tools write a folder as "c:\maps\", which seems to escape its closing quote.
            (b'\n' | b'\r', _) if out.last() == Some(&b'"') => break,
            (b'\\', Some(meant)) => {
                out.push(meant);
                text = &text[1..];
            }
            _ => out.push(byte),
        }
    }
    text
}
