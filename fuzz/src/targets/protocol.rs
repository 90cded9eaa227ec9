//! A whole server's protocol, with two clients that send what they like and one that behaves.

use std::net::SocketAddr;
use std::time::Duration;

use bstr::ByteSlice;
use qs_server::recording::{Recorder, Recording};
use qs_server::serve::Server;
use qs_server::tools::Replay;
use qs_server::{Jit, demo};

use crate::fixtures::DIVIDER;
use crate::{Target, play};

/// The input is a list of deeds. The first byte of each says what is done, and by whom.
/// Whatever they are, the game must go on, the third client must still be answered, and the
/// recording must replay.
pub const TARGET: Target = Target { run, seeds };

const MOST_DEEDS: usize = 48;
const OUTSIDE: &[u8] = &[255; 4];
const EXTENSIONS: &[u8] = b"\n0x58455446 0x60008405\n0x32455446 0x7c\n";
const BYSTANDER: usize = 2;

#[derive(Default)]
struct Client {
    sequence: u32,
    /// The second word of its next packet.
    acknowledgement: u32,
    challenge: Vec<u8>,
    answers: usize,
    is_netquake: bool,
}

struct Lan {
    server: Server,
    now: Duration,
    clients: [Client; 3],
}

fn address(client: usize) -> SocketAddr {
    SocketAddr::from(([192, 0, 2, client as u8], 27001))
}

impl Lan {
    fn datagram(&mut self, client: usize, parts: &[&[u8]]) {
        self.server.handle(self.now, address(client), &parts.concat());
    }

    /// Sends a packet whose header is right, but for any bits in `flags`.
    fn packet(&mut self, client: usize, flags: u32, payload: &[u8]) {
        let Client { sequence, acknowledgement, is_netquake, .. } = &mut self.clients[client];
        *sequence += 1;
        if *is_netquake {
            let packet = super::client::unreliable(*sequence, payload);
            return self.datagram(client, &[&packet]);
        }
        let header = [*sequence | flags, *acknowledgement].map(u32::to_le_bytes).concat();
        self.datagram(client, &[&header, &[1, 0], payload]);
    }

    fn line(&mut self, client: usize, text: &[u8]) {
        let start = if self.clients[client].is_netquake { &b"\x04"[..] } else { b"\x05\0\x04" };
        self.packet(client, 0, &[start, text, b"\0"].concat());
    }

    fn step(&mut self, is_heard: bool) {
        self.now += Duration::from_millis(30);
        assert!(self.server.step(self.now), "a client stopped the server");
        while let Some((to, datagram)) = self.server.poll_transmit() {
            let client = &mut self.clients[(0..3).find(|&it| address(it) == to).unwrap()];
            match datagram {
                _ if !is_heard && to != address(BYSTANDER) => {}
                [255, 255, 255, 255, b'c', challenge @ ..] => {
                    let challenge = challenge.strip_prefix(b"hallenge ").unwrap_or(challenge);
                    client.challenge = challenge.split_str("\0").next().unwrap().into();
                }
                [255, 255, 255, 255, ..] | [_] => {}
                _ if client.is_netquake => {
                    let stuffed = datagram.split_once_str("cmd ").map(|it| it.1.lines().filter(|it| it.contains(&b' ')));
                    client.challenge.extend(stuffed.into_iter().flatten().flat_map(|line| [b"\x04", line.strip_prefix(b"cmd ").unwrap_or(line), b"\0"].concat()));
                }
                _ => {
                    let first = u32::from_le_bytes(*datagram.first_chunk().unwrap());
                    client.acknowledgement = client.acknowledgement & 1 << 31 ^ first;
                    client.answers += 1;
                }
            }
        }
    }

    /// NetQuake's handshake, with `rest` after the answer to its challenge.
    fn knock(&mut self, client: usize, rest: &[u8]) {
        self.clients[client] = Client { is_netquake: true, ..Client::default() };
        self.datagram(client, &[b"\x80\0\0\x0c\x01QUAKE\0\x03"]);
        self.step(true);
        let answer = [&self.clients[client].challenge, rest].concat();
        let header = [9 << 16 | (answer.len() + 8) as u32 & 0xffff, 0].map(u32::to_be_bytes);
        self.datagram(client, &[header.as_flattened(), &answer]);
        self.step(true);
    }

