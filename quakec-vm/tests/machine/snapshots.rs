//! Snapshots of a machine, and watching for a change of `self`.

use std::sync::Arc;

use proptest::prelude::*;
use quakec_vm::{Config, Entity, Result, Thread, Vm};

use crate::assembler::assemble;
use crate::rig::{Rig, Witness, builtins, progs};
use crate::seeded;

const MAIN: &str = r#"builtin memalloc 384; builtin random 7; builtin externcall 201; float count
    fn nap / s p; CALL1H strcat "kept"; STORE_S ret s; CALL1H memalloc 8i; STORE_I ret p
    STOREP_F 5 p; CALL0 sleep; CALL1H logs s; LOADP_F p #0 p; CALL1H log p
    fn tick; CALL0 random; CALL1H log ret; CALL0 spawn; CALL1H logi ret
    CALL1H memalloc 8i; CALL1H logi ret; CALL2H externcall 1 "bump""#;
const ADDED: &str = r#"string title = "rules"; float count; .float extra; import nap
    fn bump; ADD_F count 1 count; CALL1H log count; fn doze; CALL0 nap; CALL1H logs title"#;

/// Two programs, with a thread asleep in a call from one to the other.
fn busy() -> Rig {
    let config = Config::default().max_entities(8).max_heap_bytes(1 << 16).spare_field_words(4);
    let mut rig = Rig::with(progs(MAIN), &config);
    rig.vm.add_progs(progs(ADDED), &[]).unwrap();
    rig.run("tick");
    rig.run("doze");
    rig
}

fn restore(bytes: &[u8], like: &Rig, config: &Config) -> Result<Rig> {
    let programs: Vec<_> = like.vm.programs().map(|(_, progs)| Arc::clone(progs)).collect();
    let witness = Witness { threads: like.witness.threads.clone(), ..Witness::default() };
    Ok(Rig { vm: Vm::restore(bytes, &programs, builtins(), config)?, witness })
}

fn sequel(rig: &mut Rig) -> String {
    rig.vm.collect_strings();
    let thread = rig.witness.threads[0];
    let outcome = rig.vm.resume(&mut rig.witness, thread, 1f32);
    format!("{} {}", rig.transcript(outcome), rig.run("tick"))
}

