//! Limits, errors and warnings.

use quakec_vm::library::StringBuffer;
use quakec_vm::{Cause, Config, Entity, Machine, Variant, Vm};

use crate::assembler::assemble;
use crate::rig::{Rig, Witness, both, builtins, progs, run};

#[track_caller]
fn cause(source: &str) -> String {
    run(source).lines().next().unwrap_or_default().trim_start_matches("error: ").into()
}

fn with_budget(budget: u32, source: &str) -> String {
    both(source, Config::default().runaway_budget(budget), |rig| rig.run("main") + &rig.run("main"))
}

#[test]
fn a_runaway_loop_is_stopped_where_it_is() {
    let source = "fn spin; again:
        IF 1 >again
        fn main; CALL0 spin";
    for budget in [100, 101] {
        let transcript = with_budget(budget, source);
        assert!(transcript.starts_with("error: runaway loop"), "{transcript}");
        assert!(transcript.ends_with("in spin (test.qc:2)\n  in main (test.qc:3)"), "{transcript}");
    }
}

#[test]
fn each_call_from_the_host_has_a_budget_that_its_callbacks_share() {
    let work = "fn work / i t; again:; ADD_F i 1 i; LT_F i 600 t; IF t >again; fn main;";
    assert_eq!(with_budget(1000, &format!("{work} CALL1H invoke work")), "");
    let twice = with_budget(1000, &format!("{work} CALL1H invoke work; CALL1H invoke work"));
    assert!(twice.starts_with("error: runaway"), "{twice}");
}

#[test]
fn work_on_much_memory_spends_the_budget_sooner() {
    let turns = |body: &str| {
        let source = format!(
            "builtin strlen 114; float turns; fn large / array:30000; RETURN
            fn pushy / p; PUSH 30000i #0 p
            fn main heap copy temporary / x; again:; ADD_F turns 1 turns; {body}
            GOTO >again; cases:; CASE copy >again"
        );
        both(&source, Config::default().runaway_budget(1000), |rig| {
            let text = [b'a'; 120_000];
            let [heap, copy] = [(); 2].map(|()| {
                let block = rig.vm.allocate(text.len() + 1).unwrap();
                rig.vm.write_bytes(block, 0, &text).unwrap();
                Variant::of(block)
            });
            let temporary = Variant::of(rig.vm.new_string(text).unwrap());
            let error = rig.call("main", &[heap, copy, temporary]).unwrap_err();
            assert_eq!(*error.cause(), Cause::Runaway(1000));
            rig.global::<f32>("turns").to_string()
        })
        .parse::<u32>()
        .unwrap()
    };
    assert!(turns("NOT_S heap #0 x") > 900);
    for body in [
        "EQ_S heap copy x",
        "NE_S temporary copy x",
        "SWITCH_S heap >cases",
        "CALL1H strlen heap",
        "STOREP_I8 0i temporary; STOREP_I8 97i temporary",
        "CALL0 pushy",
        "CALL0 large",
    ] {
        assert!(turns(body) <= 10, "{body}");
    }
}

