//! Will this game run here? Plays the start of each map, and reads the code that did not run.

mod baseline;
mod code;
mod entities;
mod files;
mod folders;
mod report;
mod stable;
mod trial;

use std::sync::Arc;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use indexmap::{IndexMap, IndexSet};
use qs_assets::{Files, MapLoader};
use quakec_vm::Progs;

pub use self::baseline::{Baseline, BaselineEntry, BaselineError, BaselineMatch};
use self::files::Assets;
use self::report::Findings;
pub use self::report::{CheckReport, Finding, FindingKind, Severity};
use super::text::decode;
use crate::console::{Command, ENGINE, quote};
use crate::level::program_file;
use crate::surface::ServerCommand;
use crate::{Builtins, Game, Result};

/// A check of a game's program, maps, models and sounds. It writes no file.
///
/// ```
/// use qs_server::tools::{Check, Severity};
///
/// let report = Check::new(qs_server::demo::files()).run();
/// assert_eq!(report.maps, ["atrium", "vault"]);
/// assert_eq!(report.count(Severity::Error), 0);
/// ```
#[derive(Clone, Debug)]
pub struct Check {
    files: Files,
    /// Console lines, without those that start a map.
    lines: Vec<BString>,
    /// The command that starts each map, and how many of `lines` come before it.
    start: Option<(BString, usize)>,
    maps: Vec<BString>,
    length: Duration,
    allowed: Vec<(FindingKind, Option<String>)>,
    baseline: Option<Baseline>,
    csqc: Option<Csqc>,
}

/// A client's builtins, by whether it is DarkPlaces, and the functions that it calls.
type Csqc = (fn(bool) -> Builtins, &'static [&'static str]);

/// What a check has learnt so far.
struct Survey<'a> {
    findings: Findings,
    assets: Assets<'a>,
    /// By file.
    programs: IndexMap<BString, Arc<Progs>>,
    /// The classes that the maps use.
    classes: IndexSet<BString>,
}

impl Check {
    /// A check of every map in the first game folder that has any, for two game seconds each.
    pub fn new(files: Files) -> Self {
        let (lines, maps, allowed) = Default::default();
        Self {
            files,
            lines,
            start: None,
            maps,
            length: Duration::from_secs(2),
            allowed,
            baseline: None,
            csqc: None,
        }
    }

    /// Queues a console line for every map, as [`Game::queue`] does. Lines such as `map e1m1` and
    /// `map e1*` instead choose the maps.
    pub fn queue(&mut self, line: impl AsRef<[u8]>) {
        let command = Command::plain(line.as_ref());
        match ServerCommand::named(command.name()) {
            Some(ServerCommand::Map | ServerCommand::ChangeLevel) => {
                self.start.get_or_insert((command.name().into(), self.lines.len()));
                self.maps.extend((command.count() > 1).then(|| command.word(1).into()));
            }
            _ => self.lines.push(line.as_ref().into()),
        }
    }

    /// Plays each map for this much game time.
    #[must_use]
    pub fn with_length(self, length: Duration) -> Self {
        Self { length, ..self }
    }

