//! Compiles the project's QuakeC with Debian's `fteqcc`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::generated::Files;
use crate::root;

pub const DEMO: &str = "qs-server/demo";
pub const FIXTURES: &str = "qs-server/tests/programs";

/// Each is planted in the demo's CSQC.
const CLIENT_BUGS: [(&str, (&str, &str)); 5] = [
    ("short", ("self.embers = readshort();", "self.embers = 0;")),
    ("long", ("self.embers = readshort();", "self.embers = readshort() + readbyte();")),
    ("mistyped", ("self.angles_y = readangle();", "self.angles_y = readbyte();")),
    ("hasty", ("wish * input_timelength;", "wish * input_timelength * 2;")),
    ("crashing", ("if (self == player)", "if (player.embers) readbyte();\nif (self == player)")),
];

/// The demo's programs, maps and sounds.
pub fn demo() -> Result<Files> {
    let mut files = [crate::maps::demo(), crate::sounds::demo()].concat();
    let source = root().join(DEMO).join("src");
    files.push(("progs.dat".into(), compile(&[&source], None, &[])?));
    files.push(("csprogs.dat".into(), compile(&[&source], Some("client"), &[])?));
    Ok(files)
}

/// A program for each `.qc` file of the server's tests, and the demo with bugs planted.
pub fn fixtures() -> Result<Files> {
    let (folder, headers) = (root().join(FIXTURES), root().join("conformance/lib"));
    let mut files = Files::new();
    for source in Shell::new()?.read_dir(&folder)? {
        if let Some(name) = source.file_name().and_then(|name| name.to_str()?.strip_suffix(".qc")) {
            files.push((format!("{name}.dat"), compile(&[&headers, &folder], Some(name), &[])?));
        }
    }
    let forgotten = [("resend(self, SEND_ORIGIN);", ""), ("resend(self, SEND_EMBERS);", "")];
    let forgetful = compile(&[&root().join(DEMO).join("src")], None, &forgotten)?;
    files.push(("forgetful.dat".into(), forgetful));
    let source = root().join(DEMO).join("src");
    let burn = ("resend(self, SEND_EMBERS);", "if (self.embers == 2) self.think();");
    let [program, lines] = compile_with_lines(&[&source], None, &[burn])?;
    files.extend([("burning.dat".into(), program), ("burning.lno".into(), lines)]);
    files.push(("demo.lno".into(), compile_with_lines(&[&source], None, &[])?[1].clone()));
    for name in ["lacking", "probing", "skimming"] {
        let program =
            compile(&[&root().join(DEMO).join("src"), &folder.join("csqc")], Some(name), &[])?;
        files.push((format!("{name}.csprogs.dat"), program));
    }
    for (name, bug) in CLIENT_BUGS {
        let program = compile(&[&root().join(DEMO).join("src")], Some("client"), &[bug])?;
        files.push((format!("{name}.csprogs.dat"), program));
    }
    Ok(files)
}

/// Compiles one source file from `folders`, or with `None` their `progs.src`, after
/// replacing pieces of text by `changes`.
fn compile(folders: &[&Path], only: Option<&str>, changes: &[(&str, &str)]) -> Result<Vec<u8>> {
    compile_with_lines(folders, only, changes).map(|[program, _]| program)
}

/// As [`compile`], and gives the line numbers too.
fn compile_with_lines(
    folders: &[&Path],
    only: Option<&str>,
    changes: &[(&str, &str)],
) -> Result<[Vec<u8>; 2]> {
    let shell = Shell::new()?;
    // The compiler leaves files of its own beside the sources, so it gets a copy.
    let scratch = shell.create_temp_dir()?;
    for folder in folders {
        shell
            .read_dir(folder)?
            .iter()
            .filter(|file| file.is_file())
            .try_for_each(|file| shell.copy_file(file, scratch.path()))?;
    }
    shell.change_dir(scratch.path());
    for file in shell.read_dir(".")?.iter().filter(|_| !changes.is_empty()) {
        let text = shell.read_file(file)?;
        shell.write_file(
            file,
            changes.iter().fold(text, |text, (old, new)| text.replace(old, new)),
        )?;
    }
    if let Some(name) = only {
        shell.write_file("progs.src", format!("progs.dat\n{name}.qc\n"))?;
    }
    let output = cmd!(shell, "fteqcc")
        .ignore_status()
        .output()
        .context("compiling QuakeC needs Debian's package `fteqcc`")?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // A test declares globals and fields that only the server uses.
    let objects = |line: &str| line.contains("warning:") && !line.contains("no references");
    ensure!(output.status.success() && !log.lines().any(objects), "fteqcc objects:\n{log}");
    let program = shell.read_binary_file("progs.dat");
    let program = program.with_context(|| format!("fteqcc wrote nothing:\n{log}"))?;
    Ok([program, shell.read_binary_file("progs.lno").unwrap_or_default()])
}
