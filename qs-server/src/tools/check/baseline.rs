//! [`Baseline`]: the findings that a game is known to have, and the file that keeps them.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use serde::Serialize;

use super::{CheckReport, Finding, FindingKind, Severity};
use crate::tools::text::printable;

const HEADING: &str = "qs baseline";
const VERSION: &str = "1";
const MAX_BYTES: usize = 64 << 20;

/// The findings that a game is known to have, so that a [`Check`](super::Check) fails only on new
/// ones. It displays as its file.
///
/// ```
/// use qs_server::tools::{Baseline, Check};
///
/// let mut files = qs_server::demo::files();
/// let entities = b"{ classname worldspawn colour red } { classname demo_stop }";
/// files.add_memory([("maps/vault.ent", &entities[..])]);
/// let file = Baseline::of(&Check::new(files.clone()).run()).to_string();
/// assert_eq!(file, "qs baseline 1\nwarning unknown-key \"colour\"\n");
///
/// let baseline = Baseline::parse("known.txt", file.as_bytes())?;
/// assert!(Check::new(files).with_baseline(baseline).run().findings.is_empty());
/// # Ok::<(), qs_server::tools::BaselineError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline(BTreeSet<BaselineEntry>);

/// One line of a [`Baseline`], as which it displays.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct BaselineEntry {
    /// The finding's severity. An error's entry also covers a warning.
    pub severity: Severity,
    /// The finding's kind.
    pub kind: FindingKind,
    /// Its subject, without what an unrelated edit would change.
    pub subject: String,
    /// The map, for a stop. Many stops have the same words, so one on another map is new.
    pub map: Option<String>,
}

/// How a check's findings stand to a [`Baseline`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BaselineMatch {
    /// The findings that it has.
    pub known: Vec<Finding>,
    /// Its entries that did not occur.
    pub gone: Vec<BaselineEntry>,
}

/// Why a baseline cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {problem}", line.map_or(String::new(), |line| format!(":{line}")))]
pub struct BaselineError {
    file: String,
    line: Option<usize>,
    problem: String,
}

impl Baseline {
    /// All of a report's findings, whether they were new or known. Allowed ones are left out.
    pub fn of(report: &CheckReport) -> Self {
        let known = report.baseline.iter().flat_map(|it| &it.known);
        Self(report.findings.iter().chain(known).flat_map(entries).collect())
    }

