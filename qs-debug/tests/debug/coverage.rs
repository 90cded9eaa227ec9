//! Coverage.

use qs_debug::{Coverage, Need, Play, Sources, Suite, Test};
use qs_server::{Game, demo};

use crate::games::{run, source_folder, sources};

const PACES: &str =
    "0 call CSEv_pace_f(5) as player(1)\n0 call CSEv_pace_f(-1) as player(1)\n0 expect 1";

#[test]
fn the_functions_lines_and_branches_of_all_tests_add_up() {
    let (coverage, test) = (Coverage::new(), Test::parse("a.test", PACES).unwrap());
    Suite::new([test.clone(), test])
        .with_seeds(2)
        .with_coverage(&coverage)
        .run(&run("demo"), |_| {})
        .unwrap();
    let text = coverage.lcov(&sources());
    let start = format!("SF:{}\n", source_folder().join("player.qc").display());
    let record = text.split_once(&start).unwrap().1.split_once("end_of_record").unwrap().0;
    let count =
        |start: &str| Vec::from_iter(record.lines().filter_map(|it| it.strip_prefix(start)));
    // The test, the line that it guards, and the line after that.
    assert_eq!([count("DA:88,"), count("DA:89,"), count("DA:90,")], [["4"], ["2"], ["4"]]);
    assert_eq!(count("BRDA:88,"), ["0,0,2", "0,1,2"]);
    assert!(
        count("FNDA:4,").contains(&"CSEv_pace_f") && count("FNDA:0,").contains(&"CSEv_whistle")
    );
    assert_eq!(count("DA:81,"), ["0"]);
    assert_eq!(coverage.totals(&sources()).lines.1 as usize, text.matches("\nDA:").count());
}

#[test]
fn without_line_numbers_there_are_only_functions() {
    let launch = |need: Need| {
        let mut game = Game::new(demo::files());
        game.queue("map atrium");
        Ok(Play::run(game, need.players))
    };
    let coverage = Coverage::new();
    Suite::new([Test::parse("a.test", PACES).unwrap()])
        .with_coverage(&coverage)
        .run(&launch, |_| {})
        .unwrap();
    let text = coverage.lcov(&Sources::default());
    assert!(
        text.contains("SF:player.qc\n")
            && text.contains("FNDA:2,CSEv_pace_f\n")
            && !text.contains("\nDA:")
    );
    assert!(coverage.totals(&sources()).to_string().ends_with(" beside the program."));
}

#[test]
fn a_return_counts_for_its_own_line() {
    let (coverage, test) = (Coverage::new(), Test::parse("a.test", "1 expect 1").unwrap());
    Suite::new([test]).with_coverage(&coverage).run(&run("demo"), |_| {}).unwrap();
    let text = coverage.lcov(&sources());
    let record = text.split_once("player.qc\n").unwrap().1;
    let count = |line| -> u32 {
        record
            .split_once(&format!("\nDA:{line},"))
            .unwrap()
            .1
            .lines()
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    // A test, its `return`, and the two lines after that.
    let [test, returned, first, second] = [72, 73, 74, 75].map(count);
    assert_eq!((returned + first, first), (test, second));
    assert!(returned > first);
}

#[test]
fn of_two_files_with_one_name_a_program_has_the_one_with_its_functions() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("player.qc"), "void() draw_player = {};").unwrap();
    let progs =
        qs_debug::quakec_vm::Progs::parse(&demo::files().read("progs.dat").unwrap()).unwrap();
    let found = Sources::new([folder.path().into(), source_folder()]).find(&progs, b"player.qc");
    assert_eq!(found, Some(source_folder().join("player.qc")));
}
