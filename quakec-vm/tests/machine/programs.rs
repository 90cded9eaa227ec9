//! Several programs in one machine.

use glam::Vec3;
use quakec_vm::{Config, Entity, Program};

use crate::assembler::assemble;
use crate::rig::{Rig, both, progs};

const EXTERN: &str = "builtin externcall 201; builtin externvalue 203; builtin externset 204;";

/// The transcript of `main`, which either program may define.
#[track_caller]
fn run_pair(first: &str, second: &str) -> String {
    both(&format!("{EXTERN}{first}"), Config::default().spare_field_words(32), |rig| {
        let second = progs(&format!("{EXTERN} string title = \"rules\"; {second}"));
        assert_eq!(rig.vm.add_progs(second, &["self"]).unwrap(), Program::new(1));
        rig.run("main")
    })
}

#[test]
fn a_function_with_no_locals_may_say_that_they_start_anywhere() {
    let mut second = assemble("builtin log 0; string title = \"rules\"; fn main; CALL1H log 7");
    second.functions.iter_mut().for_each(|function| function[1] = u32::MAX);
    let transcript = both("", Config::default(), |rig| {
        rig.vm.add_progs(second.progs(), &[]).unwrap();
        rig.run("main")
    });
    assert_eq!(transcript, "7");
}

#[test]
fn calls_pass_arguments_and_results_between_programs() {
    let first = r#"fn double x; ADD_F x x x; RETURN x
        fn main / f; CALL2H externvalue 1 "score"; STORE_FNC ret f; CALL1H f 4; CALL1H log ret"#;
    let second =
        "import double; fn score x; CALL1H logs title; CALL1H double x; ADD_F ret 1 x; RETURN x";
    assert_eq!(run_pair(first, second), "\"rules\" 9");
}

#[test]
fn a_function_value_has_its_programs_number_and_thisprogs_tells_it() {
    let second =
        "float thisprogs; fn main / t; RSHIFT_I main 24i t; CALL1H logi t; CALL1H log thisprogs";
    assert_eq!(run_pair("", second), "1 1");
}

#[test]
fn only_globals_named_by_the_host_or_marked_by_either_program_are_shared() {
    let first = "entity self; shared vector a; float b; float c
        fn show; CALL1H logi self; CALL1H logv a; CALL1H log b; CALL1H log c";
    let second = "float c; shared float b; vector a; entity self; import show
        fn main; STORE_I 3i self; STORE_V '1,2,3' a; STORE_F 7 a+1; STORE_F 4 b; STORE_F 5 c; CALL0 show";
    assert_eq!(run_pair(first, second), "3 [1, 7, 3] 4 0");
}

#[test]
fn fields_are_merged_by_name_and_type() {
    let first = progs(".float health; .vector origin; .string message");
    let mut rig = Rig::with(first, &Config::default().spare_field_words(4));
    let second = progs(
        r#".vector spin; .float message; .vector origin; .float health
        fn main; STOREF_F #0 health 1; STOREF_F #0 origin_y 2; STOREF_V #0 spin '3,4,5'
        STOREF_F #0 spin_z 6; STOREF_F #0 message 7; CALL1H logs "done""#,
    );
    rig.vm.add_progs(second, &[]).unwrap();
    assert_eq!(rig.run("main"), "\"done\"");
    let words: Vec<_> =
        rig.vm.entity_words(Entity::WORLD).iter().map(|&w| f32::from_bits(w)).collect();
    assert_eq!(words[..9], [1.0, 0.0, 2.0, 0.0, 0.0, 3.0, 4.0, 6.0, 7.0]);
    assert_eq!(rig.field::<Vec3>(Entity::WORLD, "spin"), Vec3::new(3.0, 4.0, 6.0));
}

#[test]
fn an_added_program_has_its_own_arrays_pointers_and_temporaries() {
    let second = r#"vector array = '1,2,3'; pointer p = &array; string kept
        fn keep; CALL1H strcat "kept"; STORE_S ret kept; STORE_V #0 ret
        fn main / x; LOADA_F array 2i x; CALL1H log x; LOADP_F p 1i x; CALL1H log x; CALL1H logs kept
        LOADA_F array 500i x"#;
    let mut rig = Rig::new("");
    rig.vm.add_progs(progs(second), &[]).unwrap();
    rig.run("keep");
    assert_eq!(rig.vm.collect_strings(), 1);
    assert_eq!(
        rig.run("main"),
        "3 2 \"kept\" error: array index 500 is out of bounds\n  in main (test.qc:4)"
    );
}

#[test]
fn names_are_found_in_one_program_the_main_one_or_the_first_that_has_them() {
    let second = r#"float x = 2; float only = 3; float after = 9
        fn main / p; CALL2H externvalue 0 "x"; CALL1H log ret; CALL2H externvalue -1 "x"; CALL1H log ret
        CALL2H externvalue -2 "only"; CALL1H log ret; CALL2H externvalue 7 "x"; CALL1H log ret
        STORE_S "only" arg2; CALL3H externset 1 '4,5,6'; CALL1H logv x
        CALL2H externvalue 0 "&x"; LOADP_F ret #0 p; CALL1H log p"#;
    assert_eq!(run_pair("float x = 1", second), "1 1 3 0 [2, 4, 9] 1");
}

#[test]
fn externcall_passes_the_arguments_on_and_falls_back_to_missingfunc() {
    let first = r#"fn main; STORE_F 5 arg2; CALL3H externcall 1 "negate"; CALL1H log ret
        STORE_F 6 arg2; CALL3H externcall 1 "absent"; CALL2H externcall 0 "absent""#;
    let second =
        "fn negate x; SUB_F 0 x x; RETURN x; fn MissingFunc name x; CALL1H logs name; CALL1H log x";
    assert_eq!(
        run_pair(first, second),
        "-5 \"absent\" 6 error: externcall: there is no function `absent`\n  in main (test.qc:2)"
    );
}

#[test]
fn a_stack_trace_crosses_programs_and_a_missing_import_is_a_warning() {
    let transcript =
        run_pair("fn fail; CALL0 refuse", "import fail; import absent\nfn main; CALL0 fail");
    insta::assert_snapshot!(transcript, @r"
    [no program defines function `absent`] error: refuse: not today
      in fail (test.qc:1)
      in main (test.qc:2)
    ");
}

#[test]
fn a_program_that_cannot_be_added_changes_nothing() {
    let Rig { mut vm, .. } =
        Rig::with(progs(".float health"), &Config::default().max_heap_bytes(64));
    let many: String = (0..20).map(|n| format!(".float extra{n};")).collect();
    for (source, refusal) in [
        ("float x".into(), "without the definitions of its strings"),
        (format!("string s; {many}"), "too many words in an entity"),
        ("string s; .float extra".into(), "too many bytes of heap"),
    ] {
        let error = vm.add_progs(assemble(&source).progs(), &[]).unwrap_err().to_string();
        assert!(error.contains(refusal), "{error}");
        assert_eq!((vm.programs().count(), vm.fields().len()), (1, 1));
    }
}

#[test]
fn a_parameter_with_a_shared_globals_name_is_the_functions_own() {
    let mut second = assemble("builtin log 0; string title; fn show self; CALL1H log self");
    second.name_local("self");
    let mut rig = Rig::new("float self = 1");
    rig.vm.add_progs(second.progs(), &["self"]).unwrap();
    let outcome = rig.call("show", &[quakec_vm::Variant::of(7.0)]);
    assert_eq!(rig.transcript(outcome), "7");
}
