//! Plays the cases in `conformance/`, and compares what they print with what FTE or DarkPlaces printed. Each is
//! played by the interpreter and with every function compiled, and the two must agree in all.
//!
//! Each case is a test named `SUITE/CASE`. One that needs other people's files is reported as
//! ignored, unless `QS_DATA` names the folder that holds them or its package is installed.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use qs_server::bstr::ByteSlice;
use regex_lite::Regex;
use zip::{ZipWriter, write::SimpleFileOptions};

/// The folders of `conformance` that hold no cases for a server alone.
const NOT_SUITES: [&str; 4] = ["hosting", "lib", "maps", "wire"];

fn main() -> ExitCode {
    let mut suites = entries(&repository().join("conformance"));
    suites.retain(|path| path.is_dir() && !NOT_SUITES.iter().any(|name| path.ends_with(name)));
    let trials = suites.iter().flat_map(|suite| trials(suite)).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

fn trials(suite: &Path) -> impl Iterator<Item = Trial> {
    let mut sources = entries(suite);
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "qc"));
    assert!(!sources.is_empty(), "{} has no cases", suite.display());
    sources.into_iter().map(move |source| {
        let [suite, case] = [suite, &source].map(|path| path.file_stem().unwrap().display());
        let name = format!("{suite}/{case}");
        let case = Case { text: latin1(&fs::read(&source).unwrap()), source };
        let is_ignored = case.needs_outside_files() && env::var_os("QS_DATA").is_none();
        Trial::test(name, move || Ok(case.check()?)).with_ignored_flag(is_ignored)
    })
}

