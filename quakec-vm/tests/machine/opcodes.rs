//! What opcodes do in the corners that compiled programs seldom reach.

use glam::Vec3;
use quakec_vm::{Config, Entity, Function, Variant};

use crate::rig::{Rig, both, run};

/// Each case is an opcode with two operands, and the constant that it must give, bit for bit.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (statement, expected) in cases {
        let mut rig = Rig::new(&format!(
            "vector result; vector expected = {expected}; fn main; {statement} result"
        ));
        assert_eq!(rig.run("main"), "", "{statement}");
        assert_eq!(rig.global::<Variant>("result"), rig.global("expected"), "{statement}");
    }
}

#[test]
fn float_logic_ignores_the_sign_bit_and_plain_branches_do_not() {
    check(&[("NOT_F -0 #0", "1"), ("AND_F -0 1", "0"), ("OR_F -0 0", "0"), ("AND_F 1i 1", "1")]);
    let taken = |branch| run(&format!("fn main; {branch} >end; CALL1H log 1; end:")).is_empty();
    assert!(taken("IF -0") && taken("IF \"\"") && taken("IFNOT_F -0") && taken("IF_S \"\""));
    assert!(!taken("IFNOT -0") && !taken("IF_F -0") && !taken("IF_S #0"));
}

#[test]
fn null_is_an_empty_string_and_a_null_function_has_any_top_byte() {
    check(&[
        ("NOT_S \"\" #0", "1"),
        ("NOT_S #0 #0", "1"),
        ("NOT_S \"a\" #0", "0"),
        ("EQ_S #0 \"\"", "1"),
        ("EQ_S \"ab\" \"ac\"", "0"),
        ("NE_S \"ab\" \"a\"", "1"),
        ("NOT_FNC 0x03000000 #0", "1"),
    ]);
}

#[test]
fn ids_comparisons_give_floats_and_the_others_ints() {
    check(&[
        ("GT_F 2 1", "1"),
        ("GE_F nan 1", "0"),
        ("GT_I 2i -1i", "1i"),
        ("LT_U -1i 1i", "0i"),
        ("LT_IF 1i 1.5", "1i"),
        ("GE_FI 1.5 2i", "0i"),
        ("LE_U64 1l -1l", "1i"),
        ("LT_I64 -1l 1l", "1i"),
        ("NE_D nand nand", "1i"),
        ("SUB_S 9i 4i", "5i"),
    ]);
}

#[test]
fn a_float_out_of_range_converts_as_on_x86() {
    check(&[
        ("CONV_FTOI 3e9 #0", "0x80000000"),
        ("CONV_FTOI nan #0", "0x80000000"),
        ("CONV_FTOI -1.9 #0", "-1i"),
        ("BITOR_F 3e9 0", "-2147483648"),
        ("CONV_FU 3e9 #0", "0xb2d05e00"),
        ("CONV_DI64 1e19d #0", "-9223372036854775808l"),
        ("CONV_DU64 1e19d #0", "-8446744073709551616l"),
        ("CONV_FU64 -1 #0", "-1l"),
        ("CONV_U64D -1l #0", "18446744073709551616d"),
        ("CONV_U64F -1l #0", "18446744073709551616"),
    ]);
}

#[test]
fn no_division_or_shift_can_trap() {
    check(&[
        ("DIV_I 7i 0i", "0i"),
        ("DIV_I 0x80000000 -1i", "0x7fffffff"),
        ("DIV_U 7i 0i", "0i"),
        ("DIV_I64 7l 0l", "0l"),
        ("DIV_I64 -9223372036854775808l -1l", "9223372036854775807l"),
        ("DIV_U64 7l 0l", "0l"),
        ("LSHIFT_I 1i 33i", "2i"),
        ("RSHIFT_I64I -8l 65i", "-4l"),
    ]);
}

