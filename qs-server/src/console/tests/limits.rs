//! Loops and floods end quickly, with a warning, and what follows them still runs.

use proptest::prelude::*;

use super::*;

const SPENT: &str = "the console goes through 16777216 bytes in a frame, and the rest has to wait";

#[test]
fn an_endless_alias_is_stopped_and_its_file_goes_on() {
    for body in ["a", "a; a", "b; echo never", "if 1 a"] {
        let file = format!("alias a \"{body}\"; alias b a; a; echo rest");
        assert_eq!(
            Rig::default().with_file("x.cfg", file).run("exec x; map start"),
            ["`a` runs itself without end and was stopped", "rest", "> map start"],
            "{body}"
        );
    }
}

#[test]
fn a_file_that_runs_itself_is_stopped() {
    for padding in [0, 1 << 20] {
        let file = format!("exec x.cfg\necho never{}", " ".repeat(padding));
        assert_eq!(
            Rig::default().with_file("x.cfg", file).run("exec x.cfg; map start"),
            ["`x.cfg` runs itself without end and was stopped", "> map start"]
        );
    }
}

#[test]
fn a_loop_that_ends_or_waits_is_left_alone() {
    let counted = Rig::after(r#"set x 0; alias a "inc x; if $x < 2000 a"; a"#);
    assert_eq!(counted.var("x").value(), 2000.0);
    let mut rig = Rig::after(r#"set x 0; alias a "inc x; wait; a"; a"#);
    assert!((0..11_000).all(|_| rig.frame(0.1).is_empty()));
    assert_eq!(rig.var("x").value(), 11_001.0);
}

#[test]
fn a_game_that_answers_each_command_with_another_cannot_hold_the_frame() {
    let mut rig = Rig::default();
    let line = format!("{}\n", "x".repeat(1000));
    rig.console.append(Source::Game, &line).unwrap();
    while rig.console.next(0.0, &mut rig.desk).is_some() {
        rig.console.append(Source::Game, &line).unwrap();
    }
    assert_eq!(rig.frame(0.1), [SPENT, &format!("> {}", line.trim_end())]);
}

#[test]
fn a_short_statement_counts_for_all_that_it_goes_through() {
    let big = "x".repeat(60_000);
    let prelude = format!("set n 0; set big {big}\nalias wide \"//{big}\"\n");
    for statement in [
        "set copy $big",
        "set_calc copy strlen big",
        "big",
        "toggle big other",
        "cvarlist zz",
        "apropos zz",
        "cvarreset zz*",
        "cvar_lockdefaults",
        "aliaslist zz",
        "localinfo",
        "wide",
        "exec huge",
    ] {
        let mut rig = Rig::after(&prelude).with_file("huge", vec![b' '; 9 << 20]);
        rig.console.localinfo.set("key", &big).unwrap();
        let lines = rig.run(&format!("{statement}; inc n\n").repeat(400));
        assert!(lines.iter().any(|line| line == SPENT), "{statement}");
        assert!(rig.var("n").value() < 300.0, "{statement}");
    }
}

#[test]
fn frames_in_which_no_time_passes_share_one_allowance() {
    let mut rig = Rig::after(&format!("set n 0; set big {}", "x".repeat(60_000)));
    rig.run("alias a \"inc n; set_calc copy strlen big; wait; a\"; a");
    (0..1000).for_each(|_| _ = rig.frame(-1.0));
    let count = rig.var("n").value();
    // The first of these ends at the `wait`.
    rig.frame(1.0);
    rig.frame(1.0);
    assert!(count < 300.0 && rig.var("n").value() == count + 1.0, "{count}");
}

#[test]
fn one_statement_cannot_go_through_more_than_a_frame_may() {
    let mut rig = Rig::after(&format!("set big {}", "1".repeat(60_000)));
    let chain = "else if big == big\nx\n".repeat(100);
    let lines = rig.run(&format!("if 0\nx\n{chain}"));
    assert_eq!(lines, [SPENT, "if: the values have more than 16777216 bytes in all"]);
    let mut rig = Rig::after(&format!("set big {}", "1".repeat(60_000)));
    assert_eq!(rig.run("set_calc x big cat big"), ["set_calc: a value has more than 65536 bytes"]);
}

#[test]
fn a_long_name_is_refused_and_a_long_pattern_fits_nothing() {
    let refusal = format!("`{}` is not a valid name of 1 to 255 bytes", "a".repeat(48));
    assert_eq!(Rig::default().run(&format!("alias {} b", "a".repeat(256))), [refusal]);
    let found = |stars| Rig::default().run(&format!("cvarlist temp1{}", "*".repeat(stars))).len();
    assert_eq!([250, 251].map(found), [1, 0]);
}

#[test]
fn a_value_cannot_double_for_ever() {
    let mut rig = Rig::default();
    let lines = rig.run(&format!("set x y\n{}", "set x $x$x\n".repeat(16)));
    assert_eq!(lines, ["no room for `set x $x$x`: a statement can hold 65536 bytes"]);
    assert_eq!(rig.var("x").text().len(), 1 << 15);
}

#[test]
fn a_deep_expression_is_refused() {
    let script = format!("set e \"eval e\"; if eval e x; if {} x", "(".repeat(10_000));
    assert_eq!(Rig::default().run(&script), ["if: the expression has more than 256 terms"; 2]);
}

#[test]
fn what_does_not_fit_changes_nothing() {
    let mut console = Console::default();
    let huge = vec![b'x'; 33 << 20];
    assert!(matches!(console.append(Source::Game, &huge), Err(Error::Full { .. })));
    assert!(matches!(console.vars.set(ENGINE.temp1, &huge), Err(Error::Full { .. })));
    assert!(matches!(console.vars.set(ENGINE.hostname, &huge[..2 << 20]), Err(Error::Full { .. })));
    assert!(console.is_idle());
    assert_eq!(console.vars[ENGINE.temp1].text(), "0");
    assert_eq!(console.vars[ENGINE.hostname].text(), console.vars.serverinfo.get("hostname"));
}

fn soup() -> impl Strategy<Value = String> {
    let names = ConfigCommand::ROW.names().map(|name| format!("\n{name} "));
    let marks = "x x x 1 -1 $ ${ } { % \" \\ ; ( ) // /* * else eval - \n \r dpcompat_console";
    let pieces: Vec<_> =
        names.chain(marks.split(' ').flat_map(|m| [m.into(), format!("{m} ")])).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_console_still_answers_after_any_text(text in soup()) {
        let mut rig = Rig::default();
        rig.run_from(Source::Game, &text);
        rig.frame(2.0);
        prop_assert_eq!(rig.run("echo alive"), ["alive"]);
    }
}
