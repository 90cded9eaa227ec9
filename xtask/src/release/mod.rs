//! Checks what the last release promised. Its files come from git's history.

pub mod programs;
pub mod semver;

use anyhow::Result;
use xshell::cmd;

use crate::workspace::Workspace;

/// Version 0.1.0.
const COMMIT: &str = "57b7c705090e9e63f79bc486c6c4be8c039335ea";

/// Unpacks the release for a chore, or says that the chore is skipped.
fn unpack(today: &Workspace, chore: &str) -> Result<Option<Workspace>> {
    let shell = today.shell()?;
    if cmd!(shell, "git cat-file -e {COMMIT}").output().is_err() {
        let reason = format!("this checkout lacks commit {COMMIT:.7}: `git fetch --unshallow`");
        crate::skip(&format!("`cargo xtask {chore}`"), &reason);
        return Ok(None);
    }
    let folder = today.target.join("last-release").join(chore);
    shell.remove_path(&folder)?;
    shell.create_dir(&folder)?;
    let archive = cmd!(shell, "git archive {COMMIT}").output()?.stdout;
    cmd!(shell, "tar -xf - -C {folder}").stdin(archive).quiet().run()?;
    Workspace::at(&folder).map(Some)
}
