//! Why a map's arrays are refused.

/// What is wrong with a map's tree or visibility data.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no node to be the root.
    #[error("the map has no nodes")]
    NoNodes,
    /// An array is longer than [`MAX_NODES`](crate::MAX_NODES) or [`MAX_LEAVES`](crate::MAX_LEAVES).
    #[error("the map has {count} {what}, and the limit is {limit}")]
    TooMany {
        /// `nodes`, `leaves` or `clusters`.
        what: &'static str,
        /// How many the map has.
        count: usize,
        /// How many it may have.
        limit: usize,
    },
    /// A node names something past the end of its array.
    #[error("node {node} names {what} {index}, but the map has only {count}")]
    BadIndex {
        /// The node at fault.
        node: u32,
        /// `plane`, `node` or `leaf`.
        what: &'static str,
        /// The index that it gives.
        index: u32,
        /// The length of the array.
        count: usize,
    },
    /// The nodes form a cycle, or one has two parents.
    #[error("node {node} is reached twice, so the nodes are not a tree")]
    NotATree {
        /// The node that is reached twice.
        node: u32,
    },
    /// A leaf is in a cluster that has no row.
    #[error("leaf {leaf} is in cluster {cluster}, but the map has only {count}")]
    BadCluster {
        /// The leaf at fault.
        leaf: u32,
        /// The cluster that it names.
        cluster: u32,
        /// The number of clusters.
        count: u32,
    },
    /// A leaf's row runs past the end of the visibility data.
    #[error("the visibility data ends before the row of leaf {leaf} does")]
    CutRow {
        /// The first such leaf.
        leaf: u32,
    },
    /// The rows of clusters are too short, or too few.
    #[error(
        "{bytes} bytes of visibility data in rows of {row_bytes} cannot hold {clusters} clusters"
    )]
    CutClusters {
        /// The number of clusters.
        clusters: u32,
        /// The stated length of a row.
        row_bytes: u32,
        /// The length of the data.
        bytes: usize,
    },
}

pub(crate) fn check_count(what: &'static str, count: usize, limit: usize) -> Result<(), Error> {
    if count > limit { Err(Error::TooMany { what, count, limit }) } else { Ok(()) }
}
