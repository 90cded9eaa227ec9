//! One run of a server in a game folder of its own, and what it costs.

use std::fs::File;
use std::net::UdpSocket;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use wait4::{ResUse, Wait4};
use xshell::Shell;

use super::crowd::{self, Crowd};

const TIME_LIMIT: Duration = Duration::from_secs(300);
/// Lets FTE start without id's game data.
const MANIFEST: &str = "FTEManifestVer 1\ngame bench\nname bench\nbasegame bench\n";

/// Each of a crowd of clients joins, runs about and fires.
const SCRIPT: &str =
    "0 all cmd join\n0 all move 320\n0 every 1 all turn 70\n0.5 all press attack\n";

/// A way to run qs.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Run,
    Interpreter,
    Serve,
    /// Its clients, beside a server that is not measured.
    Client,
}

#[derive(Clone)]
pub struct Server {
    /// For a shell.
    pub command: String,
    /// `None` for a peer.
    mode: Option<Mode>,
}

impl Server {
    pub fn own(program: &str, mode: Mode) -> Self {
        let arguments = match mode {
            Mode::Run => "run",
            Mode::Interpreter => "run --no-jit",
            Mode::Serve => "serve -ip 127.0.0.1",
            Mode::Client => "",
        };
        Self { command: format!("'{program}' {arguments}"), mode: Some(mode) }
    }

    pub fn peer(command: &str) -> Self {
        Self { command: command.into(), mode: None }
    }
}

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system.
    pub cpu: Duration,
    pub peak_bytes: u64,
}

impl Cost {
    pub fn min(self, other: Self) -> Self {
        Self { cpu: self.cpu.min(other.cpu), peak_bytes: self.peak_bytes.min(other.peak_bytes) }
    }
}

pub struct Outcome {
    pub cost: Cost,
    pub wall: Duration,
    /// All that the server printed.
    pub output: String,
}

#[derive(Clone, Default)]
pub struct Scene {
    pub map: &'static str,
    /// Each with its name in the game folder.
    pub files: Vec<(PathBuf, String)>,
    pub players: u8,
    /// Console text to run before the map, and after it.
    pub before: String,
    pub after: String,
    /// For a crowd of clients: how long they play, and whether their game is for DarkPlaces.
    pub seconds: u32,
    pub is_darkplaces: bool,
}

impl Scene {
    /// A program of `bench/`, on one of the conformance maps.
    pub fn of(program: PathBuf, map: &'static str) -> Self {
        let name = format!("maps/{map}.bsp");
        let own = (crate::root().join("conformance").join(&name), name);
        Self { map, files: vec![(program, "progs.dat".into()), own], ..Self::default() }
    }

    pub fn play(&self, server: &Server) -> Result<Outcome> {
        let shell = Shell::new()?;
        let folder = shell.create_temp_dir()?;
        let base = folder.path();
        self.lay_out(&shell, base)?;

        let start = |arguments: &str| {
            let mut command = Command::new("sh");
            command.args(["-c", &format!("exec {} {arguments} \"$@\"", server.command), "sh"]);
            command.arg("-basedir").arg(base).args(["-game", "bench"]);
            command.envs(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, base)));
            command
        };
        if server.mode == Some(Mode::Client) {
            return self.play_clients(&shell, base, start);
        }
        let mut command = start("");
        let mut crowd = None;
        if self.players > 0 && matches!(server.mode, None | Some(Mode::Serve)) {
            let port = crowd.insert(Crowd::new(self.players)?).port().to_string();
            command.args(["-port", &port, "+set", "sv_mapcheck", "0"]);
            command.args(["+set", "sv_maxrate", crowd::RATE]);
        } else if self.players > 0 {
            command.args(["--players", &self.players.to_string()]);
        }
        // Without the second setting FTE spends a random time on making a key.
        command.args("+set sv_public 0 +set net_enable_dtls 0 +exec before.cfg".split(' '));
        command.args(["+map", self.map, "+exec", "after.cfg"]);
        Self::measure(&shell, base, command, crowd, server.mode.is_none())
    }

    /// The clients' game is on loopback, with the same files.
    fn play_clients(
        &self,
        shell: &Shell,
        base: &Path,
        start: impl Fn(&str) -> Command,
    ) -> Result<Outcome> {
        let Self { map, players, seconds, is_darkplaces, .. } = self;
        let port = UdpSocket::bind("127.0.0.1:0")?.local_addr()?.port();
        let dialect = if *is_darkplaces { "--dialect darkplaces" } else { "" };
        let mut server = start(&format!("serve {dialect} -ip 127.0.0.1 -port {port}"));
        server.args(["+exec", "before.cfg", "+map", map]);
        let mut server =
            server.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        shell.write_file(base.join("script"), SCRIPT)?;
        let mut clients = start(&format!(
            "client 127.0.0.1:{port} {dialect} --players {players} --seconds {seconds}"
        ));
        clients.arg("--script").arg(base.join("script"));
        let outcome = Self::measure(shell, base, clients, None, false);
        server.kill()?;
        server.wait()?;
        outcome
    }

    fn measure(
        shell: &Shell,
        base: &Path,
        mut command: Command,
        crowd: Option<Crowd>,
        is_peer: bool,
    ) -> Result<Outcome> {
        let log = File::create(base.join("log"))?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);

        let (started, mut child) = (Instant::now(), command.spawn()?);
        let end = attend(&mut child, crowd);
        if end.is_err() {
            child.kill()?;
            child.wait()?;
        }
        let (wall, bytes) = (started.elapsed(), shell.read_binary_file(base.join("log"))?);
        let output = String::from_utf8_lossy(&bytes).into_owned();
        match end {
            // FTE now and then crashes as it exits. A peer is judged by what it has printed.
            Ok(ResUse { status, rusage }) if status.success() || is_peer => {
                let cost = Cost { cpu: rusage.utime + rusage.stime, peak_bytes: rusage.maxrss };
                Ok(Outcome { cost, wall, output })
            }
            Ok(end) => bail!("the server ended with {}:\n{output}", end.status),
            Err(error) => bail!("{error}:\n{output}"),
        }
    }

    fn lay_out(&self, shell: &Shell, base: &Path) -> Result<()> {
        let game = base.join("bench");
        shell.create_dir(game.join("maps"))?;
        for (file, name) in &self.files {
            // An archive is too large to copy for each run, and only an archive may be a link out.
            if name.ends_with(".pk3") {
                symlink(file, game.join(name))?;
            } else {
                shell.copy_file(file, game.join(name))?;
            }
        }
        shell.write_file(game.join("before.cfg"), &self.before)?;
        shell.write_file(game.join("after.cfg"), &self.after)?;
        // DarkPlaces reads its command line only when told to.
        let defaults = if self.is_darkplaces { "exec default.cfg\n" } else { "" };
        shell.write_file(game.join("quake.rc"), format!("{defaults}stuffcmds\n"))?;
        Ok(shell.write_file(base.join("default.fmf"), MANIFEST)?)
    }
}

/// Waits for a server to end, and meanwhile plays on it.
fn attend(server: &mut Child, mut crowd: Option<Crowd>) -> Result<ResUse> {
    let started = Instant::now();
    loop {
        if let Some(end) = server.try_wait4()? {
            return Ok(end);
        }
        ensure!(started.elapsed() < TIME_LIMIT, "the server still ran after {TIME_LIMIT:?}");
        match &mut crowd {
            Some(crowd) => crowd.play_a_round()?,
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }
}
