//! A client with CSQC, whose server and program do what they like.

use std::time::Duration;

use bstr::ByteSlice;
use qs_client::{Options, Party, Replay};
use qs_network::protocol::{Dialect, Svc};
use qs_server::recording::Folders;
use qs_server::serve::Server;
use qs_server::{Files, demo};

use crate::fixtures::{DIVIDER, parts};
use crate::play::{self, shown};
use crate::{Target, calls};

/// The input is a list of calls for CSQC, the payloads of further packets with a line end between them,
/// and a client's recording. The client's own recording must end as the client did.
pub const TARGET: Target = Target { run, seeds };

const TICK: Duration = Duration::from_millis(13);

fn run(input: &[u8]) {
    let [list, payloads, recording] = parts(input);
    let mut files = play::files(demo::files().read("progs.dat").unwrap());
    let csqc = if list.is_empty() { demo::files().read("csprogs.dat").unwrap() } else { calls::csqc(list) };
    files.add_memory([("csprogs.dat", csqc)]);
    let mut server = Server::new(play::game(files.clone(), "map rooms"), 7).unwrap().unwrap();
    let mut options = Options::default();
    options.tape_bytes = 1 << 24;
    let mut party = Party::new(&mut server, [play::game(files.clone(), "")], options, 0).unwrap();
    party.run_until(&mut server, 4 * TICK);

    let client = &mut party.clients_mut()[0];
    for (payload, sequence) in payloads.split_str("\n\n").take(16).zip(1000_u32..) {
        let (header, now) = ([sequence, 1].map(u32::to_le_bytes), TICK * sequence);
        client.handle(now, &[header.as_flattened(), &[0; 2], payload].concat());
        client.frame(now);
        _ = client.screen().to_string();
    }
    client.findings().mismatches.iter().for_each(|it| assert!(!it.to_string().is_empty()));
    let mut file = Vec::new();
    client.tape().unwrap().write(&Folders::default(), &mut file).unwrap();
    let again = Replay::new(file).unwrap().play(play::game(files, ""), Duration::MAX).unwrap();
    assert_eq!(again.difference, None);
    assert_eq!(again.client.error().map(ToString::to_string), client.error().map(ToString::to_string));

    if let Some(replay) = shown(Replay::new(recording.into())) {
        shown(replay.play(play::game(Files::new(), ""), Duration::from_secs(2)));
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let opening = "spawn\nsetmodel\t$0\tprogs/probe.mdl\n:CSQC_UpdateView\n";
    let mut seeds = calls::seeds_of_csqc(opening);
    let messages = [
        Svc::StuffText { text: b"alias a \"+forward; bind x a; keydown x\"; a; screenshot\n" },
        Svc::CenterPrint { text: b"^1hello" },
        Svc::Print { level: 2, text: b"half a " },
        Svc::LightStyle { style: 3, pattern: b"az" },
        Svc::CsqcEntities { rest: b"\x09\0\x01\x02\0\0" },
        Svc::CsqcEntitiesSized { rest: b"\x09\0\x03\0\x01\x02\x03\0\0" },
        Svc::CgamePacketSized { data: b"\x01\x02" },
        Svc::Precache { kind: qs_network::protocol::Precache::Model, index: 9, name: b"progs/probe.spr" },
    ];
    let payloads = messages.map(|it| it.to_bytes(Dialect::FTE.with_float_coords(true)));
    seeds.push([&b""[..], &bstr::join("\n\n", payloads)].join(DIVIDER));
    seeds.push([&b""[..], b"", include_bytes!("../../../qs-client/tests/stored/v1/crash.qsr")].join(DIVIDER));
    seeds
}

#[test]
fn a_list_of_calls_reaches_the_clients_builtins() {
    let mut files = demo::files();
    files.add_memory([("csprogs.dat", calls::csqc(b"keynumtostring\t27\nerror\t$s0"))]);
    let mut server = Server::new(play::game(files, "map atrium"), 7).unwrap().unwrap();
    let mut party = Party::new(&mut server, [play::game(Files::new(), "")], Options::default(), 0).unwrap();
    assert!(!party.run_until(&mut server, TICK));
    assert!(party.clients()[0].error().unwrap().to_string().starts_with("ESCAPE"));
}
