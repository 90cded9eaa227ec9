//! Cutting console text into statements and words, and quoting text so that it is one word.

use std::ops::Range;

use bstr::{BStr, BString, ByteSlice};

use super::Error;

/// Whose rules for quotes, `$` and aliases apply. `dpcompat_console` chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Fte,
    DarkPlaces,
}

/// Who queued some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// The command line, the terminal, or the embedding program.
    Operator,
    /// The game, with `localcmd`. Its text runs after the operator's, and cannot read passwords.
    Game,
}

/// One statement, cut into words. Word 0 is the command.
#[derive(Clone, Debug)]
pub(crate) struct Command {
    line: BString,
    name: BString,
    words: Vec<(BString, Range<usize>)>,
    source: Source,
}

impl Command {
    pub(super) fn parse(line: &[u8], dialect: Dialect, source: Source) -> Self {
        let mut words: Vec<(BString, _)> = Vec::new();
        let mut rest = skip_blanks(line);
        while !matches!(rest, [] | [b'\n', ..]) {
            let (word, after) = first_word(rest, dialect);
            words.push((word.into(), line.len() - rest.len()..line.len() - after.len()));
            rest = skip_blanks(after);
        }
        let name = words.first().map(|(word, _)| word.to_ascii_lowercase()).unwrap_or_default();
        Self { line: line.into(), name: name.into(), words, source }
    }

    /// Cuts a line that is not for a console by the usual rules.
    pub(crate) fn plain(line: &[u8]) -> Self {
        Self::parse(line, Dialect::Fte, Source::Operator)
    }

    /// Word 0 in lower case.
    pub(crate) fn name(&self) -> &[u8] {
        &self.name
    }

    /// How many words there are, with the command.
    pub(crate) fn count(&self) -> usize {
        self.words.len()
    }

    /// A word without its quotes. Past the last, it is empty.
    pub(crate) fn word(&self, index: usize) -> &BStr {
        self.words.get(index).map_or(b"".as_bstr(), |(word, _)| word.as_bstr())
    }

    /// The words from `index` on as they were written, with their quotes and spacing.
    pub(crate) fn rest(&self, index: usize) -> &BStr {
        match (self.words.get(index), self.words.last()) {
            (Some((_, first)), Some((_, last))) => self.line[first.start..last.end].as_bstr(),
            _ => b"".as_bstr(),
        }
    }

    /// The whole statement, after `$` expansion.
    pub(crate) fn line(&self) -> &BStr {
        self.line.as_bstr()
    }

    /// Who queued it.
    pub(crate) fn source(&self) -> Source {
        self.source
    }

    /// The words from `index` on without their quotes, with a space between each two.
    pub(crate) fn joined(&self, index: usize) -> BString {
        bstr::join(" ", self.words.iter().skip(index).map(|(word, _)| word)).into()
    }

    /// A lone last word without its quotes, or else several as they were written.
    pub(crate) fn word_or_rest(&self, index: usize) -> &BStr {
        if self.count() == index + 1 { self.word(index) } else { self.rest(index) }
    }

    /// What follows the last word: blanks and comments.
    pub(super) fn trailer(&self) -> &[u8] {
        &self.line[self.words.last().map_or(0, |(_, span)| span.end)..]
    }

    pub(super) fn error(&self, cause: impl ToString) -> Error {
        Error::Command { command: self.name.clone(), cause: cause.to_string() }
    }

    /// Refuses the command unless it has a fitting number of arguments.
    pub(super) fn expect_arguments(
        &self,
        counts: impl std::ops::RangeBounds<usize>,
        usage: &str,
    ) -> Result<(), Error> {
        if counts.contains(&(self.count() - 1)) {
            return Ok(());
        }
        Err(self.error(format_args!("expected {usage}")))
    }
}

