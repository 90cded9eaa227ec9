//! Tests, and the expressions in them.

use insta::assert_snapshot;
use qs_debug::{Debugger, Direction, Error, Launch, Outcome, Reason, Suite, Test, junit};

use crate::games::{replay, run, sources, with_clients};

pub(crate) fn outcome(launch: &Launch, text: &str) -> Outcome {
    Suite::new([Test::parse("a.test", text).unwrap()]).run(launch, |_| {}).unwrap().remove(0)
}

fn passes(launch: &Launch, text: &str) {
    let outcome = outcome(launch, text);
    assert!(outcome.failure.is_none() && outcome.recording.is_empty(), "{outcome}");
    assert!(outcome.expectations >= text.matches("expect").count() as u64);
}

#[test]
fn operators_work_as_in_quakec() {
    passes(
        &run("demo"),
        r#"
        0 expect 1 + 2 * 3 == 7 and (1 + 2) * 3 == 9 and 7 % 4 == 3 and -2 - -3 == 1 and 1 / 4 == .25
        0 expect 6 & 2 == 2 && 0x10 | 1 == 17 && 16777217 != 16777216 && not 0 && !"" && 1e-3 == 0.001  # a comment
        0 expect '1 2 3' * '1 0 1' == 4 && 2 * '1 2 3' - '1 1 1' == '1 3 5' && '0 0 8'.z / 2 == 4 // another
        0 expect vlen('3 4 0') == 5 && fabs(-2) == 2 && floor(1.9) == 1 && contains("a\"b#", "\"b#")
        0 expect 1 or entity("nothing").health
        0 expect !(0 and entity("nothing").health) && 1 < 2 && 2 <= 2 && 3 > 2 && 3 >= 3
        0 set player(1).pace = 0.1
        0 expect player(1).pace == 0.1 && player(1).pace + 0.2 == 0.3"#,
    );
}

#[test]
fn an_expression_reaches_globals_entities_variables_stats_and_what_a_player_holds() {
    passes(
        &run("demo"),
        r#"
        0.2 expect mapname == "atrium" && world.message == "The Atrium" && players_placed == 1
        0.2 expect entity("player") == player(1) && named("Player") == entity(1) && !world
        0.2 expect entity("ember", 2) != entity("ember") && count("player") == 1 && count("nothing") == 0
        0.2 expect exists(entity("ember")) && !exists(entity("nothing")) && !exists(entity(999))
        0.2 expect cvar("sv_gravity") == 800 && cvar_string("mapname") == "atrium"
        0.2 expect stat(1, "health") == 100 && stat(1, 0) == 100 && player(1).SendEntity == send_entity
        0.2 expect holds(1, player(1)) && !holds(1, entity("demo_stop"))
        0.2 expect printed "enters The Atrium" && printed("The Atrium", 1) && !printed "Vault"
        0.2 expect calls("PutClientInServer") == 1 && statements("ClientKill") == 0
        0.2 expect statements() > statements("show") && statements("show") > 0"#,
    );
}

const BUSY: &str = r#"
    0    set player(1).health = 7
    0    expect player(1).health == 7
    0    set player(1).message = "a;\"b\" $c"
    0    set players_placed = players_placed + 10
    0.1  call CSEv_pace_f(0) as player(1)
    0.2  expect printed("Your pace is 0", 1) && stat(1, "health") == 7 && player(1).message == "a;\"b\" $c"
    0.3  1 place 10 20 30
    0.3  set player(1).origin.y = 25
    0.3  for 0.2 expect player(1).origin == '10 25 30' && player(1).absmin.y == 8
    0.9  expect !exists(player(2))
    1    2 join
    1.2  expect player(2).classname == "player" && players_placed == 12
    1.3  2 leave
    1.4  expect !exists(player(2))
    1.5  2 join
    1.5  within 1 expect player(2).classname == "player"
"#;

#[test]
fn a_test_places_sets_calls_joins_and_leaves_and_its_recording_has_all_that() {
    passes(&run("demo"), BUSY);
    let failed = outcome(&run("demo"), &format!("{BUSY}4 expect 0"));
    let mut debugger = Debugger::new(replay("demo", &failed.recording), sources()).unwrap();
    assert_eq!(debugger.resume(Direction::Forward).unwrap().reason, Reason::End { error: None });
    assert_eq!(debugger.stop().seconds, failed.seconds);
    assert_eq!(debugger.evaluate("players_placed", 0).unwrap().value, "13");
}

#[test]
fn a_test_reaches_each_players_csqc() {
    passes(
        &with_clients,
        r#"
        0    within 3 expect drawn("Embers: 1", 1) && csqc(1, player.embers) == 1
        0.5  2 join
        0.4  expect count("player") == 1
        2    call CSEv_pace_f(0) as player(2)
        2.1  2 place 100 100 50
        2.1  expect player(2).origin == '100 100 50' && csqc(2, player == player(2))"#,
    );
}

