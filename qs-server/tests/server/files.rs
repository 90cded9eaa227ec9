//! The files that a program writes, and their entity tables.

use qs_runner::{Input, Value};
use qs_server::Game;

use crate::scene::{Scene, files, request};

/// Runs requests of `programs/files.qc`, such as `open notes 2`, and gives what they printed.
/// A word is an entity after `#`, and has a newline for `|`.
pub fn run(scene: &mut Scene, script: &str) -> String {
    let inputs = script.split(';').map(|line| {
        let mut words = line.split_whitespace();
        let name = words.next().unwrap();
        let values = words.map(|word| match (word.strip_prefix('#'), word.parse()) {
            (Some(number), _) => Value::Entity(number.parse().unwrap()),
            (None, Ok(number)) => Value::Float(number),
            (None, Err(_)) => Value::String(word.replace('|', "\n").as_str().into()),
        });
        request(1, name, values)
    });
    scene.step(inputs.collect::<Vec<_>>()).trim_end().to_owned()
}

fn console(scene: &mut Scene, text: &str) -> String {
    scene.step([Input::Console(text.into())]) + &scene.step([])
}

fn with_folder(folder: &std::path::Path) -> Scene {
    let game = Game::new(files("files")).with_data_folder(folder).unwrap();
    let mut scene = Scene::boot_game(game, "map rooms", 1);
    scene.step([]);
    scene
}

#[test]
fn a_file_that_was_missing_is_found_once_written() {
    let mut scene = Scene::new("files", 1);
    run(&mut scene, "open notes 0; open notes 0; open NOTES 2; put hello; close");
    assert_eq!(run(&mut scene, "open notes 0; get"), "<hello>");
}

#[test]
fn a_missing_file_that_appears_on_disk_is_found_on_the_next_level() {
    let (folder, mut files) = (tempfile::tempdir().unwrap(), files("files"));
    files.add_folder(folder.path()).unwrap();
    let mut scene = Scene::boot(files, "map rooms", 1);
    scene.step([]);
    run(&mut scene, "open notes 0");
    std::fs::write(folder.path().join("Notes"), "hello").unwrap();
    console(&mut scene, "changelevel annex");
    assert_eq!(run(&mut scene, "open notes 0; get"), "<hello>");
}

#[test]
fn a_missing_file_that_appears_in_the_data_folder_is_found_within_a_second() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = with_folder(folder.path());
    run(&mut scene, "open other 2; close; open notes 0");
    std::fs::write(folder.path().join("data/notes"), "hello").unwrap();
    (0..100).for_each(|_| _ = scene.step([]));
    assert_eq!(run(&mut scene, "open notes 0; get"), "<hello>");
}

#[test]
fn an_open_file_is_read_as_it_was_opened_whatever_takes_its_name() {
    let folder = tempfile::tempdir().unwrap();
    for mut scene in [Scene::new("files", 1), with_folder(folder.path())] {
        run(&mut scene, "open a 2; put old; close; open b 2; put new; close");
        assert_eq!(run(&mut scene, "open a 0; rename b a; get; open a 0; get"), "0 <old> <new>");
    }
}

#[test]
fn an_append_goes_after_the_games_own_copy_and_leaves_that_alone() {
    let folder = tempfile::tempdir().unwrap();
    let mut files = files("files");
    files.add_memory([("data/log", &b"shipped "[..])]);
    let kept = Game::new(files.clone()).with_data_folder(&folder).unwrap();
    for game in [Game::new(files), kept] {
        let mut scene = Scene::boot_game(game, "map rooms", 1);
        scene.step([]);
        run(&mut scene, "open log 1; put a; close; open log 1; put b; close");
        assert_eq!(run(&mut scene, "open log 0; get"), "<shipped ab>");
    }
    assert_eq!(std::fs::read(folder.path().join("data/log")).unwrap(), b"shipped ab");
}

#[test]
fn blocks_that_are_appended_are_carried_unless_somebody_else_has_changed_the_file() {
    for (is_edited, translated) in [(false, "58 0"), (true, "50 40")] {
        let folder = tempfile::tempdir().unwrap();
        let mut scene = with_folder(folder.path());
        run(&mut scene, "spawn 55; open a 2; put head|; close; open a 1; put {|; close");
        run(&mut scene, "open a 1; putas #50 key|}|; close; rename a b");
        if is_edited {
            std::fs::write(folder.path().join("data/b"), "head\n{\nKEY\n}\n").unwrap();
        }
        console(&mut scene, "changelevel annex");
        run(&mut scene, "spawn 60; open b 0; get; get; get; runas #58");
        assert_eq!(run(&mut scene, "translate 50; translate 40"), translated);
    }
}