    /// Reads the game's CSQC too. `builtins` gives a client's, by whether that is DarkPlaces, and
    /// `entry_points` names the functions that it calls. `qs_client::check` has both.
    #[must_use]
    pub fn with_csqc(
        self,
        builtins: fn(bool) -> Builtins,
        entry_points: &'static [&'static str],
    ) -> Self {
        Self { csqc: Some((builtins, entry_points)), ..self }
    }

    /// Sets apart the findings that `baseline` has, so that the report's own are the new ones.
    #[must_use]
    pub fn with_baseline(self, baseline: Baseline) -> Self {
        Self { baseline: Some(baseline), ..self }
    }

    /// Leaves out findings of a kind: all of them, or those whose subject is `subject`. A `*` at
    /// its end stands for any text.
    pub fn allow(&mut self, kind: FindingKind, subject: Option<&str>) {
        self.allowed.push((kind, subject.map(str::to_owned)));
    }

    /// Runs the check. Whatever goes wrong is a finding.
    pub fn run(&self) -> CheckReport {
        self.run_with(|_, _, _| {})
    }

    /// Runs the check, and tells `progress` of each map: its name, its place from 0, and how many
    /// there are.
    pub fn run_with(&self, mut progress: impl FnMut(&str, usize, usize)) -> CheckReport {
        let mut survey = Survey {
            findings: Findings::default(),
            assets: Assets::new(&self.files),
            programs: IndexMap::new(),
            classes: IndexSet::new(),
        };
        folders::read(&self.files, &mut survey.findings);
        let maps = self.maps();
        if maps.is_empty() {
            let message = "the game has no map";
            survey.findings.add(Severity::Error, FindingKind::MissingMap, "maps/*.bsp", message);
        }
        for (place, map) in maps.iter().enumerate() {
            progress(&decode(map), place, maps.len());
            survey.try_map(self.game(Some(map)), map, self.length);
        }
        if survey.programs.is_empty() {
            match self.program() {
                Ok((file, progs)) => _ = survey.programs.insert(file, progs),
                Err(error) => survey.failed(&error, None),
            }
        }
        survey.read_code();
        if let Some((builtins, entry_points)) = self.csqc {
            match self.csprogs() {
                Ok(Some((file, progs, is_darkplaces))) => {
                    survey.read_csqc(&progs, builtins(is_darkplaces), entry_points);
                    survey.programs.insert(file, progs);
                }
                Ok(None) => {}
                Err(error) => survey.failed(&error, None),
            }
        }

        let mut findings = survey.findings.sorted(&self.files);
        // A finding that is allowed still occurs.
        let gone = self.baseline.as_ref().map(|baseline| (baseline, baseline.gone(&findings)));
        let allowed = findings.extract_if(.., |finding| self.allows(finding)).count();
        let baseline =
            gone.map(|(it, gone)| BaselineMatch { known: it.take_known(&mut findings), gone });
        let programs = survey.programs.keys().map(decode).collect();
        CheckReport {
            programs,
            maps: maps.iter().map(decode).collect(),
            findings,
            allowed,
            baseline,
        }
    }

    fn allows(&self, finding: &Finding) -> bool {
        let fits = |subject: &str| match subject.strip_suffix('*') {
            Some(start) => finding.subject.starts_with(start),
            None => finding.subject == subject,
        };
        let mut of_kind = self.allowed.iter().filter(|(kind, _)| *kind == finding.kind);
        of_kind.any(|(_, subject)| subject.as_deref().is_none_or(fits))
    }

    fn game(&self, map: Option<&BString>) -> Game {
        let (command, at) = self.start.clone().unwrap_or(("map".into(), self.lines.len()));
        let start = map.map(|map| BString::from([&command[..], b" ", &quote(map)].concat()));
        let mut game = Game::new(self.files.clone());
        let (before, after) = self.lines.split_at(at);
        before.iter().chain(&start).chain(after).for_each(|line| game.queue(line));
        game
    }

    /// The program that a level would have had.
    fn program(&self) -> Result<(BString, Arc<Progs>)> {
        let mut game = self.game(None);
        // Only the variables that the configs set matter here.
        _ = game.boot(0);
        let file = program_file(&self.files, &game.console().vars);
        game.shared.read_program(&file).map(|progs| (file, progs))
    }

    /// The CSQC that a level would have offered, and whether to DarkPlaces.
    fn csprogs(&self) -> Result<Option<(BString, Arc<Progs>, bool)>> {
        let mut game = self.game(None);
        _ = game.boot(0);
        let file = game.console().vars[ENGINE.sv_csqc_progname].text().to_owned();
        let progs = self.files.contains(&file).then(|| game.shared.read_program(&file));
        Ok(progs.transpose()?.map(|progs| (file, progs, game.is_darkplaces())))
    }

    fn maps(&self) -> IndexSet<BString> {
        if self.maps.is_empty() {
            let mut maps = self.levels(b"*");
            let origin = |map: &BString| self.files.origin([b"maps/", &map[..], b".bsp"].concat());
            let first = maps.iter().filter_map(origin).min_by_key(|origin| origin.depth);
            maps.retain(|map| origin(map).map(|it| it.game) == first.map(|it| it.game));
            return maps.into_iter().collect();
        }
        let named = self.maps.iter().flat_map(|name| {
            match name.find_byteset("*?") {
                Some(_) => Some(self.levels(name)).filter(|maps| !maps.is_empty()),
                None => None,
            }
            .unwrap_or_else(|| vec![name.clone()])
        });
        named.collect()
    }

    /// The maps that fit a pattern, without those that are only models, as Quake's boxes are.
    fn levels(&self, pattern: &[u8]) -> Vec<BString> {
        let is_model =
            |file| MapLoader::new(&self.files).load(file).is_ok_and(|map| entities::is_model(&map));
        let files = self.files.list([b"maps/", pattern, b".bsp"].concat());
        (files.iter().filter(|file| !file.ends_with(b"/") && !is_model(*file)))
            .map(|file| file["maps/".len()..file.len() - ".bsp".len()].into())
            .collect()
    }
}