#[test]
fn every_builtin_that_works_through_much_text_spends_the_budget_in_proportion() {
    let long = |piece: &str| piece.repeat(32_000 / piece.len());
    // `$` is the text, `@` a buffer that holds it, and `&` a block of that size.
    for (call, text) in [
        ("crc16 0 $", long("a")),
        ("strconv 0 0 0 $", long("a")),
        ("strpad 0 $", long("a")),
        ("strlennocol $", long("a")),
        ("stof $", long("1")),
        ("stov $ $", long(" ")),
        ("tokenize $", long("a ")),
        ("infoget $ $", long("a")),
        ("strcasecmp $ $", long("a")),
        ("externvalue 0 $", long("a")),
        ("json_parse $", long(" ")),
        ("sprintf $", "%-32000c".into()),
        ("parseentitydata 0 $", format!("{{{{{}}}}}", long("a "))),
        ("hash_get 0 $", long("a")),
        ("buf_copy @ @", long("a")),
        ("buf_sort @ 0 0", long("a")),
        ("bufstr_set @ 0 $", long("a")),
        ("base64encode & 32000", long("a")),
    ] {
        let (name, words) = call.split_once(' ').unwrap();
        if matches!(name, "crc16" | "base64encode") && !cfg!(feature = "digests") {
            continue;
        }
        let source = format!(
            "builtin {name} 0; builtin buf_create 0; float turns
            fn main; again:; ADD_F turns 1 turns; CALL{} {name}; GOTO >again",
            words.split(' ').count()
        );
        let mut rig = Rig::with(progs(&source), &Config::default().runaway_budget(5000));
        rig.call("buf_create", &[]).unwrap();
        StringBuffer::find(&rig.vm, 1.0).unwrap().push(&mut rig.vm, &text).unwrap();
        let (string, block) = (rig.vm.intern(&text).unwrap(), rig.vm.allocate(32_000).unwrap());
        let arguments = Vec::from_iter(words.split(' ').map(|word| match word {
            "$" => Variant::of(string),
            "@" => Variant::of(1f32),
            "&" => Variant::of(block),
            number => Variant::of(number.parse::<i32>().unwrap()),
        }));
        assert_eq!(*rig.call("main", &arguments).unwrap_err().cause(), Cause::Runaway(5000));
        assert!(rig.global::<f32>("turns") <= 11.0, "{call}");
    }
}

#[test]
fn a_hosts_builtin_can_spend_the_budget_and_a_warning_does() {
    let turns = |work: fn(&mut Machine)| {
        let mut table = builtins();
        table.add(0, "count", work);
        let progs =
            progs("float turns; fn main; again:; ADD_F turns 1 turns; CALL0 count; GOTO >again");
        let vm = Vm::new(progs, table, &Config::default().runaway_budget(1000)).unwrap();
        let mut rig = Rig { vm, witness: Witness::default() };
        assert_eq!(*rig.call("main", &[]).unwrap_err().cause(), Cause::Runaway(1000));
        rig.global::<f32>("turns")
    };
    assert_eq!(turns(|_| {}), 500.0);
    assert_eq!(turns(|machine| machine.spend(98)), 10.0);
    assert_eq!(turns(|machine| machine.spend(usize::MAX)), 1.0);
    assert_eq!(turns(|machine| machine.spend_bytes(98 * 64)), 10.0);
    assert_eq!(turns(|machine| machine.warn("again")), 8.0);
}

#[test]
fn calls_nest_1024_deep_counted_across_builtins() {
    for call in ["CALL1H f n", "BITAND_F n 15 t; IF t #3; CALL2H invoke f n; RETURN; CALL1H f n"] {
        let mut rig = Rig::new(&format!("fn f n / t; SUB_F n 1 n; IFNOT n >end; {call}; end:"));
        rig.call("f", &[Variant::of(1024f32)]).unwrap();
        let error = rig.call("f", &[Variant::of(1025f32)]).unwrap_err();
        assert_eq!((error.cause(), error.stack().len()), (&Cause::TooDeep(1024), 1024));
    }
    assert!(run("fn main; CALL0 main").ends_with("in main (test.qc:1), 1024 times"));
}

#[test]
fn builtins_call_back_as_deep_as_their_native_stack_allows() {
    let source = "fn f n; IFNOT n #3; SUB_F n 1 n; CALL2H invoke f n";
    let call = |config| Rig::with(progs(source), &config).call("f", &[Variant::of(300f32)]);
    call(Config::default()).unwrap();
    assert_eq!(
        call(Config::default().max_callback_stack_bytes(4096)).unwrap_err().cause().to_string(),
        "stack overflow: builtins that call back have taken more than 4096 bytes of stack"
    );
}

