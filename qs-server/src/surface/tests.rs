//! The table agrees with itself, and with the code that looks names up without a handle.

use std::path::Path;

use super::*;

#[test]
fn a_name_has_one_row_unless_a_second_says_what_it_lacks() {
    for kind in Kind::ALL {
        let rows = kind.rows();
        for entry in kind.entries() {
            let has = |row: &&&Row| row.names().any(|name| name.eq_ignore_ascii_case(entry.name));
            let statuses: Vec<_> = rows.iter().filter(has).map(|row| row.status).collect();
            let is_partial = statuses == [Status::Implemented, Status::Unsupported];
            assert!(statuses.len() == 1 || is_partial, "{entry}");
            assert_eq!(Some(&entry.row.status), statuses.last(), "{entry}");
            assert_eq!(kind.find(entry.name.as_bytes()), Some(entry));
            assert!(entry.row.status == Status::Implemented || !entry.row.note.is_empty());
        }
    }
}

#[test]
fn no_variable_warns_at_its_default() {
    for known in DEFINITIONS {
        let entry = Kind::Variable.unsupported(known.name.as_bytes());
        assert!(entry.is_none_or(|it| it.row.is_harmless(known.default.as_bytes())), "{entry:?}");
    }
}

#[test]
fn only_the_console_takes_a_name_in_any_case() {
    assert!(Kind::Variable.unsupported(b"SV_MinPing").is_some());
    assert!(Kind::Hook.unsupported(b"VersionChat").is_some());
    assert!(Kind::Hook.unsupported(b"versionchat").is_none());
}

/// The text of each source file under a folder, up to its tests.
fn sources(path: &Path) -> String {
    if path.is_dir() {
        let files = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let is_wanted =
            |path: &Path| path.file_stem().is_some_and(|it| it != "tests" && it != "surface");
        return files.filter(|path| is_wanted(path)).map(|path| sources(&path)).collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
    text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
}

#[test]
fn each_name_that_the_server_looks_up_has_a_row() {
    let code = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let mut count = 0;
    for (kind, call) in [(Kind::Field, "field"), (Kind::Global, "global"), (Kind::Hook, "function")]
    {
        for machine in ["vm", "machine"] {
            for rest in code.split(&format!("{machine}.{call}(\"")).skip(1) {
                let name = rest.split('"').next().unwrap();
                assert!(kind.find(name.as_bytes()).is_some(), "{name}");
                count += 1;
            }
        }
    }
    assert!(count > 0);
}

#[test]
fn the_engine_reads_or_publishes_each_variable_that_is_not_the_games() {
    let code = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let words: Vec<_> =
        code.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it)).collect();
    let read: Vec<_> = words
        .iter()
        .filter_map(|it| {
            ["ENGINE.", "DARKPLACES.", "DP."]
                .iter()
                .find_map(|start| it.strip_prefix(start))?
                .split('.')
                .next()
        })
        .collect();
    let unread = DEFINITIONS.iter().chain(darkplaces::DEFINITIONS).filter(|it| {
        !read.contains(&it.name)
            && !it.flags.contains(VarFlags::SERVERINFO)
            && !it.description.ends_with("For the game's own use.")
            && Kind::Variable.unsupported(it.name.as_bytes()).is_none()
    });
    assert_eq!(unread.map(|it| it.name).collect::<Vec<_>>(), [""; 0]);
}
