//! Strings and their collector, the heap, entities and watches.

use glam::Vec3;
use quakec_vm::{Config, Entity, Machine, Pointer, Str, Variant, Vm, Watch};

use crate::rig::{Rig, Witness, both, builtins, progs, run};

#[test]
fn a_temporary_lives_while_any_word_holds_it() {
    let Rig { mut vm, .. } = Rig::new("int number; .float health");
    let [in_global, in_field, in_heap, _] = ["a", "b", "c", "d"].map(|t| vm.new_string(t).unwrap());
    let (number, health) =
        (vm.global::<i32>("number").unwrap(), vm.field::<f32>("health").unwrap());
    let (entity, block) = (vm.add_entity().unwrap(), vm.allocate(8).unwrap());
    vm.store(number.cast(), in_global);
    vm.set(entity, health.cast(), in_field);
    vm.write_bytes(block, 4, &in_heap.to_bits().to_le_bytes()).unwrap();
    assert_eq!(vm.collect_strings(), 3);
    assert_eq!([in_global, in_field, in_heap].map(|string| vm.text(string)), ["a", "b", "c"]);

    vm.store(number, 0);
    vm.clear_entity(entity);
    vm.free(block);
    assert_eq!(vm.collect_strings(), 0);
}

#[test]
fn garbage_is_collected_between_calls() {
    let source = r#"fn churn / i t; again:; CALL1H strcat "garbage"; ADD_F i 1 i; LT_F i 100 t; IF t >again
        fn main given / mine; CALL1H strcat "mine"; STORE_S ret mine
        CALL1H invoke churn; CALL1H invoke churn; CALL1H logs mine; CALL1H logs given"#;
    let mut rig = Rig::with(progs(source), &Config::default().max_string_bytes(20_000));
    for _ in 0..50 {
        let given = rig.vm.new_string("given").unwrap();
        let outcome = rig.call("main", &[Variant::of(given)]);
        assert_eq!(rig.transcript(outcome), r#""mine" "given""#);
    }
}

#[test]
fn garbage_is_collected_within_a_call_and_all_that_is_held_stays() {
    let source = r#"overlap; builtin around 0
        fn churn / i t; STORE_F 0 i
        again:; CALL1H strcat "garbage"; ADD_F i 1 i; LT_F i 2000 t; IF t >again
        fn nest depth / mine t; CALL1H strcat "nested"; STORE_S ret mine
        IF depth #3; CALL0 churn; GOTO #3; SUB_F depth 1 t; CALL1H nest t; CALL1H logs mine
        fn main / p; PUSH 1i #0 p; CALL1H strcat "pushed"; STOREP_S ret p
        CALL1H nest 1; CALL1H strcat "argument"; CALL2H invoke churn ret; LOADP_S p #0 p; CALL1H logs p
        fn held; CALL1H strcat "argument"; CALL2H around churn ret"#;
    let config = Config::default().max_string_bytes(2000);
    assert_eq!(
        both(source, config.clone(), |rig| rig.run("main")),
        r#""nested" "nested" "pushed""#
    );

    let mut table = builtins();
    table.add(0, "around", |vm: &mut Vm<Witness>, host: &mut Witness, churn, given: Str| {
        let own = vm.new_string("own")?;
        vm.call(host, churn, (0, 0))?;
        host.log.extend([given, own].map(|string| vm.text(string).to_string()));
        quakec_vm::Result::Ok(())
    });
    let vm = Vm::new(progs(source), table, &config).unwrap();
    assert_eq!(Rig { vm, witness: Witness::default() }.run("held"), "argument own");
}

#[test]
fn joining_words_one_at_a_time_makes_more_garbage_than_there_is_room_for() {
    let source = r#"builtin ftos 0; builtin strlen 0; fn main / list i t; STORE_S "" list; STORE_F 0 i
        again:; CALL1H ftos i; STORE_S ret arg2; CALL3H strcat list "%20key"; STORE_S ret list
        ADD_F i 1 i; LT_F i 10000 t; IF t >again; CALL1H strlen list; CALL1H log ret"#;
    assert_eq!(Rig::new(source).run("main"), "78890");
}

/// None of these takes the time that so many bytes, worked through one by one, would.
#[test]
fn quick_work_on_long_strings_and_blocks_takes_little_of_the_budget() {
    for (work, most) in [
        ("CALL1H strlen s", 10),
        ("CALL2H str2chr s 5", 10),
        ("STORE_F 1 arg2; CALL3H substring s 5", 10),
        (r#"CALL2H strstrofs s "a""#, 10),
        (r#"CALL2H strstrofs s "z""#, 5000),
        (r#"CALL2H sprintf "%25s" s"#, 2000),
        ("STORE_I 1048576i arg2; CALL3H memcpy p p", 5000),
        ("STORE_I 1048576i arg2; CALL3H memfill8 p 0i", 5000),
    ] {
        let names =
            ["strlen", "str2chr", "substring", "strstrofs", "sprintf", "memcpy", "memfill8"];
        let declarations = names.map(|name| format!("builtin {name} 0;")).concat();
        let mut rig = Rig::new(&format!("{declarations} fn main s p; {work}"));
        let (s, p) = (rig.vm.new_string("a".repeat(1 << 20)), rig.vm.allocate(1 << 20));
        rig.call("main", &[Variant::of(s.unwrap()), Variant::of(p.unwrap())]).unwrap();
        assert!(rig.vm.runaway_count() < most, "{work} took {}", rig.vm.runaway_count());
    }
}

#[test]
fn an_interned_string_is_permanent_and_read_only() {
    let Rig { mut vm, .. } = Rig::new("");
    let string = vm.intern(b"caf\xe9").unwrap();
    vm.collect_strings();
    assert_eq!((vm.intern(b"caf\xe9").unwrap(), &**vm.text(string)), (string, &b"caf\xe9"[..]));
    assert!(vm.write_bytes(Pointer::from_bits(string.to_bits()), 0, b"x").is_err());
}

#[test]
fn a_temporary_is_a_buffer_that_grows_with_zeros_up_to_a_mebibyte() {
    let source = r#"fn main / s x; CALL1H strcat "ab"; STORE_S ret s
        LOADP_U8 s 50i x; CALL1H logi x
        STOREP_I8 100i s 3i; CALL1H logs s; STOREP_I8 99i s 2i; CALL1H logs s
        STOREP_I8 0i s 1i; CALL1H logs s
        STOREP_I8 1i s 1048575i; CALL1H log 1; STOREP_I8 1i s 1048576i"#;
    let transcript = run(source);
    assert!(
        transcript.starts_with(r#"0 "ab" "abcd" "a" 1 error: write through bad"#),
        "{transcript}"
    );
}

#[test]
fn heap_bytes_can_be_a_string() {
    let Rig { mut vm, .. } = Rig::new("");
    let block = vm.allocate(16).unwrap();
    vm.write_bytes(block, 0, b"hello").unwrap();
    assert_eq!(vm.text(Str::from_bits(block.to_bits() + 1)), "ello");
}

#[test]
fn the_heap_joins_freed_blocks_and_hands_them_out_zeroed() {
    let Rig { mut vm, .. } = Rig::with(progs(""), &Config::default().max_heap_bytes(96));
    let [a, b, c] = [1, 32, 20].map(|bytes| vm.allocate(bytes).unwrap());
    assert_eq!(vm.allocate(1).unwrap_err().to_string(), "too many bytes of heap: the limit is 96");
    assert_eq!([a, c, b, b].map(|block| vm.free(block)), [true, true, true, false]);
    vm.write_bytes(b, 0, b"after free").unwrap();

    let (whole, mut bytes) = (vm.allocate(96).unwrap(), [1; 96]);
    vm.read_bytes(whole, 0, &mut bytes).unwrap();
    assert_eq!((whole, vm.block_size(whole), bytes), (a, Some(96), [0; 96]));
    assert!(vm.allocate(usize::MAX).is_err());
}

#[test]
fn the_host_finds_or_adds_fields_and_globals() {
    let progs = progs(".float health; float time = 2");
    let Rig { mut vm, .. } = Rig::with(progs, &Config::default().spare_field_words(3));
    assert_eq!(vm.declare_field::<f32>("health").ok(), vm.field("health"));
    assert_eq!(vm.field::<Str>("health"), None);
    let colour = vm.declare_field::<Vec3>("colour").unwrap();
    assert_eq!(vm.field::<f32>("colour_z"), Some(colour.skip(2)));
    assert!((0..99).any(|n| vm.declare_field::<f32>(&format!("extra{n}")).is_err()));

    let [time, own] = ["time", "own"].map(|name| vm.declare_global::<f32>(name).unwrap());
    vm.store(own, 3.0);
    assert_eq!([vm.load(time), vm.load(own)], [2.0, 3.0]);
}

fn written(machine: &mut Machine, watch: Watch) -> Vec<u32> {
    std::iter::from_fn(|| machine.take_written(watch)).map(Entity::number).collect()
}

#[test]
fn a_watch_records_every_kind_of_write_to_its_fields_once() {
    let cases = [
        ("STOREF_F self frame 1; STOREF_F self frame 2", true),
        ("ADDRESS self frame p; STOREP_F 1 p", true),
        ("ADDRESS self before p; STOREP_V '1,2,3' p", true),
        ("STOREF_V self before '1,2,3'", true),
        ("ADDRESS self before p; STOREP_F 1 p 1i", true),
        ("ADDRESS self before p; STOREP_I8 1i p 5i", true),
        ("ADDRESS self before p; ADD_I p 1i p; STOREP_I 1i p", true),
        ("ADDRESS self before p; ADD_I p 4i p; ADDSTOREP_F 1 p p", true),
        ("STATE 1 main", true),
        ("CSTATE 1 3", true),
        ("ADDRESS self before p; STOREP_F 1 p; STOREP_F 1 p 2i; LOAD_F self frame p", false),
    ];
    for (statements, is_seen) in cases {
        let source = format!(
            "entity self = 1i; float time; .float before; .float frame; .function think
            .float nextthink; fn main / p; {statements}"
        );
        both(&source, Config::default(), |rig| {
            let entity = rig.vm.add_entity().unwrap();
            let watch = rig.vm.watch().unwrap();
            let frame = rig.vm.field::<f32>("frame").unwrap();
            rig.vm.watch_field(watch, frame);
            for _ in 0..2 {
                assert_eq!(rig.run("main"), "");
                assert_eq!(
                    written(&mut rig.vm, watch),
                    &[1][..usize::from(is_seen)],
                    "{statements}"
                );
            }
            assert_eq!(
                rig.vm.get(entity, frame) != 0.0,
                is_seen && !statements.contains("STOREP_I 1i")
            );
            format!("{:?}", rig.vm.entity_words(entity))
        });
    }
}

#[test]
fn the_programs_strings_are_constant_until_a_pointer_writes_among_them() {
    both(r#"string name = "abcdefgh"; fn main; STOREP_I 0i name 1i"#, Config::default(), |rig| {
        let name = rig.vm.load(rig.vm.global::<quakec_vm::Str>("name").unwrap());
        let temporary = rig.vm.new_string("abcdefgh").unwrap();
        assert!(rig.vm.is_constant(name) && !rig.vm.is_constant(temporary));
        assert_eq!(rig.run("main"), "");
        assert!(!rig.vm.is_constant(name));
        assert_eq!(rig.vm.text(name), "abcd");
        String::new()
    });
}

#[test]
fn watches_are_independent_and_see_the_hosts_writes() {
    let Rig { mut vm, .. } = Rig::new(".float a; .float b");
    let [a, b] = ["a", "b"].map(|name| vm.field::<f32>(name).unwrap());
    let [of_a, of_b] = [a, b].map(|field| {
        let watch = vm.watch().unwrap();
        vm.watch_field(watch, field);
        watch
    });
    let entity = vm.add_entity().unwrap();
    assert_eq!([of_a, of_b].map(|watch| written(&mut vm, watch)), [[1], [1]]);
    vm.set(entity, a, 4.0);
    assert_eq!([of_a, of_b].map(|watch| written(&mut vm, watch).len()), [1, 0]);
    vm.copy_entity(entity, Entity::WORLD);
    assert_eq!((written(&mut vm, of_b), vm.get(Entity::WORLD, a)), (vec![0], 4.0));
    assert_eq!(std::iter::from_fn(|| vm.watch().ok()).count(), 13);
}
