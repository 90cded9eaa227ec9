//! `tokenize`, its relatives, and `argv`.

use std::ops::Range;

use super::limits::{check_size, rewrite, spend};
use super::text::words::{Syntax, command_word};
use super::text::{quoting, split_while};
use crate::{Builtins, Error, Machine, Rest, Result, Str, to_int};

const MAX_TOKENS: usize = 1 << 20;
const MAX_SEPARATOR: usize = 256;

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
    refill(machine, |machine, tokens| tokens.split(machine, line.as_ref(), Syntax::Console))
}

/// The words of the line that was last split.
#[derive(Default)]
pub(super) struct Tokens {
    text: Vec<u8>,
    list: Vec<Token>,
}

struct Token {
    /// Its place in [`Tokens::text`].
    text: Range<usize>,
    /// Its place in the line, quotes and all.
    source: Range<usize>,
}

impl Tokens {
    /// A negative index counts from the end.
    fn get(&self, index: f32) -> Option<&Token> {
        let index = to_int(index) as isize;
        self.list.get((if index < 0 { self.list.len() } else { 0 }).wrapping_add_signed(index))
    }

    fn push(&mut self, text: Range<usize>, source: Range<usize>) -> Result<()> {
        if self.list.len() == MAX_TOKENS {
            return Err(Error::limit("tokens", MAX_TOKENS));
        }
        self.list.push(Token { text, source });
        Ok(())
    }

    /// Gives the work done.
    fn split(&mut self, machine: &Machine, line: &[u8], syntax: Syntax) -> Result<usize> {
        check_size(line.len())?;
        let darkplaces = machine.library.dialect.darkplaces_quotes;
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
}

/// Replaces the tokens by those that `fill` makes, charges for its work, and gives how many.
fn refill(
    machine: &mut Machine,
    fill: impl FnOnce(&Machine, &mut Tokens) -> Result<usize>,
) -> Result<usize> {
    let mut tokens = std::mem::take(&mut machine.library.tokens);
    tokens.text.clear();
    tokens.list.clear();
    let work = fill(machine, &mut tokens)?;
    spend(machine, work);
    machine.library.tokens = tokens;
    Ok(machine.library.tokens.list.len())
}

fn tokenize(machine: &mut Machine, line: Str, syntax: Syntax) -> Result<f32> {
    Ok(refill(machine, |machine, tokens| tokens.split(machine, machine.text(line), syntax))? as f32)
}

/// Where two separators match, the one given first wins. An empty one never matches.
fn tokenizebyseparator(machine: &mut Machine, line: Str, given: Rest) -> Result<f32> {
    let count = refill(machine, |machine, tokens| {
        let (line, mut separators, mut count) = (&**machine.text(line), [&[][..]; 8], 0);
        for separator in given.values(machine).map(|string| machine.text(string)).take(8) {
            if separator.len() > MAX_SEPARATOR {
                return Err(Error::limit("bytes in a separator", MAX_SEPARATOR));
            }
            separators[count] = separator;
            count += usize::from(!separator.is_empty());
        }
        check_size(line.len())?;
        tokens.text.extend_from_slice(line);
        let (mut start, mut at) = (0, 0);
        while let rest @ [byte, ..] = &line[at..] {
            let starts_here =
                |separator: &&&[u8]| separator[0] == *byte && rest.starts_with(separator);
            if let Some(separator) = separators[..count].iter().find(starts_here) {
                tokens.push(start..at, start..at)?;
                start = at + separator.len();
            }
            at = start.max(at + 1);
        }
        if !line.is_empty() {
            tokens.push(start..at, start..at)?;
        }
        Ok(line.len() * count.max(1))
    })?;
    Ok(count as f32)
}

fn argv(machine: &mut Machine, index: f32) -> Result<Str> {
    let Some(token) = machine.library.tokens.get(index) else { return Ok(Str::NULL) };
    let place = token.text.clone();
    machine.build_string(|machine, out| out.extend_from_slice(&machine.library.tokens.text[place]))
}

/// Snapshots.
impl Tokens {
    pub fn image(&self) -> Vec<(Vec<u8>, Range<u32>)> {
        let image = |Token { text, source }: &Token| {
            (self.text[text.clone()].to_vec(), source.start as u32..source.end as u32)
        };
        self.list.iter().map(image).collect()
    }

    pub fn restore(&mut self, image: Vec<(Vec<u8>, Range<u32>)>) -> Result<()> {
        image.into_iter().try_for_each(|(text, source)| {
            let start = self.text.len();
            self.text.extend(text);
            self.push(start..self.text.len(), source.start as usize..source.end as usize)
        })
    }
}
