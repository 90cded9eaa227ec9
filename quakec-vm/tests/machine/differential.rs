//! Holds the optimised machine and the JIT equal to the plain one on generated programs.
//!
//! The plain one lays memory out differently, so no program here looks at a pointer's value, nor at the
//! two words that follow a scalar into a parameter or a result.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;
use quakec_vm::{Config, Entity, Variant};

use crate::rig::{both, seeded};

const FUNCTIONS: usize = 4;
const LEAVES: usize = 2;
const LABELS: usize = 3;
const GLOBALS: &str = "float x = 3; float y; vector u = '1,2,3'; float after; int i = 5i; int j
    entity e; pointer p = &y; .float health; .vector origin; .float frame; .function think; .float nextthink
    entity self; float time = 1; function callee = 1i; string s = \"ab\"; float limit = 4
    vector table = '4,5,6'; int which";

/// Mostly `a` and `t`, so that one statement often reads what the last one wrote.
fn variable() -> impl Strategy<Value = &'static str> + Clone {
    select(&["a", "a", "t", "t", "t", "b", "x", "y", "v+1", "u+2"][..])
}

fn scalar() -> impl Strategy<Value = &'static str> + Clone {
    prop_oneof![4 => variable(), 1 => select(&["0", "1", "-2.5", "7", "limit"][..])]
}

fn vector() -> impl Strategy<Value = &'static str> + Clone {
    select(&["v", "v", "v", "u", "u", "u+1"][..])
}

/// `template` with each `$` replaced by a word.
fn fill<const N: usize>(template: &str, words: [&str; N]) -> String {
    words.iter().fold(template.into(), |text: String, word| text.replacen('$', word, 1))
}

fn arithmetic() -> impl Strategy<Value = String> {
    let floats =
        select(&["ADD_F", "SUB_F", "MUL_F", "DIV_F", "BITAND_F", "LT_F", "GE_F", "OR_F"][..]);
    let ints = select(&["ADD_I", "SUB_I", "MUL_I", "BITAND_I", "LT_I"][..]);
    let int = select(&["i", "j"][..]);
    let of = |template| move |(a, b, c)| fill(template, [a, b, c]);
    prop_oneof![
        6 => (floats, scalar(), scalar(), variable())
            .prop_map(|(op, a, b, c)| fill("$ $ $ $", [op, a, b, c])),
        2 => (ints, int.clone(), select(&["i", "j", "3i"][..]), int)
            .prop_map(|(op, a, b, c)| fill("$ $ $ $", [op, a, b, c])),
        2 => (scalar(), variable()).prop_map(|(a, b)| fill("STORE_F $ $", [a, b])),
        1 => (vector(), vector()).prop_map(|(a, b)| fill("STORE_V $ $", [a, b])),
        1 => (vector(), vector(), vector()).prop_map(of("ADD_V $ $ $")),
        1 => (vector(), vector(), vector()).prop_map(of("SUB_V $ $ $")),
        1 => (vector(), scalar(), vector()).prop_map(of("MUL_VF $ $ $")),
        1 => (scalar(), vector(), vector()).prop_map(of("MUL_FV $ $ $")),
        1 => (vector(), vector(), variable()).prop_map(of("MUL_V $ $ $")),
    ]
}

fn access() -> impl Strategy<Value = String> {
    let entity = || select(&["e", "e", "#0", "99i"][..]);
    let of = |template| move |(a, b)| fill(template, [a, b]);
    prop_oneof![
        (entity(), variable()).prop_map(of("LOAD_F $ health $")),
        (entity(), vector()).prop_map(of("LOAD_V $ origin $")),
        (entity(), scalar()).prop_map(of("ADDRESS $ health p; STOREP_F $ p")),
        (entity(), vector()).prop_map(of("ADDRESS $ origin p; STOREP_V $ p")),
        (entity(), scalar()).prop_map(of("STOREF_F $ origin_y $")),
        variable().prop_map(|to| fill("LOADP_F p #0 $", [to])),
        (select(&["x", "y"][..]), scalar()).prop_map(of("GLOBALADDRESS $ #0 p; STOREP_F $ p")),
    ]
}