#[test]
fn a_host_can_see_how_many_turns_a_call_used() {
    let source = "fn f n; again:; SUB_F n 1 n; IF n >again";
    let more = both(source, Config::default(), |rig| {
        let [few, many] = [1000f32, 5000.0].map(|turns| {
            rig.call("f", &[Variant::of(turns)]).unwrap();
            rig.vm.runaway_count()
        });
        (many - few).to_string()
    });
    assert_eq!(more, "4000");
}

#[test]
fn saved_locals_and_pushed_memory_have_a_limit() {
    let full = "too many words on the stack of locals: the limit is 1048576";
    assert_eq!(cause("fn main / big:2000; CALL0 main"), full);
    assert_eq!(cause("fn main / p; PUSH 1048575i #0 p"), "");
    assert_eq!(cause("fn main / p; PUSH 1048576i #0 p"), full);
    assert_eq!(cause("fn main / p; PUSH -1i #0 p"), full);
}

#[test]
fn a_call_needs_a_function_but_a_declaration_does_not() {
    assert_eq!(cause("fn main; CALL0 0x01000000"), "call of a null function");
    assert_eq!(cause("fn main; CALL0 0x999"), "call of invalid function 0x999");
    assert_eq!(cause("fn main; CALL0 0x01000001"), "call of invalid function 0x1000001");
    let missing = "builtin teleport 9876; fn main; CALL1H log 1; CALL0 teleport";
    assert_eq!(cause(missing), "1 error: builtin #9876 `teleport` is not implemented");
    let vm = Rig::new(missing).vm;
    let callable =
        ["main", "log", "teleport"].map(|name| vm.is_callable(vm.function(name).unwrap()));
    assert_eq!(callable, [true, true, false]);
}

#[test]
fn running_past_the_last_statement_is_an_error() {
    let mut assembly = assemble("fn main / x; STORE_F 1 x");
    assembly.statements.pop();
    let error = Rig::with(assembly.progs(), &Config::default()).call("main", &[]).unwrap_err();
    assert_eq!(*error.cause(), Cause::PastTheEnd);
}

#[test]
fn an_index_out_of_bounds_is_an_error() {
    assert_eq!(cause("fn main; BOUNDCHECK 2i #4 #2; BOUNDCHECK 3i #4"), "");
    assert_eq!(cause("fn main; BOUNDCHECK 4i #4"), "array index 4 is out of bounds");
    assert_eq!(cause("fn main; BOUNDCHECK 1i #4 #2"), "array index 1 is out of bounds");
    let array = "int last = 2i; vector array; fn main / x;";
    for (statement, index) in [
        ("FETCH_GBL_F array 2 x; FETCH_GBL_F array 3 x", 3),
        ("FETCH_GBL_F array -1 x", -1),
        ("LOADA_F array 999i x", 999),
        ("GLOAD_F -1i #0 x", -1),
        ("GSTOREP_F x 999i", 999),
    ] {
        assert_eq!(
            cause(&format!("{array} {statement}")),
            format!("array index {index} is out of bounds")
        );
    }
}

#[test]
fn a_pointer_must_be_in_memory_and_null_can_only_be_read() {
    assert_eq!(cause("fn main / x; LOADP_F #0 #0 x; STOREP_F 1 -1i"), "");
    assert_eq!(cause("fn main; STOREP_F 1 #0"), "write through null pointer 0x0");
    assert_eq!(cause("fn main; STOREP_F 1 0x7ffffff0"), "write through bad pointer 0x7ffffff0");
    assert_eq!(
        cause("fn main / x; LOADP_F 0x7ffffff0 #0 x"),
        "read through bad pointer 0x7ffffff0"
    );
}

#[test]
fn an_opcode_says_what_it_lacks() {
    assert!(cause("fn main; STATE 1 main").contains("self, time, frame, think and nextthink"));
    let range = r#"fn main; SWITCH_S "b" >cases; cases:; CASERANGE "a" "c" >cases"#;
    assert_eq!(cause(range), "a range of strings cannot be a case");
}

