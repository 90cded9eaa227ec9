//! `tokenize`, its relatives, and `argv`.

use super::limits::{rewrite, with_scratch};
use crate::kept::tokens::Line;
use crate::memory::SHORT;
use crate::text::quoting;
use crate::text::words::Syntax;
use crate::{Builtins, Error, Machine, Rest, Result, Str};

const MAX_SEPARATOR: usize = 256;

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(295, "argescape", |machine: &mut Machine, string: Str| {
            let darkplaces = machine.kept.dialect.darkplaces_quotes;
            rewrite(machine, string, |text, out| quoting::quote(out, text, darkplaces))
        })
        .add(441, "tokenize", |machine: &mut Machine, line: Str| {
            tokenize(machine, line, Syntax::QuakeC)
        })
        .add(442, "argv", argv)
        .add(0, "argc", |machine: &mut Machine| machine.kept.tokens.count() as f32)
        .add(479, "tokenizebyseparator", |machine: &mut Machine, line: Str, given: Rest| {
            tokenizebyseparator(machine, line, given, false)
        })
        .add(514, "tokenize_console", |machine: &mut Machine, line: Str| {
            tokenize(machine, line, Syntax::Console)
        })
        .add(515, "argv_start_index", |machine: &mut Machine, index: f32| {
            machine.kept.tokens.get(index).map_or(-1.0, |token| token.source.start as f32)
        })
        .add(516, "argv_end_index", |machine: &mut Machine, index: f32| {
            machine.kept.tokens.get(index).map_or(-1.0, |token| token.source.end as f32)
        });
}

/// Splits a line as `tokenize_console` does, for the program to read with `argv`. Gives how many
/// words it has.
///
/// # Errors
///
/// If the line is too long, or has too many words. There are then no tokens.
pub fn set_tokens(machine: &mut Machine, line: impl AsRef<[u8]>) -> Result<usize> {
    let line = machine.kept.tokens.set(line.as_ref(), machine.kept.dialect.darkplaces_quotes)?;
    let (count, work) = (line.list.len(), line.work);
    machine.spend_bytes(work);
    Ok(count)
}

fn tokenize(machine: &mut Machine, line: Str, syntax: Syntax) -> Result<f32> {
    let (source, darkplaces) =
        (machine.core.memory.text(line), machine.kept.dialect.darkplaces_quotes);
    let rule = [0, syntax as u8, darkplaces.into()];
    let split = |line: &mut Line| line.split(source, syntax, darkplaces);
    let line = machine.kept.tokens.select(&rule, source, split)?;
    let (count, work) = (line.list.len(), line.work);
    machine.spend_bytes(work);
    Ok(count as f32)
}

/// An empty separator never matches. In DarkPlaces a separator ends a token, and no line has none.
pub(super) fn tokenizebyseparator(
    machine: &mut Machine,
    line: Str,
    given: Rest,
    darkplaces: bool,
) -> Result<f32> {
    with_scratch(machine, |machine, rule| {
        let (memory, mut separators, mut count) = (&machine.core.memory, [&[][..]; 8], 0);
        rule.push(1 + u8::from(darkplaces));
        for separator in given.values(machine).map(|string| memory.text(string)).take(8) {
            if separator.len() > MAX_SEPARATOR {
                return Err(Error::limit("bytes in a separator", MAX_SEPARATOR));
            }
            separators[count] = separator;
            count += usize::from(!separator.is_empty());
            rule.extend(separator.iter().chain(&[0]));
        }
        let source = memory.text(line);
        let split = |line: &mut Line| line.split_at(source, &separators[..count], darkplaces);
        let line = machine.kept.tokens.select(rule, source, split)?;
        let (count, work) = (line.list.len(), line.work);
        machine.spend_bytes(work);
        Ok(count as f32)
    })
}

#[inline]
fn argv(machine: &mut Machine, index: f32) -> Result<Str> {
    let Some((length, text)) = machine.kept.tokens.text(index) else { return Ok(Str::NULL) };
    machine.core.memory.add_text::<SHORT>(text, length)
}
