//! Compiled code gives the interpreter's results, and gives way when what it assumed changes.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use quakec_vm::{Answer, Config, Function, Jit, Str, Variant, Vm};

use crate::assembler::{OPCODES, assemble};
use crate::rig::{Rig, Witness, both, builtins, progs};

/// Zeros, halves, the edges of exact floats and of ints, infinities, small ints, and NaNs.
#[rustfmt::skip]
const WORDS: [u32; 19] = [
    0, 0x8000_0000, 0x3f80_0000, 0xbf00_0000, 0x4020_0000, 0x4080_0000, 0x4b80_0001, 0x4f00_0000,
    0xcf00_0000, 0x7f7f_ffff, 0x7f80_0000, 0xff80_0000, 0x0100_0001, 1, 7, 33,
    0x7fc0_0123, 0xff80_0456, !0,
];

/// `statements` for every pair of words in `a` and `b`, and for every word against some constants.
fn for_all_words(statements: &str) {
    let mut source = "vector a; vector b; vector c\n".to_owned();
    let constants = ["b", "0", "4", "255", "0x7f800789", "2i"];
    for (index, constant) in constants.iter().enumerate() {
        let b = if index == 0 { "b".to_owned() } else { format!("k{index}") };
        if index > 0 {
            source.insert_str(0, &format!("vector {b} = {constant}\n"));
        }
        writeln!(source, "fn f{index}; {}", statements.replace("$b", &b)).unwrap();
    }
    both(&source, Config::default().max_entities(1), |rig| {
        let [a, b, c] = ["a", "b", "c"].map(|name| rig.vm.global::<Variant>(name).unwrap());
        let vector = |words: [u32; 3]| glam::Vec3::from_array(words.map(f32::from_bits));
        let mut seen = String::new();
        for (x, y) in WORDS.iter().flat_map(|&x| WORDS.iter().map(move |&y| (x, y))) {
            for index in 0..if y == 0 { constants.len() } else { 1 } {
                rig.vm.store(a.cast(), vector([x, x.rotate_left(1), x & 0x3fff_ffff]));
                rig.vm.store(b.cast(), vector([y, y.rotate_left(1), y & 0x3fff_ffff]));
                rig.vm.store(c.cast(), vector([0x4040_0000; 3]));
                let transcript = rig.run(&format!("f{index}"));
                let [b, c] = [b, c]
                    .map(|it| rig.vm.load(it.cast::<glam::Vec3>()).to_array().map(f32::to_bits));
                writeln!(seen, "{x:x} {y:x} {index}: {b:x?} {c:x?} {transcript}").unwrap();
            }
        }
        seen
    });
}

#[test]
fn every_opcode_of_arithmetic_gives_the_same_bits() {
    let families = "ADD SUB MUL DIV BIT EQ NE LE LT GE GT AND OR NOT CONV STORE_ LSHIFT RSHIFT";
    let is_arithmetic = |name: &&String| {
        families.split(' ').any(|family| name.starts_with(family))
            && !["STOREP", "ADDRESS", "EQ_S", "NE_S", "NOT_S"].iter().any(|it| name.contains(it))
    };
    let mut names: Vec<_> = OPCODES.keys().filter(is_arithmetic).collect();
    names.sort();
    assert!(names.len() > 140, "{}", names.len());
    for name in names {
        for_all_words(&format!("{name} a $b c"));
    }
}

#[test]
fn a_sum_or_product_keeps_its_first_nan_and_makes_it_quiet() {
    for opcode in ["ADD_F", "SUB_F", "MUL_F", "DIV_F"] {
        let source = format!(
            "int a; int b; int c; int d; fn set; STORE_I 0xff800002 b; STORE_I 0x7f800001 a
            fn first; {opcode} a b c; fn second; {opcode} 1 b d"
        );
        let seen = both(&source, Config::default(), |rig| {
            assert_eq!(["set", "first", "second"].map(|name| rig.run(name)), [""; 3]);
            format!("{:x?}", ["c", "d"].map(|name| rig.global::<u32>(name)))
        });
        assert_eq!(seen, "[7fc00001, ffc00002]", "{opcode}");
    }
}

