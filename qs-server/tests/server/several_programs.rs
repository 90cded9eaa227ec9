//! Two programs in one level, and the order of threads.

use crate::scene::{Scene, files, request};

fn start() -> (Scene, String) {
    let mut files = files("several");
    files.add_memory([("guest.dat", include_bytes!("../programs/guest.dat").to_vec())]);
    let mut scene = Scene::boot(files, "map rooms", 1);
    let text = scene.step([]);
    (scene, text)
}

#[test]
fn an_added_program_gets_initents_but_not_init() {
    let (_, text) = start();
    assert!(text.starts_with("main initents\nguest initents\n"), "{text}");
}

#[test]
fn programs_share_self_other_and_fields_by_name_but_no_other_global() {
    let text = start().0.step([request(1, "visit", [])]);
    assert_eq!(text, "in_both 4, counters 30 3\nreturned 10\nself 35, in_both 11\nthought of 12\n");
}

#[test]
fn the_newest_thread_runs_first() {
    let (mut scene, _) = start();
    assert_eq!(scene.step([request(1, "forks", [])]), "child 2\nchild 1\nchild 0\n");
    assert_eq!(scene.step([]), "again 0\nagain 1\nagain 2\n");
}
