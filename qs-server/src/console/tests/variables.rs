//! The variable table and the commands that change it.

use glam::Vec3;

use super::*;

#[test]
fn set_and_its_kin_change_a_variable() {
    check_x(
        "",
        &[
            ("set x all of   these words", "all of   these words"),
            (r#"set x 1 "a description""#, r#"1 "a description""#),
            (r#"set x """#, ""),
            ("set x old; x two words", "two words"),
            ("SET X 1; set x 2", "2"),
            ("toggle x", "1"),
            ("set x 5; toggle x", "0"),
            ("set x a; toggle x a b", "b"),
            ("set x a; toggle x b; toggle x b", "a"),
            ("set x 1; inc x; inc x -0.25", "1.75"),
            ("set x first; set x second; cvarreset X", "first"),
            ("set x first; set x second; reset ?", "first"),
            ("set x 1; x 2; cvar_lockdefaults; x 3; cvar_resettodefaults_all", "2"),
            ("set x 1; x 2; cvar_resettodefaults_saveonly", "2"),
        ],
    );
}

#[test]
fn a_description_comes_from_a_comment_or_a_third_word() {
    let rig = Rig::after(
        "set a 1 // noted\ndpcompat_set 1\nseta b \"two words\" \"x; y\"\nset b 2 other\n",
    );
    assert_eq!(rig.var("a").description(), "noted");
    assert_eq!((rig.var("b").value(), rig.var("b").description()), (2.0, b"x; y".as_bstr()));
}

#[test]
fn a_bare_name_shows_a_variable_and_makes_none() {
    assert_eq!(
        Rig::default().run("sv_gravity; sv_gravity 1; sv_gravity; never_made 1"),
        [
            r#""sv_gravity" is "800" (default)"#,
            r#""sv_gravity" is "1""#,
            r#"Default: "800""#,
            "> never_made 1"
        ]
    );
}

#[test]
fn text_reads_as_quake_reads_it() {
    for (text, value) in
        [("7 dwarfs", 7.0), (" -.5", -0.5), ("0x1F", 31.0), ("'A", 65.0), ("1e3", 1.0), ("x", 0.0)]
    {
        assert_eq!(Rig::after(&format!("set x \"{text}\"")).var("x").value(), value, "{text}");
    }
    assert_eq!(Rig::after("set x 4 5.5").var("x").vector(), Vec3::new(4.0, 5.5, 0.0));
    assert!(!Rig::after("set x 0.9").var("x").is_on());
}

#[test]
fn a_number_is_stored_with_at_most_six_decimals() {
    let mut vars = Vars::default();
    for (value, text) in [(3.0, "3"), (0.1, "0.1"), (100.0, "100"), (1e-7, "0")] {
        vars.set_value(ENGINE.temp1, value).unwrap();
        assert_eq!(vars[ENGINE.temp1].text(), text);
    }
}

#[test]
fn engine_variables_have_fixed_handles_and_second_names() {
    let vars = Vars::default();
    for (index, known) in crate::surface::DEFINITIONS.iter().enumerate() {
        for name in [known.name].into_iter().chain(known.other_name) {
            assert_eq!(vars.find(name.to_uppercase()).map(VarId::index), Some(index), "{name}");
        }
    }
    assert_eq!(vars.find("edgefriction"), Some(ENGINE.pm_edgefriction));
    assert_eq!(vars[ENGINE.sv_waterfriction].name(), "sv_waterfriction");
    assert_eq!(vars.serverinfo.get("deathmatch"), "1");
}

#[test]
fn type_bits_are_those_of_cvar_type() {
    let rig = Rig::after("set plain 1; seta saved 1");
    let bits = ["plain", "saved", "sv_gravity", "password"].map(|name| rig.var(name).type_bits());
    assert_eq!(bits, [1, 3, 25, 29]);
}

#[test]
fn each_change_is_listed_once() {
    let mut rig = Rig::after("skill 1; skill 2; sv_gravity 800");
    assert_eq!(rig.console.vars.pop_changed(), Some(ENGINE.skill));
    assert_eq!(rig.console.vars.pop_changed(), None);
    rig.run("skill 3");
    assert_eq!(rig.console.vars.pop_changed(), Some(ENGINE.skill));
}

#[test]
fn a_latched_number_waits_for_the_next_level() {
    let mut rig = Rig::after("sv_calcphs 1");
    assert_eq!(rig.var("sv_calcphs").value(), 1.0);
    rig.console.vars.latch();
    rig.run("sv_calcphs 0");
    assert_eq!(rig.var("sv_calcphs").value(), 1.0);
    rig.console.vars.latch();
    assert_eq!(rig.var("sv_calcphs").value(), 0.0);
}

#[test]
fn a_handle_outlives_unset() {
    let mut rig = Rig::after("set x 1");
    let id = rig.console.vars.find("x").unwrap();
    assert_eq!(rig.run("unset x skill"), ["unset: `skill` is the engine's variable"]);
    assert_eq!((rig.console.vars.find("x"), rig.console.vars[id].value()), (None, 0.0));
    rig.run("set x 2");
    assert_eq!(rig.console.vars[id].value(), 2.0);
}

#[test]
fn refusals_name_the_cause() {
    let mut rig = Rig::default();
    let id = rig.console.vars.define("fixed", "1", VarFlags::READ_ONLY, "").unwrap();
    assert_eq!(
        rig.run(r#"set fixed 2; set "a b" 1; set echo 1; set x; inc nothing"#),
        [
            "variable `fixed` is read-only",
            "`a b` is not a valid name of 1 to 255 bytes",
            "set: `echo` is a command",
            "set: expected a variable and a value",
            "inc: no variable `nothing`",
        ]
    );
    rig.console.vars.force(id, "3").unwrap();
    assert_eq!(rig.var("fixed").value(), 3.0);
}

#[test]
fn listings_are_sorted_and_take_patterns() {
    let mut rig = Rig::after("set zz_b 1; set zz_a 2 // apples\nset zz_hidden 3; alias zz a b");
    let vars = &rig.console.vars;
    let names: Vec<_> = vars.list(b"zz_", b"zz_h").iter().map(|&id| vars[id].name()).collect();
    assert_eq!(names, ["zz_a", "zz_b"]);
    assert_eq!(
        rig.run("cvarlist Z*d?n; apropos APPLE; aliaslist; cmdlist ex"),
        [r#"zz_hidden "3""#, r#"zz_a "2" apples"#, "zz : a b", "exec"]
    );
}

#[test]
fn the_game_cannot_read_a_password() {
    let mut rig = Rig::after("rcon_password secret");
    let tries = "say $rcon_password; rcon_password; cvarlist rcon; vstr rcon_password
        set_calc x rcon_password; say $x; setfl rcon_password secret s; serverinfo";
    assert!(!rig.run_from(Source::Game, tries).concat().contains("secret"));
    assert_eq!(rig.run("say $rcon_password"), ["> say secret"]);
}

#[test]
fn server_info_and_variables_follow_each_other() {
    let mut rig = Rig::after(
        r#"serverinfo words one two; serverinfo gone 1; serverinfo gone ""; localinfo secret 42
        hostname "Test Server"; serverinfo timelimit 15; setfl shown 1 s"#,
    );
    assert_eq!(rig.run("serverinfo *starred 1"), ["serverinfo: only the engine sets `*starred`"]);
    assert_eq!(
        rig.console.vars.serverinfo.to_bytes(),
        r"\deathmatch\1\hostname\Test Server\maxclients\8\maxspectators\8\shown\1\timelimit\15\words\one two"
    );
    assert_eq!(rig.var("timelimit").value(), 15.0);
    assert_eq!(rig.run("localinfo"), ["secret              42"]);
    assert!(rig.run(r#"serverinfo * ""; localinfo * ""; localinfo"#).is_empty());
    assert_eq!(rig.console.vars.serverinfo.get("words"), "");
    assert_eq!(rig.console.vars.serverinfo.get("timelimit"), "15");
}
