//! The message that CSQC is reading, and whether it reads that as the server wrote it.

use std::sync::Arc;

use qs_network::protocol::{DecodeError, Dialect, Encoded, Reader, Svc};
use qs_server::client::{Datum, Message, Subject, Write};
use quakec_vm::{Location, Machine};

use crate::findings::{Call, Mismatch};

const MAX_CALLERS: usize = 8;

#[derive(Clone)]
pub(crate) struct Incoming {
    /// The rest of the packet, unless the message came with its length.
    bytes: Vec<u8>,
    is_sized: bool,
    pub dialect: Dialect,
    at: usize,
    is_overrun: bool,
    /// What the server may have written here, and agrees with every read so far.
    agreeing: Vec<Arc<Message>>,
    /// The longest that a read has disagreed with: where, and that read.
    refuted: Option<(Arc<Message>, usize, Call)>,
    /// The read that took the first byte of what looks like the next message, and where.
    strayed: Option<(usize, Call)>,
    /// The read that passed the end.
    overrun: Option<Call>,
}

/// How a message was read.
pub(crate) struct Outcome {
    /// Where the next begins, unless CSQC read past the packet's end.
    pub length: Option<usize>,
    pub mismatch: Option<Mismatch>,
    pub was_compared: bool,
}

impl Incoming {
    pub(crate) fn new(input: &Reader<'_>, is_sized: bool, written: Vec<Arc<Message>>) -> Self {
        Self {
            bytes: input.unread().into(),
            is_sized,
            dialect: input.dialect(),
            at: 0,
            is_overrun: false,
            agreeing: written,
            refuted: None,
            strayed: None,
            overrun: None,
        }
    }

    /// `None` past the end.
    pub(crate) fn read<'a, T>(
        &'a mut self,
        machine: &Machine,
        (builtin, datum): (&str, Datum),
        form: impl FnOnce(&mut Reader<'a>) -> Result<T, DecodeError>,
    ) -> Option<T> {
        let (start, mut input) = (self.at, Reader::new(self.dialect, &self.bytes[self.at..]));
        let value = form(&mut input).ok();
        let call = || {
            let stack = machine.stack().take(MAX_CALLERS).map(|it| it.to_string()).collect();
            Call { builtin: builtin.into(), stack }
        };
        if value.is_some() {
            self.at = self.bytes.len() - input.unread().len();
        } else if !std::mem::replace(&mut self.is_overrun, true) {
            self.overrun = Some(call());
        }
        if self.strayed.is_none() && self.agreeing.iter().any(|it| is_seam(it, start)) {
            self.strayed = Some((start, call()));
        }
        let end = if value.is_some() { self.at } else { usize::MAX };
        for message in self.agreeing.extract_if(.., |it| !agrees(it, datum, start..end)) {
            let is_longer =
                |(other, ..): &(Arc<Message>, _, _)| other.bytes.len() < message.bytes.len();
            if message.is_sure && self.refuted.as_ref().is_none_or(is_longer) {
                self.refuted = Some((message, start, call()));
            }
        }
        value
    }