#[test]
fn a_bit_field_is_its_width_plus_256_times_its_position() {
    check(&[
        ("BITEXTEND_U 0x0f00 0x0804", "15i"),
        ("BITEXTEND_I 0x0f00 0x0804", "-1i"),
        ("STORE_I 0xf00f result; BITCOPY_I 0x15 0x0804", "0xf50f"),
    ]);
}

#[test]
fn a_dot_product_rounds_after_x_then_y_then_z() {
    check(&[("MUL_V '1e8,1,-1e8' '1,1,1'", "0"), ("MUL_V '1e8,-1e8,1' '1,1,1'", "1")]);
}

#[test]
fn a_move_keeps_every_bit() {
    check(&[("STORE_F 0x7f800001", "0x7f800001"), ("STORE_V 0x7f800001", "0x7f800001")]);
}

#[test]
fn a_vector_goes_one_component_at_a_time_after_its_scale_is_read() {
    let source = "vector v = '2,3,4'; float w
        fn main; MUL_VF v v v; CALL1H logv v; ADD_V v '1,1,1' v+1; CALL1H logv v+1";
    assert_eq!(run(source), "[4, 6, 8] [5, 6, 7]");
}

#[test]
fn a_pointer_index_counts_words_bytes_or_shorts_and_need_not_be_aligned() {
    let source = "vector v; vector w; pointer p = &v
        fn main / t q
        STOREP_V '1,2,3' p 2i; CALL1H logv v+2
        STOREP_I16 -2i p 1i; STOREP_I8 1i p 1i; LOADP_I p #0 t; CALL1H logi t
        LOADP_U16 p 1i t; CALL1H logi t; LOADP_I8 p 2i t; CALL1H logi t
        ADD_I p 1i q; STOREP_I 0x01020304 q; LOADP_U8 p 4i t; CALL1H logi t";
    assert_eq!(run(source), "[1, 2, 3] -130816 65534 -2 1");
}

#[test]
fn an_int_switch_compares_words_and_signed_ranges() {
    let source = "fn pick x; SWITCH_I x >cases
        one:; RETURN 1; two:; RETURN 2
        cases:; CASE 7i >one; CASERANGE -3i 3i >two; RETURN 3
        fn main; CALL1H pick 7i; CALL1H log ret; CALL1H pick -1i; CALL1H log ret
        CALL1H pick 5i; CALL1H log ret";
    assert_eq!(run(source), "1 2 3");
}

#[test]
fn state_sets_frame_think_and_a_nextthink_summed_as_doubles() {
    let mut rig = Rig::new(
        "entity self; float time = 0.02; .float frame; .function think; .float nextthink
        fn main; STATE 5 main",
    );
    assert_eq!(rig.run("main"), "");
    assert_eq!(rig.field::<f32>(Entity::WORLD, "frame"), 5.0);
    assert_eq!(Some(rig.field::<Function>(Entity::WORLD, "think")), rig.vm.function("main"));
    assert_eq!(rig.field::<f32>(Entity::WORLD, "nextthink"), (f64::from(0.02f32) + 0.1) as f32);
}

#[test]
fn random_opcodes_stay_in_range_and_follow_the_seed() {
    let draws = |seed| {
        both(
            "float x; vector v; fn main; RAND2 2 3 x; RANDV1 '1,2,3' #0 v",
            Config::default().seed(seed),
            |rig| {
                let draw = |_| {
                    rig.run("main");
                    let (x, v) = (rig.global::<f32>("x"), rig.global::<Vec3>("v"));
                    assert!(
                        (2.0..3.0).contains(&x)
                            && v == v.clamp(Vec3::ZERO, Vec3::new(1.0, 2.0, 3.0))
                    );
                    format!("{x} {v}")
                };
                (0..100).map(draw).collect()
            },
        )
    };
    assert_ne!(draws(1), draws(2));
}

#[test]
fn a_program_is_told_that_it_may_index_arrays_by_opcode() {
    assert_eq!(
        run("float __ext__fasttrackarrays; fn main; CALL1H log __ext__fasttrackarrays"),
        "1"
    );
}
