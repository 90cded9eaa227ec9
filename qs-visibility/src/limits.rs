//! How large a map may be, and how much work one query may be.

/// The most leaves, and the most clusters, that a map may have.
pub const MAX_LEAVES: usize = 1 << 19;

/// The most nodes that a map may have.
pub const MAX_NODES: usize = 1 << 21;

/// The bytes of rows that one fat PVS or PHS row may join. One that needs more is everything.
pub(crate) const MAX_JOINED_BYTES: usize = 128 << 20;
