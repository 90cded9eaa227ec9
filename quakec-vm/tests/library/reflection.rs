//! Fields, globals and functions by name and as text.

use glam::vec3;
use quakec_vm::library::{entity_text, field_text, global_text, set_field_text, set_global_text};
use quakec_vm::{Cause, Entity};

use crate::harness::Program;

#[test]
fn a_field_takes_as_much_of_a_maps_text_as_makes_sense() {
    let vm = &mut Program::new().vm;
    for (name, text, clean, expected) in [
        ("health", " 2.5 ", true, "2.500000"),
        ("health", "12abc", false, "12"),
        ("angles", "4  5", true, "4 5 0"),
        ("angles", "1 2 3 4", false, "1 2 3"),
        ("count", "0x10", true, "16"),
        ("think", "0:repeat", true, "0:repeat"),
        ("think", "missing", false, "0:repeat"),
        ("think", "0:", true, "0:"),
        ("enemy", "entity 3", true, "3"),
        ("message", "a\\\"\n", true, r#"a\\\"\n"#),
    ] {
        let field = vm.fields()[vm.field_index(name).unwrap()].clone();
        assert_eq!(set_field_text(vm, Entity::WORLD, &field, text).unwrap(), clean, "{text}");
        assert_eq!(field_text(vm, Entity::WORLD, &field), expected);
    }
}

#[test]
fn a_global_is_set_and_read_as_text() {
    let vm = &mut Program::new().vm;
    let turns = vm.progs().globals().iter().find(|global| global.name == "turns").unwrap().clone();
    assert!(set_global_text(vm, &turns, "-3").unwrap());
    assert_eq!(vm.load(vm.global::<f32>("turns").unwrap()), -3.0);
    assert_eq!(global_text(vm, &turns), "-3");
}

#[test]
fn an_entitys_text_is_read_back() {
    let mut program = Program::new();
    let [first, second] = [(); 2].map(|()| program.vm.add_entity().unwrap());
    let text = r#"{ angle 90 /* c */ "_health" "1" { "count" "2" } "message" "} \"a\"\n\\" }"#;
    assert_eq!(program.float("parseentitydata", &[&first, &text]), text.len() as f32);
    let written = entity_text(&program.vm, first).unwrap().to_string();
    assert_eq!(written, "{\n\"angles\" \"0 90 0\"\n\"message\" \"} \\\"a\\\"\\n\\\\\"\n}\n");
    program.run("parseentitydata", &[&second, &written]).unwrap();
    assert_eq!(entity_text(&program.vm, second).unwrap(), written);
}

#[test]
fn an_unfinished_entity_sets_nothing() {
    let mut program = Program::new();
    assert_eq!(program.float("parseentitydata", &[&Entity::WORLD, &"{ health 1 count"]), 0.0);
    assert_eq!(entity_text(&program.vm, Entity::WORLD).unwrap(), "{\n}\n");
    assert_eq!(program.warnings.0.len(), 1);
}

#[test]
fn only_a_vector_that_is_all_zero_reads_as_null() {
    let mut program = Program::new();
    let index = program.float("findentityfield", &[&"angles"]);
    assert_eq!(program.text("getentityfieldstring", &[&index, &Entity::WORLD]), "(null)");
    let angles = program.vm.field("angles").unwrap();
    program.vm.set(Entity::WORLD, angles, vec3(0.0, 0.5, 0.0));
    assert_eq!(program.text("getentityfieldstring", &[&index, &Entity::WORLD]), "0 0.5 0");
}

#[test]
fn callfunction_passes_all_but_the_name() {
    assert_eq!(Program::new().text("callfunction", &[&"a", &"b", &"strcat"]), "ab");
}

#[test]
fn error_stops_the_program_with_its_joined_text() {
    let error = Program::new().run("error", &[&"no ", &"spawn"]).unwrap_err();
    assert_eq!(*error.cause(), Cause::Program("no spawn".into()));
}

#[test]
fn an_error_without_text_still_has_a_cause() {
    for blank in ["", " \n"] {
        let error = Program::new().run("error", &[&blank]).unwrap_err();
        assert_eq!(error.cause().to_string(), "the program raised an error with no message");
    }
}
