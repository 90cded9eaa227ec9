//! One run of a server in a game folder of its own, and what it costs.

use std::fs::File;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use wait4::{ResUse, Wait4};
use xshell::Shell;

use super::crowd::{self, Crowd};
use super::hosting::{Hosting, fill_a_core, in_background};
use super::meter::Frames;
use crate::relay::loopback_socket;

const TIME_LIMIT: Duration = Duration::from_secs(300);
/// Lets FTE start without id's game data.
const MANIFEST: &str = "FTEManifestVer 1\ngame bench\nname bench\nbasegame bench\n";

/// Each of a crowd of clients joins, runs about and fires. Nexuiz makes a spectator again of one
/// that has joined before it has told its version, so each keeps asking.
const SCRIPT: &str =
    "0 every 2 all cmd join\n0 all move 320\n0 every 1 all turn 70\n0.5 all press attack\n";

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
    /// The command of qs's client.
    client: String,
}

impl Server {
    pub fn own(program: &str, mode: Mode) -> Self {
        let arguments = match mode {
            Mode::Run => "run",
            Mode::Interpreter => "run --no-jit",
            Mode::Serve => "serve -ip 127.0.0.1",
            Mode::Client => "",
        };
        Self { mode: Some(mode), ..Self::peer(program, &format!("'{program}' {arguments}")) }
    }

    pub fn peer(program: &str, command: &str) -> Self {
        Self { command: command.into(), mode: None, client: format!("'{program}' client") }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// User and system.
    pub cpu: Duration,
    pub peak_bytes: u64,
    /// A served frame's 99th percentile, and the longest.
    pub frames: [Duration; 2],
    /// The longest that a player went without a packet.
    pub gap: Duration,
}

impl Cost {
    pub fn min(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.min(other.cpu),
            peak_bytes: self.peak_bytes.min(other.peak_bytes),
            ..self
        }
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
    pub hosting: Option<Hosting>,
    /// What tells DarkPlaces and qs which game it is.
    pub switch: Option<&'static str>,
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
        let (base, port) = (folder.path(), free_port()?);
        self.lay_out(&shell, base)?;
        if server.mode == Some(Mode::Client) {
            return self.play_clients(&shell, base, server, port);
        }

        let is_served = self.hosting.is_some()
            || self.players > 0 && matches!(server.mode, None | Some(Mode::Serve));
        let company = match self.hosting {
            Some(Hosting::FullCore) => return self.play_on_a_full_core(base, server),
            Some(Hosting::Match { clients: 0 }) => Company::Meter(None),
            Some(Hosting::Match { clients: count }) => {
                let arguments = format!("--protocol darkplaces --players {count}");
                Company::Meter(Some(self.clients(base, server, port, &arguments)))
            }
            Some(Hosting::LevelChanges) => Company::Crowd(Crowd::new(1, port)?.impatient()),
            None if is_served => Company::Crowd(Crowd::new(self.players, port)?),
            None => Company::None,
        };
        let level = self.level(base, &server.command, is_served.then_some(port));
        measure(&shell, base, level, company, server.mode.is_none())
    }

    /// Measures the clients, and not their server.
    fn play_clients(
        &self,
        shell: &Shell,
        base: &Path,
        server: &Server,
        port: u16,
    ) -> Result<Outcome> {
        let Self { map, players, seconds, .. } = self;
        let dialect = if self.is_darkplaces { "--dialect darkplaces" } else { "" };
        let serve = format!("{} serve {dialect} -ip 127.0.0.1 -port {port}", server.command);
        let _game =
            in_background(self.start(base, &serve).args(["+exec", "before.cfg", "+map", map]))?;
        let arguments = format!("{dialect} --players {players} --seconds {seconds}");
        measure(shell, base, self.clients(base, server, port, &arguments), Company::None, false)
    }

    fn play_on_a_full_core(&self, base: &Path, server: &Server) -> Result<Outcome> {
        let pinned = format!("taskset --cpu-list 0 {}", server.command);
        let (count, share) = fill_a_core(|| Ok(self.level(base, &pinned, Some(free_port()?))))?;
        let cpu = Duration::from_secs_f64(share / count as f64);
        let output = format!("{count} took {:.0}% of it", share * 100.0);
        Ok(Outcome { cost: Cost { cpu, ..Cost::default() }, wall: cpu, output })
    }