#[test]
fn what_the_folder_refused_to_append_goes_with_the_next_lines() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = with_folder(folder.path());
    std::fs::write(folder.path().join("data"), "in the way").unwrap();
    let text = run(&mut scene, "open log 1; put a; close");
    assert!(text.starts_with("warning: data/log: the data folder refused"), "{text}");
    std::fs::remove_file(folder.path().join("data")).unwrap();
    run(&mut scene, "open log 1; put b; close");
    assert_eq!(std::fs::read(folder.path().join("data/log")).unwrap(), b"ab");
}

#[test]
fn a_program_may_write_any_number_of_files_over_time() {
    let mut scene = Scene::new("files", 1);
    run(&mut scene, "open seed 2; close");
    (0..6).for_each(|_| _ = run(&mut scene, "clutter"));
    assert_eq!(run(&mut scene, "list data/2399?").split(' ').count(), 10);
}

#[test]
fn written_files_are_seen_by_searches_and_exec_on_later_levels() {
    let mut scene = Scene::new("files", 1);
    run(&mut scene, "open My.cfg 2; put echo\u{1}hello|; close");
    console(&mut scene, "changelevel annex");
    assert_eq!(run(&mut scene, "list data/*.cfg; exists my.cfg; exists other"), "data/My.cfg 1 0");
    assert!(console(&mut scene, "exec data/my.cfg").contains("hello"));
}

#[test]
fn a_file_left_open_is_stored_when_its_level_ends() {
    let mut scene = Scene::new("files", 1);
    run(&mut scene, "open log 2; put unclosed");
    console(&mut scene, "changelevel annex");
    assert_eq!(run(&mut scene, "open log 0; get; get"), "<unclosed> null");
}

#[test]
fn a_copy_leaves_its_source_and_a_removal_says_whether_there_was_a_file() {
    let mut scene = Scene::new("files", 1);
    run(&mut scene, "open a 2; put text; close");
    assert_eq!(run(&mut scene, "copy a b; copy none c; rename a A; remove none"), "0 -1 0 -5");
    assert_eq!(run(&mut scene, "open a 0; get; remove a; open b 0; get"), "<text> 0 <text>");
}

#[test]
fn a_file_can_be_read_whole_or_mapped() {
    let mut scene = Scene::new("files", 1);
    run(&mut scene, "open a 2; put one|two; close");
    assert_eq!(run(&mut scene, "open a 4; get"), "<one\ntwo>");
    assert_eq!(run(&mut scene, "map a 3; put ONE_TWO_THREE; get; close"), "<ONE_TWO>");
    assert_eq!(run(&mut scene, "open a 0; get"), "<ONE_TWO>");
}

#[test]
fn a_long_line_comes_in_pieces_and_loses_the_byte_between_them() {
    let mut scene = Scene::new("files", 1);
    let line = "x".repeat(4095);
    run(&mut scene, &format!("open a 2; put {line}yz; close"));
    assert_eq!(run(&mut scene, "open a 0; get; get"), format!("<{line}> <z>"));
}

#[test]
fn buffers_and_entities_are_written_as_lines() {
    let mut scene = Scene::new("files", 1);
    let text = run(&mut scene, "open a 2; lines; describe; close; open a 4; get");
    assert!(text.starts_with("<a\nb\nc\nb\n{\n\"netname\" \"crate\"\n"), "{text}");
}

#[test]
fn a_data_folder_keeps_files_between_runs_and_only_once_they_are_closed() {
    let folder = tempfile::tempdir().unwrap();
    let on_disk = |name: &str| std::fs::read_to_string(folder.path().join(name)).ok();
    let mut scene = with_folder(folder.path());
    run(&mut scene, "open deep/a 2; put old; close; open b 2; close; rename b c");
    run(&mut scene, "open DEEP/A 2; put new");
    assert_eq!(on_disk("data/deep/a").as_deref(), Some("old"));
    run(&mut scene, "close");
    assert_eq!(["data/b", "data/c"].map(on_disk), [None, Some(String::new())]);
    assert_eq!(std::fs::read_dir(folder.path().join("data/deep")).unwrap().count(), 1);
    assert_eq!(run(&mut with_folder(folder.path()), "open deep/a 0; get"), "<new>");
}

#[test]
fn a_file_that_the_folder_refuses_is_a_warning_and_stays_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = with_folder(folder.path());
    let text = run(&mut scene, "open a 2; close; open a/b 2; put kept; close; open a/b 0; get");
    assert!(text.starts_with("warning: data/a/b: the data folder refused"), "{text}");
    assert!(text.ends_with("<kept>"), "{text}");
}

