//! What the handshake agrees on.

use super::words::{number, words};
use crate::protocol::{Dialect, FRAG, Pext, Pext2};

/// The extensions that one end has, or that both have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::wire) struct Extensions {
    pub dialect: Dialect,
    /// The longest datagram, if longer packets go in fragments.
    pub fragment: Option<usize>,
}

impl Extensions {
    pub(crate) const MAX_DATAGRAM: usize = 1440;
    const MIN_DATAGRAM: usize = 512;

    pub(crate) const OFFER: Self = Self {
        dialect: Dialect { pext: Pext::all(), pext_mvd: Dialect::EZQUAKE.pext_mvd, ..Dialect::FTE },
        fragment: Some(Self::MAX_DATAGRAM),
    };

    pub(crate) fn of_tags(tags: impl Iterator<Item = (u32, u32)>) -> Self {
        let (mut dialect, mut fragment) = (Dialect::QUAKEWORLD, None);
        for (tag, value) in tags {
            if !dialect.set_tag(tag, value) && tag == FRAG && value > 0 {
                fragment = Some((value as usize).clamp(Self::MIN_DATAGRAM, Self::MAX_DATAGRAM));
            }
        }
        Self { dialect, fragment }
    }

    /// What qs takes of those in the lines that follow a `connect`.
    pub(super) fn of_lines<'a>(lines: impl Iterator<Item = &'a [u8]>, userinfo: &[u8]) -> Self {
        let Self { dialect, fragment } = Self::of_tags(lines.filter_map(|line| {
            let mut numbers = words(line).map(number);
            Some((numbers.next()??, numbers.next()??))
        }));
        let has_deltas = dialect.pext.contains(Pext::FLOATCOORDS) && !dialect.is_classic();
        let mut known = if has_deltas { Dialect::QS } else { Dialect::EZQUAKE };
        if has_deltas {
            known.pext2 |= Pext2::OPTIONAL;
        } else if misreads_alpha(userinfo) {
            known.pext -= Pext::TRANS;
        }
        Self { dialect: dialect.shared_with(known), fragment }
    }

    pub(crate) fn tags(self) -> impl Iterator<Item = (u32, u32)> {
        self.dialect.tags().chain(self.fragment.map(|length| (FRAG, length as u32)))
    }
}

/// Until this revision, ezQuake asked for alpha and could not read a player's flags with it.
fn misreads_alpha(userinfo: &[u8]) -> bool {
    const MENDED: u32 = 7814;
    let mut values =
        userinfo.split(|&byte| byte == b'\\').skip_while(|key| key != b"*client").skip(1);
    let revision = values.next().and_then(|client| client.strip_prefix(b"ezQuake"));
    revision.is_some_and(|it| number(it.trim_ascii()).is_none_or(|revision| revision < MENDED))
}
