//! Facts and lists about a file, which read alike as text and as JSON.

use std::fmt::{self, Display, Formatter};

use glam::Vec3;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use crate::tools::text::{columns, decode, printable};

/// A name is a JSON key. In text its underscores are spaces.
#[derive(Debug)]
pub(super) struct Sheet {
    pub kind: &'static str,
    facts: Vec<(&'static str, Value)>,
    pub lists: Vec<List>,
}

#[derive(Debug)]
pub(super) struct List {
    pub name: &'static str,
    /// Whether text shows its rows, or only counts them.
    pub is_shown: bool,
    headings: Vec<&'static str>,
    rows: Vec<Vec<Value>>,
}

pub(super) fn text(bytes: impl AsRef<[u8]>) -> Value {
    decode(bytes).into()
}

/// The shortest decimal that gives the float back. JSON makes `null` of any that is not finite.
pub(super) fn number(value: f32) -> Value {
    value.to_string().parse().unwrap_or_default()
}

pub(super) fn vector(vector: Vec3) -> Value {
    vector.to_array().map(number).into()
}

impl Sheet {
    pub(crate) fn new(kind: &'static str) -> Self {
        Self { kind, facts: Vec::new(), lists: Vec::new() }
    }

    pub(crate) fn fact(&mut self, name: &'static str, value: impl Into<Value>) -> &mut Self {
        self.facts.push((name, value.into()));
        self
    }

    /// Adds a list that text shows only when it is asked for.
    pub(crate) fn list<const N: usize>(
        &mut self,
        name: &'static str,
        headings: [&'static str; N],
        rows: impl IntoIterator<Item = [Value; N]>,
    ) -> &mut List {
        let rows = rows.into_iter().map(Vec::from).collect();
        self.lists.push_mut(List { name, is_shown: false, headings: headings.into(), rows })
    }

    pub(crate) fn serialize_into<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry("kind", self.kind)?;
        self.facts.iter().try_for_each(|(name, value)| map.serialize_entry(name, value))?;
        self.lists.iter().try_for_each(|list| map.serialize_entry(list.name, list))
    }
}

impl List {
    pub(crate) fn show(&mut self) {
        self.is_shown = true;
    }
}

impl Serialize for List {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Row<'a>(&'a [&'static str], &'a [Value]);
        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(self.1))
            }
        }
        serializer.collect_seq(self.rows.iter().map(|row| Row(&self.headings, row)))
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        Value::Object(pairs) => {
            pairs.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
        }
    }
}

impl Display for Sheet {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let label = |name: &str| name.replace('_', " ");
        let facts = self.facts.iter().map(|(name, value)| vec![label(name), cell(value)]);
        let counts = self.lists.iter().map(|list| match list.rows.len() {
            rows if rows == 0 || list.is_shown => vec![label(list.name), rows.to_string()],
            rows => vec![label(list.name), format!("{rows} (--list {})", list.name)],
        });
        columns(f, &facts.chain(counts).collect::<Vec<_>>(), |_| false)?;

        for list in self.lists.iter().filter(|list| list.is_shown && !list.rows.is_empty()) {
            writeln!(f, "\n{}:", printable(label(list.name)))?;
            let headings = list.headings.iter().map(|name| label(name)).collect();
            let rows = list.rows.iter().map(|row| row.iter().map(cell).collect());
            let to_right = |column: usize| {
                list.rows.iter().all(|row| row[column].is_number() || row[column].is_null())
            };
            let to_right: Vec<_> = (0..list.headings.len()).map(to_right).collect();
            columns(f, &[headings].into_iter().chain(rows).collect::<Vec<_>>(), |at| to_right[at])?;
        }
        Ok(())
    }
}
