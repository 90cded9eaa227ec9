//! Checksums, cryptographic digests and base 64.

use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose};
use crc::{CRC_16_IBM_3740, Crc};
use sha2::Digest;

use super::limits::with_scratch;
use super::memory;
use crate::text::check_size;
use crate::text::print;
use crate::{Builtins, Error, Machine, Pointer, Rest, Result, Str, to_int};

/// Quake's checksum.
static CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_IBM_3740);

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(494, "crc16", crc16)
        .add(639, "digest_hex", digest_hex)
        .add(0, "digest_ptr", digest_ptr)
        .add(0, "base64encode", base64encode)
        .add(0, "base64decode", base64decode);
}

fn crc16(machine: &mut Machine, ignore_case: f32, parts: Rest) -> Result<f32> {
    with_scratch(machine, |machine, text| {
        parts.append_text(machine, text)?;
        if to_int(ignore_case) != 0 {
            text.make_ascii_lowercase();
        }
        Ok(CRC.checksum(text).into())
    })
}

/// In hexadecimal, or null if there is no such algorithm.
fn digest(machine: &mut Machine, algorithm: Str, data: &[u8]) -> Result<Str> {
    let bytes: &[u8] = match &**machine.text(algorithm) {
        b"CRC16" => &CRC.checksum(data).to_le_bytes(),
        b"MD4" => &md4::Md4::digest(data),
        b"MD5" => &md5::Md5::digest(data),
        b"SHA1" => &sha1::Sha1::digest(data),
        b"SHA224" | b"SHA2-224" => &sha2::Sha224::digest(data),
        b"SHA256" | b"SHA2-256" => &sha2::Sha256::digest(data),
        b"SHA384" | b"SHA2-384" => &sha2::Sha384::digest(data),
        b"SHA512" | b"SHA2-512" => &sha2::Sha512::digest(data),
        _ => return Ok(Str::NULL),
    };
    machine.build_string(|_, out| {
        bytes.iter().for_each(|&byte| print::digits::<16>(out, byte.into(), 2));
    })
}

fn digest_hex(machine: &mut Machine, algorithm: Str, parts: Rest) -> Result<Str> {
    with_scratch(machine, |machine, data| {
        parts.append_text(machine, data)?;
        digest(machine, algorithm, data)
    })
}

fn digest_ptr(
    machine: &mut Machine,
    algorithm: Str,
    from: Pointer,
    size: i32,
    offset: Option<i32>,
) -> Result<Str> {
    with_scratch(machine, |machine, data| {
        memory::read(machine, from, offset, size, data)?;
        machine.spend_bytes(data.len());
        digest(machine, algorithm, data)
    })
}

fn base64encode(
    machine: &mut Machine,
    from: Pointer,
    size: i32,
    offset: Option<i32>,
) -> Result<String> {
    with_scratch(machine, |machine, data| {
        memory::read(machine, from, offset, size, data)?;
        machine.spend_bytes(data.len());
        Ok(general_purpose::STANDARD.encode(data))
    })
}

/// Gives a block for `memfree`, with a NUL after the data, whose size goes in the second parameter.
///
/// Either alphabet is read. Control bytes are skipped, and any other stranger counts as zero.
fn base64decode(machine: &mut Machine, string: Str, _size: i32) -> Result<Pointer> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        general_purpose::NO_PAD.with_decode_allow_trailing_bits(true),
    );
    machine.spend_bytes(check_size(machine.text(string).len())?);
    let standard = |&byte: &u8| match byte {
        b'+' | b'-' => Some(b'+'),
        b'/' | b'_' => Some(b'/'),
        ..b' ' => None,
        _ => Some(if byte.is_ascii_alphanumeric() { byte } else { b'A' }),
    };
    let mut digits: Vec<u8> = machine
        .text(string)
        .iter()
        .take_while(|&&byte| byte != b'=')
        .filter_map(standard)
        .collect();
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    let data = LENIENT.decode(digits).map_err(Error::refused)?;
    let block = machine.allocate(data.len() + 1)?;
    machine.write_bytes(block, 0, &[&data[..], &[0]].concat())?;
    machine.core.memory.set(machine.parameter(1), data.len() as u32);
    Ok(block)
}
