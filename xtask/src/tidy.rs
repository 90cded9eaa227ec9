//! Tests of the repository itself: the invariants of `docs/design/architecture.md` that no compiler checks.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;
use xshell::{Shell, cmd};

use crate::root;

/// Each crate that ships, and the others that it may use.
const LAYERS: [(&str, &[&str]); 9] = [
    ("quakec-vm", &[]),
    ("qs-visibility", &[]),
    ("qs-network", &[]),
    ("qs-animation", &[]),
    ("qs-collision", &[]),
    ("qs-assets", &["qs-collision", "qs-visibility"]),
    ("qs-runner", &["qs-animation", "qs-network"]),
    ("qs-client", &["qs-client", "qs-network", "qs-server", "quakec-vm"]),
    ("qs-debug", &["qs-client", "qs-server", "quakec-vm"]),
];

fn cargo(arguments: &str) -> String {
    let (shell, cargo, arguments) = (Shell::new().unwrap(), env!("CARGO"), arguments.split(' '));
    cmd!(shell, "{cargo} {arguments...} --locked").read().unwrap()
}

/// Each file of the repository that has this extension, and its text.
fn files(extension: &str) -> Vec<(PathBuf, String)> {
    let is_ours = |entry: &walkdir::DirEntry| {
        !["target", "node_modules", ".git"].iter().any(|name| entry.file_name() == *name)
    };
    let paths = walkdir::WalkDir::new(root()).into_iter().filter_entry(is_ours);
    let paths = paths.filter_map(|entry| Some(entry.ok()?.into_path()));
    let wanted = paths.filter(|path| path.extension().is_some_and(|it| it == extension));
    let files: Vec<_> =
        wanted.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty());
    files
}

#[test]
fn a_crate_uses_only_the_layers_below_it() {
    let metadata: Value =
        serde_json::from_str(&cargo("metadata --no-deps --format-version 1")).unwrap();
    for (name, allowed) in LAYERS {
        let mut packages = metadata["packages"].as_array().unwrap().iter();
        let package = packages.find(|package| package["name"] == name).unwrap();
        let ours =
            package["dependencies"].as_array().unwrap().iter().filter(|it| it["path"].is_string());
        let used: BTreeSet<_> = ours.map(|it| it["name"].as_str().unwrap()).collect();
        assert_eq!(Vec::from_iter(used), allowed, "{name}");
    }
}

#[test]
fn every_source_file_says_what_it_is_for() {
    for (path, text) in files("rs") {
        assert!(text.starts_with("//! "), "{} has no first line of docs", path.display());
    }
}

#[test]
fn unsafe_code_is_only_in_the_machines_core() {
    let allowed =
        ["quakec-vm/src/exec", "quakec-vm/src/memory/block.rs", file!()].map(|it| root().join(it));
    for (path, text) in files("rs") {
        let is_unsafe = ["unsafe {", "unsafe fn", "unsafe impl"].iter().any(|it| text.contains(it));
        assert!(!is_unsafe || allowed.iter().any(|it| path.starts_with(it)), "{}", path.display());
    }
}

#[test]
fn every_link_in_the_docs_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    let mut broken = Vec::new();
    for (path, text) in files("md") {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        // Those with a colon are to the web, or to a Rust item.
        for link in links.filter(|link| !link.contains(':')) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let text = std::fs::read_to_string(&target).unwrap_or_default();
            let mut headings = text.lines().filter(|line| line.starts_with('#'));
            if !target.exists() || !wanted.is_empty() && !headings.any(|it| anchor(it) == wanted) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
