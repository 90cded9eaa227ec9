//! File variants, line numbers, verification, listings and broken files.

use std::sync::Arc;

use proptest::prelude::*;
use quakec_vm::{Config, Jit, LoadError, Progs, Type};

use crate::assembler::{FORMATS, Format, OPCODES, assemble};
use crate::rig::Rig;
use crate::seeded;

const GAME: &str = r#"builtin log 0; builtin logs 0; builtin spawn 0
    .float health; .vector origin; shared float total; string title = "start"; pointer p = &total
    fn twice x; MUL_F x 2 x; RETURN x
    fn main / i e at
        CALL0 spawn; STORE_ENT ret e
        again:
        STORE_F i arg0; CALL1H twice i; ADD_F total ret total
        ADD_F i 1 i; LT_F i 4 at; IF at >again
        ADDRESS e origin at; STOREP_V '1,2,3' at
        LOADP_F p #0 at; CALL1H log at; CALL1H logs title
        CALL0 #0"#;

fn run_file(file: &[u8]) -> String {
    Rig::with(Progs::parse(file).unwrap(), &Config::default()).run("main")
}

fn with_word(mut file: Vec<u8>, index: usize, word: u32) -> Vec<u8> {
    file[index * 4..][..4].copy_from_slice(&word.to_le_bytes());
    file
}

#[test]
fn every_variant_of_the_file_runs_any_opcode() {
    for format in FORMATS {
        let file = assemble(GAME).file(format);
        let place = if format == Format::Debug { ":11" } else { ", statement 17" };
        let expected =
            format!("12 \"start\" error: call of a null function\n  in main (test.qc{place})");
        assert_eq!(run_file(&file), expected, "{format:?}");

        let progs = Progs::parse(&file).unwrap();
        assert_eq!((progs.version() == 6, progs.crc()), (format == Format::Version6, 5927));
        let total = progs.globals().iter().find(|global| global.name == "total").unwrap();
        assert_eq!((total.kind, total.saved, total.shared), (Type::Float, true, true));
    }
}

#[test]
fn an_unknown_tag_is_read_as_kk7() {
    let file = assemble(GAME).file(Format::Kk7);
    assert_eq!(run_file(&with_word(file.clone(), 22, 1234)), run_file(&file));
}

#[test]
fn a_narrow_global_operand_is_unsigned() {
    let file = assemble("builtin log 0; fn pad / big:40000; fn main; CALL1H log 7");
    assert_eq!(run_file(&file.file(Format::Version6)), "7");
}

#[test]
fn an_argument_in_a_plain_call_makes_the_file_hexen_2s() {
    let source = "builtin log 0; fn main / t; CALL1 log 7; RAND2 5 5; CALL1 log ret";
    assert_eq!(run_file(&assemble(source).file(Format::Version6)), "7 5");
}

#[test]
fn the_uhexen2_tag_alone_makes_the_file_hexen_2s() {
    let assembly = assemble("builtin log 0; fn main; STORE_F 7 arg0; CALL1 log");
    assert_eq!(run_file(&assembly.file(Format::Fte32)), "7");
    assert_eq!(run_file(&assembly.file(Format::Uhexen2)), "0");
}

#[test]
fn line_numbers_come_from_a_lno_of_the_same_build() {
    let assembly = assemble(GAME);
    let line = |lno: &[u8]| {
        let progs = Progs::parse(&assembly.file(Format::Version6)).unwrap().with_line_numbers(lno);
        Rig::with(progs, &Config::default()).call("main", &[]).unwrap_err().stack()[0].line
    };
    let lno = assembly.lno();
    assert_eq!(line(&lno), Some(11));
    assert_eq!(line(&lno[..lno.len() - 1]), None);
    for word in 0..6 {
        assert_eq!(line(&with_word(lno.clone(), word, 999)), None);
    }
}

#[test]
fn a_file_that_cannot_run_is_refused_with_its_cause() {
    let file = assemble(GAME).file(Format::Fte16);
    let refusal = |index, word| Progs::parse(&with_word(file.clone(), index, word)).unwrap_err();
    assert_eq!(refusal(0, 3), LoadError::Version(3));
    assert_eq!(refusal(21, 1), LoadError::Unsupported("compressed sections"));
    assert_eq!(refusal(20, 1), LoadError::Unsupported("a type table"));
    assert_eq!(
        refusal(14, u32::MAX).to_string(),
        "too many words in an entity: the limit is 65536"
    );
    assert!(matches!(refusal(3, u32::MAX), LoadError::Cut { section: "statements", .. }));
    assert!(matches!(refusal(18, u32::MAX), LoadError::Cut { section: "bodiless functions", .. }));
}

