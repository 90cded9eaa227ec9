//! A game's text in a tool's report, where it must stay text.

use std::borrow::Cow;
use std::fmt::{self, Formatter};

use quakec_vm::Entity;

use crate::Level;
pub(crate) use crate::output::decode;

pub(crate) fn class_of(level: &Level, entity: Entity) -> &[u8] {
    level.vm.text(level.vm.get(entity, level.world.fields.classname))
}

/// Escapes whatever could steer a terminal or start a line.
pub(crate) fn tame(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let escape =
        |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(escape).collect()
}

/// `1 map` or `2 maps`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Writes rows as indented columns. `to_right` says which columns are of numbers.
pub(crate) fn columns(
    f: &mut Formatter<'_>,
    rows: &[Vec<String>],
    to_right: impl Fn(usize) -> bool,
) -> fmt::Result {
    /// One long cell must not push its whole column off the screen.
    const WIDEST: usize = 48;
    let width = |column| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell: &String| tame(cell).chars().count().min(WIDEST)).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    for row in rows {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let cell = tame(cell);
            if to_right(column) { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        });
        writeln!(f, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}
