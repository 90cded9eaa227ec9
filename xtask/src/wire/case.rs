//! A case of `conformance/wire`: its two game folders, and what its client must print.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bstr::{BString, ByteSlice};
use walkdir::WalkDir;
use xshell::Shell;

pub const GAME: &str = "probe";

pub struct Case {
    pub name: String,
    source: String,
}

fn conformance(folder: &str) -> PathBuf {
    crate::root().join("conformance").join(folder)
}

/// Turns off all by which FTE would reach anybody but its peer.
fn offline() -> Vec<String> {
    let masters = ["", "qw", "q2", "q3"]
        .map(|kind| (1..=8).map(move |number| format!("net_{kind}masterextra{number}")));
    let hosts = ["net_ice_broker", "sv_port_natpmp", "sv_port_rtc", "cl_download_mapsrc"];
    let hosts = masters.into_iter().flatten().chain(hosts.map(String::from));
    let switches = ["sv_public", "net_ice_allowstun", "net_ice_allowturn", "net_ice_allowmdns"];
    let switches = switches.map(|name| format!("set {name} 0"));
    hosts.map(|name| format!("set {name} \"\"")).chain(switches).collect()
}

impl Case {
    /// With no name, every case.
    pub fn named(names: &[String]) -> Result<Vec<Self>> {
        let (shell, folder) = (Shell::new()?, conformance("wire"));
        let stem = |file: &PathBuf| Some(file.file_name()?.to_str()?.strip_suffix(".qc")?.into());
        let all: Vec<_> = shell.read_dir(&folder)?.iter().filter_map(stem).collect();
        let read = |name: &String| {
            let source = shell.read_binary_file(folder.join(format!("{name}.qc")))?;
            Ok(Self { name: name.clone(), source: source.to_str_lossy().into() })
        };
        if names.is_empty() { &all } else { names }.iter().map(read).collect()
    }

    fn file(&self, suffix: &str) -> PathBuf {
        conformance("wire").join(format!("{}.{suffix}", self.name))
    }

    /// The values of the lines `// KEY: VALUE`.
    fn settings(&self, key: &'static str) -> impl Iterator<Item = &str> {
        let lines = self.source.lines().filter_map(|line| line.strip_prefix("// "));
        lines.filter_map(move |line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()))
    }

    pub fn converges(&self) -> bool {
        self.settings("converges").eq(["yes"])
    }

    pub fn map(&self) -> &str {
        self.settings("map").next().unwrap_or("rooms")
    }

    /// The client gets no file of the game, and downloads what it needs.
    pub fn lay_out(&self, server: &Path, client: &Path) -> Result<()> {
        let shell = Shell::new()?;
        let server_settings = "deathmatch 1; maxclients 8".to_owned();
        let client_settings = "name visitor; cl_maxfps 60; cl_idlefps 60; cl_yieldcpu 1";
        let client_settings =
            format!("{client_settings}; con_notifylines 0\n{}", offline().join("\n"));
        for (base, mut config, key) in
            [(server, server_settings, "cfg"), (client, client_settings, "client")]
        {
            config.extend(self.settings(key).flat_map(|line| ["\n", line]));
            shell.write_file(base.join(GAME).join("case.cfg"), config + "\n")?;
            let manifest = format!("FTEManifestVer 1\ngame {GAME}\nname {GAME}\nbasegame {GAME}\n");
            shell.write_file(base.join("default.fmf"), manifest)?;
        }
        let maps = shell.create_dir(server.join(GAME).join("maps"))?;
        for file in shell.read_dir(conformance("maps"))? {
            shell.copy_file(file, &maps)?;
        }
        for folder in self.settings("data").map(|it| crate::root().join(it)) {
            for file in WalkDir::new(&folder).into_iter().flatten().filter(|it| it.path().is_file())
            {
                let name = file.path().strip_prefix(&folder)?;
                shell.write_file(server.join(GAME).join(name), std::fs::read(file.path())?)?;
            }
        }
        for program in ["progs.dat", "csprogs.dat"] {
            shell.copy_file(self.file(program), server.join(GAME).join(program))?;
        }
        Ok(())
    }

    pub fn compare(&self, printed: &[BString]) -> Result<()> {
        let expected = Shell::new()?.read_binary_file(self.file("expected"))?;
        let mut expected = expected.lines().map(ByteSlice::as_bstr);
        let mut got = printed.iter().map(|line| line.as_bstr()).filter(|it| it.starts_with(b"T "));
        loop {
            match (expected.next(), got.next()) {
                (None, None) => return Ok(()),
                (expected, got) if expected == got => {}
                (expected, got) => bail!("\n    expected {expected:?}\n    got      {got:?}"),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_passes_on_its_own_lines_and_on_no_others() -> Result<()> {
        let cases = Case::named(&[])?;
        assert!(cases.iter().any(Case::converges) && !cases.iter().all(Case::converges));
        for case in cases {
            let expected = std::fs::read(case.file("expected"))?;
            let mut lines: Vec<BString> = expected.lines().map(BString::from).collect();
            lines.insert(0, "chatter".into());
            case.compare(&lines)?;
            assert!(case.compare(&lines[..lines.len() - 1]).is_err());
            lines[1].push(b'!');
            assert!(case.compare(&lines).is_err());
        }
        Ok(())
    }
}
