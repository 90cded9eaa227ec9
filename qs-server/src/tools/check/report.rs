//! What a check found, and how that reads.

use std::fmt::{self, Display, Formatter};

use indexmap::{IndexMap, IndexSet};
use qs_assets::Files;
use serde::{Serialize, Serializer};

use super::{BaselineMatch, stable};
use crate::tools::text::{count, printable};

/// The outcome of a [`Check`](super::Check). It displays as text, and serialises as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The programs that were read.
    pub programs: Vec<String>,
    /// The maps that were tried.
    pub maps: Vec<String>,
    /// The errors and then the warnings, each in order of kind and subject. With a baseline, only the
    /// new ones.
    pub findings: Vec<Finding>,
    /// How many more were [allowed](super::Check::allow).
    pub allowed: usize,
    /// How the findings stand to the [baseline](super::Check::with_baseline), if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<BaselineMatch>,
}

/// One thing that is wrong, wherever it shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whether players would notice.
    pub severity: Severity,
    /// What sort of thing is wrong.
    pub kind: FindingKind,
    /// The file or name that it is about, or else the server's own words.
    pub subject: String,
    /// What is wrong, as a sentence without its full stop.
    pub message: String,
    /// The maps on which it showed while they ran.
    pub maps: Vec<String>,
    /// The functions or entities that it comes from. For a stop, the QuakeC stack.
    pub places: Vec<String>,
    /// The subject as a baseline has it.
    #[serde(skip)]
    pub(super) stable_subject: String,
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The server stops, or players lack something.
    Error,
    /// The game runs as it is.
    Warning,
}

impl Severity {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// The kind of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// An error ended the server.
    Stopped,
    /// A file is there, and cannot be used.
    BadFile,
    /// A statement would end the server if it ran.
    BadCode,
    /// The program calls a builtin that qs lacks.
    MissingBuiltin,
    /// A map is named, and is not there.
    MissingMap,
    /// A model is named, and is not there.
    MissingModel,
    /// A sound is named, and is not there.
    MissingSound,
    /// A map's entity is of a class that the program cannot spawn.
    NoSpawnFunction,
    /// A map's entity has a key that is no field.
    UnknownKey,
    /// The server gave a warning.
    ServerWarning,
    /// A link leads out of the game's folders, so a copy of them would lack the file.
    OutsideLink,
    /// A config or the program uses a cvar, command, hook, field, global or info key that qs lacks.
    Unsupported,
    /// CSQC names a picture that is not there.
    MissingPicture,
    /// The game dropped or refused the trial player.
    Dropped,
}

impl FindingKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Stopped,
        Self::BadFile,
        Self::BadCode,
        Self::MissingBuiltin,
        Self::MissingMap,
        Self::MissingModel,
        Self::MissingSound,
        Self::NoSpawnFunction,
        Self::UnknownKey,
        Self::ServerWarning,
        Self::OutsideLink,
        Self::Unsupported,
        Self::MissingPicture,
        Self::Dropped,
    ];

    /// Its name in a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stopped => "stopped",
            Self::BadFile => "bad-file",
            Self::BadCode => "bad-code",
            Self::MissingBuiltin => "missing-builtin",
            Self::MissingMap => "missing-map",
            Self::MissingModel => "missing-model",
            Self::MissingSound => "missing-sound",
            Self::NoSpawnFunction => "no-spawn-function",
            Self::UnknownKey => "unknown-key",
            Self::ServerWarning => "server-warning",
            Self::OutsideLink => "outside-link",
            Self::Unsupported => "unsupported",
            Self::MissingPicture => "missing-picture",
            Self::Dropped => "dropped",
        }
    }
}

