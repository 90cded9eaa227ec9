//! A service on loopback with WebSockets, QTV, masters and Agones' sidecar.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use qs_network::wire::{Client, ClientOptions};
use qs_server::Game;
use qs_server::serve::Service;
use qs_server::tools::Replay;
use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

use super::party::{Party, game_files};
use super::sockets::{PATIENCE, reply, send};
use crate::recordings::Tape;

const ANY_PORT: SocketAddr =
    SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), 0);
const UPGRADE: &str = "GET / HTTP/1.1\r\nUpgrade: websocket\r\nSec-WebSocket-Key: a\r\n\
    Sec-WebSocket-Protocol: fteqw\r\nSec-WebSocket-Version: 13\r\n\r\n";

/// Runs a service while `visit` does, even if that fails.
fn beside(service: Service, visit: impl FnOnce() + Send) {
    let stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let running = scope.spawn(|| service.run(&stop));
        let visited = scope.spawn(visit).join();
        stop.store(true, Ordering::Relaxed);
        running.join().unwrap().unwrap();
        visited.unwrap();
    });
}

/// Up to and with the empty line.
fn head(stream: &mut impl Read) -> String {
    let mut head = Vec::new();
    while !head.ends_with(b"\n\n") && !head.ends_with(b"\r\n\r\n") {
        stream.read_exact(std::slice::from_mut(head.push_mut(0))).unwrap();
    }
    head.to_str_lossy().into()
}

/// A player, for as long as the socket is kept.
fn join_by_web(server: SocketAddr) -> WebSocket<TcpStream> {
    let mut stream = send(server, UPGRADE);
    assert!(head(&mut stream).starts_with("HTTP/1.1 101"));
    stream.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    let mut socket = WebSocket::from_raw_socket(stream, Role::Client, None);
    let (mut client, start) =
        (Client::new(server, ClientOptions::new(1, r"\name\web"), ()), Instant::now());
    while client.state().entities.is_empty() {
        assert!(start.elapsed() < PATIENCE, "{client:?}");
        client.send_packet(start.elapsed());
        while let Some(datagram) = client.poll_transmit() {
            socket.send(Message::binary(datagram.to_vec())).unwrap();
        }
        while let Ok(message) = socket.read() {
            client.handle(start.elapsed(), server, &message.into_data());
        }
    }
    socket
}

#[test]
fn a_player_joins_by_websocket_among_callers_that_stall_and_leaves_with_its_socket() {
    let tape = Tape::default();
    let Party { lan, transcript } =
        Party::of(Game::new(game_files("quakeworld")), "", Some(tape.recorder()));
    let mut service = Service::new(lan.server).unwrap();
    let web = service.listen_for_websockets(ANY_PORT).unwrap();
    let console = service.console();
    beside(service, || {
        let _stalled = ["", "GET / HT", UPGRADE].map(|text| send(web, text));
        assert!(reply(send(web, "GET / HTTP/1.1\r\n\r\n")).starts_with("HTTP/1.1 400"));
        // Empty pieces of a message that never ends.
        let mut flood = send(web, UPGRADE);
        head(&mut flood);
        flood.write_all(b"\x02\x80\0\0\0\0").unwrap();
        assert!((0..100_000).any(|_| flood.write_all(&b"\0\x80\0\0\0\0".repeat(1000)).is_err()));
        let socket = join_by_web(web);
        assert!(transcript.take().contains("T entered rooms as web"));
        console.send("timeout 1000");
        drop(socket);
        let start = Instant::now();
        while !transcript.take().contains("T left web") {
            assert!(start.elapsed() < PATIENCE);
            std::thread::sleep(Duration::from_millis(20));
        }
    });
    let mut replay = Replay::new(tape.recording(), game_files("quakeworld")).unwrap();
    while replay.step() {}
    replay.finish().unwrap();
}