    /// `reader` is the function that was called.
    pub(crate) fn finish(self, subject: Subject, reader: &[u8], time: f32) -> Outcome {
        let Self { at, dialect, is_sized, .. } = self;
        let is_entity = matches!(subject, Subject::Entity(..));
        // What is left of a run of writes may be further messages.
        let is_whole = |message: &Arc<Message>| match next_write(message, at) {
            None => true,
            Some(write) => {
                let rest = Encoded::new(dialect, &message.bytes[at..]);
                let is_legible = |it: Result<_, _>| match it {
                    // These are a 1 and a 2, which no game sends as messages.
                    Ok(Svc::Nop { .. } | Svc::Disconnect { .. }) => false,
                    it => matches!(it, Ok(_) | Err(DecodeError::UnknownTempEntity(_))),
                };
                !is_entity
                    && !is_sized
                    && matches!(write.datum, Datum::Byte | Datum::Char)
                    && rest.parse().next().is_some_and(|(it, _)| is_legible(it))
            }
        };
        let was_compared = self.refuted.is_some() || !self.agreeing.is_empty();
        let unread = self.agreeing.iter().filter(|it| it.is_sure).max_by_key(|it| it.bytes.len());
        let blamed = match (unread, self.refuted) {
            _ if self.agreeing.iter().any(is_whole) => None,
            (Some(message), _) => Some((Some(Arc::clone(message)), at, None)),
            (None, Some((message, offset, read))) => Some((Some(message), offset, Some(read))),
            _ if is_sized && (self.is_overrun || at < self.bytes.len()) => {
                Some((None, at, self.overrun))
            }
            _ => None,
        };
        let Some((message, offset, read)) = blamed else {
            let length = (!self.is_overrun).then_some(at);
            return Outcome { length, mismatch: None, was_compared };
        };
        let length = message.as_ref().map_or(self.bytes.len(), |it| it.bytes.len());
        let message = message.unwrap_or_default();
        let strayed = self.strayed.filter(|it| !is_entity && !is_sized && is_seam(&message, it.0));
        let (length, offset, write, read) = match strayed {
            Some((seam, read)) => (seam, seam, None, Some(read)),
            None => (length, offset, next_write(&message, offset), read),
        };
        let outermost = |write: &Write| Some(write.stack.last()?.function.to_string());
        let innermost = |write: &Write| Some(write.stack.first()?.function.to_string());
        let mismatch = Mismatch {
            time,
            count: 1,
            entity: if let Subject::Entity(_, entity) = subject {
                Some(entity.into())
            } else {
                None
            },
            class: message.class.to_string(),
            writer: message.writes.first().and_then(if is_entity { outermost } else { innermost }),
            reader: String::from_utf8_lossy(reader).into(),
            length,
            offset,
            write: write.map(|Write { datum, stack, .. }| Call {
                builtin: format!("Write{datum:?}"),
                stack: stack.iter().map(Location::to_string).collect(),
            }),
            read,
        };
        // A real client is lost from here on. This one knows where the message ends.
        Outcome { length: Some(length), mismatch: Some(mismatch), was_compared }
    }
}

/// Whether another function wrote the first byte of an event or a temporary entity at `offset`.
fn is_seam(message: &Message, offset: usize) -> bool {
    let Some(rest) = message.bytes.get(offset..) else { return false };
    let writer = |offset| Some(&next_write(message, offset)?.stack.first()?.function);
    offset > 0
        && (Svc::after_temp_entity(rest).is_some() || Svc::after_event(rest).is_some())
        && next_write(message, offset).is_some_and(|it| it.datum == Datum::Byte)
        && writer(offset) != writer(offset - 1)
}

/// The write that has the byte at `offset`.
fn next_write(message: &Message, offset: usize) -> Option<&Write> {
    message.writes.get(message.writes.partition_point(|it| it.end <= offset))
}

/// Whether a read of these bytes gives what was written there.
fn agrees(message: &Message, read: Datum, bytes: std::ops::Range<usize>) -> bool {
    use Datum::*;
    let first = message.writes.partition_point(|it| it.end <= bytes.start);
    let last = message.writes.partition_point(|it| it.end < bytes.end);
    let Some(writes) = message.writes.get(first..=last).filter(|it| !it.is_empty()) else {
        return false;
    };
    let start = first.checked_sub(1).map_or(0, |before| message.writes[before].end);
    let is_text = |it: &Write| matches!(it.datum, String | UnterminatedString | Picture);
    match (read, writes) {
        // Text may be written and read in pieces, down to single bytes.
        (String | Picture, _) if writes.iter().any(is_text) => {
            writes.iter().all(|it| is_text(it) || matches!(it.datum, Byte | Char))
        }
        (Byte | Char | Short, [write]) if write.datum == Picture => true,
        (Byte | Char, [write]) if is_text(write) => true,
        (String, _) => writes.len() > 1 && writes.iter().all(|it| matches!(it.datum, Byte | Char)),
        (_, [write]) if (start..write.end) == bytes => match (write.datum, read) {
            (Byte, Char) | (Char, Byte) => message.bytes[start] < 128,
            (Short | Entity, Short | Entity)
            | (Long | Int | UInt, Long | Int)
            | (Float | Coord, Float | Coord) => true,
            (written, _) => written == read,
        },
        _ => false,
    }
}
