//! Which entity wrote each `{` … `}` block of a file.

use std::ops::Range;

use indexmap::IndexMap;
use quakec_vm::Entity;

/// The blocks that entities wrote. Only each entity's first counts.
#[derive(Clone, Debug, Default)]
pub(crate) struct EntityTable {
    /// The [level](super::OpenFiles::level) whose entities these are.
    pub level: u64,
    /// In the file's order, with their braces.
    pub blocks: IndexMap<Entity, Range<usize>>,
}

impl EntityTable {
    /// The memory that it takes, which counts with its file's.
    pub(crate) fn bytes(&self) -> usize {
        const BLOCK_BYTES: usize = 48;
        self.blocks.len() * BLOCK_BYTES
    }
}

/// Finds blocks in a file as it is written. A brace between quotes is text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scanner {
    /// How much of the file it has seen.
    pub(super) seen: usize,
    pub(super) depth: u32,
    pub(super) quoted: bool,
    pub(super) escaped: bool,
    /// Where the open block starts, and who first wrote between its braces.
    pub(super) start: usize,
    pub(super) writer: Entity,
}

impl Scanner {
    /// Takes what is new in a file's `bytes` from `start` on as the work of `writer`.
    pub(crate) fn scan(
        &mut self,
        (start, bytes): (usize, &[u8]),
        writer: Entity,
        table: &mut EntityTable,
    ) {
        let first = self.seen.max(start);
        for (offset, &byte) in (first..).zip(bytes.get(first - start..).unwrap_or_default()) {
            let escaped = std::mem::take(&mut self.escaped);
            match byte {
                b'\n' => self.quoted = false,
                b'"' if !escaped => self.quoted = !self.quoted,
                _ if self.quoted => self.escaped = byte == b'\\' && !escaped,
                b'{' if self.depth == 0 => {
                    (self.depth, self.start, self.writer) = (1, offset, Entity::WORLD);
                    continue;
                }
                b'{' => self.depth = self.depth.saturating_add(1),
                b'}' if self.depth > 0 => {
                    self.depth -= 1;
                    if self.depth == 0 && !self.writer.is_world() {
                        table.blocks.entry(self.writer).or_insert(self.start..offset + 1);
                    }
                }
                _ => {}
            }
            if self.depth > 0 && self.writer.is_world() && !byte.is_ascii_whitespace() {
                self.writer = writer;
            }
        }
        self.seen = start + bytes.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entity's block, after these writes by these entities.
    fn blocks(writes: &[(u32, &str)]) -> Vec<(u32, String)> {
        let (mut file, mut scanner, mut table) = <(String, Scanner, EntityTable)>::default();
        for &(writer, text) in writes {
            file.push_str(text);
            scanner.scan((0, file.as_bytes()), Entity::new(writer), &mut table);
        }
        table.blocks.into_iter().map(|(e, block)| (e.number(), file[block].to_owned())).collect()
    }

    #[test]
    fn a_block_belongs_to_the_first_entity_that_wrote_between_its_braces() {
        let writes = [(9, "head\n{\n"), (0, "a 1\n"), (5, "b 2\n"), (6, "c 3\n"), (9, "}\n")];
        assert_eq!(blocks(&writes), [(5, "{\na 1\nb 2\nc 3\n}".into())]);
    }

    #[test]
    fn a_block_of_the_world_or_with_nothing_in_it_belongs_to_nobody() {
        assert_eq!(blocks(&[(0, "{ a }"), (5, "{\n}\n"), (6, "} { never closed")]), []);
    }

    #[test]
    fn quoted_and_inner_braces_do_not_end_a_block() {
        let block = r#"{ "}" "\"}" { } }"#;
        assert_eq!(blocks(&[(5, block), (6, "{b}")]), [(5, block.into()), (6, "{b}".into())]);
    }
}
