//! What the fuzzer runs. `docs/design/testing.md` says how to start it.
#![forbid(unsafe_code)]

// The machine's own tests lend their assembler and their generator of programs.
#[expect(dead_code)]
#[path = "../../quakec-vm/tests/machine/assembler.rs"]
mod assembler;
#[path = "../../quakec-vm/tests/machine/generator.rs"]
mod generator;
#[expect(dead_code)]
#[path = "../../quakec-vm/tests/machine/rig.rs"]
mod rig;
// The command line is a binary, and cannot be depended on.
#[expect(dead_code)]
#[path = "../../qs-cli/src/args/quake.rs"]
mod quake_args;

mod calls;
mod fixtures;
mod play;
pub mod targets;

/// One thing to fuzz.
#[derive(Debug)]
pub struct Target {
    /// Panics if the input shows a fault.
    pub run: fn(&[u8]),
    /// Inputs made of the project's own fixtures.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

impl Target {
    /// Adds the seeds to the folder that `cargo fuzz run NAME` starts from.
    ///
    /// # Panics
    /// If that folder cannot be written.
    pub fn seed(&self, name: &str) {
        let folder = fixtures::path("fuzz/corpus").join(name);
        std::fs::create_dir_all(&folder).unwrap();
        for (number, seed) in (self.seeds)().iter().enumerate() {
            std::fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
        }
    }
}

/// A target's `main`. Without the fuzzer, it runs the files on its command line.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        use $crate::targets::$name::TARGET;

        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(init: TARGET.seed(stringify!($name)), |input: &[u8]| {
            (TARGET.run)(input)
        });

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            let mut files = std::env::args_os().skip(1);
            files.try_for_each(|file| std::fs::read(file).map(|input| (TARGET.run)(&input)))
        }
    };
}

#[path = "../../qs-server/src/serve/udp/qtv_request.rs"]
mod qtv_request;
#[path = "../../qs-runner/src/serve/upgrade.rs"]
mod upgrade;
