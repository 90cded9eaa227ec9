//! Generated files that are committed: writing them, or checking that they are fresh.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::Shell;

/// Each file's path within its folder, and its bytes.
pub type Files = Vec<(String, Vec<u8>)>;

#[derive(clap::Args)]
pub struct Freshness {
    /// Write nothing, and fail if a committed file differs from what would be written.
    #[arg(long)]
    check: bool,
}

impl Freshness {
    pub fn apply(&self, chore: &str, folder: &Path, mut files: Files) -> Result<()> {
        files.retain(|(name, bytes)| {
            !std::fs::read(folder.join(name)).is_ok_and(|old| old == *bytes)
        });
        let names: Vec<_> = files.iter().map(|(name, _)| name.as_str()).collect();
        ensure!(
            !self.check || names.is_empty(),
            "stale in {}: {}; run `cargo xtask {chore}`",
            folder.display(),
            names.join(", ")
        );
        for (name, bytes) in &files {
            Shell::new()?.write_file(folder.join(name), bytes)?;
            eprintln!("wrote {name}");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_fails_on_a_missing_or_changed_file_and_writes_nothing() -> Result<()> {
        let folder = Shell::new()?.create_temp_dir()?;
        let apply = |check, byte| {
            Freshness { check }.apply("demo", folder.path(), vec![("a/b".into(), vec![byte])])
        };
        assert!(apply(true, 1).is_err());
        apply(false, 1)?;
        assert!(apply(true, 2).unwrap_err().to_string().ends_with("a/b; run `cargo xtask demo`"));
        apply(true, 1)
    }
}
