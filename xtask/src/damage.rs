//! Gives `qs-cli` cut and changed copies of the demo's program, maps, save and recording.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use wait4::Wait4;
use xshell::Shell;

use crate::quakec::DEMO;
use crate::server::ServerChoice;

const TIME_LIMIT: Duration = Duration::from_secs(5);
const MEMORY_LIMIT: u64 = 1_000_000_000;
const PLAY: &str = "run -game demo --players 2 --seconds 3";

/// A file, and the command line that reads it.
const SUBJECTS: [(&str, &[&str]); 5] = [
    ("demo/progs.dat", &[PLAY, "+map atrium"]),
    ("demo/maps/atrium.bsp", &[PLAY, "+map atrium"]),
    ("demo/maps/vault.bsp", &[PLAY, "+map vault"]),
    ("data/saves/a.qsav", &[PLAY, "--data data +load a"]),
    ("a.qsr", &["replay a.qsr"]),
];

#[derive(clap::Args)]
pub struct Options {
    /// How many copies to try.
    #[arg(long, default_value_t = 10_000)]
    cases: usize,
    /// The number of the first. A number always gives the same damage.
    #[arg(long, default_value_t = 0)]
    first: usize,
    #[command(flatten)]
    server: ServerChoice,
}

/// A quarter of the cases cut the file short. The others change up to eight bytes.
fn damaged(whole: &[u8], case: usize) -> Vec<u8> {
    let mut dice = Pcg32::new(case as u64, 0);
    let mut roll = |sides: Range<usize>| sides.start + dice.next_u32() as usize % sides.len();
    let mut bytes = whole.to_vec();
    if roll(0..4) == 0 {
        bytes.truncate(roll(0..whole.len()));
        return bytes;
    }
    for _ in 0..roll(1..9) {
        // The counts and offsets are mostly in a file's header.
        let end = if roll(0..8) == 0 { whole.len().min(128) } else { whole.len() };
        let at = roll(0..end);
        bytes[at] = whole[at] ^ [1 << roll(0..8), roll(1..256), 0x80, 0xff][roll(0..4)] as u8;
    }
    bytes
}

#[derive(Default)]
struct Tally {
    runs: usize,
    errors: usize,
    longest: Duration,
    most_memory: u64,
}

struct Bench {
    program: PathBuf,
    folder: PathBuf,
}

impl Bench {
    /// Fails unless the command ends well or with an error message, within the limits.
    fn run(&self, words: &[&str], tally: &mut Tally) -> Result<()> {
        let log = self.folder.join("stderr.txt");
        let started = Instant::now();
        let mut server = Command::new(&self.program)
            .args(words.iter().flat_map(|words| words.split(' ')))
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(&log)?)
            .spawn()?;
        let end = loop {
            match server.try_wait4()? {
                Some(end) => break end,
                None if started.elapsed() < TIME_LIMIT => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                None => {
                    server.kill().and_then(|()| server.wait())?;
                    bail!("it still ran after {TIME_LIMIT:?}");
                }
            }
        };
        tally.longest = tally.longest.max(started.elapsed());
        tally.most_memory = tally.most_memory.max(end.rusage.maxrss);
        ensure!(end.rusage.maxrss <= MEMORY_LIMIT, "it took {} bytes", end.rusage.maxrss);
        let said = String::from_utf8_lossy(&std::fs::read(log)?).into_owned();
        match end.status.code() {
            Some(0) => tally.runs += 1,
            Some(1) if said.lines().any(|line| line.starts_with("error: ")) => tally.errors += 1,
            _ => bail!("it ended with {}:\n{said}", end.status),
        }
        Ok(())
    }

    fn prepare(&self, shell: &Shell) -> Result<()> {
        let demo = crate::root().join(DEMO);
        for name in SUBJECTS.iter().filter_map(|(name, _)| name.strip_prefix("demo/")) {
            shell.write_file(
                Path::new("demo").join(name),
                shell.read_binary_file(demo.join(name))?,
            )?;
        }
        shell.write_file("save.txt", "1 server save a")?;
        let mut tally = Tally::default();
        self.run(&[PLAY, "+map atrium --data data --script save.txt"], &mut tally)?;
        self.run(&[PLAY, "+map atrium --record a.qsr"], &mut tally)?;
        SUBJECTS.iter().try_for_each(|(_, words)| self.run(words, &mut tally))?;
        ensure!(tally.errors == 0, "an undamaged file is refused");
        Ok(())
    }
}

pub fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    let folder = shell.create_temp_dir()?;
    let program = std::path::absolute(options.server.program()?)?;
    let bench = Bench { program, folder: folder.path().into() };
    shell.change_dir(folder.path());
    bench.prepare(&shell).context("preparing the files")?;

    println!(
        "| File | Runs | Errors | Longest | Most memory |\n| --- | ---: | ---: | ---: | ---: |"
    );
    let mut failures = 0;
    for (subject, (name, words)) in SUBJECTS.into_iter().enumerate() {
        let (whole, mut tally) = (shell.read_binary_file(name)?, Tally::default());
        let cases = (options.first..).take(options.cases);
        for case in cases.filter(|case| case % SUBJECTS.len() == subject) {
            shell.write_file(name, damaged(&whole, case))?;
            if let Err(error) = bench.run(words, &mut tally) {
                eprintln!("case {case}, {name}: {error:#}");
                failures += 1;
            }
        }
        shell.write_file(name, whole)?;
        let Tally { runs, errors, longest, most_memory } = tally;
        let (seconds, megabytes) = (longest.as_secs_f64(), most_memory / 1_000_000);
        println!("| `{name}` | {runs} | {errors} | {seconds:.2} s | {megabytes} MB |");
    }
    ensure!(failures == 0, "{failures} cases failed; repeat one with `--first N --cases 1`");
    Ok(())
}

#[test]
fn every_case_differs_from_the_file_and_is_the_same_each_time() {
    let whole = [7; 1000];
    for case in 0..1000 {
        assert!(damaged(&whole, case) != whole && damaged(&whole, case) == damaged(&whole, case));
    }
}