#[test]
fn a_restored_machine_goes_on_as_the_original_does_with_or_without_optimisations() {
    let mut original = busy();
    let bytes = original.vm.snapshot().unwrap();
    let copies =
        [true, false].map(|on| restore(&bytes, &original, &Config::default().optimise(on)));
    let expected = sequel(&mut original);
    assert!(
        expected.starts_with(r#""kept" 5 "rules" 0."#) && expected.ends_with(" 2"),
        "{expected}"
    );
    for mut copy in copies.map(Result::unwrap) {
        assert!(copy.vm.field::<f32>("extra").is_some());
        assert_eq!(sequel(&mut copy), expected);
    }
}

#[test]
fn the_hosts_own_globals_and_interned_strings_are_found_again() {
    let mut original = busy();
    let (global, text) = (original.vm.declare_global("own").unwrap(), original.vm.intern("a"));
    original.vm.store(global, 3f32);
    let bytes = original.vm.snapshot().unwrap();
    let mut vm = restore(&bytes, &original, &Config::default()).unwrap().vm;
    assert_eq!(vm.declare_global("own").unwrap(), global);
    assert_eq!((vm.load(global), vm.intern("a").unwrap()), (3.0, text.unwrap()));
    assert_eq!(vm.snapshot().unwrap(), bytes);
}

#[test]
fn a_snapshot_of_other_programs_is_refused() {
    let bytes = busy().vm.snapshot().unwrap();
    let refusal = restore(&bytes, &Rig::new(MAIN), &Config::default()).err().unwrap();
    assert_eq!(refusal.to_string(), "the snapshot is of another program");
}

#[test]
fn a_snapshot_of_a_later_version_is_refused() {
    let refusal = restore(&[2], &busy(), &Config::default()).err().unwrap();
    assert_eq!(refusal.to_string(), "the snapshot has version 2, and only 1 is known");
}

/// The programs of `v1.snapshot`, which was taken after one call of `start`. The host had made
/// the global `own` 3, interned "host" and protected the world. Neither they nor it may change.
const VERSION_1: [&str; 2] = [
    r#"builtin log 0; builtin logs 0; builtin logi 0; builtin spawn 0; builtin sleep 0
    builtin strcat 0; builtin memalloc 0; builtin memfree 0; builtin random 0; builtin externcall 0
    builtin buf_create 0; builtin bufstr_set 0; builtin bufstr_get 0; builtin hash_createtab 0
    builtin hash_add 0; builtin hash_get 0; builtin tokenize 0; builtin argv 0
    .string name; entity e; pointer block; float buffer; float table
    fn nap / s; CALL2H strcat "in" "thread"; STORE_S ret s; CALL0 sleep; CALL1H logs s
    fn start / gap; CALL0 spawn; STORE_ENT ret e; CALL2H strcat "in" "field"; STOREF_S e name ret
    CALL1H memalloc 8i; STORE_I ret gap; CALL1H memalloc 8i; STORE_I ret block; STOREP_F 5 block
    CALL0 buf_create; STORE_F ret buffer; STORE_S "inbuffer" arg2; CALL3H bufstr_set buffer 2
    CALL2H hash_createtab 8 2; STORE_F ret table; STORE_F 6 arg2; CALL3H hash_add table "key"
    STORE_S "carried" arg2; CALL3H hash_add 0 "key"; CALL1H tokenize "a,b"; CALL0 random
    CALL1H memfree gap; CALL2H externcall 1 "doze"
    fn report / x; LOAD_S e name x; CALL1H logs x; LOADP_F block #0 x; CALL1H log x
    CALL2H bufstr_get buffer 2; CALL1H logs ret; CALL2H hash_get table "key"; CALL1H log ret
    CALL2H hash_get 0 "key"; CALL1H logs ret; CALL1H argv 2; CALL1H logs ret
    CALL0 spawn; CALL1H logi ret; CALL0 random; CALL1H log ret"#,
    r#"builtin log 0; string title; float count; .float extra; import nap
    fn doze; STOREF_F 1i extra 7; STORE_F 8 count; CALL0 nap
    CALL1H log count; LOAD_F 1i extra count; CALL1H log count"#,
];

#[test]
fn a_stored_snapshot_of_version_1_is_restored_and_runs_on() {
    let programs = VERSION_1.map(|source| Arc::new(assemble(source).progs()));
    for optimise in [true, false] {
        let config = Config::default().optimise(optimise);
        let vm =
            Vm::restore(include_bytes!("v1.snapshot"), &programs, builtins(), &config).unwrap();
        let mut rig = Rig { vm, witness: Witness::default() };
        let (own, host) =
            (rig.vm.declare_global::<f32>("own").unwrap(), rig.vm.intern("host").unwrap());
        assert_eq!((rig.vm.load(own), host.to_bits()), (3.0, 0xc000_0000));
        assert!(rig.vm.is_protected(Entity::WORLD) && rig.vm.field::<f32>("extra").is_some());

        rig.vm.collect_strings();
        let woken = rig.vm.resume(&mut rig.witness, Thread::from_bits(1), 1f32);
        assert_eq!(rig.transcript(woken), r#""inthread" 8 7"#);
        assert_eq!(rig.run("report"), r#""infield" 5 "inbuffer" 6 "carried" "b" 2 0.49894714"#);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    /// The sizes and addresses that matter lie near the two ends.
    #[test]
    fn a_damaged_snapshot_is_refused_or_is_restored_as_it_stands(at in -200isize..60, byte: u8) {
        let original = busy();
        let mut bytes = original.vm.snapshot().unwrap();
        let at = at.rem_euclid(bytes.len() as isize) as usize;
        bytes[at] = byte;
        let config = Config::default().runaway_budget(1000);
        if let Ok(mut rig) = restore(&bytes, &original, &config) {
            let again = rig.vm.snapshot().unwrap();
            let mut twin = restore(&again, &original, &config).unwrap();
            prop_assert_eq!(sequel(&mut rig), sequel(&mut twin));
        }
    }
}
