//! Locals, builtins, re-entry and unwinding.

use glam::Vec3;
use quakec_vm::{Config, Variant};

use crate::rig::{Rig, both, run};

#[test]
fn the_host_passes_eight_arguments_and_gets_the_result() {
    let mut rig = Rig::new("fn f a v:3 c d e g h i; MUL_VF v i v; ADD_F a v v; RETURN v");
    let function = rig.vm.function("f").unwrap();
    let arguments = (1f32, Vec3::new(1.0, 2.0, 3.0), 0, 0, 0, 0, 0, 10f32);
    rig.vm.call(&mut rig.witness, function, arguments).unwrap();
    assert_eq!(rig.vm.returned::<Vec3>(), Vec3::new(11.0, 20.0, 30.0));
}

#[test]
fn an_unset_local_is_zero_except_in_a_recursion() {
    let source = "fn f deeper / x; CALL1H log x; STORE_F 5 x; IFNOT deeper >end; CALL1H f 0; end:
        fn main; CALL1H f 1; CALL1H f 0";
    assert_eq!(run(source), "0 5 0");
}

#[test]
fn a_recursion_keeps_each_calls_locals() {
    let source = "fn f n / t; IFNOT n >end; SUB_F n 1 t; CALL1H f t; CALL1H log n; end:
        fn main; CALL1H f 3; CALL1H f 2";
    assert_eq!(run(source), "1 2 3 1 2");
}

#[test]
fn a_shared_local_shows_the_callers_value_and_is_restored() {
    let source = "overlap; fn peek / x; CALL1H log x; STORE_F 9 x
        fn main / y; STORE_F 4 y; CALL0 peek; CALL1H log y";
    assert_eq!(run(source), "4 4");
}

#[test]
fn a_global_among_a_functions_locals_is_restored_with_them() {
    let source = "fn owner / stray; CALL0 writer; CALL1H log stray
        fn writer; STORE_F 7 stray
        fn main; STORE_F 1 stray; CALL0 owner; CALL1H log stray";
    assert_eq!(run(source), "7 1");
}

#[test]
fn a_pointer_to_a_local_is_a_pointer_to_that_global() {
    let source = "fn set p; STOREP_F 6 p
        fn main / x p; GLOBALADDRESS x #0 p; CALL1H set p; CALL1H log x";
    assert_eq!(run(source), "6");
}

#[test]
fn pushed_memory_is_zeroed_survives_calls_and_ends_with_its_function() {
    let source = "fn other a b; ADD_F a b a
        fn f / p x; PUSH 2i #0 p; LOADP_F p 1i x; CALL1H log x
        STOREP_F 8 p 1i; CALL2H other 1 2; LOADP_F p 1i x; CALL1H log x; RETURN p
        fn main / p; CALL0 f; STORE_P ret p; CALL0 f; EQ_E ret p p; CALL1H log p";
    assert_eq!(run(source), "0 8 0 8 1");
}

#[test]
fn a_builtin_is_bound_by_number_or_name_and_counts_arguments_by_opcode() {
    let source = "builtin odd_name 9000
        fn main; CALL5 odd_name; CALL1H log ret; CALL0 count; CALL1H log ret";
    assert_eq!(run(source), "5 0");
    let mut rig = Rig::new("");
    rig.call("count", &[Variant::default(); 3]).unwrap();
    assert_eq!(rig.vm.returned::<f32>(), 3.0);
}

#[test]
fn a_builtin_may_call_back_into_its_caller() {
    let source = "fn f n / t; IFNOT n >end; SUB_F n 1 t; CALL2H invoke f t; CALL1H log n; end:
        fn main; CALL1H f 2";
    assert_eq!(run(source), "1 2");
}

#[test]
fn a_stack_trace_has_files_and_lines_through_builtins() {
    let source = "fn inner
        CALL0 refuse
        fn middle
        CALL1H invoke inner
        fn main
        CALL0 middle";
    insta::assert_snapshot!(run(source), @r"
    error: refuse: not today
      in inner (test.qc:2)
      in middle (test.qc:4)
      in main (test.qc:6)
    ");
}

#[test]
fn an_error_unwinds_only_the_calls_that_it_began() {
    let source = "overlap; fn bad / x; STORE_F 9 x; CALL0 refuse
        fn main / y; CALL1H log y; STORE_F 4 y; CALL1H attempt bad; CALL1H log ret; CALL1H log y
        CALL0 bad";
    let twice = both(source, Config::default(), |rig| {
        let first = rig.run("main");
        assert!(!rig.vm.is_running());
        assert_eq!(rig.run("main"), first);
        first
    });
    assert!(twice.starts_with("0 0 4 error: refuse"), "{twice}");
}

#[test]
fn abort_returns_its_value_from_the_innermost_call_from_the_host() {
    let source = "fn deep; CALL1H abort 7; CALL1H log 1
        fn outer; CALL0 deep; CALL1H log 2
        fn main; CALL1H invoke outer; CALL1H log ret";
    assert_eq!(run(source), "7");
}