const TOO_LARGE: &str =
    "too many bytes of statements, definitions and names: the limit is 67108864";

#[test]
fn a_file_that_would_take_too_much_memory_is_refused() {
    let refusal = |file: &[u8]| Progs::parse(file).unwrap_err().to_string();
    assert_eq!(
        refusal(&vec![0; (64 << 20) + 1]),
        "too many bytes in a program: the limit is 67108864"
    );

    let mut file = assemble(GAME).file(Format::Version6);
    file.resize(40 << 20, 0);
    assert_eq!(refusal(&with_word(file.clone(), 3, 1 << 22)), TOO_LARGE, "statements");
    assert_eq!(refusal(&with_word(file, 5, 1 << 20)), TOO_LARGE, "definitions");

    let mut assembly = assemble(&format!("fn {}", "f".repeat(300)));
    assert_eq!(assembly.progs().functions()[1].name, "f".repeat(255));
    assembly.functions.resize(210_000, assembly.functions[1]);
    assert_eq!(refusal(&assembly.file(Format::Version6)), TOO_LARGE, "names");
}

#[test]
fn the_programs_of_a_machine_are_limited_in_size_together_and_in_number() {
    let added = |source: &str| {
        let (Rig { mut vm, .. }, progs) = (Rig::new(""), Arc::new(assemble(source).progs()));
        let error = (0..).find_map(|_| vm.add_progs(Arc::clone(&progs), &[]).err()).unwrap();
        (vm.programs().count(), error.to_string())
    };
    assert_eq!(added("string s"), (256, "too many programs: the limit is 256".into()));
    let names = format!("builtin {} 1;", "f".repeat(255)).repeat(40_000);
    assert_eq!(added(&format!("string s; {names}")), (3, TOO_LARGE.into()));
}

#[test]
fn locals_may_start_at_any_word() {
    for (locals, parameters) in [(0, 0), (0, 1), (1, 0), (u32::MAX, 1)] {
        let mut assembly = assemble("fn main x");
        let function = &mut assembly.functions[1];
        (function[1], function[2], function[6]) = (u32::MAX, locals, parameters);
        let seen = Rig::with(assembly.progs(), &Config::default().jit(Jit::Always)).run("main");
        assert_eq!(seen.contains("outside the program"), (locals, parameters) != (0, 0), "{seen}");
    }
}

#[test]
fn a_very_long_argument_is_not_taken_for_text() {
    let lengths = [1024, 1025].map(|length| {
        let source = format!("builtin log 1; fn main; CALL1H log \"{}\"", "a".repeat(length));
        assemble(&source).progs().references()[0].text_argument(0).map(|text| text.len())
    });
    assert_eq!(lengths, [Some(1024), None]);
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for file in FORMATS.map(|format| assemble(GAME).file(format)) {
        for length in 0..file.len() {
            assert!(matches!(Progs::parse(&file[..length]), Err(LoadError::Cut { .. })));
        }
    }
}

