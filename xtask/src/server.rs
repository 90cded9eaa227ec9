//! The `qs-cli` that a chore runs.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct ServerChoice {
    /// Run this `qs-cli` in place of a fresh release build.
    #[arg(long, value_name = "PROGRAM")]
    server: Option<PathBuf>,
}

impl ServerChoice {
    pub fn program(&self) -> Result<PathBuf> {
        self.server.clone().map_or_else(build, Ok)
    }
}

fn build() -> Result<PathBuf> {
    let shell = Shell::new()?;
    shell.change_dir(crate::root());
    let cargo = env!("CARGO");
    let build =
        cmd!(shell, "{cargo} build --release -p qs-cli --message-format=json-render-diagnostics");
    let program = build.read()?.lines().find_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        Some(message["executable"].as_str()?.into())
    });
    program.context("cargo built no program")
}
