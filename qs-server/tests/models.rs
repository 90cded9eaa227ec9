//! Skeletons, tags and model events, on a model that `qs-assets`' tests write.

#[expect(dead_code, reason = "shared with the other server tests")]
#[path = "server/scene.rs"]
mod scene;
#[expect(dead_code, reason = "one format is enough here")]
#[path = "../../qs-assets/tests/animated/write.rs"]
mod write;

use qs_assets::{Files, Lookup};
use scene::Scene;

fn files() -> Files {
    let mut files = scene::files("models");
    files.add_memory(["hand.mdl", "other.mdl"].map(|name| (name, write::studio())));
    files
}

fn doing(task: u8) -> Scene {
    Scene::boot(files(), &format!("set task {task}; map rooms"), 0)
}

#[test]
fn a_deleted_skeleton_is_used_again_once_the_limit_is_reached() {
    let printed = doing(1).step([]);
    assert!(printed.contains("1024 skeletons, then number 7\n"), "{printed}");
    assert!(printed.contains("every skeleton object is in use"), "{printed}");
}

#[test]
fn events_without_end_stop_the_level() {
    let mut scene = doing(2);
    scene.step([]);
    assert!(scene.error().contains("model events in one call"), "{}", scene.error());
}

#[test]
fn too_many_blends_stop_the_level() {
    let mut scene = doing(5);
    scene.step([]);
    assert!(scene.error().contains("blends in one call"), "{}", scene.error());
}

#[test]
fn an_attached_entity_and_a_hitbox_follow_the_skeleton() {
    let mut scene = doing(4);
    scene.step([]);
    assert_eq!(scene.step([]).replace(".000000", ""), "'132 128 102' '136 128 102'\n");
}

/// An operator may replace the file meanwhile.
#[test]
fn a_model_is_read_once_for_its_names_and_its_poses() {
    let (mut files, (seen, lookups)) = (files(), std::sync::mpsc::channel());
    files.set_witness(move |lookup, name, _| {
        _ = seen.send(lookup == Lookup::Read && name == b"other.mdl")
    });
    let printed = Scene::boot(files, "set task 6; map rooms", 0).step([]).replace(".000000", "");
    assert!(printed.starts_with("'0 0 2'\n"), "{printed}");
    assert_eq!(lookups.try_iter().filter(|&is_read| is_read).count(), 1);
}

#[test]
fn posing_and_shooting_allocate_nothing() {
    let mut scene = doing(3);
    (0..10).for_each(|_| _ = scene.step([]));
    let counted = allocation_counter::measure(|| (0..10).for_each(|_| _ = scene.step([])));
    assert_eq!((counted.count_total, scene.clock.runner().error().is_none()), (0, true));
}