    /// Info that starts with a backslash is DarkPlaces'.
    fn connect(&mut self, client: usize, rest: &[u8]) {
        let is_netquake = rest.starts_with(b"\\");
        let [ask, connect, gap] = match is_netquake {
            true => ["getchallenge", r"connect\protocol\darkplaces 3\protocols\DP7\challenge\", ""],
            false => ["getchallenge\n", "connect 28 1 ", " "],
        }
        .map(str::as_bytes);
        self.clients[client] = Client { is_netquake, ..Client::default() };
        self.datagram(client, &[OUTSIDE, ask]);
        self.step(true);
        let challenge = self.clients[client].challenge.clone();
        self.datagram(client, &[OUTSIDE, connect, &challenge, gap, rest]);
        self.step(true);
    }

    fn enter(&mut self, client: usize) {
        let lines = match self.clients[client].is_netquake {
            true => &["name a", "prespawn", "spawn", "begin"][..],
            false => &["new", "enablecsqc", "prespawn 1", "", "spawn 1", "", "begin 1"],
        };
        for line in lines {
            self.line(client, line.as_bytes());
            self.step(true);
        }
    }
}

fn run(input: &[u8]) {
    let console = "maxclients 3; rcon_password \"\"; allow_download 1; sv_listen_dp 1; sv_listen_nq 1; map atrium";
    let tape = tempfile::NamedTempFile::new().unwrap();
    let recorder = Recorder::new("fuzz.qsr", tape.reopen().unwrap());
    let server = Server::recorded(play::game(demo::files(), console), 7, recorder).unwrap().unwrap();
    let mut lan = Lan { server, now: Duration::ZERO, clients: Default::default() };
    lan.connect(BYSTANDER, &[b"\"\\name\\bystander\"", EXTENSIONS].concat());
    let deeds = input.split_str(DIVIDER).filter_map(<[u8]>::split_first);
    for (&deed, bytes) in deeds.take(MOST_DEEDS) {
        let client = usize::from(deed >> 5 & 1);
        match deed.to_ascii_lowercase() {
            b'o' => lan.datagram(client, &[OUTSIDE, bytes]),
            b'c' => lan.connect(client, bytes),
            b'k' => lan.knock(client, bytes),
            b'e' => lan.enter(client),
            b'l' => lan.line(client, bytes),
            b'p' => lan.packet(client, 0, bytes),
            b'r' => lan.packet(client, 1 << 31, bytes),
            b'w' => lan.now += Duration::from_millis(100) * bytes.len().min(10) as u32,
            b'm' => lan.server.console("changelevel vault"),
            _ => lan.datagram(client, &[bytes]),
        }
        lan.line(BYSTANDER, b"");
        lan.step(deed != b'w');
    }
    let before = lan.clients[BYSTANDER].answers;
    for _ in 0..4 {
        lan.now += Duration::from_millis(250);
        lan.line(BYSTANDER, b"");
        lan.step(true);
    }
    assert!(lan.clients[BYSTANDER].answers > before, "the bystander is no longer answered");
    lan.server.finish().unwrap();

    let recording = Recording::open(tape.path()).unwrap();
    let mut replay = Replay::new(recording, demo::files()).unwrap().with_jit(Jit::Off);
    while replay.step() {}
    replay.finish().unwrap();
}

const LINES: &str = "say hi; say_team \"a b\"; setinfo name x; setinfo rate 1; kill; pings; pause; \
    serverinfo; god; noclip; give 1 1; download maps/atrium.bsp; nextdl 0; stopdownload; rate 9000; \
    msg 1; new; soundlist 1 0; modellist 1 0; ptrack 1; join; observe; disablecsqc; drop; \
    color 1 2; playermodel a; rate_burstsize 1; sv_startdownload; demolist; download demos/a.mvd";
const QUERIES: &str = "status 31; getinfo x; getstatus x; ping; getchallenge; rcon x status; k";
const MESSAGES: [&[u8]; 6] = [
    b"\x03\0\0\xff\x01\0\x02\0\x03\0\x90\x01\0\0\0\0\x03\x01\x0d\0\x0d\0\x0d",
    b"\x51\x02\0\0\x80\x3f\x01text\0\x04\x01\0\x08\x02\0\0\0\x07ab\0whistle\0",
    b"\x06\0\0\0\x43\0\0\0\x43\0\0\0\x42",
    b"\x52abcd123456789012123456789012\x01\x80\x01",
    b"\x03\x09\0\0\0\0\0\xa0\x3fangles\x90\x01\0\0\0\0\x01\0\0\0\x02abcd123456789012123456789012\x01\0",
    b"\x32\x01\0\0\0\x33\0\0\0\0\x10\0",
];

fn seeds() -> Vec<Vec<u8>> {
    let tagged = |tag, all: &'static str| all.split("; ").map(move |it| format!("{tag}{it}").into());
    let deeds = tagged('l', LINES).chain(tagged('o', QUERIES)).chain([b"m".into()]);
    let deeds = deeds.chain(MESSAGES.map(|message| [b"p", message].concat()));
    let seeds = deeds.flat_map(|deed: Vec<u8>| {
        let with_extensions = [&b"c\"\\name\\a\\team\\b\""[..], b"c\"\\spectator\\1\"", b"c\\name\\a"].map(|info| [info, EXTENSIONS].concat());
        let classic = [&b"c\"\\name\\a\""[..], b"k", b"k\x04protocols 999\0"].map(Vec::from);
        let seed = move |start: Vec<u8>| [&start[..], b"e", &deed, b"lnextdl 0", b"w..", &deed].join(DIVIDER);
        with_extensions.into_iter().chain(classic).map(seed)
    });
    seeds.collect()
}
