//! A host's slips are put right or are errors.

use quakec_vm::{Cause, Config, Double, Entity, Progs, Rest, Str, Variant, Vm};

use crate::rig::{Rig, Witness, builtins, progs};

#[test]
fn literals_reach_a_function_as_the_floats_that_it_takes() {
    let progs = Progs::parse(include_bytes!("../../examples/blast.dat")).unwrap();
    let (mut vm, host) =
        (Vm::new(progs, builtins(), &Config::default()).unwrap(), &mut Witness::default());
    let (blast, health) = (vm.function("blast").unwrap(), vm.field::<f32>("health").unwrap());
    let ogre = vm.add_entity().unwrap();
    vm.set(ogre, health, 100.0);
    vm.call(host, blast, (ogre, 3.0, 4.0)).unwrap();
    assert_eq!(vm.returned::<f32>(), 80.0);
    vm.call(host, blast, (ogre, 3, 4)).unwrap();
    assert_eq!(vm.returned::<f32>(), 60.0);
}

#[test]
fn numbers_reach_a_builtin_as_the_type_that_it_takes() {
    let mut rig = Rig::new("fn twice x:2; ADD_D x x x; RETURN x");
    let [log, logi, twice] = ["log", "logi", "twice"].map(|name| rig.vm.function(name).unwrap());
    rig.vm.call(&mut rig.witness, log, (3,)).unwrap();
    rig.vm.call(&mut rig.witness, logi, (4.5,)).unwrap();
    assert_eq!(rig.witness.log, ["3", "4"]);
    rig.vm.call(&mut rig.witness, twice, (Double(0.1),)).unwrap();
    assert_eq!(rig.vm.returned::<Double>(), Double(0.2));
}

#[test]
fn a_missing_argument_is_zero_and_a_ninth_is_an_error() {
    let mut rig = Rig::new("fn f a v:3; CALL1H log a; CALL1H logv v; STORE_V '7,8,9' arg1");
    for _ in 0..2 {
        let outcome = rig.call("f", &[Variant::of(1.0)]);
        assert_eq!(rig.transcript(outcome), "1 [0, 0, 0]");
    }
    rig.call("log", &[Variant::of(5.0)]).unwrap();
    assert_eq!(rig.run("log"), "5 0");
    let error = rig.call("f", &[Variant::default(); 9]).unwrap_err();
    assert_eq!(error.to_string(), "too many arguments: the limit is 8");
}

#[test]
fn a_collected_string_is_an_error_and_never_other_text() {
    let uses: [fn(&mut Rig, Str); 4] = [
        |rig, kept| assert_eq!(rig.vm.text(kept), ""),
        |rig, kept| {
            let name = rig.vm.global("name").unwrap();
            rig.vm.store(name, kept);
            assert_eq!(rig.vm.load(name), Str::NULL);
        },
        |rig, kept| {
            let message = rig.vm.field("message").unwrap();
            rig.vm.set(Entity::WORLD, message, kept);
            assert_eq!(rig.vm.get(Entity::WORLD, message), Str::NULL);
        },
        |rig, kept| {
            let logs = rig.vm.function("logs").unwrap();
            let error = rig.vm.call(&mut rig.witness, logs, (kept,)).unwrap_err();
            assert_eq!(*error.cause(), Cause::CollectedString);
            rig.vm.text(kept);
        },
    ];
    for misuse in uses {
        let mut rig = Rig::new("string name; .string message; fn main");
        let kept = rig.vm.new_string("kept").unwrap();
        rig.vm.collect_strings();
        let other = rig.vm.new_string("other").unwrap();
        assert_eq!(kept.to_bits(), other.to_bits());
        assert_eq!(rig.vm.try_text(other).unwrap(), "other");
        assert_eq!(*rig.vm.try_text(kept).unwrap_err().cause(), Cause::CollectedString);
        assert_eq!(rig.run("main"), "");

        misuse(&mut rig, kept);
        let failure = "error: the host used a temporary string after it was collected";
        assert_eq!([rig.run("main"), rig.run("main")], [failure, ""]);
    }
}

#[test]
fn a_string_that_the_machine_holds_stays_good_for_the_host() {
    let Rig { mut vm, .. } = Rig::new("string name");
    let [_, kept] = ["lost", "kept"].map(|text| vm.new_string(text).unwrap());
    let name = vm.global("name").unwrap();
    vm.store(name, kept);
    assert_eq!([vm.collect_strings(), vm.collect_strings()], [1, 1]);
    assert_eq!((vm.try_text(kept).unwrap().to_string(), vm.load(name)), ("kept".into(), kept));
}

#[test]
fn reading_arguments_after_a_callback_is_an_error() {
    let mut table = builtins();
    table.add(0, "count", |vm: &mut Vm<Witness>, host: &mut Witness, callback, words: Rest| {
        vm.call(host, callback, (1.0, 2.0))?;
        words.text(vm)
    });
    let progs = progs(r#"fn other a b; fn main; CALL2H count other "word""#);
    let vm = Vm::new(progs, table, &Config::default()).unwrap();
    assert_eq!(
        Rig { vm, witness: Witness::default() }.run("main"),
        "error: a builtin read its arguments after calling back\n  in main (test.qc:1)"
    );
}

#[test]
fn a_write_to_an_entity_that_does_not_exist_is_a_warning() {
    let mut rig = Rig::with(progs(".float health; fn main"), &Config::default());
    let health = rig.vm.field("health").unwrap();
    rig.vm.set(Entity::new(7), health, 1.0);
    assert_eq!(rig.run("main"), "[entity 7 does not exist]");
}
