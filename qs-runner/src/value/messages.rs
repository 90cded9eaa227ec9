//! A list of protocol messages.

use std::fmt;

use qs_network::protocol::{Dialect, Encoded, Svc};

use super::pieces::Pieces;

/// A list of protocol messages, each kept in the dialect that it was written in. What a program
/// writes in one go counts as one message.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Messages {
    pieces: Pieces,
    /// How each piece was written.
    forms: Vec<Encoded<'static>>,
}

impl Messages {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a message. Plain bytes are in [`Dialect::FTE`].
    pub fn push<'a>(&mut self, message: impl Into<Encoded<'a>>) {
        let message = message.into();
        self.pieces.push(message.bytes);
        self.forms.push(message.with_bytes(&[]));
    }

    /// Adds a message that is yet to be encoded.
    pub fn push_svc(&mut self, message: Svc<'_>) {
        self.pieces.push_with(|bytes| _ = message.encode(Dialect::FTE, bytes));
        self.forms.push(Encoded::new(Dialect::FTE, &[]));
    }

    /// Adds every message of `other`.
    #[inline]
    pub fn extend_from(&mut self, other: &Self) {
        if !other.is_empty() {
            self.pieces.extend_from(&other.pieces);
            self.forms.extend_from_slice(&other.forms);
        }
    }

    /// The messages as values, oldest first.
    pub fn values(&self) -> impl Iterator<Item = Svc<'_>> {
        self.encoded().flat_map(Encoded::values)
    }

    /// The messages with their dialects, oldest first.
    pub fn encoded(&self) -> impl ExactSizeIterator<Item = Encoded<'_>> {
        self.forms.iter().zip(self.iter()).map(|(form, bytes)| form.with_bytes(bytes))
    }

    /// The messages' bytes, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.pieces.iter()
    }

    /// All the messages, end to end.
    pub fn as_bytes(&self) -> &[u8] {
        self.pieces.as_bytes()
    }

    /// How many messages there are.
    pub fn len(&self) -> usize {
        self.forms.len()
    }

    /// Whether there is none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.forms.is_empty()
    }

    /// Removes every message, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.pieces.clear();
        self.forms.clear();
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        self.pieces.bytes() + size_of_val(&*self.forms)
    }
}

impl fmt::Debug for Messages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(bstr::BStr::new)).finish()
    }
}
