//! The entries that hold variables, aliases and configs which a game has read. Any of them may
//! later be made a password, so they are stored unpacked, where they can be written over.

use std::io;

use super::Problem;
use super::blocks::{Writer, stored_block};
use super::format::Entry;
use super::secrets::Secrets;
use crate::outside::Question;

/// Later ones are packed like any other entry.
const MAX_BYTES: usize = 32 << 20;

/// Writes bytes at an offset of the recording.
pub(super) type Overwrite = Box<dyn FnMut(u64, &[u8]) -> io::Result<()> + Send>;

#[derive(Default)]
pub(super) struct Settings {
    pub overwrite: Option<Overwrite>,
    /// Each with its offset.
    blocks: Vec<(u64, Vec<Entry>)>,
    bytes: usize,
    /// How many passwords had been learnt when they were last gone through.
    learnt: usize,
}

fn texts(entry: &mut Entry) -> &mut [Vec<u8>] {
    match entry {
        Entry::Revealed(_, texts) => texts,
        Entry::Disk(file) if file.question == Question::Config => {
            std::slice::from_mut(&mut file.contents)
        }
        _ => &mut [],
    }
}

impl Settings {
    /// Writes such of a frame's entries. It leaves the others, which a replay needs no sooner.
    pub(super) fn write(
        &mut self,
        writer: &mut Writer,
        entries: &mut Vec<Entry>,
    ) -> Result<(), Problem> {
        if self.overwrite.is_none() || self.bytes > MAX_BYTES {
            return Ok(());
        }
        let block: Vec<_> = entries.extract_if(.., |entry| !texts(entry).is_empty()).collect();
        if !block.is_empty() {
            let (offset, bytes) = writer.add_stored(&block)?;
            self.bytes += bytes;
            self.blocks.push((offset, block));
        }
        Ok(())
    }

    /// Hides the passwords that have been learnt since.
    pub(super) fn revise(&mut self, secrets: &mut Secrets) -> Result<(), Problem> {
        let is_news = std::mem::replace(&mut self.learnt, secrets.learnt) != secrets.learnt;
        let Some(overwrite) = self.overwrite.as_mut().filter(|_| is_news) else { return Ok(()) };
        for (offset, block) in &mut self.blocks {
            let mut has_changed = false;
            for text in block.iter_mut().flat_map(texts) {
                let before = text.clone();
                secrets.hide_known_or_part(text);
                has_changed |= before != *text;
            }
            if has_changed {
                overwrite(*offset, &stored_block(block)?)?;
            }
        }
        Ok(())
    }
}
