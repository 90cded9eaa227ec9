//! Reads the programs for what would go wrong later: builtins, hooks and fields that qs lacks,
//! statements that cannot run, and files that are named and not there.
//!
//! Games carry much that never runs, so a fault is an error only if the server has a way to it that
//! does not pass a function which asks for something that qs lacks.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use bstr::ByteSlice;
use quakec_vm::{Builtins, FunctionInfo, Progs, Reference};
use rustc_hash::FxHashMap;

use super::files::Asset;
use super::report::Draft;
use super::{FindingKind, Findings, Severity, Survey};
use crate::builtins;
use crate::surface::{self, Entry, Kind, Status};
use crate::tools::text::decode;
use crate::world::{Compat, World};

/// How the names of spawn functions and of a client's requests start.
const CALLED_PREFIXES: [&str; 3] = ["spawnfunc_", "CSEv_", "Cmd_"];

/// With this hook, which qs never calls, FTE lets a server use these builtins to draw.
const DEBUG_DRAWING: (&str, RangeInclusive<u32>) = ("SV_AddDebugPolygons", 306..=308);

/// A program's place, and a function's within it.
type Node = (usize, usize);

/// The builtins that take a file's name, and which argument that is.
fn named_file(builtin: &str) -> Option<(Asset, usize)> {
    Some(match builtin {
        "precache_model" | "precache_model2" => (Asset::Model, 0),
        "setmodel" => (Asset::Model, 1),
        "precache_sound" | "precache_sound2" => (Asset::Sound, 0),
        "ambientsound" | "pointsound" => (Asset::Sound, 1),
        "sound" => (Asset::Sound, 2),
        "localsound" => (Asset::Sound, 0),
        "precache_pic" => (Asset::Picture, 0),
        "drawpic" => (Asset::Picture, 1),
        "drawsubpic" => (Asset::Picture, 2),
        "changelevel" => (Asset::Map, 0),
        _ => return None,
    })
}

/// An optimising compiler drops a builtin's name.
pub(super) fn builtin_subject(number: u32, name: &[u8]) -> String {
    if name.is_empty() { format!("#{number}") } else { decode(name) }
}

pub(super) fn unsupported(findings: &mut Findings, entry: Entry) -> &mut Draft {
    findings.add(Severity::Warning, FindingKind::Unsupported, entry.name, entry)
}

struct Code<'a> {
    programs: Vec<(&'a Progs, Vec<Reference<'a>>)>,
    table: Builtins<World>,
    /// The functions that each one may lead to.
    edges: FxHashMap<Node, Vec<Node>>,
    /// Functions that ask for an extension that qs lacks.
    wary: BTreeSet<Node>,
    /// Builtins that the game asks about.
    asked: BTreeSet<Node>,
}

impl<'a> Code<'a> {
    fn new(programs: &[&'a Progs], table: Builtins<World>) -> Self {
        let mut code = Self {
            programs: programs.iter().map(|&progs| (progs, progs.references())).collect(),
            table,
            edges: FxHashMap::default(),
            wary: BTreeSet::new(),
            asked: BTreeSet::new(),
        };
        let mut by_name: FxHashMap<&[u8], Vec<Node>> = FxHashMap::default();
        for (node, function) in code.functions() {
            by_name.entry(&function.name).or_default().push(node);
        }
        // A program can have any number of functions with one name, and of calls that give it.
        by_name.values_mut().for_each(|nodes| nodes.dedup_by_key(|(program, _)| *program));

        for (program, (progs, references)) in code.programs.iter().enumerate() {
            for reference in references {
                let (from, to) =
                    ((program, reference.caller()), &progs.functions()[reference.callee()]);
                let named = |index| {
                    let name = reference.text_argument(index);
                    name.and_then(|name| by_name.get(name.as_bytes())).into_iter().flatten()
                };
                // Any name that is passed may end up in `callfunction` or `externcall`.
                let edges = code.edges.entry(from).or_default();
                edges.extend((0..8).flat_map(named));
                edges.push((program, reference.callee()));
                match code.table.bound_to(to).map(|builtin| builtin.name()) {
                    Some("checkbuiltin") => {
                        code.asked.extend(reference.function_argument(0).map(|it| (program, it)));
                    }
                    Some("builtin_find") => code.asked.extend(named(0)),
                    Some("checkextension") => {
                        let name = reference.text_argument(0);
                        if name.is_some_and(|name| !builtins::offers(&code.table, name)) {
                            code.wary.insert(from);
                        }
                    }
                    _ => {}
                }
            }
        }
        code
    }

    fn functions(&self) -> impl Iterator<Item = (Node, &'a FunctionInfo)> {
        self.programs.iter().enumerate().flat_map(|(program, &(progs, _))| {
            progs.functions().iter().enumerate().map(move |(index, it)| ((program, index), it))
        })
    }

    /// The functions that `roots` lead to, without entering any of `barred`.
    fn reach(&self, roots: &[Node], barred: &BTreeSet<Node>) -> BTreeSet<Node> {
        let (mut reached, mut waiting) = (BTreeSet::new(), roots.to_vec());
        while let Some(node) = waiting.pop() {
            if !barred.contains(&node) && reached.insert(node) {
                waiting.extend(self.edges.get(&node).into_iter().flatten());
            }
        }
        reached
    }

    fn is_root(&self, name: &[u8]) -> bool {
        Kind::Hook.find(name).is_some_and(|hook| hook.row.status == Status::Implemented)
            || CALLED_PREFIXES.iter().any(|prefix| name.starts_with_str(prefix))
    }
}

impl Survey<'_> {
    pub(super) fn read_code(&mut self) {
        let programs: Vec<_> = self.programs.values().cloned().collect();
        let programs: Vec<&Progs> = programs.iter().map(|progs| &**progs).collect();
        let Some(main) = programs.first() else { return };
        let code = Code::new(&programs, builtins::table(Compat::of(main, &Default::default())));
        let classes = self.classes.clone();
        self.read(&code, |name| code.is_root(name) || classes.contains(name.as_bstr()), "");
        for (entry, place) in programs.into_iter().flat_map(surface::unsupported_in) {
            unsupported(&mut self.findings, entry).places.extend(place.map(|it| it.to_string()));
        }
    }

