//! [`Coverage`]: how often each function, line and branch has run.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;
use lcov::Record;
use parking_lot::Mutex;
use quakec_vm::{Function, Hook, Machine, Progs, Reachable, Trace};
use serde::Serialize;

use crate::Sources;

/// Counts the statements of any number of games, which it slows. Its clones share the counts.
#[derive(Clone, Debug, Default)]
pub struct Coverage(Arc<Mutex<Vec<Counts>>>);

/// How many of each kind have run, and how many there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// The functions.
    pub functions: (u32, u32),
    /// The lines, of the programs that have line numbers.
    pub lines: (u32, u32),
    /// The two ways from each of their tests.
    pub branches: (u32, u32),
}

/// One program's.
#[derive(Debug)]
struct Counts {
    progs: Arc<Progs>,
    /// By function.
    calls: Vec<u64>,
    own_statements: Vec<u64>,
    /// By statement: how often it ran, and how often the next did not follow it.
    runs: Vec<u64>,
    jumps: Vec<u64>,
}

impl Counts {
    fn new(progs: &Arc<Progs>) -> Self {
        let [calls, own_statements] = [(); 2].map(|()| vec![0; progs.functions().len()]);
        let [runs, jumps] = [(); 2].map(|()| vec![0; progs.statement_count()]);
        Self { progs: Arc::clone(progs), calls, own_statements, runs, jumps }
    }

    fn lists(&mut self) -> [&mut Vec<u64>; 4] {
        [&mut self.calls, &mut self.own_statements, &mut self.runs, &mut self.jumps]
    }

    /// The calls and statements of the function with a name, or else of all.
    fn of(&self, name: Option<&str>) -> impl Iterator<Item = [u64; 2]> {
        let all = self.progs.functions().iter().zip(self.calls.iter().zip(&self.own_statements));
        all.filter(move |(info, _)| name.is_none_or(|it| info.name == it))
            .map(|(_, (a, b))| [*a, *b])
    }
}

/// One machine's counts, which go to the coverage when it ends.
struct Counter {
    programs: Vec<Counts>,
    /// The last statement, unless a call has begun or ended since.
    last: Option<u32>,
    coverage: Coverage,
}

impl Counter {
    fn counts(&mut self, machine: &Machine, function: Function) -> Option<&mut Counts> {
        let (program, known) = (usize::from(function.program().number()), self.programs.len());
        if program >= known {
            self.programs.extend(machine.programs().skip(known).map(|(_, it)| Counts::new(it)));
        }
        self.programs.get_mut(program)
    }
}

impl Hook for Counter {
    fn trace(&self) -> Trace {
        Trace::Statements
    }

    fn statement(
        &mut self,
        machine: &mut Machine,
        function: Function,
        at: u32,
    ) -> quakec_vm::Result<()> {
        let last = self.last.replace(at);
        if let Some(counts) = self.counts(machine, function) {
            counts.own_statements[function.index()] += 1;
            counts.runs[at as usize] += 1;
            last.filter(|last| last + 1 != at)
                .into_iter()
                .for_each(|it| counts.jumps[it as usize] += 1);
        }
        Ok(())
    }

    fn enter(&mut self, machine: &mut Machine, function: Function) {
        self.last = None;
        let calls =
            self.counts(machine, function).and_then(|it| it.calls.get_mut(function.index()));
        calls.into_iter().for_each(|calls| *calls += 1);
    }

    fn leave(&mut self, _: &mut Machine, _: Function) {
        self.last = None;
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        self.programs.drain(..).for_each(|counts| self.coverage.add(counts));
    }
}

/// What the programs say of one source file.
#[derive(Default)]
struct File {
    /// By name: the first line, and the calls.
    functions: BTreeMap<String, (u32, u64)>,
    lines: BTreeMap<u32, u64>,
    /// By line, and by place in it: how often the test went either way.
    branches: BTreeMap<(u32, u32), [u64; 2]>,
}

impl Coverage {
    /// Nothing has run.
    pub fn new() -> Self {
        Self::default()
    }