#[test]
fn a_stream_needs_its_password_and_room_and_goes_on_into_the_next_level() {
    let mut service =
        Service::new(Party::new("qtv_password sesame; qtv_maxstreams 2").lan.server).unwrap();
    let (qtv, console) = (service.listen_for_qtv(ANY_PORT).unwrap(), service.console());
    beside(service, || {
        let call = |password| {
            let mut stream =
                send(qtv, &format!("QTV\nVERSION: 1\nAUTH: PLAIN\nPASSWORD: {password}\n\n"));
            (head(&mut stream), stream)
        };
        assert_eq!(call("guess").0, "QTVSV 1\nPERROR: That is the wrong password.\n\n");
        let [(_, _stalled), (begin, mut stream)] = [call("sesame"), call("sesame")];
        assert_eq!(begin, "QTVSV 1\nBEGIN\n\n");
        assert!(call("sesame").0.contains("qtv_maxstreams"));
        let mut demo = Vec::new();
        for map in ["maps/rooms.bsp", "maps/annex.bsp"] {
            while !super::demos::lines(&demo).concat().contains(map) {
                assert_eq!((&mut stream).take(64).read_to_end(&mut demo).unwrap(), 64);
            }
            console.send("changelevel annex");
        }
    });
}

#[test]
fn a_dpmaster_is_told_what_it_needs_and_both_kinds_hear_of_the_end() {
    let [dpmaster, quakeworld] = [0; 2].map(|_| UdpSocket::bind(ANY_PORT).unwrap());
    let receive = |master: &UdpSocket| {
        let mut buffer = [0; 2048];
        master.set_read_timeout(Some(PATIENCE)).unwrap();
        let (length, from) = master.recv_from(&mut buffer).unwrap();
        (buffer[..length].escape_ascii().to_string(), from)
    };
    let [first, second] = [&dpmaster, &quakeworld].map(|it| it.local_addr().unwrap());
    let party = Party::new(&format!("sv_public 1; sv_master1 {first}; setmaster {second}"));
    let mut service = Service::new(party.lan.server).unwrap();
    let game = service.listen(ANY_PORT).unwrap();
    let heartbeat = (r"\xff\xff\xff\xffheartbeat DarkPlaces\n".to_owned(), game);
    beside(service, || {
        assert_eq!(
            [receive(&dpmaster), receive(&quakeworld)],
            [heartbeat.clone(), (r"a\n1\n0\n".into(), game)]
        );
        dpmaster.send_to(b"\xff\xff\xff\xffgetinfo a'b{", game).unwrap();
        insta::assert_snapshot!(receive(&dpmaster).0.replace(r"\\", "|"), @r"\xff\xff\xff\xffinfoResponse\n|challenge|a\'b{|gamename|FTE-Quake|protocol|3|clients|0|sv_maxclients|8|mapname|rooms|*version|qs 0.1.0|deathmatch|1|hostname|unnamed|map|rooms|maxclients|8|*z_ext|87|maxspectators|8");
    });
    assert_eq!([receive(&dpmaster), receive(&quakeworld)], [heartbeat, (r"C\n".into(), game)]);
}

#[test]
fn agones_hears_of_readiness_health_players_and_the_end() {
    let sidecar = TcpListener::bind(ANY_PORT).unwrap();
    let mut service = Service::new(Party::new("").lan.server).unwrap();
    service.report_to_agones(sidecar.local_addr().unwrap().port()).unwrap();
    let (web, console) = (service.listen_for_websockets(ANY_PORT).unwrap(), service.console());
    let next = || {
        let mut stream = BufReader::new(sidecar.accept().unwrap().0);
        let (head, mut body) = (head(&mut stream), Vec::new());
        stream.read_until(b'}', &mut body).unwrap();
        stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n").unwrap();
        format!("{} {}", head.split(" HTTP").next().unwrap(), body.as_bstr())
    };
    let news = || std::iter::repeat_with(next).find(|it| !it.contains("health")).unwrap();
    beside(service, || {
        let mut told = vec![next(), news()];
        let socket = join_by_web(web);
        told.extend([news(), news()]);
        drop(socket);
        told.extend([news(), news()]);
        console.send("sv_drain");
        told.push(news());
        insta::assert_snapshot!(told.join("\n"), @r#"
    POST /health {}
    POST /ready {}
    POST /allocate {}
    POST /v1beta1/lists/players:addValue {"value":"1"}
    POST /ready {}
    POST /v1beta1/lists/players:removeValue {"value":"1"}
    POST /shutdown {}
    "#);
    });
}