#[test]
fn results_that_feed_each_other_give_the_same_bits() {
    for_all_words("BITAND_F a $b c; BITOR_F c $b c+1; BITAND_F c 8 c+2");
    for_all_words("BITAND_F a 255 c; BITOR_F c 256 c+1; BITAND_F c+1 $b c+2; BITOR_F c c+1 c");
    for_all_words("BITAND_F a $b c; EQ_F c 0 c+1; NOT_F c #0 c+2; IF c #2; STORE_F a c");
    for_all_words("LT_F a $b c; NOT_F a #0 c+1; AND_F c c+1 c+2; OR_F c c+1 c; ADD_F c c+2 c+1");
    for_all_words("LT_I a $b c; AND_I c a c+1; BITOR_I c $b c+2; IF_F a #2; CONV_ITOF c #0 c");
    for_all_words("NOT_I a #0 c; BITAND_I c $b c+1; BITOR_I c 1i c+2; IFNOT a #2; STORE_I a c");
}

#[test]
fn division_by_a_constant_rounds_towards_zero() {
    for divisor in [1, 2, 3, 7, 10, 641, 1 << 16, (1 << 30) + 1, i32::MAX, -1, -3, i32::MIN] {
        let source = format!("int a; int c; fn main; DIV_I a {divisor}i c");
        both(&source, Config::default(), |rig| {
            let dividend = rig.vm.global("a").unwrap();
            let last_multiples = [i32::MAX, -i32::MAX].map(|it| it / divisor * divisor);
            let edges =
                [0, divisor, divisor.wrapping_neg(), i32::MIN].into_iter().chain(last_multiples);
            for a in edges.flat_map(|it| [it.wrapping_sub(1), it, it.wrapping_add(1)]) {
                rig.vm.store(dividend, a);
                assert_eq!(rig.run("main"), "");
                assert_eq!(rig.global::<i32>("c"), a.saturating_div(divisor), "{a} / {divisor}");
            }
            String::new()
        });
    }
}

#[test]
fn a_field_that_was_just_set_shows_a_later_store_by_any_other_way() {
    for (store, seen) in [
        ("STOREF_F e y 2", "1"),
        ("STOREF_F e x 2", "2"),
        ("STOREF_F same x 2", "2"),
        ("STOREF_F e which 2", "2"),
        ("STOREP_F 2 at", "2"),
        ("CALL1H invoke set", "2"),
    ] {
        let source = format!(
            ".float x; .float y; entity e; entity same; int which; int at; float t
            fn start; CALL0 spawn; STORE_ENT ret e; STORE_ENT ret same; STORE_I x which; ADDRESS e x at
            fn set; STOREF_F e x 2
            fn main; STOREF_F e x 1; {store}; LOAD_F e x t; CALL1H log t"
        );
        let run = |rig: &mut Rig| rig.run("start") + &rig.run("main");
        assert_eq!(both(&source, Config::default(), run), seen, "{store}");
    }
}

#[test]
fn inlined_builtins_give_the_same_bits() {
    for name in ["floor", "ceil", "fabs", "sqrt", "rint", "sin", "cos", "vlen", "normalize"] {
        for_all_words(&format!("CALL1H {name} a; STORE_V ret c"));
    }
    for name in ["min", "max", "bound"] {
        for_all_words(&format!("STORE_F 3 arg2; CALL2H {name} a $b; STORE_F ret c"));
        for_all_words(&format!("STORE_F $b arg2; CALL3H {name} 1 a; STORE_F ret c"));
    }
}

#[test]
fn a_builtin_that_replaces_one_of_the_library_is_not_inlined() {
    let mut table = builtins();
    table.add(0, "floor", |x: f32| x + 100.0);
    let program = progs("fn main; CALL1H floor 1.5; CALL1H log ret");
    let vm = Vm::new(program, table, &Config::default().jit(Jit::Always)).unwrap();
    assert_eq!(Rig { vm, witness: Witness::default() }.run("main"), "101.5");
}

#[test]
fn a_kept_answer_spares_a_call_while_it_is_a_number_for_that_text() {
    let mut table = builtins();
    table.add(0, "ask", || -1.0_f32).use_answers("ask");
    let source = r#"builtin ask 0; string name = "kept"; string other = "other"
        fn main; CALL1H ask name; CALL1H log ret; STORE_S name arg0; CALL1 ask; CALL1H log ret
        fn swap; STORE_S other name
        fn spoil; STOREP_C 65 name"#;
    let answer = Answer::new(2.0);
    let table = std::sync::Arc::new(table);
    let start = || {
        let mut vm =
            Vm::new(progs(source), table.clone(), &Config::default().jit(Jit::Always)).unwrap();
        let name = vm.load(vm.global::<Str>("name").unwrap());
        vm.keep_answer(name, answer.clone());
        Rig { vm, witness: Witness::default() }
    };
    let mut rig = start();
    assert_eq!(rig.run("main"), "2 2");
    for (value, seen) in [(3.0, "3 3"), (f32::NAN, "-1 -1"), (4.0, "4 4")] {
        answer.set(value);
        assert_eq!(rig.run("main"), seen);
    }
    for change in ["swap", "spoil"] {
        let mut rig = start();
        assert_eq!(
            ["main", change, "main"].map(|name| rig.run(name)),
            ["4 4", "", "-1 -1"],
            "{change}"
        );
    }
}