    pub(super) fn read_csqc(
        &mut self,
        progs: &Progs,
        table: Builtins<World>,
        entry_points: &[&str],
    ) {
        let is_root = |name: &[u8]| entry_points.iter().any(|it| it.as_bytes() == name);
        self.read(&Code::new(&[progs], table), is_root, "in CSQC, ");
    }

    /// `side` begins each message about the code.
    fn read(&mut self, code: &Code<'_>, is_root: impl Fn(&[u8]) -> bool, side: &str) {
        let roots = code.functions().filter(|(_, it)| !it.name.is_empty() && is_root(&it.name[..]));
        let roots: Vec<_> = roots.map(|(node, _)| node).collect();
        let (reached, open) =
            (code.reach(&roots, &BTreeSet::new()), code.reach(&roots, &code.wary));

        let draws = code.functions().any(|(_, function)| function.name == DEBUG_DRAWING.0);

        for (program, (progs, references)) in code.programs.iter().enumerate() {
            let reached_names: BTreeSet<_> = (reached.range((program, 0)..(program + 1, 0)))
                .map(|&(_, function)| &progs.functions()[function].name)
                .collect();
            for defect in progs.defects() {
                let is_reached = reached_names.contains(&defect.location.function);
                let severity = if is_reached { Severity::Error } else { Severity::Warning };
                let cause = format!("{side}{}", defect.cause);
                let finding = self.findings.add(severity, FindingKind::BadCode, &cause, &cause);
                finding.places.insert(defect.location.to_string());
            }

            // The calls that matter most come first among a finding's places.
            let mut calls: Vec<_> = references.iter().filter(|it| it.is_call()).collect();
            calls.sort_by_key(|call| !open.contains(&(program, call.caller())));
            for call in calls {
                let (from, callee) = ((program, call.caller()), &progs.functions()[call.callee()]);
                let Some(number) = callee.builtin() else { continue };
                let finding = match code.table.bound_to(callee) {
                    Some(builtin) => named_file(builtin.name()).and_then(|(asset, argument)| {
                        // id's `main` lists files for a packing tool, and never runs.
                        let is_live = progs.functions()[call.caller()].name != "main";
                        let name = call.text_argument(argument).filter(|_| is_live)?;
                        self.assets.want(asset, name, Severity::Warning, &mut self.findings)
                    }),
                    None => {
                        let asks = code.asked.contains(&(program, call.callee()));
                        let (severity, excuse) =
                            match (reached.contains(&from), open.contains(&from)) {
                                _ if draws && DEBUG_DRAWING.1.contains(&number) => {
                                    (Severity::Warning, ", but it is for SV_AddDebugPolygons")
                                }
                                (false, _) => (Severity::Warning, ", but nothing leads to a call"),
                                (true, true) if !asks => (Severity::Error, ""),
                                (true, _) => (Severity::Warning, ", but the game asks first"),
                            };
                        let name = callee.name.clone();
                        let subject = builtin_subject(number, &name);
                        let cause = quakec_vm::Cause::MissingBuiltin { number, name };
                        let message = format_args!("{side}{cause}{excuse}");
                        Some(self.findings.add(
                            severity,
                            FindingKind::MissingBuiltin,
                            &subject,
                            message,
                        ))
                    }
                };
                if let Some(finding) = finding {
                    // One place for each function is enough.
                    let location = call.location();
                    let prefix = format!("{} (", location.function);
                    if !finding.places.last().is_some_and(|last| last.starts_with(&prefix)) {
                        finding.places.insert(location.to_string());
                    }
                }
            }
        }
    }
}
