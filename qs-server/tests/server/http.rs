//! A program's HTTP requests, to a web server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;
use std::time::Duration;

use qs_server::Game;
use qs_server::headless::{Run, Script};
use qs_server::tools::Replay;

use crate::recordings::Tape;
use crate::scene::{Transcript, files};

/// Its address. It answers one request, and gives that request's first line and body.
fn web_server(status: u16, body: String) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/page?key=sesame", listener.local_addr().unwrap());
    let serve = move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let lines = (&mut stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
        let mut content = vec![0; length.map_or(0, |it| it.parse().unwrap())];
        stream.read_exact(&mut content).unwrap();
        let length = body.len();
        _ = write!(
            stream.get_mut(),
            "HTTP/1.1 {status} X\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        format!("{} {}", head[0], content.escape_ascii())
    };
    (url, std::thread::spawn(serve))
}

/// What the game prints for `sv line`, until any answer has come. Its replay must print the same.
fn ask(may_reach_network: bool, line: &str) -> String {
    let (tape, transcript) = (Tape::default(), Transcript::default());
    let mut game = Game::new(files("arena")).with_output(transcript.clone());
    game.queue("map rooms");
    let run = Run::recorded(game.with_network_access(may_reach_network), 0, tape.recorder());
    let script = Script::parse("", format!("0 server sv {line}").as_bytes()).unwrap();
    let (mut run, mut text) = (run.unwrap().unwrap().with_script(script), String::new());
    for _ in 0..10_000 {
        assert!(run.step());
        text += &transcript.take();
        if text.contains("answer") || text.contains("started 0") {
            break;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    run.finish().unwrap();

    let replay = Replay::new(tape.recording(), files("arena")).unwrap();
    let mut replay = replay.with_output(transcript.clone());
    while replay.step() {}
    replay.finish().unwrap();
    assert_eq!(transcript.take(), text);
    text
}

#[test]
fn a_page_is_fetched_between_frames_and_a_replay_needs_no_server() {
    let (url, server) = web_server(200, "the page".into());
    assert_eq!(ask(true, &format!("get \"{url}\"")), "started 1\nanswer 1: 0 the page\n");
    assert_eq!(server.join().unwrap(), "GET /page?key=sesame HTTP/1.1 ");
}

#[test]
fn a_post_has_its_content_and_a_refusal_its_status() {
    let (url, server) = web_server(404, "gone".into());
    assert_eq!(ask(true, &format!("post \"{url}\" score=3")), "started 1\nanswer 2: 404 gone\n");
    assert_eq!(server.join().unwrap(), "POST /page?key=sesame HTTP/1.1 score=3");
}

#[test]
fn a_page_past_the_limit_or_an_address_that_is_no_web_servers_fails() {
    for url in [web_server(200, "x".repeat(2 << 20)).0, "file:///progs.dat".into()] {
        assert_eq!(ask(true, &format!("get \"{url}\"")), "started 1\nanswer 1: -1 \n");
    }
}

#[test]
fn nothing_is_requested_without_the_operators_leave() {
    let text = ask(false, "get \"http://127.0.0.1:9/page?key=sesame\"");
    assert!(text.contains("not let the program reach the network"), "{text}");
    assert!(text.ends_with("started 0\n") && !text.contains("sesame"), "{text}");
}