    fn start(&self, base: &Path, program: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("exec {program} \"$@\""), "sh"]).args(self.switch);
        command.arg("-basedir").arg(base).args(["-game", "bench"]);
        command.envs(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, base)));
        command
    }

    fn clients(&self, base: &Path, server: &Server, port: u16, arguments: &str) -> Command {
        let mut command =
            self.start(base, &format!("{} 127.0.0.1:{port} {arguments}", server.client));
        command.arg("--script").arg(base.join("script"));
        command
    }

    /// With no `port`, its players are the server's own.
    fn level(&self, base: &Path, program: &str, port: Option<u16>) -> Command {
        let mut command = self.start(base, program);
        if let Some(port) = port {
            command.args(["-port", &port.to_string(), "+set", "sv_mapcheck", "0"]);
        }
        match (self.players, port) {
            (0, _) => &mut command,
            (_, Some(_)) => command.args(["+set", "sv_maxrate", crowd::RATE]),
            (players, None) => command.args(["--players", &players.to_string()]),
        };
        // Without the second setting FTE spends a random time on making a key.
        command.args("+set sv_public 0 +set net_enable_dtls 0 +exec before.cfg".split(' '));
        command.args(["+map", self.map, "+exec", "after.cfg"]);
        command
    }

    fn lay_out(&self, shell: &Shell, base: &Path) -> Result<()> {
        let game = base.join("bench");
        shell.write_file(base.join("script"), SCRIPT)?;
        if self.switch.is_some() {
            shell.create_dir(base.join("data"))?;
        }
        for (file, name) in &self.files {
            shell.create_dir(game.join(name).parent().unwrap_or(&game))?;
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

fn free_port() -> Result<u16> {
    Ok(loopback_socket()?.local_addr()?.port())
}

/// What goes on while a server runs.
enum Company {
    None,
    Crowd(Crowd),
    /// Its frames are timed, and this command's clients play.
    Meter(Option<Command>),
}

fn measure(
    shell: &Shell,
    base: &Path,
    mut command: Command,
    company: Company,
    is_peer: bool,
) -> Result<Outcome> {
    let log = File::create(base.join("log"))?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);

    let (started, mut child) = (Instant::now(), command.spawn()?);
    let end = attend(&mut child, company);
    if end.is_err() {
        child.kill()?;
        child.wait()?;
    }
    let (wall, bytes) = (started.elapsed(), shell.read_binary_file(base.join("log"))?);
    let output = String::from_utf8_lossy(&bytes).into_owned();
    match end {
        // FTE now and then crashes as it exits. A peer is judged by what it has printed.
        Ok((status, cost)) if status.success() || is_peer => Ok(Outcome { cost, wall, output }),
        Ok((status, _)) => bail!("the server ended with {status}:\n{output}"),
        Err(error) => bail!("{error}:\n{output}"),
    }
}

/// Waits for a server to end, and meanwhile plays on it.
fn attend(server: &mut Child, mut company: Company) -> Result<(ExitStatus, Cost)> {
    let (started, mut frames) = (Instant::now(), Frames::of(server.id()));
    let _clients = match &mut company {
        Company::Meter(Some(clients)) => Some(in_background(clients)?),
        _ => None,
    };
    loop {
        if let Some(ResUse { status, rusage }) = server.try_wait4()? {
            let (cpu, peak_bytes) = (rusage.utime + rusage.stime, rusage.maxrss);
            let gap = if let Company::Crowd(it) = company { it.gap() } else { Duration::ZERO };
            return Ok((status, Cost { cpu, peak_bytes, frames: frames.slowest(), gap }));
        }
        ensure!(started.elapsed() < TIME_LIMIT, "the server still ran after {TIME_LIMIT:?}");
        match &mut company {
            Company::None => std::thread::sleep(Duration::from_millis(20)),
            Company::Crowd(crowd) => crowd.play_a_round()?,
            Company::Meter(_) => frames.sample(),
        }
    }
}
