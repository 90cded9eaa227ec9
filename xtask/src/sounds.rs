//! The demo's sounds: two short tones, worked out in integers so that every machine agrees.

use crate::generated::Files;

const RATE: u32 = 11_025;

pub fn demo() -> Files {
    let sounds = [("ember", tone(660, 990, 150)), ("whistle", tone(1400, 1900, 250))];
    sounds.map(|(name, samples)| (format!("sound/demo/{name}.wav"), wav(&samples))).into()
}

/// A triangle wave that rises from `low` to `high` hertz as it fades.
fn tone(low: u32, high: u32, milliseconds: u32) -> Vec<u8> {
    // A chunk of a WAV file has an even length.
    let length = (RATE * milliseconds / 1000).next_multiple_of(2);
    let mut phase = 0;
    let sample = |at| {
        phase = (phase + low + (high - low) * at / length) % RATE;
        let height = (phase * 256 / RATE).abs_diff(128) as i32 - 64;
        (128 + height * (length - at) as i32 / length as i32) as u8
    };
    (0..length).map(sample).collect()
}

/// Uncompressed, with one channel of 8 bits.
fn wav(samples: &[u8]) -> Vec<u8> {
    let chunk =
        |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    let format = [[1, 0, 1, 0], RATE.to_le_bytes(), RATE.to_le_bytes(), [1, 0, 8, 0]].concat();
    chunk(b"RIFF", &[&b"WAVE"[..], &chunk(b"fmt ", &format), &chunk(b"data", samples)].concat())
}
