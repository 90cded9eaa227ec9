//! The words of an MD5 file, with errors that give the line and the section.

use std::fmt::Display;
use std::str::FromStr;

use bstr::ByteSlice;

use crate::error::at_most;
use crate::{Bone, Cause};

/// An error quotes no more of a word than this.
const LONGEST_SHOWN: usize = 40;

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    text: &'a [u8],
    rest: &'a [u8],
    section: &'static str,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    /// A bracket, a quoted text or a bare word.
    fn next(&mut self) -> Option<&'a [u8]> {
        let until = |text: &'a [u8], end| text.split_once_str(end).unwrap_or((text, &[]));
        let is_bracket = |byte: &u8| b"(){}".contains(byte);
        loop {
            let rest = self.rest;
            let word;
            (word, self.rest) = match rest {
                [] => return None,
                [..=b' ', after @ ..] => (None, after),
                [b'/', b'/', ..] => {
                    (None, &rest[rest.find_byteset("\r\n").unwrap_or(rest.len())..])
                }
                [b'/', b'*', after @ ..] => (None, until(after, "*/").1),
                [b'"', after @ ..] => {
                    let (quoted, after) = until(after, "\"");
                    (Some(quoted), after)
                }
                [first, after @ ..] if is_bracket(first) => (Some(&rest[..1]), after),
                _ => {
                    let ends = |&at: &usize| {
                        rest[at] <= b' ' || is_bracket(&rest[at]) || rest[at..].starts_with(b"//")
                    };
                    let (bare, after) =
                        rest.split_at((1..rest.len()).find(ends).unwrap_or(rest.len()));
                    (Some(bare), after)
                }
            };
            if word.is_some() {
                return word;
            }
        }
    }
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, rest: text, section: "header" }
    }

    pub(super) fn error(&self, problem: impl Display) -> Cause {
        let read = &self.text[..self.text.len() - self.rest.len()];
        let ends = read.iter().filter(|byte| matches!(byte, b'\r' | b'\n')).count();
        let line = 1 + ends - read.find_iter("\r\n").count();
        Cause::Syntax { line, problem: format!("{}: {problem}", self.section) }
    }

    fn unexpected(&self, wanted: impl Display, found: &[u8]) -> Cause {
        let found = found[..found.len().min(LONGEST_SHOWN)].escape_ascii();
        self.error(format_args!("expected {wanted}, found `{found}`"))
    }

    pub(super) fn word(&mut self) -> Result<&'a [u8], Cause> {
        self.next().ok_or_else(|| self.error("cut short"))
    }

    /// Moves past the next word if it is this one.
    pub(super) fn accept(&mut self, wanted: &str) -> bool {
        let mut ahead = *self;
        let is_next = ahead.next() == Some(wanted.as_bytes());
        if is_next {
            *self = ahead;
        }
        is_next
    }

    pub(super) fn expect(&mut self, wanted: &str) -> Result<(), Cause> {
        match self.word()? {
            found if found == wanted.as_bytes() => Ok(()),
            found => Err(self.unexpected(format_args!("`{wanted}`"), found)),
        }
    }

    /// Moves past the name of a section, which later errors give.
    pub(super) fn enter(&mut self, section: &'static str) -> Result<(), Cause> {
        self.section = section;
        self.expect(section)
    }

    /// Reads a section of `count` items between braces.
    pub(super) fn list<T>(
        &mut self,
        section: &'static str,
        count: usize,
        mut item: impl FnMut(&mut Self, usize) -> Result<T, Cause>,
    ) -> Result<Vec<T>, Cause> {
        self.enter(section)?;
        self.expect("{")?;
        let items = (0..count).map(|index| item(self, index)).collect::<Result<_, _>>()?;
        self.expect("}").map(|()| items)
    }

    fn parsed<T: FromStr>(&mut self, kind: &str, fits: fn(&T) -> bool) -> Result<T, Cause> {
        let word = self.word()?;
        let value = word.to_str().ok().and_then(|text| text.parse().ok());
        value.filter(fits).ok_or_else(|| self.unexpected(kind, word))
    }

    pub(super) fn integer(&mut self) -> Result<i32, Cause> {
        self.parsed("a whole number", |_| true)
    }

    pub(super) fn count(&mut self, part: &str, limit: usize) -> Result<usize, Cause> {
        let count = self.parsed::<u32>("a count", |_| true)?;
        at_most(part, count, limit).map(|()| count as usize)
    }

    pub(super) fn number(&mut self) -> Result<f32, Cause> {
        self.parsed("a number", |number: &f32| number.is_finite())
    }

    /// `( X Y Z ) ( X Y Z )`
    pub(super) fn two_vectors(&mut self) -> Result<[f32; 6], Cause> {
        let mut numbers = [0.0; 6];
        for vector in numbers.chunks_mut(3) {
            self.expect("(")?;
            for number in vector {
                *number = self.number()?;
            }
            self.expect(")")?;
        }
        Ok(numbers)
    }

    /// A name and a parent, which must come first, so that no chain is endless.
    pub(super) fn bone(&mut self, index: usize) -> Result<Bone, Cause> {
        match (self.word()?, usize::try_from(self.integer()?).ok()) {
            (_, Some(parent)) if parent >= index => {
                Err(self.error(format_args!("joint {index} does not follow its parent {parent}")))
            }
            (name, parent) => Ok(Bone { name: name.into(), parent }),
        }
    }
}
