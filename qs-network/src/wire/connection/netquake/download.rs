//! Sends a DarkPlaces client a file in unreliable blocks, each until it is acknowledged.

use std::sync::Arc;
use std::time::Duration;

use crate::protocol::{Svc, download_crc};

const BLOCK: usize = 1380;
/// A client acknowledges no more than this many in one packet.
const BURST: u8 = 4;
/// With no packet from the client, the next burst goes after this.
const PAUSE: Duration = Duration::from_millis(50);
/// How long acknowledgements may take before the blocks that have none go again.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone, Debug)]
pub(in crate::wire::connection) struct Blocks {
    name: Vec<u8>,
    file: Arc<[u8]>,
    pub is_started: bool,
    has_arrived: Vec<bool>,
    missing: usize,
    /// The block that this pass over the file has come to.
    next: usize,
    /// How many more may go now, and when the last did.
    credit: u8,
    sent_at: Duration,
}

impl Blocks {
    pub(crate) fn new(name: &[u8], file: Arc<[u8]>) -> Self {
        let missing = file.len().div_ceil(BLOCK);
        let (has_arrived, sent_at) = (vec![false; missing], Duration::ZERO);
        let name = name.into();
        Self { name, file, is_started: false, has_arrived, missing, next: 0, credit: 0, sent_at }
    }

    /// The line that has the client get ready.
    pub(crate) fn first_line(&self) -> Vec<u8> {
        [format!("\ncl_downloadbegin {} \"", self.file.len()).as_bytes(), &self.name, b"\""]
            .concat()
    }

    /// The line that has the client keep the file, once it has all of it.
    pub(super) fn last_line(&self) -> Option<Vec<u8>> {
        (self.is_started && self.missing == 0).then(|| {
            let start = format!(
                "\ncl_downloadfinished {} {} \"",
                self.file.len(),
                download_crc(&self.file)
            );
            [start.as_bytes(), &self.name, b"\""].concat()
        })
    }

    pub(super) fn acknowledge(&mut self, offset: u32) {
        self.credit = BURST;
        if let Some(has @ false) = self.has_arrived.get_mut(offset as usize / BLOCK) {
            (*has, self.missing) = (true, self.missing - 1);
        }
    }

    /// The block to send now, if any.
    pub(super) fn next(&mut self, now: Duration) -> Option<Svc<'_>> {
        let waited = now.saturating_sub(self.sent_at);
        if !self.is_started || self.credit == 0 && waited < PAUSE {
            return None;
        }
        // A client takes the file to end with the last block that it got, so that one waits for all others.
        let end = self.has_arrived.len().saturating_sub((self.missing > 1).into());
        let from = |first: usize| (first..end).find(|&at| !self.has_arrived[at]);
        let index = from(self.next).or_else(|| if waited < PATIENCE { None } else { from(0) })?;
        self.credit = self.credit.checked_sub(1).unwrap_or(BURST - 1);
        (self.next, self.sent_at) = (index + 1, now);
        let rest = &self.file[index * BLOCK..];
        Some(Svc::DownloadData {
            offset: (index * BLOCK) as u32,
            data: &rest[..rest.len().min(BLOCK)],
        })
    }
}