#[test]
fn a_store_to_a_protected_entity_is_skipped_with_a_warning() {
    let source = ".float health; fn main / p
        ADDRESS #0 health p; STOREP_F 5 p; CALL1H logi p
        STOREF_F #0 health 6; LOAD_F #0 health p; CALL1H log p";
    let transcript = both(source, Config::default(), |rig| {
        rig.vm.protect(Entity::WORLD, true);
        rig.run("main").replace("] ", "]\n")
    });
    insta::assert_snapshot!(transcript, @r"
    [assignment to `health` of read-only entity 0 in main (test.qc:2)]
    -1 [assignment to `health` of read-only entity 0 in main (test.qc:3)]
    0
    ");
}

#[test]
fn what_does_not_exist_reads_as_nothing_with_a_warning() {
    let load = |operands| run(&format!("fn main / x; STORE_F 1 x; {operands} x; CALL1H log x"));
    assert_eq!(load("LOAD_F 5i #0"), "[entity 5 does not exist in main (test.qc:1)] 0");
    assert_eq!(load("LOAD_F #0 999i"), "[field 999 does not exist in main (test.qc:1)] 0");
    assert_eq!(
        load("NOT_S 0x80000005 #0"),
        "[string 0x80000005 does not exist in main (test.qc:1)] 1"
    );
}

#[test]
fn a_warning_of_a_bad_string_names_the_statement_that_used_it() {
    let bad = "0x80000005";
    for statement in ["NOT_S $ #0 x", "EQ_S $ s x", "SWITCH_S $ #1; CASE s #1", "CALL1H strcat $"] {
        let source = format!(
            "string s = \"s\"; float x; fn user\n{}\nRETURN\nfn main; CALL0 user",
            statement.replace('$', bad)
        );
        assert_eq!(run(&source), format!("[string {bad} does not exist in user (test.qc:2)]"));
    }
}

#[test]
fn a_flood_of_warnings_says_that_it_was_cut() {
    let transcript = run(&format!("fn main / x; {}", "LOAD_F 5i #0 x;".repeat(70)));
    assert_eq!(transcript.matches("entity 5 does not exist").count(), 64);
    let last = "[more than 64 warnings at once: the rest are left out in main (test.qc:1)]";
    assert!(transcript.ends_with(last), "{transcript}");
}

#[test]
fn a_loop_of_mistakes_warns_once() {
    let source = "fn main / i x; again:; ADD_I i 1i i; LOAD_F i #0 x; LT_I i 500i x; IF x >again";
    assert_eq!(run(source), "[entity 1 does not exist in main (test.qc:1)]");
}

#[test]
fn entities_strings_and_memory_have_limits() {
    let refusal = |config, body| {
        both(&format!("fn main; again:; {body}; GOTO >again"), config, |rig| {
            rig.call("main", &[]).unwrap_err().cause().to_string()
        })
    };
    let config = Config::default().max_entities(3).max_string_bytes(1000);
    assert_eq!(refusal(config.clone(), "CALL0 spawn"), "too many entities: the limit is 3");
    assert_eq!(
        refusal(config, r#"CALL2H strcat ret "x""#),
        "too many bytes of strings: the limit is 1000"
    );
    assert_eq!(
        refusal(Config::default().max_entity_bytes(1000), "CALL0 spawn"),
        "too many bytes of entities: the limit is 1000"
    );
    let unmade = |config| Rig::try_with(progs(""), &config).err().unwrap().to_string();
    assert_eq!(
        unmade(Config::default().max_entities(u32::MAX)),
        "too many bytes of entities, globals and heap: the limit is 2147483648"
    );
    assert_eq!(
        unmade(Config::default().max_entities(1).spare_field_words(1 << 28)),
        "too many words in an entity: the limit is 131072"
    );
}
