//! What a pointer finds where it has no business.

use quakec_vm::{Config, Variant};

use crate::assembler::assemble;
use crate::rig::{Rig, alike};

#[track_caller]
fn run(source: &str) -> String {
    let transcript = alike(source, Config::default(), |rig| rig.run("main"));
    // An address depends on the length of the string table.
    let words = transcript.split(' ').map(|word| if word.starts_with("0x") { "_" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

const STRAYED: &str = "[pointer _ strays into a function's locals in main (test.qc:1)]";

#[test]
fn locals_whose_address_is_never_taken_read_as_zero() {
    for (read, seen) in [
        ("LOADP_V p #0 v", "[7, 0, 0]"),
        ("LOADA_V last #0 v", "[7, 0, 0]"),
        ("ADD_I p 3i p; LOADP_I p #0 v; CONV_ITOF v #0 v", "[64, 0, 0]"),
        ("GLOBALADDRESS v #0 arg0; STORE_I p arg1; STORE_I 12i arg2; CALL3 memcpy", "[7, 0, 0]"),
    ] {
        let source = format!(
            "builtin memcpy 0; pointer p; vector v; float last = 7; fn main / x y; STORE_I -1i x; \
            STORE_F 9 y; GLOBALADDRESS last #0 p; {read}; CALL1H logv v; CALL1H log y"
        );
        assert_eq!(run(&source), format!("{STRAYED} {seen} 9"), "{read}");
    }
}

#[test]
fn a_write_passes_over_those_locals() {
    let source = "pointer p; float last; fn main / x; STORE_F 9 x; GLOBALADDRESS last #0 p; \
        STOREP_I64 -1l p; CALL1H logi last; CALL1H log x";
    assert_eq!(run(source), format!("{STRAYED} -1 9"));
}

#[test]
fn a_string_ends_where_they_begin() {
    let source = r#"pointer p; int last = 0x64636261; fn main / x; STORE_I 0x65 x
        GLOBALADDRESS last #0 p; CALL1H logs p; CALL2H strcat p "!"; CALL1H logs ret
        CALL1H strcat "abcd"; EQ_S ret p p; CALL1H log p; CALL1H logi x"#;
    assert_eq!(run(source), r#""abcd" "abcd!" 1 101"#);
}

#[test]
fn a_pointer_reaches_all_the_locals_of_a_function_that_takes_an_address() {
    let source = "fn bump p / t; LOADP_F p 1i t; ADD_F t 1 t; STOREP_F t p 1i
        fn main / x y p; STORE_F 4 y; GLOBALADDRESS x #0 p; CALL1H bump p; CALL1H log y";
    assert_eq!(run(source), "5");
}

#[test]
fn pushed_memory_does_not_border_on_saved_locals() {
    let source = "pointer p; float seen
        fn f n / t; STORE_F 9 t; IFNOT n >last; CALL1H f 0; CALL1H log t; RETURN
        last:; PUSH 1i #0 p; LOADP_F p -1i seen; CALL1H log seen; STOREP_F 5 p -1i
        fn main; CALL1H f 1";
    assert_eq!(run(source), "0 9");
}

#[test]
fn a_scalar_that_is_read_as_a_vector_is_the_same_however_it_is_run() {
    let source = "overlap; fn scalar / x; STORE_F 1 x; RETURN x
        fn main / v:3; STORE_V '4,5,6' v; CALL0 scalar; CALL1H logv ret";
    assert_eq!(run(source), "[1, 0, 0]");
}

#[test]
fn such_a_local_is_not_found_by_its_name() {
    let mut assembly = assemble("float last = 7; fn main / x; STORE_F 9 x");
    assembly.name_local("x");
    let mut rig = Rig::with(assembly.progs(), &Config::default());
    rig.run("main");
    assert_eq!(rig.vm.global::<f32>("x"), None);
    assert_eq!(rig.global::<Variant>("last"), Variant([7f32.to_bits(), 0, 9f32.to_bits()]));
}

#[test]
fn a_waiting_thread_keeps_only_the_locals_that_it_will_read() {
    let source = r#"fn main / dead kept; CALL1H strcat "dead"; STORE_S ret dead
        CALL1H strcat "kept"; STORE_S ret kept; STORE_V #0 ret; CALL0 sleep; CALL1H logs kept"#;
    let seen = alike(source, Config::default(), |rig| {
        rig.run("main");
        let strings = rig.vm.collect_strings();
        rig.save();
        let thread = rig.witness.threads[0];
        let outcome = rig.vm.resume(&mut rig.witness, thread, 1.0);
        format!("{strings} {}", rig.transcript(outcome))
    });
    assert_eq!(seen, r#"1 "kept""#);
}
