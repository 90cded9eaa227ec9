//! Symbolic links, which only an operator can make.

use std::path::Path;

use insta::assert_snapshot;

use crate::{Base, pk3, text};

impl Base {
    fn link(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.0.path().join(name)).unwrap();
    }

    fn pipe(&self, name: &str) {
        let made = std::process::Command::new("mkfifo").arg(self.0.path().join(name)).status();
        assert!(made.unwrap().success());
    }
}

#[test]
fn a_loose_folder_gives_the_spelling_on_disk_and_the_game_follows_its_changes() {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join("Data")).unwrap();
    let mut files = qs_assets::Files::new();
    files.add_folder(&root).unwrap();
    files.remember_listings();
    assert!(!files.contains("data/notes"));

    let folder = files.loose_folder(&root).unwrap();
    let path = folder.path("data/Notes").unwrap();
    assert_eq!(path, root.path().join("Data/Notes"));
    folder.change(&path, || std::fs::write(&path, "")).unwrap();
    assert!(files.contains("data/notes") && folder.path("DATA/NOTES").unwrap() == path);
    assert!(folder.path("../notes").is_err());
}

#[test]
fn a_link_is_followed_wherever_it_leads_and_no_further() {
    let base = Base::new();
    base.put("id1/real", "inside");
    base.put("elsewhere/maps/Deep", "folder");
    base.put("elsewhere/secret", "");
    base.link("id1/x.pk3", base.put("elsewhere/x.pk3", pk3(&[("b", "archive")])));
    base.link("id1/a", base.put("elsewhere/file", "file"));
    base.link("id1/maps", "../elsewhere/maps");
    base.link("id1/alias", "real");
    let files = base.open(&[]);
    let names = ["a", "b", "MAPS/deep", "alias"];
    assert_eq!(names.map(|name| text(&files, name)), ["file", "archive", "folder", "inside"]);
    assert_eq!(files.list("*/*"), ["maps/Deep"]);
    assert!(files.read("maps/../secret").is_err() && files.list("maps/../*").is_empty());

    let real = |name| base.0.path().join(name).canonicalize().unwrap();
    let targets = ["elsewhere/file", "elsewhere/x.pk3", "elsewhere/maps/Deep", "id1/real"];
    assert_eq!(names.map(|name| files.real_path(name).unwrap()), targets.map(real));
    let out: Vec<_> = files.links_out().into_iter().map(|link| link.unwrap().target).collect();
    assert_eq!(out, ["elsewhere/file", "elsewhere/maps", "elsewhere/x.pk3"].map(real));
}

#[test]
fn a_link_to_nothing_or_to_a_pipe_is_an_error_that_names_it() {
    let base = Base::new();
    base.put("id1/pak0.pk3", pk3(&[("maps/packed", "still read")]));
    base.pipe("pipe");
    let links = [
        ("Gone", "nowhere"),
        ("piped", "../pipe"),
        ("device", "/dev/zero"),
        ("maps", "unmounted"),
        ("gone.pk3", "nowhere"),
        ("piped.pk3", "../pipe"),
    ];
    links.iter().for_each(|(name, target)| base.link(&format!("id1/{name}"), target));
    let files = base.open(&[]);
    assert_eq!(text(&files, "maps/packed"), "still read");
    let read = |name| base.shown(files.read_if_present(name).unwrap_err());
    assert_snapshot!(["gone", "piped", "device", "maps/a"].map(read).join("\n"), @"
    /id1/Gone: a link to nowhere, which does not exist
    /id1/piped: not a plain file
    /id1/device: not a plain file
    /id1/maps: a link to unmounted, which does not exist
    ");
    assert_snapshot!(Vec::from_iter(files.passed_over().map(|it| base.shown(it))).join("\n"), @"
    /id1/Gone: a link to nowhere, which does not exist
    /id1/gone.pk3: a link to nowhere, which does not exist
    /id1/maps: a link to unmounted, which does not exist
    /id1/piped.pk3: not a plain file
    ");
    assert_eq!(files.links_out().iter().filter(|link| link.is_err()).count(), links.len());
}

#[test]
fn a_game_folder_or_a_manifest_that_cannot_be_read_is_not_taken_for_absent() {
    let base = Base::new();
    base.put("qw/b", "");
    base.link("id1", "unmounted");
    assert_eq!(base.error(&[]), "/id1: a link to unmounted, which does not exist");
    base.link("default.fmf", "pipe");
    assert_eq!(base.error(&[]), "/default.fmf: a link to pipe, which does not exist");
    base.pipe("pipe");
    assert_eq!(base.error(&[]), "/default.fmf: not a plain file");
}

#[test]
fn links_that_lead_in_circles_are_not_followed_for_ever() {
    let base = Base::new();
    base.put("id1/maps/file", "here");
    (0..100).for_each(|number| base.link(&format!("id1/{number}"), "."));
    ["a", "A"].iter().for_each(|name| base.link(&format!("id1/{name}"), "."));
    base.link("id1/maps/up", "..");
    base.link("id1/same", "maps");
    let files = base.open(&[]);
    assert_eq!(files.list("*/file"), ["maps/file", "same/file"]);
    assert!(files.list("*/".repeat(30) + "file").is_empty());
    assert_eq!(text(&files, &("a/".repeat(30) + "maps/FILE")), "here");
    assert_eq!(files.list("a/".repeat(30) + "maps/f*").len(), 1);
}
