//! `qs-cli serve` as a process, on loopback.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

struct Serving {
    child: Child,
    log: Lines<BufReader<ChildStderr>>,
}

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
    command.env("FTEHOME", env!("CARGO_TARGET_TMPDIR"));
    command.args(["serve", "-ip", "127.0.0.1"]).args(arguments);
    command
}

impl Serving {
    /// The demo, on a free port.
    fn start(arguments: &[&str]) -> Self {
        let mut command = command(&["-port", "0", "--log-format", "json"]);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Self { log: BufReader::new(child.stderr.take().unwrap()).lines(), child }
    }

    fn wait_for(&mut self, message: &str) -> serde_json::Value {
        let parse = |line: std::io::Result<String>| serde_json::from_str(&line.unwrap()).unwrap();
        self.log
            .by_ref()
            .map(parse)
            .find(|it: &serde_json::Value| it["message"] == message)
            .unwrap()
    }

    fn address(&mut self, message: &str) -> SocketAddr {
        self.wait_for(message)["address"].as_str().unwrap().parse().unwrap()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn status(server: SocketAddr) -> String {
    let (socket, mut reply) = (UdpSocket::bind("127.0.0.1:0").unwrap(), [0; 2048]);
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket.send_to(b"\xff\xff\xff\xffstatus\n", server).unwrap();
    let length = socket.recv(&mut reply).unwrap();
    String::from_utf8_lossy(&reply[..length]).into()
}

fn get(server: SocketAddr, path: &str) -> String {
    let (mut stream, mut reply) = (TcpStream::connect(server).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn it_answers_queries_obeys_its_console_and_reports_on_itself() {
    let mut serving = Serving::start(&["--metrics", "127.0.0.1:0"]);
    let (game, metrics) = (serving.address("listening"), serving.address("serving metrics"));
    assert!(status(game).contains(r"\map\atrium"));

    writeln!(serving.child.stdin.as_ref().unwrap(), "map vault\r").unwrap();
    assert_eq!(serving.wait_for("level started")["map"], "vault");
    assert!(status(game).contains(r"\map\vault"));
    assert!(get(metrics, "/health").starts_with("HTTP/1.0 200"));
    assert!(get(metrics, "/metrics").contains("\nqs_levels_total 2\n"));
    assert!(get(metrics, "/").starts_with("HTTP/1.0 404"));

    writeln!(serving.child.stdin.as_ref().unwrap(), "quit").unwrap();
    assert!(serving.child.wait().unwrap().success());
}

#[test]
fn the_demo_starts_its_own_map_only_if_nothing_else_starts_a_level() {
    let folder = tempfile::TempDir::new().unwrap();
    let data = ["--data", folder.path().to_str().unwrap()];
    let mut saving = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
    saving.args(["run", "--players", "0", "+map", "vault", "+save", "x", "+quit"]).args(data);
    assert!(saving.output().unwrap().status.success());
    for (line, map) in [
        ("+load x", "vault"),
        ("+spmap vault", "vault"),
        ("+set a 1; map vault", "vault"),
        ("+set a 1", "atrium"),
    ] {
        let mut serving = Serving::start(&[line, data[0], data[1]]);
        assert!(status(serving.address("listening")).contains(&format!(r"\map\{map}")), "{line}");
        writeln!(serving.child.stdin.as_ref().unwrap(), "quit").unwrap();
        assert!(!serving.log.any(|it| it.unwrap().contains("level started")), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn it_outlives_its_input_and_stops_cleanly_on_a_signal() {
    for signal in ["INT", "TERM"] {
        let mut serving = Serving::start(&[]);
        drop(serving.child.stdin.take());
        assert!(status(serving.address("listening")).contains(r"\map\"));
        let kill = format!("kill -{signal} {}", serving.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        serving.wait_for("stopping");
        assert!(serving.child.wait().unwrap().success());
    }
}

#[test]
fn output_that_nobody_reads_stalls_neither_the_game_nor_its_end() {
    let mut child = command(&["-port", "0", "--log-format", "json"]);
    child.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = child.spawn().unwrap();
    let mut serving = Serving { log: BufReader::new(child.stderr.take().unwrap()).lines(), child };
    let (game, words) = (serving.address("listening"), "x".repeat(900));
    let mut console = serving.child.stdin.take().unwrap();
    // Far more than a pipe holds, of text and of warnings.
    (0..300).for_each(|n| writeln!(console, "echo {words}; load {n}{words}").unwrap());
    assert!(status(game).contains(r"\map\atrium"));
    writeln!(console, "quit").unwrap();
    let report = serving.wait_for("console text was dropped: nobody read it");
    assert!(serving.child.wait().unwrap().success());

    let mut read = Vec::new();
    serving.child.stdout.take().unwrap().read_to_end(&mut read).unwrap();
    assert!(read.len() as u64 + report["bytes"].as_u64().unwrap() >= 300 * 901);
}

#[test]
fn a_port_in_use_and_a_bad_address_are_named() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let cases = [
        (
            ["-port", &address.port().to_string()].map(String::from),
            1,
            format!("cannot listen on {address}"),
        ),
        (["+sv_port", "many"].map(String::from), 1, "sv_port is `many`".into()),
        (["-ip", "no where"].map(String::from), 2, "-ip needs an address".into()),
    ];
    for (arguments, code, words) in cases {
        let output = command(&[]).args(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert!(String::from_utf8_lossy(&output.stderr).contains(&words), "{output:?}");
    }
}

#[test]
fn clients_join_it_with_no_files_and_follow_a_script() {
    let (mut serving, folder) = (Serving::start(&[]), tempfile::tempdir().unwrap());
    let address = serving.address("listening").to_string();
    let script = "0 2 request whistle\n0.5 1 console screenshot";
    std::fs::write(folder.path().join("script"), script).unwrap();
    let mut client = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
    client
        .current_dir(&folder)
        .args("client -window -width 320 -nosound --script script".split(' '));
    let output = client.args(["--seconds", "2", "+connect", &address]).output().unwrap();
    let [text, remarks] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{remarks}");
    assert!(
        text.contains("[1] player2 whistles.\n") && text.contains("[1] text \"Embers: "),
        "{text}"
    );
    assert!(remarks.starts_with("2 clients ran "), "{remarks}");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1, "downloads stay in memory");
}
