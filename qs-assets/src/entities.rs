//! Entity text: `{ "key" "value" ... }`, over and over.

use std::borrow::Cow;

use bstr::{BStr, ByteSlice};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while1};
use nom::combinator::{recognize, rest};
use nom::multi::many0_count;

use crate::binary::{Parsed, until_nul};
use crate::limits::entities::{MAX_ENTITIES, MAX_KEYS, MAX_TOKEN_LENGTH};
use crate::text::decode_text;
use crate::{Cause, Result};

/// Each of these is a token by itself.
const PUNCTUATION: &[u8] = b"{}()':,";
/// DOS editors end a file with this byte.
const END_OF_FILE: u8 = 0x1a;

type Text<'a> = Cow<'a, [u8]>;

/// One entity of a map, as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entity<'a> {
    pairs: Vec<(Text<'a>, Text<'a>)>,
    text: &'a [u8],
    line: usize,
}

impl<'a> Entity<'a> {
    /// Each key and value in order, repeats included.
    ///
    /// A key has lost its trailing spaces, and `\"`, `\\`, `\n`, `\r` and `\t` have been replaced.
    /// FTE replaces `\n`, `\r`, `\'` and `\"` a second time when it stores a string field.
    pub fn pairs(&self) -> impl ExactSizeIterator<Item = (&BStr, &BStr)> {
        self.pairs.iter().map(|(key, value)| (key.as_bstr(), value.as_bstr()))
    }

    /// The last value of a key.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&BStr> {
        self.pairs.iter().rfind(|pair| *pair.0 == *key.as_ref()).map(|pair| pair.1.as_bstr())
    }

    /// The entity as it was written, from the end of the one before to its own closing brace. FTE
    /// gives this to a program as `__fullspawndata`, with a tab for each newline.
    pub fn text(&self) -> &'a BStr {
        self.text.as_bstr()
    }

    /// The line of its opening brace, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

/// The entities in a text, one at a time. It ends after the first error.
///
/// Of a text that is cut short it gives all that is there, as FTE spawns it, and then
/// [`Cause::CutShort`].
#[derive(Clone, Debug)]
pub struct Entities<'a> {
    file: &'a [u8],
    input: &'a [u8],
    /// The text from the last place whose line is known, and that line.
    counted: (&'a [u8], usize),
    entities_read: usize,
    /// The error that comes next.
    ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    CutShort { line: usize },
    Undecoded,
}

enum Token<'a> {
    Open,
    Close,
    Word(Text<'a>),
}

impl<'a> Entities<'a> {
    /// Reads `text` up to its first NUL. `file` names it in errors. A file that may be in UTF-16
    /// goes through [`decode_text`] first.
    pub fn new(file: &'a (impl AsRef<[u8]> + ?Sized), text: &'a [u8]) -> Self {
        let (input, ending) = match decode_text(text) {
            Cow::Borrowed(text) => (until_nul(text), None),
            Cow::Owned(_) => (&[][..], Some(Ending::Undecoded)),
        };
        let input = input.strip_suffix(&[END_OF_FILE]).unwrap_or(input);
        Self { file: file.as_ref(), input, counted: (input, 1), entities_read: 0, ending }
    }