/// What compiled code treats specially.
fn special() -> impl Strategy<Value = String> {
    let of = |template| move |(a, b)| fill(template, [a, b]);
    let unary = select(&["floor", "ceil", "sin", "rint"][..]);
    let text = select(&["s", "\"ab\"", "\"ac\"", "#0", "0x80000063"][..]);
    prop_oneof![
        (unary, scalar(), variable()).prop_map(|(f, a, to)| format!("CALL1H {f} {a}; STORE_F ret {to}")),
        (scalar(), scalar()).prop_map(of("CALL2H min $ $; STORE_F ret t")),
        (vector(), vector()).prop_map(of("CALL1H normalize $; STORE_V ret $")),
        (text, variable()).prop_map(of("EQ_S s $ $")),
        Just("CALL2H strcat s \"c\"; STORE_S ret s".into()),
        (scalar(), scalar()).prop_map(of("ADDRESS e health p; ADD_F $ 1 t; STOREP_F t p; STORE_F $ t")),
        (vector(), scalar()).prop_map(of("ADDRESS e origin p; CALL0 count; STOREP_V $ p; STORE_F $ t")),
        (scalar(), variable()).prop_map(of("GLOBALADDRESS limit #0 p; STOREP_F $ p; STORE_F limit $")),
        (scalar(), variable())
            .prop_map(of("BITAND_I i 3i which; BOUNDCHECK which #3; GLOBALADDRESS table which p; STOREP_F $ p; LOADA_F table which $")),
        (0..FUNCTIONS, scalar()).prop_map(|(f, a)| format!("STORE_ENT e self; STATE {a} f{f}")),
        (0..FUNCTIONS, scalar()).prop_map(|(f, a)| format!("STORE_FNC f{f} callee; CALL1H callee {a}")),
        (scalar(), scalar())
            .prop_map(of("SWITCH_F $ #5; STORE_F 1 t; GOTO #5; STORE_F x t; GOTO #3; CASE 7 #-4; CASERANGE 0 $ #-3")),
        (scalar(), scalar()).prop_map(of("LT_F $ 2 after; IFNOT after #2; LT_F 1 $ y; AND_F after y after; IFNOT after #2; STORE_F 7 x")),
        (scalar(), scalar()).prop_map(of("LT_F $ 2 t; IF t #2; LT_F 1 $ b; OR_F t b t; IF t #2; STORE_F 7 x")),
        variable().prop_map(|to| fill("RAND0 #0 #0 $", [to])),
        (0..LEAVES, scalar(), variable())
            .prop_map(|(leaf, a, to)| format!("CALL1H leaf{leaf} {a}; STORE_F ret {to}")),
    ]
}

/// A function that can be inlined, or can run with no frame.
fn leaf() -> impl Strategy<Value = Vec<String>> {
    let leaves = scalar().prop_map(|a| format!("LT_F {a} 2 t; IFNOT t #2; RETURN {a}"));
    prop::collection::vec(prop_oneof![3 => arithmetic(), 2 => access(), 1 => leaves], 0..6)
}

fn control() -> impl Strategy<Value = String> {
    let test = select(&["EQ_F", "NE_F", "LT_F", "GT_F", "LE_F", "AND_F"][..]);
    let branch = select(&["IF", "IFNOT", "IF_F", "IFNOT_F"][..]);
    prop_oneof![
        4 => (test, scalar(), scalar(), variable(), branch.clone(), 0..LABELS)
            .prop_map(|(op, a, b, c, branch, to)| format!("{op} {a} {b} {c}; {branch} {c} >l{to}")),
        // Lands within whatever follows, fused or not.
        2 => (branch, scalar()).prop_map(|(branch, a)| format!("{branch} {a} #2; STORE_F x y")),
        5 => (0..FUNCTIONS, scalar(), variable())
            .prop_map(|(f, a, to)| format!("CALL1H f{f} {a}; STORE_F ret {to}")),
        1 => (0..FUNCTIONS, scalar()).prop_map(|(f, a)| format!("CALL2H invoke f{f} {a}")),
        1 => (0..FUNCTIONS).prop_map(|f| format!("STORE_F 1 arg0; CALL1H attempt f{f}; STORE_V #0 arg0")),
        1 => scalar().prop_map(|a| format!("RETURN {a}")),
        6 => scalar().prop_map(|a| format!("CALL1H log {a}")),
    ]
}

