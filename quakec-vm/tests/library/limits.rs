//! No builtin can take unbounded time or memory, or panic.

use quakec_vm::{Cause, Config, Entity, Pointer, Variant};

use crate::harness::{Argument, Program};

const BYTES: &str = "bytes in a string or block";

#[test]
fn huge_strings_and_blocks_are_refused() {
    let mut program = Program::new();
    let (large, width) = ("a".repeat(9 << 20), "characters of width or precision");
    assert_eq!(program.limit("strpad", &[&-1e9, &"a"]), width);
    assert_eq!(program.limit("sprintf", &[&"%99999999999999999999d"]), width);
    assert_eq!(program.limit("sprintf", &[&"%.*f", &1e9]), width);
    assert_eq!(program.limit("sprintf", &[&"%.65535g".repeat(300)]), BYTES);
    assert_eq!(program.limit("strcat", &[&large, &large]), BYTES);
    assert_eq!(program.limit("strreplace", &[&"a", &large, &"aaa"]), BYTES);
    assert_eq!(program.limit("uri_escape", &[&" ".repeat(6 << 20)]), BYTES);
    assert_eq!(program.limit("sprintf", &[&"%-65535c".repeat(300)]), BYTES);
    assert_eq!(program.limit("externvalue", &[&0.0, &large, &large]), BYTES);
    assert_eq!(program.limit("memalloc", &[&i32::MAX]), BYTES);
    assert_eq!(program.limit("memcpy", &[&Pointer::NULL, &Pointer::NULL, &i32::MAX]), BYTES);
}

#[test]
fn a_text_past_the_limit_is_not_stored_or_matched() {
    let mut program = Program::new();
    let (buffer, huge) = (program.float("buf_create", &[]), "*".repeat((16 << 20) + 1));
    let huge = program.vm.intern(huge).unwrap();
    assert_eq!(program.limit("bufstr_set", &[&buffer, &0.0, &huge]), BYTES);
    assert_eq!(program.limit("bufstr_find", &[&buffer, &huge, &0.0]), BYTES);
    assert_eq!(program.limit("hash_add", &[&0.0, &huge, &"a"]), BYTES);
    assert_eq!(program.limit("hash_add", &[&0.0, &"a", &huge]), BYTES);
    assert_eq!(program.limit("externcall", &[&0.0, &huge]), BYTES);
    let message = program.vm.field("message").unwrap();
    program.vm.set(Entity::WORLD, message, huge);
    let index = program.float("findentityfield", &[&"message"]);
    assert_eq!(program.limit("getentityfieldstring", &[&index, &Entity::WORLD]), BYTES);
    assert_eq!(program.limit("generateentitydata", &[&Entity::WORLD]), BYTES);
}

#[test]
fn matching_and_splitting_are_limited() {
    let mut program = Program::new();
    let buffer = program.float("buf_create", &[]);
    program.run("bufstr_set", &[&buffer, &0.0, &"a".repeat(100)]).unwrap();
    let stars = "*".repeat(1 << 20);
    assert_eq!(
        program.limit("bufstr_find", &[&buffer, &stars, &0.0]),
        "steps in matching a pattern"
    );
    let separator = ",".repeat(257);
    assert_eq!(program.limit("tokenizebyseparator", &[&"a", &separator]), "bytes in a separator");
}

/// A search for the end of each would take hours.
#[test]
fn many_json_comments_that_never_end_are_as_many_bare_words() {
    let mut program = Program::new();
    let text = format!("[/**/{}]", format!("/*{},", " ".repeat(60)).repeat(200_000));
    let list: Pointer = program.get("json_parse", &[&text]);
    assert_eq!(program.get::<i32>("json_get_length", &[&list]), 200_000);
}