#[test]
fn a_failure_has_its_line_and_its_values() {
    let shown = |program, text| outcome(&run(program), text).to_string();
    let all = [
        shown(
            "demo",
            "\n1 expect player(1).health + 1 == entity(\"ghost\").health * 2 || entity(\"x\") == player(1)",
        ),
        shown("demo", "0 within 0.5 expect printed \"Vault\""),
        shown("demo", "0 for 5 expect player(1).embers < 2"),
        shown("demo", "0 every 1 until 5 expect time < 3"),
        shown("demo", "1 server quit\n2 expect 1"),
        shown("demo", "0 set entity(\"x\").health = 1\n1 expect 1"),
        shown("demo", "0 call CSEv_pace_f(\"fast\")\n1 expect 1"),
        shown("demo", "0 every 1 expect time < 3\n5 1 stop"),
        shown(
            "demo",
            "0.1 call remove(all_hearths)\n0.1 expect !exists(all_hearths)\n0.1 expect all_hearths.think",
        ),
        shown("demo", "0 1 stop\n0.1 1 leave\n0.2 expect stat(1, 0) == 100"),
        shown("demo", "0 expect !exists(entity(cvar((\"later\"))))"),
        shown("burning", "0 expect 1\n9 1 stop"),
        shown(
            "burning",
            "0 set player(1).embers = 1\n0 expect 1\n0 call take_ember(all_hearths) as player(1)",
        ),
    ];
    assert_snapshot!(all.concat());
}

#[test]
fn a_mistake_is_found_before_the_game_is_played() {
    let lines = [
        "1 expect player(1).helth == 100",
        "1 expect player_placed",
        "1 expect health == 100",
        "1 expect playr(1).health",
        "1 expct 1",
        "1 within 2 printed \"a\"",
        "1 expect player(1).health = 100",
        "1 expect player(1).health == \"full\"",
        "1 expect player(0).health",
        "1 expect time.x",
        "1 expect vlen(1)",
        "1 expect stat(1, \"helth\")",
        "1 expect statements(\"take_embr\") < 5",
        "1 expect csqc(1, player)",
        "1 expect printed 'hello'",
        "1 expect printed \"hello",
        "1 expect (1",
        "1 expect 1,5",
        "1 expect !time & 1",
        "1 expect count(\"embre\") == 0",
        "1 expect cvar(\"sv_gravty\")",
        "1 every 1 expect 1",
        "1 expect every().health",
        "1 expect",
        "1 set 1 = 2",
        "1 set player(1).origin = 2",
        "1 call take_embr()",
        "1 call take_ember()",
        "1 1 mvoe 200",
        "1,5 expect 1",
        &format!("1 expect {}", "(".repeat(60_000)),
    ];
    let mistake = |text: String| {
        let played = |_: &Outcome| panic!("it was played");
        match Test::parse("a.test", text)
            .and_then(|test| Suite::new([test]).run(&run("demo"), played))
        {
            Err(Error::Mistake(problem)) => problem + "\n",
            other => panic!("{other:?}"),
        }
    };
    let all = lines.map(|line| mistake(format!("0 expect 1\n{line}")));
    assert_snapshot!(all.concat() + &mistake("# Nothing\n0 1 move 200".into()));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "# Health\n0 1 move 200\n0.1 expect player(1).health == 99\n";
    let wide: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let others = [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace(' ', "\t"),
        text.replace("expect", "EXPECT"),
    ];
    for file in others.map(String::into_bytes).into_iter().chain([wide]) {
        let outcomes =
            Suite::new([Test::parse("a.test", file).unwrap()]).run(&run("demo"), |_| {}).unwrap();
        let failure = outcomes[0].failure.as_ref().unwrap();
        assert_eq!((failure.line, &failure.values[0].1[..]), (Some(3), "100"));
    }
}

#[test]
fn the_lowest_seed_that_fails_is_found_however_many_run_at_once() {
    let first = outcome(&run("demo"), "2 expect !entity(\"wisp\").origin").failure.unwrap();
    let tests =
        [&format!("2 expect entity(\"wisp\").origin == {}", first.values[0].1), "0 expect 1"];
    let suite = Suite::new(tests.map(|text| Test::parse("a.test", text).unwrap())).with_seeds(6);
    let [alone, together] = [1, 4].map(|threads| {
        let mut order = Vec::new();
        let suite = suite.clone().with_threads(threads.try_into().unwrap());
        suite.run(&run("demo"), |it| order.push((it.seed, it.failure.is_some()))).unwrap();
        order
    });
    assert_eq!(alone, together);
    assert!(matches!(alone[..], [(1.., true), (0, false)]), "{alone:?}");
}

#[test]
fn a_games_text_stays_text_in_junit() {
    let text = "0 server echo \"]]><a href='x'>&\"\n0 set player(1).message = \"</failure>\u{1}\"\n0.1 expect player(1).message == \"\"";
    assert_snapshot!(junit(&[outcome(&run("demo"), text), outcome(&run("demo"), "0 expect 1")]));
}
