//! The steps of a download.

use std::fmt;

use super::Pext;
use super::forms::{Reader, Result, Writer};
use super::show::Show;

/// What follows `svc_download`. The layouts with [`Pext::CHUNKEDDOWNLOADS`] replace the plain ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Download<'a> {
    /// Chunked: the client may ask for the chunks of a file.
    Start {
        /// The name that it asked by.
        name: &'a [u8],
        /// The file's length, below 2 GiB.
        size: u32,
    },
    /// Chunked: one part of the file.
    Chunk {
        /// Which, from 0.
        index: u32,
        /// Its bytes, which are padded to [`CHUNK`](Self::CHUNK) with zeros.
        data: &'a [u8],
    },
    /// Plain: the next part of the file.
    Part {
        /// How much has been sent. 100 ends the file.
        percent: u8,
        /// Up to 32,767 bytes.
        data: &'a [u8],
    },
    /// Chunked: the client is to ask for another file in its place.
    Redirect {
        /// That file.
        name: &'a [u8],
    },
    /// The client does not get a file. The plain layout tells neither which nor why.
    Refused {
        /// The name that it asked by.
        name: &'a [u8],
        /// The reason.
        why: Refusal,
    },
}

/// Why a client does not get a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Refusal {
    /// There is no such file, or it cannot be read.
    Missing,
    /// The client may not have it.
    Forbidden,
}

/// A `csprogs.dat`, as a DarkPlaces client is told of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CsqcFile {
    /// The name to download it by.
    pub name: Vec<u8>,
    /// Its length.
    pub size: usize,
    /// Its [checksum](crate::protocol::download_crc).
    pub crc: u16,
}

/// The checksum by which a DarkPlaces client knows a file.
#[doc(alias = "CRC_Block")]
pub fn download_crc(file: &[u8]) -> u16 {
    static CRC: crc::Crc<u16, crc::Table<16>> =
        crc::Crc::<u16, crc::Table<16>>::new(&crc::CRC_16_IBM_3740);
    CRC.checksum(file)
}

/// What stands for the index of a chunk when there is none.
const NO_CHUNK: u32 = !0;
/// What stands for the size of a file that is not sent.
const MISSING: i16 = -1;
const FORBIDDEN: i16 = -2;
const REDIRECT: i32 = -4;

impl Download<'_> {
    /// The length of a chunk.
    #[doc(alias = "DLBLOCKSIZE")]
    pub const CHUNK: usize = 1024;

    pub(super) fn fits(&self, is_chunked: bool) -> bool {
        match *self {
            Self::Start { size, .. } => is_chunked && i32::try_from(size).is_ok(),
            Self::Chunk { index, data } => {
                is_chunked && index != NO_CHUNK && data.len() <= Self::CHUNK
            }
            Self::Part { data, .. } => !is_chunked && i16::try_from(data.len()).is_ok(),
            Self::Redirect { .. } => is_chunked,
            Self::Refused { .. } => true,
        }
    }
}

impl Writer<'_> {
    pub(super) fn download(&mut self, step: Download<'_>) -> &mut Self {
        match step {
            Download::Start { name, size } => self.long(NO_CHUNK).long(size).string(name),
            Download::Chunk { index, data } => {
                self.long(index).bytes(data).bytes(&[0; Download::CHUNK][data.len()..])
            }
            Download::Part { percent, data } => {
                self.short(data.len() as u16).byte(percent).bytes(data)
            }
            Download::Redirect { name } => self.long(NO_CHUNK).signed_long(REDIRECT).string(name),
            Download::Refused { .. } if !self.dialect().pext.contains(Pext::CHUNKEDDOWNLOADS) => {
                self.signed_short(MISSING).byte(0)
            }
            Download::Refused { name, why } => {
                let size = if why == Refusal::Forbidden { FORBIDDEN } else { MISSING };
                self.long(NO_CHUNK).signed_long(size.into()).string(name)
            }
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn download(&mut self) -> Result<Download<'a>> {
        if !self.dialect.pext.contains(Pext::CHUNKEDDOWNLOADS) {
            return Ok(match (usize::try_from(self.signed_short()?), self.byte()?) {
                (Ok(size), percent) => Download::Part { percent, data: self.bytes(size)? },
                (Err(_), _) => Download::Refused { name: b"", why: Refusal::Missing },
            });
        }
        let index = self.long()?;
        if index != NO_CHUNK {
            return Ok(Download::Chunk { index, data: self.bytes(Download::CHUNK)? });
        }
        let (size, name) = (self.signed_long()?, self.string()?);
        let why = if size == FORBIDDEN.into() { Refusal::Forbidden } else { Refusal::Missing };
        Ok(match u32::try_from(size) {
            Ok(size) => Download::Start { name, size },
            Err(_) if size == REDIRECT => Download::Redirect { name },
            Err(_) => Download::Refused { name, why },
        })
    }
}

impl Show for Download<'_> {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start { name, size } => {
                write!(f, "start \"{}\" size={size}", name.escape_ascii())
            }
            Self::Chunk { index, .. } => write!(f, "chunk index={index}"),
            Self::Part { percent, data } => write!(f, "part percent={percent} size={}", data.len()),
            Self::Redirect { name } => write!(f, "redirect \"{}\"", name.escape_ascii()),
            Self::Refused { name, why } => write!(f, "refused \"{}\" {why:?}", name.escape_ascii()),
        }
    }
}
