//! Queries and the remote console.

use std::net::SocketAddr;
use std::time::Duration;

use insta::assert_snapshot;
use qs_network::wire::{ConnectRequest, Endpoint, Event, PlayerStatus, Status};

use crate::scene::CONNECTIONLESS;
use crate::scene::address;

const SECOND: Duration = Duration::from_secs(1);

fn status() -> Status {
    let (mut status, mut player) = (Status::default(), PlayerStatus::default());
    status.info = vec![("hostname".into(), "a\\admin\\me\n".into()), ("map".into(), "row".into())];
    status.summary = vec![("clients".into(), "1".into())];
    (player.user_id, player.frags, player.colours) = (7, -2, [4, 13]);
    (player.connected, player.ping) = (SECOND * 150, SECOND / 20);
    (player.name, player.skin, player.team) = ("x\" \"y\n".into(), "base".into(), "red".into());
    status.players.push(player.clone());
    (player.is_spectator, player.name) = (true, "eye".into());
    status.players.push(player);
    status
}

/// All that is sent back.
fn ask(endpoint: &mut Endpoint, now: Duration, from: SocketAddr, text: &str) -> Vec<u8> {
    endpoint.handle(now, from, &[CONNECTIONLESS, text.as_bytes()].concat());
    if let Some(Event::Query(query)) = endpoint.poll_event() {
        endpoint.answer(now, &query, &status());
    }
    std::iter::from_fn(|| Some(endpoint.poll_transmit()?.1.to_vec())).flatten().collect()
}

fn rcon(endpoint: &mut Endpoint, now: Duration, line: &str, password: &str) -> bool {
    endpoint.handle(now, address(1), &[CONNECTIONLESS, b"rcon ", line.as_bytes()].concat());
    let date = Duration::from_secs(1_700_000_000) + now;
    matches!(endpoint.poll_event(), Some(Event::Rcon(it)) if endpoint.authorize(now, &it, password.as_bytes(), date))
}

