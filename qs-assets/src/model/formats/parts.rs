//! The parts that several formats have: tables, names, matrices and skeletons.

use glam::{Affine3, Mat3, Vec3};
use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{be_f32, be_u32};
use qs_collision::Bounds;

use crate::Cause;
use crate::binary::{Parsed, next_items, records, until_nul};
use crate::error::at_most;
use crate::limits::model::MAX_BONES;
use crate::model::animated::Bone;

/// Where a table of records lies in a file.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub count: u32,
    pub offset: u32,
}

impl Table {
    pub(super) fn new((count, offset): (u32, u32)) -> Self {
        Self { count, offset }
    }

    pub(super) fn at_most(self, part: &str, limit: usize) -> Result<Self, Cause> {
        at_most(part, self.count, limit).map(|()| self)
    }

    /// An empty table may lie anywhere.
    pub(super) fn bytes<'a>(
        self,
        file: &'a [u8],
        part: &str,
        size: usize,
    ) -> Result<&'a [u8], Cause> {
        let mut rest = file.get(self.offset as usize..).unwrap_or_default();
        next_items(&mut rest, part, self.count, size)
    }

    pub(super) fn read<'a, T>(
        self,
        file: &'a [u8],
        part: &str,
        size: usize,
        parser: impl Parser<&'a [u8], Output = T, Error = ()>,
    ) -> Result<Vec<T>, Cause> {
        records(self.bytes(file, part, size)?, part, size, parser)
    }
}

pub(super) fn expect_version(format: &str, found: u32, known: &[u32]) -> Result<(), Cause> {
    if known.contains(&found) {
        return Ok(());
    }
    Err(Cause::Unsupported(format!("unsupported {format} version {found}")))
}

/// What follows a magic number of more than four bytes.
pub(super) fn after_magic<'a>(file: &'a [u8], magic: &[u8]) -> Result<&'a [u8], Cause> {
    file.strip_prefix(magic).ok_or_else(|| crate::binary::unknown_format("model", file))
}

pub(super) fn name<const SIZE: usize>(input: &[u8]) -> Parsed<'_, &[u8]> {
    take(SIZE).map(until_nul).parse(input)
}

pub(super) fn array<'a, T: Copy + Default, const N: usize>(
    item: fn(&'a [u8]) -> Parsed<'a, T>,
) -> impl Parser<&'a [u8], Output = [T; N], Error = ()> {
    move |input| {
        let mut items = [T::default(); N];
        let (rest, ()) = nom::multi::fill(item, &mut items).parse(input)?;
        Ok((rest, items))
    }
}

pub(super) fn big_endian_bounds(input: &[u8]) -> Parsed<'_, Bounds> {
    (array(be_f32), array(be_f32))
        .map(|(mins, maxs)| Bounds::new(Vec3::from_array(mins), Vec3::from_array(maxs)))
        .parse(input)
}

/// DarkPlaces' formats run the other way round.
pub(super) fn big_endian_triangle(input: &[u8]) -> Parsed<'_, [u32; 3]> {
    array(be_u32).map(|[a, b, c]| [c, b, a]).parse(input)
}

pub(super) fn next_records<'a, T>(
    input: &mut &'a [u8],
    part: &str,
    count: u32,
    size: usize,
    parser: impl Parser<&'a [u8], Output = T, Error = ()>,
) -> Result<Vec<T>, Cause> {
    records(next_items(input, part, count, size)?, part, size, parser)
}

pub(super) const MATRIX_SIZE: usize = 48;

/// Matrices of three rows of four, as DarkPlaces' formats store a bone.
pub(super) fn big_endian_matrices(bytes: &[u8]) -> impl ExactSizeIterator<Item = Affine3> {
    bytes.as_chunks::<MATRIX_SIZE>().0.iter().map(|matrix| {
        let numbers = matrix.as_chunks().0;
        let column =
            |at: usize| Vec3::from([0, 4, 8].map(|row| f32::from_be_bytes(numbers[row + at])));
        Affine3 {
            matrix3: Mat3::from_cols(column(0), column(1), column(2)),
            translation: column(3),
        }
    })
}

/// The box around some points, or of no size if there are none.
pub(super) fn around(points: impl IntoIterator<Item = Vec3>) -> Bounds {
    (points.into_iter().map(|point| Bounds::new(point, point)))
        .reduce(|a, b| Bounds::new(a.mins.min(b.mins), a.maxs.max(b.maxs)))
        .unwrap_or_default()
}

/// Reads a table of bones, each of which must follow its parent, so that no chain is endless.
pub(super) fn skeleton<'a>(
    table: Table,
    file: &'a [u8],
    size: usize,
    name_and_parent: impl Parser<&'a [u8], Output = (&'a [u8], i32), Error = ()>,
) -> Result<Vec<Bone>, Cause> {
    let table = table.at_most("bones", MAX_BONES)?;
    let bones = table.read(file, "bones", size, name_and_parent)?.into_iter().enumerate();
    let bone = |(index, (name, parent)): (usize, (&[u8], i32))| match usize::try_from(parent).ok() {
        Some(parent) if parent >= index => Err(Cause::damaged(
            "bones",
            format!("bone {index} does not follow its parent {parent}"),
        )),
        parent => Ok(Bone { name: name.into(), parent }),
    };
    bones.map(bone).collect()
}