#[test]
fn defects_are_listed_but_stop_only_what_reaches_them() {
    let mut assembly = assemble(
        "builtin log 0; fn main; CALL1H log 1
        fn opcode; #204
        fn operand; ADD_F #9999
        fn jump; GOTO #-100
        fn locals / x",
    );
    assembly.functions.last_mut().unwrap()[2] = 9999;
    let defects: Vec<_> = assembly.progs().defects().map(|defect| defect.to_string()).collect();
    insta::assert_snapshot!(defects.join("\n"), @r"
    function `locals` has its code or its locals outside the program in locals (test.qc:4)
    unknown opcode 204 in opcode (test.qc:2)
    ADD_F has an operand or a jump outside the program in operand (test.qc:3)
    GOTO has an operand or a jump outside the program in jump (test.qc:4)
    ");
    let mut rig = Rig::with(assembly.progs(), &Config::default());
    assert_eq!(rig.run("main"), "1");
    for defect in assembly.progs().defects() {
        let error = rig.call(&defect.location.function.to_string(), &[]).unwrap_err();
        assert_eq!(*error.cause(), defect.cause);
    }
    assert_eq!(assemble(GAME).progs().defects().count(), 0);
}

#[test]
fn a_listing_names_globals_constants_jumps_and_lines() {
    let progs = assemble(GAME).progs();
    insta::assert_snapshot!(progs.disassemble(), @r"
    twice:  ; test.qc
          1  MUL_F          @41, 2, @41  ; line 3
          2  RETURN         @41
          3  DONE
    main:  ; test.qc
          4  CALL0          spawn  ; line 5
          5  STORE_ENT      return, @44
          6  STORE_F        @43, arg0  ; line 7
          7  CALL1H         twice, @43
          8  ADD_F          total, return, total
          9  ADD_F          @43, 1, @43  ; line 8
         10  LT_F           @43, 4, @45
         11  IF             @45, -> 6
         12  ADDRESS        @44, origin, @45  ; line 9
         13  STOREP_V       '1 2 3', @45
         14  LOADP_F        p, 0, @45  ; line 10
         15  CALL1H         log, @45
         16  CALL1H         logs, title
         17  CALL0          0  ; line 11
         18  DONE
    ");
    let twice = progs.disassemble_function("twice").unwrap().to_string();
    assert!(twice.lines().count() == 4 && progs.disassemble().to_string().starts_with(&twice));
    assert!(progs.disassemble_function("log").is_none());
}

#[test]
fn all_opcodes_run_but_the_three_that_fte_does_not() {
    let missing: Vec<_> = (0..282).filter(|n| !OPCODES.values().any(|known| known == n)).collect();
    assert_eq!(missing, [204, 212, 214]);
}

/// Lists and runs everything. Whatever happens, the machine must end up idle.
fn exercise(progs: Progs) {
    assert!(
        progs.disassemble().to_string().lines().count()
            <= progs.statement_count() + progs.functions().len()
    );
    assert!(progs.defects().count() <= progs.statement_count() + progs.functions().len());
    let config = Config::default().runaway_budget(300).max_entities(4).max_heap_bytes(1 << 20);
    let Ok(mut rig) = Rig::try_with(progs.clone(), &config.spare_field_words(8)) else { return };
    let added = rig.vm.add_progs(progs.clone(), &["total"]).is_ok();
    for program in 0..=u32::from(added) {
        for index in 0..progs.functions().len().min(8) as u32 {
            let function = quakec_vm::Function::from_bits((program << 24) | index);
            let _ = rig.vm.call(&mut rig.witness, function, ());
            assert!(!rig.vm.is_running() && rig.vm.stack().next().is_none());
        }
    }
}

proptest! {
    #![proptest_config(seeded(800))]

    #[test]
    fn a_file_with_changed_bytes_is_refused_or_runs_safely(
        format in prop::sample::select(&FORMATS),
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..12),
    ) {
        let mut file = assemble(GAME).file(format);
        for (place, byte) in changes {
            *place.get_mut(&mut file) = byte;
        }
        if let Ok(progs) = Progs::parse(&file) {
            exercise(progs);
        }
    }

    #[test]
    fn any_statements_on_any_values_run_safely(
        statements in prop::collection::vec((0..283u32, [0..56u32, 0..56, 0..56]), 17),
        values in prop::collection::vec(
            prop_oneof![0..8u32, 100..600u32, u32::MAX - 8.., 0x7fff_fff8..0x8000_0008u32, any::<u32>()],
            16,
        ),
    ) {
        let mut assembly = assemble(GAME);
        for (old, (opcode, [a, b, c])) in assembly.statements[1..].iter_mut().zip(statements) {
            *old = [opcode, a, b, c];
        }
        assembly.globals.resize(56, 0);
        assembly.globals[40..].copy_from_slice(&values);
        exercise(assembly.progs());
    }
}

#[test]
fn references_name_callees_constant_arguments_and_functions_taken_as_values() {
    let source = r#"
        builtin log 1; .function think; string chosen
        fn helper; DONE
        fn main / t
        STORE_S "a.wav" arg0; STORE_S chosen arg1; CALL2 log
        CALL1 log
        STORE_S "b.wav" chosen; CALL2H log t "c.wav"
        STOREP_FNC helper t
        STORE_FNC helper arg0; CALL1 log
        CALL0 t; DONE"#;
    let progs = assemble(source).progs();
    let name = |index: usize| progs.functions()[index].name.to_string();
    let references = progs.references();
    let lines = references.iter().map(|it| {
        let verb = if it.is_call() { "calls" } else { "takes" };
        format!("{} {verb} {} {:?}", name(it.caller()), name(it.callee()), it.text_argument(1))
    });
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"), @r#"
    main calls log None
    main calls log None
    main calls log Some("c.wav")
    main takes helper None
    main takes helper None
    main calls log None
    "#);
    assert_eq!(references[0].text_argument(0).unwrap(), "a.wav");
    assert_eq!(references[1].text_argument(0), None, "a call uses up its arguments");
    assert_eq!(references[5].function_argument(0).map(name).unwrap(), "helper");
}
