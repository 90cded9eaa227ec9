//! Has FTE's client join a server, and compares what it prints with what it printed on FTE's.

mod case;

use std::fs::File;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bstr::{BString, ByteSlice};
use xshell::Shell;

use crate::relay::{Relay, loopback_socket};
use crate::running::Running;
use crate::server::ServerChoice;
use case::Case;

/// The client draws with Mesa's software renderer, and needs no display.
const CLIENT_ARGUMENTS: &str = "-noupdates -nohome -nosound -nostdin -nodumpstack \
    -window -width 320 -height 200 +set vid_renderer egl_headless";
const CLIENT_ENVIRONMENT: [(&str, &str); 3] =
    [("EGL_PLATFORM", "surfaceless"), ("LIBGL_ALWAYS_SOFTWARE", "1"), ("LP_NUM_THREADS", "0")];
const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Options {
    /// The cases to run, if not all.
    cases: Vec<String>,
    /// FTE's OpenGL client.
    #[arg(long, value_name = "PROGRAM")]
    client: PathBuf,
    /// Lose this percentage of datagrams, delay and double some more, and run the cases that converge.
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..100))]
    loss: u32,
    /// Decides which datagrams.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    server: ServerChoice,
}

pub fn run(options: &Options) -> Result<()> {
    let mut cases = Case::named(&options.cases)?;
    cases.retain(|case| options.loss == 0 || case.converges());
    ensure!(!cases.is_empty(), "none of these cases converges under loss");
    let server = options.server.program()?;
    let mut failed = 0;
    for case in &cases {
        match play(case, &server, options).and_then(|lines| case.compare(&lines)) {
            Ok(()) => println!("ok   {}", case.name),
            Err(error) => {
                println!("FAIL {}: {error:#}", case.name);
                failed += 1;
            }
        }
    }
    ensure!(failed == 0, "{failed} of {} cases failed", cases.len());
    Ok(())
}

/// Gives the client's lines up to `T end`.
fn play(case: &Case, server: &Path, options: &Options) -> Result<Vec<BString>> {
    let deadline = Instant::now() + Duration::from_secs(if options.loss == 0 { 60 } else { 180 });
    let folder = Shell::new()?.create_temp_dir()?;
    let [server_base, client_base] = ["server", "client"].map(|name| folder.path().join(name));
    case.lay_out(&server_base, &client_base)?;

    let mut address = loopback_socket()?.local_addr()?;
    let arguments = format!("-ip {} -port {} +exec case.cfg", address.ip(), address.port());
    let arguments = format!("{arguments} +map {}", case.map());
    let mut server = Process::start(Command::new(server).arg("serve"), &server_base, &arguments)?;
    while !answers(address)? {
        server.check(deadline)?;
    }
    let relay = (options.loss > 0)
        .then(|| Relay::start(address, options.loss, Duration::ZERO, options.seed));
    let relay = relay.transpose()?;
    address = relay.as_ref().map_or(address, Relay::address);

    let arguments = format!("{CLIENT_ARGUMENTS} +exec case.cfg +connect {address}");
    let mut command = Command::new(&options.client);
    let mut client = Process::start(command.envs(CLIENT_ENVIRONMENT), &client_base, &arguments)?;
    loop {
        let lines = client.lines()?;
        if lines.iter().any(|line| line == "T end") {
            return Ok(lines);
        }
        server.check(deadline + POLL)?;
        client.check(deadline)?;
        std::thread::sleep(POLL);
    }
}

fn answers(server: SocketAddr) -> Result<bool> {
    let socket = loopback_socket()?;
    socket.set_read_timeout(Some(POLL))?;
    socket.send_to(b"\xff\xff\xff\xffgetchallenge\n", server)?;
    Ok(socket.recv(&mut [0; 2048]).is_ok())
}

/// One end, which is killed when this is dropped.
struct Process {
    child: Running,
    log: PathBuf,
}

impl Process {
    fn start(command: &mut Command, base: &Path, arguments: &str) -> Result<Self> {
        let log = base.with_extension("log");
        let output = File::create(&log)?;
        command.arg("-basedir").arg(base).args(["-game", case::GAME]);
        command.args(arguments.split(' '));
        command.envs(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, base)));
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let child = command.spawn();
        let program = command.get_program().display();
        Ok(Self { child: Running(child.with_context(|| format!("cannot start {program}"))?), log })
    }

    fn lines(&self) -> Result<Vec<BString>> {
        Ok(std::fs::read(&self.log)?.lines().map(plain).collect())
    }

    /// Fails if it has ended, or its time is up.
    fn check(&mut self, deadline: Instant) -> Result<()> {
        let trouble = match self.child.0.try_wait()? {
            Some(status) => format!("ended with {status}"),
            None if Instant::now() > deadline => "ran out of time".into(),
            None => return Ok(()),
        };
        let (name, lines) = (self.log.file_stem().unwrap_or_default().display(), self.lines()?);
        let last = bstr::join("\n    ", &lines[lines.len().saturating_sub(5)..]);
        bail!("the {name} {trouble}, after:\n    {}", last.as_bstr())
    }
}

/// A line without a terminal's colours.
pub fn plain(line: &[u8]) -> BString {
    let mut parts = line.split_str("\x1b[");
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| part.split_once_str("m").map_or(part, |(_, text)| text));
    bstr::concat([first].into_iter().chain(rest)).trim_ascii_end().into()
}
