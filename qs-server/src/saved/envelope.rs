//! What surrounds a saved game's contents. Numbers are little-endian.
//!
//! ```text
//! | "QSAVEGAM" | version: u32 | length of the contents: u64 | their CRC-64/XZ: u64 | contents
//! ```

use crc::{CRC_64_XZ, Crc};

use super::validate::validate;
use super::{Problem, format};
use crate::stored::read_within;

pub(crate) const MAGIC: &[u8; 8] = b"QSAVEGAM";
/// It bounds the memory that the contents take. An entity needs about ten.
const MAX_STRUCTURE: usize = 8 << 20;

pub(crate) fn checksum(bytes: &[u8]) -> u64 {
    static CRC: Crc<u64> = Crc::<u64>::new(&CRC_64_XZ);
    CRC.checksum(bytes)
}

/// A game that [`open`] would refuse is refused here, before it can replace a good save.
pub(crate) fn seal(game: &format::Game) -> Result<Vec<u8>, Problem> {
    let contents = postcard::to_stdvec(game).map_err(std::io::Error::other)?;
    decode(&contents)?;
    Ok(wrap(&contents))
}

/// The file of a game that has been opened, after `edit` has gone over its contents.
pub(crate) fn reseal(game: &format::Game, edit: impl FnOnce(&mut [u8])) -> Option<Vec<u8>> {
    let mut contents = postcard::to_stdvec(game).ok()?;
    edit(&mut contents);
    Some(wrap(&contents))
}

pub(super) fn wrap(contents: &[u8]) -> Vec<u8> {
    let [length, sum] = [contents.len() as u64, checksum(contents)].map(u64::to_le_bytes);
    [&MAGIC[..], &format::VERSION.to_le_bytes(), &length, &sum, contents].concat()
}

pub(crate) fn version(file: &[u8]) -> Option<u32> {
    file.get(MAGIC.len()..)?.first_chunk().copied().map(u32::from_le_bytes)
}

pub(crate) fn open(mut bytes: &[u8]) -> Result<format::Game, Problem> {
    if !MAGIC.iter().zip(bytes).all(|(wanted, byte)| wanted == byte) {
        return Err(Problem::NotASave);
    }
    take::<8>(&mut bytes)?;
    match u32::from_le_bytes(take(&mut bytes)?) {
        1..=format::VERSION => {}
        version => return Err(Problem::Version(version)),
    }
    let length = u64::from_le_bytes(take(&mut bytes)?);
    let sum = u64::from_le_bytes(take(&mut bytes)?);
    if (bytes.len() as u64) < length {
        return Err(Problem::CutShort);
    } else if checksum(bytes) != sum {
        return Err(Problem::Damaged("checksum"));
    }
    decode(bytes)
}

fn decode(contents: &[u8]) -> Result<format::Game, Problem> {
    let limit = Problem::Limit { what: "bytes of counts and tags", limit: MAX_STRUCTURE };
    let game = read_within(contents, MAX_STRUCTURE).ok_or(limit)?;
    let game = game.map_err(|_| Problem::Damaged("contents"))?;
    validate(&game).map(|()| game)
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Problem> {
    let (first, rest) = bytes.split_first_chunk().ok_or(Problem::CutShort)?;
    *bytes = rest;
    Ok(*first)
}
