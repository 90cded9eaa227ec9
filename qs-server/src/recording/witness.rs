//! What a game learns of its files.

use std::collections::HashMap;

use qs_assets::Lookup;

use super::audit::sum;
use super::format;

/// How many bytes of lookups are remembered, so that each is written and checked once.
const MAX_KNOWN: usize = 8 << 20;

/// The length and the sum of what was found.
pub(crate) type Answer = Option<(u64, format::Sum)>;
type Question = (format::Lookup, Vec<u8>);

#[derive(Default)]
pub(super) struct Known {
    latest: HashMap<Question, Answer>,
    bytes: usize,
}

impl Known {
    pub(super) fn is_new(&mut self, lookup: format::Lookup, name: &[u8], answer: Answer) -> bool {
        if self.bytes > MAX_KNOWN {
            *self = Self::default();
        }
        let is_new = self.latest.insert((lookup, name.to_vec()), answer) != Some(answer);
        self.bytes += if is_new { size_of::<(Question, Answer)>() + name.len() } else { 0 };
        is_new
    }
}

/// Has `report` told of each lookup in `files`, as an entry holds it.
pub(super) fn witness(
    files: &mut qs_assets::Files,
    report: impl Fn(format::Lookup, &[u8], Answer) + Send + Sync + 'static,
) {
    files.set_witness(move |lookup, name, answer| {
        let lookup = match lookup {
            Lookup::Read => format::Lookup::Read,
            Lookup::Size => format::Lookup::Size,
            Lookup::Presence => format::Lookup::Presence,
            Lookup::List => format::Lookup::List,
            _ => return,
        };
        report(lookup, name, answer.map(|bytes| (bytes.len() as u64, sum(bytes))));
    });
}
