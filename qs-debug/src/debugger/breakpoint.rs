//! Breakpoints and watchpoints.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;
use quakec_vm::{FunctionInfo, Progs, Variable};
use serde::Serialize;

use crate::Sources;
use crate::error::unknown;
use crate::expression::{Checked, Expression, Names, Scope};
use crate::places::{Place, within_frames};

/// A breakpoint or a watchpoint that has been set.
#[derive(Clone, Debug, Serialize)]
pub struct Breakpoint {
    /// Its number, from 1.
    pub id: u32,
    /// Where it is, and its condition.
    pub text: String,
    /// Its line, if it is on one. That is the first with code, from the one that was asked for.
    pub line: Option<u32>,
    #[serde(skip)]
    pub(super) target: Target,
    #[serde(skip)]
    pub(super) condition: Option<Expression>,
}

#[derive(Clone, Debug)]
pub(super) enum Target {
    /// The file under its name in each program that has it.
    Line(Vec<(Arc<Progs>, String)>, u32),
    Function(String),
    Change(Place),
}

impl Target {
    pub(super) fn line(names: &Names, sources: &Sources, path: &str, line: u32) -> Checked<Self> {
        let mut known = Vec::new();
        for progs in names.sides().flat_map(|(_, it)| &it.programs) {
            let own = BTreeSet::from_iter(
                progs.functions().iter().filter_map(|it| it.file.to_str().ok()),
            );
            let own = own.into_iter().filter(|it| !it.is_empty());
            known.extend(
                own.map(|name| (sources.likeness(path, progs, name.as_bytes()), progs, name)),
            );
        }
        let best = known.iter().map(|it| it.0).max().filter(|it| *it > 0);
        let best = best.ok_or_else(|| unknown("source file", path, known.iter().map(|it| it.2)))?;
        known.retain(|it| it.0 == best);
        let lines = known.iter().flat_map(|&(_, progs, name)| {
            let there = progs
                .outline()
                .into_iter()
                .filter(move |it| progs.functions()[it.function].file == name);
            there.flat_map(|it| it.statements).map(|it| it.line)
        });
        let lines = Vec::from_iter(lines);
        if lines.iter().all(Option::is_none) {
            return Err(
                "the program has no line numbers: put the .lno file of the same build beside it"
                    .into(),
            );
        }
        let first = lines.into_iter().flatten().filter(|it| *it >= line).min();
        let first = first.ok_or(format!("`{path}` has no code from line {line} on"))?;
        Ok(Self::Line(known.into_iter().map(|it| (Arc::clone(it.1), it.2.into())).collect(), first))
    }

    /// Checks that a condition makes sense in some function that it can be in.
    pub(super) fn check(&self, names: &Names, condition: &Expression) -> Checked<()> {
        within_frames(condition)?;
        if let Self::Change(place) = self {
            return Scope { names, side: place.side, locals: &[] }.check(condition).map(drop);
        }
        let mut outcome = Ok(());
        for (side, defined) in names.sides() {
            for progs in &defined.programs {
                let with_line = |line| {
                    let all = progs.outline().into_iter();
                    Vec::from_iter(
                        all.filter(|it| it.statements.iter().any(|it| it.line == Some(line)))
                            .map(|it| it.function),
                    )
                };
                let (among, line) = match self {
                    &Self::Line(_, line) => (with_line(line), Some(line)),
                    _ => (Vec::from_iter(0..progs.functions().len()), None),
                };
                for function in among {
                    let info = &progs.functions()[function];
                    if self.is_start_of(info) || self.is_on(progs, info, line) {
                        let locals: &[Variable] = &progs.variables(function);
                        outcome = Scope { names, side, locals }.check(condition).map(drop);
                        if outcome.is_ok() {
                            return outcome;
                        }
                    }
                }
            }
        }
        outcome
    }

    pub(super) fn is_start_of(&self, function: &FunctionInfo) -> bool {
        matches!(self, Self::Function(name) if function.name == name.as_str())
    }

    /// Each level reads its programs anew, so one is known by its size.
    pub(super) fn is_on(&self, progs: &Progs, function: &FunctionInfo, line: Option<u32>) -> bool {
        let is_it = |(own, name): &(Arc<Progs>, String)| {
            own.statement_count() == progs.statement_count() && function.file == name.as_str()
        };
        matches!(self, Self::Line(files, own) if line == Some(*own) && files.iter().any(is_it))
    }
}
