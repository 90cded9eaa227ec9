//! The numbered values that a client shows of its player.

use std::collections::BTreeMap;

use crate::history::History;
use crate::protocol::{Dialect, Stat, Svc};

const MAX_TEXT: usize = 1023;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Number {
    Integer(i32),
    /// As bits, so that NaN equals itself.
    Float(u32),
}

#[derive(Debug, Clone, Copy)]
enum Key {
    Number(u8),
    Text(u8),
}

#[derive(Clone, Debug)]
struct Values {
    wanted: [Number; 256],
    /// A bit for each number that may differ from what was sent.
    suspects: [u64; 4],
    /// `None` where a packet was lost.
    sent: [Option<Number>; 256],
    /// Each with whether it has yet to be sent.
    texts: BTreeMap<u8, (Vec<u8>, bool)>,
}

#[derive(Clone, Debug, Default)]
pub(in crate::wire) struct Stats {
    values: Values,
    /// The text at which the last packet ran out of room.
    next_text: u8,
    history: History<Key>,
}

impl Default for Values {
    fn default() -> Self {
        Self {
            wanted: [Number::Integer(0); 256],
            sent: [Some(Number::Integer(0)); 256],
            texts: BTreeMap::new(),
            suspects: [0; 4],
        }
    }
}

impl Stats {
    #[inline]
    pub(crate) fn set(&mut self, index: u8, stat: Stat<'_>) {
        let number = match stat {
            Stat::Integer(integer) => Number::Integer(integer),
            Stat::Float(float) if f32::from(float as i16) == float => Number::Integer(float as i32),
            Stat::Float(float) => Number::Float(float.to_bits()),
            Stat::Text(text) => return self.set_text(index, text),
        };
        if std::mem::replace(&mut self.values.wanted[usize::from(index)], number) != number {
            self.values.suspect(index);
        }
    }

    fn set_text(&mut self, index: u8, text: &[u8]) {
        let text = &text[..text.len().min(MAX_TEXT)];
        let (kept, is_due) = self.values.texts.entry(index).or_default();
        *is_due |= kept != text;
        text.clone_into(kept);
    }

    pub(crate) fn acknowledge(&mut self, sequence: u32) {
        self.history.acknowledge(sequence, |key| self.values.forget(key));
    }

    /// Writes the numbers that have changed, and then the texts, each until they have taken their room.
    pub(crate) fn write(
        &mut self,
        dialect: Dialect,
        sequence: u32,
        [number_room, room]: [usize; 2],
        out: &mut Vec<u8>,
    ) {
        self.history.begin(sequence, |key| self.values.forget(key));
        let start = out.len();
        while out.len() - start < number_room
            && let Some(index) = self.values.next_suspect()
        {
            let wanted = self.values.wanted[usize::from(index)];
            if self.values.sent[usize::from(index)].replace(wanted) != Some(wanted) {
                let message = match wanted {
                    Number::Integer(value @ 0..=255) => {
                        Svc::UpdateStatByte { index, value: value as u8 }
                    }
                    Number::Integer(value) => Svc::UpdateStatLong { index, value },
                    Number::Float(bits) => {
                        Svc::UpdateStatFloat { index, value: f32::from_bits(bits) }
                    }
                };
                message.encode(dialect, out);
                self.history.record(Key::Number(index));
            }
        }
        let end = out.len() + room;
        let due = self.values.texts.range_mut(std::mem::take(&mut self.next_text)..);
        for (&index, (text, is_due)) in due.filter(|(_, (_, is_due))| *is_due) {
            if out.len() >= end {
                self.next_text = index;
                break;
            }
            Svc::UpdateStatString { index, value: text }.encode(dialect, out);
            *is_due = false;
            self.history.record(Key::Text(index));
        }
    }
}

impl Values {
    #[inline]
    fn suspect(&mut self, index: u8) {
        self.suspects[usize::from(index / 64)] |= 1 << (index % 64);
    }

    fn next_suspect(&mut self) -> Option<u8> {
        let (word, bits) = (0..4).zip(&mut self.suspects).find(|(_, bits)| **bits != 0)?;
        let bit = bits.trailing_zeros() as u8;
        *bits &= !(1 << bit);
        Some(word * 64 + bit)
    }

    fn forget(&mut self, key: Key) {
        match key {
            Key::Number(index) => {
                self.sent[usize::from(index)] = None;
                self.suspect(index);
            }
            Key::Text(index) => self.texts.entry(index).or_default().1 = true,
        }
    }
}
