//! The console's `save` and `load`.

use std::path::Path;

use qs_runner::{Input, Message, Packet, ServerData, Value};
use qs_server::{Files, Game, demo};

use crate::scene::{Scene, files, player, request};

fn boot(files: Files, folder: &Path, console: &str, players: u8) -> Scene {
    Scene::boot_game(Game::new(files).with_data_folder(folder).unwrap(), console, players)
}

fn console(scene: &mut Scene, text: &str) -> String {
    scene.step([Input::Console(text.into())])
}

/// Saves after a whole step, and gives what that printed.
fn save(scene: &mut Scene, name: &str) -> String {
    console(scene, &format!("wait; save {name}")) + &scene.step([])
}

fn play(scene: &mut Scene, steps: usize) -> String {
    (0..steps).map(|_| scene.step([])).collect()
}

/// `programs/state.qc`, some way into its second level, with its first one kept.
fn busy_game(folder: &Path) -> Scene {
    let every_byte = || [Value::String((1..=255).collect::<Vec<u8>>()[..].into())];
    let mut scene = boot(files("state"), folder, "deathmatch 0; map rooms", 1);
    scene.step([request(1, "keep", every_byte())]);
    play(&mut scene, 5);
    console(&mut scene, "changelevel annex gate");
    scene.step([request(1, "keep", every_byte())]);
    play(&mut scene, 100);
    scene
}

/// What `state.qc` prints as it goes on, returns to its kept level, and goes on there.
fn sequel(scene: &mut Scene) -> String {
    let mut text = play(scene, 45);
    text += &scene.step([request(1, "kept", []), request(1, "diary", [])]);
    text += &console(scene, "changelevel rooms door");
    text += &play(scene, 3);
    // A server gives each warning only once.
    text.split_inclusive('\n').filter(|line| !line.starts_with("warning: ")).collect()
}

fn serverdata(scene: &Scene) -> ServerData {
    let found = scene.messages(1).find_map(|message| match message {
        Message::ServerData(data) => Some(data.clone()),
        _ => None,
    });
    found.unwrap()
}

#[test]
fn the_demo_sends_the_same_packets_after_a_load_as_if_it_had_played_on() {
    let packets = |scene: &mut Scene| {
        let mut packets: Vec<Vec<Packet>> = Vec::new();
        while scene.clock.step() {
            let sent = scene.clock.runner().messages().flat_map(|(_, message)| match message {
                Message::Snapshot(snapshot) => snapshot.packets.clone(),
                _ => Vec::new(),
            });
            packets.push(sent.collect());
            // The scripted players count their commands from the start of the run.
            packets.last_mut().unwrap().iter_mut().for_each(|packet| packet.sequence = 0);
        }
        packets
    };
    let folder = tempfile::tempdir().unwrap();
    let mut original = boot(demo::files(), folder.path(), "map atrium", 2);
    play(&mut original, 150);
    save(&mut original, "middle");
    let mut loaded = boot(demo::files(), folder.path(), "load middle", 2);
    let (played_on, resumed) = (packets(&mut original), packets(&mut loaded));

    assert!(played_on.len() > 300 && played_on.len() == resumed.len());
    assert!(resumed[0].last().unwrap().entities.len() > played_on[0][1].entities.len());
    for (step, (played_on, resumed)) in played_on.iter().zip(&resumed).enumerate().skip(1) {
        assert_eq!(played_on, resumed, "step {step}");
    }
}

#[test]
fn a_loaded_game_goes_on_as_the_saved_one_did_in_the_same_server_and_in_another() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = busy_game(folder.path());
    assert!(save(&mut scene, "a").ends_with("Saved the game as a.\n"));
    let expected = format!("RestoreGame\n{}", sequel(&mut scene));
    assert!(expected.contains("two, hit 1, gravity 123, flags 6, bot "), "{expected}");
    assert!(
        expected.contains("\n1123456789101112") && expected.contains("rooms 9: "),
        "{expected}"
    );

    console(&mut scene, "sv_gravity 5; map novis; load a");
    assert_eq!(sequel(&mut scene), expected);
    assert_eq!(sequel(&mut boot(files("state"), folder.path(), "load A", 1)), expected);
}

#[test]
fn a_loaded_level_has_its_precaches_signon_info_and_light_styles() {
    let mut scene = Scene::new("state", 1);
    scene.step([Input::Subscribe(player(1))]);
    let before = serverdata(&scene);
    console(&mut scene, "save a; map annex");
    console(&mut scene, "load a");
    let mut after = serverdata(&scene);
    after.level = before.level;
    assert_eq!(after, before);
    let Some(Message::Snapshot(last)) = scene.messages(1).last() else { panic!() };
    assert_eq!((last.lightstyles[0].style, &*last.lightstyles[0].pattern), (3, &b"azaz"[..]));
}

#[test]
fn a_load_leaves_the_operators_variables_and_resets_those_made_since() {
    let mut scene = Scene::new("state", 1);
    console(&mut scene, "set rcon_password old; hostname old; alias greet echo hello; save a");
    console(&mut scene, "set rcon_password new; hostname new; unalias greet; load a");
    let loaded = scene.clock.runner().level().unwrap().console();
    let text = |name| loaded.variable(name).unwrap().text().to_string();
    assert_eq!([text("rcon_password"), text("hostname")], ["new", "new"]);
    assert!(console(&mut scene, "greet").contains("hello"));

    scene.step([request(1, "keep", [Value::String("x".into())])]);
    assert!(console(&mut scene, "echo [$mood]; load a").contains("[calm]"));
    assert!(console(&mut scene, "echo [$mood]").contains("[]"));
}

