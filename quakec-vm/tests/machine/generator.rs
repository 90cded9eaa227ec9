//! Makes a program of any bytes, and holds the optimised machine and the JIT equal to the plain one
//! on it. The property test and the fuzzer share this.
//!
//! Its programs make NaNs and leave threads asleep, and a snapshot follows each call. Half of them
//! also let pointers stray and read scalars as vectors. The rest must behave as with the file's own
//! layout of locals too.

use std::fmt::Write;

use quakec_vm::{Config, Entity, Variant};

use crate::rig::{Rig, alike, both};

const FUNCTIONS: usize = 4;
const LEAVES: usize = 2;
const LABELS: usize = 3;
const STEPS: usize = 20;
const GLOBALS: &str = "builtin memcpy 0; builtin sprintf 0; float x = 3; float y; vector u = '1,2,3'; float after; int i = 5i; int j
    entity e; pointer p = &y; .float health; .vector origin; .float frame; .function think; .float nextthink
    entity self; float time = 1; function callee = 1i; string s = \"ab\"; float limit = 4
    vector table = '4,5,6'; int which; long wide = 9l; double fine = 0.5d; float fuel";

/// A line is a rule: a name, then its choices. `{name}` in a choice stands for any of that rule's.
/// Variables are mostly `a` and `t`, so that one statement often reads what the last one wrote.
const GRAMMAR: &str = r#"
var: a | a | t | t | t | b | x | y | v+1 | u+2
num: {var} | {var} | {var} | {var} | {constant} | {var} | {odd}
odd: {constant} | inf | 0x7fc00001 | 0xffc00002 | 0x7f800003 | 0xff800004
constant: 0 | 1 | -2.5 | 7 | limit | 3e9 | -0 | 1e38
vec: v | v | v | u | u | u+1
ivar: i | j
int: i | j | i | j | 3i | 0i | -1i | 33i | 0x80000000
long: wide | wide | 0l | -1l | -9223372036854775808l
double: fine | fine | 0d | -2.5d | 1e300d | 9218868437227405313l | -2l
ent: e | e | #0 | 99i
text: s | "ab" | "ac" | "" | #0 | 0x80000063
f: f0 | f1 | f2 | f3
label: >l0 | >l1 | >l2
branch: IF | IFNOT | IF_F | IFNOT_F
test: EQ_F | NE_F | LT_F | GT_F | LE_F | GE_F | AND_F | OR_F

arithmetic: {float} | {float} | {float} | {float} | {store} | {store} | {vector} | {vector} | {integer} | {mixed} | {wide}
float: {float-op} {num} {num} {var}
float-op: ADD_F | SUB_F | MUL_F | DIV_F | ADD_F | SUB_F | MUL_F | BITAND_F | BITOR_F | {test}
store: STORE_F {num} {var} | STORE_F {num} {var} | STORE_V {vec} {vec} | NOT_F {num} #0 {var} | {modify} {num} {var}
modify: MULSTORE_F | DIVSTORE_F | ADDSTORE_F | SUBSTORE_F | BITSETSTORE_F | BITCLRSTORE_F
vector: ADD_V {vec} {vec} {vec} | SUB_V {vec} {vec} {vec} | MUL_VF {vec} {num} {vec} | MUL_FV {num} {vec} {vec}
vector: MUL_V {vec} {vec} {var} | DIV_VF {vec} {num} {vec} | EQ_V {vec} {vec} {var} | NE_V {vec} {vec} {var}
vector: NOT_V {vec} #0 {var} | MUL_VI {vec} {int} {vec} | ADDSTORE_V {vec} {vec} | MULSTORE_VF {num} {vec}
integer: {int-op} {int} {int} {ivar} | {int-op} {int} {int} {ivar} | NOT_I {int} #0 {ivar}
int-op: ADD_I | SUB_I | MUL_I | DIV_I | BITAND_I | BITOR_I | BITXOR_I | LSHIFT_I | RSHIFT_I | RSHIFT_U | DIV_U
int-op: EQ_I | NE_I | LT_I | LE_I | GT_I | GE_I | LT_U | LE_U | AND_I | OR_I | BITEXTEND_I | BITEXTEND_U | BITCOPY_I
mixed: {of-both}_IF {int} {num} {var} | {of-both}_FI {num} {int} {var}
mixed: {to-int}_IF {int} {num} {ivar} | {to-int}_FI {num} {int} {ivar}
mixed: CONV_ITOF {int} #0 {var} | CONV_FTOI {num} #0 {ivar} | CONV_UF {int} #0 {var} | CONV_FU {num} #0 {ivar}
mixed: STORE_IF {int} {var} | STORE_FI {num} {ivar}
of-both: ADD | SUB | MUL | DIV
to-int: EQ | NE | LT | LE | GT | GE | AND | OR | BITAND | BITOR
wide: {long-op} {long} {long} wide | {long-test} {long} {long} {ivar} | LSHIFT_I64I {long} {int} wide
wide: {of-both}_D {double} {double} fine | LT_D {double} {double} {ivar} | CONV_II64 {int} #0 wide
wide: CONV_I64F {long} #0 {var} | CONV_FD {num} #0 fine | CONV_DF {double} #0 {var} | CONV_DI64 {double} #0 wide
long-op: ADD_I64 | MUL_I64 | DIV_I64 | DIV_U64 | BITXOR_I64
long-test: LT_I64 | LE_U64 | EQ_I64

