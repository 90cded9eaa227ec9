//! Turns a list of calls into a program. Any text is such a list.
//!
//! | Line, with tabs between its words | Meaning |
//! | --- | --- |
//! | `sprintf %d 7` | A call. Each word is taken as the type that the builtin wants. |
//! | `.origin $0 1 2 3` | Sets an entity's field. `$0` is the latest result of the wanted type. |
//! | `:touch` | Later lines belong to this function. The first are in `worldspawn`. |
//!
//! An unknown name stands for some known one, and `\n` in a string is a line end.

use std::fmt::Write;
use std::sync::LazyLock;

use bstr::ByteSlice;
use quakec_vm::library::{parse_float, parse_int};

use crate::assembler::{Format, assemble};
use crate::fixtures;

const MOST_LINES: usize = 64;
const KEPT_RESULTS: usize = 4;
const FUNCTIONS: &str = "worldspawn StartFrame EndFrame PutClientInServer ClientConnect \
    ClientDisconnect SetNewParms SetChangeParms PlayerPreThink PlayerPostThink think touch blocked \
    SendEntity customizeentityforclient";
/// What stands for each of the first of those in CSQC.
const CSQC_FUNCTIONS: &str = "CSQC_Init StartFrame CSQC_UpdateView CSQC_Ent_Update CSQC_Input_Frame \
    CSQC_Ent_Remove CSQC_Parse_Event CSQC_Parse_TempEntity CSQC_Parse_Print CSQC_Parse_StuffCmd";
const GLOBALS: &str =
    "entity self; entity other; entity msg_entity; float time; float fuel; float spent
    vector v_forward; vector v_right; vector v_up; pointer address";
const FIELDS: [(&str, &str); 6] = [
    (
        "float",
        "modelindex frame skin effects colormap movetype solid flags nextthink health gravity",
    ),
    (
        "float",
        "hull ltime bouncefactor ideal_yaw yaw_speed fixangle frame1time skeletonindex tag_index",
    ),
    ("float", "SendFlags Version pvsflags dimension_see dimension_seen alpha scale team maxspeed"),
    ("vector", "origin velocity angles avelocity mins maxs view_ofs v_angle gravitydir movement"),
    ("string", "classname model message netname"),
    (
        "entity",
        "owner groundentity chain aiment enemy goalentity view2 tag_entity viewmodelforclient",
    ),
];
const KINDS: [&str; 6] = ["float", "vector", "string", "entity", "int", "pointer"];

/// A builtin or a field: its name, the type of its result, and those of its parameters.
struct Shape {
    name: String,
    result: &'static str,
    parameters: Vec<&'static str>,
}

/// `...` stands for any type.
fn kind(declared: &str) -> &'static str {
    match declared.split_whitespace().last().unwrap_or("...") {
        "void*" => "pointer",
        word if word.starts_with('.') && word != "..." => "field",
        word => KINDS.into_iter().find(|kind| word.ends_with(kind)).unwrap_or("..."),
    }
}

fn shape(line: &str) -> Option<Shape> {
    let (result, rest) = line.split_once(" = #")?.0.split_once('(')?;
    let (parameters, name) = rest.split_once(") ")?;
    let parameters = parameters.split_terminator(", ").map(kind).collect();
    Some(Shape { name: name.into(), result: kind(result), parameters })
}

static BUILTINS: LazyLock<Vec<Shape>> =
    LazyLock::new(|| include_str!("../../docs/builtins.qh").lines().filter_map(shape).collect());

/// The client's own, and then the server's.
static CSQC_BUILTINS: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let row = |line: &str| match line.split('`').collect::<Vec<_>>()[..] {
        ["| ", name, _, kind, _] => shape(&format!("{kind} {name} = #0")),
        _ => None,
    };
    let own = include_str!("../../docs/csqc-builtins.md").lines().filter_map(row);
    own.chain(include_str!("../../docs/builtins.qh").lines().filter_map(shape)).collect()
});

static FIELD_SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let callbacks = ("function", "think touch blocked SendEntity customizeentityforclient");
    let shapes = FIELDS.into_iter().chain([callbacks]).flat_map(|(kind, names)| {
        names.split(' ').map(move |name| Shape {
            name: name.into(),
            result: kind,
            parameters: vec![],
        })
    });
    shapes.collect()
});

fn choose<'a, T>(all: &'a [T], name: impl Fn(&T) -> &str, wanted: &[u8]) -> &'a T {
    let hash = || wanted.iter().fold(0, |sum, &byte| (sum * 31 + usize::from(byte)) % all.len());
    all.iter().find(|it| name(it).as_bytes() == wanted).unwrap_or_else(|| &all[hash()])
}

