//! The limits that cut, delay or ignore something, and leave the connection standing.

use std::time::Duration;

use qs_network::wire::{
    Action, DisconnectReason, Endpoint, Event, Frame, PlayerStatus, Rates, Stat, Status,
};

use crate::scene::CONNECTIONLESS;
use crate::scene::address;
use crate::scene::{ONE, Scene, TICK, print};

const NOW: Duration = Duration::from_secs(1);

fn event_for(endpoint: &mut Endpoint, text: &str) -> Option<Event> {
    endpoint.handle(NOW, address(1), &[CONNECTIONLESS, text.as_bytes()].concat());
    endpoint.poll_event()
}

fn sent(endpoint: &mut Endpoint) -> Vec<u8> {
    std::iter::from_fn(|| Some(endpoint.poll_transmit()?.1.to_vec())).flatten().collect()
}

fn count(bytes: &[u8], letter: u8) -> usize {
    bytes.iter().filter(|&&byte| byte == letter).count()
}

#[test]
fn a_querys_reply_has_1_kib_of_keys_and_127_bytes_of_a_name() {
    let (mut endpoint, mut status, mut player) =
        (Endpoint::new(1), Status::default(), PlayerStatus::default());
    status.info = vec![("a".into(), vec![b'X'; 1021]), ("b".into(), "Y".into())];
    player.name = vec![b'Z'; 128];
    status.players.push(player);
    let Some(Event::Query(query)) = event_for(&mut endpoint, "status") else { panic!() };
    endpoint.answer(NOW, &query, &status);
    let reply = sent(&mut endpoint);
    assert_eq!(b"XYZ".map(|letter| count(&reply, letter)), [1021, 0, 127]);
}

#[test]
fn the_remote_console_takes_50_commands_at_once_and_gives_16_kib_of_a_reply() {
    let mut endpoint = Endpoint::new(1);
    let Some(Event::Rcon(rcon)) = event_for(&mut endpoint, "rcon secret status") else { panic!() };
    assert_eq!((0..99).filter(|_| endpoint.authorize(NOW, &rcon, b"secret", NOW)).count(), 50);
    endpoint.answer_rcon(&rcon, &[b'X'; 20_000]);
    assert_eq!(count(&sent(&mut endpoint), b'X'), 16_384);
}

#[test]
fn an_address_may_try_to_join_300_times_at_once_and_be_refused_15() {
    for (is_refused, most) in [(false, 300), (true, 15)] {
        let mut scene = Scene::new(1, 1);
        scene.run(1);
        let (datagram, now) = (scene.packet(&[]), scene.now);
        let endpoint = &mut scene.server.endpoint;
        let heard = (0..400).filter_map(|_| {
            endpoint.handle(now, address(1), &datagram);
            let Event::Join(request) = endpoint.poll_event()? else { panic!() };
            if is_refused {
                endpoint.refuse(now, &request, "no");
            }
            Some(())
        });
        assert_eq!(heard.count(), most);
    }
}

#[test]
fn a_client_that_is_accepted_has_15_seconds_to_speak() {
    let mut scene = Scene::new(1, 1);
    scene.run(2);
    let deadline = scene.now + Duration::from_secs(15);
    scene.cut([true, false]);
    scene.run_until(|scene| !scene.server.actions.is_empty());
    assert_eq!(scene.server.actions, [(ONE, Action::Leave(DisconnectReason::TimedOut))]);
    assert!(scene.now.abs_diff(deadline) < TICK);
}

#[test]
fn a_gap_of_more_than_19_commands_is_not_filled() {
    for (gap, commands) in [(19, 20), (20, 1)] {
        let mut scene = Scene::playing(1);
        scene.cut([true, false]);
        scene.run(gap);
        scene.cut([false; 2]);
        scene.run(1);
        assert_eq!(scene.commands().count(), commands);
    }
}

#[test]
fn info_keys_and_text_stats_are_no_longer_than_a_client_reads() {
    let mut scene = Scene::playing(1);
    for (key, value) in [(255, 2047), (256, 1), (1, 2048)] {
        scene.connection().set_server_info(&vec![b'k'; key], &vec![b'v'; value]);
    }
    scene.connection().set_stat(0, Stat::Text(&[b'x'; 1024]));
    scene.run(20);
    let state = scene.state();
    assert!(state.serverinfo.iter().map(|(key, value)| (key.len(), value.len())).eq([(255, 2047)]));
    assert_eq!(state.text_stats[&0].len(), 1023);
}

#[test]
fn a_packet_has_4_kib_of_unreliable_messages_or_one_of_16() {
    let cases: [(&[usize], usize); 3] =
        [(&[2048, 2049, 2048, 4], 4090), (&[16_384, 4], 16_381), (&[16_385, 4], 1)];
    for (lengths, letters) in cases {
        let mut scene = Scene::playing(1);
        let events: Vec<_> = lengths.iter().map(|length| print(&"x".repeat(length - 3))).collect();
        scene.send(&[]);
        let frame = Frame::new(0.0, &[], [].into_iter(), events.iter().map(Into::into));
        let now = scene.now;
        scene.server.endpoint.send_frame(now, ONE, frame);
        scene.run(1);
        assert_eq!(scene.csqc().prints.concat().len(), letters);
    }
}

#[test]
fn a_download_gives_128_chunks_at_once_and_the_next_file_waits_for_8_mib_a_second() {
    let mut scene = Scene::playing(1);
    scene.server.files.insert("big".into(), vec![0; 8 << 20].into());
    scene.connection().set_rates(Rates::new(u32::MAX, u32::MAX));
    scene.tick_with(b"\x04download big\0");
    let start = scene.now;
    let requests: String = (0..200).map(|chunk| format!("\x04nextdl {chunk} 0 1\0")).collect();
    scene.tick_with(requests.as_bytes());
    // One answer, and the rest as connectionless packets.
    assert_eq!(scene.server.sizes.iter().filter(|&&size| size > 1024).count(), 128);

    scene.tick_with(b"\x04download other\0");
    scene
        .run_until(|scene| scene.server.actions.contains(&(ONE, Action::Download("other".into()))));
    assert!((scene.now - start).abs_diff(Duration::from_secs(1)) <= TICK);
}
