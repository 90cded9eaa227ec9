//! Parses JSON as loosely as FTE: comments and a last comma are allowed, text need not be UTF-8,
//! and any bare word that is not a keyword is a number.

use bstr::{ByteSlice, ByteVec};

use super::{hex_digit, print, scan, split_while};
use crate::{Error, Result};

pub(crate) const MAX_NODES: usize = 1 << 20;
const MAX_DEPTH: usize = 128;

/// Numbered as QuakeC's `JSON_TYPE_` constants.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    String,
    Number,
    Object,
    Array,
    True,
    False,
    Null,
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Number(f64),
    /// A place in [`Document::text`].
    Text(usize),
    /// A run of [`Document::nodes`].
    Children {
        first: usize,
        count: usize,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub kind: Kind,
    /// A place in [`Document::text`].
    pub name: Option<usize>,
    pub body: Body,
}

pub(crate) struct Document {
    /// The root comes first.
    pub nodes: Vec<Node>,
    /// Every name and string, each ended by a NUL.
    pub text: Vec<u8>,
}

impl Document {
    /// `None` if the text is not JSON.
    pub(crate) fn parse(text: &[u8]) -> Result<Option<Self>> {
        let root = Node { kind: Kind::Null, name: None, body: Body::Number(0.0) };
        let mut parser = Parser {
            // FTE's `json_parse` passes over this too. The text is a program's string, and no file.
            rest: text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text),
            document: Self { nodes: vec![root], text: Vec::new() },
            values: 0,
            last_comment_end: text.rfind("*/").map(|start| text.len() - start),
        };
        match parser.value(None, 0) {
            Ok(root) => parser.document.nodes[0] = root,
            Err(Stop::Malformed) => return Ok(None),
            Err(Stop::Limit(error)) => return Err(error),
        }
        parser.skip_space();
        Ok(parser.rest.is_empty().then_some(parser.document))
    }
}

enum Stop {
    Malformed,
    Limit(Error),
}

struct Parser<'a> {
    rest: &'a [u8],
    document: Document,
    values: usize,
    /// How far the last `*/` is from the end. A `/*` after it opens nothing, and needs no search.
    last_comment_end: Option<usize>,
}

impl Parser<'_> {
    fn skip_space(&mut self) {
        loop {
            self.rest = match self.rest {
                [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] => rest,
                [b'/', b'/', rest @ ..] => split_while(rest, |byte| !b"\r\n".contains(&byte)).1,
                [b'/', b'*', rest @ ..]
                    if self.last_comment_end.is_some_and(|left| left <= rest.len())
                        && let Some(end) = rest.find("*/") =>
                {
                    &rest[end + 2..]
                }
                _ => return,
            };
        }
    }

    /// Takes `byte` if it comes next, after any space.
    fn take(&mut self, byte: u8) -> bool {
        self.skip_space();
        self.rest.strip_prefix(&[byte]).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, byte: u8) -> Result<(), Stop> {
        if self.take(byte) { Ok(()) } else { Err(Stop::Malformed) }
    }

    fn value(&mut self, name: Option<usize>, depth: usize) -> Result<Node, Stop> {
        self.values += 1;
        if self.values > MAX_NODES {
            return Err(Stop::Limit(Error::limit("values in a JSON text", MAX_NODES)));
        }
        let (kind, body) = if self.take(b'{') {
            (Kind::Object, self.children(b'}', depth + 1)?)
        } else if self.take(b'[') {
            (Kind::Array, self.children(b']', depth + 1)?)
        } else if self.take(b'"') {
            (Kind::String, Body::Text(self.string()?))
        } else {
            let word;
            (word, self.rest) = split_while(self.rest, |byte| !b" \t\r\n:,{}[]".contains(&byte));
            let (kind, number) = match word {
                [] => return Err(Stop::Malformed),
                _ if word.eq_ignore_ascii_case(b"true") => (Kind::True, 1.0),
                _ if word.eq_ignore_ascii_case(b"false") => (Kind::False, 0.0),
                _ if word.eq_ignore_ascii_case(b"null") => (Kind::Null, 0.0),
                _ => (Kind::Number, scan::float(word).0),
            };
            (kind, Body::Number(number))
        };
        Ok(Node { kind, name, body })
    }

    /// Reads the rest of an object or array, which `closer` ends.
    fn children(&mut self, closer: u8, depth: usize) -> Result<Body, Stop> {
        if depth > MAX_DEPTH {
            return Err(Stop::Limit(Error::limit("levels in a JSON text", MAX_DEPTH)));
        }
        let mut children = Vec::new();
        while !self.take(closer) {
            let name = self.document.text.len();
            if closer == b']' {
                print::integer(&mut self.document.text, children.len() as i64);
                self.document.text.push(0);
            } else {
                self.expect(b'"')?;
                self.string()?;
                self.expect(b':')?;
            }
            children.push(self.value(Some(name), depth)?);
            if !self.take(b',') {
                self.expect(closer)?;
                break;
            }
        }
        let body = Body::Children { first: self.document.nodes.len(), count: children.len() };
        self.document.nodes.append(&mut children);
        Ok(body)
    }

    /// Reads the rest of a string, and gives its place. An unknown escape stays as it is.
    fn string(&mut self) -> Result<usize, Stop> {
        let out = &mut self.document.text;
        let start = out.len();
        loop {
            if let Some((character, rest)) = unicode_escape(self.rest) {
                out.push_char(character);
                self.rest = rest;
                continue;
            }
            let (byte, size) = match self.rest {
                [] => return Err(Stop::Malformed),
                [b'"', rest @ ..] => {
                    out.push(0);
                    self.rest = rest;
                    return Ok(start);
                }
                [b'\\', letter, ..] if let Some(index) = b"\"\\/bfnrt".find_byte(*letter) => {
                    (b"\"\\/\x08\x0c\n\r\t"[index], 2)
                }
                [byte, ..] => (*byte, 1),
            };
            out.push(byte);
            self.rest = &self.rest[size..];
        }
    }
}

/// Reads `\uXXXX`, or a pair of them that are surrogates.
fn unicode_escape(text: &[u8]) -> Option<(char, &[u8])> {
    fn unit(text: &[u8]) -> Option<(u16, &[u8])> {
        let (digits, rest) = text.strip_prefix(b"\\u")?.split_at_checked(4)?;
        Some((
            digits.iter().try_fold(0, |all, &d| Some(all << 4 | u16::from(hex_digit(d)?)))?,
            rest,
        ))
    }
    let (first, rest) = unit(text)?;
    let second = unit(rest);
    let decoded =
        char::decode_utf16([first].into_iter().chain(second.map(|(unit, _)| unit))).next()?;
    let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((character, if character.len_utf16() == 2 { second?.1 } else { rest }))
}
