//! Quotes, comments, expansion and info strings.

use proptest::prelude::*;

use super::*;

#[test]
fn quotes_keep_a_value_whole() {
    check_x(
        "",
        &[
            (r#"set x "  a  b  ""#, "  a  b  "),
            (r#"set x "x;y""#, "x;y"),
            (r#"set x "x//y""#, "x//y"),
            (r#"set x "say ""hi"" now""#, r#"say "hi" now"#),
            (r#"set x \"a\"b\\c;\n\x41""#, "a\"b\\c;\nA"),
            (r#"set x "a\b""#, r"a\b"),
            ("set x \"never closed; set x 1\n", "never closed; set x 1"),
            (";;set x 7;", "7"),
        ],
    );
}

#[test]
fn comments_are_no_part_of_a_value() {
    check_x(
        "set x old",
        &[
            ("set x 4 // a note; set x 1", "4"),
            (r#"set x "5" // a note"#, "5"),
            ("// set x 1", "old"),
            ("x two words // a note", "two words"),
            ("set x 2\t \r\n", "2"),
        ],
    );
    assert_eq!(Rig::default().run(r#"echo a   "b  c" /* not this */ d"#), ["a b  c d"]);
}

#[test]
fn a_dollar_takes_the_longest_name_that_is_a_variable() {
    check_x(
        r#"set speed 320; set speed_max 400; set choice speed; set pair "a b""#,
        &[
            ("set x $speed_max", "400"),
            ("set x $speedups", "320ups"),
            ("set x ${speed}_max", "320_max"),
            ("set x $speed$speed", "320320"),
            (r#"set x "$speed""#, "$speed"),
            ("set x $nothing ${nothing} ${nothing !}", "$nothing ${nothing} ${nothing !}"),
            ("set x $$speed", "$speed"),
            ("set x $pair", "a b"),
            ("set x ${$choice}", "320"),
            ("set x a${nothing ?}b", "ab"),
            ("set n x; set $n 1", "1"),
            ("set step 1; set step 2; set x $step", "2"),
        ],
    );
}

#[test]
fn an_expanded_value_cannot_start_a_second_statement() {
    assert_eq!(Rig::default().run(r#"set v "a; quit"; say $v"#), ["> say a; quit"]);
}

#[test]
fn darkplaces_dialect_expands_in_quotes_and_numbers_its_arguments() {
    check_x(
        "set dpcompat_set 1; set dpcompat_console 1; set v 2.5",
        &[
            (r#"set x "Game $v Server""#, "Game 2.5 Server"),
            (r#"set x "say \"hi; you\" \\ now""#, r#"say "hi; you" \ now"#),
            (r#"set x "$$v""#, "$v"),
            (r#"alias a "set \"$1\" \"$2\""; a x "two words""#, "two words"),
            (r#"alias a "set x \"$*\""; a b c d"#, "b c d"),
            (r#"alias a "set x \"${2-}\""; a b "c d" e"#, r#""c d" e"#),
            (r#"alias a "set x \"x$2y\""; a only"#, "xy"),
            ("alias a set x $v; set v 3; a", "3"),
            (r#"alias a "a_$1"; alias a_red "set x red"; a red"#, "red"),
            (r#"alias a "$*"; a set x 1"#, "1"),
            (r#"alias a "set x %1"; a b"#, "%1"),
            (r#"alias a "set v 9; set x $v"; a"#, "2.5"),
        ],
    );
    let rig = Rig::after("dpcompat_console 1; alias nothing \"\"");
    assert_eq!(rig.console.meaning("nothing"), Some(Meaning::Alias));
}

#[test]
fn a_command_gives_its_words_and_its_text() {
    let command = Console::default().split(br#"SV  kick "a b"  c // why"#);
    assert_eq!((command.name(), command.count()), (&b"sv"[..], 4));
    assert_eq!(command.word(2), "a b");
    assert_eq!(command.word(4), "");
    assert_eq!(command.rest(1), r#"kick "a b"  c"#);
    assert_eq!(command.joined(1), "kick a b c");
}

#[test]
fn info_is_sorted_and_drops_empty_values() {
    let mut info = Info::parse(br"\team\red\name\Ranger\skin\\odd").unwrap();
    assert_eq!(info.to_bytes(), r"\name\Ranger\team\red");
    let revision = info.revision();
    info.set("team", "red").unwrap();
    assert_eq!(info.revision(), revision);
    info.set("team", "").unwrap();
    info.set("name", r"a\b").unwrap();
    assert!(info.revision() > revision);
    assert_eq!(info.to_bytes(), &b"\\name\\\xffYVxi"[..]);
}

fn awkward_text() -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![prop::sample::select(&b"\"\\$;/*% \n\r{}x"[..]), any::<u8>()];
    prop::collection::vec(byte, 0..12)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn quoted_text_stays_one_word(text in awkward_text(), darkplaces in 0..2) {
        let mut rig = Rig::after(&format!("set x 1; dpcompat_console {darkplaces}\n"));
        let line = [b"set x ", &quote(&text)[..], b"\nsay ", &quote(&text), b" last\n"].concat();
        rig.console.append(Source::Operator, line).unwrap();
        let command = rig.console.next(0.0, &mut rig.desk).unwrap();
        prop_assert_eq!((command.count(), command.word(1)), (3, text.as_bstr()));
        prop_assert_eq!(rig.var("x").text(), text.as_bstr());
        prop_assert!(rig.console.is_idle());
    }

    #[test]
    fn info_text_never_becomes_another_key(key in awkward_text(), value in awkward_text()) {
        let mut info = Info::parse(br"\*ip\here").unwrap();
        info.set(key, value).unwrap();
        let copy = Info::parse(&info.to_bytes()).unwrap();
        prop_assert!(copy.iter().eq(info.iter()));
    }
}
