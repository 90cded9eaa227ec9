//! Runs the targets of `fuzz/` under `cargo fuzz`.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Options {
    /// The targets to run. Without any, all of them, in turn.
    targets: Vec<String>,
    /// How long each one runs.
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(crate::root());
    // A build that is quick to repeat after a fix.
    for (name, value) in [("LTO", "off"), ("OPT_LEVEL", "2"), ("INCREMENTAL", "true")] {
        shell.set_var(format!("CARGO_PROFILE_RELEASE_{name}"), value);
    }
    let all = cmd!(shell, "cargo fuzz list").read().context("`cargo install cargo-fuzz` first")?;
    let all: Vec<_> = all.lines().map(String::from).collect();
    let time = format!("-max_total_time={}", options.seconds);
    for target in if options.targets.is_empty() { &all } else { &options.targets } {
        // Counting coverage makes the code several times slower than a release build.
        let limits = [&time, "-timeout=20", "-rss_limit_mb=1024"];
        cmd!(shell, "cargo fuzz run --sanitizer none --codegen-units 16 {target} -- {limits...}")
            .run()?;
    }
    Ok(())
}
