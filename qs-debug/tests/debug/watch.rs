//! Watches.

use std::time::Duration;

use qs_debug::{Launch, Watch};

use crate::games::{run, with_clients};

fn changes(
    launch: impl Fn(qs_debug::Need) -> qs_debug::Result<qs_debug::Play> + Send + Sync + 'static,
    seconds: u64,
    places: &[&str],
) -> String {
    let launch: &Launch = &move |need| Ok(launch(need)?.until(Duration::from_secs(seconds)));
    let (mut watch, mut text) = (Watch::new(launch, places).unwrap(), String::new());
    while let Some(writes) = watch.next_frame().unwrap() {
        text.extend(writes.iter().map(|it| format!("{it}\n")));
    }
    watch.finish().unwrap();
    text
}

#[test]
fn each_change_has_its_time_its_values_and_its_line_over_all_levels() {
    insta::assert_snapshot!(changes(
        run("demo"),
        11,
        &["player(1).embers", "players_placed", "player(1).view_ofs.z", "mapname"]
    ));
}

#[test]
fn an_entity_is_followed_from_the_frame_in_which_it_is_made() {
    let all = changes(run("demo"), 3, &["every(\"ember\").kind"]);
    assert!(
        all.lines().count() > 5
            && all.lines().all(|it| it.contains("(ember).kind: 0 -> ") && it.contains("in show (")),
        "{all}"
    );
}

#[test]
fn a_players_csqc_is_watched() {
    insta::assert_snapshot!(changes(
        with_clients,
        3,
        &["csqc(1, player.embers)", "player(1).embers"]
    ));
}

#[test]
fn a_wrong_place_is_refused() {
    let problem = |place| Watch::new(&run("demo"), &[place]).unwrap_err().to_string() + "\n";
    insta::assert_snapshot!(
        ["player(1).ember_s", "1 + 2", "entity(cvar(\"skill\")).health", "csqc(1, a)"]
            .map(problem)
            .concat()
    );
}
