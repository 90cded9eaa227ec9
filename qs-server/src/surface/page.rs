//! The table as a page of the manual.

use super::{Entry, Kind, Status};

const STATUSES: [(Status, &str); 3] = [
    (Status::Implemented, "Implemented"),
    (Status::Meaningless, "No meaning on a server"),
    (Status::Unsupported, "Unsupported"),
];

const START: &str = "# What the engine has

<!-- Made by `cargo xtask builtins` from the server's own table. -->

This page lists the names by which a config, a mod or a player reaches the engine, other than
[builtins](builtins.md). What is unsupported gives one warning that says why, and a finding in
[`qs-cli check`](tools.md#check). To the engine, a name that is not here is the mod's own.
";

/// A kind's heading, and what its section starts with.
fn introduction(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Variable => (
            "Cvars",
            "[The console](console.md#cvars) says how to set them. An unsupported one warns when a \
             config or the mod sets it,\nunless to a value that asks for what qs does anyway.",
        ),
        Kind::Command => (
            "Commands",
            "[The console](console.md) gives their arguments. An unsupported one warns when it is \
             run, unless an alias or\nthe mod takes it.",
        ),
        Kind::ClientCommand => (
            "Client commands",
            "An unsupported one warns when a player sends it, and the player reads `Bad user command`.",
        ),
        Kind::Hook => {
            ("Hooks", "An unsupported one warns when a program that defines it is loaded.")
        }
        Kind::Field => (
            "Fields",
            "An unsupported one warns when a program whose code reads or writes it is loaded. \
             Declaring it is harmless.",
        ),
        Kind::Global => ("Globals", "An unsupported one warns as a field does."),
        Kind::InfoKey => (
            "Info keys",
            "An unsupported one warns when `infokey` finds it empty, or a player is given it.",
        ),
        Kind::Extension => (
            "Extensions",
            "`checkextension` is true of the implemented ones, in any case, and false of any other, \
             with no warning.\n`set pr_ext_NAME 0` hides one. Beside each are the builtins that it \
             needs.",
        ),
    }
}

fn code<'a>(words: impl Iterator<Item = &'a str>, between: &str) -> String {
    words.map(|word| format!("`{word}`")).collect::<Vec<_>>().join(between)
}

/// A line for each row, but one for neighbours that say the same.
fn table(kind: Kind, status: Status) -> String {
    let rows = kind.rows().into_iter().filter(|row| row.status == status);
    let names = rows.flat_map(|row| row.names().map(move |name| Entry { kind, name, row }));
    let entries: Vec<_> = names.filter(|&it| kind.find(it.name.as_bytes()) == Some(it)).collect();
    let says = |it: &Entry| (it.row.note, it.row.harmless);
    let lines = entries.chunk_by(|one, other| says(one) == says(other)).map(|alike| {
        let row = alike[0].row;
        let note = match (kind, status, row.harmless) {
            (Kind::Extension, Status::Implemented, _) => code(row.note.split_whitespace(), " "),
            (.., "") => row.note.into(),
            (.., values) => {
                format!("{} (no warning at {})", row.note, code(values.split(' '), " or "))
            }
        };
        format!("| {} | {note} |\n", code(alike.iter().map(|it| it.name), " "))
    });
    lines.collect()
}

/// A Markdown page that lists each cvar, command, hook, field, global, info key and extension that
/// the server knows of, and whether it has it.
pub fn surface_page() -> String {
    let headings = STATUSES.map(|(_, heading)| heading).join(" | ");
    let mut counts = format!("\n| Names | {headings} |\n| --- | --- | --- | --- |\n");
    let mut sections = String::new();
    for kind in Kind::ALL {
        let (title, text) = introduction(kind);
        counts += &format!("| [{title}](#{}) |", title.to_lowercase().replace(' ', "-"));
        sections += &format!("\n## {title}\n\n{text}\n");
        for (status, heading) in STATUSES {
            let count = kind.entries().iter().filter(|it| it.row.status == status).count();
            counts += &format!(" {count} |");
            if count > 0 {
                let column = if status == Status::Implemented { "Notes" } else { "Because" };
                sections += &format!("\n| {heading} | {column} |\n| --- | --- |\n");
                sections += &table(kind, status);
            }
        }
        counts += "\n";
    }
    [START, &counts, &sections].concat()
}
