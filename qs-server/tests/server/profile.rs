//! Where a game's time and bytes go.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use insta::assert_snapshot;
use qs_server::headless::{Run, Script};
use qs_server::tools::{Observer, Profiler};
use qs_server::{Game, Output, demo};
use quakec_vm::Jit;

use crate::scene::files;

#[test]
fn the_demos_calls_and_bytes() {
    let mut game = Game::new(demo::files());
    game.queue("map atrium");
    let observer = Observer::new(Run::new(game, 2).unwrap().unwrap());
    let (profile, ending) = Profiler::new().with_clock(Arc::default()).profile(observer);
    ending.unwrap();
    assert_snapshot!(profile.tables(6));
}

/// A clock that moves a millisecond whenever the game prints.
struct Ticking(Arc<AtomicU64>);

impl Output for Ticking {
    fn print(&mut self, _: &[u8]) {
        self.0.fetch_add(1000, Ordering::Relaxed);
    }

    fn warn(&mut self, _: &str) {}
}

#[test]
fn time_goes_to_the_stack_that_took_it_on_every_level_and_up_to_an_error() {
    let clock = Arc::<AtomicU64>::default();
    let mut game = Game::new(files("services")).with_output(Ticking(clock.clone()));
    game.queue("map rooms");
    let script = "0 server sv progress; sv progress; echo\n0.1 server map annex\n0.2 server sv progress; sv misdirect";
    let run = Run::new(game, 0).unwrap().unwrap();
    let run = run
        .with_script(Script::parse("", format!("{script}\n0.3 server quit").as_bytes()).unwrap());
    let (profile, ending) = Profiler::new().with_clock(clock).profile(Observer::new(run));
    assert_snapshot!(profile.folded(), @"
    (the server) 1000
    ConsoleCmd;callfunction;progress;print 3000
    worldspawn;print 4000
    ");
    let row = |name| {
        let row = profile.functions.iter().find(|it| it.name == name).unwrap();
        (row.calls, row.own_us, row.total_us)
    };
    assert_eq!([row("progress"), row("print")], [(3, 0, 3000), (7, 7000, 7000)]);
    assert!(ending.is_err());
}

#[cfg(target_os = "linux")]
#[test]
fn a_profiler_has_a_thread_only_while_it_profiles() {
    /// Waits for the count, since the system lists a thread a little late and a little long.
    fn expect_threads(count: usize) {
        let threads = || {
            let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
            let names = tasks.filter_map(|task| std::fs::read(task.path().join("comm")).ok());
            names.filter(|name| name == b"qs-profiler\n").count()
        };
        let pause = || std::thread::sleep(std::time::Duration::from_millis(10));
        assert!((0..3000).any(|_| (threads() == count, pause()).0));
    }

    struct Counter(std::sync::mpsc::Sender<()>);
    impl Output for Counter {
        fn print(&mut self, _: &[u8]) {
            expect_threads(1);
            self.0.send(()).unwrap();
        }

        fn warn(&mut self, _: &str) {}
    }

    let (counted, counts) = std::sync::mpsc::channel();
    let mut game = Game::new(demo::files()).with_output(Counter(counted));
    game.queue("map atrium; echo now; quit");
    let profiler = Profiler::new();
    expect_threads(0);
    profiler.profile(Observer::new(Run::new(game, 0).unwrap().unwrap())).1.unwrap();
    expect_threads(0);
    counts.try_recv().unwrap();
}

#[test]
fn a_long_class_name_is_cut() {
    let mut game = Game::new(files("greedy"));
    game.queue("map rooms");
    let script = Script::parse("", b"0.1 server sv long_class\n0.3 server quit").unwrap();
    let run = Run::new(game, 1).unwrap().unwrap().with_script(script);
    let (profile, ending) = Profiler::new().with_clock(Arc::default()).profile(Observer::new(run));
    ending.unwrap();
    assert_eq!(profile.tables(6).to_string().split(|it| it != 'a').map(str::len).max(), Some(255));
}

/// `programs/billed.qc` with two players for four frames, of which the second has a request.
fn billed(game: impl FnOnce(Game) -> Game) -> Observer {
    let mut game = game(Game::new(files("billed")));
    game.queue("map rooms");
    let script = Script::parse("", b"0.02 1 request ask").unwrap();
    let run = Run::new(game, 2).unwrap().unwrap().with_script(script);
    Observer::new(run).until(std::time::Duration::from_millis(50))
}

#[test]
fn a_player_is_charged_for_its_own_commands_thinks_and_packets_and_for_nothing_else() {
    let clock = Arc::<AtomicU64>::default();
    let observer = billed(|game| game.with_output(Ticking(clock.clone())));
    let (profile, ending) = Profiler::new().with_clock(clock).profile(observer);
    ending.unwrap();
    let times = profile.player_times.iter();
    let times =
        times.map(|it| (it.player, it.commands_us, it.physics_us, it.packets_us, it.quakec_us));
    assert_eq!(Vec::from_iter(times), [(1, 2000, 0, 1000, 3000), (2, 1000, 4000, 1000, 6000)]);
}

#[test]
fn each_round_of_a_loop_adds_its_statements_to_its_function_and_to_its_callers_total() {
    let count = |rounds: u32| {
        let (counts, ending) = Profiler::count_statements(billed(|mut game| {
            game.queue(format!("set rounds {rounds}"));
            game
        }));
        ending.unwrap();
        let row = |name| counts.functions.iter().find(|it| it.name == name).unwrap();
        assert!(counts.folded().to_string().contains("\nworldspawn;callfunction;count "));
        [counts.statements, row("count").own, row("worldspawn").total, row("worldspawn").own]
    };
    let (few, many) = (count(1), count(100_001));
    // A comparison, a branch, a copy of `n`, a subtraction and a jump.
    assert_eq!([0, 1, 2, 3].map(|at| many[at] - few[at]), [500_000, 500_000, 500_000, 0]);
}

#[test]
fn the_demos_statements_are_the_same_with_and_without_the_jit_and_add_up() {
    let observe = |jit| {
        let mut game = Game::new(demo::files()).with_jit(jit);
        game.queue("map atrium");
        Observer::new(Run::new(game, 2).unwrap().unwrap())
    };
    let [counts, compiled] =
        [Jit::Off, Jit::Always].map(|it| Profiler::count_statements(observe(it)).0);
    assert_eq!(counts, compiled);
    assert_eq!(counts.functions.iter().map(|it| it.own).sum::<u64>(), counts.statements);

    let (profile, _) = Profiler::new().with_clock(Arc::default()).profile(observe(Jit::Off));
    let timed = profile.functions.iter().filter(|it| !it.is_builtin).map(|it| (&it.name, it.calls));
    let counted = counts.functions.iter().map(|it| (&it.name, it.calls));
    assert_eq!(BTreeSet::from_iter(timed), BTreeSet::from_iter(counted));
    assert_snapshot!(counts.tables(6));
}