access: LOAD_F {ent} health {var} | LOAD_V {ent} origin {vec} | LOADP_F p #0 {var}
access: ADDRESS {ent} health p; STOREP_F {num} p | ADDRESS {ent} origin p; STOREP_V {vec} p
access: STOREF_F {ent} origin_y {num} | STOREF_V {ent} origin {vec} | GLOBALADDRESS {addressed} #0 p; STOREP_F {num} p
access: ADDRESS {ent} health p; {of-both}STOREP_F {num} p {var}
addressed: x | y

special: CALL1H {unary} {num}; STORE_F ret {var} | CALL2H {binary} {num} {num}; STORE_F ret t
special: STORE_F {num} arg2; CALL3H bound {num} {num}; STORE_F ret {var}
special: CALL1H normalize {vec}; STORE_V ret {vec} | CALL1H vlen {vec}; STORE_F ret {var}
special: EQ_S s {text} {var} | NOT_S {text} #0 {var} | CALL2H strcat s "c"; STORE_S ret s
special: ADDRESS e health p; ADD_F {num} 1 t; STOREP_F t p; STORE_F {num} t
special: ADDRESS e origin p; CALL0 count; STOREP_V {vec} p; STORE_F {num} t
special: GLOBALADDRESS limit #0 p; STOREP_F {num} p; STORE_F limit {var}
special: BITAND_I i 3i which; BOUNDCHECK which #3; GLOBALADDRESS table which p; STOREP_F {num} p; LOADA_F table which {var}
special: STORE_ENT e self; STATE {num} {f} | STORE_FNC {f} callee; CALL1H callee {num}
special: SWITCH_F {num} #5; STORE_F 1 t; GOTO #5; STORE_F x t; GOTO #3; CASE 7 #-4; CASERANGE 0 {num} #-3
special: LT_F {num} 2 after; IFNOT after #2; LT_F 1 {num} y; AND_F after y after; IFNOT after #2; STORE_F 7 x
special: LT_F {num} 2 t; IF t #2; LT_F 1 {num} b; OR_F t b t; IF t #2; STORE_F 7 x
special: RAND0 #0 #0 {var} | CALL1H leaf0 {num}; STORE_F ret {var} | CALL1H leaf1 {num}; STORE_F ret {var}
special: CALL2H sprintf "%25200s" "x"; CALL2H sprintf "%25200s" "y"; STORE_S ret s
unary: floor | ceil | sin | cos | rint | sqrt | fabs
binary: min | max

