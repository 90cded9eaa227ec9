//! Chores of the workspace. Run `cargo xtask --help`.

#![forbid(unsafe_code)]

mod bench;
mod damage;
mod fuzz;
mod generated;
mod maps;
mod quakec;
mod server;
mod sounds;
#[cfg(test)]
mod tidy;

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
    /// Run the fuzz targets (with cargo-fuzz).
    Fuzz(fuzz::Options),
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
            freshness.apply("builtins", &root().join("docs"), vec![page, header, surface])
        }
        Chore::Maps(freshness) => {
            freshness.apply("maps", &root().join("conformance"), maps::grids())
        }
        Chore::Bench(options) => bench::run(&options),
        Chore::Damage(options) => damage::run(&options),
        Chore::Fuzz(options) => fuzz::run(&options),
    }
}

/// The top of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
