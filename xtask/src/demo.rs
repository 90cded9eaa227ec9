//! Builds the files of the embedded demo.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::generated::Files;

pub const FOLDER: &str = "qs-server/demo";

pub fn build() -> Result<Files> {
    let mut files = crate::maps::demo();
    files.push(("progs.dat".into(), compile()?));
    Ok(files)
}

fn compile() -> Result<Vec<u8>> {
    let shell = Shell::new()?;
    // The compiler leaves files of its own beside the sources, so it gets a copy.
    let scratch = shell.create_temp_dir()?;
    for source in shell.read_dir(crate::root().join(FOLDER).join("src"))? {
        shell.copy_file(source, scratch.path())?;
    }
    shell.change_dir(scratch.path());
    let output = cmd!(shell, "fteqcc")
        .ignore_status()
        .output()
        .context("the demo needs Debian's package `fteqcc`")?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success() && !log.contains("warning:"), "fteqcc objects:\n{log}");
    shell.read_binary_file("progs.dat").with_context(|| format!("fteqcc wrote nothing:\n{log}"))
}