    fn entity(&mut self, lead: &'a [u8]) -> Result<Entity<'a>, Cause> {
        let (start, line) = (self.input, self.line());
        if self.entities_read == MAX_ENTITIES {
            return Err(syntax(line, format!("more than {MAX_ENTITIES} entities")));
        }
        self.entities_read += 1;
        if !matches!(self.token(), Some(Token::Open)) {
            let found = &start[..(start.len() - self.input.len()).min(40)];
            return Err(syntax(line, format!("expected `{{`, found `{}`", found.as_bstr())));
        }
        let mut pairs = Vec::new();
        let mut depth = 1_usize;
        while depth > 0 {
            let Some(token) = self.token() else { break };
            match token {
                Token::Open => depth += 1,
                Token::Close => depth -= 1,
                // Inner blocks are an editor's brushes.
                Token::Word(_) if depth > 1 => {}
                Token::Word(_) if pairs.len() == MAX_KEYS => {
                    return Err(syntax(line, format!("the entity has more than {MAX_KEYS} keys")));
                }
                Token::Word(key) => {
                    let key_line = self.line();
                    let Some(value) = self.token() else { break };
                    let Token::Word(value) = value else {
                        return Err(syntax(key_line, format!("`{}` has no value", key.as_bstr())));
                    };
                    let length = key.rfind_not_byteset(b" ").map_or(0, |last| last + 1);
                    pairs.push((shortened(key, length), value));
                }
            }
        }
        if depth > 0 && pairs.is_empty() {
            return Err(Cause::CutShort { line });
        }
        self.ending = (depth > 0).then_some(Ending::CutShort { line });
        Ok(Entity { pairs, text: &lead[..lead.len() - self.input.len()], line })
    }

    fn line(&mut self) -> usize {
        let (from, line) = self.counted;
        let passed = &from[..from.len() - self.input.len()];
        self.counted = (self.input, line + passed.iter().filter(|&&byte| byte == b'\n').count());
        self.counted.1
    }

    fn skip_blanks(&mut self) {
        self.input = blanks(self.input).map_or(self.input, |(rest, _)| rest);
    }

    fn token(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let (rest, word) = match self.input {
            [] => return None,
            [brace @ (b'{' | b'}'), rest @ ..] => {
                self.input = rest;
                return Some(if *brace == b'{' { Token::Open } else { Token::Close });
            }
            [b'"', rest @ ..] => quoted(rest),
            input => {
                let ends =
                    |byte: &u8| is_blank(*byte) || *byte == b'"' || PUNCTUATION.contains(byte);
                let length = input.iter().position(ends).unwrap_or(input.len()).max(1);
                (&input[length..], Cow::Borrowed(&input[..length]))
            }
        };
        self.input = rest;
        Some(Token::Word(shortened(word, MAX_TOKEN_LENGTH)))
    }
}

impl<'a> Iterator for Entities<'a> {
    type Item = Result<Entity<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let lead = self.input;
        self.skip_blanks();
        if self.input.is_empty() {
            let cause = match self.ending.take()? {
                Ending::CutShort { line } => Cause::CutShort { line },
                Ending::Undecoded => Cause::Unsupported("UTF-16 that was not decoded".into()),
            };
            return Some(Err(cause.in_file(self.file)));
        }
        Some(self.entity(lead).map_err(|cause| {
            self.input = &[];
            cause.in_file(self.file)
        }))
    }
}

impl std::iter::FusedIterator for Entities<'_> {}

fn syntax(line: usize, problem: impl Into<String>) -> Cause {
    Cause::Syntax { line, problem: problem.into() }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | 0x0b)
}

fn blanks(input: &[u8]) -> Parsed<'_, usize> {
    let line_comment = recognize((tag("//"), take_till(|byte| matches!(byte, b'\n' | b'\r'))));
    let comment_end = alt((recognize((take_until("*/"), tag("*/"))), rest));
    let block_comment = recognize((tag("/*"), comment_end));
    many0_count(alt((take_while1(is_blank), line_comment, block_comment))).parse(input)
}

/// Reads from just inside an opening quote. Returns what follows the string, and the string.
fn quoted(mut input: &[u8]) -> (&[u8], Text<'_>) {
    let (plain, rest) = input.split_at(input.find_byteset(b"\"\\\r").unwrap_or(input.len()));
    if let [b'"', rest @ ..] = rest {
        return (rest, Cow::Borrowed(plain));
    }
    let mut text = Vec::new();
    loop {
        let (byte, rest) = match input {
            [b'"', rest @ ..] | rest @ [] => return (rest, text.into()),
            // Editors write `"wad" "c:\quake\"`, whose last quote only looks escaped.
            [b'\n' | b'\r', rest @ ..] if text.ends_with(b"\"") => {
                return (rest, text.into());
            }
            [b'\\', byte @ (b'"' | b'\\'), rest @ ..] => (*byte, rest),
            [b'\\', b'n', rest @ ..] | [b'\r', b'\n', rest @ ..] => (b'\n', rest),
            [b'\\', b'r', rest @ ..] => (b'\r', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        text.push(byte);
        input = rest;
    }
}

fn shortened(text: Text<'_>, length: usize) -> Text<'_> {
    match text {
        Cow::Borrowed(text) => Cow::Borrowed(text.get(..length).unwrap_or(text)),
        Cow::Owned(mut text) => {
            text.truncate(length);
            Cow::Owned(text)
        }
    }
}
