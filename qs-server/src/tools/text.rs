//! A game's text in a tool's report, where it must stay text.

use std::fmt::{self, Formatter};

use quakec_vm::Entity;

use crate::Level;
pub(crate) use crate::text::{decode, printable};

/// A report keeps this much of a name or a value, of which a program can make any number.
const MAX_TEXT: usize = 255;

pub(crate) fn shortened(text: &[u8]) -> &[u8] {
    &text[..text.len().min(MAX_TEXT)]
}

pub(crate) fn class_of(level: &Level, entity: Entity) -> &[u8] {
    shortened(level.vm.text(level.vm.get(entity, level.world.fields.classname)))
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
        cells.map(|cell: &String| printable(cell).chars().count().min(WIDEST)).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    for row in rows {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let cell = printable(cell);
            if to_right(column) { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        });
        writeln!(f, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}
