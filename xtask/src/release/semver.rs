//! Compares the libraries' API with the last release's, and their breaks with the changelog's list.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use xshell::cmd;

use crate::workspace::Workspace;

/// The table's heading, under the changelog's `## Unreleased`.
const HEADING: &str = "### Breaks of the Rust API";
/// What a suggested row has in its last cell.
const BLANK: &str = "HOW TO UPGRADE";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Break {
    library: String,
    lint: String,
    item: String,
}

impl Break {
    fn new(library: &str, lint: &str, item: &str) -> Self {
        Self { library: library.into(), lint: lint.into(), item: item.into() }
    }
}

pub fn run() -> Result<()> {
    let today = Workspace::at(crate::root())?;
    let Some(release) = super::unpack(&today, "semver")? else { return Ok(()) };
    let shell = today.shell()?;
    let is_installed = cmd!(shell, "cargo semver-checks --version").output().is_ok();
    ensure!(is_installed, "`cargo install --locked cargo-semver-checks` first");
    let listed = listed(&shell.read_file("CHANGELOG.md")?)?;

    let (before, after) = (document(&release, &today)?, document(&today, &today)?);
    let mut found = BTreeSet::new();
    for old in release.libraries() {
        let name = &old.name;
        let Some(new) = today.libraries().find(|it| it.name == *name) else {
            found.insert(Break::new(name, "crate_missing", name));
            continue;
        };
        // The tool reads features only where it builds the docs itself.
        let lost = old.features.iter().filter(|it| !new.features.contains(it));
        found.extend(lost.map(|it| Break::new(name, "feature_missing", it)));

        let (before, after) = (&before[name], &after[name]);
        let output = cmd!(shell, "cargo semver-checks --release-type=minor --color=never")
            .args(["--baseline-rustdoc".as_ref(), before.as_path()])
            .args(["--current-rustdoc".as_ref(), after.as_path()])
            .ignore_status()
            .output()?;
        let report = String::from_utf8_lossy(&output.stdout);
        let breaks = reported(name, &report);
        ensure!(
            output.status.code() == Some(if breaks.is_empty() { 0 } else { 100 }),
            "cargo-semver-checks failed on {name}:\n{report}{}",
            String::from_utf8_lossy(&output.stderr)
        );
        println!("{name}: {} breaks", breaks.len());
        found.extend(breaks);
    }
    compare(&found, &listed)
}

/// Has rustdoc describe each library. The tool would check all dependencies afresh for each one.
fn document(workspace: &Workspace, today: &Workspace) -> Result<BTreeMap<String, PathBuf>> {
    let (shell, target) = (today.unstable_shell()?, today.unstable_target());
    shell.change_dir(&workspace.root);
    shell.set_var(
        "RUSTDOCFLAGS",
        "-Zunstable-options --output-format=json --document-private-items \
         --document-hidden-items --cap-lints=allow",
    );
    let is_today = workspace.root == today.root;
    let mut command = cmd!(shell, "cargo doc --quiet --locked --no-deps --lib --all-features");
    for library in workspace.libraries() {
        command = command.args(["--package", &library.name]);
        if !is_today {
            // Cargo tells builds in one folder apart by their profile, and not by their workspace.
            let profile = format!("profile.dev.package.{}.codegen-units=7", library.name);
            command = command.args(["--config", &profile]);
        }
    }
    command.quiet().run()?;

    let kept = shell.create_dir(target.join(if is_today { "api" } else { "released-api" }))?;
    let mut files = BTreeMap::new();
    for library in workspace.libraries() {
        let file = format!("{}.json", library.identifier());
        // Both workspaces write to the same place, and Cargo writes again only what is missing.
        std::fs::rename(target.join("doc").join(&file), kept.join(&file))?;
        files.insert(library.name.clone(), kept.join(file));
    }
    Ok(files)
}

/// The breaks in a report of `cargo semver-checks`.
fn reported(library: &str, report: &str) -> Vec<Break> {
    let path = format!("{}::", library.replace('-', "_"));
    let mut breaks = Vec::new();
    for section in report.split("--- failure ").skip(1) {
        let lint = section.split(':').next().unwrap_or_default();
        let places = section.lines().skip_while(|&line| line != "Failed in:").skip(1);
        for line in places.map_while(|line| line.strip_prefix("  ")) {
            breaks.push(Break::new(library, lint, &without_place(line).replace(&path, "")));
        }
    }
    breaks
}

/// Drops the file and line, which change with every edit.
fn without_place(line: &str) -> &str {
    let before = line.split_once(".rs:").map(|it| it.0);
    let item = before.and_then(|it| it.rsplit_once(" in ").or(it.rsplit_once(" at ")));
    item.map_or(line, |it| it.0.trim_end_matches(" previously").trim_end_matches(','))
}

