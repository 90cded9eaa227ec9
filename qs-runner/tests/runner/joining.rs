//! Loading, subscribing, beginning and leaving.

use glam::vec3;
use insta::{assert_debug_snapshot, assert_snapshot};
use qs_runner::{Input, LevelId, Message, Options, PlayerId, SetAngle, Status};

use crate::game::Host;
use crate::scene::{ONE, Scene, TWO};

fn held() -> Scene {
    Scene::with(Host::default(), Options::new("rooms").held(true))
}

#[test]
fn a_level_starts_at_once_and_without_a_player() {
    let mut scene = Scene::with(Host::default(), Options::new("rooms").landmark("gate"));
    assert_snapshot!(scene.calls(), @r"
    open rooms
    enter fresh rooms at gate with players [], score 0, memory 0
    ");
    assert_eq!(scene.runner.status(), Status::Running);
}

#[test]
fn a_held_level_waits_for_load_and_is_loaded_once() {
    let mut scene = held();
    scene.wait(100);
    assert_eq!(scene.calls(), "");
    assert_eq!((scene.runner.status(), scene.runner.next_step()), (Status::Held, None));
    scene.inputs([Input::Load, Input::Load]);
    assert_snapshot!(scene.calls(), @r"
    open rooms
    enter fresh rooms with players [], score 0, memory 0
    ");
}

#[test]
fn those_who_subscribe_to_a_held_level_have_their_slots_reserved_and_are_sent_it() {
    let mut scene = held();
    let three = PlayerId::new(3).unwrap();
    scene.inputs([three, TWO, ONE].map(Input::Subscribe));
    assert_eq!(scene.sent(), "");
    scene.inputs([Input::Leave(TWO), Input::Load]);
    assert_snapshot!(scene.calls(), @r"
    open rooms
    enter fresh rooms with players [1, 3], score 0, memory 0
    ");
    assert_snapshot!(scene.sent(), @r"
    2: Dropped
    1: serverdata 1 rooms
    1: snapshot 1 rooms
    3: serverdata 1 rooms
    3: snapshot 1 rooms
    ");
}

#[test]
fn console_text_waits_for_a_held_level() {
    let mut scene = held();
    scene.console("echo");
    scene.input(Input::Load);
    assert!(scene.calls().ends_with("console `echo` on rooms"));
}

#[test]
fn serverdata_has_the_level_its_lists_its_signon_and_every_info_key_but_mapname() {
    let mut scene = Scene::empty();
    scene.host().info.insert("season", "winter".into());
    scene.room().sounds.push("hum.wav");
    scene.input(Input::Subscribe(ONE));
    assert_debug_snapshot!(scene.messages[0].1, @r#"
    ServerData(
        ServerData {
            level: LevelId(
                1,
            ),
            map: "rooms",
            levelname: "The \xcc Rooms",
            model_names: [
                "world",
            ],
            sound_names: [
                "hum.wav",
            ],
            serverinfo: {
                "season": "winter",
            },
            signon: [
                "statics",
            ],
            static_entities: [],
            game: "id1",
            player_slots: 32,
            movevars: MoveVars {
                gravity: 0.0,
                stop_speed: 0.0,
                max_speed: 0.0,
                spectator_max_speed: 0.0,
                accelerate: 0.0,
                air_accelerate: 0.0,
                water_accelerate: 0.0,
                friction: 0.0,
                water_friction: 0.0,
            },
            cd_track: 0,
            has_small_coords: false,
            csqc: None,
            stuffed: "",
            has_effect_info: false,
        },
    )
    "#);
}

#[test]
fn serverdata_is_followed_by_every_light_style_and_no_packet() {
    let mut scene = Scene::empty();
    scene.room().outbox.set_lightstyle(63, b"az", Some(vec3(1.0, 0.0, 0.5)));
    scene.room().outbox.set_lightstyle(0, b"m", None);
    scene.input(Input::Subscribe(ONE));
    assert_snapshot!(scene.sent(), @r"
    1: serverdata 1 rooms
    1: snapshot 1 rooms, style 0=m, style 63=az[1, 0, 0.5]
    ");
}

#[test]
fn a_later_subscriber_is_sent_the_level_as_it_stands() {
    let mut scene = Scene::playing(1);
    scene.room().models.push("late.mdl");
    scene.room().outbox.set_lightstyle(0, b"m", None);
    scene.command(ONE, 2);
    scene.forget();
    scene.input(Input::Subscribe(TWO));
    let Message::ServerData(data) = &scene.messages[0].1 else { panic!("no serverdata") };
    assert_eq!(*data.model_names, ["world".into(), "late.mdl".into()]);
    assert_snapshot!(scene.sent(), @r"
    2: serverdata 1 rooms
    2: snapshot 1 rooms, style 0=m
    ");
}

#[test]
fn subscribing_again_sends_everything_again() {
    let mut scene = Scene::playing(1);
    scene.room().spawn(Some(qs_animation::Pose::new(0.0, 0.0)));
    scene.room().outbox.set_lightstyle(0, b"m", None);
    scene.wait(20);
    scene.command(ONE, 2);
    scene.input(Input::Subscribe(ONE));
    scene.command(ONE, 3);
    assert_snapshot!(scene.sent(), @r"
    1: snapshot 1 rooms, style 0=m, packet #2, 256 whole, 256 plays 0 at rate 0.0 from 1.320
    1: serverdata 1 rooms
    1: snapshot 1 rooms, style 0=m
    1: snapshot 1 rooms, packet #3, reliable 8\0\0\0\0, 256 whole, 256 plays 0 at rate 0.0 from 1.320
    ");
}

#[test]
fn begin_connects_the_player_and_runs_one_empty_command_that_earns_no_packet() {
    let mut scene = Scene::empty();
    scene.room().spawn(None);
    scene.input(Input::Subscribe(ONE));
    scene.forget();
    let level = LevelId::new(1);
    scene.inputs([
        Input::Begin { player: ONE, level, csqc: true },
        Input::Begin { player: TWO, level, csqc: false },
    ]);
    assert_snapshot!(scene.calls(), @r"
    connect 1 csqc=true
    command 1 #0 of 0 ms at 1.300
    connect 2 csqc=false
    command 2 #0 of 0 ms at 1.300
    frame of 0.100 from 1.200
    ");
    assert_eq!(scene.sent(), "");
}

#[test]
fn a_program_that_does_not_run_commands_gets_no_empty_one() {
    let mut scene = Scene::empty();
    scene.host().engine_moves = true;
    scene.begin(ONE);
    assert_snapshot!(scene.calls(), @r"
    connect 1 csqc=true
    frame of 0.100 from 1.200
    ");
}

#[test]
fn a_player_is_watched_only_once_it_has_begun() {
    let mut scene = Scene::playing(1);
    let watching = |scene: &Scene| scene.runner.network().unwrap().is_watching(TWO);
    scene.input(Input::Subscribe(TWO));
    assert!(!watching(&scene));
    scene.begin(TWO);
    assert!(watching(&scene));
}

#[test]
fn begin_sets_the_view_to_the_bodys_angles_with_roll_under_any_fixangle_and_clears_that() {
    for fixangle in [1.0, 2.0] {
        let mut scene = Scene::empty();
        scene.on("connect", move |room| {
            room.bodies[1].angles = vec3(10.0, 20.0, 30.0);
            room.bodies[1].fixangle = fixangle;
        });
        scene.begin(ONE);
        assert_eq!(scene.take().setangle, Some(SetAngle::To(vec3(10.0, 20.0, 30.0))));
        assert_eq!(scene.room().bodies[1].fixangle, 0.0);
    }
}

#[test]
fn without_fixangle_begin_sets_the_view_to_v_angle_with_roll() {
    let mut scene = Scene::empty();
    scene.on("connect", |room| room.bodies[1].v_angle = vec3(-45.0, 90.0, 22.5));
    scene.begin(ONE);
    assert_eq!(scene.take().setangle, Some(SetAngle::To(vec3(-45.0, 90.0, 22.5))));
}

#[test]
fn a_begin_for_another_level_is_ignored() {
    let mut scene = Scene::empty();
    scene.console("changelevel annex");
    scene.forget();
    scene.inputs([1, 3].map(|n| Input::Begin { player: ONE, level: LevelId::new(n), csqc: true }));
    assert_eq!(scene.calls(), "");
    assert!(scene.runner.is_paused());
}

#[test]
fn a_second_begin_restores_the_game_and_sets_the_view_again() {
    let mut scene = Scene::playing(1);
    scene.on("restore", |room| room.bodies[1].v_angle.y = 77.0);
    scene.begin(ONE);
    assert_eq!(scene.calls(), "restore 1");
    assert_eq!(scene.take().setangle, Some(SetAngle::To(vec3(0.0, 77.0, 0.0))));
}

#[test]
fn a_player_with_no_subscription_plays_and_is_sent_nothing() {
    let mut scene = Scene::playing(1);
    scene.begin(TWO);
    scene.command(TWO, 7);
    assert!(scene.calls().ends_with("command 2 #7 of 10 ms at 1.300"));
    assert_eq!(scene.sent(), "");
}

#[test]
fn a_slot_that_the_level_refuses_is_not_given() {
    let mut scene = Scene::playing(1);
    scene.host().bot = Some(TWO);
    scene.input(Input::Subscribe(TWO));
    scene.begin(TWO);
    assert_eq!(scene.calls() + &scene.sent(), "2: Dropped");
    assert!(scene.runner.players().eq([ONE]));
}

#[test]
fn a_player_who_leaves_is_disconnected_sent_its_last_messages_and_forgotten() {
    let mut scene = Scene::playing(2);
    scene.on("disconnect", |room| room.outbox.reliable(TWO, b"bye"));
    scene.inputs([Input::Leave(TWO), Input::Leave(TWO)]);
    scene.command(TWO, 2);
    assert_snapshot!(scene.calls(), @r"
    disconnect 2
    vacate 2
    ");
    assert_snapshot!(scene.sent(), @r"
    2: snapshot 1 rooms, packet #1, reliable bye
    2: Dropped
    ");
    assert!(scene.runner.players().eq([ONE]));
}

#[test]
fn a_player_who_leaves_before_beginning_is_not_disconnected() {
    let mut scene = Scene::empty();
    scene.inputs([Input::Subscribe(ONE), Input::Leave(ONE)]);
    assert_eq!(scene.calls(), "vacate 1");
}

#[test]
fn the_level_can_drop_a_player_from_any_call() {
    for call in ["command 1", "frame", "send", "console", "carry"] {
        let mut scene = Scene::playing(2);
        scene.room().spawn(None);
        scene.on(call, |room| room.outbox.drop_player(TWO));
        scene.command(ONE, 2);
        scene.wait(20);
        scene.console("echo\nchangelevel annex");
        let calls = scene.calls();
        assert!(calls.contains("disconnect 2\nvacate 2"), "{call}: {calls}");
        assert!(calls.contains("with players [1]"), "{call}: {calls}");
        assert_eq!(scene.sent().lines().rfind(|line| line.starts_with('2')), Some("2: Dropped"));
    }
}

#[test]
fn the_next_player_in_a_slot_inherits_nothing() {
    let mut scene = Scene::playing(1);
    scene.room().spawn(Some(qs_animation::Pose::new(0.0, 0.0)));
    scene.wait(20);
    scene.command(ONE, 50);
    scene.room().outbox.datagram(ONE, b"stale");
    scene.room().outbox.event(ONE, qs_runner::Event::Print("stale".into()));
    scene.input(Input::Leave(ONE));
    scene.sent();
    scene.input(Input::Subscribe(ONE));
    scene.begin(ONE);
    scene.command(ONE, 1);
    assert_snapshot!(scene.sent(), @r"
    1: serverdata 1 rooms
    1: snapshot 1 rooms
    1: snapshot 1 rooms, packet #1, reliable 8\0\0\0\0, 256 whole, 256 plays 0 at rate 0.0 from 1.320
    ");
    assert_eq!(scene.take().events, []);
}

#[test]
fn all_255_players_are_served() {
    let mut scene = Scene::empty();
    let players = || (1..=255).filter_map(PlayerId::new);
    scene.room().spawn(None);
    scene.inputs(players().map(Input::Subscribe));
    scene.inputs(players().map(|player| Input::Begin {
        player,
        level: LevelId::new(1),
        csqc: true,
    }));
    scene.forget();
    scene.inputs(players().map(|player| Input::Command(player, Default::default())));
    assert_eq!(scene.sent().matches("256 whole").count(), 255);
}
