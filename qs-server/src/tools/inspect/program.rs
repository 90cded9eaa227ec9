//! What is in a compiled program.

use std::collections::BTreeMap;

use quakec_vm::{Definition, Progs};

use super::sheet::{Sheet, text};
use crate::builtins;
use crate::world::Compat;

pub(super) fn describe(progs: &Progs) -> Sheet {
    let mut sheet = Sheet::new("program");
    let made_for = match progs.crc() {
        5927 => "NetQuake",
        54730 => "QuakeWorld",
        22390 | 52195 => "a client",
        10020 => "a menu",
        _ => "an engine with other system definitions",
    };
    sheet.fact("version", progs.version()).fact("crc", progs.crc()).fact("made_for", made_for);
    sheet.fact("statements", progs.statement_count());

    let references = progs.references();
    let mut calls = vec![0_usize; progs.functions().len()];
    references.iter().filter(|it| it.is_call()).for_each(|call| calls[call.callee()] += 1);
    let all = || progs.functions().iter().zip(&calls).skip(1);
    let bodies = || all().filter(|(function, _)| function.builtin().is_none());

    let mut sources = BTreeMap::new();
    for (function, _) in bodies().filter(|(function, _)| !function.file.is_empty()) {
        *sources.entry(&function.file).or_insert(0) += 1;
    }
    let rows = sources.into_iter().map(|(file, functions)| [text(file), functions.into()]);
    sheet.list("sources", ["file", "functions"], rows);
    let rows = bodies().map(|(it, &calls)| [text(&it.name), text(&it.file), calls.into()]);
    sheet.list("functions", ["name", "file", "calls"], rows);

    let table = builtins::table(Compat::of(progs, &Default::default()));
    let rows = all().filter_map(|(it, &calls)| {
        Some([
            text(&it.name),
            it.builtin()?.into(),
            calls.into(),
            table.bound_to(it).is_some().into(),
        ])
    });
    sheet.list("builtins", ["name", "number", "calls", "implemented"], rows);

    let row = |it: &Definition| [text(&it.name), it.kind.to_string().into(), it.offset.into()];
    for (name, all) in [("globals", progs.globals()), ("fields", progs.fields())] {
        let named = all.iter().filter(|it| !it.name.is_empty() && it.name != "IMMEDIATE");
        sheet.list(name, ["name", "type", "offset"], named.map(row));
    }
    let rows =
        progs.defects().map(|it| [it.cause.to_string().into(), it.location.to_string().into()]);
    sheet.list("defects", ["cause", "place"], rows).show();
    sheet
}
