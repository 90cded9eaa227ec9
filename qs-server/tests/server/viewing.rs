//! `Timeline`: its data, held against the game that it was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::time::Duration;

use insta::assert_snapshot;
use qs_server::headless::{Run, Script};
use qs_server::tools::{Frame, Observer, Timeline};
use qs_server::{Files, Game, demo};
use serde_json::Value;

use crate::scene::{files, player};

fn play(files: Files, map: &str, seconds: u64, mut look: impl FnMut(&Frame<'_>)) -> Timeline {
    let mut game = Game::new(files);
    game.queue(format!("map {map}"));
    let run = Run::new(game, 2).unwrap().unwrap();
    let mut observer = Observer::new(run).until(Duration::from_secs(seconds));
    observer.judge([player(1)]);
    let mut timeline = Timeline::new();
    while let Some(mut frame) = observer.next_frame() {
        timeline.add(&mut frame);
        look(&frame);
    }
    timeline
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn int(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

fn at<'a>(table: &'a Value, index: &Value) -> &'a Value {
    &table[int(index) as usize]
}

/// The area of a plan's floors, in square units.
fn area(plan: &Value) -> i64 {
    let twice = list(&plan["floors"]).iter().map(|floor| {
        let corners: Vec<_> =
            list(floor)[1..].chunks(3).map(|it| (int(&it[0]), int(&it[1]))).collect();
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        edges.map(|(from, to)| to.0 * from.1 - from.0 * to.1).sum::<i64>()
    });
    twice.sum::<i64>() / 2
}

#[test]
fn the_demo() {
    let json = serde_json::to_value(play(demo::files(), "atrium", 60, |_| {})).unwrap();
    let mut text = String::new();
    for level in list(&json["levels"]) {
        let (plan, viewer) = (at(&json["plans"], &level["plan"]), &level["viewers"][0]);
        let Value::Object(level) = level else { panic!() };
        let [map, title, start, end] = ["map", "title", "start", "end"].map(|key| &level[key]);
        writeln!(text, "{map} {title} from {start} to {end}, {} square units", area(plan)).unwrap();
        for sight in list(&viewer["sight"]).iter().take(3) {
            let [pvs, phs] = [1, 2].map(|index| at(&level["rows"], &sight[index]));
            writeln!(text, "  at {}: PVS {pvs}, PHS {phs}", sight[0]).unwrap();
        }
        for story in list(&viewer["entities"]).iter().filter(|story| story["updates"] != 0) {
            let life = at(&level["entities"], &story["entity"]);
            let class = at(&json["texts"], &life["looks"][0][1]["class"]);
            write!(text, "  {} {class}, {} bytes:", life["number"], story["bytes"]).unwrap();
            for change in list(&story["changes"]).chunks(2) {
                let rule = at(&json["states"], &change[1])["rule"].as_str().unwrap();
                write!(text, " {} {rule}", change[0]).unwrap();
            }
            text.push('\n');
        }
    }
    assert_snapshot!(text);
}

#[test]
fn it_gives_back_what_was_held_in_every_frame_and_every_byte_and_place() {
    let (mut frames, mut bytes, mut places) = (Vec::new(), 0, Vec::new());
    let timeline = play(demo::files(), "atrium", 8, |frame| {
        let held: BTreeSet<_> = frame.held(player(1)).map(|it| i64::from(it.get())).collect();
        let now = frame.elapsed().as_millis() as i64;
        frames.push((now, held));
        for (_, packet) in frame.packets().filter(|(to, _)| *to == player(1)) {
            bytes += packet.reliable.as_bytes().len() + packet.datagram.as_bytes().len();
            for update in packet.entities.iter() {
                let qs_network::Update::Send { data, .. } = update else { continue };
                bytes += data.len();
            }
        }
        let machine = frame.level().unwrap().machine();
        let origin: glam::Vec3 =
            machine.get(quakec_vm::Entity::new(1), machine.field("origin").unwrap());
        places.push([
            now,
            origin.x.round() as i64,
            origin.y.round() as i64,
            origin.z.round() as i64,
        ]);
    });
    let json = serde_json::to_value(timeline).unwrap();
    let (level, viewer) = (&json["levels"][0], &json["levels"][0]["viewers"][0]);

    for (now, held) in frames {
        let told = list(&viewer["entities"]).iter().filter_map(|story| {
            let life = at(&level["entities"], &story["entity"]);
            let change = list(&story["changes"]).chunks(2).rfind(|it| int(&it[0]) <= now)?;
            let is_live = life["end"].as_i64().is_none_or(|end| now < end);
            (is_live && at(&json["states"], &change[1])["is_held"] == true)
                .then(|| int(&life["number"]))
        });
        assert_eq!(told.collect::<BTreeSet<_>>(), held, "at {now} ms");
    }
    let counted = list(&viewer["bytes"]).iter().map(|span| int(&span[1]) + int(&span[2]));
    assert_eq!(counted.sum::<i64>(), bytes as i64);
    let messages = list(&viewer["messages"]);
    assert!(messages.iter().any(|it| it[1] == "svc_sound"));
    for span in list(&viewer["bytes"]) {
        let kinds = messages.iter().filter(|it| it[0] == span[0]);
        assert_eq!(kinds.map(|it| int(&it[2])).sum::<i64>(), int(&span[2]));
    }

    // Each span's updates are those of its entities.
    let mut by_span = BTreeMap::new();
    for story in list(&viewer["entities"]) {
        let mut time = 0;
        for span in list(&story["spans"]).chunks(2) {
            time += int(&span[0]);
            *by_span.entry(time).or_default() += int(&span[1]);
        }
    }
    let spans = list(&viewer["bytes"]).iter().map(|span| (int(&span[0]), int(&span[1])));
    assert_eq!(by_span, spans.collect());

    let mut place = [0; 4];
    let path = list(&level["entities"][0]["path"]);
    for step in path.chunks(4) {
        place = std::array::from_fn(|axis| place[axis] + int(&step[axis]));
        assert!(places.contains(&place), "{place:?}");
    }
    assert_eq!(path.len() / 4, 81, "it moves all the time, and is noted ten times a second");
}

#[test]
fn a_map_without_faces_is_drawn_by_its_open_space() {
    let area_with = |change: fn(&mut [u8])| {
        let mut files = demo::files();
        let mut map = files.read("maps/vault.bsp").unwrap();
        change(&mut map);
        files.add_memory([("maps/vault.bsp", map)]);
        area(&serde_json::to_value(play(files, "vault", 0, |_| {})).unwrap()["plans"][0])
    };
    // The length of the eighth lump.
    assert_eq!(area_with(|map| map[64..68].fill(0)), area_with(|_| {}));
}

#[test]
fn a_games_text_is_whole_in_the_json_and_nowhere_in_the_markup() {
    let entities = b"{ classname worldspawn message \"</script><evil>\xff\x01/* script */\" }
        { classname exit netname \"\\\"<evil>\" origin \"1e39 -1e39 nan\" }";
    let mut files = files("flawed");
    files.add_memory([("maps/rooms.ent", &entities[..])]);
    let timeline = play(files, "rooms", 0, |_| {});
    let json = serde_json::to_value(&timeline).unwrap();
    assert_eq!(json["levels"][0]["title"], "</script><evil>\u{ff}\x01/* script */");
    assert!(list(&json["texts"]).contains(&"\"<evil>".into()));

    let page = timeline.html();
    assert!(!page.contains("<evil>") && !page.contains("/* script */"));
    assert_eq!(page.matches("</script").count(), 2);
}

#[test]
fn an_attached_entity_is_placed_from_what_it_hangs_on() {
    let places = |lines: &str| {
        let script: String = lines.split(';').map(|it| format!("0 server sv {it}\n")).collect();
        let mut game = Game::new(files("sight"));
        game.queue("map rooms");
        let run = Run::new(game, 1).unwrap().unwrap();
        let mut observer =
            Observer::new(run.with_script(Script::parse("", script.as_bytes()).unwrap()));
        let mut timeline = Timeline::new();
        timeline.add(&mut observer.next_frame().unwrap());
        let json = serde_json::to_value(timeline).unwrap();
        let lamps =
            list(&json["levels"][0]["entities"]).iter().filter(|it| int(&it["number"]) > 32);
        Vec::from_iter(lamps.map(|it| [1, 2, 3].map(|axis| int(&it["path"][axis]))))
    };
    let chain = "33 tag_entity 34; 34 tag_entity 35; 35 cell 2";
    assert_eq!(places(chain)[..3], [[896, 384, 72], [768, 256, 48], [640, 128, 24]]);
    assert_eq!(places("33 viewmodelforclient 1")[0][..2], [256, 256]);
    assert_eq!(places("33 tag_entity 33; 34 tag_entity 9999")[1], [128, 128, 24]);
}
