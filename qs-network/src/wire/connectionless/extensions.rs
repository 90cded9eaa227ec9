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

    pub(crate) const OFFER: Self =
        Self { dialect: Dialect::FTE, fragment: Some(Self::MAX_DATAGRAM) };

    /// As much of these as qs has.
    pub(crate) fn of_tags(tags: impl Iterator<Item = (u32, u32)>) -> Self {
        let (mut dialect, mut fragment) = (Dialect::QUAKEWORLD, None);
        for (tag, value) in tags {
            if !dialect.set_tag(tag, value) && tag == FRAG && value > 0 {
                fragment = Some((value as usize).clamp(Self::MIN_DATAGRAM, Self::MAX_DATAGRAM));
            }
        }
        let mut known = Dialect::QS;
        known.pext2 |= Pext2::OPTIONAL;
        Self { dialect: dialect.shared_with(known), fragment }
    }

    /// Reads the lines that follow a `connect`.
    pub(super) fn of_lines<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Self {
        Self::of_tags(lines.filter_map(|line| {
            let mut numbers = words(line).map(number);
            Some((numbers.next()??, numbers.next()??))
        }))
    }

    pub(crate) fn tags(self) -> impl Iterator<Item = (u32, u32)> {
        self.dialect.tags().chain(self.fragment.map(|length| (FRAG, length as u32)))
    }

    pub(crate) fn are_enough(self) -> bool {
        let Dialect { pext, pext2, .. } = self.dialect;
        pext.contains(Pext::FLOATCOORDS) && pext2.contains(Pext2::REPLACEMENTDELTAS)
    }
}
