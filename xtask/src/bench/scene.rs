//! One run of a server in a game folder of its own, and the CPU time that it takes.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use wait4::Wait4;
use xshell::Shell;

const TIME_LIMIT_SECONDS: u32 = 300;
/// Lets FTE start without id's game data.
const MANIFEST: &str = "FTEManifestVer 1\ngame bench\nname bench\nbasegame bench\n";

pub struct Scene {
    pub program: PathBuf,
    /// One of the conformance maps, unless `outside` is given.
    pub map: &'static str,
    /// Somebody else's file that is or holds the map, and its name in the game folder.
    pub outside: Option<(PathBuf, String)>,
    pub players: u32,
    /// Console text to run before the map.
    pub config: String,
}

impl Scene {
    /// The CPU time of `server`, a shell command, and all that it printed.
    pub fn play(&self, server: &str) -> Result<(Duration, String)> {
        let shell = Shell::new()?;
        let folder = shell.create_temp_dir()?;
        let base = folder.path();
        shell.change_dir(base);
        let map = format!("maps/{}.bsp", self.map);
        shell.create_dir("bench/maps")?;
        let own = (crate::root().join("conformance").join(&map), map);
        let (file, name) = self.outside.as_ref().unwrap_or(&own);
        let place = base.join("bench").join(name);
        // An archive is too large to copy for each run, and only an archive may be a link out.
        if place.extension().is_some_and(|extension| extension == "pk3") {
            std::os::unix::fs::symlink(file, place)?;
        } else {
            shell.copy_file(file, place)?;
        }
        shell.copy_file(&self.program, "bench/progs.dat")?;
        shell.write_file("bench/bench.cfg", &self.config)?;
        // DarkPlaces reads its command line only when told to.
        shell.write_file("bench/quake.rc", "stuffcmds\n")?;
        shell.write_file("default.fmf", MANIFEST)?;

        let mut command = Command::new("sh");
        let script =
            format!("exec timeout --foreground -s KILL {TIME_LIMIT_SECONDS} {server} \"$@\"");
        command.args(["-c", &script, "sh"]);
        if self.players > 0 {
            command.args(["--players", &self.players.to_string()]);
        }
        command.arg("-basedir").arg(base).args(["-game", "bench"]);
        // Without the second setting FTE spends a random time on making a key.
        command.args("+set sv_public 0 +set net_enable_dtls 0 +exec bench.cfg".split(' '));
        command.args(["+map", self.map]);
        command.envs(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, base)));
        let log = File::create(base.join("log"))?;
        let end =
            command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?.wait4()?;

        let output = String::from_utf8_lossy(&shell.read_binary_file("log")?).into_owned();
        ensure!(end.status.success(), "the server ended with {}:\n{output}", end.status);
        Ok((end.rusage.utime + end.rusage.stime, output))
    }
}
