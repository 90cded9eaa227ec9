//! Skeletons, tags and model events, on a model that `qs-assets`' tests write.

#[expect(dead_code, reason = "shared with the other server tests")]
#[path = "server/scene.rs"]
mod scene;
#[expect(dead_code, reason = "one format is enough here")]
#[path = "../../qs-assets/tests/animated/write.rs"]
mod write;

use scene::Scene;

fn doing(task: u8) -> Scene {
    let mut files = scene::files("models");
    files.add_memory([("hand.mdl", write::studio())]);
    Scene::boot(files, &format!("set task {task}; map rooms"), 0)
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

#[test]
fn posing_and_shooting_allocate_nothing() {
    let mut scene = doing(3);
    (0..10).for_each(|_| _ = scene.step([]));
    let counted = allocation_counter::measure(|| (0..10).for_each(|_| _ = scene.step([])));
    assert_eq!((counted.count_total, scene.clock.runner().error().is_none()), (0, true));
}
