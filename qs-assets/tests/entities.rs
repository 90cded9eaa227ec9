//! Entity text as people and editors write it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qs_assets::Entities;

/// Each entity as `key=value|key=value`, or its error.
fn read(text: impl AsRef<[u8]>) -> Vec<String> {
    let entities = Entities::new("a.ent", text.as_ref()).map(|entity| match entity {
        Ok(entity) => entity.pairs().map(|(k, v)| format!("{k}={v}")).collect::<Vec<_>>().join("|"),
        Err(error) => error.to_string(),
    });
    entities.collect()
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = "{\n\"classname\" \"worldspawn\"\n\"message\" \"a\nb\"\n}\n{\n\"x\" \"1\"\n}\n";
    for text in [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace(' ', "\t"),
        clean.replace("\" \"", "\"\"").replace("}\n", "}"),
        clean.replace("{\n", "// { \"\n{ /* \"k\" \"v\" } */"),
        clean.replace("\"x\" \"1\"\n", "x 1"),
        format!("// an old Mac's\r{clean}"),
        format!("{clean}// the end"),
        format!("{clean}/* never closed"),
        format!("{clean}\x1a"),
        format!("{clean}\0junk"),
    ] {
        assert_eq!(read(&text), ["classname=worldspawn|message=a\nb", "x=1"], "{text:?}");
    }
}

#[test]
fn five_escapes_are_replaced_and_other_backslashes_stay() {
    assert_eq!(read(r#"{ k "\"a\" \\ \n\r\t gfx\env" }"#), ["k=\"a\" \\ \n\r\t gfx\\env"]);
}

#[test]
fn a_path_that_ends_in_a_backslash_ends_with_its_line() {
    for newline in ["\n", "\r\n"] {
        assert_eq!(read(format!(r#"{{ wad "c:\q\"{newline}k v }}"#)), [r#"wad=c:\q"|k=v"#]);
    }
}

#[test]
fn quoted_braces_and_comments_are_text() {
    assert_eq!(read(r#"{ a "}" b "{ // x" c "" }"#), ["a=}|b={ // x|c="]);
}

#[test]
fn keys_lose_trailing_spaces_and_keep_their_order_and_repeats() {
    let text = br#"{ "health  " "1 " Health 2 health 3 } {}"#;
    assert_eq!(read(text), ["health=1 |Health=2|health=3", ""]);
    let first = Entities::new("", text).next().unwrap().unwrap();
    assert_eq!((first.get("health").unwrap(), first.get("frags")), ("3".into(), None));
}

#[test]
fn an_editors_brushes_are_passed_over() {
    assert_eq!(read("{ a 1 { ( 0 0 0 ) rock { 1 } } b 2 }"), ["a=1|b=2"]);
}

#[test]
fn a_value_is_bytes_and_is_cut_at_1023() {
    let text = [&b"{ k \""[..], &[0xe9; 2000], b"\" }"].concat();
    let entity = Entities::new("", &text).next().unwrap().unwrap();
    assert_eq!(entity.get("k").unwrap(), &[0xe9; 1023][..]);
}

#[test]
fn an_entity_knows_its_line_and_its_text() {
    let entities: Vec<_> = Entities::new("", b"{a 1\n}\n// b\n{ b 2 } ").flatten().collect();
    let found: Vec<_> = entities.iter().map(|e| (e.line(), e.text().to_string())).collect();
    assert_eq!(found, [(1, "{a 1\n}".to_owned()), (4, "\n// b\n{ b 2 }".to_owned())]);
}

#[test]
fn an_error_names_the_file_and_the_line_and_is_the_last_item() {
    let crowded = format!("{{{}}}", "a b ".repeat(65_537));
    for (text, error) in [
        ("oops {}", "line 2: expected `{`, found `oops`"),
        ("{\r\n\r\n a\n} {}", "line 4: `a` has no value"),
        (&crowded, "line 2: the entity has more than 65536 keys"),
    ] {
        assert_eq!(read(format!("{{k v}}\n{text}")), ["k=v".to_owned(), format!("a.ent: {error}")]);
    }
}

#[test]
fn a_text_that_is_cut_short_gives_what_is_there_and_then_says_so() {
    let cut = "a.ent: line 2: the text ends before this entity's closing `}`";
    for (text, last) in
        [("{ a 1\n\n", "a=1"), ("{ a 1 b", "a=1"), ("{ a 1 b \"2", "a=1|b=2"), ("{ a 1 { (", "a=1")]
    {
        assert_eq!(read(format!("{{k v}}\n{text}")), ["k=v", last, cut]);
    }
    assert_eq!(read("{k v}\n{ \"cla"), ["k=v", cut]);
}

#[test]
fn utf_16_is_read_once_it_is_decoded() {
    let text: Vec<_> =
        "\u{feff}{ a \"\u{e9}\" }".encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(read(qs_assets::decode_text(&text)), ["a=\u{e9}"]);
    assert_eq!(read(text), ["a.ent: UTF-16 that was not decoded"]);
}

#[test]
fn a_text_of_too_many_entities_ends_in_an_error() {
    let text = "{}".repeat((1 << 20) + 1);
    let last = Entities::new("a.ent", text.as_bytes()).nth(1 << 20).unwrap();
    insta::assert_snapshot!(last.unwrap_err(), @"a.ent: line 1: more than 1048576 entities");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_quoted_value_comes_back(value in "[a {}/*\"\\\\\n\r\tn]{0,12}") {
        let escaped = value.escape_default().to_string();
        prop_assert_eq!(read(format!("{{ k \"{escaped}\" }}")), [format!("k={value}")]);
    }

    #[test]
    fn any_text_ends_with_at_most_one_error(text in "[a {}/*\"\\\\\n\r:]{0,40}") {
        let items: Vec<_> = Entities::new("", text.as_bytes()).take(50).collect();
        prop_assert!(items.len() <= 22 && items.iter().rev().skip(1).all(Result::is_ok));
    }
}
