//! A `.vis` patch, which gives a map other leaves and visibility, such as through its water.
//!
//! For each map the file has a name of 32 bytes and a length. Within that length come the
//! visibility lump and the leaves lump, each after a length of its own.

use bstr::ByteSlice;
use nom::bytes::complete::take;
use nom::multi::length_data;
use nom::number::complete::le_u32;

use crate::Cause;
use crate::binary::{next, until_nul};

#[derive(Clone, Copy)]
pub(in crate::map) struct VisPatch<'a> {
    pub bytes: &'a [u8],
    /// The map's file, without its folder.
    pub map: &'a [u8],
}

impl<'a> VisPatch<'a> {
    /// The visibility and the leaves of the first entry that fits. Nothing but the size of its
    /// leaves tells one version of a map from another.
    pub(super) fn lumps(mut self, own_leaves: &[u8]) -> Result<(&'a [u8], &'a [u8]), Cause> {
        let (mut number, mut misfit) = (0, None);
        while !self.bytes.is_empty() {
            let part = format!("entry {number}");
            let (name, mut entry) =
                next(&mut self.bytes, &part, (take(32_usize), length_data(le_u32)))?;
            number += 1;
            if !until_nul(name).eq_ignore_ascii_case(self.map) {
                continue;
            }
            let (visibility, leaves) =
                next(&mut entry, &part, (length_data(le_u32), length_data(le_u32)))?;
            if leaves.len() == own_leaves.len() {
                return Ok((visibility, leaves));
            }
            misfit = Some((part, leaves.len()));
        }
        Err(match misfit {
            Some((part, size)) => {
                let own = own_leaves.len();
                Cause::damaged(part, format!("{size} bytes of leaves, where the map has {own}"))
            }
            None => Cause::damaged("entries", format!("none is for {}", self.map.as_bstr())),
        })
    }
}
