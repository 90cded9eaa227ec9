//! Reading postcard that anybody may have written.
//!
//! A byte of it can stand for a large item, so the length of a file does not bound its memory.

use std::cell::Cell;
use std::fmt::{self, Formatter};
use std::marker::PhantomData;
use std::ops::Deref;

use postcard::de_flavors::{Flavor, Slice};
use serde::de::{self, DeserializeOwned, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Stored as a `Vec<u8>` is, but read and written in one piece.
#[derive(Clone, Debug)]
pub(crate) struct Bytes(pub Vec<u8>);

impl Bytes {
    pub(crate) fn of(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        Self(bytes.as_ref().to_vec())
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(self)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(from).map(Self::of)
    }
}

/// Reads a list of up to `MOST` items.
pub(crate) fn at_most<'de, const MOST: usize, T: Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    struct List<T, const MOST: usize>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>, const MOST: usize> Visitor<'de> for List<T, MOST> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
            write!(f, "at most {MOST} items")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<T>, A::Error> {
            let mut list = Vec::new();
            while let Some(item) = items.next_element()? {
                if list.len() == MOST {
                    return Err(de::Error::invalid_length(MOST + 1, &self));
                }
                list.push(item);
            }
            Ok(list)
        }
    }

    from.deserialize_seq(List::<T, MOST>(PhantomData))
}

/// Reads a value with up to `most` bytes of structure: of whole numbers, lengths and tags. Floats
/// and runs of bytes do not count, since they take no more room in memory. `None` past the limit.
pub(crate) fn read_within<T: DeserializeOwned>(
    bytes: &[u8],
    most: usize,
) -> Option<postcard::Result<T>> {
    let left = Cell::new(Some(most));
    let metered = Metered { bytes: Slice::new(bytes), left: &left };
    let value = T::deserialize(&mut postcard::Deserializer::from_flavor(metered));
    left.get().map(|_| value)
}

struct Metered<'a> {
    bytes: Slice<'a>,
    left: &'a Cell<Option<usize>>,
}

impl<'a> Flavor<'a> for Metered<'a> {
    type Remainder = ();
    type Source = &'a [u8];

    fn pop(&mut self) -> postcard::Result<u8> {
        self.left.update(|left| left?.checked_sub(1));
        self.left.get().map_or(Err(postcard::Error::SerdeDeCustom), |_| self.bytes.pop())
    }

    fn try_take_n(&mut self, count: usize) -> postcard::Result<&'a [u8]> {
        self.bytes.try_take_n(count)
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Shows the layout of a stored type: each of its variants, as read from bytes that are all 1. So
/// each list has one item and each option is filled.
#[cfg(test)]
pub(crate) fn layout<T: DeserializeOwned + fmt::Debug>(variants: std::ops::Range<u8>) -> String {
    let read = |first| postcard::from_bytes::<T>(&[&[first][..], &[1; 4096]].concat()).unwrap();
    let text: String = variants.map(|first| format!("{:?}\n", read(first))).collect();
    let (single, double) = (f32::from_le_bytes([1; 4]), f64::from_le_bytes([1; 8]));
    text.replace(&format!("{single:?}"), "f32").replace(&format!("{double:?}"), "f64")
}
