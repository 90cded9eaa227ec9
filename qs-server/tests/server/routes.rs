//! `route_calculate`, and the waypoint files that it reads.

use qs_runner::{Input, Value};

use crate::scene::{Scene, files, request};

/// A jump (flag 2) goes straight from 100 to 1800, and a dearer walk by way of 900. The waypoint at
/// 128 is the nearest to the player, but outside the map.
const WAY: &str = "4
128 -8 24 0 0
100 128 200 16 2
 3 1700 2
 2 900 0
900 128 24 48 1
 3 1000 4
1800 128 24 64 0
";
const JUMP: &str = "1 to 1900: 1900/-2147483648/32 1800/2/64 100/0/16 128/0/32\n";
const NO_WAY: &str = "1 to 1900: 1900/-2147483648/0 128/0/0\n";

fn with(file: &str, text: &str) -> Scene {
    let mut files = files("routes");
    files.add_memory([(file, text.as_bytes().to_vec())]);
    let mut scene = Scene::boot(files, "map rooms", 1);
    scene.step([]);
    scene
}

fn route(scene: &mut Scene, denied: f32) -> String {
    let text = scene.step([request(1, "route", [Value::Float(denied)])]);
    text.strip_prefix("asked\n").expect("the answer comes after the call").into()
}

#[test]
fn a_route_is_the_cheapest_by_the_allowed_links_from_the_goal_back() {
    let mut scene = with("data/rooms.way", WAY);
    assert_eq!(route(&mut scene, 0.0), JUMP);
    let walk = "1 to 1900: 1900/-2147483648/32 1800/4/64 900/0/48 100/0/16 128/0/32\n";
    assert_eq!(route(&mut scene, 2.0), walk);
    assert_eq!(route(&mut scene, 6.0), NO_WAY);
}

#[test]
fn a_file_may_lie_beside_the_map_and_be_as_an_editor_saves_it() {
    let edited =
        format!("\u{feff}// by hand\n{}", WAY.replace('\n', "\r\n\r\n").replace(' ', "\t"));
    assert_eq!(route(&mut with("maps/rooms.bsp.way", &edited), 0.0), JUMP);
    assert_eq!(route(&mut with("data/rooms.way", &WAY.replace('\n', "\r")), 0.0), JUMP);
    assert_eq!(route(&mut with("data/annex.way", WAY), 0.0), NO_WAY);
}

#[test]
fn a_damaged_file_gives_what_can_be_used_of_it() {
    for link in ["9 1700 2", "-1 1700 2", "3 -5 2", "3 nan 2"] {
        let mut scene = with("data/rooms.way", &WAY.replace("3 1700 2", link));
        assert!(route(&mut scene, 0.0).contains(" 900/0/48 "), "{link}");
    }
    for text in ["", "2000000000\n1 2 3 4 2000000000\n", &WAY[..WAY.len() - 20]] {
        let answer = route(&mut with("data/rooms.way", text), 0.0);
        assert!(answer.starts_with("1 to 1900: 1900/") && !answer.contains("1800/"), "{answer}");
    }
}

#[test]
fn a_saved_game_keeps_its_waypoints_and_the_routes_that_wait() {
    let mut scene = with("data/rooms.way", WAY);
    let asked = [request(1, "route", [Value::Float(0.0)]), Input::Console("save one".into())];
    assert!(scene.step(asked).ends_with(JUMP));
    let loaded = scene.step([Input::Console("load one".into())]) + &scene.step([]);
    assert!(loaded.ends_with(JUMP), "{loaded}");
}

#[test]
fn a_file_past_a_limit_is_refused() {
    for (text, limit) in [
        (format!("99999\n{}", "0\n".repeat(65_537)), "65536 waypoints"),
        (" ".repeat((16 << 20) + 1), "16777216 bytes"),
    ] {
        let printed =
            with("data/rooms.way", &text).step([request(1, "route", [Value::Float(0.0)])]);
        assert!(
            printed.contains(&format!("data/rooms.way: it has more than {limit}")),
            "{printed}"
        );
        assert!(printed.ends_with(NO_WAY), "{printed}");
    }
}

#[test]
fn a_search_that_keeps_trying_its_links_again_ends_the_level() {
    // Each far waypoint in turn is a cheaper way to a hub, whose links all lead back to itself.
    const FAR: usize = 4200;
    let mut text = format!("{}\n128 128 24 512 {FAR}\n", FAR + 3);
    text.extend((0..FAR).map(|far| format!("{} 0 0\n", far + 3)));
    text += &format!("1900 128 24 64 0\n1700 128 24 0 {FAR}\n{}", "2 1 0\n".repeat(FAR));
    text.extend((0..FAR).map(|far| format!("{} 128 24 0 1\n2 {} 0\n", 99_000 + far, FAR - far)));
    let mut scene = with("data/rooms.way", &text);
    scene.step([request(1, "route", [Value::Float(0.0)])]);
    assert!(scene.error().contains("links tried for a route"), "{}", scene.error());
}

#[test]
fn endless_requests_end_the_level() {
    let mut scene = with("data/annex.way", "");
    scene.step([request(1, "flood", [])]);
    assert!(scene.error().contains("bytes in a frame's routes"), "{}", scene.error());
}
