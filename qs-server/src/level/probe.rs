//! Lets a tool look at a level in the middle of a frame.

use std::sync::Arc;

use parking_lot::Mutex;
use qs_network::{EntityId, SendFlags, ViewerId};

use super::Level;

/// One call of a `SendEntity`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Call {
    pub changed: SendFlags,
    pub agreed: bool,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Moment {
    /// The level has become the current one, and none of its program has run since.
    Entered,
    Leaving,
    PacketBegins(ViewerId),
    /// Before and after a `customizeentityforclient`, with its result.
    Customizing(EntityId),
    Customized(EntityId, bool),
    /// Before and after a `SendEntity`.
    Sending,
    Sent(EntityId, Call),
    PacketEnds,
}

/// It must change nothing that a program or a player could notice.
pub(crate) trait Probe: Send {
    fn note(&mut self, level: &mut Level, moment: Moment);

    /// Whether it needs any moment but a level's first and last. Each costs a little.
    fn follows_packets(&self) -> bool {
        true
    }
}

/// Each is shared with the tool that reads it between frames.
pub(crate) type Probes = Vec<Arc<Mutex<dyn Probe>>>;

impl Level {
    pub(crate) fn attach(&mut self, probe: &Arc<Mutex<dyn Probe>>) {
        probe.lock().note(self, Moment::Entered);
        if probe.lock().follows_packets() {
            self.probes.push(Arc::clone(probe));
        }
    }

    pub(crate) fn detach(&mut self, probes: &Probes) {
        self.probes.clear();
        probes.iter().for_each(|probe| probe.lock().note(self, Moment::Leaving));
    }

    #[inline]
    pub(crate) fn tell(&mut self, moment: Moment) {
        if !self.probes.is_empty() {
            self.tell_each(moment);
        }
    }

    #[cold]
    fn tell_each(&mut self, moment: Moment) {
        let probes = std::mem::take(&mut self.probes);
        probes.iter().for_each(|probe| probe.lock().note(self, moment));
        self.probes = probes;
    }
}
