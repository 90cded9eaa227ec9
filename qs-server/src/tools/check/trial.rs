//! Plays the start of one map, with one player.

use std::sync::Arc;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use indexmap::IndexSet;
use parking_lot::Mutex;
use qs_runner::{Level as _, Message, Precache, VirtualClock};
use quakec_vm::Location;

use super::files::Asset;
use super::report::Draft;
use super::{FindingKind, Severity, Survey};
use crate::level::REFUSAL;
use crate::tools::text::decode;
use crate::{Cause, Error, Game, Level, Output, console};

/// The server's warnings. Console text is dropped.
#[derive(Clone, Default)]
struct Warnings(Arc<Mutex<IndexSet<String>>>);

impl Output for Warnings {
    fn print(&mut self, _: &[u8]) {}

    fn warn(&mut self, warning: &str) {
        self.0.lock().insert(warning.to_owned());
    }
}

impl Survey<'_> {
    pub(super) fn try_map(&mut self, game: Game, map: &BString, length: Duration) {
        let (warnings, shown) = (Warnings::default(), decode(map));
        if self.assets.want(Asset::Map, map, Severity::Error, &mut self.findings).is_some() {
            return;
        }
        let mut game = game.with_output(warnings.clone());
        let options = match game.boot(1) {
            Ok(Some(options)) => options,
            Ok(None) => return self.never_started(shown),
            Err(error) => return self.failed(&error, Some(shown)),
        };

        let mut clock = VirtualClock::new(game, options, 1);
        // What other findings say better.
        let mut told = None;
        let (mut seen, mut is_dropped) = ([0; 2], false);
        loop {
            let is_running = clock.step();
            is_dropped |= clock.runner().messages().any(|(_, it)| matches!(it, Message::Dropped));
            // A config may start a map of its own first, and the game may go on to another.
            let is_it = |level: &&crate::Level| {
                *level.world.course.opened_as()
                    == *crate::level::short_name(&level.world.shared.files, map)
            };
            match clock.runner().level().filter(is_it) {
                Some(level) => {
                    told.get_or_insert_with(|| self.read_level(level));
                    self.read_precaches(level, &mut seen, &shown);
                }
                None if told.is_some() => break,
                None => {}
            }
            let wait = if told.is_some() { length } else { length.max(Duration::from_secs(1)) };
            if !is_running || clock.elapsed() >= wait {
                break;
            }
        }

        let (mut game, error) = clock.finish();
        match (&error, &told) {
            (Some(error), _) => self.failed(error, Some(shown.clone())),
            (None, None) => self.never_started(shown.clone()),
            (None, Some(_)) => {}
        }
        // A level that fails as it starts is gone, but its entities can still be read.
        let told = told.or_else(|| {
            let mut level = Level::open(&mut game.shared, map, None).ok()?;
            level.world.shared = game.shared.lend();
            let told = self.read_level(&level);
            game.shared = level.world.shared.lend();
            Some(told)
        });
        let (warnings, mut told) = (warnings.0.lock(), told.unwrap_or_default());
        for &entry in &game.shared.log.unsupported {
            super::code::unsupported(&mut self.findings, entry).maps.insert(shown.clone());
            told.insert(entry.to_string());
        }
        if is_dropped {
            let refusal = warnings.iter().find(|warning| warning.starts_with(REFUSAL));
            self.dropped(refusal, &game.shared.log.first_drop).maps.insert(shown.clone());
            told.extend(refusal.cloned());
        }
        let is_count = |warning: &str| {
            let counted = warning.strip_suffix(" times)").and_then(|it| it.rsplit_once(" ("));
            counted.is_some_and(|(first, _)| warnings.contains(first))
        };
        for warning in warnings.iter() {
            if !is_count(warning) && !told.contains(warning) && !self.assets.has_told(warning) {
                let (severity, kind) = (Severity::Warning, FindingKind::ServerWarning);
                self.findings.add(severity, kind, warning, warning).maps.insert(shown.clone());
            }
        }
    }

    /// Gives the server's warnings about what it finds.
    fn read_level(&mut self, level: &Level) -> IndexSet<String> {
        let programs = level.vm.programs().map(|(_, progs)| progs.clone());
        self.programs.extend(level.world.course.program_files().iter().cloned().zip(programs));
        self.read_entities(level)
    }

    /// Looks for the files that a level has named since the last look, which `seen` counts.
    fn read_precaches(&mut self, level: &Level, seen: &mut [usize; 2], shown: &str) {
        let lists = [(Precache::Models, Asset::Model), (Precache::Sounds, Asset::Sound)];
        for ((list, asset), seen) in lists.into_iter().zip(seen) {
            let names = level.precached(list);
            let old = std::mem::replace(seen, names.len());
            for name in names.skip(old).filter(|name| name.as_bstr() != level.world.map.file()) {
                let finding = self.assets.want(asset, name, Severity::Error, &mut self.findings);
                finding.into_iter().for_each(|it| _ = it.maps.insert(shown.to_owned()));
            }
        }
    }

    /// The subject is the function that did it.
    fn dropped(&mut self, refusal: Option<&String>, stack: &[Location]) -> &mut Draft {
        let (subject, what) = match (refusal, stack.first()) {
            (Some(refusal), _) => {
                let reason = refusal.split_once(": ").unwrap_or_default().1.trim();
                ("SV_CheckRejectConnection".into(), format!("refused the trial player: {reason}"))
            }
            (None, Some(call)) => (decode(&call.function), "dropped the trial player".into()),
            (None, None) => ("a command".into(), "dropped the trial player".into()),
        };
        let message = format_args!("{subject} {what}");
        let finding = self.findings.add(Severity::Error, FindingKind::Dropped, &subject, message);
        finding.places.extend(stack.iter().map(ToString::to_string));
        finding
    }

    fn never_started(&mut self, shown: String) {
        let message = "the console's commands quit, or chose another map, before this one started";
        self.findings
            .add(Severity::Error, FindingKind::Stopped, message, message)
            .maps
            .insert(shown);
    }

    pub(super) fn failed(&mut self, error: &Error, shown: Option<String>) {
        let message = error.to_string();
        let (kind, subject, message, stack) = match error.cause() {
            Cause::Program(fault) => {
                let cause = fault.cause().to_string().trim().to_owned();
                let stack = fault.stack();
                if let quakec_vm::Cause::MissingBuiltin { number, name } = fault.cause() {
                    let subject = super::code::builtin_subject(*number, name);
                    (
                        FindingKind::MissingBuiltin,
                        subject,
                        cause,
                        stack.get(..1).unwrap_or_default(),
                    )
                } else {
                    (FindingKind::Stopped, cause.clone(), cause, stack)
                }
            }
            Cause::File(error) => (FindingKind::BadFile, error.file().to_owned(), message, &[][..]),
            Cause::Console(console::Error::Config { file, .. })
            | Cause::BadProgram { file, .. }
            | Cause::NoEntities(file) => (FindingKind::BadFile, decode(file), message, &[][..]),
            _ => (FindingKind::Stopped, message.clone(), message, &[][..]),
        };
        let finding = self.findings.add(Severity::Error, kind, &subject, message);
        finding.places.extend(stack.iter().map(ToString::to_string));
        finding.maps.extend(shown.filter(|_| kind != FindingKind::BadFile));
    }
}
