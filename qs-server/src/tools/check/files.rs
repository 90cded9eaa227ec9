//! Whether the maps, models and sounds that a game names are there.

use bstr::BString;
use indexmap::{IndexMap, IndexSet};
use qs_assets::{Cause, Files, MapLoader, ModelFile};

use super::report::Draft;
use super::{FindingKind, Findings, Severity};
use crate::level::passed_over;
use crate::tools::text::decode;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Asset {
    Map,
    Model,
    Sound,
    Picture,
}

/// What is wrong with a file.
struct Fault {
    kind: FindingKind,
    message: String,
    /// The most that it can matter.
    severity: Severity,
}

/// Looks for each file once.
pub(super) struct Assets<'a> {
    files: &'a Files,
    faults: IndexMap<(Asset, BString), Option<Fault>>,
    /// The errors that reading those files gives, which the server also warns of.
    errors: IndexSet<String>,
}

impl<'a> Assets<'a> {
    pub(crate) fn new(files: &'a Files) -> Self {
        Self {
            files,
            faults: IndexMap::new(),
            errors: files.passed_over().map(passed_over).collect(),
        }
    }

    /// Makes a finding if a file cannot be used, and gives that finding.
    pub(crate) fn want<'f>(
        &mut self,
        asset: Asset,
        name: &[u8],
        severity: Severity,
        findings: &'f mut Findings,
    ) -> Option<&'f mut Draft> {
        let key = (asset, BString::from(name));
        if !self.faults.contains_key(&key) {
            let fault = match asset {
                Asset::Map => self.map(name),
                // A star marks a name that is no file: a map's own model, or a player's own sound.
                _ if name.starts_with(b"*") => None,
                // DarkPlaces' games use this for an entity that is sent and not drawn.
                Asset::Model if name == b"null" => None,
                Asset::Model => self.model(name),
                Asset::Sound => self.sound(name),
                Asset::Picture => self.picture(name),
            };
            self.faults.insert(key.clone(), fault);
        }
        let fault = self.faults[&key].as_ref()?;
        Some(findings.add(severity.max(fault.severity), fault.kind, &decode(name), &fault.message))
    }

    pub(crate) fn has_told(&self, warning: &str) -> bool {
        self.errors.contains(warning)
    }

    fn map(&mut self, name: &[u8]) -> Option<Fault> {
        let error = MapLoader::new(self.files).find(name).err()?;
        self.errors.insert(error.to_string());
        let message = match error.cause() {
            // The loader always has a suggestion, which is of use only for a slip of the finger.
            Cause::NoSuchMap { nearest, .. } => {
                let hint = super::entities::hint(name, nearest.iter().map(String::as_bytes));
                format!("there is no map {}{hint}", decode(name))
            }
            _ => error.to_string(),
        };
        Some(Fault { kind: FindingKind::MissingMap, message, severity: Severity::Error })
    }

    fn model(&mut self, name: &[u8]) -> Option<Fault> {
        let error = ModelFile::load(self.files, name).err()?;
        self.errors.insert(error.to_string());
        let (kind, severity, message) = match error.cause() {
            Cause::NotFound | Cause::BadName(_) => {
                // A client draws a model of one of these formats in place of a Quake one.
                let replaced = name.strip_suffix(b".mdl").is_some_and(|stem| {
                    [b".md3", b".md2"].iter().any(|it| self.files.contains([stem, *it].concat()))
                });
                let severity = if replaced { Severity::Warning } else { Severity::Error };
                (FindingKind::MissingModel, severity, format!("there is no model {}", decode(name)))
            }
            // A server needs only the size of most models, and clients read more formats.
            Cause::Unsupported(_) => (FindingKind::BadFile, Severity::Warning, error.to_string()),
            _ => (FindingKind::BadFile, Severity::Error, error.to_string()),
        };
        Some(Fault { kind, message, severity })
    }

    /// A server reads no sound, so this looks where FTE's client would.
    fn sound(&self, name: &[u8]) -> Option<Fault> {
        let message = format!("there is no sound {}", decode(name));
        let fault = Fault { kind: FindingKind::MissingSound, message, severity: Severity::Error };
        self.files.find_sound(name).is_none().then_some(fault)
    }

    /// The name may be a shader's, which is in no file of its own.
    fn picture(&self, name: &[u8]) -> Option<Fault> {
        let message = format!("there is no picture {}", decode(name));
        let fault =
            Fault { kind: FindingKind::MissingPicture, message, severity: Severity::Warning };
        self.files.find_picture(name).is_none().then_some(fault)
    }
}
