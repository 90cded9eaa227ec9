//! A packet's stats.

use std::fmt;

use qs_network::protocol::Stat;

use super::pieces::Pieces;

/// A player's [stats](qs_network::protocol::stat). Each starts a level as 0 or empty, and keeps
/// its value while it is not listed. Of two entries for one stat, the later counts.
#[derive(Clone, Default, PartialEq)]
pub struct Stats {
    numbers: Vec<(u8, Number)>,
    text_indices: Vec<u8>,
    texts: Pieces,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Integer(i32),
    /// As bits, so that NaN equals itself.
    Float(u32),
}

impl Stats {
    /// Lists a stat.
    #[inline]
    pub fn push(&mut self, index: u8, stat: Stat<'_>) {
        match stat {
            Stat::Integer(integer) => self.numbers.push((index, Number::Integer(integer))),
            Stat::Float(float) => self.numbers.push((index, Number::Float(float.to_bits()))),
            Stat::Text(text) => {
                self.text_indices.push(index);
                self.texts.push(text);
            }
        }
    }

    /// Lists these floats.
    #[inline]
    pub fn extend(&mut self, floats: impl IntoIterator<Item = (u8, f32)>) {
        let floats = floats.into_iter();
        self.numbers.extend(floats.map(|(index, float)| (index, Number::Float(float.to_bits()))));
    }

    /// Lists these integers.
    #[inline]
    pub fn extend_integers(&mut self, integers: impl IntoIterator<Item = (u8, i32)>) {
        self.numbers.extend(integers.into_iter().map(|(index, it)| (index, Number::Integer(it))));
    }

    /// The numbers as they were listed, and then the texts.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (u8, Stat<'_>)> {
        let numbers = self.numbers.iter().map(|&(index, number)| match number {
            Number::Integer(integer) => (index, Stat::Integer(integer)),
            Number::Float(bits) => (index, Stat::Float(f32::from_bits(bits))),
        });
        numbers.chain(self.text_indices.iter().copied().zip(self.texts.iter().map(Stat::Text)))
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.numbers.clear();
        self.text_indices.clear();
        self.texts.clear();
    }

    /// About how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.numbers) + self.texts.bytes()
    }
}

impl fmt::Debug for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
