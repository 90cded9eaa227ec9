//! What the console has asked of whoever serves the game.

use std::net::IpAddr;
use std::time::Duration;

use bstr::ByteSlice;

use super::{Penalties, Shared};
use crate::console::ENGINE;

#[derive(Clone, Default)]
pub(crate) struct Hosting {
    /// The server's own clock, which no pause or `sv_gamespeed` changes.
    pub now: Duration,
    /// Whether a guard that is missing stops the start.
    pub is_guarded: bool,
    /// Those that were asked for by a command: its name, and what is wrong.
    pub unguarded: Vec<(Vec<u8>, String)>,
    /// What `setmaster` named.
    pub masters: Vec<String>,
    pub wants_heartbeat: bool,
    /// Whether nobody more may join, and the server stops when the last has left.
    pub is_draining: bool,
}

impl Shared {
    /// In seconds from 1970.
    #[inline]
    pub(crate) fn date(&self) -> u64 {
        self.start_date.saturating_add(self.hosting.now).as_secs()
    }

    /// Whether an address is banned, or with `filterban 0` not permitted.
    pub(crate) fn is_barred(&self, address: IpAddr) -> bool {
        let penalties = self.filters.penalties(address);
        penalties.contains(Penalties::BAN)
            || !self.console.vars[ENGINE.filterban].is_on() && !penalties.contains(Penalties::SAFE)
    }

    pub(crate) fn demo_folder(&self) -> &[u8] {
        let named = self.console.vars[ENGINE.sv_demoDir].text().as_bytes();
        if named.is_empty() { b"demos" } else { named }
    }

    /// The newest demos, a line for each.
    pub(crate) fn demo_list(&self, most: usize) -> String {
        let demos = self.files.demos(self.demo_folder());
        let row = |(name, size): &(Vec<u8>, u64)| {
            format!("{} {} kB\n", name.escape_ascii(), size.div_ceil(1024))
        };
        let rows: String = demos[demos.len().saturating_sub(most)..].iter().map(row).collect();
        format!("{rows}{} in all\n", demos.len())
    }
}
