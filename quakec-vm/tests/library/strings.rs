//! Strings and tokens.

use quakec_vm::library::{Dialect, set_dialect, set_tokens};

use crate::harness::Program;

fn words(program: &mut Program, count: f32) -> Vec<String> {
    (0..count as u32).map(|index| program.text("argv", &[&(index as f32)])).collect()
}

#[test]
fn offsets_beyond_a_string_are_harmless() {
    let mut program = Program::new();
    for far in [1e9, -1e9, 3e38, f32::NAN] {
        assert_eq!(program.float("str2chr", &[&"abc", &far]), 0.0);
        assert_eq!(program.float("strstrofs", &[&"abc", &"", &far]), -1.0);
        assert_eq!(program.float("strncmp", &[&"abc", &"xyz", &3.0, &far, &far]), 0.0);
        assert_eq!(program.text("argv", &[&far]), "(null)");
    }
    assert_eq!(program.text("substring", &[&"abc", &-1e9, &1e9]), "abc");
    assert_eq!(program.text("substring", &[&"abc", &1e9, &-1.0]), "");
}

#[test]
fn long_results_are_not_cut() {
    let mut program = Program::new();
    assert_eq!(program.text("strreplace", &[&"a", &"bc", &"a".repeat(9000)]), "bc".repeat(9000));
    assert_eq!(program.text("strpad", &[&-2.0, &"long"]), "long");
    assert_eq!(program.text("strpad", &[&-5000.0, &"x"]), format!("{:>5000}", "x"));
}

#[test]
fn strncmp_uses_both_offsets() {
    assert_eq!(Program::new().float("strncmp", &[&"a_name", &"the_name", &4.0, &2.0, &4.0]), 0.0);
}

#[test]
fn a_value_cannot_add_a_key_to_an_info_string() {
    let mut program = Program::new();
    let info = r"\name\old\team\red";
    assert_eq!(program.text("infoadd", &[&info, &"name", &r"x\admin\1"]), info);
    assert_eq!(program.warnings.0.len(), 1);
    assert_eq!(program.text("infoadd", &[&info, &"name", &"a\nb"]), r"\team\red\name\ab");
}

#[test]
fn decolorizing_keeps_a_links_label_and_follows_the_dialect() {
    let mut program = Program::new();
    let text = r"^1a^[b\url\c^]^{e9}^^";
    assert_eq!(program.text("strdecolorize", &[&text]), "abé^");
    set_dialect(&mut program.vm, Dialect::default().utf8(false));
    assert_eq!(program.text("strdecolorize", &[&text]), "ab?^");
    assert_eq!(program.text("chr2str", &[&8364.0]), "^U20ac");
}

#[test]
fn an_escaped_argument_is_read_back_as_one_word_in_either_dialect() {
    let mut program = Program::new();
    for darkplaces in [false, true] {
        set_dialect(&mut program.vm, Dialect::default().darkplaces_quotes(darkplaces));
        for text in ["", "a b", "\"; quit", "end\\", "two\r\nlines $x '", "// no comment"] {
            let line = program.text("argescape", &[&text]) + " next";
            let count = program.float("tokenize_console", &[&line]);
            assert_eq!(words(&mut program, count), [text, "next"]);
        }
    }
}

#[test]
fn an_unclosed_quote_ends_with_the_line() {
    let mut program = Program::new();
    for line in ["a 'b c", "a \"b c", "a \\\"b c\\"] {
        let count = program.float("tokenize", &[&line]);
        assert_eq!(words(&mut program, count), ["a", "b c"]);
        assert_eq!(program.float("argv_end_index", &[&-1.0]), line.len() as f32);
    }
}

#[test]
fn an_empty_separator_never_matches() {
    let mut program = Program::new();
    let count = program.float("tokenizebyseparator", &[&"a,b,", &"", &","]);
    assert_eq!(words(&mut program, count), ["a", "b", ""]);
}

#[test]
fn the_host_can_set_the_tokens() {
    let mut program = Program::new();
    assert_eq!(set_tokens(&mut program.vm, "say \"a b\" c;d").unwrap(), 3);
    assert_eq!(words(&mut program, 3.0), ["say", "a b", "c;d"]);
}

#[test]
fn a_line_that_is_split_again_follows_the_rule_of_the_moment() {
    let (mut program, line) = (Program::new(), r#"a,b "c\"d e""#);
    for others in [0, 1, 7, 20] {
        let mut split = |builtin, separator: &str, darkplaces| {
            set_dialect(&mut program.vm, Dialect::default().darkplaces_quotes(darkplaces));
            (0..others).for_each(|other| _ = program.float("tokenize", &[&other.to_string()]));
            let count = program.float(builtin, &[&line, &separator]);
            words(&mut program, count).join("|")
        };
        assert_eq!(split("tokenize", "", true), r#"a|,|b|c"d e"#);
        assert_eq!(split("tokenize_console", "", true), r#"a,b|c"d e"#);
        assert_eq!(split("tokenize_console", "", false), r#"a,b|c\|d|e""#);
        assert_eq!(split("tokenizebyseparator", ",", false), r#"a|b "c\"d e""#);
        assert_eq!(split("tokenizebyseparator", " ", false), r#"a,b|"c\"d|e""#);
    }
}

#[test]
fn counting_characters_takes_any_offset() {
    let (mut program, word) = (Program::new(), "été€");
    set_dialect(&mut program.vm, Dialect::default().counts_characters(true));
    let cuts = [(-2.0, -1.0), (1.0, -2.0), (9.0, 1.0), (-9.0, 7.0)];
    let cuts = cuts
        .map(|(start, length): (f32, f32)| program.text("substring", &[&word, &start, &length]));
    assert_eq!(cuts, ["é€", "té", "", "été€"]);
    let codes = [-1.0_f32, 4.0, -5.0].map(|index| program.float("str2chr", &[&word, &index]));
    assert_eq!(codes, [8364.0, 0.0, 0.0]);
    let places =
        [1.0_f32, 3.0, 9.0, -1.0].map(|start| program.float("strstrofs", &[&word, &"é", &start]));
    assert_eq!(places, [2.0, -1.0, -1.0, -1.0]);
    assert_eq!(program.float("strncmp", &[&word, &"é€", &2.0_f32, &2.0_f32]), 0.0);
    assert_eq!(
        program.text("sprintf", &[&"%4.2s|%-2c|%#4s", &word, &233.0_f32, &"é"]),
        "  ét|é |  é"
    );
    assert_eq!(program.float("memstrsize", &[&word]), 8.0);
}
