//! The checksum of a QuakeWorld `clc_move`. Other servers pass over a command whose checksum is wrong.

use super::download_crc;

/// The protocol's constants, most significant byte first. Zeros follow them, to make [`PERIOD`].
#[rustfmt::skip]
const SALT: [u128; 32] = [
    0x78d294e341ecd6d5cbfcdb8a4bcc8501, 0x23d2e5f229a745944a62e3a56f3fe17a,
    0x64ed5c992987a878590daa0f250a5c58, 0xfb00a7a88a1d8680c51fd228697158c3,
    0x5190e1f86af38fb068df95405ce4246b, 0x2919713f42636c48e7ada84b918f4236,
    0x34e73255592d363838599b08164d8df8, 0x0aa45201bb52a9fd40189737ffc98227,
    0xb26460ce00d904f09e99bdce8f904add, 0xe1ec1914b1fbca1e980fd4cb80d60563,
    0xfda074a686f61998762768f7e9099af2, 0x2e42e1be64482a7430bb07cc1fd4919d,
    0xac555325b964f7584c3416bcf6122b65, 0x68252e291fbbb9ee6d0c8ebbd25f1d8f,
    0xc139f98dc03975cf2517be96af989f5f, 0x6515c462f855fcab54cfdc1406c8fc42,
    0xd3f0ad1008cdd411bbca67c6485f9d59, 0xe3e85367272d349e9e2429db699986f9,
    0x20b5bb5bb0f9c367ad1c9cf7ccefce69, 0xe0268f79bdca1017daa988579b1524ba,
    0x84d0eb4d14f5fce6516c6f646b73ec85, 0xf16fe167251077329e856e69b18300e4,
    0x13a445343b40ff4182897957fdd28ee8, 0xfc1d19211200d766e5c7101dcb75e8fa,
    0xb6ee7b2f1a2524b99f1d78fb84d01705, 0x71b3c818ff62eeed53ab78d3652dbbc7,
    0xc1e770a2432c7cc71604d245d56b6c7a, 0x5ea1502e315bcce8658b1685bf8283fb,
    0xde9f36483279d69bfb5245bf43f70b0b, 0x191931c385ec1d8c20f03afa804d2c7d,
    0xac6009c040eeb9eb135be82bb120f0ce, 0x4cbdc6048670c633c3150f6519fdc2d3,
];
const PERIOD: usize = 1020;
const MAX_SUMMED: usize = 60;

/// `body` is what follows the checksum, and `sequence` is the packet's.
#[doc(alias = "COM_BlockSequenceCRCByte")]
pub(crate) fn move_checksum(body: &[u8], sequence: u32) -> u8 {
    let salt = |at: usize| SALT.get(at / 16).map_or(0, |row| row.to_be_bytes()[at % 16]);
    let ([low, high, ..], start) = (sequence.to_le_bytes(), sequence as usize % PERIOD);
    let salted = [low, 0, high, 0].into_iter().zip(start..).map(|(byte, at)| byte ^ salt(at));
    let summed: Vec<u8> = body.iter().copied().take(MAX_SUMMED).chain(salted).collect();
    download_crc(&summed) as u8
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_is_what_ftes_server_expects() {
        let idle =
            |[a, b, c]: [u8; 3], sequence| super::move_checksum(&[0, 0, a, 0, b, 0, c], sequence);
        assert_eq!(idle([17, 16, 17], 90), 102);
        let later = [91, 92, 1019, 70_000].map(|sequence| idle([16, 17, 17], sequence));
        assert_eq!(later, [110, 146, 225, 215]);
    }
}
