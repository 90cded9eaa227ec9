//! Both ways of sending a file.

use std::time::Duration;

use qs_network::protocol::{Pext, Refusal};
use qs_network::wire::{ClientError, Link, Phase, Rates};

use crate::scene::{Scene, TICK};

fn store(scene: &mut Scene, name: &str, size: usize) -> Vec<u8> {
    let file: Vec<_> = (0..size).map(|at| ((at + size) % 251) as u8).collect();
    scene.server.files.insert(name.into(), file.clone().into());
    file
}

#[track_caller]
fn assert_downloads(scene: &mut Scene, size: usize) {
    let file = store(scene, "maps/big one.bsp", size);
    scene.client().download("maps/big one.bsp");
    scene.run_until(|scene| !scene.csqc().files.is_empty());
    assert!(scene.csqc().files == [Ok(file)]);
}

#[test]
fn chunks_arrive_through_loss_at_the_download_rate() {
    let mut scene = Scene::playing(1);
    scene.set_links(Link::faulty(10));
    scene.connection().set_rates(Rates::new(30_000, 200_000));
    let start = scene.now;
    assert_downloads(&mut scene, 400_000);
    assert!((TICK * 130..TICK * 400).contains(&(scene.now - start)), "{:?}", scene.now - start);
}

#[test]
fn a_client_fetches_what_a_level_needs_before_it_enters() {
    let (mut scene, mut link) = (Scene::new(1, 1), Link::faulty(20));
    link.latency = Duration::from_millis(40);
    scene.set_links(link);
    let sizes = [0, 1024, 20_000, 5000];
    let mut files: Vec<_> = sizes.map(|size| Ok(store(&mut scene, &size.to_string(), size))).into();
    files.push(Err(Refusal::Missing));
    let names = sizes.into_iter().chain([7]).map(|size| size.to_string().into());
    scene.client().handler_mut().lacks = names.collect();
    scene.run_until(|scene| scene.peers[0].client.phase() > Phase::Loading);
    assert!(scene.csqc().files == files);
    scene.join();
}

#[test]
fn a_chunk_outside_the_file_is_not_sent() {
    let mut scene = Scene::playing(1);
    store(&mut scene, "file", 2000);
    scene.tick_with(b"\x04download file\0");
    scene.tick_with(b"\x04nextdl 2 0 1\0\x04nextdl 4294967295 0 1\0\x04nextdl 1 0 1\0");
    assert!(scene.csqc().chunks.iter().eq(&[1]));
}

#[test]
fn a_client_without_chunks_or_fragments_gets_the_file_reliably() {
    for size in [0, 768, 10_000] {
        let mut scene = Scene::with(|options| {
            options.dialect.pext -= Pext::CHUNKEDDOWNLOADS;
            options.fragments = false;
        });
        scene.set_links(Link::faulty(20));
        scene.join();
        assert_downloads(&mut scene, size);
        assert!(scene.csqc().chunks.is_empty());
    }
}

#[test]
fn a_file_past_the_clients_limit_ends_its_connection_and_names_the_limit() {
    for unwanted in [Pext::empty(), Pext::CHUNKEDDOWNLOADS] {
        let mut scene = Scene::with(|options| {
            options.dialect.pext -= unwanted;
            options.max_download = 5000;
        });
        scene.join();
        assert_downloads(&mut scene, 5000);
        store(&mut scene, "more", 5001);
        scene.client().download("more");
        scene.run(40);
        assert_eq!(scene.client().error(), Some(&ClientError::Limit(5000, "bytes in a download")));
    }
}

#[test]
fn chunks_that_were_asked_of_one_file_are_not_taken_from_the_next() {
    let mut scene = Scene::playing(1);
    store(&mut scene, "long", 9000);
    scene.tick_with(b"\x04download long\0");
    scene.send(b"\x04nextdl 8 0 1\0");
    let now = scene.now;
    scene.connection().offer(now, b"short", [1].into());
    scene.run(3);
    assert!(scene.is_answered(0) && scene.csqc().chunks.is_empty());
}
