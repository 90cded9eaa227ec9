//! Checks each crate as a user gets it: from its package, alone, and with each feature alone.
//!
//! In the workspace, a file outside a crate's folder or a feature that another crate turns on can
//! hide a fault. `cargo package` would find the first, but compiles everything once more for it.

use anyhow::{Context, Result};
use xshell::cmd;

use crate::workspace::Workspace;

pub fn run() -> Result<()> {
    let workspace = Workspace::at(crate::root())?;
    let shell = workspace.shell()?;
    let packages = workspace.crates.iter().flat_map(|it| ["--package", &it.name]);
    cmd!(shell, "cargo package --quiet --locked --allow-dirty --no-verify {packages...}").run()?;

    let unpacked = workspace.target.join("unpacked");
    shell.remove_path(&unpacked)?;
    shell.create_dir(&unpacked)?;
    let (mut members, mut patches) = (Vec::new(), String::new());
    for it in &workspace.crates {
        let folder = format!("{}-{}", it.name, it.version);
        let package = workspace.target.join(format!("package/{folder}.crate"));
        // A package's dates are fixed, so without `-m` Cargo would take a changed file for checked.
        cmd!(shell, "tar -xmf {package} -C {unpacked}").quiet().run()?;
        patches += &format!("{} = {{ path = {folder:?} }}\n", it.name);
        members.push(folder);
    }
    // With the same versions and profiles, dependencies that have been checked are not again.
    let own = shell.read_file("Cargo.toml")?;
    let profiles = &own[own.find("\n[profile.").context("Cargo.toml has no profile")?..];
    let manifest = format!(
        "[workspace]\nresolver = \"3\"\nmembers = {members:?}\n[patch.crates-io]\n{patches}{profiles}"
    );
    shell.write_file(unpacked.join("Cargo.toml"), manifest)?;
    shell.copy_file("Cargo.lock", &unpacked)?;

    shell.change_dir(unpacked);
    shell.set_var("CARGO_TARGET_DIR", &workspace.target);
    for it in &workspace.crates {
        let features = it.features.iter().map(String::as_str).filter(|&it| it != "default");
        for feature in [""].into_iter().chain(features) {
            let name = &it.name;
            cmd!(shell, "cargo check --quiet -p {name} --no-default-features --features={feature}")
                .run()?;
        }
    }
    Ok(())
}
