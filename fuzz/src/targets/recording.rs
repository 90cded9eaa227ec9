//! A recording: read, and played again.

use std::io::Read;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use qs_server::Jit;
use qs_server::recording::Recording;
use qs_server::tools::Replay;

use crate::fixtures::{self, DIVIDER, parts};
use crate::play::{self, shown};
use crate::Target;

/// The input is the start of a file, and entries to be packed into one more block.
pub const TARGET: Target = Target { run: |input| _ = shown(replay(input)), seeds };

const PREAMBLE: usize = 12;

fn drained(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn replay(input: &[u8]) -> qs_server::Result<usize> {
    let [start, entries] = parts(input);
    let packed = drained(ZlibEncoder::new(entries, Compression::none()));
    let length = packed.len() as u32;
    let file = [start, &length.to_le_bytes(), &(!length).to_le_bytes(), &packed].concat();
    let recording = Recording::parse("fuzz.qsr", file)?;
    let files = play::files(include_bytes!("../../../qs-server/tests/stored/programs/sight.dat").into());
    shown(recording.check_files(&files));
    let mut replay = Replay::unchecked(recording, files).with_jit(Jit::Off);
    let frames = (0..60).take_while(|_| replay.step()).count();
    replay.finish().map(|()| frames)
}

fn seeds() -> Vec<Vec<u8>> {
    let files = fixtures::all(&["qs-server/tests"], "qsr");
    let unpacked = files.iter().map(|file| {
        let (preamble, mut blocks) = file.split_at(PREAMBLE);
        let mut seed = [preamble, DIVIDER].concat();
        while let Some((length, rest)) = blocks.split_first_chunk() {
            let block;
            (block, blocks) = rest[4..].split_at(u32::from_le_bytes(*length) as usize);
            seed.extend(drained(ZlibDecoder::new(block)));
        }
        seed
    });
    unpacked.chain(files.clone()).collect()
}

#[test]
fn an_unpacked_recording_plays() {
    assert!(replay(&seeds()[0]).unwrap() > 10);
}