/// A function that is named as a field gets a name of its own.
fn function(word: &[u8]) -> String {
    let all: Vec<_> = FUNCTIONS.split(' ').collect();
    let name = choose(&all, |name| name, word);
    let is_field = FIELD_SHAPES.iter().any(|field| field.name == *name);
    if is_field { format!("on_{name}") } else { name.to_string() }
}

#[derive(Default)]
struct Writer {
    is_csqc: bool,
    declarations: String,
    /// How many results of each of `KINDS` there have been.
    results: [usize; KINDS.len()],
}

impl Writer {
    /// The store that moves a value, and its operand.
    fn value(&self, kind: &str, word: &[u8]) -> (&'static str, String) {
        let numbers = word.split_str(" ").map(|it| it.to_str().ok()?.parse::<f32>().ok());
        let kind = match (kind, word, numbers.collect::<Option<Vec<_>>>().map(|it| it.len())) {
            ("...", [b'$', letter @ b'a'..=b'z', ..], _) => {
                KINDS.into_iter().find(|kind| kind.as_bytes()[0] == *letter).unwrap_or("float")
            }
            ("...", [b':', ..], _) => "function",
            ("...", _, Some(1)) => "float",
            ("...", _, Some(3)) => "vector",
            ("...", ..) => "string",
            _ => kind,
        };
        let operand = match (KINDS.iter().position(|it| *it == kind), kind, word) {
            (Some(at), _, [b'$', .., back @ b'0'..=b'9']) => {
                let latest = self.results[at].wrapping_sub(1 + usize::from(back - b'0'));
                format!("{kind}{}", latest % KEPT_RESULTS)
            }
            (_, "entity", b"self" | b"other") => word.as_bstr().to_string(),
            (_, "field", _) => choose(&FIELD_SHAPES, |it| &it.name, word).name.clone(),
            (_, "function", _) => function(word.strip_prefix(b":").unwrap_or(word)),
            (_, "float", _) => format!("{:#x}", parse_float(word).to_bits()),
            (_, "vector", _) => {
                let mut axes = word.split_str(" ").map(parse_float);
                let [x, y, z] = [(); 3].map(|()| axes.next().unwrap_or(0.0));
                format!("'{x},{y},{z}'")
            }
            (_, "string", _) => {
                let bytes = word.replace("\\n", "\n");
                format!("\"{}\"", bytes.iter().map(|it| format!("%{it:02x}")).collect::<String>())
            }
            _ => format!("{:#x}", parse_int(word)),
        };
        (if kind == "vector" { "STORE_V" } else { "STORE_F" }, operand)
    }

    fn assignment(&self, name: &[u8], words: &[&[u8]]) -> String {
        let Shape { name, result, .. } = choose(&FIELD_SHAPES, |it| &it.name, name);
        let word = |at| words.get(at).copied().unwrap_or(&b"$0"[..]);
        let ((_, entity), (store, value)) =
            (self.value("entity", word(0)), self.value(result, word(1)));
        format!("ADDRESS {entity} {name} address; {} {value} address\n", store.replace('_', "P_"))
    }

    fn call(&mut self, name: &[u8], words: &[&[u8]]) -> String {
        let Shape { name, result, parameters } =
            choose(if self.is_csqc { &CSQC_BUILTINS } else { &BUILTINS }, |it| &it.name, name);
        let declaration = format!("builtin {name} 0;");
        if !self.declarations.contains(&declaration) {
            self.declarations += &declaration;
        }
        let mut code = String::new();
        for (at, word) in words.iter().enumerate() {
            let (store, value) = self.value(parameters.get(at).unwrap_or(&"..."), word);
            write!(code, "{store} {value} arg{at}; ").unwrap();
        }
        write!(code, "CALL{} {name}", words.len()).unwrap();
        if let Some(at) = KINDS.iter().position(|kind| kind == result) {
            self.results[at] += 1;
            let (store, kept) = self.value(result, b"$0");
            write!(code, "; {store} ret {kept}").unwrap();
        }
        code + "\n"
    }
}

/// With `apart`, each line is a function of its own, `line0` and so on.
pub(crate) fn program(list: &[u8], apart: bool) -> Vec<u8> {
    assemble(&source(Writer::default(), list, apart)).file(Format::Version6)
}