    /// What [`Game::with_machines`](qs_server::Game::with_machines) takes, to count a game's statements.
    /// A machine's are added when its level ends.
    pub fn counter(&self) -> impl Fn(&mut Machine) + Send + Sync + 'static + use<> {
        let coverage = self.clone();
        move |machine| {
            let programs = machine.programs().map(|(_, it)| Counts::new(it)).collect();
            machine.set_hook(Counter { programs, last: None, coverage: coverage.clone() });
        }
    }

    fn add(&self, mut counts: Counts) {
        let mut all = self.0.lock();
        let is_same = |it: &&mut Counts| {
            it.runs.len() == counts.runs.len() && it.progs.functions() == counts.progs.functions()
        };
        let Some(known) = all.iter_mut().find(is_same) else { return all.push(counts) };
        for (sums, more) in known.lists().into_iter().zip(counts.lists()) {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += *more);
        }
    }

    pub(crate) fn take_from(&self, other: &Self) {
        std::mem::take(&mut *other.0.lock()).into_iter().for_each(|counts| self.add(counts));
    }

    /// The calls and statements of a function or of all, with those of the machines that still run.
    pub(crate) fn work<'a>(
        &self,
        running: impl Iterator<Item = &'a Machine>,
        function: Option<&str>,
    ) -> [u64; 2] {
        let (ended, mut sums) = (self.0.lock(), [0; 2]);
        let mut add = |counts: &Counts| {
            counts.of(function).for_each(|[calls, own]| sums = [sums[0] + calls, sums[1] + own]);
        };
        running.filter_map(Machine::hook::<Counter>).flat_map(|it| &it.programs).for_each(&mut add);
        ended.iter().for_each(add);
        sums
    }

    fn files(&self, sources: &Sources) -> BTreeMap<PathBuf, File> {
        let mut files: BTreeMap<PathBuf, File> = BTreeMap::new();
        for Counts { progs, calls, runs, jumps, .. } in self.0.lock().iter() {
            let mut paths = BTreeMap::new();
            for outline in progs.outline() {
                let info = &progs.functions()[outline.function];
                let name =
                    if info.file.is_empty() { "unnamed.qc".into() } else { one_line(&info.file) };
                let path = paths
                    .entry(&info.file)
                    .or_insert_with(|| sources.find(progs, &info.file).unwrap_or(name.into()));
                let file = files.entry(path.clone()).or_default();
                let lined = outline.statements.iter().filter_map(|it| Some((it.line?.max(1), it)));
                let mut lines: BTreeMap<u32, Vec<&Reachable>> = BTreeMap::new();
                lined.for_each(|(line, statement)| lines.entry(line).or_default().push(statement));

                let first = lines.keys().next().copied().unwrap_or(1);
                let name = one_line(&info.name).replace(',', "_");
                let name = if name.is_empty() { format!("#{}", outline.function) } else { name };
                file.functions.entry(name).or_insert((first, 0)).1 += calls[outline.function];
                for (line, statements) in lines {
                    let most = statements.iter().map(|it| runs[it.index as usize]).max();
                    *file.lines.entry(line).or_default() += most.unwrap_or(0);
                    for (test, block) in statements.iter().filter(|it| it.is_branch).zip(0..) {
                        let (runs, jumps) = (runs[test.index as usize], jumps[test.index as usize]);
                        let ways = file.branches.entry((line, block)).or_default();
                        *ways = [ways[0] + runs - jumps, ways[1] + jumps];
                    }
                }
            }
        }
        files
    }

    /// The totals of the levels that have ended.
    pub fn totals(&self, sources: &Sources) -> Totals {
        let add = |sum: (u32, u32), more: (u32, u32)| (sum.0 + more.0, sum.1 + more.1);
        self.files(sources).values().map(File::totals).fold(Totals::default(), |sum, it| Totals {
            functions: add(sum.functions, it.functions),
            lines: add(sum.lines, it.lines),
            branches: add(sum.branches, it.branches),
        })
    }

    /// Their counts in lcov's format. A file that `sources` lacks is named as the program names it.
    pub fn lcov(&self, sources: &Sources) -> String {
        let mut text = String::new();
        for (path, file) in self.files(sources) {
            let records = [Record::SourceFile { path }].into_iter().chain(file.records());
            records.for_each(|record| _ = writeln!(text, "{record}"));
        }
        text
    }
}

/// A program's names must not end a record.
fn one_line(name: &[u8]) -> String {
    name.to_str_lossy().replace(char::is_control, "_")
}

impl File {
    fn totals(&self) -> Totals {
        fn hits(counts: impl Iterator<Item = u64>) -> (u32, u32) {
            counts.fold((0, 0), |(hit, all), count| (hit + u32::from(count > 0), all + 1))
        }
        Totals {
            functions: hits(self.functions.values().map(|it| it.1)),
            lines: hits(self.lines.values().copied()),
            branches: hits(self.branches.values().flatten().copied()),
        }
    }

    fn records(&self) -> Vec<Record> {
        use Record::*;
        let (Totals { functions, lines, branches }, mut all) = (self.totals(), Vec::new());
        let named = || self.functions.iter().map(|(name, it)| (name.clone(), it.0, it.1));
        all.extend(named().map(|(name, start_line, _)| FunctionName { name, start_line }));
        all.extend(named().map(|(name, _, count)| FunctionData { name, count }));
        all.extend([FunctionsFound { found: functions.1 }, FunctionsHit { hit: functions.0 }]);
        for (&(line, block), &ways) in &self.branches {
            let taken = |count| (ways != [0; 2]).then_some(count);
            let way = |(branch, count)| BranchData { line, block, branch, taken: taken(count) };
            all.extend((0..).zip(ways).map(way));
        }
        all.extend([BranchesFound { found: branches.1 }, BranchesHit { hit: branches.0 }]);
        all.extend(self.lines.iter().map(|(&line, &count)| LineData {
            line,
            count,
            checksum: None,
        }));
        all.extend([LinesFound { found: lines.1 }, LinesHit { hit: lines.0 }, EndOfRecord]);
        all
    }
}

impl std::fmt::Display for Totals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { functions, lines, branches } = self;
        write!(f, "Covered {} of {} functions", functions.0, functions.1)?;
        if lines.1 == 0 {
            return write!(
                f,
                ". For lines and branches, put the .lno file of the same build beside the program."
            );
        }
        write!(
            f,
            ", {} of {} lines and {} of {} branches.",
            lines.0, lines.1, branches.0, branches.1
        )
    }
}