#[test]
fn queries_are_answered_and_no_text_can_leave_its_field() {
    let mut endpoint = Endpoint::new(1);
    let replies =
        ["status\n", "status 23", "getinfo a\\b", "getstatus 5", "ping", "nonsense"].map(|text| {
            let reply = ask(&mut endpoint, SECOND, address(1), text);
            String::from_utf8_lossy(reply.strip_prefix(CONNECTIONLESS).unwrap_or(&reply))
                .replace('\n', "|")
                .replace('\0', "~")
        });
    assert_snapshot!(replies.join("\n"), @r#"
    n\hostname\aadminme\map\row|7 -2 2 50 "x y" "base" 4 13|~
    n\hostname\aadminme\map\row|7 -2 2 50 "x y" "base" 4 13 "red"|7 -9999 2 -50 "\s\eye" "base" 4 13 "red"|~
    infoResponse|\challenge\ab\clients\1\hostname\aadminme\map\row
    statusResponse|\challenge\5\clients\1\hostname\aadminme\map\row|-2 50 "red" "x y"|-2 50 "red" "eye"|
    l
    "#);
}

#[test]
fn a_flood_of_requests_gets_back_less_than_it_sent_and_leaves_other_addresses_alone() {
    for text in
        ["status", "getstatus", "getinfo", "getchallenge", "k", "connect 1 1 1 a", "rcon a b"]
    {
        let mut endpoint = Endpoint::new(1);
        let reply = |at| ask(&mut endpoint, SECOND * at / 1000, address(1), text).len();
        let sent: usize = (0..10_000).map(reply).sum();
        assert!(sent <= 10_000 * (CONNECTIONLESS.len() + text.len()), "{text}");
        if text.len() > 1 && !text.starts_with("connect") {
            assert!(sent < 2200 + 10 * 512, "{text}: {sent}");
        }
        assert!(!ask(&mut endpoint, SECOND * 10, address(2), "status").is_empty());
    }
}

#[test]
fn the_addresses_of_one_ipv6_subscriber_share_an_allowance() {
    let mut endpoint = Endpoint::new(1);
    let from = |host| SocketAddr::from(([0x2001, 0xdb8, 0, 1, 0, 0, 0, host], 1));
    let sent: usize =
        (0..1000).map(|host| ask(&mut endpoint, SECOND, from(host), "status").len()).sum();
    assert!((2048..2200).contains(&sent));
}

#[test]
fn the_remote_console_needs_the_whole_password_and_is_off_without_one() {
    let cases = [
        ("secret status", "secret", true),
        ("\"two words\" status", "two words", true),
        ("secre status", "secret", false),
        ("secrets status", "secret", false),
        ("\"\" status", "", false),
    ];
    for (line, password, expected) in cases {
        assert_eq!(rcon(&mut Endpoint::new(1), SECOND, line, password), expected, "{line}");
    }
}

#[test]
fn a_signature_is_good_for_its_own_command_and_near_its_date() {
    // The SHA-1 of `rcon secret00F1536500000000 say hi `, and that date.
    let proof = "FDC7DB9B758ABAF71808C82FCB643F632086602A00F1536500000000";
    let check = |now, command, password| {
        rcon(&mut Endpoint::new(1), now, &format!("{proof} {command}"), password)
    };
    assert!(check(SECOND, "say hi ", "secret"));
    assert!(!check(SECOND, "quit ", "secret") && !check(SECOND, "say hi ", "other"));
    assert!(!check(SECOND * 1801, "say hi ", "secret"));
}

/// What FTE's client sends `seconds` after the server's start.
fn signed(seconds: i64, command: &str) -> String {
    use sha1::{Digest, Sha1};
    let stamp = format!("{:016X}", (1_700_000_000 + seconds).swap_bytes());
    let digest = Sha1::digest(format!("rcon secret{stamp} {command} "));
    let digest: String = digest.iter().map(|byte| format!("{byte:02X}")).collect();
    format!("{digest}{stamp} {command} ")
}

#[test]
fn a_signed_command_runs_once_from_any_address_and_in_any_spelling() {
    let (mut endpoint, line) = (Endpoint::new(1), signed(1, "say hi"));
    assert!(rcon(&mut endpoint, SECOND, &line, "secret"));
    let (digest, rest) = line.split_at(40);
    let respelt = [digest.to_lowercase() + rest, line.replace("hi", " \"hi\"")];
    for repeat in respelt.iter().chain([&line; 10]) {
        assert!(!rcon(&mut endpoint, SECOND, repeat, "secret"), "{repeat}");
    }
    endpoint.handle(SECOND, address(2), &[CONNECTIONLESS, b"rcon ", line.as_bytes()].concat());
    let Some(Event::Rcon(order)) = endpoint.poll_event() else { panic!("it was not read") };
    assert!(!endpoint.authorize(SECOND, &order, b"secret", SECOND * 1_700_000_001));

    for fresh in [signed(1, "say ho"), signed(2, "say hi"), signed(0, "say hi")] {
        assert!(rcon(&mut endpoint, SECOND, &fresh, "secret"), "{fresh}");
    }
    assert!(!rcon(&mut endpoint, SECOND * 1801, &line, "secret"));
}

#[test]
fn a_signature_from_before_the_servers_start_is_refused() {
    assert!(!rcon(&mut Endpoint::new(1), SECOND, &signed(-1, "quit"), "secret"));
}

#[test]
fn guessing_shuts_an_address_out_for_a_while_even_with_the_right_password() {
    let mut endpoint = Endpoint::new(1);
    (0..5).for_each(|_| assert!(!rcon(&mut endpoint, SECOND, "guess status", "secret")));
    assert!(!rcon(&mut endpoint, SECOND, "secret status", "secret"));
    assert!(rcon(&mut endpoint, SECOND * 2, "secret status", "secret"));
}

#[test]
fn a_request_past_4_kib_is_ignored() {
    for (length, is_answered) in [(4096, true), (4097, false)] {
        let reply = ask(&mut Endpoint::new(1), SECOND, address(1), &format!("{:length$}", "ping"));
        assert_eq!(!reply.is_empty(), is_answered);
    }
}

#[test]
fn a_connect_requests_password_is_kept_out_of_logs() {
    let request = [CONNECTIONLESS, br#"connect 28 1 1 "\password\sesame""#].concat();
    let request = ConnectRequest::parse(address(1), &request).unwrap();
    assert_eq!(format!("{request:?}"), "ConnectRequest { address: 192.0.2.1:27001, .. }");
}
