//! Info strings: `\key\value` pairs that describe a server or a player.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bstr::{BStr, BString, ByteSlice};
use qs_network::protocol::Svc;

use super::Error;

/// Starts a key or value that is written in base64, as FTE's clients expect.
const ENCODED: u8 = 0xff;

/// Keys and values, sorted by key. Keys heed case, and an empty value is an absent one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Info {
    pairs: BTreeMap<BString, BString>,
    bytes: usize,
    revision: u64,
}

impl Info {
    /// The most that the keys and values can take together.
    pub(crate) const MAX_BYTES: usize = 1 << 20;

    /// Reads `\key\value…`. The first backslash is optional, and a key with no value is left out.
    pub(crate) fn parse(text: &[u8]) -> Result<Self, Error> {
        let mut info = Self::default();
        let mut parts = text.strip_prefix(b"\\").unwrap_or(text).split_str("\\").map(Self::decode);
        while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
            info.set(key, value)?;
        }
        Ok(info)
    }

    /// The value of `key`, which is empty if there is none.
    pub(crate) fn get(&self, key: impl AsRef<[u8]>) -> &BStr {
        self.pairs.get(key.as_ref().as_bstr()).map_or(b"".as_bstr(), |value| value.as_bstr())
    }

    /// Sets any key, `*` keys too. An empty value removes it; an empty key is ignored.
    pub(crate) fn set(
        &mut self,
        key: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Result<(), Error> {
        let (key, value) = (key.as_ref().as_bstr(), value.as_ref().as_bstr());
        let old = self.get(key);
        if old == value || key.is_empty() {
            return Ok(());
        }
        let size = |value: &BStr| if value.is_empty() { 0 } else { key.len() + value.len() + 2 };
        let bytes = self.bytes - size(old) + size(value);
        if bytes > Self::MAX_BYTES {
            return Err(Error::full(key, "an info string", Self::MAX_BYTES));
        }
        self.bytes = bytes;
        self.revision += 1;
        if value.is_empty() {
            self.pairs.remove(key);
        } else {
            self.pairs.insert(key.into(), value.into());
        }
        Ok(())
    }

    /// The pairs, sorted by key.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&BStr, &BStr)> {
        self.pairs.iter().map(|(key, value)| (key.as_bstr(), value.as_bstr()))
    }

    /// The size of the keys and values.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// A count that grows with every change, by which a copy is known to be stale.
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// Writes `\key\value…`. Whatever the text holds, it cannot become another key.
    pub(crate) fn to_bytes(&self) -> BString {
        let mut out = BString::default();
        for part in self.iter().flat_map(<[_; 2]>::from) {
            out.push(b'\\');
            out.extend(Self::encode(part));
        }
        out
    }

    pub(crate) fn encode(part: &[u8]) -> Vec<u8> {
        match Svc::is_plain_text(part) {
            true => part.into(),
            false => [&[ENCODED], BASE64_STANDARD.encode(part).as_bytes()].concat(),
        }
    }

    pub(crate) fn decode(part: &[u8]) -> Vec<u8> {
        let decoded =
            part.strip_prefix(&[ENCODED]).and_then(|rest| BASE64_STANDARD.decode(rest).ok());
        decoded.unwrap_or_else(|| part.to_vec())
    }
}