/// The length of the first statement: up to a newline, or a `;` outside quotes and comments.
pub(super) fn statement_length(text: &[u8], dialect: Dialect) -> usize {
    enum Within {
        Words,
        Quotes { escapes: bool },
        Comment,
    }
    let mut within = Within::Words;
    let mut at = 0;
    loop {
        let (next, width) = match (within, &text[at..]) {
            (_, [] | [b'\n', ..]) | (Within::Words, [b';', ..]) => return at,
            (Within::Words, [b'/', b'/', ..]) => (Within::Comment, 2),
            (Within::Words, [b'\\', b'"', ..]) => (Within::Quotes { escapes: true }, 2),
            (Within::Words, [b'"', ..]) => {
                (Within::Quotes { escapes: dialect == Dialect::DarkPlaces }, 1)
            }
            (same @ Within::Quotes { escapes: true }, [b'\\', b'"' | b'\\', ..]) => (same, 2),
            (Within::Quotes { .. }, [b'"', ..]) => (Within::Words, 1),
            (same, _) => (same, 1),
        };
        within = next;
        at += width;
    }
}

/// Skips white space and comments, as far as the end of the line.
pub(super) fn skip_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [byte, rest @ ..] if *byte <= b' ' && *byte != b'\n' => rest,
            [b'/', b'/', rest @ ..] => &rest[rest.find_byte(b'\n').unwrap_or(rest.len())..],
            [b'/', b'*', rest @ ..] => rest.split_once_str("*/").map_or(b"", |(_, after)| after),
            _ => return text,
        };
    }
}

/// The word that `text` starts with, and what follows it.
pub(super) fn first_word(text: &[u8], dialect: Dialect) -> (Vec<u8>, &[u8]) {
    match text {
        [b'\\', b'"', rest @ ..] => escaped_string(rest),
        [b'"', rest @ ..] => plain_string(rest, dialect),
        _ => {
            let (word, rest) = text.split_at(text.iter().take_while(|&&byte| byte > b' ').count());
            (word.to_vec(), rest)
        }
    }
}

fn plain_string(mut text: &[u8], dialect: Dialect) -> (Vec<u8>, &[u8]) {
    let mut word = Vec::new();
    loop {
        match (dialect, text) {
            (Dialect::Fte, [b'"', byte @ b'"', rest @ ..])
            | (Dialect::DarkPlaces, [b'\\', byte @ (b'"' | b'\\'), rest @ ..]) => {
                word.push(*byte);
                text = rest;
            }
            (_, [b'"', rest @ ..] | rest @ []) => return (word, rest),
            (_, [byte, rest @ ..]) => {
                word.push(*byte);
                text = rest;
            }
        }
    }
}

fn escaped_string(mut text: &[u8]) -> (Vec<u8>, &[u8]) {
    let mut word = Vec::new();
    loop {
        let (byte, rest) = match text {
            [b'"', rest @ ..] | rest @ [] => return (word, rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b'r', rest @ ..] => (b'\r', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', b'x', rest @ ..] => {
                let digits = rest.iter().take(2).map_while(|&byte| char::from(byte).to_digit(16));
                let (count, byte) =
                    digits.fold((0, 0), |(n, sum), digit| (n + 1, sum * 16 + digit));
                (byte as u8, &rest[count..])
            }
            [b'\\', byte @ (b'"' | b'\\' | b'$' | b'\''), rest @ ..] => (*byte, rest),
            [b'\\', _, rest @ ..] => (b'?', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        word.push(byte);
        text = rest;
    }
}

/// Writes `text` so that the console reads it back as exactly one word, in either dialect.
///
/// ```
/// assert_eq!(qs_server::console::quote("a; quit"), r#""a; quit""#);
/// ```
pub fn quote(text: impl AsRef<[u8]>) -> BString {
    let text = text.as_ref();
    let is_special = |byte: &u8| *byte < b' ' || b"\"\\$".contains(byte);
    if text.iter().any(is_special) {
        let mut quoted = BString::from("\\\"");
        for byte in text {
            if is_special(byte) {
                quoted.extend(format!("\\x{byte:02x}").bytes());
            } else {
                quoted.push(*byte);
            }
        }
        quoted.push(b'"');
        quoted
    } else if text.is_empty() || text.find_byteset(" ;/").is_some() {
        [b"\"", text, b"\""].concat().into()
    } else {
        text.into()
    }
}

/// Cuts a statement into its words, which undoes [`quote`]. No `$` is expanded.
pub fn words(statement: &[u8]) -> Vec<BString> {
    Command::plain(statement).words.into_iter().map(|(word, _)| word).collect()
}
