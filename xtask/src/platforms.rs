//! Type-checks the workspace for other platforms, and runs its tests in their emulators.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace::Workspace;

/// Each target, and what must compile for it.
const CHECKED: [(&str, &str); 3] = [
    ("x86_64-pc-windows-msvc", "--workspace"),
    ("aarch64-unknown-linux-gnu", "--package=qs-cli"),
    // The machine needs 64 bits, and so does all that holds one.
    (
        "wasm32-unknown-unknown",
        "--workspace --exclude=quakec-vm --exclude=qs-server --exclude=qs-client --exclude=qs-cli --exclude=qs-fuzz \
         --exclude=qs-debug --exclude=xtask",
    ),
];

pub fn check() -> Result<()> {
    let shell = Workspace::at(crate::root())?.unstable_shell()?;
    for (target, crates) in CHECKED {
        let Some(std) = standard_library(&shell, target)? else {
            crate::skip(&format!("the type check for {target}"), &no_library(target));
            continue;
        };
        let crates = crates.split(' ');
        cmd!(shell, "cargo check --quiet --locked {std...} --target={target} {crates...}").run()?;
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct Emulation {
    emulator: Emulator,
    /// What to give `cargo test`, such as `-p quakec-vm --all-features`.
    #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emulator {
    /// Windows on x86-64.
    Wine,
    /// Linux on AArch64.
    Qemu,
}

pub fn emulate(Emulation { emulator, arguments }: &Emulation) -> Result<()> {
    let (target, linker, runner, debian) = match emulator {
        Emulator::Wine => (
            "x86_64-pc-windows-gnu",
            "x86_64-w64-mingw32-gcc",
            "wine",
            "wine wine64 gcc-mingw-w64-x86-64",
        ),
        Emulator::Qemu => (
            "aarch64-unknown-linux-gnu",
            "aarch64-linux-gnu-gcc",
            "qemu-aarch64",
            "qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
        ),
    };
    let workspace = Workspace::at(crate::root())?;
    let shell = workspace.unstable_shell()?;
    let std = standard_library(&shell, target)?.with_context(|| no_library(target))?;
    // `insta` would ask Cargo, which a program under Wine cannot start.
    shell.set_var("INSTA_WORKSPACE_ROOT", &workspace.root);
    for (role, program) in [("LINKER", linker), ("RUNNER", runner)] {
        let is_installed = cmd!(shell, "{program} --version").output().is_ok();
        ensure!(is_installed, "`{program}` is missing: `apt-get install {debian}`");
        let target = target.to_uppercase().replace('-', "_");
        shell.set_var(format!("CARGO_TARGET_{target}_{role}"), program);
    }
    match emulator {
        Emulator::Wine => prepare_wine(&shell, &workspace.target.join("wine"), linker)?,
        Emulator::Qemu => shell.set_var("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu"),
    }
    Ok(cmd!(shell, "cargo test --locked {std...} --target={target} {arguments...}").run()?)
}

fn prepare_wine(shell: &Shell, folder: &Path, linker: &str) -> Result<()> {
    // Rust's library takes random bytes from a DLL that Debian 12's Wine lacks. This one only
    // forwards to an older function, and a Wine that has its own finds that first.
    let exports = folder.join("bcryptprimitives.def");
    shell.write_file(&exports, "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")?;
    let library = exports.with_extension("dll");
    cmd!(shell, "{linker} -shared {exports} -o {library}").quiet().run()?;
    shell.set_var("WINEPATH", folder);
    shell.set_var("WINEPREFIX", folder.join("prefix"));
    shell.set_var("WINEDEBUG", "-all");
    Ok(())
}

/// The options that give Cargo a standard library for a target, if the toolchain has one or its source.
fn standard_library(shell: &Shell, target: &str) -> Result<Option<&'static [&'static str]>> {
    let built = cmd!(shell, "rustc --print=target-libdir --target={target}").read()?;
    let sysroot = cmd!(shell, "rustc --print=sysroot").read()?;
    Ok(if Path::new(&built).exists() {
        Some(&[])
    } else if Path::new(&sysroot).join("lib/rustlib/src/rust/library").exists() {
        Some(&["-Zbuild-std"])
    } else {
        None
    })
}

fn no_library(target: &str) -> String {
    format!("this Rust has no library for it: `rustup target add {target}`, or install `rust-src`")
}
