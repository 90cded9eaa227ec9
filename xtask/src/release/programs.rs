//! Builds the Rust programs of the last release's READMEs, docs and examples against today's crates,
//! and runs them.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::workspace::{Workspace, list, text};

/// The examples that need arguments, which are relative to the release's top.
const ARGUMENTS: [(&str, &[&str]); 2] =
    [("describe", &["qs-server", "demo"]), ("disassemble", &["qs-server/demo/progs.dat"])];

/// The other crates that the programs name.
const DEPENDENCIES: [&str; 2] = ["glam", "tempfile"];

pub fn run() -> Result<()> {
    let today = Workspace::at(crate::root())?;
    let Some(release) = super::unpack(&today, "old-programs")? else { return Ok(()) };
    let (options, shell) = (&compiler_options(&today)?, release.shell()?);
    let (mut passed, mut failed) = (0, Vec::new());

    // Listed first, because pages are written among them.
    for file in Vec::from_iter(WalkDir::new(&release.root).sort_by_file_name()) {
        let file = file?.into_path();
        let page = match file.extension().and_then(|it| it.to_str()) {
            Some("md") => Some(shell.read_file(&file)?).filter(|it| it.contains("```rust")),
            Some("rs") => Some(doc_comments(&shell.read_file(&file)?)),
            _ => None,
        };
        let Some(page) = page.filter(|it| it.contains("```")) else { continue };
        let name = file.strip_prefix(&release.root)?.display().to_string();
        match test_page(&shell, &file, &page, options) {
            Ok(count) => passed += count,
            Err(error) => failed.push(format!("{name}: {error}")),
        }
    }
    ensure!(passed + failed.len() > 0, "found no program in the release's docs");

    for (name, source) in release.crates.iter().flat_map(|it| &it.examples) {
        let program = release.root.join(name).with_extension(std::env::consts::EXE_EXTENSION);
        let arguments = ARGUMENTS.iter().find(|it| it.0 == name).map_or(&[][..], |it| it.1);
        let outcome = cmd!(shell, "rustc {options...} --cap-lints=allow {source} -o {program}")
            .quiet()
            .run()
            .and_then(|()| cmd!(shell, "{program} {arguments...}").ignore_stdout().quiet().run());
        match outcome {
            Ok(()) => passed += 1,
            Err(_) => failed.push(format!("the example `{name}`, for the reason above")),
        }
        shell.remove_path(program)?;
    }
    ensure!(failed.is_empty(), "programs of the last release fail:\n\n{}", failed.join("\n\n"));
    println!("All {passed} programs of the last release build and pass.");
    Ok(())
}

/// Options for `rustc` and `rustdoc` that give a program the libraries as the tests have built them.
/// A Cargo project would choose other features, and so build them all again.
fn compiler_options(today: &Workspace) -> Result<Vec<OsString>> {
    let shell = today.shell()?;
    let format = "--message-format=json-render-diagnostics";
    let messages =
        cmd!(shell, "cargo build --quiet --locked --workspace --lib --examples {format}").read()?;
    let messages: Vec<Value> =
        messages.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let mut options = vec!["--edition=2024".into(), "-L".into()];
    options.push(today.target.join("debug/deps").into());
    for name in today.libraries().map(|it| it.identifier()).chain(DEPENDENCIES.map(String::from)) {
        let built = messages.iter().filter(|it| it["target"]["name"] == name);
        let mut files = built.flat_map(|it| list(&it["filenames"])).map(text);
        let library = files.find(|it| it.ends_with(".rlib"));
        let library = library.with_context(|| format!("cargo built no `{name}`"))?;
        options.push(format!("--extern={name}={library}").into());
    }
    Ok(options)
}

/// Runs the programs in a file's Markdown, and counts them.
fn test_page(shell: &Shell, file: &Path, page: &str, options: &[OsString]) -> Result<usize> {
    // A crate's README is part of its `lib.rs`, so its paths start from there.
    let sources = file.with_file_name("src");
    let is_of_crate = file.ends_with("README.md") && sources.exists();
    let file = if is_of_crate { sources.join("README.md") } else { file.with_extension("md") };
    shell.write_file(&file, page)?;
    let top = file.ancestors().find(|it| it.join("Cargo.toml").exists());
    let _in_crate = shell.push_dir(top.context("it is in no crate")?);
    let output = cmd!(shell, "rustdoc --test {options...} {file}").ignore_status().output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
    Ok(report.lines().filter(|line| line.ends_with("... ok")).count())
}

/// The doc comments of Rust source, each line where it was.
fn doc_comments(source: &str) -> String {
    let lines = source.lines().map(|line| {
        let comment = ["///", "//!"].iter().find_map(|it| line.trim_start().strip_prefix(it));
        comment.map_or("", |it| it.strip_prefix(' ').unwrap_or(it))
    });
    Vec::from_iter(lines).join("\n")
}
