//! Charges a profiler's clock to the player on whose behalf the server works.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use quakec_vm::Entity;

use super::World;

/// What the server does for a player.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// Its joining and leaving, and its commands and requests.
    Commands,
    /// Its turn in a physics frame.
    Physics,
    Packets,
}

/// How far the clock has moved for one player.
#[derive(Clone, Copy, Default)]
pub(crate) struct Charges {
    /// By [`Work`].
    pub work: [u64; 3],
    /// The part of that in which QuakeC or a builtin ran.
    pub quakec: u64,
}

pub(crate) struct Meter {
    clock: Arc<AtomicU64>,
    since: u64,
    current: Option<(Entity, Work)>,
    /// By number.
    pub players: BTreeMap<u32, Charges>,
}

impl Meter {
    pub(crate) fn new(clock: Arc<AtomicU64>) -> Self {
        Self { clock, since: 0, current: None, players: BTreeMap::new() }
    }

    /// Notes that the current player's work has spent this long in QuakeC.
    pub(crate) fn add_quakec(&mut self, time: u64) {
        if let Some((player, _)) = self.current {
            self.players.entry(player.number()).or_default().quakec += time;
        }
    }

    #[cold]
    fn switch(meter: &Mutex<Self>, next: Option<(Entity, Work)>) {
        let meter = &mut *meter.lock();
        let now = meter.clock.load(Ordering::Relaxed);
        let passed = now.saturating_sub(std::mem::replace(&mut meter.since, now));
        if let Some((player, work)) = std::mem::replace(&mut meter.current, next) {
            meter.players.entry(player.number()).or_default().work[work as usize] += passed;
        }
    }
}

impl World {
    /// Charges what follows to a player, or to nobody.
    #[inline]
    pub(crate) fn charge_to(&self, next: Option<(Entity, Work)>) {
        if let Some(meter) = &self.meter {
            Meter::switch(meter, next);
        }
    }

    /// Charges `run` to a player. These calls do not nest.
    #[inline(always)]
    pub(crate) fn on_behalf_of<T>(
        &mut self,
        player: Entity,
        work: Work,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.charge_to(Some((player, work)));
        let result = run(self);
        self.charge_to(None);
        result
    }
}
