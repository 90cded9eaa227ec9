//! Tells whether a file or a folder has changed since it was read.

use std::fs::Metadata;
use std::time::{Duration, SystemTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Version {
    length: u64,
    /// The device and the inode.
    identity: (u64, u64),
    /// From 1970.
    changed: Duration,
}

impl Version {
    /// A copy can keep its original's time of modification, but not its time of change.
    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        Self { length: metadata.len(), identity: (metadata.dev(), metadata.ino()), changed }
    }

    #[cfg(not(unix))]
    fn of(metadata: &Metadata) -> Self {
        let changed = metadata.modified().map(since_1970).unwrap_or_default();
        Self { length: metadata.len(), identity: (0, 0), changed }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Stamp {
    version: Version,
    /// Whether a further change must show. Two within one tick of the disk's clock look the same.
    is_settled: bool,
}

impl Stamp {
    /// Take it before reading. The real time decides only what is read again, and so no result.
    pub(super) fn new(metadata: &Metadata) -> Self {
        let version = Version::of(metadata);
        let tick = match version.changed.subsec_nanos() {
            0 => Duration::from_secs(2),
            _ => Duration::from_millis(20),
        };
        Self { version, is_settled: since_1970(SystemTime::now()).abs_diff(version.changed) > tick }
    }

    /// After a change of the caller's own, whose time is no sign of another's.
    pub(super) fn own(metadata: &Metadata) -> Self {
        Self { version: Version::of(metadata), is_settled: true }
    }

    /// Whether what was read under this stamp is sure to be what is there.
    pub(super) fn holds(&self, metadata: &Metadata) -> bool {
        self.is_settled && !self.differs(metadata)
    }

    pub(super) fn differs(&self, metadata: &Metadata) -> bool {
        self.version != Version::of(metadata)
    }
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}