/// The breaks that the changelog allows.
fn listed(changelog: &str) -> Result<BTreeSet<Break>> {
    let unreleased = changelog.split("\n## ").find(|it| it.starts_with("Unreleased"));
    let lines = unreleased.unwrap_or_default().lines().skip_while(|&line| line != HEADING).skip(1);
    let section = lines.take_while(|line| !line.starts_with('#'));
    let mut breaks = BTreeSet::new();
    for row in section.filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.trim_matches('|').splitn(4, '|').map(str::trim).collect();
        let [library, lint, items, upgrade] = cells[..].try_into().ok().with_context(|| {
            format!("CHANGELOG.md: a row needs a crate, a lint, items and an upgrade step: {row}")
        })?;
        ensure!(![BLANK, ""].contains(&upgrade), "CHANGELOG.md: say how to upgrade in {row}");
        let [library, lint] = [library, lint].map(|it| it.trim_matches('`'));
        breaks.extend(items.split('`').skip(1).step_by(2).map(|it| Break::new(library, lint, it)));
    }
    Ok(breaks)
}

fn compare(found: &BTreeSet<Break>, listed: &BTreeSet<Break>) -> Result<()> {
    let mut faults = Vec::new();
    if !found.is_subset(listed) {
        faults.push(format!(
            "Undo these breaks, or add these rows to CHANGELOG.md under `{HEADING}`.\n\
             Fill in the last cell. Split a row whose items need different steps.\n\n{}",
            rows(found.difference(listed), &format!(" {BLANK} |"))
        ));
    }
    if !listed.is_subset(found) {
        let stale = rows(listed.difference(found), "");
        faults
            .push(format!("Take these items out of CHANGELOG.md: they are not broken.\n\n{stale}"));
    }
    if !faults.is_empty() {
        bail!("the changelog does not match the API\n\n{}", faults.join("\n"));
    }
    println!("CHANGELOG.md lists all {} breaks.", found.len());
    Ok(())
}

fn rows<'a>(breaks: impl Iterator<Item = &'a Break>, end: &str) -> String {
    let breaks = Vec::from_iter(breaks);
    let row = |alike: &[&Break]| {
        let items = Vec::from_iter(alike.iter().map(|it| format!("`{}`", it.item))).join(", ");
        format!("| `{}` | `{}` | {items} |{end}\n", alike[0].library, alike[0].lint)
    };
    breaks.chunk_by(|a, b| (&a.library, &a.lint) == (&b.library, &b.lint)).map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = "
--- failure struct_missing: pub struct removed or renamed ---

Description:
A publicly-visible struct cannot be imported by its prior path.

Failed in:
  struct qs_network::wire::Looks, previously in file qs-network/src/wire/looks.rs:40
  struct qs_network::wire::Motion, previously in file qs-network/src/wire/looks.rs:9

--- failure method_parameter_count_changed: pub method parameter count changed ---

Failed in:
  qs_network::Changes::spawned now takes 2 parameters instead of 1, in qs-network/src/changes.rs:7

--- warning function_must_use_added: function #[must_use] added ---

Failed in:
  function qs_network::harmless in qs-network/src/lib.rs:1
";

    fn found() -> BTreeSet<Break> {
        reported("qs-network", REPORT).into_iter().collect()
    }

    fn changelog(section: &str, upgrade: &str) -> String {
        let rows = rows(found().iter(), &format!(" {upgrade} |"));
        format!("# Changelog\n\n## {section}\n\n{HEADING}\n\n| Crate |\n| --- |\n{rows}")
    }

    #[test]
    fn an_unlisted_break_fails_with_the_row_that_would_allow_it() {
        insta::assert_snapshot!(compare(&found(), &BTreeSet::new()).unwrap_err(), @r"
        the changelog does not match the API

        Undo these breaks, or add these rows to CHANGELOG.md under `### Breaks of the Rust API`.
        Fill in the last cell. Split a row whose items need different steps.

        | `qs-network` | `method_parameter_count_changed` | `Changes::spawned now takes 2 parameters instead of 1` | HOW TO UPGRADE |
        | `qs-network` | `struct_missing` | `struct wire::Looks`, `struct wire::Motion` | HOW TO UPGRADE |
        ");
    }

    #[test]
    fn a_row_counts_only_with_an_upgrade_step_and_before_the_release() -> Result<()> {
        assert_eq!(listed(&changelog("Unreleased", "Use `a | b`."))?, found());
        assert_eq!(listed(&changelog("0.1.0", "Rename it."))?, BTreeSet::new());
        assert!(listed(&changelog("Unreleased", BLANK)).is_err());
        assert!(listed(&changelog("Unreleased", "")).is_err());
        Ok(())
    }

    #[test]
    fn a_listed_item_that_is_not_broken_fails() {
        assert!(compare(&found(), &found()).is_ok());
        let error = compare(&BTreeSet::new(), &found()).unwrap_err().to_string();
        assert!(error.contains("not broken") && error.contains("`struct wire::Looks`"), "{error}");
    }
}
