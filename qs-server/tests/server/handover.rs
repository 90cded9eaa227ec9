//! What a program's fields and builtins come to in a player's packets and handoff.

use glam::{Vec3, vec3};
use insta::assert_snapshot;
use qs_runner::{Event, Input, Message, SetAngle, Value};
use qs_server::headless::PacketLog;

use crate::scene::{Scene, files, hex, player, request};

fn lamp(linked: bool, dimension_default: f32) -> Input {
    request(1, "lamp", [f32::from(linked), dimension_default].map(Value::Float))
}

fn fail(text: &[u8]) -> Input {
    request(1, "fail", [Value::String(text.into())])
}

#[test]
fn a_new_entity_gets_24_bits_in_each_of_three_pieces() {
    let text = Scene::new("handover", 1).step([lamp(true, 255.0)]);
    assert_eq!(text, "send 35: 16777215 16777215 16777215\n");
}

#[test]
fn a_program_with_no_frame1time_has_no_animation() {
    let mut scene = Scene::new("handover", 1);
    scene.step([lamp(true, 255.0)]);
    assert_eq!((scene.packet(1).entities.len(), scene.packet(1).animation.len()), (1, 0));
}

#[test]
fn an_entity_never_linked_does_not_inherit_the_leaves_of_its_slot() {
    let mut scene = Scene::new("handover", 1);
    assert!(scene.step([lamp(true, 255.0)]).starts_with("send 35"));
    scene.step([request(1, "remove", [])]);
    assert_eq!(scene.step([lamp(false, 255.0), request(1, "fields", [])]), "2 2 96 255 255\n");
}

#[test]
fn undeclared_dimension_seen_is_255_whatever_spawning_gives_the_other_dimensions() {
    let text = Scene::new("handover", 1).step([lamp(true, 256.0), request(1, "fields", [])]);
    assert!(text.starts_with("1 1 96 256 256\nsend 35"), "{text}");
}

#[test]
fn a_players_entity_is_cleared_as_it_joins_or_for_netquake_as_it_leaves() {
    let marks = |crc: u32| {
        let mut files = files("handover");
        let mut progs = files.read("progs.dat").unwrap();
        progs[4..8].copy_from_slice(&crc.to_le_bytes());
        files.add_memory([("progs.dat", progs)]);
        let mut scene = Scene::boot(files, "map rooms", 1);
        scene.step([]);
        let level = scene.clock.runner().level_id().unwrap();
        [Input::Begin { player: player(2), level, csqc: true }, Input::Leave(player(2))].map(
            |input| {
                scene.step([request(1, "mark", [Value::Entity(2)]), input]);
                let machine = scene.clock.runner().level().unwrap().machine();
                machine.get::<f32>(quakec_vm::Entity::new(2), machine.field("armorvalue").unwrap())
            },
        )
    };
    assert_eq!([54730, 5927].map(marks), [[0.0, 7.0], [7.0, 0.0]]);
}

#[test]
fn the_handoff_has_the_eye_the_ground_and_the_velocity() {
    let mut scene = Scene::new("handover", 1);
    assert!(!scene.clock.runner_mut().take(player(1)).onground);
    scene.step([request(1, "stand", [])]);
    let taken = scene.clock.runner_mut().take(player(1));
    assert_eq!(
        (taken.listener, taken.onground, taken.velocity),
        (vec3(128.0, 128.0, 46.0), true, vec3(1.0, 2.0, 3.0))
    );
}

#[test]
fn fixangle_is_handed_over_and_cleared() {
    let mut scene = Scene::new("handover", 1);
    for (kind, view) in [(1.0, SetAngle::To(vec3(10.0, 20.0, 30.0))), (2.0, SetAngle::Turn(20.0))] {
        scene.step([request(1, "face", [Value::Float(kind)])]);
        assert_eq!(scene.clock.runner_mut().take(player(1)).setangle, Some(view));
        assert!(scene.step([request(1, "view", [])]).ends_with(", 0\n"));
    }
}

#[test]
fn a_command_that_leans_the_body_spares_the_roll_of_a_view_that_is_being_set() {
    let cases = [("facing", 0), ("facing_moved", 0), ("facing_moved", 1)];
    for (program, netquake) in cases {
        let console = format!("sv_nqplayerphysics {netquake}; map rooms");
        let mut scene = Scene::boot(files(program), &console, 1);
        let fixed = Some(SetAngle::To(vec3(10.0, 120.0, 30.0)));
        for (kind, view) in [(1.0, fixed), (1.0, fixed), (2.0, Some(SetAngle::Turn(30.0)))] {
            // The first view is that of `begin`.
            if scene.clock.runner().level().is_some() {
                let typed = Input::Console(format!("sv {kind}").as_str().into());
                scene.clock.runner_mut().step(std::time::Duration::ZERO, [typed]);
            }
            scene.command(|command| command.angles.y = 90.0);
            let taken = scene.clock.runner_mut().take(player(1));
            assert_eq!(taken.setangle, view, "{program}, {console}");
        }
    }
}

#[test]
fn a_stopped_sound_is_an_event() {
    let mut scene = Scene::new("handover", 1);
    scene.clock.runner_mut().take(player(1));
    scene.step([request(1, "hush", [])]);
    let events = scene.clock.runner_mut().take(player(1)).events;
    assert_eq!(events, [Event::stop_sound(Some(player(1).entity()), 2)]);
}

