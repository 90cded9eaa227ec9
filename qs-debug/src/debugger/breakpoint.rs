//! Breakpoints and watchpoints.

use bstr::ByteSlice;
use quakec_vm::{FunctionInfo, Variable};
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
    /// The file under each name that the programs have for it.
    Line(Vec<String>, u32),
    Function(String),
    Change(Place),
}

impl Target {
    pub(super) fn line(names: &Names, sources: &Sources, path: &str, line: u32) -> Checked<Self> {
        let programs = || names.sides().flat_map(|(_, it)| &it.programs);
        let mut known = Vec::from_iter(
            programs().flat_map(|it| it.functions()).filter_map(|it| it.file.to_str().ok()),
        );
        known.sort_unstable();
        known.dedup();
        known.retain(|it| !it.is_empty());
        let files = sources.meant(path, &known);
        if files.is_empty() {
            return Err(unknown("source file", path, known));
        }
        let lines = programs().flat_map(|progs| {
            let is_there =
                |function: usize| files.iter().any(|it| progs.functions()[function].file == *it);
            let there =
                Vec::from_iter(progs.outline().into_iter().filter(|it| is_there(it.function)));
            there.into_iter().flat_map(|it| it.statements).map(|it| it.line)
        });
        let lines = Vec::from_iter(lines);
        if lines.iter().all(Option::is_none) {
            return Err(
                "the program has no line numbers: put the compiler's .lno file beside it".into()
            );
        }
        let first = lines.into_iter().flatten().filter(|it| *it >= line).min();
        let first = first.ok_or(format!("`{path}` has no code from line {line} on"))?;
        Ok(Self::Line(files.into_iter().map(String::from).collect(), first))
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
                    if self.is_start_of(info) || self.is_on(info, line) {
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

    pub(super) fn is_on(&self, function: &FunctionInfo, line: Option<u32>) -> bool {
        matches!(self, Self::Line(files, own) if line == Some(*own) && files.iter().any(|it| function.file == it.as_str()))
    }
}
