//! A finding's subject without what an unrelated edit, or another checkout, would change.
//!
//! Baselines store these, so a change here needs a new version of their format.

use std::path::Path;

use qs_assets::Files;

use super::FindingKind;

pub(super) fn subject(kind: FindingKind, subject: &str, files: &Files) -> String {
    match kind {
        FindingKind::Stopped | FindingKind::BadCode | FindingKind::ServerWarning => {
            without_places(&without_numbers(subject))
        }
        FindingKind::BadFile | FindingKind::OutsideLink => from_base(subject, files),
        _ => subject.to_owned(),
    }
}

/// A message's numbers are those of lines, entities and addresses. One within a name stays.
fn without_numbers(message: &str) -> String {
    let is_gap = |it: char| it.is_whitespace() || "(),:;'\"".contains(it);
    let is_number = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).is_ok(),
        None => word.contains(|it: char| it.is_ascii_digit()) && word.parse::<f64>().is_ok(),
    };
    let pieces = message.split_inclusive(is_gap).flat_map(|piece| {
        let (word, gap) = piece.split_at(piece.trim_end_matches(is_gap).len());
        [if is_number(word) { "#" } else { word }, gap]
    });
    pieces.collect()
}

/// Drops what follows a function's name in a stack, which also depends on whether there is a `.lno`.
fn without_places(message: &str) -> String {
    let is_place = |it: &str| [":#", "statement #", "line #"].iter().any(|end| it.ends_with(end));
    let mut pieces = message.split(" (");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(')') {
            Some((inside, rest)) if is_place(inside) => kept += rest,
            _ => kept.extend([" (", piece]),
        }
    }
    kept
}

/// A path on disk, from its game folder's name on.
fn from_base(path: &str, files: &Files) -> String {
    let bases = files.game_paths().filter_map(Path::parent);
    let within = bases.filter_map(|base| Path::new(path).strip_prefix(base).ok()?.to_str());
    within.min_by_key(|it| it.len()).unwrap_or(path).replace(std::path::MAIN_SEPARATOR, "/")
}

#[test]
fn a_message_keeps_its_names_and_loses_its_numbers_and_places() {
    let stable = |text| subject(FindingKind::ServerWarning, text, &Files::new());
    for place in ["(a.qc:12)", "(line 3)", "(b.qc, statement 90)", "(statement 7)"] {
        let warning = format!("entity 41 does not exist in think2 {place}");
        let stable = subject(FindingKind::ServerWarning, &warning, &Files::new());
        assert_eq!(stable, "entity # does not exist in think2");
    }
    assert_eq!(stable("e1m1.ent:7: '1 -2.5 0' at 0x1f"), "e1m1.ent:#: '# # #' at #");
    assert_eq!(stable("entity 3 (nan) has gun/1.wav"), "entity # (nan) has gun/1.wav");
}
