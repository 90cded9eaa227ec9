//! The order in which FTE's area grid yields boxes, worked out without keeping its lists.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Bounds;

/// Columns along each of x and y.
const COLUMNS: u8 = 128;
const NARROWEST_COLUMN: f32 = 128.0;
/// A box over more columns than this is kept apart from the grid, and met first.
const MOST_COLUMNS: u32 = 16;

/// The first and last column under a box, in x and y.
#[derive(Clone, Copy, Debug)]
pub(super) struct Columns {
    first: [u8; 2],
    last: [u8; 2],
}

/// What decides a box's place among results.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rank {
    /// `None` for a box that is kept apart.
    columns: Option<Columns>,
    pub(super) age: u64,
}

impl Rank {
    /// A key that sorts in the order of meeting, or `None` if the query never meets the box.
    #[inline]
    pub(super) fn turn(self, query: Columns) -> Option<(u16, u64)> {
        let Some(own) = self.columns else { return Some((0, self.age)) };
        let [x, y] = [0, 1].map(|axis| {
            let first = own.first[axis].max(query.first[axis]);
            (first <= own.last[axis].min(query.last[axis])).then_some(first)
        });
        Some((1 + u16::from_be_bytes([x?, y?]), self.age))
    }
}

#[derive(Clone, Debug)]
pub(super) struct AreaGrid {
    corner: Vec2,
    column_size: Vec2,
    links_made: u64,
}

impl AreaGrid {
    pub(super) fn new(world: Bounds) -> Self {
        let fitted = world.size().xy() / f32::from(COLUMNS);
        let column_size = fitted.max(Vec2::splat(NARROWEST_COLUMN));
        let corner = world.mins.xy() - (column_size - fitted) / 2.0 * f32::from(COLUMNS);
        Self { corner, column_size, links_made: 0 }
    }

    #[inline]
    pub(super) fn columns(&self, bounds: Bounds) -> Columns {
        let (first, last) = (self.column(bounds.mins), self.column(bounds.maxs));
        Columns { first, last: [last[0].max(first[0]), last[1].max(first[1])] }
    }

    #[inline]
    fn column(&self, point: Vec3) -> [u8; 2] {
        // On x86 a float that fits no integer becomes the lowest one.
        ((point.xy() - self.corner) / self.column_size)
            .to_array()
            .map(|at| if at < -(i32::MIN as f32) { (at as u8).min(COLUMNS - 1) } else { 0 })
    }

    /// Ranks a box that is being linked.
    #[inline]
    pub(super) fn rank(&mut self, bounds: Bounds) -> Rank {
        let columns = self.columns(bounds);
        let [wide, deep] =
            [0, 1].map(|axis| u32::from(columns.last[axis] - columns.first[axis]) + 1);
        let in_grid = wide * deep <= MOST_COLUMNS && !columns.last.contains(&(COLUMNS - 1));
        self.links_made += 1;
        Rank { columns: in_grid.then_some(columns), age: self.links_made }
    }
}
