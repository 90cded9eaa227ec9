//! The map's visibility data as its file stores it, checked, and the unpacking of one row.

use crate::error::Error;
use crate::input::{ClusterId, ClusterRows, Leaf, LeafRows};
use crate::limits::MAX_JOINED_BYTES;

#[derive(Debug, Clone)]
pub(crate) struct Rows {
    bytes: Vec<u8>,
    /// Where each cluster's row starts. A cluster with none sees everything.
    starts: Vec<Option<usize>>,
    /// The bits in a stored row. Clusters past them are seen from everywhere.
    stored_bits: usize,
    run_length: bool,
}

impl Rows {
    /// `clusters` may exceed `rows.visible_leaves` on a map that understates its leaves.
    pub(crate) fn per_leaf(
        leaves: &[Leaf],
        rows: LeafRows<'_>,
        clusters: usize,
    ) -> Result<Self, Error> {
        let stored_bits = clusters.min(rows.visible_leaves as usize);
        let mut starts = vec![None; clusters];
        if !rows.bytes.is_empty() {
            let whole = WholeRows::new(rows.bytes, stored_bits.div_ceil(8));
            for leaf in 1..=stored_bits {
                starts[leaf - 1] = leaves[leaf].row.map(|start| start as usize);
                if starts[leaf - 1].is_some_and(|start| !whole.starts_at(start)) {
                    return Err(Error::CutRow { leaf: leaf as u32 });
                }
            }
        }
        Ok(Self { bytes: rows.bytes.to_vec(), starts, stored_bits, run_length: true })
    }

    pub(crate) fn per_cluster(rows: ClusterRows<'_>, clusters: usize) -> Result<Self, Error> {
        let ClusterRows { clusters: stored, row_bytes, bytes } = rows;
        let needed = u64::from(stored) * u64::from(row_bytes);
        if row_bytes < stored.div_ceil(8) || needed > bytes.len() as u64 {
            return Err(Error::CutClusters { clusters: stored, row_bytes, bytes: bytes.len() });
        }
        let stored_bits = stored as usize;
        let start = |cluster| (cluster < stored_bits).then(|| cluster * row_bytes as usize);
        let starts = (0..clusters).map(start).collect();
        Ok(Self {
            bytes: bytes[..needed as usize].to_vec(),
            starts,
            stored_bits,
            run_length: false,
        })
    }

    pub(crate) fn clusters(&self) -> usize {
        self.starts.len()
    }

    pub(crate) fn is_per_leaf(&self) -> bool {
        self.run_length
    }

    /// The words in an unpacked row.
    pub(crate) fn words(&self) -> usize {
        self.clusters().div_ceil(64)
    }

    /// How many unpacked rows one query may join.
    pub(crate) fn most_joined(&self) -> usize {
        MAX_JOINED_BYTES / size_of::<u64>() / self.words().max(1)
    }

    /// Whether `cluster` has a row of its own, and does not simply see everything.
    pub(crate) fn has_row(&self, cluster: ClusterId) -> bool {
        self.starts[cluster.0 as usize].is_some()
    }

    /// Adds what `cluster` sees to `out`, which has `words()` words. Gives the bytes gone through.
    pub(crate) fn add_row(&self, cluster: ClusterId, out: &mut [u64]) -> usize {
        let Some(start) = self.starts[cluster.0 as usize] else {
            self.fill_from(0, out);
            return size_of_val(out);
        };
        let (stored, length) = (&self.bytes[start..], self.stored_bits.div_ceil(8));
        let read = if self.run_length {
            let mut input = stored.iter().take(longest_encoding(length));
            let available = input.len();
            let mut at = 0;
            while at < length {
                match input.next() {
                    Some(0) => at += input.next().map_or(0, |&zeros| usize::from(zeros)),
                    Some(&byte) => {
                        out[at / 8] |= u64::from(byte) << (at % 8 * 8);
                        at += 1;
                    }
                    None => break,
                }
            }
            available - input.len()
        } else {
            for (word, chunk) in out.iter_mut().zip(stored[..length].chunks(8)) {
                *word |= chunk.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            }
            length
        };
        self.fill_from(self.stored_bits, out);
        read + (self.clusters() - self.stored_bits) / 8
    }

    /// Sets every cluster from `first` on, and clears the padding after the last.
    pub(crate) fn fill_from(&self, first: usize, out: &mut [u64]) {
        if let Some((word, rest)) = out[first / 64..].split_first_mut() {
            *word |= !0 << (first % 64);
            rest.fill(!0);
        }
        if let Some(word) = out.get_mut(self.clusters() / 64) {
            *word &= !(!0 << (self.clusters() % 64));
        }
    }
}

/// A row of `length` bytes takes at most this many, unless it has runs of no zeros. Reading no
/// further keeps a file full of those from costing its whole length for each row.
fn longest_encoding(length: usize) -> usize {
    2 * length
}

/// The offsets at which a whole run-length row can be read. Rows may overlap, so trying each in turn
/// could take quadratic time; this takes one pass over the end of the data.
struct WholeRows {
    tail_start: usize,
    /// For each offset from `tail_start` on, how many bytes the data unpacks to from there.
    unpacked: Vec<usize>,
    length: usize,
}

impl WholeRows {
    fn new(bytes: &[u8], length: usize) -> Self {
        let tail_start = bytes.len().saturating_sub(longest_encoding(length));
        let tail = &bytes[tail_start..];
        let mut unpacked = vec![0; tail.len() + 1];
        for at in (0..tail.len()).rev() {
            unpacked[at] = match tail[at..] {
                [0, zeros, ..] => usize::from(zeros) + unpacked[at + 2],
                [0] => 0,
                _ => 1 + unpacked[at + 1],
            };
        }
        Self { tail_start, unpacked, length }
    }

    fn starts_at(&self, start: usize) -> bool {
        let Some(at) = start.checked_sub(self.tail_start) else { return true };
        self.unpacked.get(at).is_some_and(|&bytes| bytes >= self.length)
    }
}
