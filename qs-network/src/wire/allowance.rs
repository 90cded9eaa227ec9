//! Limits on how much a sender may ask for.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;
use std::time::Duration;

/// A burst, and a steady rate after it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Limit {
    pub burst: u32,
    pub per_second: u32,
}

/// What one sender has spent. Time pays it off. The last purchase may overdraw it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Allowance {
    paid_off_at: Duration,
}

impl Allowance {
    /// How long it is until all is paid off.
    pub(super) fn debt(self, now: Duration) -> Duration {
        self.paid_off_at.saturating_sub(now)
    }

    pub(super) fn has_any(self, now: Duration, limit: Limit) -> bool {
        self.debt(now) < Duration::from_secs(limit.burst.into()) / limit.per_second
    }

    pub(super) fn spend(&mut self, now: Duration, amount: usize, per_second: u32) {
        let cost = Duration::from_secs(amount as u64) / per_second;
        self.paid_off_at = self.paid_off_at.max(now).saturating_add(cost);
    }

    pub(super) fn try_spend(&mut self, now: Duration, amount: usize, limit: Limit) -> bool {
        let has_any = self.has_any(now, limit);
        if has_any {
            self.spend(now, amount, limit.per_second);
        }
        has_any
    }
}

/// An allowance for each address, in a table of fixed size. Addresses that collide share one, which
/// also bounds what all of them get together.
#[derive(Clone, Debug)]
pub(super) struct Allowances {
    secret: u128,
    limit: Limit,
    table: Box<[Allowance]>,
}

impl Allowances {
    const SIZE: usize = 1024;

    pub(super) fn new(secret: u128, limit: Limit) -> Self {
        Self { secret, limit, table: vec![Allowance::default(); Self::SIZE].into() }
    }

    pub(super) fn has_any(&self, now: Duration, address: IpAddr) -> bool {
        self.table[self.index(address)].has_any(now, self.limit)
    }

    pub(super) fn try_spend(&mut self, now: Duration, address: IpAddr, amount: usize) -> bool {
        self.table[self.index(address)].try_spend(now, amount, self.limit)
    }

    pub(super) fn refund(&mut self, address: IpAddr, amount: usize) {
        let cost = Duration::from_secs(amount as u64) / self.limit.per_second;
        let allowance = &mut self.table[self.index(address)];
        allowance.paid_off_at = allowance.paid_off_at.saturating_sub(cost);
    }

    fn index(&self, address: IpAddr) -> usize {
        // One IPv6 subscriber has a whole /64.
        let subscriber = match address.to_canonical() {
            IpAddr::V4(address) => (4, address.to_bits().into()),
            IpAddr::V6(address) => (6, address.to_bits() >> 64),
        };
        keyed_hash(self.secret, subscriber) as usize % Self::SIZE
    }
}

/// A hash that nobody can foresee without `secret`.
pub(super) fn keyed_hash(secret: u128, value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (secret, value).hash(&mut hasher);
    hasher.finish()
}
