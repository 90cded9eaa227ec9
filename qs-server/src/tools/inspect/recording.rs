//! What is in a recording, as far as can be told without playing it.

use serde_json::Value;

use super::sheet::{Sheet, text};
use crate::console::is_engine_rule;
use crate::console::journal::{Effect, Subject};
use crate::recording::Recording;
use crate::recording::format::{Entry, Lookup};

/// The most rows of a list. A long game's text could fill memory.
const MAX_ROWS: usize = 100_000;

pub(super) fn describe(recording: &Recording) -> Sheet {
    let (start, mut sheet) = (&recording.start, Sheet::new("recording"));
    sheet.fact("version", recording.version).fact("server", &start.engine[..]);
    match recording.players() {
        Some(players) => sheet.fact("command", "run").fact("players", players),
        None => sheet.fact("command", "serve"),
    };
    sheet.fact("seed", start.seed).fact("demo", start.demo);
    if let Some(base) = &start.base {
        sheet.fact("basedir", text(base));
        sheet.fact("games", Value::from_iter(start.games.iter().map(text)));
    }
    sheet.fact("frames", recording.frames()).fact("seconds", recording.length().as_secs_f64());
    sheet.fact("cut_short", recording.is_cut_short());
    if let Some(error) = recording.error() {
        sheet.fact("error", error);
    }

    let mut console: Vec<_> = start.command_line.iter().map(|it| [0.into(), text(it)]).collect();
    let (mut frame, mut files, mut written, mut connects) = (1_u64, vec![], vec![], vec![]);
    for entry in recording.entries() {
        let (list, number, words) = match entry {
            Entry::Frame { .. } => {
                frame += 1;
                continue;
            }
            Entry::Console(line) if !line.is_empty() => (&mut console, frame, line),
            Entry::Operator { effect: Effect { subject, name, texts: [text, ..] }, .. } => {
                match subject {
                    Subject::Command | Subject::Info => (&mut console, frame, text),
                    Subject::Variable { .. } if is_engine_rule(&name) && name != b"cl_warncmd" => {
                        (&mut console, frame, [name, text].join(&b' '))
                    }
                    _ => continue,
                }
            }
            Entry::Disk(file) if !file.contents.is_empty() => {
                (&mut written, file.contents.len() as u64, file.name)
            }
            Entry::Connect { from, .. } => (&mut connects, frame, from.into()),
            Entry::Written { name, bytes } => (&mut written, bytes.len() as u64, name),
            Entry::File { lookup: Lookup::Read, name, answer: Some((bytes, _)) } => {
                (&mut files, bytes, name)
            }
            _ => continue,
        };
        if list.len() < MAX_ROWS {
            list.push([number.into(), text(words)]);
        }
    }
    sheet.list("console", ["frame", "text"], console).show();
    sheet.list("connects", ["frame", "address"], connects);
    sheet.list("files", ["bytes", "name"], files);
    sheet.list("data", ["bytes", "name"], written);
    sheet
}
