//! Why a map's arrays are refused.

use std::fmt;

/// What an [`Error`] counts or names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Item {
    /// A [`Plane`](crate::Plane).
    Plane,
    /// A [`Node`](crate::Node).
    Node,
    /// A leaf.
    Leaf,
    /// A cluster of leaves.
    Cluster,
}

impl Item {
    /// The word for one, and for many.
    fn words(self) -> [&'static str; 2] {
        match self {
            Self::Plane => ["plane", "planes"],
            Self::Node => ["node", "nodes"],
            Self::Leaf => ["leaf", "leaves"],
            Self::Cluster => ["cluster", "clusters"],
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.words()[0])
    }
}

/// What is wrong with a map's tree or visibility data.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no node to be the root.
    #[error("the map has no nodes")]
    NoNodes,
    /// An array is longer than [`MAX_NODES`](crate::MAX_NODES) or [`MAX_LEAVES`](crate::MAX_LEAVES).
    #[error("the map has {count} {}, and the limit is {limit}", what.words()[1])]
    #[non_exhaustive]
    TooMany {
        /// What it has too many of.
        what: Item,
        /// How many the map has.
        count: usize,
        /// How many it may have.
        limit: usize,
    },
    /// A node names something past the end of its array.
    #[error("node {node} names {what} {index}, but the map has only {count}")]
    #[non_exhaustive]
    BadIndex {
        /// The node at fault.
        node: u32,
        /// What it names.
        what: Item,
        /// The index that it gives.
        index: u32,
        /// The length of the array.
        count: usize,
    },
    /// The nodes form a cycle, or one has two parents.
    #[error("node {node} is reached twice, so the nodes are not a tree")]
    #[non_exhaustive]
    NotATree {
        /// The node that is reached twice.
        node: u32,
    },
    /// A leaf is in a cluster that has no row.
    #[error("leaf {leaf} is in cluster {cluster}, but the map has only {count}")]
    #[non_exhaustive]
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
    #[non_exhaustive]
    CutRow {
        /// The first such leaf.
        leaf: u32,
    },
    /// The rows of clusters are too short, or too few.
    #[error(
        "{bytes} bytes of visibility data in rows of {row_bytes} cannot hold {clusters} clusters"
    )]
    #[non_exhaustive]
    CutClusters {
        /// The number of clusters.
        clusters: u32,
        /// The stated length of a row.
        row_bytes: u32,
        /// The length of the data.
        bytes: usize,
    },
}

pub(crate) fn check_count(what: Item, count: usize, limit: usize) -> Result<(), Error> {
    if count > limit { Err(Error::TooMany { what, count, limit }) } else { Ok(()) }
}