control: {jump} | {jump} | {jump} | {call} | {call} | {call} | {call} | {log} | {log} | {log} | {log} | {log}
control: {branch} {num} #2; STORE_F x y | {int-op} {int} {int} j; IF j {label} | RETURN {num}
control: CALL2H invoke {f} {num} | STORE_F 1 arg0; CALL1H attempt {f}; STORE_V #0 arg0
jump: {test} {num} {num} t; {branch} t {label} | {test} {num} {num} x; {branch} x {label}
call: CALL1H {f} {num}; STORE_F ret {var}
log: CALL1H logi {num}

oddity: {long-run} | ADD_F stray0 {num} stray0 | CALL0 fork | CALL0 sleep | {fault}
oddity: GLOBALADDRESS b #0 p; STOREP_F {num} p; GLOBALADDRESS y #0 p
fault: #212 | ADD_F t #99999 t | IF t #99999 | CALL0 refuse

step: {arithmetic} | {arithmetic} | {arithmetic} | {arithmetic} | {access} | {control} | {control} | {control}
step: {special} | {special} | {seldom} | {rarer}
rarer: {stray} | {stray} | {stray} | CALL0 fork
seldom: {special} | {access} | {special} | {oddity}
leaf: {arithmetic} | {arithmetic} | {arithmetic} | {access} | {access} | LT_F {num} 2 t; IFNOT t #2; RETURN {num}
leaf: {rarer}

stray: {aim}; {reach} | {aim}; {reach} | {aim}; {reach} | LOADA_F table {distance} {var} | LOADA_V fuel {distance} {vec}
stray: CALL1H leaf0 {num}; STORE_V ret {vec} | CALL1H logv {var} | STORE_I p i
aim: GLOBALADDRESS fuel {distance} p | GLOBALADDRESS fuel {distance} p | GLOBALADDRESS fuel {distance} p; ADD_I p 1i p
aim: PUSH 1i #0 p; ADD_PIW p {near} p | GLOBALADDRESS b {near} p
near: -7i | -3i | -1i | 2i | 5i
reach: LOADP_F p #0 {var} | LOADP_V p #0 {vec} | STOREP_F {num} p | STOREP_V {vec} p | ADDSTOREP_F {num} p {var}
reach: CALL1H logs p | EQ_S p {text} {var} | CALL2H strcat p "c"; CALL1H logs ret | LOADP_U8 p 2i i
reach: GLOBALADDRESS u #0 arg0; STORE_I p arg1; STORE_I 12i arg2; CALL3 memcpy
"#;

/// Each choice takes a byte. When they run out, it is the first.
struct Dice<'a> {
    bytes: &'a [u8],
    strays: bool,
}

impl Dice<'_> {
    fn roll(&mut self, sides: usize) -> usize {
        self.bytes.split_off_first().map_or(0, |&byte| usize::from(byte) % sides)
    }

    fn expand(&mut self, rule: &str) -> String {
        match rule {
            "long-run" => return "ADD_F y 1 y;".repeat(300 + self.roll(256)),
            "distance" => return format!("{}i", self.roll(4) * self.roll(64) + self.roll(8)),
            "stray" if !self.strays => return self.expand("access"),
            _ => {}
        }
        let lines = GRAMMAR.lines().filter_map(|line| line.strip_prefix(rule)?.strip_prefix(": "));
        let choices: Vec<_> = lines.flat_map(|line| line.split(" | ")).collect();
        let parts = choices[self.roll(choices.len())].split(['{', '}']).enumerate();
        parts.map(|(at, part)| if at % 2 == 0 { part.into() } else { self.expand(part) }).collect()
    }

    fn steps(&mut self, rule: &str, most: usize) -> Vec<String> {
        (0..self.roll(most)).map(|_| self.expand(rule)).collect()
    }
}