#[test]
fn a_loaded_program_still_lacks_frame1time_and_dimension_seen() {
    let mut scene = Scene::new("handover", 1);
    scene.step([Input::Console("save s; load s".into())]);
    scene.step([]);
    scene.step([lamp(true, 256.0)]);
    assert_eq!((scene.packet(1).entities.len(), scene.packet(1).animation.len()), (1, 0));
}

#[test]
fn while_fixangle_is_set_a_command_leaves_v_angle_and_movement_alone() {
    let mut command = qs_runner::Command::new(9, 10);
    (command.angles, command.movement) = (Vec3::splat(45.0), Vec3::splat(200.0));
    let after = |fixangle| {
        let face = request(1, "face", [Value::Float(fixangle)]);
        let inputs = [face, Input::Command(player(1), command), request(1, "view", [])];
        Scene::new("handover", 1).step(inputs)
    };
    assert_eq!([0.0, 1.0].map(after), ["45 45 45, 200 200 200, 0\n", "40 50 60, 0 0 0, 0\n"]);
}

#[test]
fn sounds_particles_and_prints_are_events_and_a_new_effect_is_precached() {
    let mut scene = Scene::new("handover", 1);
    scene.clock.runner_mut().take(player(1));
    scene.step([request(1, "fanfare", [])]);
    assert!(hex(&scene.packet(1).reliable).starts_with("4d0140737061726b00 "));
    let events = Vec::from(scene.clock.runner_mut().take(player(1)).events);
    assert!(
        matches!(&events[..], [
            Event::Sound { name, channel: 2, .. },
            Event::Particles { colour: 73, count: 20, .. },
            Event::CenterPrint(text),
        ] if **name == *b"hum.wav" && **text == *b"ta-da"),
        "{events:?}"
    );
}

#[test]
fn a_players_info_is_carried_and_is_signed_on_sorted_by_key() {
    let mut scene = Scene::new("handover", 1);
    scene.step([request(1, "dress", []), Input::Console("changelevel annex".into())]);
    let signon = scene.messages(1).find_map(|message| match message {
        Message::ServerData(data) => data.signon.iter().next(),
        _ => None,
    });
    assert_eq!(signon.unwrap(), b"\x28\0\x01\0\0\0\\hat\\tall\\name\\Player\\shoes\\red\0");
}

#[test]
fn a_requests_integer_arrives_as_its_bits() {
    let whole = request(1, "whole", [Value::Integer(-16_777_217)]);
    assert_eq!(Scene::new("handover", 1).step([whole]), "-16777217\n");
}

#[test]
fn the_reason_for_the_end_is_the_programs_whole_message_byte_for_byte() {
    let mut scene = Scene::new("handover", 1);
    scene.step([fail(b"two\n\xcc lines\n")]);
    let reason = scene.clock.runner_mut().take(player(1)).ended.unwrap();
    assert_eq!(*reason, *b"SV_Error: two\n\xcc lines\n\n");
}

#[test]
fn with_developer_set_error_only_warns() {
    let mut scene = Scene::new("handover", 1);
    let text = scene.step([Input::Console("developer 1".into()), fail(b"boom\n")]);
    assert!(text.starts_with("warning: program error: boom in CSEv_fail_s"), "{text}");
    assert!(text.ends_with("went on\n") && scene.clock.step(), "{text}");
}

#[test]
fn the_packet_log_has_a_line_of_each_kind() {
    let mut scene = Scene::boot(files("handover"), "sv_playerslots 1; map rooms", 1);
    let mut log = PacketLog::new(Vec::new());
    for input in [lamp(true, 255.0), request(1, "remove", []), fail(b"\"boom\"")] {
        scene.step([input]);
        scene.messages(1).for_each(|message| log.write(player(1), message).unwrap());
    }
    assert_snapshot!(String::from_utf8(log.finish().unwrap()).unwrap(), @r#"
    {"player":1,"type":"serverdata","level":1,"map":"rooms","levelname":"rooms","model_names":["maps/rooms.bsp","*1"],"sound_names":["hum.wav"],"serverinfo":{"deathmatch":"1","hostname":"unnamed","map":"rooms","maxclients":"8","maxspectators":"8"},"signon":["2800010000005c6e616d655c506c6179657200"]}
    {"player":1,"type":"snapshot","level":1,"map":"rooms","time":1.2,"serverinfo":{"deathmatch":"1","hostname":"unnamed","map":"rooms","mapname":"rooms","maxclients":"8","maxspectators":"8"},"lightstyles":{"3":"az"},"lightstyle_colours":{"3":[1,0,0.5]},"packets":[]}
    {"player":1,"type":"snapshot","level":1,"map":"rooms","time":1.213,"lightstyles":{},"lightstyle_colours":{},"packets":[{"sequence":1,"reliable":["38000068756d2e776176000000"],"datagram":[],"entities":[{"update":4,"data":"0a"}],"animation":{},"stats":{"21":255,"225":-2147418110,"238":4,"239":4,"240":0.013,"241":1,"242":800,"243":100,"244":320,"245":500,"246":10,"247":0.7,"248":10,"249":1,"250":270,"252":30,"253":18,"254":1},"entity_states":{"1":{"origin":[128,128,24],"colormap":1,"movetype":8}},"view":{"angles":[0,0,0]}}]}
    {"player":1,"type":"snapshot","level":1,"map":"rooms","time":1.226,"lightstyles":{},"lightstyle_colours":{},"packets":[{"sequence":2,"reliable":[],"datagram":[],"entities":[{"remove":4}],"animation":{}}]}
    {"player":1,"type":"ended","reason":"SV_Error: \"boom\"\n"}
    "#);
}
