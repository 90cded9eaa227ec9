//! The words of the line that was split last.

use std::ops::Range;

use crate::bytes::until_nul;
use crate::memory::SHORT;
use crate::text::words::{Syntax, command_word};
use crate::text::{check_size, split_while};
use crate::{Error, Result, to_int};

const MAX_TOKENS: usize = 1 << 20;
/// Making a token takes as long as going through so many bytes.
const TOKEN_WORK: usize = 8;
/// How many lines are remembered, and the longest that outlasts the next.
const RECENT_LINES: usize = 8;
const MAX_RECENT_BYTES: usize = 16 << 10;

/// The lines that were split lately. Programs split a line again for each word that they read
/// from it, since whatever they call meanwhile may split another.
#[derive(Default)]
pub(crate) struct Tokens {
    recent: [Line; RECENT_LINES],
    current: usize,
    /// The line that was last replaced.
    newest: usize,
}

#[derive(Default)]
pub(crate) struct Line {
    /// Tells how it was split. Empty if the line is not to be found again.
    rule: Vec<u8>,
    source: Vec<u8>,
    /// The bytes of work that splitting it took.
    pub work: usize,
    /// No token's part of this holds a NUL.
    text: Vec<u8>,
    pub list: Vec<Token>,
}

pub(crate) struct Token {
    /// Its place in [`Line::text`].
    text: Range<usize>,
    /// Its place in the line, quotes and all.
    pub source: Range<usize>,
}

impl Tokens {
    /// A negative index counts from the end.
    #[inline]
    pub(crate) fn get(&self, index: f32) -> Option<&Token> {
        let (list, index) = (&self.recent[self.current].list, to_int(index) as isize);
        list.get((if index < 0 { list.len() } else { 0 }).wrapping_add_signed(index))
    }

    pub(crate) fn count(&self) -> usize {
        self.recent[self.current].list.len()
    }

    /// A token's length, and its text with whatever follows.
    #[inline]
    pub(crate) fn text(&self, index: f32) -> Option<(usize, &[u8])> {
        let Token { text, .. } = self.get(index)?;
        Some((text.len(), &self.recent[self.current].text[text.start..]))
    }

    /// Makes a line of the host's, which may hold a NUL, the current one.
    pub(crate) fn set(&mut self, source: &[u8], darkplaces: bool) -> Result<&Line> {
        let line = self.fresh();
        line.work =
            line.split(source, Syntax::Console, darkplaces).inspect_err(|_| line.clear())?;
        for Token { text, .. } in &mut line.list {
            text.end = text.start + until_nul(&line.text[text.clone()]).len();
        }
        Ok(line)
    }

    /// Makes an empty line the current one.
    fn fresh(&mut self) -> &mut Line {
        self.forget_long_line();
        self.newest = (self.newest + 1) % RECENT_LINES;
        self.current = self.newest;
        self.recent[self.current].clear();
        &mut self.recent[self.current]
    }

    fn forget_long_line(&mut self) {
        let Line { source, text, list, .. } = &self.recent[self.current];
        if source.len().max(text.len()).max(list.len()) > MAX_RECENT_BYTES {
            self.recent[self.current] = Line::default();
        }
    }

    /// Makes `source` the current line, as `split` leaves it. That gives its work.
    #[inline]
    pub(crate) fn select(
        &mut self,
        rule: &[u8],
        source: &[u8],
        split: impl FnOnce(&mut Line) -> Result<usize>,
    ) -> Result<&Line> {
        let is_same = |line: &Line| line.source == source && line.rule == rule;
        if is_same(&self.recent[self.current]) {
            return Ok(&self.recent[self.current]);
        } else if let Some(index) = self.recent.iter().position(is_same) {
            self.forget_long_line();
            self.current = index;
            return Ok(&self.recent[index]);
        }
        let line = self.fresh();
        line.work = split(line).inspect_err(|_| *line = Line::default())?;
        line.rule.extend_from_slice(rule);
        line.source.extend_from_slice(source);
        // With this behind it, even the last token is copied in one move.
        line.text.extend_from_slice(&[0; SHORT]);
        Ok(line)
    }
}

impl Line {
    fn clear(&mut self) {
        self.rule.clear();
        self.source.clear();
        self.text.clear();
        self.list.clear();
    }

    #[inline]
    fn push(&mut self, text: Range<usize>, source: Range<usize>) -> Result<()> {
        if self.list.len() == MAX_TOKENS {
            return Err(Error::limit("tokens", MAX_TOKENS));
        }
        self.list.push(Token { text, source });
        Ok(())
    }

    pub(crate) fn split(&mut self, line: &[u8], syntax: Syntax, darkplaces: bool) -> Result<usize> {
        check_size(line.len())?;
        let mut rest = line;
        loop {
            let (word, start) = (split_while(rest, |byte| byte <= b' ').1, self.text.len());
            let Some(after) = command_word(&mut self.text, word, syntax, darkplaces) else {
                return Ok(line.len() + self.list.len() * TOKEN_WORK);
            };
            self.push(start..self.text.len(), line.len() - word.len()..line.len() - after.len())?;
            rest = after;
        }
    }

    /// Where two separators match, the first wins.
    pub(crate) fn split_at(
        &mut self,
        line: &[u8],
        separators: &[&[u8]],
        darkplaces: bool,
    ) -> Result<usize> {
        check_size(line.len())?;
        self.text.extend_from_slice(line);
        let (mut start, mut at) = (0, 0);
        while let rest @ [byte, ..] = &line[at..] {
            let starts_here =
                |separator: &&&[u8]| separator[0] == *byte && rest.starts_with(separator);
            if let Some(separator) = separators.iter().find(starts_here) {
                self.push(start..at, start..at)?;
                start = at + separator.len();
            }
            at = start.max(at + 1);
        }
        if if darkplaces { start < at || at == 0 } else { at > 0 } {
            self.push(start..at, start..at)?;
        }
        let comparing: usize = separators.iter().map(|it| it.len().div_ceil(16)).sum();
        Ok(line.len() * comparing.max(1) + self.list.len() * TOKEN_WORK)
    }
}

#[cfg(feature = "snapshots")]
impl Tokens {
    pub(crate) fn image(&self) -> Vec<(Vec<u8>, Range<u32>)> {
        let line = &self.recent[self.current];
        let image = |Token { text, source }: &Token| {
            (line.text[text.clone()].to_vec(), source.start as u32..source.end as u32)
        };
        line.list.iter().map(image).collect()
    }

    pub(crate) fn restore(&mut self, image: Vec<(Vec<u8>, Range<u32>)>) -> Result<()> {
        let line = self.fresh();
        image.into_iter().try_for_each(|(text, source)| {
            let start = line.text.len();
            line.text.extend_from_slice(until_nul(&text));
            line.push(start..line.text.len(), source.start as usize..source.end as usize)
        })
    }
}