#[test]
fn a_variable_that_held_an_inlined_builtin_may_come_to_hold_another() {
    let source = "function round; fn down; STORE_FNC floor round; fn up; STORE_FNC ceil round
        fn main; CALL1H round 1.5; CALL1H log ret";
    let mut rig = Rig::with(progs(source), &Config::default().jit(Jit::Always));
    for (setter, seen) in [("down", "1"), ("up", "2")].repeat(200) {
        assert_eq!([setter, "main"].map(|name| rig.run(name)), ["", seen]);
    }
}

const LOOP: &str = "float step = 1; float total; .float health; entity e
    fn twice x; ADD_F x x x; RETURN x
    fn main / i t; STORE_F 0 i; STORE_F 0 total
    again:; CALL1H twice step; ADD_F total ret total; CALL1H floor i
    ADD_F ret 1 i; LT_F i 1000 t; IF t >again; CALL1H log total";

#[test]
fn a_hot_function_comes_to_be_compiled_and_none_is_without_the_jit() {
    let mut rig = Rig::new(LOOP);
    while rig.vm.compiled_functions() == 0 {
        assert_eq!(rig.run("main"), "2000");
    }
    assert_eq!(rig.run("main"), "2000");
    for (jit, compiles) in [(Jit::Off, false), (Jit::Early, true), (Jit::Always, true)] {
        let mut rig = Rig::with(progs(LOOP), &Config::default().jit(jit));
        rig.run("main");
        assert_eq!(rig.vm.compiled_functions() > 0, compiles, "{jit:?}");
    }
}

fn renewed(rig: Rig, config: &Config) -> Rig {
    let program = rig.vm.progs().clone();
    Rig { vm: rig.vm.renew(program, builtins(), config).unwrap(), ..rig }
}

#[test]
fn a_renewed_machine_starts_afresh_but_for_its_compiled_code() {
    let mut rig = Rig::new(LOOP);
    while rig.vm.compiled_functions() == 0 {
        rig.run("main");
    }
    // One call is far too short to start the compiler.
    let mut rig = renewed(rig, &Config::default().seed(7));
    assert_eq!(rig.global::<f32>("total"), 0.0);
    assert_eq!((rig.run("main").as_str(), rig.vm.compiled_functions() > 0), ("2000", true));

    let mut rig = renewed(rig, &Config::default().max_entities(9));
    assert_eq!((rig.run("main").as_str(), rig.vm.compiled_functions()), ("2000", 0));
}

#[test]
fn a_renewed_machine_has_its_own_watches_and_constants() {
    let source = ".float health; float step = 1; entity e
        fn make; CALL0 spawn; STORE_ENT ret e
        fn main; STOREF_F e health step; CALL1H log step";
    let config = Config::default().jit(Jit::Always);
    let mut rig = Rig::with(progs(source), &config);
    for (is_watched, step) in [(false, 1), (true, 1), (false, 1), (true, 5), (true, 1), (false, 1)]
    {
        rig.run("make");
        let (health, watch) = (rig.vm.field::<f32>("health").unwrap(), rig.vm.watch().unwrap());
        if is_watched {
            rig.vm.watch_field(watch, health);
        }
        if step != 1 {
            let global = rig.vm.global("step").unwrap();
            rig.vm.store(global, step as f32);
        }
        assert_eq!(rig.run("main"), step.to_string());
        assert_eq!(rig.vm.take_written(watch).is_some(), is_watched);
        rig = renewed(rig, &config);
    }
}

#[test]
fn a_function_that_only_the_host_calls_and_that_calls_nothing_gets_hot() {
    let config = Config::default().jit(Jit::Early);
    let mut rig = Rig::with(progs("float x; fn main; ADD_F x 1 x"), &config);
    (0..100).for_each(|_| _ = rig.run("main"));
    assert_eq!((rig.vm.compiled_functions(), rig.global::<f32>("x")), (1, 100.0));
}