#[test]
fn a_rename_that_the_folder_refuses_leaves_the_old_name_on_disk() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = with_folder(folder.path());
    let text =
        run(&mut scene, "open a 2; close; open scores 2; put kept; close; rename scores a/b");
    assert!(text.starts_with("warning: data/a/b: the data folder refused"), "{text}");
    assert_eq!(run(&mut scene, "exists scores; open a/b 0; get"), "0 <kept>");
    assert_eq!(run(&mut with_folder(folder.path()), "open scores 0; get"), "<kept>");
}

#[test]
fn each_limit_ends_the_level_with_its_name() {
    for (script, limit) in [
        ("leak", "open files"),
        (
            "open seed 2; close; clutter; clutter; clutter; clutter; clutter",
            "written files in a frame",
        ),
        ("map seed 60000000; close; clutter", "bytes in written files in a frame"),
        ("map big 70000000; close", "bytes in a written file"),
    ] {
        let mut scene = Scene::new("files", 1);
        run(&mut scene, script);
        assert!(scene.error().contains(limit), "{}", scene.error());
    }
}

/// Entities 50 to 53 write a block each, between braces that the player writes. On the next level,
/// which has entities up to 60, the player opens that file under another name.
fn carried() -> Scene {
    let mut scene = Scene::new("files", 1);
    run(&mut scene, "spawn 55; open out 2");
    for old in 50..54 {
        run(&mut scene, &format!("put next|{{|; putas #{old} key|; putas #54 more|; put }}|"));
    }
    run(&mut scene, "close; rename out in");
    console(&mut scene, "changelevel annex");
    run(&mut scene, "spawn 60; open in 0");
    scene
}

/// Reads the next block, and runs `during` after its first key.
fn read_block(scene: &mut Scene, during: &str) {
    let text = run(scene, &format!("get; get; get; {during}; get; get"));
    assert_eq!(text, "<next> <{> <key> <more> <}>");
}

#[test]
fn the_world_and_player_slots_are_themselves_and_other_numbers_are_the_world() {
    let script = "translate 0; translate 1; translate 32; translate 40; translate 54; translate -1";
    assert_eq!(run(&mut carried(), script), "0 1 32 0 0 0");
}

#[test]
fn a_block_is_restored_into_the_first_self_that_is_neither_the_world_nor_the_reader() {
    let mut scene = carried();
    read_block(&mut scene, "runas #1; runas #58; runas #59");
    assert_eq!(run(&mut scene, "translate 50"), "58");
}

#[test]
fn an_entity_that_runs_between_blocks_gets_none() {
    let mut scene = carried();
    run(&mut scene, "get; runas #57; get; runas #58");
    assert_eq!(run(&mut scene, "translate 50"), "58");
}

#[test]
fn a_restored_entity_that_was_freed_is_the_world_even_if_its_slot_is_used_again() {
    let mut scene = carried();
    read_block(&mut scene, "runas #58; free #58; spawn 58");
    assert_eq!(run(&mut scene, "freed #58; translate 50"), "0 0");
}

#[test]
fn an_entity_whose_block_was_read_but_not_restored_is_the_world() {
    let mut scene = carried();
    read_block(&mut scene, "runas #1");
    assert_eq!(run(&mut scene, "get; translate 50"), "<next> 0");
}

#[test]
fn an_unread_entity_is_a_placeholder_until_reading_ends_by_any_means() {
    let to_the_end = "get;".repeat(10) + "get";
    for ending in ["close", "remove in", "rename in done", &to_the_end] {
        let mut scene = carried();
        let text =
            run(&mut scene, "point #57 51; point #59 53; translate 51; enemy #57; enemy #59");
        assert_eq!(text, "61 61 62");
        read_block(&mut scene, "runas #57");
        read_block(&mut scene, "runas #58");
        run(&mut scene, ending);
        let text = run(&mut scene, "enemy #57; enemy #59; freed #61; freed #62; translate 50");
        assert_eq!(text, "58 0 1 1 50", "{ending}");
    }
}

#[test]
fn a_table_goes_with_its_file_when_that_is_removed() {
    let mut scene = carried();
    run(&mut scene, "close; remove in; open in 1; put {|key|}|; close; open in 0");
    assert_eq!(run(&mut scene, "translate 50; translate 40"), "50 40");
}

#[test]
fn a_file_is_not_translated_on_the_level_that_wrote_it() {
    let mut scene = Scene::new("files", 1);
    run(&mut scene, "spawn 55; open a 2; putas #50 {|key|}|; close; open a 0");
    assert_eq!(run(&mut scene, "translate 50; translate 40"), "50 40");
}

#[test]
fn a_save_in_the_middle_of_a_carried_file_goes_on_translating() {
    let mut scene = carried();
    run(&mut scene, "point #57 51");
    read_block(&mut scene, "runas #57");
    run(&mut scene, "get; get");
    console(&mut scene, "save a; load a");
    assert_eq!(run(&mut scene, "runas #58; translate 50; close; enemy #57"), "57 58");
}
