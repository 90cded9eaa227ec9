//! String buffers, hash tables, memory and JSON.

use quakec_vm::Pointer;
use quakec_vm::library::{GameState, StringBuffer};

use crate::harness::Program;

#[test]
fn the_lowest_free_handle_is_used_first() {
    let mut program = Program::new();
    assert_eq!([(); 3].map(|()| program.float("buf_create", &[])), [1.0, 2.0, 3.0]);
    program.run("buf_del", &[&1.0]).unwrap();
    program.run("buf_del", &[&3.0]).unwrap();
    assert_eq!([(); 3].map(|()| program.float("buf_create", &[])), [1.0, 3.0, 4.0]);
}

#[test]
fn the_host_and_the_program_share_a_buffer() {
    let mut program = Program::new();
    let handle = program.float("buf_create", &[]);
    let buffer = StringBuffer::find(&program.vm, handle).unwrap();
    program.run("bufstr_set", &[&handle, &1.0, &"b"]).unwrap();
    buffer.push(&mut program.vm, "c\0d").unwrap();
    assert_eq!(
        Vec::from_iter(buffer.slots(&program.vm)),
        [None, Some("b".into()), Some("c".into())]
    );
    assert_eq!(program.float("bufstr_add", &[&handle, &"a", &0.0]), 0.0);
    assert_eq!(program.text("buf_implode", &[&handle, &"-"]), "a-b-c");
    buffer.clear(&mut program.vm);
    assert_eq!(program.float("buf_getsize", &[&handle]), 0.0);
    assert_eq!(StringBuffer::find(&program.vm, handle + 1.0), None);
}

#[test]
fn a_star_stops_at_a_slash_and_a_question_mark_does_not() {
    let mut program = Program::new();
    let handle = program.float("buf_create", &[]);
    program.run("bufstr_set", &[&handle, &0.0, &"Maps/e1m1"]).unwrap();
    let found = ["*", "maps/*1", "*?*", "*/*2"]
        .map(|pattern| program.float("bufstr_find", &[&handle, &pattern, &5.0]));
    assert_eq!(found, [-1.0, 0.0, 0.0, -1.0]);
}

#[test]
fn a_table_lists_its_keys_by_bucket_and_then_newest_first() {
    let mut program = Program::new();
    let table = program.float("hash_createtab", &[&4.0]);
    for key in ["a", "b", "e", "d"] {
        program.run("hash_add", &[&table, &key, &0.0]).unwrap();
    }
    let keys = [0.0, 1.0, 2.0, 3.0, 4.0, 1.0].map(|at| program.text("hash_getkey", &[&table, &at]));
    assert_eq!(keys, ["d", "e", "a", "b", "(null)", "e"]);
}

#[test]
fn a_key_can_hold_several_values() {
    let mut program = Program::new();
    let table = program.float("hash_createtab", &[&0.0, &2.0]);
    for value in [1.0, 2.0] {
        program.run("hash_add", &[&table, &"key", &value, &512.0]).unwrap();
    }
    let get = |index: f32| program.float("hash_get", &[&table, &"key", &-1.0, &0.0, &index]);
    assert_eq!([0.0, 1.0, 2.0].map(get), [2.0, 1.0, -1.0]);
    assert_eq!([(); 3].map(|()| program.float("hash_delete", &[&table, &"key"])), [2.0, 1.0, 0.0]);
}

#[test]
fn table_zero_carries_its_text_to_another_machine() {
    let (mut first, mut second) = (Program::new(), Program::new());
    first.run("hash_add", &[&0.0, &"rune", &"earth"]).unwrap();
    GameState::of(&first.vm).restore(&mut second.vm).unwrap();
    assert_eq!(second.text("hash_get", &[&0.0, &"rune"]), "earth");
    let error = second.run("hash_get", &[&7.0, &"rune"]).unwrap_err();
    assert_eq!(error.cause().to_string(), "hash_get: there is no table 7");
}

#[test]
fn memcpy_takes_the_sources_offset_first_and_allows_overlap() {
    let mut program = Program::new();
    let block: Pointer = program.get("memalloc", &[&8]);
    program.run("memcpy", &[&block, &"abcd", &4]).unwrap();
    program.run("memcpy", &[&block, &block, &3, &1, &2]).unwrap();
    assert_eq!(program.text("strcat", &[&block]), "abbcd");
    assert!(program.run("memcpy", &[&Pointer::NULL, &block, &1]).is_err());
    assert!(program.run("memfill8", &[&block, &0, &-1]).is_err());
}

#[test]
fn base_64_is_read_in_either_alphabet_with_or_without_padding() {
    let mut program = Program::new();
    for text in ["Pz8+Pw==", "Pz8-\nPw"] {
        let block: Pointer = program.get("base64decode", &[&text, &0]);
        assert_eq!(program.vm.argument::<i32>(1), 4);
        assert_eq!(program.text("strcat", &[&block]), "??>?");
    }
}

#[test]
fn json_may_have_comments_a_last_comma_and_unicode_escapes() {
    let mut program = Program::new();
    let text = "\u{feff}// a\r\n{ \"k\\u0041\": [1 , /* b */ \"\\ud83d\\ude00\\n\\ud83d\", ], }";
    let root: Pointer = program.get("json_parse", &[&text]);
    let list: Pointer = program.get("json_find_object_child", &[&root, &"kA"]);
    assert_eq!(program.get::<i32>("json_get_length", &[&list]), 2);
    let second: Pointer = program.get("json_find_object_child", &[&list, &"1"]);
    assert_eq!(program.text("json_get_string", &[&second]), "\u{1f600}\n\u{fffd}");
}

#[test]
fn broken_json_is_null() {
    let mut program = Program::new();
    for text in ["", "[1", "[1 2]", "{\"a\" 1}", "{a: 1}", "\"open\\", "1 2", "[,]", "1 /* open"] {
        assert_eq!(program.get::<Pointer>("json_parse", &[&text]), Pointer::NULL, "{text}");
    }
    assert_eq!(program.get::<i32>("json_get_value_type", &[&Pointer::NULL]), 6);
}
