//! Files, aliases, conditions, and the order in which text runs.

use super::*;

#[test]
fn a_file_runs_before_the_rest_of_the_line() {
    let mut rig = Rig::default()
        .with_file("outer.cfg", "echo begins\nexec inner\necho ends")
        .with_file("inner.cfg", "echo inner");
    assert_eq!(rig.run("exec outer.cfg; echo after"), ["begins", "inner", "ends", "after"]);
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_passed_over() {
    assert_eq!(
        Rig::default().run("exec gone.cfg; exec a/../../b.cfg; exec locked; echo after"),
        [
            "exec: gone.cfg: no such file",
            "exec: a/../../b.cfg: the path leaves the game's folders",
            "exec: locked: permission denied",
            "after"
        ]
    );
}

#[test]
fn a_file_gives_the_same_result_however_it_was_saved() {
    let clean = "set x two words\nif 1 == 1\n{\nsay \"open\n}\nalias a \"echo $x\"\na\n";
    let windows = clean.replace('\n', "\r\n");
    let variants: [Vec<u8>; 7] = [
        clean.into(),
        clean.trim_end().into(),
        format!("\u{feff}{windows}").into(),
        clean.replace("set x ", "\tset\tx\t").replace("\n{", "\n\n\t{\t").into(),
        clean.replace("words\n", "words // a; b\n").replace("{\n", "// c\n{ // d\n").into(),
        format!("{clean}// the end").into(),
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for file in variants {
        let lines = Rig::default().with_file("a.cfg", &file).run("exec a.cfg; echo after");
        assert_eq!(lines, ["> say \"open", "two words", "after"], "{:?}", file.as_bstr());
    }
}

#[test]
fn default_cfg_sets_the_defaults() {
    let mut rig = Rig::default().with_file("default.cfg", "sv_friction 7");
    rig.run("exec default.cfg; sv_friction 1");
    assert_eq!(rig.var("sv_friction").default_text(), "7");
}

#[test]
fn an_alias_runs_in_place_with_its_arguments() {
    let cases: &[(&str, &[&str])] = &[
        (r#"alias a "echo 1; echo 2"; alias b "a; echo 3"; B; echo 4"#, &["1", "2", "3", "4"]),
        (r#"alias a "echo %2 %1 %* 100%%"; a x y"#, &["y x x y 100%"]),
        (r#"set v 1; alias a "echo $v"; alias b echo $v; set v 2; a; b"#, &["2", "1"]),
        (r#"alias a "set v 1; echo ${v ?} ${1 q}"; a x"#, &["1 x"]),
        ("alias shout echo; shout passed on", &["passed on"]),
        (r#"alias a echo 1; newalias a echo 2; a; alias a ""; a"#, &["1", "> a"]),
        ("alias a echo 1; unalias a; a", &["> a"]),
        ("alias a\n{\necho 1\necho 2\n}\nalias b {\na\n}\necho 0; b", &["0", "1", "2"]),
        ("alias echo quit; echo still", &["alias: `echo` is a command", "still"]),
        ("alias reset echo mine; reset", &["mine"]),
        (r#"set script "echo 1; echo 2"; vstr script; echo 3"#, &["1", "2", "3"]),
    ];
    for (script, lines) in cases {
        assert_eq!(Rig::default().run(script), *lines, "{script}");
    }
}

#[test]
fn a_name_is_a_command_then_an_alias_then_a_variable() {
    let mut rig = Rig::after("set a 1; set b 1; set c 1; alias a echo a; alias b echo b");
    rig.console.register("A").unwrap();
    assert_eq!(rig.run("a  \"x y\"; b; other $c"), ["> a  \"x y\"", "b", "> other 1"]);
    let meanings = ["echo", "a", "b", "c", "d"].map(|n| rig.console.meaning(n).map(|m| m as u8));
    assert_eq!(meanings, [Some(1), Some(1), Some(2), Some(3), None]);
}

#[test]
fn an_unknown_command_is_reported_to_the_operator_only() {
    let mut rig = Rig::default();
    rig.console.append(Source::Operator, "One; cl_warncmd 0; two; cl_warncmd 1").unwrap();
    rig.console.append(Source::Game, "three").unwrap();
    let mut reported = Vec::new();
    while let Some(command) = rig.console.next(0.0, &mut rig.desk) {
        reported.push(rig.console.note_unknown(&command));
    }
    assert_eq!(reported, [true, false, false]);
}

#[test]
fn if_on_one_line_picks_a_statement() {
    check_x(
        "set level 2; set who ranger; set x no",
        &[
            ("if $level == 2.0 x yes", "yes"),
            ("if $level != 2 x yes", "no"),
            ("if $level < 10 then x yes", "yes"),
            ("if $level > 2 x yes else x otherwise", "otherwise"),
            ("if $level > 2 x a else if $level > 1 x b else x c", "b"),
            ("if $who == ranger x elsewhere", "elsewhere"),
            ("if ($level >= 1 && $level <= 3) x yes", "yes"),
            ("if (level == 2) x yes", "yes"),
            ("if !defined nothing x yes", "yes"),
            ("if 'an' isin who x yes", "yes"),
            ("alias order x yes; if 1 == 1 order", "yes"),
        ],
    );
}

#[test]
fn if_with_blocks_runs_one_of_them() {
    let chain = "if $n > 5\n{\nif $n > 8\n{\necho top\n}\necho high\n}
        else if $n > 1\necho middle\nelse\n{\necho low\n}\necho after";
    for (n, lines) in
        [(9, "top high after"), (6, "high after"), (2, "middle after"), (0, "low after")]
    {
        assert_eq!(Rig::default().run(&format!("set n {n}\n{chain}")).join(" "), lines);
    }
}

#[test]
fn an_unclosed_block_ends_with_its_file() {
    let mut rig = Rig::default().with_file("a.cfg", "if 1\n{\necho inside\n");
    assert_eq!(rig.run("exec a; map start"), ["if: a `{` has no `}`", "> map start"]);
}

#[test]
fn set_calc_works_out_an_expression() {
    check_x(
        "",
        &[
            ("set_calc x 1 + 2 * 3", "7"),
            ("set_calc x (1 + 2) * -3", "-9"),
            ("set_calc x 8 - 2 - 1", "7"),
            ("set_calc x 1 / 3", "0.333333"),
            ("set_calc x 1000 * 1e4", "1e+07"),
            ("set_calc x 7 % 0", ""),
            ("set_calc x 1 << 4 | 3", "19"),
            ("set_calc x int 2.9 cat strlen abc", "23"),
            ("set_calc x eval '2 + 2'", "4"),
        ],
    );
}

#[test]
fn the_games_text_joins_up_and_follows_the_operators() {
    let mut rig = Rig::default();
    rig.console.append(Source::Game, "echo in").unwrap();
    rig.console.append(Source::Operator, "echo first\n").unwrap();
    assert_eq!(rig.run_from(Source::Game, " pieces\n"), ["first", "in pieces"]);
}

#[test]
fn wait_holds_back_the_rest_until_time_moves() {
    let mut rig = Rig::default();
    assert_eq!(rig.run("echo 1; wait; echo 2\nwait\necho 3\n"), ["1"]);
    assert_eq!(rig.run_from(Source::Game, "echo game"), ["game"]);
    assert_eq!(rig.frame(0.01), ["2"]);
    assert!(!rig.console.is_idle());
    assert_eq!(rig.frame(0.01), ["3"]);
    assert!(rig.console.is_idle());
}

#[test]
fn deferred_text_runs_when_it_is_due() {
    let mut rig = Rig::after("defer 1.2 echo late; in 0.5 echo soon; defer 0.9 \"echo a; echo b\"");
    assert!(rig.frame(0.5).is_empty());
    assert_eq!(rig.frame(0.5), ["soon", "a", "b"]);
    rig.run("defer clear");
    assert!(rig.console.is_idle());
}

#[test]
fn a_delay_carries_over_a_clock_that_starts_again() {
    let mut rig = Rig { now: 100.0, ..Rig::default() };
    rig.run("defer 2 echo due");
    assert!(rig.frame(1.5).is_empty() && rig.frame(-100.0).is_empty());
    assert_eq!(rig.frame(0.6), ["due"]);
}
