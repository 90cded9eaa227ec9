//! What a public server reads beside its game's protocol.

use qs_server::demo;
use qs_server::serve::Server;

use crate::fixtures::{DIVIDER, parts};
use crate::qtv_request::{Verdict, judge};
use crate::{Target, play, upgrade};

/// The input is a request on a TCP port, a `bans.txt`, and console text. No request may get a stream
/// without the password or write a header of its own, and the bans that are stored must open again.
pub const TARGET: Target = Target { run, seeds };

fn run(input: &[u8]) {
    let [request, bans, commands] = parts(input);
    let password = format!("{:x}", input.iter().fold(7_u128, |sum, &it| sum.wrapping_mul(131) ^ u128::from(it)));
    assert_ne!(judge(request, "challenge", [b"secret", password.as_bytes()].concat().as_slice(), true), Verdict::Begin);
    assert!(upgrade::handshake(request).flatten().is_none_or(|reply| reply.lines().count() == 6));

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("bans.txt"), bans).unwrap();
    let start = || Server::new(play::game(demo::files(), "map atrium").with_data_folder(folder.path()).unwrap(), 7);
    let Some(mut server) = play::shown(start()).flatten() else { return };
    for (text, now) in [&b""[..], commands, b""].into_iter().zip(1..) {
        server.console(text);
        server.step(std::time::Duration::from_millis(100 * now));
    }
    play::shown(server.finish());
    start().unwrap();
}

fn seeds() -> Vec<Vec<u8>> {
    let requests = [
        "QTV\nVERSION: 1\nRAW: 1\nAUTH: MD4\nAUTH: PLAIN\nPASSWORD: \"a\"\n\n",
        "GET / HTTP/1.1\r\nUpgrade: websocket\r\nSec-WebSocket-Key: a\r\nSec-WebSocket-Protocol: fteqw\r\nSec-WebSocket-Version: 13\r\n\r\n",
    ];
    let bans = "qs bans 1\n192.0.2.0/24 ban,mute 1900000000 \"a b\"\n2001:db8::1 safe\n10.1";
    let commands = [
        "addip 192.0.2.1/255.0.0.0 cuff +1:30 \"$ ; //\"; removeip 192.0.2.0/24 mute; listip; writeip",
        "ban ::1 5 why; unban all; banlist; record a; easyrecord; demolist; rmdemo a; floodprot 1 2 3",
    ];
    requests.into_iter().zip(commands).map(|(request, text)| [request, bans, text].map(str::as_bytes).join(DIVIDER)).collect()
}
