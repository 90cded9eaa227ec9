//! The checksums by which a QuakeWorld client says which map it has.

use qs_assets::{Files, Map, MapFormat};

use crate::level::block_checksum;

/// id's maps, each with the free copy of it that clients take to be the same.
const COPIES: [[u32; 2]; 9] = [
    [0xc5c7_dab3, 0x7d37_618e],
    [0x65f6_3634, 0x7b33_7440],
    [0x15e2_0df8, 0x9127_81ae],
    [0x9c6f_e4bf, 0xc374_df89],
    [0xb02d_48fd, 0x77ca_7ce5],
    [0x5208_da2b, 0x200c_8b5d],
    [0xbbd4_b4a5, 0xf89b_12ae],
    [0xbbd4_b4a5, 0x924f_4d33],
    [0xaf96_1d4d, 0xa231_26c5],
];
const LUMPS: usize = 15;
/// The lumps that a new run of `vis` changes: visibility, nodes and leaves.
const VIS_LUMPS: [usize; 3] = [4, 5, 10];

/// Those that a client may give. There is none for a format on which clients do not agree.
#[doc(alias = "checksum2")]
pub(crate) fn of_map(files: &Files, map: &Map) -> Vec<u32> {
    let is_quakes = matches!(map.format(), MapFormat::Bsp29 | MapFormat::Bsp2 | MapFormat::Bsp2Rmq);
    let file = is_quakes.then(|| files.read(map.file()).ok()).flatten().unwrap_or_default();
    of_lumps(&file)
}

/// The one that FTE's client gives for a map's file.
pub(crate) fn of_file(file: &[u8]) -> u32 {
    match file {
        [_, b'B', b'S', b'P', ..] => block_checksum(file),
        _ => of_lumps(file).get(1).copied().unwrap_or(0),
    }
}

fn of_lumps(file: &[u8]) -> Vec<u32> {
    let Some(table) = file.get(4..4 + 8 * LUMPS) else { return Vec::new() };
    let (mut whole, mut without_vis) = (0, 0);
    // The first is the entities.
    for (index, entry) in table.as_chunks::<4>().0.as_chunks::<2>().0.iter().enumerate().skip(1) {
        let [start, length] = entry.map(|it| u32::from_le_bytes(it) as usize);
        let sum =
            block_checksum(file.get(start..).and_then(|it| it.get(..length)).unwrap_or_default());
        whole ^= sum;
        without_vis ^= if VIS_LUMPS.contains(&index) { 0 } else { sum };
    }
    let copies = COPIES.into_iter().filter(|pair| pair.contains(&without_vis)).flatten();
    [whole, without_vis].into_iter().chain(copies).collect()
}
