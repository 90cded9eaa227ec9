//! Curved surfaces, and the grids of points that stand for them.

use glam::Vec3;

use super::error::BrushError;
use super::facet::unit;
use super::limits::{MAX_CONTROLS, MAX_SIDES, SIDES_PER_POINT};

/// How far a control point may lie from the straight line that replaces its curve.
const TOLERANCE: f32 = 15.0;
/// Each halving quarters that distance, so this many flatten a curve wider than any map.
const MAX_HALVINGS: u32 = 6;

/// A surface of quadratic Bézier curves, cut into a grid as finely as FTE cuts it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch<'a> {
    controls: &'a [Vec3],
    /// Columns and rows of control points.
    size: [usize; 2],
    /// The cells to each curve, across and down. With none, the control points are the grid.
    steps: Option<[usize; 2]>,
}

impl<'a> Patch<'a> {
    /// The most control points of one patch.
    pub const MAX_CONTROLS: usize = MAX_CONTROLS;

    /// A patch of `size` columns and rows of control points, given row by row. `steps` fixes the
    /// cells to each curve, across and down; a zero there makes the control points the grid.
    ///
    /// # Errors
    /// If the points are not finite, do not fill `size`, are too many, or end in half a curve, or
    /// if no model could hold the grid.
    pub fn new(
        controls: &'a [Vec3],
        size: [u16; 2],
        steps: Option<[u16; 2]>,
    ) -> Result<Self, BrushError> {
        let size = size.map(usize::from);
        let is_curved = !steps.is_some_and(|steps| steps.contains(&0));
        let is_whole = size.iter().all(|&count| count % 2 == 1 || count > 0 && !is_curved);
        if !is_whole || controls.len() != size[0] * size[1] {
            return Err(BrushError::BadPatch { size, points: controls.len() });
        } else if controls.len() > MAX_CONTROLS {
            return Err(BrushError::TooManyControls);
        } else if !controls.iter().all(|point| point.is_finite()) {
            return Err(BrushError::NotFinite);
        }
        let mut patch = Self { controls, size, steps: None };
        if is_curved {
            patch.steps = Some(steps.map_or_else(|| patch.fit(), |steps| steps.map(usize::from)));
        }
        if patch.sides() > MAX_SIDES { Err(BrushError::TooLarge) } else { Ok(patch) }
    }

    /// How much of a model's limit it uses. Its control points count if they outnumber its grid.
    pub(super) fn sides(&self) -> usize {
        let [columns, rows] = self.grid_size();
        columns.saturating_mul(rows).max(self.controls.len()).saturating_mul(SIDES_PER_POINT)
    }

    /// The columns and rows of the grid.
    pub fn grid_size(&self) -> [usize; 2] {
        self.steps.map_or(self.size, |steps| [0, 1].map(|way| self.size[way] / 2 * steps[way] + 1))
    }

    /// The points of the grid, row by row.
    pub fn grid(&self) -> Vec<Vec3> {
        self.interpolate(|index| self.controls[index])
    }

    /// Any other quantity over the grid, from its value at each control point, by number.
    pub fn interpolate(&self, control: impl Fn(usize) -> Vec3) -> Vec<Vec3> {
        let Some(steps) = self.steps else {
            return (0..self.controls.len()).map(control).collect();
        };
        let [across, down] = [0, 1].map(|way| stations(self.size[way] / 2, steps[way]));
        let at = |column: usize, row: usize| {
            control(row.min(self.size[1] - 1) * self.size[0] + column.min(self.size[0] - 1))
        };
        let point = |&(left, s): &(usize, f32), &(top, t): &(usize, f32)| {
            bezier([0, 1, 2].map(|x| bezier([0, 1, 2].map(|y| at(left + x, top + y)), t)), s)
        };
        down.iter().flat_map(|row| across.iter().map(|column| point(column, row))).collect()
    }

    /// The steps, across and down, that make the most bent curve flat enough.
    fn fit(&self) -> [usize; 2] {
        let [columns, rows] = self.size;
        let along = |first: usize, stride: usize| {
            halvings([0, 1, 2].map(|n| self.controls[first + n * stride]), MAX_HALVINGS)
        };
        let curves = |count: usize| (0..count - 1).step_by(2);
        let across =
            (0..rows).flat_map(|y| curves(columns).map(move |x| along(y * columns + x, 1)));
        let down =
            curves(rows).flat_map(|y| (0..columns).map(move |x| along(y * columns + x, columns)));
        [across.max(), down.max()].map(|most| 1 << most.unwrap_or(0))
    }
}

/// For each line of the grid, the first control point of its curve and how far along that it lies.
fn stations(curves: usize, steps: usize) -> Vec<(usize, f32)> {
    let shares = || std::iter::successors(Some(0.0), |share| Some(share + 1.0 / steps as f32));
    let lines = |curve| shares().take(steps + usize::from(curve + 1 == curves));
    match curves {
        0 => vec![(0, 0.0)],
        _ => (0..curves).flat_map(|curve| lines(curve).map(move |t| (2 * curve, t))).collect(),
    }
}

fn bezier([a, b, c]: [Vec3; 3], t: f32) -> Vec3 {
    let (square, double) = (t * t, 2.0 * t);
    a * (1.0 - double + square) + b * (double - 2.0 * square) + c * square
}

/// How often a curve must be cut in two before each piece is flat enough.
fn halvings([a, b, c]: [Vec3; 3], most: u32) -> u32 {
    let (chord, length) = unit(c - a);
    let bulge = (b - a) - chord * (b - a).dot(chord);
    if most == 0 || length == 0.0 || bulge.length_squared() < TOLERANCE * TOLERANCE {
        return 0;
    }
    let (left, right) = ((a + b) * 0.5, (b + c) * 0.5);
    let middle = (left + right) * 0.5;
    1 + halvings([a, left, middle], most - 1).max(halvings([middle, right, c], most - 1))
}
