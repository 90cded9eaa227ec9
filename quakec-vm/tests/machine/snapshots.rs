//! Snapshots of a machine, and watching for a change of `self`.

use std::sync::Arc;

use proptest::prelude::*;
use quakec_vm::{Config, Entity, Result, Vm};

use crate::rig::{Rig, Witness, both, builtins, progs};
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
    let witness = Witness { log: Vec::new(), threads: like.witness.threads.clone() };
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

#[test]
fn a_lookout_sees_the_first_other_entity_at_a_call_that_reaches_no_builtin() {
    let source = "entity self; fn method; RETURN
        fn main; CALL0 method; STORE_I 1i self; CALL0 method; STORE_I 3i self; CALL0 method
        STORE_I 2i self; CALL0 method; STORE_I 0i self";
    let seen = both(source, Config::default(), |rig| {
        (0..3).for_each(|_| _ = rig.vm.add_entity());
        let this = rig.vm.global("self").unwrap();
        rig.vm.look_out(this, Entity::new(1));
        rig.run("main");
        let seen = rig.vm.sighting();
        rig.vm.stop_looking_out();
        rig.run("main");
        format!("{:?} {:?}", seen.map(Entity::number), rig.vm.sighting())
    });
    assert_eq!(seen, "Some(3) None");
}
