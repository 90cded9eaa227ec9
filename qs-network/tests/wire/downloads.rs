//! Both ways of sending a file.

use qs_network::wire::Rates;

use crate::scene::{Scene, TICK};

fn ask(scene: &mut Scene, size: usize) -> Vec<u8> {
    let file: Vec<_> = (0..size).map(|at| (at % 251) as u8).collect();
    scene.files.insert("maps/big.bsp".into(), file.clone().into());
    scene.clients[0].say("download maps/big.bsp");
    scene.run_until(|scene| scene.clients[0].download_size.is_some());
    assert_eq!(scene.clients[0].download_size, Some(size as i32));
    file
}

#[test]
fn chunks_arrive_through_loss_at_the_download_rate() {
    let mut scene = Scene::playing(1);
    scene.faults = [10; 3];
    scene.connection().set_rates(Rates::new(30_000, 200_000));
    let (file, start) = (ask(&mut scene, 400_000), scene.now);
    for _ in 0..400 {
        let missing = (0..391).filter(|chunk| !scene.clients[0].chunks.contains_key(chunk));
        let requests: String =
            missing.take(40).map(|chunk| format!("\x04nextdl {chunk} 0 7\0")).collect();
        if !requests.is_empty() {
            scene.tick(requests.as_bytes());
        }
    }
    let got: Vec<_> = scene.clients[0].chunks.values().flatten().copied().collect();
    assert!(got.get(..file.len()) == Some(&file));
    assert!(scene.now - start > TICK * 130, "{:?}", scene.now - start);
}

#[test]
fn a_chunk_outside_the_file_is_not_sent() {
    let mut scene = Scene::playing(1);
    ask(&mut scene, 2000);
    scene.tick(b"\x04nextdl 2 0 1\0\x04nextdl 4294967295 0 1\0\x04nextdl 1 0 1\0");
    assert!(scene.clients[0].chunks.keys().eq(&[1]));
}

#[test]
fn a_client_without_chunks_or_fragments_gets_the_file_reliably() {
    for size in [0, 768, 10_000] {
        let mut scene = Scene::new(1, 1);
        scene.clients[0].channel.extensions = "0x58455446 0x40008000\n0x32455446 0x38\n";
        scene.faults = [20; 3];
        scene.join();
        assert_eq!(ask(&mut scene, size), scene.clients[0].plain_download);
    }
}

#[test]
fn a_missing_file_is_refused() {
    let mut scene = Scene::playing(1);
    scene.clients[0].say("download maps/none.bsp");
    scene.run(3);
    assert_eq!(scene.clients[0].download_size, Some(-1));
}

#[test]
fn chunks_that_were_asked_of_one_file_are_not_taken_from_the_next() {
    let mut scene = Scene::playing(1);
    ask(&mut scene, 9000);
    let (packet, now) = (scene.clients[0].packet(b"\x04nextdl 8 0 1\0"), scene.now);
    scene.inject(scene.addresses[0], &packet);
    scene.connection().offer(now, b"short", [1].into());
    scene.run(3);
    assert_eq!((scene.clients[0].download_size, scene.clients[0].chunks.len()), (Some(1), 0));
}
