//! Maths, and numbers as text.

use glam::{Vec3, vec3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use quakec_vm::library::{
    angle_vectors, anglemod, append_float, normalize, parse_float, parse_int, vector_angles,
};

use crate::harness::Program;

fn ftos(x: f32) -> String {
    let mut text = Vec::new();
    append_float(&mut text, x);
    String::from_utf8(text).unwrap()
}

#[test]
fn floor_and_ceil_keep_the_sign_of_zero_and_pass_large_floats() {
    let mut program = Program::new();
    let sizes =
        [0.0, 1e-40, 0.3, 0.5, 1.0, 1.5, 2.5, 8_388_607.5, 8_388_609.0, 3e30, f32::INFINITY];
    for x in sizes.into_iter().flat_map(|size: f32| [size, -size]) {
        assert_eq!(program.float("floor", &[&x]).to_bits(), x.floor().to_bits(), "floor {x}");
        assert_eq!(program.float("ceil", &[&x]).to_bits(), x.ceil().to_bits(), "ceil {x}");
    }
}

#[test]
fn rint_rounds_halves_outward_and_overflows_as_x86_does() {
    let mut program = Program::new();
    let rounded =
        [0.5, -0.5, 2.5, 0.499_999_97, 3e9, f32::NAN].map(|x| program.float("rint", &[&x]));
    assert_eq!(rounded, [1.0, -1.0, 3.0, 0.0, -2_147_483_648.0, -2_147_483_648.0]);
}

#[test]
fn a_huge_angle_wraps_at_once() {
    let mut program = Program::new();
    assert_eq!(program.float("anglemod", &[&1e10]), 280.0);
    assert_eq!(program.float("anglesub", &[&1e10, &0.0]), -80.0);
    assert!(program.float("anglemod", &[&f32::INFINITY]).is_nan());
}

#[test]
fn the_engines_anglemod_has_sixteen_bits() {
    assert_eq!([-90.0, 360.0, 0.005, 0.006].map(anglemod), [270.0, 0.0, 0.0, 360.0 / 65_536.0]);
}

#[test]
fn a_remainder_by_zero_is_zero_and_a_warning() {
    let mut program = Program::new();
    assert_eq!(program.float("mod", &[&5.0, &0.0]), 0.0);
    assert_eq!(program.warnings.0, ["mod by zero"]);
}

#[test]
fn directions_and_angles_disagree_on_the_sign_of_pitch() {
    let (forward, _, up) = angle_vectors(vec3(30.0, 120.0, 45.0));
    assert!(vector_angles(forward, Some(up)).abs_diff_eq(vec3(330.0, 120.0, 45.0), 1e-4));
    assert_eq!(vector_angles(Vec3::ZERO, None), vec3(270.0, 0.0, 0.0));
    assert_eq!(normalize(Vec3::ZERO), Vec3::ZERO);
}

#[test]
fn ftos_gives_more_decimals_to_smaller_numbers() {
    assert_eq!(
        [0.1, 0.3, -0.0, 1234.5, 1e-10, 1e10, f32::NEG_INFINITY, f32::NAN].map(ftos).join(" "),
        "0.100000001 0.30000001 0 1234.5 0.000000000100000001 10000000000 -inf nan"
    );
}

#[test]
fn stof_reads_the_longest_number_that_it_can() {
    let texts = [" \t-2.5e1x", "1e", "1e+", ".5.5", "0x1.8p1", "0x", "+-1", "INFinite", "1e999"];
    assert_eq!(
        texts.map(parse_float),
        [-25.0, 1.0, 1.0, 0.5, 3.0, 0.0, 0.0, f32::INFINITY, f32::INFINITY]
    );
    assert_eq!(
        ["010", "-7.9", "4294967297", "99999999999999999999"].map(parse_int),
        [10, -7, 1, -1]
    );
}

#[test]
fn sprintf_follows_c_in_its_corners() {
    let mut program = Program::new();
    for (format, x, expected) in [
        ("%+08.2f", 1.125, "+0001.12"),
        ("%#.0f|%1$#.0e|%1$#g", 2.5, "2.|2.e+00|2.50000"),
        ("%g|%1$.2G", 999_999.5, "1e+06|1E+06"),
        ("%#06x|%1$#o|%1$-4d|%1$6.3d", 31.0, "0x001f|037|31  |   031"),
        ("[%.0d]", 0.0, "[]"),
        ("%05f|%1$F", f32::INFINITY, "  inf|INF"),
        ("%x", -1.0, "ffffffffffffffff"),
        ("a%cb", 0.0, "ab"),
        ("%*d|%9$d", -3.0, "0  |0"),
    ] {
        assert_eq!(program.text("sprintf", &[&format, &x]), expected);
    }
    assert_eq!(program.text("sprintf", &[&"%.2S", &"ab\n"]), "\\\"");
}

#[test]
fn a_bad_directive_ends_the_text_with_a_warning() {
    let mut program = Program::new();
    assert_eq!(program.text("sprintf", &[&"100%"]), "100");
    assert_eq!(program.text("sprintf", &[&"a%nb"]), "a");
    assert_eq!(program.warnings.0[1], r#"sprintf: bad directive in "a%nb""#);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 4000, ..Config::default() })]

    #[test]
    fn stof_reads_back_what_ftos_wrote(x in -1e6_f32..1e6, shift in 0..40) {
        let x = x / 2_f32.powi(shift);
        prop_assert!((parse_float(ftos(x)) - x).abs() <= x.abs() * f32::EPSILON);
    }

    #[test]
    fn stof_agrees_with_the_standard_parser(text in "-?[0-9]{1,10}(\\.[0-9]{0,10})?") {
        prop_assert_eq!(parse_float(&text), text.parse::<f64>().unwrap() as f32);
    }
}