#[test]
fn what_is_parsed_is_limited() {
    let mut program = Program::new();
    assert_eq!(program.limit("json_parse", &[&"[".repeat(100_000)]), "levels in a JSON text");
    let list = format!("[{}]", "1,".repeat(1 << 20));
    assert_eq!(program.limit("json_parse", &[&list]), "values in a JSON text");
    assert_eq!(program.limit("tokenize", &[&list]), "tokens");
    let entity = format!("{{{}}}", "a b ".repeat(70_000));
    assert_eq!(program.limit("parseentitydata", &[&Entity::WORLD, &entity]), "keys in an entity");
}

#[test]
fn buffers_and_tables_are_limited_in_number() {
    let mut program = Program::new();
    for (create, what) in [("buf_create", "string buffers"), ("hash_createtab", "hash tables")] {
        (0..65_536).for_each(|_| program.run(create, &[]).unwrap());
        assert_eq!(program.limit(create, &[]), what);
    }
    assert_eq!(program.limit("bufstr_set", &[&1.0, &1e9, &"a"]), "strings in a buffer");
}

#[test]
fn buffers_and_tables_share_an_allowance_which_deleting_gives_back() {
    let mut program = Program::new();
    let full = "bytes in string buffers and hash tables";
    for _ in 0..7 {
        let buffer = program.float("buf_create", &[]);
        program.run("bufstr_set", &[&buffer, &1_048_576.0, &""]).unwrap();
    }
    let (spare, large) = (program.float("buf_create", &[]), "a".repeat(12 << 20));
    assert_eq!(program.limit("buf_copy", &[&1.0, &spare]), full);
    assert_eq!(program.limit("hash_add", &[&0.0, &large, &large]), full);
    program.run("buf_del", &[&2.0]).unwrap();
    program.run("buf_copy", &[&1.0, &spare]).unwrap();
}

#[test]
fn a_loop_of_slow_builtins_spends_the_budget_sooner() {
    let turns = [1, 64_000].map(|size| {
        let mut program = Program::with(&Config::default().max_entities(1).runaway_budget(10_000));
        let error = program.run("repeat", &[&"a".repeat(size)]).unwrap_err();
        assert_eq!(*error.cause(), Cause::Runaway(10_000));
        program.vm.load(program.vm.global::<f32>("turns").unwrap())
    });
    assert!(turns[0] > 1000.0 && turns[1] <= 10.0, "{turns:?}");
}

/// Every builtin is given seeded mixtures of awkward values, whatever types it expects.
#[test]
fn no_arguments_make_a_builtin_panic() {
    let mut program = Program::new();
    let floats = [0.0, 1.0, -1.0, -0.5, 2.0, 5.0, 300.0, 1e9, -3e38, f32::NAN];
    let ints = [1, 4, -1, i32::MIN, i32::MAX];
    let texts =
        ["", "%*2$.*s%q", "^[^{\\^]^U1", "{\"a\":[\"\\u", "\\\"\\x", "{ think 0:", "*?", "1e"];
    let tree: Pointer = program.get("json_parse", &[&"[[1], \"a\"]"]);
    let pool: Vec<Variant> = (floats.iter().map(|x| x as &dyn Argument))
        .chain(ints.iter().map(|x| x as &dyn Argument))
        .chain(texts.iter().map(|x| x as &dyn Argument))
        .chain([&tree as &dyn Argument])
        .map(|argument| argument.words(&mut program))
        .collect();
    let names: Vec<_> = program.vm.builtins().iter().map(|builtin| builtin.name()).collect();
    let (vm, mut failures) = (&mut program.vm, 0);
    let rounds = names.iter().cycle().take(names.len() * 2000);
    for name in rounds.clone() {
        let arguments = [(); 8].map(|()| pool[vm.random_bits() as usize % pool.len()]);
        let (function, count) = (vm.function(name).unwrap(), vm.random_bits() as usize % 9);
        failures +=
            usize::from(vm.call(&mut program.warnings, function, &arguments[..count]).is_err());
    }
    assert!((1..rounds.count() / 2).contains(&failures), "{failures} calls failed");
}
