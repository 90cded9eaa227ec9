//! The lists in a message.

use std::fmt;
use std::marker::PhantomData;

use super::dialect::Dialect;
use super::forms::{Reader, Result, Writer};
use super::show::{self, Show};

/// What a [`List`] holds.
pub trait Item<'a>: Sized {
    /// The bytes that end the list. No item starts with them.
    const END: &'static [u8];

    /// Appends the item.
    fn write(&self, out: &mut Writer<'_>);

    /// Takes one item.
    ///
    /// # Errors
    ///
    /// The bytes are not one.
    fn read(input: &mut Reader<'a>) -> Result<Self>;
}

/// A name. An empty one would end its list, and so goes as `?`.
impl<'a> Item<'a> for &'a [u8] {
    const END: &'static [u8] = &[0];

    fn write(&self, out: &mut Writer<'_>) {
        out.string(if self.first().is_some_and(|&byte| byte != 0) { self } else { b"?" });
    }

    fn read(input: &mut Reader<'a>) -> Result<Self> {
        input.string()
    }
}

/// Items that lie encoded in a buffer.
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    dialect: Dialect,
    bytes: &'a [u8],
    item: PhantomData<T>,
}

impl<'a, T: Item<'a>> List<'a, T> {
    /// Encodes `items` over whatever `buffer` holds.
    pub fn pack(
        dialect: Dialect,
        items: impl IntoIterator<Item = T>,
        buffer: &'a mut Vec<u8>,
    ) -> Self {
        buffer.clear();
        items.into_iter().for_each(|item| item.write(&mut Writer::new(dialect, buffer)));
        Self::of_written(dialect, buffer)
    }

    /// `bytes` are whole items, as [`Item::write`] gave them.
    pub(crate) fn of_written(dialect: Dialect, bytes: &'a [u8]) -> Self {
        Self { dialect, bytes, item: PhantomData }
    }

    /// The items, in order.
    pub fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        let mut input = Reader::new(self.dialect, self.bytes);
        std::iter::from_fn(move || T::read(&mut input).ok())
    }
}

impl Writer<'_> {
    pub(super) fn list<'a, T: Item<'a>>(&mut self, list: List<'a, T>) -> &mut Self {
        if list.dialect == self.dialect() {
            self.bytes(list.bytes);
        } else {
            list.iter().for_each(|item| item.write(self));
        }
        self.bytes(T::END)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn list<T: Item<'a>>(&mut self) -> Result<List<'a, T>> {
        let all = self.unread();
        while !self.unread().starts_with(T::END) {
            T::read(self)?;
        }
        let bytes = &all[..all.len() - self.unread().len()];
        self.bytes(T::END.len())?;
        Ok(List::of_written(self.dialect, bytes))
    }
}

impl<'a, T: Item<'a> + PartialEq> PartialEq for List<'a, T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<'a, T: Item<'a> + fmt::Debug> fmt::Debug for List<'a, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<'a, T: Item<'a> + Show> Show for List<'a, T> {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show::list(self.iter(), f)
    }
}
