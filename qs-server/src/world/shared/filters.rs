//! The addresses that an operator has banned, penalised or permitted.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;

use bitflags::bitflags;
use bstr::{BString, ByteSlice};
use ipnet::IpNet;

bitflags! {
    /// FTE's `BAN_*`, by the names that `addip` takes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub(crate) struct Penalties: u16 {
        const BAN = 1;
        /// No wider ban holds against it.
        const SAFE = 1 << 1;
        /// It cannot attack, or give an impulse.
        const CUFF = 1 << 2;
        const MUTE = 1 << 3;
        /// Only its voice is muted.
        const VMUTE = 1 << 4;
        /// It cannot move.
        const CRIPPLE = 1 << 5;
        const DEAF = 1 << 6;
        const LAG = 1 << 7;
        /// It means what the game makes of it.
        const VIP = 1 << 8;
        const BLIND = 1 << 9;
        /// It may only watch.
        const SPEC = 1 << 10;
        /// It is not told of the others.
        const STEALTH = 1 << 11;
    }
}

impl Penalties {
    /// Reads a list such as `mute,cuff`. The error is the word that names none.
    pub(crate) fn parse(list: &[u8]) -> Result<Self, BString> {
        let one = |word: &[u8]| match &word.to_str_lossy().to_ascii_uppercase()[..] {
            "PERMIT" => Ok(Self::SAFE),
            "LAGGED" => Ok(Self::LAG),
            name => Self::from_name(name).ok_or_else(|| word.into()),
        };
        list.split_str(",").filter(|word| !word.is_empty()).map(one).collect()
    }
}

impl fmt::Display for Penalties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
        f.write_str(&names.join(","))
    }
}

/// Reads an address, one with `/BITS` or `/MASK`, or the first numbers of one, such as `192.0.2`.
/// As in id's server, zeros at the end count as left out.
pub(crate) fn parse_range(text: &[u8]) -> Option<IpNet> {
    let text = text.to_str().ok()?;
    let (address, mask) = text.split_once('/').map_or((text, None), |it| (it.0, Some(it.1)));
    let address = address.trim_start_matches('[').trim_end_matches([']', '.']);
    let padding = ".0".repeat(if address.contains(':') {
        0
    } else {
        4_usize.saturating_sub(address.split('.').count())
    });
    let whole = match format!("{address}{padding}").parse::<IpAddr>().ok()?.to_canonical() {
        IpAddr::V4(address) => {
            IpNet::new(address.into(), 32 - address.to_bits().trailing_zeros() as u8 / 8 * 8)
                .ok()?
        }
        address => address.into(),
    };
    let range = match mask.map(|mask| (mask.parse(), mask.parse())) {
        None => whole,
        Some((Ok(bits), _)) => IpNet::new(whole.addr(), bits).ok()?,
        Some((_, mask)) => IpNet::with_netmask(whole.addr(), mask.ok()?).ok()?,
    };
    Some(range.trunc())
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Filter {
    pub range: IpNet,
    pub penalties: Penalties,
    /// When it ends, in seconds from 1970, or 0.
    pub until: u64,
    pub reason: BString,
}

#[derive(Clone, Debug)]
pub(crate) enum FilterChange {
    Add(Filter),
    /// From this range, or from all.
    Lift(Option<IpNet>, Penalties),
}

#[derive(Clone, Default)]
pub(crate) struct Filters {
    entries: BTreeMap<(IpNet, Penalties), Filter>,
    /// None ends before this date.
    next_end: Option<u64>,
    /// Whether the players have yet to be judged by the list as it stands.
    pub has_changed: bool,
    /// What the data folder has yet to be told.
    pub unstored: Vec<FilterChange>,
}

impl Filters {
    pub(crate) const MAX: usize = 1 << 18;

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &Filter> {
        self.entries.values()
    }

    /// Gives whether it found anything to do. A full list takes no more.
    pub(crate) fn apply(&mut self, change: &FilterChange) -> bool {
        self.has_changed = true;
        match *change {
            FilterChange::Add(ref filter) => {
                let key = (filter.range, filter.penalties);
                let end = Some(filter.until).filter(|&it| it != 0);
                self.next_end = self.next_end.into_iter().chain(end).min();
                let fits = self.entries.len() < Self::MAX || self.entries.contains_key(&key);
                self.entries.extend(fits.then(|| (key, filter.clone())));
                fits
            }
            FilterChange::Lift(range, lifted) => {
                let is_meant = |it: &&Filter| it.penalties.intersects(lifted);
                let meant: Vec<_> = match range {
                    Some(range) => self.of_range(range).filter(is_meant).cloned().collect(),
                    None => self.iter().filter(is_meant).cloned().collect(),
                };
                for filter in &meant {
                    self.entries.remove(&(filter.range, filter.penalties));
                    let rest = Filter { penalties: filter.penalties - lifted, ..filter.clone() };
                    if !rest.penalties.is_empty() {
                        self.entries.entry((rest.range, rest.penalties)).or_insert(rest);
                    }
                }
                !meant.is_empty()
            }
        }
    }

    /// Removes those that have ended by this date.
    pub(crate) fn expire(&mut self, date: u64) {
        if self.next_end.is_some_and(|end| end <= date) {
            self.entries.retain(|_, it| it.until == 0 || it.until > date);
            self.next_end = self.iter().map(|it| it.until).filter(|&it| it != 0).min();
            self.has_changed = true;
        }
    }

    pub(crate) fn of_range(&self, range: IpNet) -> impl Iterator<Item = &Filter> {
        self.entries.range((range, Penalties::empty())..=(range, Penalties::all())).map(|it| it.1)
    }

    /// Those that cover an address, the narrowest first.
    pub(crate) fn of(&self, address: IpAddr) -> impl Iterator<Item = &Filter> {
        let narrowest =
            Some(IpNet::from(address.to_canonical())).filter(|_| !self.entries.is_empty());
        std::iter::successors(narrowest, IpNet::supernet).flat_map(|range| self.of_range(range))
    }

    /// All that holds for an address. Of `BAN` and `SAFE` the narrower counts, and if neither is, `SAFE`.
    pub(crate) fn penalties(&self, address: IpAddr) -> Penalties {
        let all: Penalties = self.of(address).map(|it| it.penalties).collect();
        let bits = |kind| {
            self.of(address).find(|it| it.penalties.contains(kind)).map(|it| it.range.prefix_len())
        };
        all - if bits(Penalties::BAN) > bits(Penalties::SAFE) {
            Penalties::SAFE
        } else {
            Penalties::BAN
        }
    }
}

#[test]
fn a_range_can_be_written_in_each_of_the_usual_ways() {
    let read = |text: &str| parse_range(text.as_bytes()).map(|it| it.to_string());
    for text in ["192.0.2.9/24", "192.0.2.0/255.255.255.0", "192.0.2", "192.0.2.", "192.0.2.0"] {
        assert_eq!(read(text).as_deref(), Some("192.0.2.0/24"), "{text}");
    }
    assert_eq!(read("::ffff:192.0.2.9").as_deref(), Some("192.0.2.9/32"));
    assert_eq!(read("[2001:db8::7]/64").as_deref(), Some("2001:db8::/64"));
    for text in ["", "example.org", "192.0.2.9/33", "1.2.3.4/255.0.255.0", "1.2.3.4.5", "300"] {
        assert_eq!(read(text), None, "{text}");
    }
}
