//! The limits past which a connection ends.

use std::time::Duration;

use super::allowance::Limit;

/// Typed lines and requests, which cannot be ignored as a datagram can.
pub(super) const LINES: Limit = Limit { burst: 2000, per_second: 1000 };
/// The bytes of lines. Every other client may be told of one, so this is well below their rates.
pub(super) const TOLD: Limit = Limit { burst: 65_536, per_second: 4096 };
/// The longest reliable message.
pub(super) const MAX_MESSAGE: usize = 60_000;
/// The bytes of reliable messages that may wait.
pub(super) const MAX_BACKLOG: usize = 4 << 20;
/// How long the other end may be silent, unless another timeout is set.
pub(super) const USUAL_TIMEOUT: Duration = Duration::from_secs(65);
/// The bytes of speech that one packet carries.
pub(super) const MAX_SPEECH: usize = 1024;
