//! The table of builtins as a page of the manual, and as a header for a QuakeC compiler.

use quakec_vm::{Builtin, Type};

use super::{Builtins, table};
use crate::world::{Compat, World};

/// The parameters that a builtin writes to, which its Rust type does not show.
const WRITTEN: &[(&str, usize, &str)] = &[
    ("base64decode", 1, "__out"),
    ("find_list", 3, "__out"),
    ("findradius_list", 2, "__out"),
    ("getlightstyle", 1, "__out"),
    ("getnextmodelevent", 2, "__inout"),
    ("getnextmodelevent", 4, "__out"),
    ("getnextmodelevent", 5, "__out"),
    ("getmodeleventidx", 3, "__out"),
    ("getmodeleventidx", 4, "__out"),
    ("getmodeleventidx", 5, "__out"),
    ("processmodelevents", 2, "__inout"),
    ("respawnedict", 1, "__out"),
];

/// One builtin, with its type in NetQuake programs and in QuakeWorld's.
struct Row {
    number: u32,
    name: &'static str,
    netquake: String,
    quakeworld: String,
}

/// By name.
fn rows(netquake: &Builtins, is_header: bool) -> Vec<Row> {
    let quakeworld = table(Compat::QUAKEWORLD);
    let row = |builtin: &Builtin<World>| Row {
        number: builtin.number(),
        name: builtin.name(),
        netquake: type_of(builtin, is_header),
        quakeworld: type_of(quakeworld.named(builtin.name()).unwrap_or(builtin), is_header),
    };
    let mut rows: Vec<_> = netquake.iter().map(row).collect();
    rows.sort_by_key(|row| row.name.to_ascii_lowercase());
    rows
}

fn type_of(builtin: &Builtin<World>, is_header: bool) -> String {
    let signature = builtin.signature();
    let required = signature.required.iter().map(|kind| ("", kind));
    let optional = signature.optional.iter().map(|kind| ("optional ", kind));
    let parameter = |(place, (prefix, kind)): (usize, (&str, &Type))| {
        let written = WRITTEN.iter().find(|row| (row.0, row.1) == (builtin.name(), place));
        // No one function type fits every callback.
        let kind = if *kind == Type::Function { &Type::Variant } else { kind };
        let marks =
            format!("{prefix}{}", written.map_or(String::new(), |row| format!("{} ", row.2)));
        if is_header && !marks.is_empty() {
            // FTEQCC takes two types for one unless their parameters differ in type or name.
            return format!("{marks}{kind} {}{place}", marks.replace('_', "").replace(' ', "_"));
        }
        format!("{marks}{kind}")
    };
    let mut parameters: Vec<_> = required.chain(optional).enumerate().map(parameter).collect();
    parameters.extend(signature.variadic.then(|| "...".into()));
    // A declaration that starts with a dot would be a field's.
    let result = if signature.result == Type::Field { Type::Variant } else { signature.result };
    format!("{result}({})", parameters.join(", "))
}

/// A builtin's type, as QuakeC declares it.
pub fn builtin_type(builtin: &Builtin<World>) -> String {
    type_of(builtin, false)
}

/// A Markdown page that lists every builtin.
pub fn builtins_page() -> String {
    let table = table(Compat::NETQUAKE);
    let rows = rows(&table, false);
    let mut page = format!(
        "# Builtins\n\n\
         <!-- Made by `cargo xtask builtins` from the server's own table. -->\n\n\
         A program can call these {} builtins, which have FTE's names, numbers and results. One with\n\
         no number is declared `= #0` and bound by its name. Any other is an error when it is called,\n\
         and `checkbuiltin` tells beforehand. [builtins.qh](builtins.qh) declares them all for a current FTEQCC\n\
         (Debian's is too old). [Compatibility](compatibility.md) lists where they differ from FTE's.\n\n\
         | Name | Number | Type |\n| --- | --- | --- |\n",
        rows.len()
    );
    for Row { number, name, netquake, quakeworld } in rows {
        let number = if number == 0 { String::new() } else { number.to_string() };
        page += &format!("| `{name}` | {number} | `{netquake}`");
        if quakeworld != netquake {
            page += &format!("; in QuakeWorld `{quakeworld}`");
        }
        page += " |\n";
    }
    page + "\n## Extensions\n\n[What the engine has](engine.md#extensions) lists those that `checkextension` reports.\n"
}

/// A QuakeC header that declares every builtin, for a current FTEQCC.
pub fn builtins_header() -> String {
    let mut header = String::from(
        "// The builtins of the qs server. Made by `cargo xtask builtins`.\n\
         // Include it after the system globals and fields, and compile with `fteqcc -Tfte`.\n\
         // Define QUAKEWORLD first for a QuakeWorld program.\n\n\
         #pragma noref 1\n",
    );
    for Row { number, name, netquake, quakeworld } in rows(&table(Compat::NETQUAKE), true) {
        let [netquake, quakeworld] =
            [netquake, quakeworld].map(|t| format!("{t} {name} = #{number};\n"));
        header += &match netquake == quakeworld {
            true => netquake,
            false => format!("#ifdef QUAKEWORLD\n{quakeworld}#else\n{netquake}#endif\n"),
        };
    }
    header + "#pragma noref 0\n"
}

#[test]
fn the_header_names_a_parameter_that_is_optional_or_written() {
    let header = builtins_header();
    assert!(header.contains("\nfloat(optional float optional_0) fork = #210;\n"));
    assert!(header.contains("\nvoid*(string, __out int out_1) base64decode = #0;\n"));
}