impl Serialize for FindingKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl CheckReport {
    /// How many findings are this severe.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

/// Shows the first few findings of each kind, and the first few places of each. The alternate
/// form, `{:#}`, shows all.
impl Display for CheckReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [findings, maps, places] = if f.alternate() { [usize::MAX; 3] } else { [8, 5, 2] };
        for alike in self.findings.chunk_by(|a, b| (a.severity, a.kind) == (b.severity, b.kind)) {
            let label = format!("{}[{}]", alike[0].severity.name(), alike[0].kind.name());
            for finding in alike.iter().take(findings) {
                writeln!(f, "{label}: {}", printable(&finding.message))?;
                if !finding.maps.is_empty() {
                    let (shown, rest) = finding.maps.split_at(finding.maps.len().min(maps));
                    let rest = if rest.is_empty() {
                        String::new()
                    } else {
                        format!(" and {} more", rest.len())
                    };
                    writeln!(f, "  on {}{rest}", printable(shown.join(", ")))?;
                }
                // A stack is of no use in part.
                let places = if finding.kind == FindingKind::Stopped { usize::MAX } else { places };
                for place in finding.places.iter().take(places) {
                    writeln!(f, "  in {}", printable(place))?;
                }
                if finding.places.len() > places {
                    writeln!(f, "  and in {}", count(finding.places.len() - places, "more place"))?;
                }
            }
            if alike.len() > findings {
                writeln!(f, "{label}: and {} more; --all shows them", alike.len() - findings)?;
            }
            writeln!(f)?;
        }
        if let Some(BaselineMatch { gone, .. }) =
            self.baseline.as_ref().filter(|it| !it.gone.is_empty())
        {
            writeln!(f, "These lines of the baseline did not occur:")?;
            gone.iter()
                .take(findings)
                .try_for_each(|it| writeln!(f, "  {}", printable(it.to_string())))?;
            if gone.len() > findings {
                writeln!(f, "  and {} more; --all shows them", gone.len() - findings)?;
            }
            writeln!(f)?;
        }
        let new = if self.baseline.is_some() { "new " } else { "" };
        let and = if self.programs.is_empty() { "" } else { " and " };
        write!(
            f,
            "Checked {}{and}{}: {}, {}",
            printable(self.programs.join(", ")),
            count(self.maps.len(), "map"),
            count(self.count(Severity::Error), &format!("{new}error")),
            count(self.count(Severity::Warning), &format!("{new}warning")),
        )?;
        if let Some(baseline) = &self.baseline {
            write!(f, ", {} in the baseline", baseline.known.len())?;
        }
        match self.allowed {
            0 => writeln!(f, "."),
            allowed => writeln!(f, ", {allowed} allowed."),
        }
    }
}

/// Findings as they come, joined by kind and subject.
#[derive(Default)]
pub(super) struct Findings(IndexMap<(FindingKind, String), Draft>);

pub(super) struct Draft {
    severity: Severity,
    message: String,
    pub maps: IndexSet<String>,
    pub places: IndexSet<String>,
}

impl Findings {
    /// Gives the finding, to add places to. Of two messages, the first of the more severe stays.
    pub(crate) fn add(
        &mut self,
        severity: Severity,
        kind: FindingKind,
        subject: &str,
        message: impl Display,
    ) -> &mut Draft {
        let draft = self.0.entry((kind, subject.to_owned())).or_insert_with(|| {
            let (maps, places) = Default::default();
            Draft { severity, message: message.to_string(), maps, places }
        });
        if severity < draft.severity {
            (draft.severity, draft.message) = (severity, message.to_string());
        }
        draft
    }

    pub(crate) fn sorted(self, files: &Files) -> Vec<Finding> {
        let finding =
            |((kind, subject), Draft { severity, message, maps, places }): ((_, String), _)| {
                let stable_subject = stable::subject(kind, &subject, files);
                let [maps, places] = [maps, places].map(Vec::from_iter);
                Finding { severity, kind, subject, message, maps, places, stable_subject }
            };
        let mut all: Vec<_> = self.0.into_iter().map(finding).collect();
        all.sort_by(|a, b| (a.severity, a.kind, &a.subject).cmp(&(b.severity, b.kind, &b.subject)));
        all
    }
}