fn source(dice: &mut Dice) -> String {
    let mut source = format!("{GLOBALS}\n{}\n", ["", "overlap"][dice.roll(2)]);
    // These can be inlined, or can run with no frame.
    for leaf in 0..LEAVES {
        let inner = if leaf > 0 { "CALL1H leaf0 b; STORE_F ret b" } else { "" };
        let steps = dice.steps("leaf", 6).join("\n");
        writeln!(source, "fn leaf{leaf} a / t b v:3; STORE_F a b; {inner}").unwrap();
        writeln!(source, "STORE_F x t; STORE_V u v; {steps}; RETURN t").unwrap();
    }
    for f in 0..FUNCTIONS {
        writeln!(source, "fn f{f} a / t b v:3 stray{f}").unwrap();
        if dice.roll(5) < 4 {
            source += "STORE_F a t; STORE_F 2 b; STORE_V u v\n";
        }
        // Ends most recursions, so that programs also return.
        source += "ADD_F fuel 1 fuel; GT_F fuel 12 after; IFNOT after #2; RETURN a\n";
        // Later labels lie late, so that most jumps go forward.
        let labels: [_; LABELS] = [0, 8, 14].map(|first| first + dice.roll(STEPS - first));
        let steps = dice.steps("step", STEPS);
        for place in 0..STEPS {
            for label in (0..LABELS).filter(|&label| labels[label] == place) {
                write!(source, "l{label}:;").unwrap();
            }
            writeln!(source, "{}", steps.get(place).map_or("", String::as_str)).unwrap();
        }
        source += "CALL1H log t; RETURN t\n";
    }
    source
}

fn play(rig: &mut Rig) -> String {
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
        write!(seen, "{} counts ", rig.vm.runaway_count()).unwrap();
        rig.save();
        // Some sleep on through later calls.
        if let Some(thread) = rig.witness.threads.pop().filter(|_| f != 1) {
            outcome = outcome.and(rig.vm.resume(&mut rig.witness, thread, 1f32));
        }
        let kept = rig.witness.threads.len().min(2);
        rig.witness.threads.drain(kept..).for_each(|thread| rig.vm.discard(thread));
        let globals = ["x", "y", "u", "i", "j"].map(|name| rig.global::<u32>(name));
        let wide = ["wide", "fine"].map(|name| rig.global::<i64>(name));
        let (written, transcript) = (rig.vm.take_written(watch), rig.transcript(outcome));
        let fields = &rig.vm.entity_words(entity)[..4];
        writeln!(seen, "{transcript} {globals:?} {wide:?} {fields:?} {written:?}").unwrap();
    }
    seen
}

/// Panics, with the program's source, if the machines differ.
pub(crate) fn compare(bytes: &[u8]) {
    // Compiled code runs only while much of the budget is left.
    let config = Config::default().runaway_budget(900).max_entities(2);
    let mut dice = Dice { bytes, strays: false };
    dice.strays = dice.roll(2) == 1;
    match dice.strays {
        // So few bytes have strings collected within calls.
        true => alike(&source(&mut dice), config.max_string_bytes(2000), play),
        false => both(&source(&mut dice), config, play),
    };
}

/// Panics unless the errors of the program that `bytes` choose show the same values, compiled or not.
#[allow(dead_code, reason = "the fuzzer has this file too")]
pub(crate) fn compare_values(bytes: &[u8]) {
    use quakec_vm::Jit;
    let source = source(&mut Dice { bytes, strays: false });
    let values = |jit| {
        let mut program = crate::assembler::assemble(&format!("{}{source}", crate::rig::PRELUDE));
        program.name_locals();
        let config = Config::default().runaway_budget(900).max_entities(2).jit(jit);
        let mut rig = Rig::with(program.progs(), &config);
        let own = rig.vm.progs().functions().iter().filter(|it| it.builtin().is_none());
        let names = Vec::from_iter(own.map(|it| it.name.to_string()));
        let errors =
            names.iter().cycle().take(3 * names.len()).filter_map(|it| rig.call(it, &[]).err());
        String::from_iter(errors.map(|it| format!("{it}\n{}", it.values())))
    };
    let expected = values(Jit::Off);
    assert_eq!([values(Jit::Always), values(Jit::Early)], [&expected[..]; 2], "{source}");
}
