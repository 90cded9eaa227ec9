//! A console with pretend files, and a transcript of all that it did.

mod limits;
mod scripts;
mod text;
mod variables;

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::*;

#[derive(Default)]
struct Desk {
    files: BTreeMap<Vec<u8>, Vec<u8>>,
    transcript: BString,
}

impl Shell for Desk {
    fn read(&mut self, name: &[u8], _: Source) -> std::io::Result<Option<Vec<u8>>> {
        if name == b"locked.cfg" {
            return Err(std::io::ErrorKind::PermissionDenied.into());
        }
        Ok(self.files.get(name).cloned())
    }

    fn print(&mut self, text: &[u8]) {
        if !text.starts_with(b"execing ") {
            self.transcript.extend_from_slice(text);
        }
    }
}

#[derive(Default)]
struct Rig {
    console: Console,
    desk: Desk,
    now: f64,
}

impl Rig {
    fn after(text: &str) -> Self {
        let mut rig = Self::default();
        rig.run(text);
        rig
    }

    fn with_file(mut self, name: &str, text: impl AsRef<[u8]>) -> Self {
        self.desk.files.insert(name.into(), text.as_ref().to_vec());
        self
    }

    /// The lines that the operator's text prints, with `> ` before each command handed over.
    fn run(&mut self, text: &str) -> Vec<String> {
        self.run_from(Source::Operator, text)
    }

    fn run_from(&mut self, source: Source, text: &str) -> Vec<String> {
        self.console.append(source, text).unwrap();
        self.frame(0.0)
    }

    fn frame(&mut self, seconds: f64) -> Vec<String> {
        self.now += seconds;
        while let Some(command) = self.console.next(self.now, &mut self.desk) {
            self.desk.print(format!("> {}\n", command.line()).as_bytes());
        }
        let transcript = std::mem::take(&mut self.desk.transcript);
        transcript.lines().map(|line| line.to_str_lossy().into_owned()).collect()
    }

    fn var(&self, name: &str) -> &Var {
        &self.console.vars[self.console.vars.find(name).expect(name)]
    }
}

/// Checks what each script leaves in the variable `x`, after a common prelude.
#[track_caller]
fn check_x(prelude: &str, cases: &[(&str, &str)]) {
    for (script, expected) in cases {
        let rig = Rig::after(&format!("{prelude}\n{script}"));
        assert_eq!(rig.var("x").text(), expected, "after `{script}`");
    }
}

fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(5927),
        failure_persistence: None,
        ..Default::default()
    }
}
