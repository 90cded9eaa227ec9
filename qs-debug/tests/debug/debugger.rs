//! The debugger, forwards and backwards.

use std::sync::atomic::Ordering;
use std::time::Duration;

use insta::assert_snapshot;
use qs_debug::Direction::{Backward, Forward};
use qs_debug::{Debugger, Need, Play, Prompt, Reason, Result, Step, Stop};
use qs_server::{Files, Game};

use crate::games::{replay, run, source_folder, sources, with_clients};
use crate::tests::outcome;

fn session(
    launch: impl Fn(Need) -> Result<Play> + Send + Sync + 'static,
    commands: &str,
) -> String {
    let mut prompt = Prompt::new(Debugger::new(launch, sources()).unwrap());
    let answer = |line: &str| {
        format!(
            "(qs) {line}\n{}",
            prompt.run(line).map_or_else(|it| format!("error: {it}\n"), |it| it.text)
        )
    };
    commands.split("; ").map(answer).collect()
}

fn place(stop: &Stop) -> (u64, Vec<u32>) {
    (stop.frame, stop.calls.iter().map(|it| it.location.statement).collect())
}

#[test]
fn it_goes_from_a_recorded_error_back_to_the_write_that_caused_it() {
    let recording = outcome(&run("burning"), "9 expect 1").recording;
    let commands = "continue; backtrace; locals; up; locals; print hearth.origin - self.origin; down; \
        watch self.embers; reverse-continue; reverse-continue; list; reverse-continue; continue; delete; continue; continue";
    assert_snapshot!(session(replay("burning", &recording), commands));
}

#[test]
fn it_stops_by_line_function_builtin_and_condition_and_steps() {
    let commands = "break embers.qc:30 if self.embers == 1; continue; next; step; step; finish; reverse-step; reverse-finish; \
        reverse-next; delete 1; break remove; break CSEv_whistle; breakpoints; reverse-continue; next; fields hearth; \
        globals hearth; entities ghost; goto 9.5; print mapname; goto 1; print mapname; print stat(1, \"health\")";
    assert_snapshot!(session(run("demo"), commands));
}

#[test]
fn a_wrong_command_says_why() {
    let commands = "brek a; break; break ember.qc:3; break embers.qc:999; break take_embr; break take_ember if harth; \
        break take_ember if cvar(\"a\"); watch 1; delete 7; up; goto soon; next 2; print time; fields time";
    assert_snapshot!(session(run("demo"), commands));
}

#[test]
fn steps_back_retrace_the_steps_forward_over_frames_checkpoints_and_levels() {
    let recording = outcome(&run("demo"), "0 1 move 200\n2 2 join\n10 expect 0").recording;
    let mut debugger = Debugger::new(replay("demo", &recording), sources()).unwrap();
    debugger.break_at_function("worldspawn", Some("mapname == \"vault\"")).unwrap();
    let change = debugger.resume(Forward).unwrap().seconds;
    debugger.delete(1);
    for seconds in [3.0, change - 0.02, 0.0] {
        let mut places = vec![place(debugger.go_to(Duration::from_secs_f64(seconds)).unwrap())];
        let goes_on =
            |places: &[(u64, _)]| places.len() < 25 && places[places.len() - 1].0 < places[0].0 + 3;
        // Only the outermost calls, so that a frame has few lines.
        while goes_on(&places) {
            places.push(place(debugger.step(Forward, Step::Over).unwrap()));
        }
        places.pop();
        while let Some(expected) = places.pop() {
            assert_eq!(place(debugger.step(Backward, Step::Over).unwrap()), expected);
        }
    }
    assert_eq!(debugger.step(Backward, Step::Into).unwrap().reason, Reason::Start);
    assert_eq!(debugger.resume(Forward).unwrap().reason, Reason::End { error: None });
}

#[test]
fn a_step_back_replays_less_than_ten_seconds_wherever_it_is() {
    let mut debugger = Debugger::new(run("demo"), sources()).unwrap();
    for seconds in [18.9, 12.03, 15.05, 3.02] {
        let (from, before) =
            (debugger.go_to(Duration::from_secs_f64(seconds)).unwrap().frame, debugger.played());
        assert_eq!(debugger.step(Backward, Step::Into).unwrap().frame, from - 1);
        assert!(debugger.played() - before < Duration::from_secs(10));
    }
}

#[test]
fn a_game_with_clients_plays_the_same_after_a_rewind() {
    let mut debugger = Debugger::new(with_clients, sources()).unwrap();
    let mut look = |seconds| {
        debugger.go_to(Duration::from_secs(seconds)).unwrap();
        ["csqc(1, player.origin)", "csqc(1, servercommandframe)"]
            .map(|it| debugger.evaluate(it, 0).unwrap().value)
    };
    let [late, early] = [11, 4].map(&mut look);
    assert_ne!(late, early);
    assert_eq!([7, 11, 1, 4].map(look)[1..].iter().step_by(2).collect::<Vec<_>>(), [&late, &early]);
    let commands = "goto 4; watch csqc(1, player.embers); reverse-continue; reverse-finish; watch server(player(1).embers); reverse-continue";
    assert_snapshot!(session(with_clients, commands));
}

#[test]
fn a_clients_recording_is_debugged_back_from_its_error() {
    let file = std::fs::read(source_folder().join("../../../qs-client/tests/stored/v1/crash.qsr"))
        .unwrap();
    let launch = move |_| {
        Ok(Play::client_replay(
            qs_debug::qs_client::Replay::new(file.clone())?,
            Game::new(Files::new()),
        ))
    };
    assert_snapshot!(session(
        launch,
        "continue; watch player.embers; reverse-continue; continue; continue"
    ));
}

#[test]
fn another_thread_can_pause_a_game_that_would_go_on_for_ever() {
    let launch = |_| {
        let mut game = crate::games::game("demo");
        game.queue_first("alias quit \"\"");
        Ok(Play::run(game, 0))
    };
    let mut debugger = Debugger::new(launch, sources()).unwrap();
    let (interruption, is_done) =
        (debugger.interruption(), std::sync::atomic::AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                interruption.store(true, Ordering::Relaxed);
                std::thread::yield_now();
            }
        });
        let reason = debugger.resume(Forward).map(|it| it.reason.clone());
        is_done.store(true, Ordering::Relaxed);
        assert_eq!(reason.unwrap(), Reason::Pause);
    });
}