#[test]
fn the_host_can_change_a_constant() {
    let seen = both(LOOP, Config::default(), |rig| {
        let before = rig.run("main");
        let step = rig.vm.global("step").unwrap();
        rig.vm.store(step, 3f32);
        format!("{before} {}", rig.run("main"))
    });
    assert_eq!(seen, "2000 6000");
}

#[test]
fn a_callback_can_change_a_constant_under_its_caller() {
    let source = "float step = 1; float total; pointer p
        fn meddle i / t; EQ_F i 500 t; IFNOT t #3; GLOBALADDRESS step #0 p; STOREP_F 2 p
        fn main / i t; STORE_F 0 i
        again:; CALL2H invoke meddle i; ADD_F total step total
        ADD_F i 1 i; LT_F i 1000 t; IF t >again; CALL1H log total";
    assert_eq!(both(source, Config::default(), |rig| rig.run("main")), "1500");
}

#[test]
fn a_local_survives_the_replacing_of_a_callee_that_ignored_it() {
    let source = "function hook = 0i; pointer p
        fn ignore x
        fn show x; CALL1H log x
        fn meddle; GLOBALADDRESS hook #0 p; STOREP_FNC show p
        fn main / x; MUL_F 21 2 x; CALL1H invoke meddle
        STORE_F x arg0; CALL1 hook; STORE_F 1 arg0; CALL1 log";
    // The prelude's builtins come first.
    let ignore = progs(source).functions().iter().position(|it| it.name == "ignore").unwrap();
    let source = source.replace("0i", &format!("{ignore}i"));
    assert_eq!(both(&source, Config::default(), |rig| rig.run("main")), "42 1");
}

#[test]
fn a_store_onto_its_own_value_goes_word_by_word_on_every_path() {
    let source = "vector v = '1,2,3'; float after = 4; pointer p
        fn main; GLOBALADDRESS v 1i p; STOREP_V v p; CALL1H logv v; CALL1H log after";
    assert_eq!(both(source, Config::default(), |rig| rig.run("main")), "[1, 1, 1] 1");
}

#[test]
fn a_case_on_a_long_string_spends_the_same_budget() {
    let source = format!(
        "string s = \"{}\"; float turns
        fn main; again:; ADD_F turns 1 turns; SWITCH_S s #1; CASE s >again",
        "long".repeat(1000)
    );
    let seen = both(&source, Config::default().runaway_budget(3000), |rig| rig.run("main"));
    assert!(seen.contains("runaway"), "{seen}");
}

#[test]
fn deep_recursion_of_a_wide_function_fits_a_small_stack() {
    let each =
        |line: &str| (0..400).map(|at| line.replace('$', &at.to_string())).collect::<String>();
    let source = format!(
        "vector v = '1,2,3'; vector sum
        fn wide depth / t {}; {} {}
        IFNOT depth #3; SUB_F depth 1 t; CALL1H wide t
        fn main; CALL1H wide 800; CALL1H logv sum",
        each("w$:3 "),
        each("ADD_V v v w$;"),
        each("ADD_V sum w$ sum;"),
    );
    let mut rig = Rig::with(progs(&source), &Config::default().jit(Jit::Always));
    let thread = std::thread::Builder::new().stack_size(768 << 10);
    let run = move || (rig.run("main"), rig.vm.compiled_functions());
    let (seen, compiled) = thread.spawn(run).unwrap().join().unwrap();
    assert_eq!((seen.as_str(), compiled), ("[640800, 1281600, 1922400]", 2));
}

#[test]
fn the_budget_runs_out_at_the_same_statement() {
    let long = "ADD_F total 1 total; RAND0 #0 #0 t; IF total #1;".repeat(200);
    let source = LOOP.replace("again:;", &format!("again:; {long}"));
    for budget in 2000..2012 {
        let seen = both(&source, Config::default().runaway_budget(budget), |rig| rig.run("main"));
        assert!(seen.contains("runaway"), "{seen}");
    }
}

