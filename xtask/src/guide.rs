//! Runs the commands of the guide, and holds them to what it says that they print.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::root;

/// These install the program, or wait for a person.
const NOT_RUN: [&str; 2] = ["cargo install", "qs-cli serve"];

#[derive(clap::Args)]
pub struct Options {
    /// The `qs-cli` to run.
    #[arg(long, default_value = "target/debug/qs-cli")]
    server: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let shell = Shell::new()?;
    let (scratch, server) = (shell.create_temp_dir()?, options.server.canonicalize()?);
    let (demo, folder) = (root().join(crate::quakec::DEMO), scratch.path());
    cmd!(shell, "cp -r {demo} {folder}/mymod").run()?;
    shell.change_dir(folder);
    let own = server.parent().context("the program has no folder")?.display();
    shell.set_var("PATH", format!("{own}:{}", shell.var("PATH")?));

    let guide = shell.read_file(root().join("docs/guide.md"))?;
    let blocks = Vec::from_iter(guide.split("```").skip(1).step_by(2));
    let mut count = 0;
    for (index, block) in blocks.iter().enumerate() {
        let script =
            block.strip_prefix("sh\n").filter(|it| !NOT_RUN.iter().any(|start| it.contains(start)));
        let Some(script) = script.map(|it| format!("exec 2>&1\n{it}")) else { continue };
        let output = cmd!(shell, "sh -ec {script}").ignore_status().quiet().output()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let promised =
            blocks.get(index + 1).and_then(|it| it.strip_prefix("text\n")).unwrap_or_default();
        let mut lines = printed.lines();
        let is_as_promised = promised.lines().all(|line| lines.any(|it| it == line));
        let status = i32::from(promised.contains("FAILED"));
        ensure!(
            is_as_promised && output.status.code() == Some(status),
            "{block}\nended with {}, and printed:\n{printed}",
            output.status
        );
        count += 1;
    }
    ensure!(count > 0, "the guide has no commands");
    println!("The guide's {count} blocks of commands do as it says.");
    Ok(())
}