    /// Reads a baseline's file.
    ///
    /// # Errors
    /// If it cannot be read, and as [`parse`](Self::parse).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, BaselineError> {
        let (file, mut text) = (path.as_ref().display().to_string(), Vec::new());
        match File::open(path).and_then(|it| it.take(MAX_BYTES as u64 + 1).read_to_end(&mut text)) {
            Ok(_) => Self::parse(file, &text),
            Err(error) => Err(BaselineError { file, line: None, problem: error.to_string() }),
        }
    }

    /// Reads a baseline's text, however an editor saved it. `file` names it in errors.
    ///
    /// # Errors
    /// At the first line that is wrong, or if the text is too long or of a later version.
    pub fn parse(file: impl ToString, text: &[u8]) -> Result<Self, BaselineError> {
        let error = |line, problem| BaselineError { file: file.to_string(), line, problem };
        if text.len() > MAX_BYTES {
            return Err(error(None, format!("a baseline can have {MAX_BYTES} bytes")));
        }
        let text = qs_assets::decode_text(text);
        let lines =
            text.lines().flat_map(|line| line.split_str("\r")).map(<[u8]>::trim_ascii).zip(1..);
        let mut lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with(b"//"));
        let heading = lines.next().and_then(|(line, _)| line.strip_prefix(HEADING.as_bytes()));
        match heading.map(<[u8]>::trim_ascii) {
            Some(version) if version == VERSION.as_bytes() => {}
            Some(other) => {
                let problem =
                    format!("this qs reads version {VERSION}, not `{}`", printable(other));
                return Err(error(None, problem));
            }
            None => {
                return Err(error(None, format!("a baseline starts with `{HEADING} {VERSION}`")));
            }
        }
        let entry =
            |(line, number)| BaselineEntry::parse(line).map_err(|it| error(Some(number), it));
        lines.map(entry).collect::<Result<_, _>>().map(Self)
    }

    /// Its entries, in the order of its file.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &BaselineEntry> {
        self.0.iter()
    }

    /// The entries that are none of these findings, at any severity.
    pub(super) fn gone(&self, findings: &[Finding]) -> Vec<BaselineEntry> {
        let all = findings.iter().flat_map(entries);
        let occurring: BTreeSet<_> = all.map(BaselineEntry::into_error).collect();
        self.0.iter().filter(|&it| !occurring.contains(&it.clone().into_error())).cloned().collect()
    }

    /// Takes what it has out of `findings`. A stop keeps the maps on which it is new.
    pub(super) fn take_known(&self, findings: &mut Vec<Finding>) -> Vec<Finding> {
        let mut known = Vec::new();
        for finding in std::mem::take(findings) {
            let (old, new): (Vec<_>, Vec<_>) =
                entries(&finding).into_iter().partition(|it| self.covers(it));
            for (part, list) in [(old, &mut known), (new, &mut *findings)] {
                if !part.is_empty() {
                    let maps: Option<_> = part.into_iter().map(|entry| entry.map).collect();
                    let maps = maps.unwrap_or_else(|| finding.maps.clone());
                    list.push(Finding { maps, ..finding.clone() });
                }
            }
        }
        known
    }

    fn covers(&self, entry: &BaselineEntry) -> bool {
        self.0.contains(entry) || self.0.contains(&entry.clone().into_error())
    }
}

fn entries(finding: &Finding) -> Vec<BaselineEntry> {
    let Finding { severity, kind, .. } = *finding;
    let entry =
        |map| BaselineEntry { severity, kind, subject: finding.stable_subject.clone(), map };
    match kind == FindingKind::Stopped && !finding.maps.is_empty() {
        true => finding.maps.iter().cloned().map(Some).map(entry).collect(),
        false => vec![entry(None)],
    }
}

impl BaselineEntry {
    fn into_error(self) -> Self {
        Self { severity: Severity::Error, ..self }
    }

    fn parse(line: &[u8]) -> Result<Self, String> {
        const FORM: &str =
            "a line has `error` or `warning`, a kind, and a subject in double quotes";
        let line = line.to_str().map_err(|_| "the line is not in UTF-8")?;
        let (words, quoted) = line.split_at(line.find('"').ok_or(FORM)?);
        let (severity, kind) = match Vec::from_iter(words.split_whitespace())[..] {
            ["error", kind] => (Severity::Error, kind),
            ["warning", kind] => (Severity::Warning, kind),
            _ => return Err(FORM.into()),
        };
        let known = FindingKind::ALL.iter().find(|it| it.name() == kind);
        let kind = *known.ok_or_else(|| format!("there is no kind `{}`", printable(kind)))?;
        let texts = serde_json::Deserializer::from_str(quoted).into_iter::<String>();
        let mut texts = texts.collect::<Result<Vec<_>, _>>().map_err(|_| FORM)?.into_iter();
        match (texts.next(), texts.next(), texts.next()) {
            (Some(subject), map, None) if map.is_none() || kind == FindingKind::Stopped => {
                Ok(Self { severity, kind, subject, map })
            }
            _ => Err(FORM.into()),
        }
    }
}

impl Display for BaselineEntry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.severity.name(), self.kind.name())?;
        let mut texts = [&self.subject].into_iter().chain(&self.map);
        texts.try_for_each(|text| write!(f, " {}", serde_json::Value::from(text.as_str())))
    }
}

impl Display for Baseline {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADING} {VERSION}")?;
        self.0.iter().try_for_each(|entry| writeln!(f, "{entry}"))
    }
}
