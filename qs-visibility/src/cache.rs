//! A bounded store of unpacked rows, filled as they are asked for.

use crate::input::ClusterId;

/// Enough for every row of a map with 8,192 clusters. On a larger one, rows take turns.
const MAX_WORDS: usize = (8 << 20) / size_of::<u64>();

#[derive(Debug)]
pub(crate) struct RowCache {
    /// The cluster whose row each slot holds.
    owners: Vec<Option<ClusterId>>,
    words: Vec<u64>,
    row_words: usize,
}

impl Clone for RowCache {
    /// An empty one, which takes no memory until it is used.
    fn clone(&self) -> Self {
        Self::new(self.owners.len(), self.row_words)
    }
}

impl RowCache {
    pub(crate) fn new(clusters: usize, row_words: usize) -> Self {
        let slots = clusters.min(MAX_WORDS / row_words.max(1));
        Self { owners: vec![None; slots], words: vec![0; slots * row_words], row_words }
    }

    /// The row of `cluster`. If it is not here, `fill` makes it from an empty one.
    #[inline]
    pub(crate) fn row(&mut self, cluster: ClusterId, fill: impl FnOnce(&mut [u64])) -> &[u64] {
        let slot = cluster.0 as usize % self.owners.len();
        let row = &mut self.words[slot * self.row_words..][..self.row_words];
        if self.owners[slot].replace(cluster) != Some(cluster) {
            row.fill(0);
            fill(row);
        }
        row
    }
}
