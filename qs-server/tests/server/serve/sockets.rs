//! The service on loopback: its metrics among bad clients, and what is left when it ends.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use qs_server::serve::Service;

use super::Lan;

/// Long enough that only a hang reaches it.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A service that is yet to run, with the addresses of its game and of its metrics.
fn service() -> (Service, SocketAddr, SocketAddr) {
    let (mut service, any_port) =
        (Service::new(Lan::new("").server).unwrap(), ([127, 0, 0, 1], 0).into());
    let (game, metrics) = (service.listen(any_port).unwrap(), service.monitor(any_port).unwrap());
    (service, game, metrics)
}

pub fn send(to: SocketAddr, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(to).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.set_write_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// All that comes before the server closes the connection.
#[track_caller]
pub fn reply(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    if let Err(error) = stream.read_to_string(&mut reply) {
        assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    }
    reply
}

#[track_caller]
fn assert_serves_metrics(at: SocketAddr) {
    let page = reply(send(at, "GET /metrics HTTP/1.1\r\nHost: qs\r\n\r\n"));
    assert!(page.starts_with("HTTP/1.0 200 OK\r\n") && page.contains("\nqs_players 0\n"), "{page}");
}

#[test]
fn a_request_may_come_in_parts_and_head_gets_no_body() {
    let (_service, _, metrics) = service();
    let mut stream = send(metrics, "GET /hea");
    assert_serves_metrics(metrics);
    stream.write_all(b"lth?x HTTP/1.1\r\n\r\n").unwrap();
    let [get, head] = [stream, send(metrics, "HEAD /health HTTP/1.1\r\n\r\n")].map(reply);
    insta::assert_snapshot!(get.replace('\r', ""), @r"
    HTTP/1.0 503 Service Unavailable
    Content-Type: text/plain; version=0.0.4
    Content-Length: 24
    Connection: close

    the game is not running
    ");
    assert_eq!(get.strip_prefix(&head), Some("the game is not running\n"));
    assert!(reply(send(metrics, "\0\r\n\r\n")).starts_with("HTTP/1.0 400"));
}

#[test]
fn clients_that_stall_hold_up_nobody_and_are_pushed_out_or_timed_out() {
    let (_service, _, metrics) = service();
    let mut stalled: Vec<_> = (0..65).map(|_| send(metrics, "GET /met")).collect();
    assert_serves_metrics(metrics);
    assert_eq!(reply(stalled.remove(0)), "");
    let last = reply(stalled.pop().unwrap());
    assert!(last.starts_with("HTTP/1.0 408") && last.ends_with("5 seconds\n"), "{last}");
}

#[test]
fn a_client_that_sends_without_end_is_cut_off() {
    let (_service, _, metrics) = service();
    for start in
        ["GET /", "GET / HTTP/1.1\r\nA: ", "POST / HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\n"]
    {
        let mut stream = send(metrics, start);
        // Far more than the system's buffers hold.
        let error = (0..1024).find_map(|_| stream.write_all(&[b'x'; 1 << 16]).err()).unwrap();
        assert_ne!(error.kind(), ErrorKind::WouldBlock, "{start}");
    }
    let longest = reply(send(metrics, &format!("{:x<8192}", "GET /")));
    assert!(longest.contains("at most 8192 bytes"), "{longest}");
    assert_serves_metrics(metrics);
}

#[test]
fn a_service_that_is_dropped_stopped_or_quit_leaves_no_socket_and_nobody_waiting() {
    for ending in ["drop", "stop", "quit"] {
        let (service, game, metrics) = service();
        let (stalled, console, stop) =
            (send(metrics, "GET /"), service.console(), AtomicBool::new(false));
        assert_serves_metrics(metrics);
        thread::scope(|scope| {
            scope.spawn(|| {
                // More lines than can wait, so that only a running service takes them all.
                let is_running = (0..200).all(|_| console.send(""));
                assert_eq!(is_running, ending != "drop");
                match ending {
                    "quit" => assert!(console.send("quit")),
                    _ => stop.store(true, Ordering::Relaxed),
                }
            });
            if ending == "drop" { drop(service) } else { service.run(&stop).unwrap() }
        });
        // The metrics' thread owns these sockets, so it has ended too.
        assert_eq!(TcpStream::connect(metrics).unwrap_err().kind(), ErrorKind::ConnectionRefused);
        assert!(!reply(stalled).contains("200 OK"));
        UdpSocket::bind(game).unwrap();
        assert!(!console.send("status"));
    }
}
