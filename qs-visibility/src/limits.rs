//! How large a map may be, and how much work one query may be.

/// The most leaves, and the most clusters, that a map may have.
pub const MAX_LEAVES: usize = 1 << 22;

/// The most nodes that a map may have.
pub const MAX_NODES: usize = 1 << 23;

/// The bytes of rows that one query may join: unpacked for a fat PVS, and as stored for a PHS row.
/// One that needs more is everything.
pub(crate) const MAX_JOINED_BYTES: usize = 128 << 20;
