//! Chores of the workspace. Run `cargo xtask --help`.

#![forbid(unsafe_code)]

mod bench;
mod damage;
mod fuzz;
mod generated;
mod guide;
mod join;
mod maps;
mod packages;
mod platforms;
mod quakec;
mod relay;
mod release;
mod running;
mod server;
mod sounds;
#[cfg(test)]
mod tidy;
mod wire;
mod workspace;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

use generated::Freshness;

/// Chores of the qs workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Rebuild the demo's program (with Debian's fteqcc), its maps and its sounds.
    Demo(Freshness),
    /// Rebuild the programs of the server's tests (with Debian's fteqcc).
    Fixtures(Freshness),
    /// Rebuild the manual's lists of builtins and of the engine's other names, and the QuakeC header.
    Builtins(Freshness),
    /// Rebuild the maps of the conformance cases.
    Maps(Freshness),
    /// Time a release build, alone or beside other servers.
    Bench(bench::Options),
    /// Give a release build damaged copies of the demo's files.
    Damage(damage::Options),
    /// Have FTE's client join a release build, for each case of `conformance/wire`.
    Wire(wire::Options),
    /// Have DarkPlaces' client play Nexuiz on a release build.
    Join(join::Options),
    /// Run the fuzz targets (with cargo-fuzz).
    Fuzz(fuzz::Options),
    /// Run the commands of the guide (with Debian's fteqcc and lcov).
    Guide(guide::Options),
    /// Type-check each crate from its package: alone, and with each feature.
    Packages,
    /// Check that the changelog lists each break of the last release's API (with cargo-semver-checks).
    Semver,
    /// Run the programs of the last release's docs and examples with today's crates.
    OldPrograms,
    /// Type-check for Windows, AArch64 and wasm32.
    Platforms,
    /// Run tests for Windows under Wine, or for AArch64 under qemu.
    Emulate(platforms::Emulation),
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::Demo(freshness) => {
            freshness.apply("demo", &root().join(quakec::DEMO), quakec::demo()?)
        }
        Chore::Fixtures(freshness) => {
            freshness.apply("fixtures", &root().join(quakec::FIXTURES), quakec::fixtures()?)
        }
        Chore::Builtins(freshness) => {
            let page = ("builtins.md".into(), qs_server::builtins_page().into());
            let header = ("builtins.qh".into(), qs_server::builtins_header().into());
            let surface = ("engine.md".into(), qs_server::surface_page().into());
            let csqc = ("csqc-builtins.md".into(), qs_client::builtins_page().into());
            freshness.apply("builtins", &root().join("docs"), vec![page, header, surface, csqc])
        }
        Chore::Maps(freshness) => {
            freshness.apply("maps", &root().join("conformance"), maps::grids())
        }
        Chore::Bench(options) => bench::run(&options),
        Chore::Damage(options) => damage::run(&options),
        Chore::Wire(options) => wire::run(&options),
        Chore::Join(options) => join::run(&options),
        Chore::Fuzz(options) => fuzz::run(&options),
        Chore::Guide(options) => guide::run(&options),
        Chore::Packages => packages::run(),
        Chore::Semver => release::semver::run(),
        Chore::OldPrograms => release::programs::run(),
        Chore::Platforms => platforms::check(),
        Chore::Emulate(emulation) => platforms::emulate(&emulation),
    }
}

/// Names a check that cannot run here. `.ci/run` repeats these lines at its end.
fn skip(check: &str, reason: &str) {
    println!("SKIPPED: {check}, because {reason}");
}

/// The top of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
