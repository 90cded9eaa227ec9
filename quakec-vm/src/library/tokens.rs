//! `tokenize`, its relatives, and `argv`.

use std::ops::Range;

use super::limits::{check_size, rewrite, spend, with_scratch};
use super::text::words::{Syntax, command_word};
use super::text::{quoting, split_while};
use crate::bytes::until_nul;
use crate::memory::SHORT;
use crate::{Builtins, Error, Machine, Rest, Result, Str, to_int};

const MAX_TOKENS: usize = 1 << 20;
const MAX_SEPARATOR: usize = 256;
/// How many lines are remembered, and the longest that outlasts the next.
const RECENT_LINES: usize = 8;
const MAX_RECENT_BYTES: usize = 16 << 10;

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(295, "argescape", |machine: &mut Machine, string: Str| {
            let darkplaces = machine.library.dialect.darkplaces_quotes;
            rewrite(machine, string, |text, out| quoting::quote(out, text, darkplaces))
        })
        .add(441, "tokenize", |machine: &mut Machine, line: Str| {
            tokenize(machine, line, Syntax::QuakeC)
        })
        .add(442, "argv", argv)
        .add(479, "tokenizebyseparator", tokenizebyseparator)
        .add(514, "tokenize_console", |machine: &mut Machine, line: Str| {
            tokenize(machine, line, Syntax::Console)
        })
        .add(515, "argv_start_index", |machine: &mut Machine, index: f32| {
            machine.library.tokens.get(index).map_or(-1.0, |token| token.source.start as f32)
        })
        .add(516, "argv_end_index", |machine: &mut Machine, index: f32| {
            machine.library.tokens.get(index).map_or(-1.0, |token| token.source.end as f32)
        });
}

/// Splits a line as `tokenize_console` does, for the program to read with `argv`. Gives how many
/// words it has.
pub fn set_tokens(machine: &mut Machine, line: impl AsRef<[u8]>) -> Result<usize> {
    let (line, darkplaces) = (line.as_ref(), machine.library.dialect.darkplaces_quotes);
    let tokens = machine.library.tokens.fresh();
    let work = tokens.split(line, Syntax::Console, darkplaces).inspect_err(|_| tokens.clear())?;
    tokens.cut_at_nuls();
    let count = tokens.list.len();
    spend(machine, work);
    Ok(count)
}

/// The lines that were split lately. Programs split a line again for each word that they read
/// from it, since whatever they call meanwhile may split another.
#[derive(Default)]
pub(super) struct Tokens {
    recent: [Line; RECENT_LINES],
    current: usize,
    /// The line that was last replaced.
    newest: usize,
}

#[derive(Default)]
struct Line {
    /// Tells how it was split. Empty if the line is not to be found again.
    rule: Vec<u8>,
    source: Vec<u8>,
    /// The bytes of work that splitting it took.
    work: usize,
    /// No token's part of this holds a NUL.
    text: Vec<u8>,
    list: Vec<Token>,
}

struct Token {
    /// Its place in [`Line::text`].
    text: Range<usize>,
    /// Its place in the line, quotes and all.
    source: Range<usize>,
}

impl Tokens {
    /// A negative index counts from the end.
    #[inline]
    fn get(&self, index: f32) -> Option<&Token> {
        let (list, index) = (&self.recent[self.current].list, to_int(index) as isize);
        list.get((if index < 0 { list.len() } else { 0 }).wrapping_add_signed(index))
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
    fn select(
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

    /// For text that is not a string's.
    fn cut_at_nuls(&mut self) {
        for Token { text, .. } in &mut self.list {
            text.end = text.start + until_nul(&self.text[text.clone()]).len();
        }
    }

    fn split(&mut self, line: &[u8], syntax: Syntax, darkplaces: bool) -> Result<usize> {
        check_size(line.len())?;
        let mut rest = line;
        loop {
            let (word, start) = (split_while(rest, |byte| byte <= b' ').1, self.text.len());
            let Some(after) = command_word(&mut self.text, word, syntax, darkplaces) else {
                return Ok(line.len());
            };
            self.push(start..self.text.len(), line.len() - word.len()..line.len() - after.len())?;
            rest = after;
        }
    }

    /// Where two separators match, the first wins.
    fn split_at(&mut self, line: &[u8], separators: &[&[u8]]) -> Result<usize> {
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
        if !line.is_empty() {
            self.push(start..at, start..at)?;
        }
        Ok(line.len() * separators.len().max(1))
    }
}

fn tokenize(machine: &mut Machine, line: Str, syntax: Syntax) -> Result<f32> {
    let (source, darkplaces) =
        (machine.core.memory.text(line), machine.library.dialect.darkplaces_quotes);
    let rule = [0, syntax as u8, darkplaces.into()];
    let split = |line: &mut Line| line.split(source, syntax, darkplaces);
    let line = machine.library.tokens.select(&rule, source, split)?;
    let (count, work) = (line.list.len(), line.work);
    spend(machine, work);
    Ok(count as f32)
}

/// An empty separator never matches.
fn tokenizebyseparator(machine: &mut Machine, line: Str, given: Rest) -> Result<f32> {
    with_scratch(machine, |machine, rule| {
        let (memory, mut separators, mut count) = (&machine.core.memory, [&[][..]; 8], 0);
        rule.push(1);
        for separator in given.values(machine).map(|string| memory.text(string)).take(8) {
            if separator.len() > MAX_SEPARATOR {
                return Err(Error::limit("bytes in a separator", MAX_SEPARATOR));
            }
            separators[count] = separator;
            count += usize::from(!separator.is_empty());
            rule.extend(separator.iter().chain(&[0]));
        }
        let source = memory.text(line);
        let split = |line: &mut Line| line.split_at(source, &separators[..count]);
        let line = machine.library.tokens.select(rule, source, split)?;
        let (count, work) = (line.list.len(), line.work);
        spend(machine, work);
        Ok(count as f32)
    })
}

#[inline]
fn argv(machine: &mut Machine, index: f32) -> Result<Str> {
    let tokens = &machine.library.tokens;
    let Some(Token { text, .. }) = tokens.get(index) else { return Ok(Str::NULL) };
    machine
        .core
        .memory
        .add_text::<SHORT>(&tokens.recent[tokens.current].text[text.start..], text.len())
}

/// Snapshots.
impl Tokens {
    pub fn image(&self) -> Vec<(Vec<u8>, Range<u32>)> {
        let line = &self.recent[self.current];
        let image = |Token { text, source }: &Token| {
            (line.text[text.clone()].to_vec(), source.start as u32..source.end as u32)
        };
        line.list.iter().map(image).collect()
    }

    pub fn restore(&mut self, image: Vec<(Vec<u8>, Range<u32>)>) -> Result<()> {
        let line = self.fresh();
        image.into_iter().try_for_each(|(text, source)| {
            let start = line.text.len();
            line.text.extend_from_slice(until_nul(&text));
            line.push(start..line.text.len(), source.start as usize..source.end as usize)
        })
    }
}