#[test]
fn a_player_who_leaves_before_resuming_is_disconnected() {
    let mut scene = Scene::new("state", 2);
    let inputs = [Input::Console("save a; load a".into()), Input::Leave(player(2))];
    assert!(scene.step(inputs).contains("ClientDisconnect 2\n"));
    assert_eq!(scene.step([]), "RestoreGame\n");
}

#[test]
fn a_bad_save_is_refused_with_its_cause_and_the_game_goes_on_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(format!("saves/{name}.qsav"));
    let mut other = boot(files("files"), folder.path(), "map rooms", 1);
    console(&mut other, "save program");
    let mut changed = files("state");
    changed.add_memory([("maps/rooms.bsp", changed.read("maps/annex.bsp").unwrap())]);
    console(&mut boot(changed, folder.path(), "map rooms", 1), "save map");

    let (mut scene, mut undisturbed) = (busy_game(folder.path()), busy_game(folder.path()));
    save(&mut scene, "good");
    play(&mut undisturbed, 2);
    let good = std::fs::read(path("good")).unwrap();
    let changed = |at: usize| [&good[..at], &[good[at] ^ 1], &good[at + 1..]].concat();
    for (name, bytes) in [
        ("empty", Vec::new()),
        ("short", good[..good.len() - 1].to_vec()),
        ("flipped", changed(good.len() / 2)),
        ("future", changed(8)),
        ("text", b"515\n".to_vec()),
    ] {
        std::fs::write(path(name), bytes).unwrap();
    }
    let names = ["empty", "short", "flipped", "future", "text", "program", "map", "none", "../x"];
    let text = console(&mut scene, &names.map(|name| format!("load {name};")).concat());
    let warnings: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("warning: ")).collect();
    insta::assert_snapshot!(warnings.join("\n"), @r#"
    cannot load "empty": it is cut short
    cannot load "short": it is cut short
    cannot load "flipped": it is damaged (bad checksum)
    cannot load "future": it has version 3, and this qs reads up to version 2
    cannot load "text": it is a text save of version 515, and qs reads versions 5 and 6
    cannot load "program": progs.dat: the snapshot is of another program
    cannot load "map": it was saved with another maps/rooms.bsp
    cannot load "none": there is no such save
    cannot load "../x": a name has 1 to 64 letters, digits, hyphens and underscores
    "#);
    undisturbed.step([]);
    assert_eq!(sequel(&mut scene), sequel(&mut undisturbed));
}

#[test]
fn a_save_that_cannot_start_the_server_is_an_error() {
    let mut scene = Scene::boot(files("state"), "load none", 1);
    scene.step([]);
    assert_eq!(scene.error(), "cannot load \"none\": there is no such save");
}

#[test]
fn a_save_can_be_taken_out_of_one_game_and_given_to_another() {
    let mut scene = Scene::new("state", 1);
    console(&mut scene, "set mood merry; save a");
    let (game, _) = scene.clock.finish();
    assert_eq!(game.saved_game("b").unwrap(), None);

    let (mut other, file) = (Game::new(files("state")), game.saved_game("A").unwrap().unwrap());
    let refusal = other.set_saved_game("../b", file.clone()).unwrap_err().to_string();
    assert!(refusal.starts_with("cannot save \"../b\": a name has"), "{refusal}");
    other.set_saved_game("b", file).unwrap();
    assert!(Scene::boot_game(other, "load b; echo $mood", 1).step([]).contains("merry\n"));
}

#[test]
fn a_kept_level_lets_in_only_the_bots_that_it_has_slots_for() {
    let mut scene = Scene::boot(files("state"), "sv_playerslots 1; map rooms", 1);
    console(&mut scene, "sv_playerslots 2; changelevel annex gate");
    scene.step([request(1, "keep", [Value::String("x".into())])]);
    assert!(scene.step([]).contains("bot 2\n"));
    let text = console(&mut scene, "changelevel rooms door") + &scene.step([]);
    assert!(text.contains("ClientConnect 1") && !text.contains("ClientConnect 2"), "{text}");
}

#[test]
fn a_games_saves_are_out_of_reach_only_while_a_level_runs() {
    let folder = tempfile::tempdir().unwrap();
    let mut game = Game::new(demo::files());
    game.set_saved_game("early", vec![1]).unwrap();
    let mut game = game.with_data_folder(folder.path()).unwrap();
    game.queue("map atrium; save late");
    let mut run = qs_server::headless::Run::new(game, 1).unwrap().unwrap();
    run.step();
    let refusal = run.runner_mut().levels_mut().set_saved_game("lost", vec![2]).unwrap_err();
    assert!(refusal.to_string().ends_with("the saves are with a level that is running"));
    assert!(run.runner().levels().saved_game("early").is_err());

    let (game, outcome) = run.into_game();
    outcome.unwrap();
    assert_eq!(game.saved_game("early").unwrap(), Some(vec![1]));
    assert!(game.saved_game("late").unwrap().unwrap().starts_with(b"QSAVEGAM"));
}

#[test]
fn a_loaded_level_has_the_settings_of_the_game_that_loads_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut original = boot(demo::files(), folder.path(), "map atrium", 1);
    play(&mut original, 20);
    assert_eq!(save(&mut original, "a"), "Saved the game as a.\n");
    let game = Game::new(demo::files()).with_data_folder(folder.path()).unwrap();
    let mut game = game.with_runaway_budget(1);
    game.queue("load a");
    let mut run = qs_server::headless::Run::new(game, 1).unwrap().unwrap();
    assert!(!(0..20).all(|_| run.step()));
    let error = run.finish().unwrap_err().to_string();
    assert!(error.contains("runaway"), "{error}");
}