fn latin1(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| char::from(byte)).collect()
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            fs::write(target, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

struct Case {
    source: PathBuf,
    text: String,
}

impl Case {
    fn settings(&self, key: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("// {key}:");
        self.text.lines().filter_map(move |line| Some(line.strip_prefix(&prefix)?.trim()))
    }

    fn setting(&self, key: &str) -> Option<&str> {
        self.settings(key).next()
    }

    fn needs_outside_files(&self) -> bool {
        self.settings("package").any(|package| !Path::new(package).exists())
            || self.settings("data").any(|folder| folder == "data")
    }

    /// Builds the game folder in `base`, and gives the command that plays it.
    fn lay_out(&self, base: &Path) -> Command {
        if self.source.parent().is_some_and(|suite| suite.ends_with("darkplaces")) {
            return self.lay_out_for_darkplaces(base);
        }
        let game = base.join("probe");
        copy_folder(&repository().join("conformance/maps"), &game.join("maps"));
        let named = self.settings("data").map(|folder| match folder {
            "data" => env::var_os("QS_DATA").expect("this case needs QS_DATA").into(),
            folder => repository().join(folder),
        });
        let own = Some(self.source.with_file_name("data")).filter(|folder| folder.is_dir());
        own.into_iter().chain(named).for_each(|folder| copy_folder(&folder, &game));
        #[cfg(unix)]
        for package in self.settings("package").map(Path::new) {
            std::os::unix::fs::symlink(package, game.join(package.file_name().unwrap())).unwrap();
        }
        let progs = game.join(self.setting("progs").unwrap_or("progs.dat"));
        fs::copy(self.source.with_extension("dat"), progs).unwrap();
        let config = self.settings("cfg").flat_map(|line| line.chars().chain(['\n']));
        fs::write(game.join("case.cfg"), config.map(|byte| byte as u8).collect::<Vec<_>>())
            .unwrap();
        fs::write(
            base.join("default.fmf"),
            "FTEManifestVer 1\ngame probe\nname probe\nbasegame probe\n",
        )
        .unwrap();

        let mut command = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
        command.args([
            "run",
            "--seconds",
            "600",
            "--players",
            self.setting("players").unwrap_or("0"),
        ]);
        command.arg("-basedir").arg(base).args(["-game", "probe", "+set", "sv_public", "0"]);
        command.args(["+exec", "case.cfg", "+map", self.setting("map").unwrap_or("rooms")]);
        command
    }

    /// It has no manifest, so the folder's name tells the dialect.
    fn lay_out_for_darkplaces(&self, base: &Path) -> Command {
        let game = base.join("data");
        copy_folder(&repository().join("conformance/maps"), &game.join("maps"));
        copy_folder(&self.source.with_file_name("data"), &game);
        fs::copy(self.source.with_extension("dat"), game.join("progs.dat")).unwrap();
        let (options, start) = (SimpleFileOptions::default(), |name| {
            ZipWriter::new(File::create(game.join(name)).unwrap())
        });
        let [mut first, mut second] = ["a.pk3", "b.pk3"].map(start);
        for (name, text) in [("target.txt", "the target\n"), ("gone.txt", "still here\n")] {
            first.start_file(name, options).unwrap();
            first.write_all(text.as_bytes()).unwrap();
        }
        first.add_symlink("linked.txt", "target.txt", options).unwrap();
        second.start_file("gone.txt", options).unwrap();
        [first, second].into_iter().for_each(|archive| drop(archive.finish().unwrap()));

        let mut command = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
        command
            .args(["run", "--players", "0", "-basedir"])
            .arg(base)
            .args(["+map", "rooms", "+defer", "3", "quit"]);
        command
    }

    /// What the case prints, and the packets that it sends.
    fn play(&self, option: &str) -> (Output, Vec<u8>) {
        let base = tempfile::tempdir().unwrap();
        let (mut command, packets) = (self.lay_out(base.path()), base.path().join("packets"));
        let mut output = command.arg(option).arg("--packets").arg(&packets).output().unwrap();
        // Each run has a folder of its own, which a warning may name.
        output.stderr = output.stderr.replace(base.path().as_os_str().as_encoded_bytes(), "BASE");
        (output, fs::read(packets).unwrap_or_default())
    }

    fn check(&self) -> Result<(), String> {
        let [interpreted, compiled] = ["--no-jit", "--force-jit"].map(|option| self.play(option));
        self.judge(&interpreted.0)?;
        self.judge(&compiled.0).map_err(|problem| format!("with the JIT: {problem}"))?;
        let [interpreted, compiled] = [interpreted, compiled].map(|(output, packets)| {
            let diagnostics = latin1(&output.stderr);
            let untimed = diagnostics.lines().filter(|line| !line.contains("real time"));
            (output.stdout, untimed.collect::<String>(), packets)
        });
        (interpreted == compiled).then_some(()).ok_or("the JIT changes its output".into())
    }

    fn judge(&self, output: &Output) -> Result<(), String> {
        let (printed, diagnostics) = (latin1(&output.stdout), latin1(&output.stderr));
        let error = self.setting("error");
        if output.status.code() != Some(error.is_some().into()) {
            return Err(format!("{}\n{diagnostics}", output.status));
        }
        if let Some(pattern) = error
            && !Regex::new(&format!("(?i){pattern}")).unwrap().is_match(&diagnostics)
        {
            return Err(format!("no message matches {pattern}\n{diagnostics}"));
        }

        let expected = latin1(&fs::read(self.source.with_extension("expected")).unwrap());
        assert!(!expected.is_empty(), "a case must expect something");
        let tolerance = self.setting("tolerance").map_or(0.0, |text| text.parse().unwrap());
        let mut got = printed.lines().filter(|line| line.starts_with("T ")).map(str::trim_end);
        for line in expected.lines() {
            let got = got.next().unwrap_or("nothing more");
            if got != line && !(tolerance > 0.0 && is_close(got, line, tolerance)) {
                return Err(format!("expected {line}\n     got {got}"));
            }
        }
        got.next().map_or(Ok(()), |extra| Err(format!("unexpected {extra}")))
    }
}

/// Whether two lines differ only in their numbers, and those by no more than `tolerance`.
fn is_close(a: &str, b: &str, tolerance: f64) -> bool {
    let number = Regex::new(r"-?\d+\.?\d*(e[-+]?\d+)?").unwrap();
    let values = |line| number.find_iter(line).map(|found| found.as_str().parse::<f64>().unwrap());
    let near = |(a, b): (f64, f64)| (a - b).abs() <= tolerance.max(1e-6 * a.abs().max(b.abs()));
    number.split(a).eq(number.split(b)) && values(a).zip(values(b)).all(near)
}
