//! A program that takes something without end is stopped, and told what ran out and where.

use qs_runner::Input;

use crate::scene::{Scene, files};

#[test]
fn each_limit_ends_the_level_with_its_name_and_a_stack_trace() {
    for (function, limit) in [
        ("one_string", "bytes in a string or block"),
        ("many_strings", "bytes of strings"),
        ("one_buffer", "bytes in string buffers and hash tables"),
        ("many_buffers", "string buffers"),
        ("one_table", "bytes in string buffers and hash tables"),
        ("heap", "bytes of heap"),
        ("entities", "entities"),
        ("files", "open files"),
        ("threads", "sleeping threads"),
        ("models", "precached models"),
        ("one_name", "bytes in a precached name"),
        ("one_message", "bytes in a message"),
        ("signon", "bytes in the signon"),
        ("static_entities", "static entities"),
        ("static_sounds", "static sounds"),
        ("one_style", "bytes in a light style"),
        ("redirections", "redirected commands in a frame"),
        ("one_redirection", "bytes in a redirected command"),
        ("info", "bytes in a player's info"),
        ("one_move", "milliseconds in input_timelength"),
        ("searches", "open searches"),
        ("patterns", "patterns in one search"),
        ("open_bytes", "bytes in open files"),
        ("entity_text", "bytes of entities to load"),
    ] {
        let mut scene = Scene::new("greedy", 1);
        scene.step([Input::Console(format!("sv {function}").as_str().into())]);
        let error = scene.error();
        let (cause, stack) = error.split_once('\n').unwrap();
        assert!(cause.contains(limit), "{error}");
        assert!(stack.starts_with(&format!("  in {function} (")), "{error}");
        assert!(stack.contains("  in ConsoleCmd ("), "{error}");
    }
}

#[test]
fn open_searches_hold_only_so_many_names() {
    let mut files = files("greedy");
    files.add_memory((0..2000).map(|number| (format!("{number}.none"), Vec::new())));
    let mut scene = Scene::boot(files, "map rooms", 0);
    scene.step([]);
    scene.step([Input::Console("sv searches".into())]);
    assert!(scene.error().contains("names in open searches"), "{}", scene.error());
}

#[test]
fn a_held_weapon_past_the_last_is_refused() {
    let printed = Scene::boot(files("greedy"), "set held_weapons 33; map rooms", 0).step([]);
    assert!(printed.contains(" 30 31 ") && !printed.contains(" 31 32 "), "{printed}");
    assert_eq!(printed.matches("there are already 32 models").count(), 1, "{printed}");
}

#[test]
fn a_long_print_to_a_player_is_cut() {
    let mut scene = Scene::new("greedy", 1);
    let printed = scene.step([Input::Console("sv long_print".into())]);
    assert_eq!(printed, "warning: a print to a player was cut to 65536 bytes\n");
    // Its number, its level, the text and a NUL.
    assert_eq!(scene.packet(1).reliable.iter().map(<[u8]>::len).max(), Some(65536 + 3));
}

#[test]
fn a_long_list_of_entities_is_cut() {
    let printed = Scene::new("greedy", 0).step([Input::Console("sv long_dump".into())]);
    assert!(printed.ends_with("warning: the list of entities was cut at 67108864 bytes\n"));
    assert_eq!(printed.len() >> 20, 64);
}

#[test]
fn a_long_parm_string_ends_the_level_that_would_carry_it() {
    let mut scene = Scene::new("greedy", 1);
    scene.step([Input::Console("sv long_parms; changelevel annex".into())]);
    scene.step([]);
    assert!(scene.error().contains("bytes in parm_string"), "{}", scene.error());
}

#[test]
fn slow_commands_past_a_frames_share_wait_for_the_next() {
    let mut scene = Scene::new("greedy", 0);
    let mut reports = vec![scene.step([Input::Console("status\n".repeat(1000).as_str().into())])];
    reports.extend((0..20).map(|_| scene.step([])));
    let counts: Vec<_> = reports.iter().map(|text| text.matches("hostname").count()).collect();
    assert!(counts[0] <= 3 * 64, "{counts:?}");
    assert_eq!(counts.iter().sum::<usize>(), 1000);
}
