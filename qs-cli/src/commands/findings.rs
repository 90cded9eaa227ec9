//! What `client`, `run --csqc` and `replay` tell of their clients.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use qs_client::{Client, Correction, Error};
use qs_server::printable;
use qs_server::recording::Folders;
use serde_json::json;

use crate::args::paths::Named;
use crate::args::source::is_clients;
use crate::output::file::OutputFile;
use crate::output::terminal::Terminal;

/// What the recordings of all of a command's clients may take of memory.
pub(crate) const TAPE_BYTES: usize = 256 << 20;
const SHOWN_CORRECTIONS: usize = 3;

#[derive(clap::Args)]
pub(crate) struct ClientReports {
    /// Write each client's mismatches, corrections and error as JSON
    #[arg(long, value_name = "FILE")]
    findings: Option<PathBuf>,
}

impl ClientReports {
    pub(crate) fn file(&self) -> Named<'_> {
        ("--findings", self.findings.as_deref())
    }

    /// Fails if a client has, or has misread a message. The recording of one that its game has stopped
    /// goes beside `record`, or else among the temporary files.
    pub(crate) fn tell(
        &self,
        clients: &[Client],
        folders: &Folders,
        record: Option<&Path>,
        terminal: &Terminal,
    ) -> Result<()> {
        let say = |text: String| {
            terminal.remark(&text.lines().map(printable).collect::<Vec<_>>().join("\n"))
        };
        let mut has_recorded = false;
        for (client, number) in clients.iter().zip(1..) {
            let findings = client.findings();
            findings
                .mismatches
                .iter()
                .for_each(|it| say(format!("mismatch: player {number}: {it}")));
            let (corrected, predicted) = (findings.corrected, findings.predicted);
            if corrected > 0 {
                say(format!(
                    "player {number}: the server corrected {corrected} of {predicted} predictions"
                ));
                // A player sees a step aside, and the distance between two sets of flags means little.
                let distance = |it: &Correction| match &it.fields[0] {
                    first if first.name == "origin" => first.distance,
                    _ => 0.0,
                };
                let mut largest: Vec<_> = findings.corrections.iter().collect();
                largest.sort_by(|one, other| distance(other).total_cmp(&distance(one)));
                let shown = if clients.len() > 4 { 0 } else { SHOWN_CORRECTIONS };
                largest.iter().take(shown).for_each(|it| say(format!("  {it}")));
            }
            let Some(error) = client.error() else {
                client
                    .was_dropped()
                    .then(|| say(format!("player {number}: the server ended the connection")));
                continue;
            };
            say(format!("error: player {number}: {error}"));
            if let Error::Game(error) = error {
                crate::output::report::tell_values(error);
            }
            let is_games = matches!(
                error,
                Error::Game(_)
                    | Error::NoFunction { .. }
                    | Error::Connection { after: Some(_), .. }
            );
            if is_games && client.tape().is_some() && !std::mem::replace(&mut has_recorded, true) {
                match keep_tape(client, folders, record, number) {
                    Ok(path) => say(format!("To see it again: qs-cli replay {}", path.display())),
                    Err(error) => say(format!("warning: {error:#}")),
                }
            }
        }
        if let Some(path) = &self.findings {
            let all = clients.iter().zip(1..).map(|(client, player): (_, u32)| {
                let error = client.error().map(ToString::to_string);
                json!({ "player": player, "findings": client.findings(), "error": error })
            });
            OutputFile::write_whole(
                path,
                format!("{:#}\n", json!(Vec::from_iter(all))).as_bytes(),
                Ok(()),
            )?;
        }
        if clients.iter().any(|it| it.error().is_some()) {
            bail!("a client has failed");
        } else if clients.iter().any(|it| !it.findings().mismatches.is_empty()) {
            bail!("CSQC does not read what the server writes");
        }
        Ok(())
    }
}

fn keep_tape(
    client: &Client,
    folders: &Folders,
    record: Option<&Path>,
    number: u32,
) -> Result<PathBuf> {
    let path = match record {
        // `client` has written its first player's there.
        Some(path) if number == 1 && is_clients(path) => return Ok(path.into()),
        Some(path) => path.with_added_extension(format!("player{number}")),
        None => {
            let file = tempfile::Builder::new().prefix("csqc-").suffix(".qsr").tempfile();
            file.context("cannot make a file for the recording")?.keep()?.1
        }
    };
    write_tape(client, folders, &path).map(|()| path)
}

pub(crate) fn write_tape(client: &Client, folders: &Folders, path: &Path) -> Result<()> {
    let (tape, mut bytes) = (client.tape().context("it has no recording")?, Vec::new());
    tape.write(folders, &mut bytes)?;
    OutputFile::write_whole(path, &bytes, Ok(()))?;
    if tape.is_cut_short() {
        bail!(
            "{} lacks its end: recordings can take {} MiB in all",
            path.display(),
            TAPE_BYTES >> 20
        );
    }
    Ok(())
}

pub(super) fn all_entered(clients: &[Client]) -> Result<()> {
    clients.iter().zip(1..).try_for_each(|(client, number): (_, u32)| {
        let phase = format!("{:?}", client.phase()).to_lowercase();
        anyhow::ensure!(
            client.has_played(),
            "player {number} did not enter the game: it was {phase}"
        );
        Ok(())
    })
}
