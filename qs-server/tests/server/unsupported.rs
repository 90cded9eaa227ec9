//! What qs lacks says so once, by name, and `check` finds it.

use insta::assert_snapshot;
use qs_runner::Input;
use qs_server::tools::Check;

use crate::scene::{Scene, files, player};

fn console(scene: &mut Scene, text: &str) -> String {
    scene.step([Input::Console(format!("{text}\n").as_str().into())])
}

#[test]
fn a_program_is_warned_once_of_what_it_uses_and_not_of_what_it_declares() {
    let mut scene = Scene::boot(files("lacking"), "map rooms", 0);
    assert_snapshot!(scene.step([]), @r"
    warning: the hook `VersionChat` is unsupported: qs has no number among FTE's versions to give it
    warning: the field `geomtype` is unsupported: qs has no rigid bodies or capsules
    warning: the field `erp` is unsupported: qs has no rigid bodies or capsules
    warning: the field `damp_linear` is unsupported: qs has no rigid bodies or capsules
    warning: the global `serverid` is unsupported: qs has no sub-servers
    ");
    console(&mut scene, "map annex");
    assert_eq!(scene.step([]), "");
    scene.clock.finish();
    assert_eq!(scene.transcript.take(), "");
}

#[test]
fn a_loaded_game_is_warned_of_too() {
    let mut scene = Scene::new("lacking", 0);
    console(&mut scene, "sv_gameplayfix_spawnbeforethinks 2; save one");
    let save = scene.clock.finish().0.saved_game("one").unwrap().unwrap();
    let mut game = qs_server::Game::new(files("lacking"));
    game.set_saved_game("one", save).unwrap();
    let text = Scene::boot_game(game, "load one", 0).step([]);
    assert!(
        text.contains("`VersionChat`") && text.contains("`sv_gameplayfix_spawnbeforethinks`"),
        "{text}"
    );
}

#[test]
fn a_variable_warns_once_however_it_is_set() {
    let ways = [
        ("sv_antilag 3", "sv_antilag"),
        ("set SV_ANTILAG 3", "sv_antilag"),
        ("cl_warncmd 0; sv_minping 50", "sv_minping"),
        ("inc com_parseutf8", "com_parseutf8"),
        ("sv delay", "sv_minping"),
    ];
    for (text, name) in ways {
        let mut scene = Scene::new("lacking", 0);
        let first = console(&mut scene, text);
        assert!(
            first.starts_with(&format!("warning: the cvar `{name}` is unsupported: ")),
            "{first}"
        );
        assert_eq!(first.lines().count(), 1, "{first}");
        assert!(!console(&mut scene, text).contains("warning"), "{text}");
    }
}

#[test]
fn a_variable_that_asks_for_what_qs_does_anyway_is_no_cause_for_a_warning() {
    let text = "sv_antilag 2; set sv_public 0.0; com_parseutf8 0; cvarreset *; set own 1";
    assert_eq!(console(&mut Scene::new("lacking", 0), text), "");
}

#[test]
fn a_command_warns_unless_an_alias_or_the_program_takes_it() {
    let text = "alias snap echo snapped; snap; snapall; gamedir; GameDir; bind x y; nonsense";
    assert_snapshot!(console(&mut Scene::new("lacking", 0), text), @r#"
    snapped
    warning: the command `snapall` is unsupported: clients are not asked for screenshots
    warning: the command `gamedir` is unsupported: the game's folders are chosen as the server starts
    the command `gamedir` is unsupported: the game's folders are chosen as the server starts
    the command `bind` has no meaning on a server: only a client has keys
    Unknown command "nonsense"
    "#);
}

#[test]
fn an_info_key_and_a_client_command_warn_as_they_are_used() {
    let mut scene = Scene::new("lacking", 1);
    (0..5).for_each(|_| _ = scene.step([]));
    let typed = ["vote 1 2 3", "vote", "nonsense", "setinfo rsnd 1"]
        .map(|it| Input::ClientCommand(player(1), it.into()));
    assert_snapshot!(scene.step(typed) + &console(&mut scene, "sv ask; sv ask"), @r"
    warning: the client command `vote` is unsupported: qs has no votes or ranks, and only its console bans
    warning: the info key `rsnd` is unsupported: only `sv_reliable_sound` makes sounds reliable
    warning: the info key `login` is unsupported: qs has no accounts or certificates
    ");
}

#[test]
fn check_finds_each_once_with_its_place() {
    let mut files = files("lacking");
    files.add_memory([("server.cfg", b"sv_antilag 3\nsv_impulse 9\n".to_vec())]);
    let mut check = Check::new(files);
    check.queue("map rooms");
    assert_snapshot!(format!("{:#}", check.run()), @r"
    warning[unsupported]: the hook `VersionChat` is unsupported: qs has no number among FTE's versions to give it
      on rooms
    warning[unsupported]: the field `damp_linear` is unsupported: qs has no rigid bodies or capsules
      on rooms
      in unsteadiness (lacking.qc, statement 22)
    warning[unsupported]: the field `erp` is unsupported: qs has no rigid bodies or capsules
      on rooms
      in unsteadiness (lacking.qc, statement 21)
    warning[unsupported]: the field `geomtype` is unsupported: qs has no rigid bodies or capsules
      on rooms
      in make_capsule (lacking.qc, statement 18)
    warning[unsupported]: the global `serverid` is unsupported: qs has no sub-servers
      on rooms
      in unsteadiness (lacking.qc, statement 25)
    warning[unsupported]: the cvar `sv_antilag` is unsupported: a trace does not run its player's move again
      on rooms
    warning[unsupported]: the command `sv_impulse` is unsupported: qs lacks FTE's aids for testing a level
      on rooms

    Checked progs.dat and 1 map: 0 errors, 7 warnings.
    ");
}
