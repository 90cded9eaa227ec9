//! What a client has noticed of its game: reads that do not match writes, and corrected predictions.

use std::fmt;

use serde::Serialize;

/// What a client has noticed so far, over all levels.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// One for each pair of a write and a read, in order of their first time.
    pub mismatches: Vec<Mismatch>,
    /// The first [`MAX`](Self::MAX) corrections.
    pub corrections: Vec<Correction>,
    /// How many corrections there have been.
    pub corrected: u64,
    /// How many predictions have been compared with the server's word.
    pub predicted: u64,
    /// How many messages have been compared with what the server wrote.
    pub compared: u64,
}

/// A message that CSQC did not read as the server's program wrote it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// The level's time when it first happened.
    pub time: f32,
    /// How often it has.
    pub count: u64,
    /// The entity's number on the server. An event or a temporary entity has none.
    pub entity: Option<u32>,
    /// That entity's `classname` there, if it is known.
    pub class: String,
    /// The function that the server called to write it, if that is known.
    pub writer: Option<String>,
    /// The function that the client called to read it.
    pub reader: String,
    /// How many bytes were written.
    pub length: usize,
    /// How many came before the two disagreed.
    pub offset: usize,
    /// The first write that has no read to match, unless CSQC read past the end.
    pub write: Option<Call>,
    /// The first read that has no write to match, unless CSQC stopped short.
    pub read: Option<Call>,
}

/// A call of a builtin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// Its name, such as `WriteShort`.
    pub builtin: String,
    /// The functions that led to it, innermost first, each with its file and line if those are known.
    pub stack: Vec<String>,
}

/// The server's word on a command that the client had predicted otherwise.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Correction {
    /// The level's time when the client learnt of it.
    pub time: f32,
    /// The command's sequence.
    pub sequence: u32,
    /// The player's fields that differed.
    pub fields: Vec<FieldChange>,
}

/// One field of a [`Correction`]. A float has one number, and a vector three.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FieldChange {
    /// Its name.
    pub name: String,
    /// What the client had made of it.
    pub predicted: Vec<f32>,
    /// What the server had.
    pub actual: Vec<f32>,
    /// How far apart those are.
    pub distance: f32,
}

impl Findings {
    /// The most that it keeps of each kind.
    pub const MAX: usize = 1000;

    pub(crate) fn add_mismatch(&mut self, new: Mismatch) {
        let mut known = self.mismatches.iter_mut();
        let is_same = |it: &&mut Mismatch| {
            (&it.write, &it.read, &it.writer, &it.reader)
                == (&new.write, &new.read, &new.writer, &new.reader)
        };
        if let Some(known) = known.find(is_same) {
            known.count += 1;
        } else if self.mismatches.len() < Self::MAX {
            self.mismatches.push(new);
        }
    }

    pub(crate) fn add_prediction(&mut self, outcome: Correction) {
        self.predicted += 1;
        self.corrected += u64::from(!outcome.fields.is_empty());
        if !outcome.fields.is_empty() && self.corrections.len() < Self::MAX {
            self.corrections.push(outcome);
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { time, count, length, offset, reader, .. } = self;
        match (self.entity, &self.class[..]) {
            (Some(entity), "") => write!(f, "entity {entity}")?,
            (Some(entity), class) => write!(f, "entity {entity} (`{class}`)")?,
            (None, _) => write!(f, "a message")?,
        }
        let writer = self.writer.as_ref().map_or("the server".into(), |it| format!("`{it}`"));
        write!(f, " at {time:.3} s: ")?;
        match (&self.write, &self.read) {
            (Some(_), Some(_)) => write!(
                f,
                "`{reader}` reads another type than {writer} wrote, after {offset} bytes"
            )?,
            (_, None) => {
                write!(f, "`{reader}` reads {offset} of the {length} bytes that {writer} wrote")?
            }
            (None, _) => write!(f, "`{reader}` reads past the {length} bytes that {writer} wrote")?,
        }
        if *count > 1 {
            write!(f, " ({count} times)")?;
        }
        for Call { builtin, stack } in self.write.iter().chain(&self.read) {
            write!(f, "\n  {builtin} in {}", stack.join(", from "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Correction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {:.3} s, command {}:", self.time, self.sequence)?;
        let shown = |numbers: &[f32]| {
            let rounded = numbers.iter().map(|it| ((it * 100.0).round() / 100.0 + 0.0).to_string());
            rounded.collect::<Vec<_>>().join(" ")
        };
        for (place, FieldChange { name, predicted, actual, distance }) in
            self.fields.iter().enumerate()
        {
            let gap = if place == 0 { "" } else { ";" };
            let [predicted, actual] = [predicted, actual].map(|it| shown(it));
            write!(f, "{gap} `{name}` by {distance:.2}, from {predicted} to {actual}")?;
        }
        Ok(())
    }
}