#[test]
fn an_error_within_inlined_calls_has_their_stack() {
    let source = "fn check i; BOUNDCHECK i #900; RETURN i
        fn middle i; CALL1H check i; RETURN ret
        fn main / i; STORE_I 0i i; again:; CALL1H middle i; ADD_I ret 1i i; GOTO >again";
    insta::assert_snapshot!(both(source, Config::default(), |rig| rig.run("main")), @r"
    error: array index 900 is out of bounds
      in check (test.qc:1)
      in middle (test.qc:2)
      in main (test.qc:3)
    ");
}

#[test]
fn a_builtin_can_panic_or_replace_the_machine_under_compiled_code() {
    let source = "builtin explode 0; builtin replace 0
        fn inner f; CALL0 f; CALL1H log 1
        fn panics; CALL1H inner explode
        fn replaces; CALL1H inner replace; CALL1H log 2";
    let mut table = builtins();
    table.add(0, "explode", || -> f32 { std::panic::resume_unwind(Box::new(7_u8)) });
    table.add(0, "replace", |vm: &mut Vm<Witness>, _: &mut Witness| {
        *vm = Rig::new("fn main").vm;
    });
    let table = std::sync::Arc::new(table);
    let rig = |jit| Rig {
        vm: Vm::new(progs(source), table.clone(), &Config::default().jit(jit)).unwrap(),
        witness: Witness::default(),
    };
    let panic = catch_unwind(AssertUnwindSafe(|| rig(Jit::Always).run("panics"))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&7_u8));
    assert_eq!(rig(Jit::Always).run("replaces"), rig(Jit::Off).run("replaces"));
}

/// Whether `main` is compiled at its first call, and what it logs.
fn compiles(source: &str) -> (bool, String) {
    let mut rig = Rig::with(progs(source), &Config::default().jit(Jit::Always));
    let seen = rig.run("main");
    (rig.vm.compiled_functions() == 1, seen)
}

#[test]
fn a_function_of_too_many_statements_is_interpreted() {
    // With the call and the `DONE`.
    let of =
        |count: usize| compiles(&format!("fn main; {} CALL1H log 1", "GOTO #1;".repeat(count - 2)));
    assert_eq!([of(8192), of(8193)], [(true, "1".into()), (false, "1".into())]);
}

#[test]
fn a_function_of_too_many_variables_is_interpreted() {
    let of = |count: usize| {
        let stores = String::from_iter((0..count).map(|word| format!("STORE_F 1 all+{word};")));
        compiles(&format!("fn main / all:{count}; {stores} CALL1H log all"))
    };
    assert_eq!([of(4000), of(4097)], [(true, "1".into()), (false, "1".into())]);
}

#[test]
fn a_function_of_too_much_machine_code_is_interpreted() {
    let of = |count| {
        let stores = "STOREP_V '1,2,3' p;".repeat(count);
        compiles(&format!("vector v; pointer p = &v; fn main; {stores} CALL1H log v"))
    };
    assert_eq!([of(50), of(8000)], [(true, "1".into()), (false, "1".into())]);
}

#[test]
fn a_machine_stops_compiling_after_a_million_statements() {
    const FUNCTIONS: usize = 130;
    // Each returns at once, and all its statements count.
    let mut assembly = assemble("fn main");
    for function in 1..FUNCTIONS {
        assembly.functions.push([1 + function as u32 * 8191, 0, 0, 0, 0, 0, 0, 0, 0]);
    }
    assembly.statements.resize(1 + FUNCTIONS * 8191, [0; 4]);
    let mut rig = Rig::with(assembly.progs(), &Config::default().jit(Jit::Always));
    for function in 1..=FUNCTIONS as u32 {
        rig.vm.call(&mut rig.witness, Function::from_bits(function), ()).unwrap();
    }
    assert_eq!(rig.vm.compiled_functions(), 128);
}

#[test]
fn a_vector_stored_at_the_last_global_is_no_constant() {
    let source = "fn main; STORE_V '1,2,3' ret; CALL1H log 0; STORE_V ret 0; CALL1H log 0";
    assert_eq!(both(source, Config::default(), |rig| rig.run("main")), "0 1");
}

#[test]
fn an_error_shows_the_values_of_its_calls_as_the_interpreter_has_them() {
    let source = "entity self; float depth
        fn main; CALL1H inner 1
        fn inner n / twice pad:2 maybe; ADD_F n n twice; IFNOT n >fail; STORE_F 9 maybe
        SUB_F n 1 depth; CALL1H inner depth; CALL1H log n; RETURN n
        fail:; CALL0 refuse";
    let values = |jit| {
        let mut program = assemble(&format!("builtin log 0; builtin refuse 0; {source}"));
        ["n", "maybe", "twice"].into_iter().for_each(|name| program.name_local(name));
        let mut rig = Rig::with(program.progs(), &Config::default().jit(jit));
        rig.call("main", &[]).unwrap_err().values().to_owned()
    };
    let whole =
        "self = world\ninner:\n  n = 0\n  twice = 0\ninner:\n  n = 1\n  twice = 2\n  maybe = 9\n";
    assert_eq!([Jit::Off, Jit::Always].map(values), [whole; 2]);
}