fn oddity() -> impl Strategy<Value = String> {
    prop_oneof![
        3 => (300..600usize).prop_map(|count| "ADD_F y 1 y;".repeat(count)),
        2 => (0..FUNCTIONS, scalar()).prop_map(|(f, a)| format!("ADD_F stray{f} {a} stray{f}")),
        2 => scalar().prop_map(|a| format!("GLOBALADDRESS b #0 p; STOREP_F {a} p; GLOBALADDRESS y #0 p")),
        2 => Just("CALL0 fork".into()),
        1 => select(&["#212", "ADD_F t #99999 t", "IF t #99999", "CALL0 refuse"][..]).prop_map(String::from),
    ]
}

/// A function's statements, and the place of each label among them.
fn body() -> impl Strategy<Value = (bool, Vec<String>, [usize; LABELS])> {
    let step = prop_oneof![40 => arithmetic(), 12 => access(), 25 => control(), 25 => special(), 2 => oddity()];
    (prop::bool::weighted(0.8), prop::collection::vec(step, 0..20), [0..20usize, 8..20, 14..20])
}

fn source(
    overlap: bool,
    leaves: [Vec<String>; LEAVES],
    bodies: [(bool, Vec<String>, [usize; LABELS]); FUNCTIONS],
) -> String {
    let mut source = format!("{GLOBALS}\nfloat fuel; {}\n", if overlap { "overlap" } else { "" });
    for (leaf, steps) in leaves.iter().enumerate() {
        let inner = if leaf > 0 { "CALL1H leaf0 b; STORE_F ret b" } else { "" };
        writeln!(source, "fn leaf{leaf} a / t b v:3; STORE_F a b; {inner}").unwrap();
        writeln!(source, "STORE_F x t; STORE_V u v; {}; RETURN t", steps.join("\n")).unwrap();
    }
    for (f, (sets_locals, steps, labels)) in bodies.iter().enumerate() {
        writeln!(source, "fn f{f} a / t b v:3 stray{f}").unwrap();
        if *sets_locals {
            source += "STORE_F a t; STORE_F 2 b; STORE_V u v\n";
        }
        // Ends most recursions, so that programs also return.
        source += "ADD_F fuel 1 fuel; GT_F fuel 12 after; IFNOT after #2; RETURN a\n";
        for place in 0..20 {
            for label in (0..LABELS).filter(|&label| labels[label] == place) {
                write!(source, "l{label}:;").unwrap();
            }
            let step = steps.get(place).map_or("", String::as_str);
            // Only this function's locals and earlier ones have names yet.
            let is_ahead = (f + 1..FUNCTIONS).any(|later| step.contains(&format!("stray{later}")));
            writeln!(source, "{}", if is_ahead { "" } else { step }).unwrap();
        }
        source += "CALL1H log t; RETURN t\n";
    }
    source
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_optimisations_cannot_be_observed(overlap: bool, leaves in [leaf(), leaf()], bodies in [body(), body(), body(), body()]) {
        // Compiled code runs only while much of the budget is left.
        let config = Config::default().runaway_budget(900).max_entities(2);
        both(&source(overlap, leaves, bodies), config, |rig| {
            let (entity, watch) = (rig.vm.add_entity().unwrap(), rig.vm.watch().unwrap());
            let [e, fuel] = ["e", "fuel"].map(|name| rig.vm.global::<Variant>(name).unwrap());
            let health = rig.vm.field::<f32>("health").unwrap();
            rig.vm.store(e.cast(), entity);
            rig.vm.watch_field(watch, health);
            rig.vm.protect(Entity::WORLD, true);
            let mut seen = String::new();
            for f in (0..FUNCTIONS).cycle().take(3 * FUNCTIONS) {
                rig.vm.store(fuel.cast(), 0f32);
                let mut outcome = rig.call(&format!("f{f}"), &[Variant::of(f as f32)]);
                if let Some(thread) = rig.witness.threads.pop() {
                    outcome = outcome.and(rig.vm.resume(&mut rig.witness, thread, 1f32));
                }
                rig.witness.threads.drain(..).for_each(|thread| rig.vm.discard(thread));
                let globals = ["x", "y", "u", "i", "j"].map(|name| rig.global::<u32>(name));
                let (written, transcript) = (rig.vm.take_written(watch), rig.transcript(outcome));
                let fields = &rig.vm.entity_words(entity)[..4];
                writeln!(seen, "{transcript} {globals:?} {fields:?} {written:?}").unwrap();
            }
            seen
        });
    }
}
