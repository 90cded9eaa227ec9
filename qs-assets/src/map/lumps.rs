//! What the readers of each format share: the directory of lumps, and records that name others.

use bstr::BString;
use nom::bytes::complete::take;
use nom::number::complete::le_u32;
use qs_collision::{Model, Plane};
use qs_visibility as vis;

use crate::Cause;
use crate::binary::{next, until_nul};
use crate::error::check_size;
use crate::limits::map::{MAX_ENTITIES_SIZE, MAX_LUMPS_SIZE};

pub(super) const ENTITIES: &str = "entities lump";

/// What a format's reader makes of a map.
pub(super) struct Unpacked<'a> {
    pub entity_text: &'a [u8],
    /// The world first.
    pub models: Vec<Model>,
    pub visibility: vis::Visibility,
    pub textures: Vec<BString>,
}

/// A node of any of a map's trees.
pub(super) struct Node {
    pub plane: u32,
    /// Below zero, a clipping node's child is contents, and any other's is `!leaf`.
    pub children: [i32; 2],
}

/// The planes and nodes as `qs-visibility` takes them.
pub(super) fn visibility_tree(
    planes: &[Plane],
    nodes: &[Node],
) -> (Vec<vis::Plane>, Vec<vis::Node>) {
    let node = |node: &Node| vis::Node {
        plane: node.plane,
        children: node.children.map(vis::Child::from_index),
    };
    let planes = planes.iter().map(|plane| vis::Plane::new(plane.normal, plane.dist));
    (planes.collect(), nodes.iter().map(node).collect())
}

/// Refuses the lumps that are about to be unpacked, if together they are past the limit.
pub(super) fn check_total(lumps: &[&[u8]]) -> Result<(), Cause> {
    check_size(lumps.iter().map(|lump| lump.len() as u64).sum(), MAX_LUMPS_SIZE)
        .map_err(|cause| Cause::damaged("the lumps that a server reads", cause))
}

pub(super) fn entity_text(lump: &[u8]) -> Result<&[u8], Cause> {
    let text = until_nul(lump);
    check_size(text.len() as u64, MAX_ENTITIES_SIZE).map_err(|it| Cause::damaged(ENTITIES, it))?;
    Ok(text)
}

/// Cuts a file into its lumps, by the table of offsets and lengths that starts at `table`.
/// A lump that is given no name is not needed, and comes back empty.
pub(super) fn directory<'a, const N: usize>(
    file: &'a [u8],
    table: usize,
    names: [&str; N],
) -> Result<[&'a [u8]; N], Cause> {
    let mut header = file.get(table..).unwrap_or_default();
    let mut table = next(&mut header, "header", take(N * 8))?;
    let mut lumps = [&file[..0]; N];
    for (lump, name) in lumps.iter_mut().zip(names) {
        let (offset, length) = next(&mut table, "header", (le_u32, le_u32))?;
        if !name.is_empty() {
            *lump = (file.get(offset as usize..).and_then(|rest| rest.get(..length as usize)))
                .ok_or_else(|| Cause::damaged(name, "runs past the end of the file"))?;
        }
    }
    Ok(lumps)
}

/// The record that another one names by its number.
pub(super) fn item<'a, T>(table: &'a [T], what: &str, index: u32) -> Result<&'a T, String> {
    table.get(index as usize).ok_or_else(|| format!("{what} {} does not exist", index as i32))
}

/// The records that another one names by the first and their count.
pub(super) fn run<'a, T>(
    table: &'a [T],
    what: &str,
    [first, count]: [u32; 2],
) -> Result<&'a [T], String> {
    let found = table.get(first as usize..).and_then(|rest| rest.get(..count as usize));
    // Compilers leave any number as the first of none.
    (found.or((count == 0).then_some(&[])))
        .ok_or_else(|| format!("{} {what} from {} do not exist", count as i32, first as i32))
}

/// The error for what is wrong with one record.
pub(super) fn in_record(lump: &str, what: &str, number: u32) -> impl Fn(String) -> Cause + Copy {
    move |problem| Cause::damaged(lump, format!("{what} {number}: {problem}"))
}