/// The same for a client. Its functions may go by either side's names.
pub(crate) fn csqc(list: &[u8]) -> Vec<u8> {
    let names = || FUNCTIONS.split(' ').zip(CSQC_FUNCTIONS.split(' '));
    let list = names().fold(list.to_vec(), |list, (server, client)| list.replace(client, server));
    let source = source(Writer { is_csqc: true, ..Writer::default() }, &list, false);
    let source = names().fold(source, |source, (server, client)| source.replace(server, client));
    let fields = ".float entnum; .float drawmask; float input_timelength; vector input_movevalues;";
    assemble(&format!("{fields}{source}")).file(Format::Version6)
}

/// A list for each of the client's own builtins, after `opening`.
pub(crate) fn seeds_of_csqc(opening: &str) -> Vec<Vec<u8>> {
    let call = |it: &Shape| {
        let words = it.parameters.iter().map(|&kind| if kind == "entity" { "\t$0" } else { "\t1" });
        format!("{opening}{}{}\n", it.name, words.collect::<String>()).into()
    };
    CSQC_BUILTINS[..CSQC_BUILTINS.len() - BUILTINS.len()].iter().map(call).collect()
}

fn source(mut writer: Writer, list: &[u8], apart: bool) -> String {
    let mut bodies: Vec<_> =
        FUNCTIONS.split(' ').map(|name| (function(name.as_bytes()), String::new())).collect();
    let mut current = 0;
    for line in list.split_str("\n").take(MOST_LINES) {
        let words: Vec<_> = line.split_str("\t").take(9).collect();
        let code = match words[0] {
            [] => continue,
            [b':', name @ ..] => {
                let name = function(name);
                current = bodies.iter().position(|body| body.0 == name).unwrap();
                continue;
            }
            [b'.', name @ ..] => writer.assignment(name, &words[1..]),
            name => writer.call(name, &words[1..]),
        };
        if apart {
            current = bodies.len();
            bodies.push((format!("line{}", current - FUNCTIONS.split(' ').count()), String::new()));
        }
        bodies[current].1 += &code;
    }

    let mut source = format!("{GLOBALS}; {}\n", writer.declarations);
    FIELD_SHAPES.iter().for_each(|it| write!(source, ".{} {};", it.result, it.name).unwrap());
    for kind in KINDS {
        (0..KEPT_RESULTS).for_each(|at| write!(source, "{kind} {kind}{at};").unwrap());
    }
    for (name, code) in bodies {
        // The fuel ends the recursions that would otherwise take a whole runaway budget.
        let guard = "ADD_F fuel 1 fuel; GT_F fuel 300 spent; IFNOT spent #2; RETURN 1";
        writeln!(source, "fn {name}; {guard}\n{code}RETURN 1").unwrap();
    }
    source
}

/// The calls and assignments in a line of QuakeC, with their literal arguments, innermost first.
fn harvest(line: &str) -> String {
    static TOKEN: LazyLock<regex_lite::Regex> = LazyLock::new(|| {
        regex_lite::Regex::new(r#""(\\.|[^"])*"|'[^']*'|-?\d[\d.]*|\.\w+ =|\w+\(?"#).unwrap()
    });
    let mut lines: Vec<String> = Vec::new();
    for token in TOKEN.find_iter(line).map(|it| it.as_str()) {
        match (token.strip_suffix('('), token.strip_suffix(" ="), lines.last_mut()) {
            (Some(name), ..) if BUILTINS.iter().any(|it| it.name == name) => {
                lines.push(name.into())
            }
            (_, Some(field), _) => lines.push(format!("{field}\t$0")),
            (None, _, Some(call)) if token.starts_with(char::is_alphabetic) => *call += "\t$0",
            (None, _, Some(call)) => {
                *call += &format!("\t{}", token.trim_matches(['"', '\'']).replace("\\\"", "\""))
            }
            _ => {}
        }
    }
    lines.into_iter().rev().map(|line| line + "\n").collect()
}

/// Lists made of the QuakeC in some folders, each after `opening`.
pub(crate) fn seeds(folders: &[&str], opening: &str) -> Vec<Vec<u8>> {
    let lists = fixtures::all(folders, "qc").into_iter().flat_map(|source| {
        let calls: String = source.to_str_lossy().lines().map(harvest).collect();
        let lines: Vec<_> = calls.split_inclusive('\n').collect();
        lines
            .chunks(16)
            .map(|lines| format!("{opening}{}", lines.concat()).into())
            .collect::<Vec<_>>()
    });
    lists.collect()
}
